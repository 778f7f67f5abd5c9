"""Dempster's unconstrained rule (Shafer 1976), on arbitrary focal sets.

    m(C) ∝ the sum of m1(A) m2(B) over all A ∩ B = C, for C not empty

The mass that falls on the empty set is the *conflict*, K. Which sets come out depends only on which
go in. So the intersections are worked out once, and each combination after that is a few array
steps. With a .3, b .3, {c d} .4 and {a c} .5, {b d} .5, the result is Boucher and Green's Ma4:
a, b 3/14; c, d 4/14; conflict 0.3.

>>> rule = Dempster([[0b0001, 0b0010, 0b1100], [0b0101, 0b1010]])
>>> masses, conflict = rule.combine([0.3, 0.3, 0.4, 0.5, 0.5])
>>> rule.focal_sets, (masses * 14).round().tolist(), round(float(conflict), 9)
([1, 4, 2, 8], [3.0, 4.0, 3.0, 4.0], 0.3)
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sylkdsl.evidence.inputs import SUM_TOLERANCE
from sylkdsl.evidence.numerics import LOG_FLOOR
from sylkdsl.support import bits
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError

# These limits on memory and time are judgements, not measured. docs/reasoning.md lists them.
MAX_FOCAL_SETS = 50_000
MAX_FOCAL_BITS = 200_000_000
"""Focal sets times the size of the frame."""
MAX_INTERSECTIONS = 5_000_000
_BITS_PER_INTERSECTION = 4096
"""An intersection counts once more towards the limit for each of this many elements."""

ADVICE = "The constrained rule has no such limit."


class _Products(NamedTuple):
    """The pairs of sets that meet when one more source is added, sorted by their intersection."""

    old_rows: Ints
    """For each pair, its set among the focal sets so far."""
    new_rows: Ints
    """For each pair, its set among those of all the sources."""
    starts: Ints
    """For each intersection, its first pair."""


class Dempster:
    """Combines sources whose focal sets are known. A set is an integer with a bit for each element.

    `focal_sets` lists the sets of the result, and `width` is the most rows that an array has while
    masses are combined. Raises SylkError if a source has no set, or the work would pass a limit.
    """

    def __init__(self, sources: Sequence[Sequence[int]]) -> None:
        if any(len(source) == 0 or min(source) < 0 for source in sources):
            raise SylkError("each source needs a focal set, and a set is not a negative number")
        frame = bits.union(focal for source in sources for focal in source)
        max_sets = min(MAX_FOCAL_SETS, MAX_FOCAL_BITS // max(frame.bit_length(), 1))
        intersection_cost = 1 + frame.bit_length() // _BITS_PER_INTERSECTION
        self.focal_sets = [frame]
        self._steps: list[_Products] = []
        first_row = 0
        work = 0
        for source in sources:
            work += len(self.focal_sets) * len(source) * intersection_cost
            if work > MAX_INTERSECTIONS:
                raise SylkError(
                    f"Dempster's rule takes at most {MAX_INTERSECTIONS:,} steps. {ADVICE}"
                )
            self.focal_sets, products = _intersect(self.focal_sets, source, first_row, max_sets)
            self._steps.append(products)
            first_row += len(source)
        self._first_rows = np.cumsum([0, *map(len, sources)])
        self.width = max((len(step.old_rows) for step in self._steps), default=1)

    def combine(self, masses: ArrayLike) -> tuple[Floats, Floats]:
        """Return the masses of `focal_sets`, and the conflict.

        `masses` has a row for each focal set of each source, and may have a column for each of
        many cases. In total conflict the result is all zeros. Raises SylkError unless each
        source's masses sum to 1 and none is negative.
        """
        masses = np.asarray(masses, float)
        if masses.shape[:1] != (self._first_rows[-1],):
            raise SylkError(f"there must be {self._first_rows[-1]} masses: one for each focal set")
        sum_errors = abs(np.add.reduceat(masses, self._first_rows[:-1]) - 1)
        is_valid = sum_errors.max(initial=0) <= SUM_TOLERANCE and masses.min(initial=0) >= 0
        if not is_valid:
            raise SylkError("each source's masses must sum to 1, and none can be negative")
        with np.errstate(divide="ignore"):
            log_masses, log_surviving = self.combine_logs(np.log(masses))
        return np.exp(log_masses), conflict_from(log_surviving)

    def combine_logs(self, log_masses: Floats) -> tuple[Floats, Floats]:
        """Do as `combine` in logarithms, without checks, and return log(1 − K) in place of K."""
        logs = np.zeros((1, *log_masses.shape[1:]))
        for old_rows, new_rows, starts in self._steps:
            logs = logs[old_rows] + log_masses[new_rows]
            if len(starts) < len(old_rows):
                logs = np.logaddexp.reduceat(logs, starts)
        # Dividing by what survived, and not by 1 − K, stays exact when K is nearly 1.
        log_surviving = np.logaddexp.reduce(logs, initial=-np.inf)
        return logs - np.maximum(log_surviving, LOG_FLOOR), log_surviving


def conflict_from(log_surviving: Floats) -> Floats:
    """Return the conflict K, which is never negative, given log(1 − K)."""
    return -np.expm1(np.minimum(log_surviving, 0.0))


def _intersect(
    old_sets: list[int], new_sets: Sequence[int], first_row: int, max_sets: int
) -> tuple[list[int], _Products]:
    """The distinct intersections that are not empty, and the pairs that give each."""
    numbers = {0: -1}  # Intersections are numbered as they are found, and the empty set is -1.
    pair_numbers: list[int] = []
    for new in new_sets:
        pair_numbers += [numbers.setdefault(old & new, len(numbers) - 1) for old in old_sets]
        if len(numbers) - 1 > max_sets:
            raise SylkError(f"Dempster's rule keeps at most {max_sets:,} focal sets here. {ADVICE}")
    intersections = list(numbers)[1:]
    targets = np.array(pair_numbers, np.intp)
    empty_count = np.count_nonzero(targets < 0)
    pairs = np.argsort(targets, kind="stable")[empty_count:]
    new_rows, old_rows = np.divmod(pairs, max(len(old_sets), 1))
    starts = np.searchsorted(targets[pairs], np.arange(len(intersections)))
    return intersections, _Products(old_rows, new_rows + first_row, starts)
