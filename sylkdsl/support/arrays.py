"""Array types, and the array steps that several packages share.

`Segments` is a sum or a softmax within groups of rows, on NumPy's `ufunc.reduceat`:

>>> groups = Segments([0, 1, 0])
>>> groups.reduce(np.add, np.array([1.0, 5.0, 3.0]))
array([4., 5.])
>>> log_totals, shares = groups.normalise(np.log([1.0, 5.0, 3.0]))
>>> shares
array([0.25, 1.  , 0.75])
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Arrays = dict[str, NDArray[np.float32]]
"""By name, as the cache keeps them."""

_FINITE_FLOOR = -1e300
"""Stands for the greatest log in a group that has no mass, since -inf minus -inf is NaN."""
_SIGNIFICANT_DIGITS = 12
"""Of the 16 that a double has. The rest hold the error of rounding."""
_SMALLEST_ROUNDED = 1e-280
"""Any less, and the scale that makes a mass whole would come near to overflow."""


def to_booleans(mask: int, size: int) -> Bools:
    """A set of `bits` as an array of shape (size,), true at its members."""
    packed = np.frombuffer(mask.to_bytes((size + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").view(np.bool_)


def mask_of(chosen: Bools) -> int:
    """The set of `bits` whose members are where a flat array is true."""
    return int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")


def labels_of(parts: list[int], size: int) -> Ints:
    """For each of `size` items, which of some disjoint sets it is in, or -1."""
    labels = np.full(size, -1)
    for number, part in enumerate(parts):
        labels[to_booleans(part, size)] = number
    return labels


def rounded_masses(masses: Floats) -> Floats:
    """Masses to 12 significant digits, so that equal ones tie and 0.3 prints as 0.3."""
    exponents = np.floor(np.log10(np.maximum(masses, _SMALLEST_ROUNDED)))
    scale = 10.0 ** (_SIGNIFICANT_DIGITS - 1 - exponents)
    rounded: Floats = np.rint(masses * scale) / scale
    return rounded


class Segments:
    """A division of an array's rows into `count` groups, numbered from 0 and none empty.

    `labels` has the group of each row. Any further axes of an array are kept as they are.
    """

    def __init__(self, labels: ArrayLike) -> None:
        self.labels: Ints = np.asarray(labels, np.intp)
        order = np.argsort(self.labels, kind="stable")
        is_sorted = (np.diff(self.labels) >= 0).all()
        self._order = None if is_sorted else order
        self._starts = np.flatnonzero(np.diff(self.labels[order], prepend=-1))
        self.count = len(self._starts)

    def reduce(self, operation: np.ufunc, rows: Floats) -> Floats:
        """Apply `np.add` or the like within each group: (rows, ...) to (groups, ...)."""
        reduced: Floats
        if self.count == 1:
            reduced = operation.reduce(rows, axis=0, keepdims=True)
        else:
            in_order = rows if self._order is None else rows[self._order]
            reduced = operation.reduceat(in_order, self._starts)
        return reduced

    def broadcast(self, groups: Floats) -> Floats:
        """Each group's value at each of its rows, in an array that broadcasts to (rows, ...)."""
        return groups if self.count == 1 else groups[self.labels]

    def log_totals(self, logs: Floats) -> Floats:
        """The log of each group's total, from the log of each row's value."""
        peaks, _, sums = self._scaled(logs)
        return np.log(sums) + peaks

    def normalise(self, logs: Floats) -> tuple[Floats, Floats]:
        """The log of each group's total, and each row's share of it (not a log)."""
        peaks, scaled, sums = self._scaled(logs)
        # A sum is at least 1, from its peak, unless the group has no mass at all.
        scaled /= self.broadcast(np.maximum(sums, 1.0))
        return np.log(sums) + peaks, scaled

    def _scaled(self, logs: Floats) -> tuple[Floats, Floats, Floats]:
        """Each group's greatest log, each value as a fraction of that, and their sums."""
        peaks = np.maximum(self.reduce(np.maximum, logs), _FINITE_FLOOR)
        scaled = logs - self.broadcast(peaks)
        np.exp(scaled, out=scaled)
        return peaks, scaled, self.reduce(np.add, scaled)
