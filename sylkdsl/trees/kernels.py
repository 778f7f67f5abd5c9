"""The inner loops of growth and merging, compiled by numba.

A split's likelihood gain is objective(yes) + objective(no) - objective(both). For vectors the
objective is Kaldi's: the log likelihood of the data under its own diagonal Gaussian. Here the
frames -1 and 1 are split from 9 and 11, so the variance falls from 26 to 1 and the gain is 2 ln 26:

>>> yes, no = np.array([2.0, 0, 2]), np.array([2.0, 20, 202])
>>> apart = objective(yes, LIKELIHOOD, 0.01) + objective(no, LIKELIHOOD, 0.01)
>>> round(apart - objective(yes + no, LIKELIHOOD, 0.01), 3)
6.516

A node's rows are first summed by column and value, into *bins*. A question is then the sum of a few
bins, whatever the number of rows. Questions that divide a node's values alike are tried only once.

The compiled functions check no bounds. Importing numba is slow, so import this module lazily.
"""

from collections.abc import Callable
from functools import partial
from math import lgamma, log, pi
from typing import Any, NamedTuple, cast

import numba
import numpy as np

from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.trees.question_index import Hashes, QuestionIndex
from sylkdsl.trees.schema import Codes

LIKELIHOOD, INFORMATION, GAIN_RATIO, BAYESIAN, MAXIMUM_ENTROPY = range(5)
"""The criteria, numbered in the order of `growth.Criterion`."""

_SAFE_PRODUCT = 1e200
"""A product of variances is used only between this and its inverse: well inside a float's range."""
_TINY = 1e-300
"""Stands for a count of 0 inside a logarithm, so that 0 ln 0 is 0."""
_TOLERANCE = 1e-9
"""A gain below this for each frame is rounding error, and so is a lead below this share of a score.
It is a judgement, not measured."""


def _compiled[F: Callable[..., Any]](function: F) -> F:
    # Sums may be reordered, for vector instructions, but infinities keep their meaning.
    fastmath = {"reassoc", "contract", "nsz", "arcp"}
    # Without inlining, a caller runs the callee's own code when it is first compiled, but its own
    # reoptimised copy when it is loaded from the cache, and the two round differently.
    njit = partial(
        cast(Any, numba).njit, nogil=True, fastmath=fastmath, error_model="numpy", forceinline=True
    )
    try:
        return cast(F, njit(function, cache=True))
    except RuntimeError:  # neither the package nor the user's home can be written to
        return cast(F, njit(function))


class _Workspace(NamedTuple):
    """Arrays that are allocated once, and filled again for each node."""

    bins: Floats
    """Bins × moments. Only the occupied bins hold anything meaningful."""
    occupied: Bools
    """Whether any of the node's rows falls in each bin."""
    column_hashes: Hashes
    """For each column, the hash of all its occupied bins."""
    tried: Hashes
    """A hash table of the divisions of one column that have been scored."""
    yes: Floats
    no: Floats


@_compiled
def objective(row: Floats, criterion: int, floor: float) -> float:
    """Return the log likelihood of a row of moments, up to terms that no split changes.

    The row's occupancy must be above 0. `floor` is the least variance, and counts only for
    LIKELIHOOD. BAYESIAN gives the marginal likelihood of the labels under a uniform prior.
    """
    occupancy = row[0]
    if criterion != LIKELIHOOD:
        total = 0.0
        for count in row[1:]:
            total += lgamma(count + 1) if criterion == BAYESIAN else count * log(max(count, _TINY))
        if criterion == BAYESIAN:
            return total + lgamma(len(row) - 1) - lgamma(occupancy + len(row) - 1)
        return float(total - occupancy * log(occupancy))

    dimensions = len(row) // 2
    sums = row[1 : 1 + dimensions]
    squares = row[1 + dimensions :]
    weight = 1 / occupancy
    determinant = 1.0
    capped_sum = 0.0
    for at in range(dimensions):
        variance = squares[at] * weight - (sums[at] * weight) ** 2
        determinant *= variance if variance > floor else floor
        capped_sum += variance if variance < floor else floor
    # One logarithm for all dimensions, unless their product is too near the ends of a float.
    if 1 / _SAFE_PRODUCT < determinant < _SAFE_PRODUCT:
        log_determinant = log(determinant)
    else:
        log_determinant = 0.0
        for at in range(dimensions):
            log_determinant += log(max(squares[at] * weight - (sums[at] * weight) ** 2, floor))
    return float(
        -0.5 * occupancy * (capped_sum / floor + log_determinant + dimensions * log(2 * pi))
    )


