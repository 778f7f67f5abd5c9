"""The inner loops of growth and merging, compiled by numba.

A node's rows are first summed by column and value, into *bins*. A question is then the sum of a few
bins, whatever the number of rows. Questions that divide a node's values alike are tried only once.
"""

from collections.abc import Callable
from functools import partial
from math import lgamma, log, pi
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from numpy.typing import NDArray

from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.trees.schema import Codes

LIKELIHOOD, INFORMATION, GAIN_RATIO, BAYESIAN, MAXIMUM_ENTROPY = range(5)
_SAFE_PRODUCT = 1e200
_NOISE = 1e-9
"""A gain below this for each frame is rounding, and so is a lead below this share of a score."""


def _compiled[F: Callable[..., Any]](function: F) -> F:
    # Sums may be reordered, for vector instructions, but infinities keep their meaning.
    liberties = {"reassoc", "contract", "nsz", "arcp"}
    njit = partial(cast(Any, numba).njit, nogil=True, fastmath=liberties, error_model="numpy")
    try:
        return cast(F, njit(function, cache=True))
    except RuntimeError:  # neither the package nor the user's home can be written to
        return cast(F, njit(function))


class QuestionIndex(NamedTuple):
    """Simple questions, grouped by column."""

    first_bins: Ints
    """Each column's bin for ABSENT, which its values' bins follow; and then the number of bins."""
    first_asks: Ints
    first_members: Ints
    members: Ints
    """The bins that answer yes to each question."""
    hash_keys: NDArray[np.uint64]
    """A random number for each bin. Their exclusive or identifies a set."""


@_compiled
def objective(row: Floats, criterion: int, floor: float) -> float:
    """The log likelihood of pooled data, up to terms that no split changes."""
    count = row[0]
    if criterion != LIKELIHOOD:
        total = 0.0
        for each in row[1:]:
            total += lgamma(each + 1) if criterion == BAYESIAN else each * log(max(each, 1e-300))
        if criterion == BAYESIAN:
            return total + lgamma(len(row) - 1) - lgamma(count + len(row) - 1)
        return float(total - count * log(count))
    size = len(row) // 2
    sums, squares = row[1 : 1 + size], row[1 + size :]
    share, product, fit = 1 / count, 1.0, 0.0
    for at in range(size):
        variance = squares[at] * share - (sums[at] * share) ** 2
        product *= variance if variance > floor else floor
        fit += variance if variance < floor else floor
    # One logarithm for all dimensions, unless their product is too near the ends of a float.
    if 1 / _SAFE_PRODUCT < product < _SAFE_PRODUCT:
        logs = log(product)
    else:
        logs = 0.0
        for at in range(size):
            logs += log(max(squares[at] * share - (sums[at] * share) ** 2, floor))
    return float(-0.5 * count * (fit / floor + logs + size * log(2 * pi)))


@_compiled
def _add(target: Floats, source: Floats) -> None:
    for at in range(len(target)):
        target[at] += source[at]


@_compiled
def _score(yes: Floats, no: Floats, whole: Floats, gain: float, criterion: int) -> float:
    if criterion == BAYESIAN:
        return (
            objective(yes, BAYESIAN, 0.0)
            + objective(no, BAYESIAN, 0.0)
            - objective(whole, BAYESIAN, 0.0)
        )
    if criterion in (GAIN_RATIO, MAXIMUM_ENTROPY):
        evenness = -float(yes[0] * log(yes[0] / whole[0]) + no[0] * log(no[0] / whole[0]))
        return gain / evenness if criterion == GAIN_RATIO else evenness
    return gain


@_compiled
def _is_new(mark: Any, marks: NDArray[np.uint64]) -> bool:
    """Add to an open hash table, whose length is a power of two."""
    at = np.int64(mark >> np.uint64(1)) & (len(marks) - 1)
    while marks[at] != 0 and marks[at] != mark:
        at = (at + 1) & (len(marks) - 1)
    new = bool(marks[at] == 0)
    marks[at] = mark
    return new


