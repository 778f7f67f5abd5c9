"""Making grown trees smaller: pruning on held-out data, and merging leaves."""

from itertools import pairwise

import numpy as np
from attrs import evolve

from sylkdsl.support import parallel
from sylkdsl.support.arrays import Bools, Floats
from sylkdsl.trees import kernels
from sylkdsl.trees.forest import NONE, Forest
from sylkdsl.trees.statistics import Statistics, log_likelihoods, totals


def pruned(explored: Forest, held_out: Statistics) -> Bools:
    """The splits that give held-out data the greatest likelihood. Here every node has moments."""
    forest, data = explored.able_to_read(held_out)
    held = np.zeros_like(forest.moments)
    for node, rows in forest.visits(data.contexts):
        held[node] = data.moments[rows].sum(axis=0)
    best = log_likelihoods(forest.schema, forest.models, held)
    taken: Bools = forest.asked != NONE
    splits, children = np.flatnonzero(taken).tolist(), forest.following
    for node in splits[::-1]:
        below = best[children[node]] + best[children[node] + 1]
        taken[node], best[node] = below > best[node], max(below, best[node])
    for node in splits:
        taken[children[node] : children[node] + 2] &= taken[node]
    return taken


def merged(forest: Forest, most_losses: Floats) -> Forest:
    """Within each tree, pool the leaves that lose least by it."""
    kind = kernels.INFORMATION if forest.schema.outcomes else kernels.LIKELIHOOD
    is_leaf, floor = forest.asked == NONE, float(forest.schema.floor)
    firsts = np.cumsum(np.append(0, is_leaf))[np.unique(forest.roots[forest.roots != NONE])]
    spans = list(pairwise([*firsts.tolist(), forest.leaves]))

    def within(tree: int) -> list[tuple[int, int, float]]:
        moments = forest.moments[slice(*spans[tree])]
        return kernels.agglomerate(moments, kind, floor, float(most_losses[tree]))

    owners, lost = np.arange(forest.leaves), 0.0
    for (first, _), merges in zip(
        spans, parallel.in_parallel(within, range(len(spans))), strict=True
    ):
        for kept, joined, loss in merges[::-1]:
            owners[first + joined] = owners[first + kept]
            lost += loss
    numbers = np.unique(owners, return_inverse=True)[1]
    following = forest.following.copy()
    following[is_leaf] = numbers[following[is_leaf]]
    moments = totals(forest.moments, numbers, int(numbers.max()) + 1)
    return evolve(forest, following=following, moments=moments, gain=forest.gain - lost)
