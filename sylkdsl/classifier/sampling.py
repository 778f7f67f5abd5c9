"""Choosing what to learn from, so that training's memory hardly grows with the corpus.

The seeds are fixed, so the same corpus gives the same sample. A short one is kept whole:

>>> some_clips([60.0, 12.5, 30.0])
[0, 1, 2]
"""

from collections.abc import Sequence
from math import ceil

import numpy as np

from sylkdsl.support.arrays import Bools, Ints

# Both are judgements, which bound the memory. docs/training.md states them.
MAX_SYLLABLES = 28_000
"""The most syllables that the tests learn from."""
MAX_SECONDS = 7_200
"""The most sound that the first pass learns from."""


def some_syllables(members: Ints, held: Bools) -> Bools:
    """Marks about `MAX_SYLLABLES` of syllables × planes, or all of them if there are fewer.

    The held-out ones keep their share, and are drawn evenly, since they calibrate the tests. The
    others favour rare members, which is where a longer corpus has most to add.
    """
    # Adding 1 lets an unknown member, -1, be counted too.
    member_counts = [np.bincount(plane)[plane] for plane in members.T + 1]
    rarest_counts = np.min(member_counts, axis=0)
    ranks = np.random.default_rng(0).random(len(members))
    ranks *= np.where(held, 1, np.sqrt(rarest_counts))
    chosen = np.zeros(len(members), bool)
    for rows in (np.flatnonzero(held), np.flatnonzero(~held)):
        quota = ceil(MAX_SYLLABLES * len(rows) / len(members))
        lowest_ranked = np.argsort(ranks[rows])[:quota]
        chosen[rows[lowest_ranked]] = True
    return chosen


def some_clips(seconds: Sequence[float]) -> list[int]:
    """The sorted numbers of a random sample of clips that lasts at most `MAX_SECONDS`."""
    order = np.random.default_rng(0).permutation(len(seconds))
    running_total = np.cumsum(np.take(seconds, order))
    return sorted(order[running_total <= MAX_SECONDS].tolist())