@_compiled
def split_nodes(
    moments: Floats,
    codes: Codes,
    order: Ints,
    spans: Ints,
    bank: QuestionIndex,
    criterion: int,
    floor: float,
    least_count: float,
) -> tuple[Ints, Floats, Floats]:
    """For each span of `order`: the best question and its number of yeses, its score and gain,
    and the node's moments. The span is left with those rows first."""
    width, columns = moments.shape[1], codes.shape[1]
    first_bins, first_asks, first_members, members, hash_keys = bank
    chosen, merits = np.zeros((len(spans), 2), np.intp), np.zeros((len(spans), 2))
    wholes, bins = np.zeros((len(spans), width)), np.empty((first_bins[-1], width))
    present, yes, no = np.zeros(len(bins), np.bool_), np.empty(width), np.empty(width)
    live, everything = np.empty(columns, np.intp), np.zeros(columns, np.uint64)
    slots = 8
    for column in range(columns):
        while slots < 2 * (first_asks[column + 1] - first_asks[column]):
            slots *= 2
    marks = np.zeros(slots, np.uint64)
    plain = LIKELIHOOD if criterion == LIKELIHOOD else INFORMATION

    for node in range(len(spans)):
        rows, whole, lives = order[spans[node, 0] : spans[node, 1]], wholes[node], 0
        present[:] = False
        for row in rows:
            for column in range(columns):
                present[first_bins[column] + 1 + codes[row, column]] = True
        for column in range(columns):
            held, everything[column] = 0, 0
            for at in range(first_bins[column], first_bins[column + 1]):
                if present[at]:
                    held += 1
                    everything[column] ^= hash_keys[at]
                    bins[at] = 0.0
            asked = first_asks[column + 1] > first_asks[column]
            if held > 1 and asked and not present[first_bins[column]]:
                live[lives] = column
                lives += 1
        for row in rows:
            for column in live[:lives]:
                _add(bins[first_bins[column] + 1 + codes[row, column]], moments[row])
            if not lives:
                _add(whole, moments[row])
        for column in live[: min(lives, 1)]:
            for at in range(first_bins[column], first_bins[column + 1]):
                if present[at]:
                    _add(whole, bins[at])

        before = objective(whole, plain, floor) if lives else 0.0
        best, best_column, best_score = -1, 0, 0.0
        for column in live[:lives]:
            marks[:] = 0
            for ask in range(first_asks[column], first_asks[column + 1]):
                inside, mark = members[first_members[ask] : first_members[ask + 1]], np.uint64(0)
                for at in inside:
                    mark ^= hash_keys[at] * np.uint64(present[at])
                mark = min(mark, mark ^ everything[column])
                if mark == 0 or not _is_new(mark, marks):
                    continue
                yes[:] = 0.0
                for at in inside:
                    if present[at]:
                        _add(yes, bins[at])
                if min(yes[0], whole[0] - yes[0]) < max(least_count, _NOISE):
                    continue
                for at in range(width):
                    no[at] = whole[at] - yes[at]
                gain = objective(yes, plain, floor) + objective(no, plain, floor) - before
                score = _score(yes, no, whole, gain, criterion)
                if gain > _NOISE * whole[0] and score > best_score * (1 + _NOISE):
                    best, best_column, best_score, merits[node, 1] = ask, column, score, gain

        chosen[node, 0], merits[node, 0] = best, best_score
        if best >= 0:
            present[:] = False
            for at in members[first_members[best] : first_members[best + 1]]:
                present[at] = True
            chosen[node, 1] = _partition(
                rows, codes, best_column, present[first_bins[best_column] + 1 :]
            )
    return chosen, merits, wholes


@_compiled
def _partition(rows: Ints, codes: Codes, column: int, holds: NDArray[np.bool_]) -> int:
    """Both sides keep their order, so that sums never depend on how the work was divided."""
    others, yeses = np.empty(len(rows), np.intp), 0
    for at in range(len(rows)):
        if holds[codes[rows[at], column]]:
            rows[yeses] = rows[at]
            yeses += 1
        else:
            others[at - yeses] = rows[at]
    for at in range(yeses, len(rows)):
        rows[at] = others[at - yeses]
    return yeses


@_compiled
def agglomerate(
    moments: Floats, criterion: int, floor: float, most_loss: float
) -> list[tuple[int, int, float]]:
    """Merge the cheapest pair while it loses less than so much: who stayed, who joined, the
    loss."""
    count, pooled, both = len(moments), moments.copy(), np.empty(moments.shape[1])
    own, losses = np.empty(count), np.empty(count)
    partners, stale = np.full(count, -1), np.ones(count, np.bool_)
    merges = [(0, 0, 0.0)][:0]
    for at in range(count):
        own[at] = objective(pooled[at], criterion, floor) if pooled[at, 0] else 0.0
    while True:
        kept = -1
        for at in range(count):
            if stale[at] and pooled[at, 0] > 0:
                stale[at], losses[at] = False, np.inf
                for other in range(count):
                    if other != at and pooled[other, 0] > 0:
                        both[:] = 0.0
                        _add(both, pooled[at])
                        _add(both, pooled[other])
                        loss = own[at] + own[other] - objective(both, criterion, floor)
                        if loss < losses[at]:
                            partners[at], losses[at] = other, loss
            if pooled[at, 0] > 0 and (kept < 0 or losses[at] < losses[kept]):
                kept = at
        if kept < 0 or not losses[kept] < most_loss:
            return merges
        joined = partners[kept]
        merges.append((kept, joined, losses[kept]))
        _add(pooled[kept], pooled[joined])
        own[kept], pooled[joined, 0] = objective(pooled[kept], criterion, floor), 0.0
        for at in range(count):
            stale[at] = at == kept or partners[at] == kept or partners[at] == joined


def load() -> None:
    """Have numba load or compile the kernel now, while something else is being waited for."""
    none, codes = np.zeros(0, np.intp), np.zeros((0, 0), np.int32)
    bank = QuestionIndex(np.zeros(1, np.intp), none, none, none, np.zeros(0, np.uint64))
    split_nodes(np.zeros((0, 1)), codes, none, np.zeros((0, 2), np.intp), bank, 0, 1.0, 0.0)
