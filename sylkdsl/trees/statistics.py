"""Sufficient statistics for each context and state, as Kaldi and HTK gather them for trees.

A row of *moments* is an occupancy (a count of frames), then the sums and the sums of squares of
each dimension. For discrete labels it is a count of tokens, and then each label's count. Rows add
up, which is all that trees need of them. These are the moments of the frames 9 and 11:

>>> gaussians(np.array([[2.0, 20, 202]]), floor=0.01)
(array([[10.]]), array([[1.]]))
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError
from sylkdsl.trees.schema import ABSENT, STATE, Codes, ContextSchema

RARE_FRAMES = 100
RARE_TOKENS = 10
"""A context with less occupancy is reported as rare. Both are judgements, not measured."""
VARIANCE_FLOOR = 0.01
"""For statistics that sylk gathers. It is the default of Kaldi's `acc-tree-stats --var-floor`."""

_MAX_KEY = 2**62
"""Sort keys stay below this, and so within an int64."""


@frozen(eq=False)
class Statistics:
    """The moments that were observed in some contexts. A context may have several rows."""

    schema: ContextSchema
    contexts: Codes
    """Rows × columns."""
    moments: Floats
    """Rows × moments. No occupancy is zero."""

    @property
    def count(self) -> float:
        """The total occupancy, in frames or tokens."""
        return float(self.moments[:, 0].sum())

    def pooled(self) -> Statistics:
        """Return the same statistics with one row for each context, sorted by their codes."""
        first_rows, groups = _group_rows(self.contexts)
        moments = totals(self.moments, groups, len(first_rows))
        return Statistics(self.schema, self.contexts[first_rows], moments)

    def recoded(self, schema: ContextSchema) -> Statistics:
        """Return the same statistics in another schema, which must have all this one's values."""
        if schema.columns == self.schema.columns and schema.outcomes == self.schema.outcomes:
            return evolve(self, schema=schema)
        columns = []
        for old, new, codes in zip(
            self.schema.columns, schema.columns, self.contexts.T, strict=True
        ):
            # The extra entry at the end is the one that ABSENT selects.
            new_codes = np.array([*map(new.index.get, old.values), ABSENT])
            columns.append(new_codes[codes])
        moments = self.moments
        if schema.outcomes:
            moments = np.zeros((len(moments), 1 + len(schema.outcomes)))
            places = [1 + schema.outcomes.index(outcome) for outcome in self.schema.outcomes]
            moments[:, [0, *places]] = self.moments
        return Statistics(schema, np.column_stack(columns).astype(np.int32), moments)


def totals(moments: Floats, groups: Ints, count: int) -> Floats:
    """Add up rows of moments by the group that each is in. Returns `count` × moments."""
    return np.column_stack([np.bincount(groups, column, count) for column in moments.T])


def sort_keys(contexts: Codes) -> Ints:
    """Return an integer for each row, such that the integers sort and compare as the rows do."""
    keys = np.zeros(len(contexts), np.int64)
    bound = 1
    for column in contexts.T:
        size = int(column.max(initial=0)) + 2  # with room for ABSENT
        if bound * size >= _MAX_KEY:
            _, keys = np.unique(keys, return_inverse=True)
            bound = len(keys)
        keys *= size
        keys += column + 1
        bound *= size
    return keys


def _group_rows(contexts: Codes) -> tuple[Ints, Ints]:
    """Return the first row of each different context, and each row's place among those."""
    _, first_rows, groups = np.unique(sort_keys(contexts), return_index=True, return_inverse=True)
    return first_rows, groups


def common_schema(schemas: Sequence[ContextSchema]) -> ContextSchema:
    """Return the first schema, with the values and outcomes of all, and the highest floor.

    The first schema's codes do not change. Raises SylkError if the statistics cannot be compared.
    """
    first = schemas[0]
    for other in schemas[1:]:
        _require_comparable(first, other)
    columns = []
    for at, column in enumerate(first.columns):
        values = _union(schema.columns[at].values for schema in schemas)
        columns.append(evolve(column, values=values))
    outcomes = _union(schema.outcomes for schema in schemas)
    floor = max(schema.floor for schema in schemas)
    return evolve(first, columns=tuple(columns), outcomes=outcomes, floor=floor)


