"""Shafer's unconstrained rule, on arbitrary focal sets.

Which sets come out depends only on which go in. So the intersections are worked out once, and each
combination after that is a few array steps. With a .3, b .3, {c d} .4 and {a c} .5, {b d} .5 the
result is the paper's Ma4: a, b 3/14; c, d 2/7; conflict 0.3.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sylkdsl.evidence.inputs import SUM_TOLERANCE
from sylkdsl.support import bits
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError

MAX_FOCAL_SETS = 50_000
MAX_FOCAL_BITS = 200_000_000
"""Focal sets times the size of the frame."""
MAX_INTERSECTIONS = 5_000_000
ADVICE = "The constrained rule has no such limit."


class Dempster:
    """Combines sources whose focal sets are known. A set is an integer with a bit for each element.

    >>> rule = Dempster([[0b0001, 0b0010, 0b1100], [0b0101, 0b1010]])
    >>> masses, conflict = rule.combine([0.3, 0.3, 0.4, 0.5, 0.5])
    >>> rule.focal_sets, (masses * 14).round().tolist(), round(float(conflict), 9)
    ([1, 4, 2, 8], [3.0, 4.0, 3.0, 4.0], 0.3)
    """

    def __init__(self, sources: Sequence[Sequence[int]]) -> None:
        if not all(map(len, sources)) or any(min(source) < 0 for source in sources):
            raise SylkError("each source needs a focal set, and a set is not a negative number")
        frame = bits.union(each for source in sources for each in source)
        most = min(MAX_FOCAL_SETS, MAX_FOCAL_BITS // max(frame.bit_length(), 1))
        self.focal_sets = [frame]
        self._steps: list[tuple[Ints, Ints, Ints]] = []
        first_row = work = 0
        for source in sources:
            work += len(self.focal_sets) * len(source) * (1 + frame.bit_length() // 4096)
            if work > MAX_INTERSECTIONS:
                raise SylkError(
                    f"Dempster's rule takes at most {MAX_INTERSECTIONS:,} steps. {ADVICE}"
                )
            numbers = {0: -1}
            targets: list[int] = []
            for new in source:
                targets += [
                    numbers.setdefault(old & new, len(numbers) - 1) for old in self.focal_sets
                ]
                if len(numbers) - 1 > most:
                    raise SylkError(
                        f"Dempster's rule keeps at most {most:,} focal sets here. {ADVICE}"
                    )
            found = np.array(targets, np.intp)
            order = np.argsort(found, kind="stable")[np.count_nonzero(found < 0) :]
            new_rows, old_rows = np.divmod(order, max(len(self.focal_sets), 1))
            starts = np.searchsorted(found[order], np.arange(len(numbers) - 1))
            self._steps.append((old_rows, new_rows + first_row, starts))
            self.focal_sets = [*numbers][1:]
            first_row += len(source)
        self._first_rows = np.cumsum([0, *map(len, sources)])
        self.width = max((len(old) for old, _, _ in self._steps), default=1)

    def combine(self, masses: ArrayLike) -> tuple[Floats, Floats]:
        """The masses of `focal_sets`, and the conflict.

        `masses` has a row for each focal set of each source, and may have a column for each of
        many cases. Each source's masses sum to 1. In total conflict the result is all zeros.
        """
        masses = np.asarray(masses, float)
        if masses.shape[:1] != (self._first_rows[-1],):
            raise SylkError(f"there must be {self._first_rows[-1]} masses: one for each focal set")
        misfits = abs(np.add.reduceat(masses, self._first_rows[:-1]) - 1)
        if not (misfits.max(initial=0) <= SUM_TOLERANCE and masses.min(initial=0) >= 0):
            raise SylkError("each source's masses must sum to 1, and none can be negative")
        with np.errstate(divide="ignore"):
            logs, surviving = self.combine_logs(np.log(masses))
        return np.exp(logs), -np.expm1(np.minimum(surviving, 0.0))

    def combine_logs(self, log_masses: Floats) -> tuple[Floats, Floats]:
        """In logarithms: the normalised masses, and the mass that survived."""
        logs = np.zeros((1, *log_masses.shape[1:]))
        for old, new, starts in self._steps:
            logs = logs[old] + log_masses[new]
            if len(starts) < len(old):
                logs = np.logaddexp.reduceat(logs, starts)
        # Dividing by what survived, and not by 1 − K, stays exact when K is nearly 1.
        surviving = np.logaddexp.reduce(logs, initial=-np.inf)
        return logs - np.maximum(surviving, -1e300), surviving