@_compiled
def split_nodes(
    moments: Floats,
    codes: Codes,
    order: Ints,
    spans: Ints,
    index: QuestionIndex,
    criterion: int,
    floor: float,
    min_occupancy: float,
) -> tuple[Ints, Floats, Floats]:
    """Find the best split of each node. A node is a start and an end in `order`, a list of rows.

    Returns three arrays with a row for each node:

    - the best question's place in `index`, or -1 if none gains, and how many rows answer yes;
    - that question's score under the criterion, and its likelihood gain;
    - the node's pooled moments.

    Each node's span of `order` is rearranged in place, with the rows that answer yes first. Threads
    may share `order` if their spans do not overlap.
    """
    choices = np.zeros((len(spans), 2), np.intp)
    merits = np.zeros((len(spans), 2))
    node_moments = np.zeros((len(spans), moments.shape[1]))
    work = _workspace(index, codes.shape[1], moments.shape[1])

    for node in range(len(spans)):
        rows = order[spans[node, 0] : spans[node, 1]]
        columns = _usable_columns(rows, codes, index, work)
        _fill_bins(rows, columns, moments, codes, index, work, node_moments[node])
        question, column, score, gain = _best_question(
            node_moments[node], columns, index, work, criterion, floor, min_occupancy
        )
        choices[node, 0] = question
        merits[node, 0] = score
        merits[node, 1] = gain
        if question >= 0:
            is_yes = work.occupied  # reused, since this node needs it no longer
            is_yes[:] = False
            start = index.first_members[question]
            end = index.first_members[question + 1]
            for at in index.members[start:end]:
                is_yes[at] = True
            first_value = index.first_bins[column] + 1
            choices[node, 1] = _partition(rows, codes, column, is_yes[first_value:])
    return choices, merits, node_moments


@_compiled
def _workspace(index: QuestionIndex, columns: int, width: int) -> _Workspace:
    # The hash table is a power of two in size, and never more than half full.
    slots = 8
    for column in range(columns):
        while slots < 2 * (index.first_questions[column + 1] - index.first_questions[column]):
            slots *= 2
    bin_count = index.first_bins[-1]
    return _Workspace(
        np.empty((bin_count, width)),
        np.zeros(bin_count, np.bool_),
        np.zeros(columns, np.uint64),
        np.zeros(slots, np.uint64),
        np.empty(width),
        np.empty(width),
    )


@_compiled
def _usable_columns(rows: Ints, codes: Codes, index: QuestionIndex, work: _Workspace) -> Ints:
    """Mark and clear the node's bins, and return the columns whose questions could split it.

    Such a column has questions, has two values or more in the node, and is ABSENT in no row.
    """
    first_bins = index.first_bins
    occupied = work.occupied
    occupied[:] = False
    for row in rows:
        for column in range(codes.shape[1]):
            occupied[first_bins[column] + 1 + codes[row, column]] = True

    usable = np.empty(codes.shape[1], np.intp)
    usable_count = 0
    for column in range(codes.shape[1]):
        value_count = 0
        work.column_hashes[column] = 0
        for at in range(first_bins[column], first_bins[column + 1]):
            if occupied[at]:
                value_count += 1
                work.column_hashes[column] ^= index.hash_keys[at]
                work.bins[at] = 0.0
        has_questions = index.first_questions[column + 1] > index.first_questions[column]
        if value_count > 1 and has_questions and not occupied[first_bins[column]]:
            usable[usable_count] = column
            usable_count += 1
    return usable[:usable_count]


@_compiled
def _fill_bins(
    rows: Ints,
    columns: Ints,
    moments: Floats,
    codes: Codes,
    index: QuestionIndex,
    work: _Workspace,
    total: Floats,
) -> None:
    """Add each row to its bin in each of the columns, and all of them to `total`."""
    first_bins = index.first_bins
    bins = work.bins
    if len(columns) == 0:
        for row in rows:
            _add(total, moments[row])
        return
    for row in rows:
        for column in columns:
            _add(bins[first_bins[column] + 1 + codes[row, column]], moments[row])
    # The bins of any one column add up to the whole node, and are fewer than its rows.
    for at in range(first_bins[columns[0]], first_bins[columns[0] + 1]):
        if work.occupied[at]:
            _add(total, bins[at])


@_compiled
def _best_question(
    total: Floats,
    columns: Ints,
    index: QuestionIndex,
    work: _Workspace,
    criterion: int,
    floor: float,
    min_occupancy: float,
) -> tuple[int, int, float, float]:
    """Return the best question (or -1), its column, its score and its gain. The first wins ties."""
    _, first_questions, first_members, members, hash_keys = index
    bins, occupied, column_hashes, tried, yes, no = work
    gain_criterion = LIKELIHOOD if criterion == LIKELIHOOD else INFORMATION
    unsplit = objective(total, gain_criterion, floor) if len(columns) else 0.0
    best = -1
    best_column = 0
    best_score = 0.0
    best_gain = 0.0
    for column in columns:
        tried[:] = 0
        for question in range(first_questions[column], first_questions[column + 1]):
            yes_bins = members[first_members[question] : first_members[question + 1]]
            division = np.uint64(0)
            for at in yes_bins:
                division ^= hash_keys[at] * np.uint64(occupied[at])
            # A set and its complement divide the node alike. A hash of 0 does not divide it.
            division = min(division, division ^ column_hashes[column])
            if division == 0 or not _insert(division, tried):
                continue

            yes[:] = 0.0
            for at in yes_bins:
                if occupied[at]:
                    _add(yes, bins[at])
            if min(yes[0], total[0] - yes[0]) < max(min_occupancy, _TOLERANCE):
                continue
            for at in range(len(total)):
                no[at] = total[at] - yes[at]

            gain = (
                objective(yes, gain_criterion, floor)
                + objective(no, gain_criterion, floor)
                - unsplit
            )
            score = _score(yes, no, total, gain, criterion)
            if gain > _TOLERANCE * total[0] and score > best_score * (1 + _TOLERANCE):
                best = question
                best_column = column
                best_score = score
                best_gain = gain
    return best, best_column, best_score, best_gain


