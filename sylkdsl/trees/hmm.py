"""A chain of leaves as a left-to-right HMM."""

from collections.abc import Sequence

import numpy as np

from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError
from sylkdsl.trees.forest import Forest
from sylkdsl.trees.statistics import gaussians

STAY = 0.75
"""The chance of another frame in the same state, as in Kaldi's usual topology."""
MAX_CELLS = 300_000_000
"""Frames × states."""


def viterbi(
    forest: Forest, leaves: Ints, frames: Floats, optional: Sequence[range] = ()
) -> tuple[float, Ints]:
    """The best path's log likelihood, and each frame's place in the chain.

    `optional` lists stretches of the chain, no two adjacent, that the path may pass over.
    """
    if len(frames) * len(leaves) > MAX_CELLS:
        raise SylkError(f"frames × states is over {MAX_CELLS:,}, the limit. Divide the recording")
    used, places = np.unique(leaves, return_inverse=True)
    means, variances = gaussians(forest.models[used], forest.schema.floor)
    constants = (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1)
    emitted = frames @ (means / variances).T - 0.5 * (frames**2 @ (1 / variances).T + constants)
    # Place 0 is the start, and the place after the last state is the end.
    leaps = np.arange(len(leaves) + 1)
    for stretch in optional:
        leaps[stretch.stop] = stretch.start
    scores, moves = np.full(len(leaves) + 1, -np.inf), np.empty((len(frames), len(leaves)), np.int8)
    scores[0], leave = -np.log(1 - STAY), np.log(1 - STAY)
    for time, row in enumerate(emitted):
        ways = np.array(
            [scores[1:] + np.log(STAY), scores[:-1] + leave, scores[leaps[:-1]] + leave]
        )
        moves[time], scores[1:], scores[0] = ways.argmax(0), ways.max(0) + row[places], -np.inf
    place = max(len(leaves), int(leaps[-1]), key=scores.item)
    if scores[place] == -np.inf:
        raise SylkError(f"{len(frames):,} frames are too few for these words")
    total, path = float(scores[place] + leave), np.empty(len(frames), np.intp)
    for time in reversed(range(len(frames))):
        path[time] = place - 1
        place = (place, place - 1, int(leaps[place - 1]))[moves[time, place - 1]]
    return total, path
