"""What is kept in memory of a corpus that is too long for all of it to be."""

from collections.abc import Sequence

import numpy as np

from sylkdsl.support.arrays import Bools, Ints

MAX_SYLLABLES = 28_000
MAX_SECONDS = 7_200
"""Of sound for the first pass."""


def some_syllables(members: Ints, held: Bools) -> Bools:
    """The held-out ones are drawn evenly, since they calibrate. The others favour rare members,
    which is where a longer corpus has most to add."""
    counts = np.column_stack([np.bincount(column + 1)[column + 1] for column in members.T])
    ranks = np.random.default_rng(0).random(len(members))
    ranks *= np.where(held, 1, np.sqrt(counts.min(axis=1)))
    chosen = np.zeros(len(members), bool)
    for rows in np.flatnonzero(held), np.flatnonzero(~held):
        share = -(-MAX_SYLLABLES * len(rows) // len(members))
        chosen[rows[np.argsort(ranks[rows])[:share]]] = True
    return chosen


def some_clips(seconds: Sequence[float]) -> list[int]:
    order = np.random.default_rng(0).permutation(len(seconds))
    return sorted(order[np.cumsum(np.take(seconds, order)) <= MAX_SECONDS].tolist())