def _union(lists: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(lists)))


def _require_comparable(first: ContextSchema, other: ContextSchema) -> None:
    if first.form != other.form:
        raise SylkError(f"these statistics have different contexts: {first.form} and {other.form}")
    for name, one, another in (
        ("features", first.features, other.features),
        ("alphabet", first.alphabet, other.alphabet),
    ):
        if one and another and one != another:
            raise SylkError(f"these statistics differ in their {name}: {one} and {another}")
    if first.front_end and other.front_end and first.front_end.spectrum != other.front_end.spectrum:
        raise SylkError(
            "these statistics were measured with different settings, by different versions of "
            "sylk. Accumulate them again"
        )
    if first.label and first.states != other.states:
        raise SylkError(f"these statistics have {first.states} and {other.states} states")


def add(parts: Sequence[Statistics]) -> Statistics:
    """Return the pooled sum of some statistics, or a single part just as it is.

    Raises SylkError if they differ in their contexts, features or alphabet.
    """
    if len(parts) == 1:
        return parts[0]
    schema = common_schema([part.schema for part in parts])
    recoded = [part.recoded(schema) for part in parts]
    contexts = np.concatenate([part.contexts for part in recoded])
    moments = np.concatenate([part.moments for part in recoded])
    return Statistics(schema, contexts, moments).pooled()


class Sparsity(NamedTuple):
    """How thinly the data covers its contexts. All the states of a context count as one."""

    total: float
    """The occupancy of all contexts, in frames or tokens."""
    seen: int
    rare: int
    """Of those seen, the contexts with fewer than `least` frames or tokens."""
    least: int
    unseen: int
    """Of all the combinations of the values that occur, those that have no data."""


def sparsity(statistics: Statistics) -> Sparsity:
    """Count the contexts that are seen, rare and unseen."""
    contexts = np.delete(statistics.contexts, STATE, axis=1)
    first_rows, groups = _group_rows(contexts)
    occupancies = np.bincount(groups, statistics.moments[:, 0])
    threshold = RARE_TOKENS if statistics.schema.outcomes else RARE_FRAMES
    seen = contexts[first_rows]
    complete = seen[seen.min(axis=1) > ABSENT]
    possible = prod(len(np.unique(column)) for column in complete.T)
    return Sparsity(
        total=statistics.count,
        seen=len(occupancies),
        rare=int((occupancies < threshold).sum()),
        least=threshold,
        unseen=possible - len(complete),
    )


def gaussians(moments: Floats, floor: float) -> tuple[Floats, Floats]:
    """Return the means and the floored variances of rows of moments, each rows × dimensions."""
    means, mean_squares = np.hsplit(moments[:, 1:] / moments[:, :1], 2)
    return means, np.maximum(mean_squares - means**2, floor)


def log_likelihoods(schema: ContextSchema, models: Floats, data: Floats) -> Floats:
    """Return the log likelihood of each row of `data`, under the same row of `models`.

    Both are rows of moments. The result is in nats, summed over the row's frames or tokens.
    """
    if schema.outcomes:
        # Add-one smoothing, so that a label that was never seen is not impossible.
        probabilities = (models[:, 1:] + 1) / (models[:, :1] + len(schema.outcomes))
        return np.asarray(np.vecdot(data[:, 1:], np.log(probabilities)))
    means, variances = gaussians(models, schema.floor)
    sums, squares = np.hsplit(data[:, 1:], 2)
    occupancy = data[:, :1]
    distances = (squares - 2 * means * sums + occupancy * means**2) / variances
    return np.asarray(-0.5 * (distances + occupancy * np.log(2 * np.pi * variances)).sum(axis=1))
