"""A chain of leaves as a left-to-right HMM, aligned to frames by the Viterbi algorithm.

>>> from sylkdsl import Growth, gather, grow
>>> from sylkdsl.trees.forest import Root
>>> statistics = gather([("a", 1, [[-1], [1]]), ("a", 2, [[9], [11]])])
>>> forest = grow(statistics, [], [Root(("a",))], Growth())
>>> _, path = viterbi(forest, np.array([0, 1]), np.array([[0.0], [1], [10]]))
>>> path.tolist()
[0, 0, 1]
"""

from collections.abc import Sequence

import numpy as np

from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError
from sylkdsl.trees.forest import Forest
from sylkdsl.trees.statistics import gaussians

SELF_LOOP = 0.75
"""The probability of another frame in the same state, as in Kaldi's usual topology."""
MAX_CELLS = 300_000_000
"""The most frames × states, each of which takes a byte. It is a judgement, not measured."""

_STAY, _ADVANCE, _SKIP = range(3)
"""The ways to reach a state."""


def viterbi(
    forest: Forest, leaves: Ints, frames: Floats, optional: Sequence[range] = ()
) -> tuple[float, Ints]:
    """Return the best path's log likelihood, and each frame's place in the chain of `leaves`.

    `frames` is frames × dimensions. `optional` lists stretches of the chain, no two adjacent, that
    the path may skip. Raises SylkError if the frames are too few for the chain, or too many.
    """
    if len(frames) * len(leaves) > MAX_CELLS:
        raise SylkError(f"frames × states is over {MAX_CELLS:,}, the limit. Divide the recording")
    used_leaves, columns = np.unique(leaves, return_inverse=True)
    emissions = _log_densities(forest.models[used_leaves], forest.schema.floor, frames)
    log_stay = np.log(SELF_LOOP)
    log_leave = np.log(1 - SELF_LOOP)

    # Place 0 is the start, and place n + 1 is state n. Leaving a place leads to the next one, and
    # `skipped_from[p]` is the place that can be left as if it were p.
    skipped_from = np.arange(len(leaves) + 1)
    for stretch in optional:
        skipped_from[stretch.stop] = stretch.start
    scores = np.full(len(leaves) + 1, -np.inf)
    scores[0] = -log_leave  # so that entering the first state costs nothing
    moves = np.empty((len(frames), len(leaves)), np.int8)
    for time, emission in enumerate(emissions):
        stay = scores[1:] + log_stay
        advance = scores[:-1] + log_leave
        skip = scores[skipped_from[:-1]] + log_leave
        arrivals = np.array([stay, advance, skip])
        moves[time] = arrivals.argmax(axis=0)
        scores[1:] = arrivals.max(axis=0) + emission[columns]
        scores[0] = -np.inf

    place = max(len(leaves), int(skipped_from[-1]), key=scores.item)
    if scores[place] == -np.inf:
        raise SylkError(f"{len(frames):,} frames are too few for these words")
    log_likelihood = float(scores[place] + log_leave)
    path = np.empty(len(frames), np.intp)
    for time in reversed(range(len(frames))):
        state = place - 1
        path[time] = state
        if moves[time, state] == _ADVANCE:
            place -= 1
        elif moves[time, state] == _SKIP:
            place = int(skipped_from[place - 1])
    return log_likelihood, path


def _log_densities(models: Floats, floor: float, frames: Floats) -> Floats:
    """Return frames × models, for the diagonal Gaussian of each row of moments."""
    means, variances = gaussians(models, floor)
    constants = (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1)
    return frames @ (means / variances).T - 0.5 * (frames**2 @ (1 / variances).T + constants)
