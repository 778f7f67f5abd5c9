"""Making grown trees smaller: pruning on held-out data, and merging leaves.

Leaves are merged bottom-up within each tree, as Kaldi's `build-tree` does after it has split.
Here /p/ and /b/ have the same frames, and end in one leaf though the questions part them:

>>> from sylkdsl import Growth, gather, grow
>>> from sylkdsl.trees.forest import Root, TreeQuestion
>>> means = {"p": 0, "t": 10, "k": 20, "b": 0}
>>> statistics = gather((f"{left}-a", 1, [[x - 1], [x + 1]]) for left, x in means.items())
>>> questions = [TreeQuestion(pair, ((1, frozenset(pair)),)) for pair in ("pt", "pk")]
>>> forest = grow(statistics, questions, [Root(("a",))], Growth(min_gain=0, merge=False))
>>> forest.leaves, merged(forest, np.array([0.1])).leaves
(4, 3)
"""

from itertools import pairwise

import numpy as np
from attrs import evolve

from sylkdsl.support import parallel
from sylkdsl.support.arrays import Bools, Floats
from sylkdsl.trees.forest import NONE, Forest
from sylkdsl.trees.schema import ContextSchema
from sylkdsl.trees.statistics import Statistics, log_likelihoods, totals
lazy from sylkdsl.trees import kernels


def pruned(explored: Forest, held_out: Statistics) -> Bools:
    """Return which nodes stay split in the subtrees that give `held_out` the greatest likelihood.

    Unlike a finished forest, `explored` must have a row of moments for every node.
    """
    forest, data = explored.in_common_schema(held_out)
    held_out_moments = np.zeros_like(forest.moments)
    for node, rows in forest.visits(data.contexts):
        held_out_moments[node] = data.moments[rows].sum(axis=0)
    best = log_likelihoods(forest.schema, forest.models, held_out_moments)

    is_split: Bools = forest.asked != NONE
    splits = np.flatnonzero(is_split).tolist()
    for node in reversed(splits):
        yes = forest.following[node]
        below = best[yes] + best[yes + 1]
        is_split[node] = below > best[node]
        best[node] = max(below, best[node])
    # Whatever is under an undone split goes with it.
    for node in splits:
        yes = forest.following[node]
        is_split[yes : yes + 2] &= is_split[node]
    return is_split


def cheapest_merges(
    schema: ContextSchema, moments: Floats, max_loss: float = np.inf
) -> list[tuple[int, int, float]]:
    """Return what `kernels.agglomerate` does, under the criterion that suits the schema."""
    criterion = kernels.INFORMATION if schema.outcomes else kernels.LIKELIHOOD
    return kernels.agglomerate(moments, criterion, float(schema.floor), float(max_loss))


def merged(forest: Forest, max_losses: Floats) -> Forest:
    """Pool leaves within each tree, while a merge loses less than that tree's `max_losses`.

    The forest's leaves must be numbered tree by tree, as they are before any merging.
    """
    is_leaf = forest.asked == NONE
    leaves_before = np.cumsum(np.append(0, is_leaf))
    roots = np.unique(forest.roots[forest.roots != NONE])
    spans = list(pairwise([*leaves_before[roots].tolist(), forest.leaves]))

    def merges_within(tree: int) -> list[tuple[int, int, float]]:
        start, end = spans[tree]
        return cheapest_merges(forest.schema, forest.moments[start:end], max_losses[tree])

    representatives = np.arange(forest.leaves)
    total_loss = 0.0
    all_merges = parallel.in_parallel(merges_within, range(len(spans)))
    for (first, _), merges in zip(spans, all_merges, strict=True):
        for kept, joined, loss in reversed(merges):
            representatives[first + joined] = representatives[first + kept]
            total_loss += loss

    _, new_leaves = np.unique(representatives, return_inverse=True)
    following = forest.following.copy()
    following[is_leaf] = new_leaves[following[is_leaf]]
    moments = totals(forest.moments, new_leaves, int(new_leaves.max()) + 1)
    return evolve(forest, following=following, moments=moments, gain=forest.gain - total_loss)
