"""Array steps that the rules share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Arrays = dict[str, NDArray[np.float32]]
"""By name, as the cache keeps them."""

_FINITE_FLOOR = -1e300
_DIGITS = 12


def flags(mask: int, size: int) -> Bools:
    packed = np.frombuffer(mask.to_bytes((size + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").view(np.bool_)


def mask_of(chosen: Bools) -> int:
    return int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")


def labels_of(parts: list[int], size: int) -> Ints:
    """For each item, which of some disjoint sets it is in, or -1."""
    labels = np.full(size, -1)
    for number, part in enumerate(parts):
        labels[flags(part, size)] = number
    return labels


def tidy(masses: Floats) -> Floats:
    """Masses to 12 significant digits, so that equal ones tie and 0.3 prints as 0.3."""
    scale = 10.0 ** (_DIGITS - 1 - np.floor(np.log10(np.maximum(masses, 1e-280))))
    rounded: Floats = np.rint(masses * scale) / scale
    return rounded


class Segments:
    """A division of an array's rows into groups, numbered from 0 and none empty."""

    def __init__(self, labels: ArrayLike) -> None:
        self.labels: Ints = np.asarray(labels, np.intp)
        order = np.argsort(self.labels, kind="stable")
        self._order = None if (np.diff(self.labels) >= 0).all() else order
        self._starts = np.flatnonzero(np.diff(self.labels[order], prepend=-1))
        self.count = len(self._starts)

    def reduce(self, operation: np.ufunc, rows: Floats) -> Floats:
        reduced: Floats
        if self.count == 1:
            reduced = operation.reduce(rows, axis=0, keepdims=True)
        else:
            reduced = operation.reduceat(
                rows if self._order is None else rows[self._order], self._starts
            )
        return reduced

    def spread(self, groups: Floats) -> Floats:
        """Each group's value at each of its rows."""
        return groups if self.count == 1 else groups[self.labels]

    def log_totals(self, logs: Floats) -> Floats:
        peaks, _, sums = self._scaled(logs)
        return np.log(sums) + peaks

    def normalise(self, logs: Floats) -> tuple[Floats, Floats]:
        """The log of each group's total, and each row's share of it."""
        peaks, scaled, sums = self._scaled(logs)
        # A sum is at least 1, from its peak, unless the group has no mass at all.
        scaled /= self.spread(np.maximum(sums, 1.0))
        return np.log(sums) + peaks, scaled

    def _scaled(self, logs: Floats) -> tuple[Floats, Floats, Floats]:
        peaks = np.maximum(self.reduce(np.maximum, logs), _FINITE_FLOOR)
        scaled = logs - self.spread(peaks)
        np.exp(scaled, out=scaled)
        return peaks, scaled, self.reduce(np.add, scaled)