@_compiled
def _add(target: Floats, source: Floats) -> None:
    for at in range(len(target)):
        target[at] += source[at]


@_compiled
def _score(yes: Floats, no: Floats, total: Floats, gain: float, criterion: int) -> float:
    """Return the figure by which the criterion ranks a split."""
    if criterion == BAYESIAN:
        return (
            objective(yes, BAYESIAN, 0.0)
            + objective(no, BAYESIAN, 0.0)
            - objective(total, BAYESIAN, 0.0)
        )
    if criterion in (GAIN_RATIO, MAXIMUM_ENTROPY):
        split_entropy = -float(yes[0] * log(yes[0] / total[0]) + no[0] * log(no[0] / total[0]))
        return gain / split_entropy if criterion == GAIN_RATIO else split_entropy
    return gain


@_compiled
def _insert(key: Any, table: Hashes) -> bool:
    """Add a key to an open hash table whose length is a power of two. Return whether it is new."""
    at = np.int64(key >> np.uint64(1)) & (len(table) - 1)
    while table[at] != 0 and table[at] != key:
        at = (at + 1) & (len(table) - 1)
    is_new = bool(table[at] == 0)
    table[at] = key
    return is_new


@_compiled
def _partition(rows: Ints, codes: Codes, column: int, is_yes: Bools) -> int:
    """Move the rows that answer yes to the front, and return how many they are.

    Both sides keep their order, so that sums never depend on how the work was divided.
    """
    no_rows = np.empty(len(rows), np.intp)
    yes_count = 0
    for at in range(len(rows)):
        if is_yes[codes[rows[at], column]]:
            rows[yes_count] = rows[at]
            yes_count += 1
        else:
            no_rows[at - yes_count] = rows[at]
    for at in range(yes_count, len(rows)):
        rows[at] = no_rows[at - yes_count]
    return yes_count


@_compiled
def agglomerate(
    moments: Floats, criterion: int, floor: float, max_loss: float
) -> list[tuple[int, int, float]]:
    """Cluster rows bottom-up, merging the cheapest pair while it loses less than `max_loss`.

    Returns the merges in order, each as the row that is kept, the row that joins it, and the loss
    of log likelihood. Rows with no occupancy take no part.
    """
    count = len(moments)
    pooled = moments.copy()
    pair = np.empty(moments.shape[1])
    objectives = np.empty(count)
    # Each cluster's cheapest merge, which is found again only when it is stale.
    partners = np.full(count, -1)
    losses = np.empty(count)
    stale = np.ones(count, np.bool_)
    merges = [(0, 0, 0.0)][:0]  # an empty list, from which numba can infer the type
    for at in range(count):
        objectives[at] = objective(pooled[at], criterion, floor) if pooled[at, 0] else 0.0
    while True:
        kept = -1
        for at in range(count):
            if stale[at] and pooled[at, 0] > 0:
                stale[at] = False
                losses[at] = np.inf
                for other in range(count):
                    if other != at and pooled[other, 0] > 0:
                        pair[:] = 0.0
                        _add(pair, pooled[at])
                        _add(pair, pooled[other])
                        apart = objectives[at] + objectives[other]
                        loss = apart - objective(pair, criterion, floor)
                        if loss < losses[at]:
                            partners[at] = other
                            losses[at] = loss
            if pooled[at, 0] > 0 and (kept < 0 or losses[at] < losses[kept]):
                kept = at
        if kept < 0 or not losses[kept] < max_loss:
            return merges
        joined = partners[kept]
        merges.append((kept, joined, losses[kept]))
        _add(pooled[kept], pooled[joined])
        objectives[kept] = objective(pooled[kept], criterion, floor)
        pooled[joined, 0] = 0.0
        for at in range(count):
            stale[at] = at == kept or partners[at] == kept or partners[at] == joined


def load() -> None:
    """Have numba load or compile `split_nodes` now, while the caller waits for something else."""
    empty = np.zeros(0, np.intp)
    codes = np.zeros((0, 0), np.int32)
    spans = np.zeros((0, 2), np.intp)
    index = QuestionIndex(np.zeros(1, np.intp), empty, empty, empty, np.zeros(0, np.uint64))
    split_nodes(np.zeros((0, 1)), codes, empty, spans, index, LIKELIHOOD, 1.0, 0.0)
