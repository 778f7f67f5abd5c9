"""Sufficient statistics for each context and state.

A row of *moments* is a count, then the sums and the sums of squares of each dimension; or, for
discrete labels, a count and then each label's. Rows add up, which is all that trees need of them.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError
from sylkdsl.trees.schema import ABSENT, STATE, Codes, ContextSchema

RARE_FRAMES = 100
RARE_TOKENS = 10


@frozen(eq=False)
class Statistics:
    schema: ContextSchema
    contexts: Codes
    moments: Floats
    """No count is zero."""

    @property
    def count(self) -> float:
        return float(self.moments[:, 0].sum())

    def pooled(self) -> Statistics:
        """One row for each different context."""
        _, firsts, groups = np.unique(
            sort_keys(self.contexts), return_index=True, return_inverse=True
        )
        return Statistics(
            self.schema, self.contexts[firsts], totals(self.moments, groups, len(firsts))
        )

    def recoded(self, schema: ContextSchema) -> Statistics:
        """In the terms of a scheme that has all of this one's values."""
        if schema.columns == self.schema.columns and schema.outcomes == self.schema.outcomes:
            return evolve(self, schema=schema)
        pairs = zip(self.schema.columns, schema.columns, self.contexts.T, strict=True)
        columns = [np.array([*map(b.index.get, a.values), ABSENT])[codes] for a, b, codes in pairs]
        moments = self.moments
        if schema.outcomes:
            moments = np.zeros((len(moments), 1 + len(schema.outcomes)))
            places = [1 + schema.outcomes.index(each) for each in self.schema.outcomes]
            moments[:, [0, *places]] = self.moments
        return Statistics(schema, np.column_stack(columns).astype(np.int32), moments)


def totals(moments: Floats, groups: Ints, count: int) -> Floats:
    return np.column_stack([np.bincount(groups, column, count) for column in moments.T])


def sort_keys(contexts: Codes) -> Ints:
    """One number for each context, in their lexical order."""
    keys, bound = np.zeros(len(contexts), np.int64), 1
    for column in contexts.T:
        size = int(column.max(initial=0)) + 2
        if bound * size >= 2**62:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(keys)
        keys *= size
        keys += column + 1
        bound *= size
    return keys


def common_schema(schemes: Sequence[ContextSchema]) -> ContextSchema:
    """The first, with the values of all."""
    first = schemes[0]
    for other in schemes[1:]:
        forms = [each.written([c.name for c in each.columns[1:]]) for each in (first, other)]
        if forms[0] != forms[1]:
            raise SylkError(f"these statistics have different contexts: {' and '.join(forms)}")
        for key in ("features", "alphabet"):
            if len({getattr(first, key), getattr(other, key)} - {""}) > 1:
                both = f"{getattr(first, key)} and {getattr(other, key)}"
                raise SylkError(f"these statistics differ in their {key}: {both}")
        spectra = {each.front_end.spectrum for each in (first, other) if each.front_end}
        if len(spectra) > 1:
            raise SylkError(
                "these statistics were measured with different settings, by different versions of "
                "sylk. Accumulate them again"
            )
        if first.label and first.states != other.states:
            raise SylkError(f"these statistics have {first.states} and {other.states} states")
    columns = [
        evolve(same[0], values=tuple(dict.fromkeys(v for each in same for v in each.values)))
        for same in zip(*(each.columns for each in schemes), strict=True)
    ]
    outcomes = tuple(dict.fromkeys(outcome for each in schemes for outcome in each.outcomes))
    floor = max(each.floor for each in schemes)
    return evolve(first, columns=tuple(columns), outcomes=outcomes, floor=floor)


def add(parts: Sequence[Statistics]) -> Statistics:
    if len(parts) == 1:
        return parts[0]
    schema = common_schema([each.schema for each in parts])
    recoded = [each.recoded(schema) for each in parts]
    contexts, moments = [e.contexts for e in recoded], [e.moments for e in recoded]
    return Statistics(schema, np.concatenate(contexts), np.concatenate(moments)).pooled()


class Sparsity(NamedTuple):
    total: float
    seen: int
    rare: int
    """Of those seen, the contexts with fewer than `least` frames or tokens."""
    least: int
    unseen: int
    """Of all the combinations of the values that occur."""


def sparsity(statistics: Statistics) -> Sparsity:
    schema, contexts = statistics.schema, np.delete(statistics.contexts, STATE, axis=1)
    _, firsts, groups = np.unique(sort_keys(contexts), return_index=True, return_inverse=True)
    counts = np.bincount(groups, statistics.moments[:, 0])
    least = RARE_TOKENS if schema.outcomes else RARE_FRAMES
    whole = contexts[firsts][contexts[firsts].min(axis=1) > ABSENT]
    unseen = prod(len(np.unique(column)) for column in whole.T) - len(whole)
    return Sparsity(statistics.count, len(counts), int((counts < least).sum()), least, unseen)


def gaussians(moments: Floats, floor: float) -> tuple[Floats, Floats]:
    """Each row's means and variances."""
    means, squares = np.hsplit(moments[:, 1:] / moments[:, :1], 2)
    return means, np.maximum(squares - means**2, floor)


def log_likelihoods(schema: ContextSchema, models: Floats, data: Floats) -> Floats:
    """Of each row of data, under the model estimated from the same row of `models`."""
    if schema.outcomes:
        # One more of each label, so that what was never seen is not impossible.
        chances = (models[:, 1:] + 1) / (models[:, :1] + len(schema.outcomes))
        return np.asarray(np.vecdot(data[:, 1:], np.log(chances)))
    (means, variances), (sums, squares) = gaussians(models, schema.floor), np.hsplit(data[:, 1:], 2)
    count = data[:, :1]
    misfit = (squares - 2 * means * sums + count * means**2) / variances
    return np.asarray(-0.5 * (misfit + count * np.log(2 * np.pi * variances)).sum(axis=1))
