"""Finding the best split of every node that best-first growth could reach, on all cores.

The search runs in rounds. A round hands its nodes to `kernels.split_nodes`, and the children of the
most promising nodes make up the next round. `growth` has the method's source and an example.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from sylkdsl.support import parallel
from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.trees.forest import NONE, TreeQuestion
from sylkdsl.trees.question_index import index_questions
from sylkdsl.trees.schema import STATE
from sylkdsl.trees.statistics import Statistics, sort_keys
lazy from sylkdsl.trees import kernels

# These three affect only speed. They are judgements, not measured.
_BATCHES_PER_CORE = 2
"""More than one, so that a core that finishes early has something left to take."""
_MIN_ROUND = 256
"""A round splits at least this many nodes, if as many are waiting and the budget is large."""
_BUDGET_PER_ROUND = 16
"""With a small budget, the least round is the budget divided by this."""


class ExploredNodes(NamedTuple):
    """Arrays with an entry for each node, which describe its best split, taken or not.

    The roots come first, in the order of their trees, and a node comes before its children.
    """

    tree: Ints
    span: Ints
    """Nodes × 2: the start and the end of the node's rows, in the search's order of rows."""
    question: Ints
    """The best question, or NONE if it does not pass the limits."""
    yes_rows: Ints
    """How many of the node's rows answer yes."""
    score: Floats
    """The figure by which the criterion ranks the split."""
    gain: Floats
    """The split's likelihood gain."""
    weakest: Floats
    """The lowest score from the root down to the node itself, or 0 if it cannot be split."""
    yes_child: Ints
    """The child for yes, which the child for no comes right after; or NONE if unexplored."""


class SplitSearch:
    """The search of one set of statistics, with one set of questions.

    `root_table` gives the tree of each phone and state, and `splittable` says which trees may grow.
    `criterion` is one of the numbers in `kernels`. A limit of 0 does not apply.
    """

    min_gains: Floats
    """For each tree, the likelihood gain that the limits demand of a split."""

    def __init__(
        self,
        statistics: Statistics,
        questions: Sequence[TreeQuestion],
        root_table: Ints,
        splittable: Bools,
        *,
        criterion: int,
        min_score: float,
        min_occupancy: float,
        mdl: float,
    ) -> None:
        schema = statistics.schema
        contexts = statistics.contexts
        tree_count = len(splittable)
        row_trees = root_table[contexts[:, schema.centre], contexts[:, STATE]]

        # Sorted by content, so that the order of the input cannot change a sum; and then by tree.
        order = np.argsort(sort_keys(contexts), kind="stable")
        small_integers = row_trees[order].astype(np.min_scalar_type(tree_count))  # sort faster
        self._order = order[np.argsort(small_integers, kind="stable")]
        ends = np.cumsum(np.bincount(row_trees, minlength=tree_count))
        self._root_spans = np.column_stack([np.append(0, ends[:-1]), ends])

        self._moments = statistics.moments
        self._codes, self._index, self._question_numbers = index_questions(statistics, questions)
        self._criterion = criterion
        self._floor = float(schema.floor)
        self._min_occupancy = float(min_occupancy)
        self._min_scores = np.where(splittable, min_score, np.inf)

        parameters = self._moments.shape[1] - 1
        if schema.outcomes:
            parameters -= 1  # the labels' probabilities add up to 1
        occupancies = np.maximum(np.bincount(row_trees, self._moments[:, 0], tree_count), 1)
        self._description_lengths = mdl * parameters / 2 * np.log(occupancies)
        self.min_gains = self._description_lengths
        if criterion in (kernels.LIKELIHOOD, kernels.INFORMATION):  # the score is the gain
            self.min_gains = np.maximum(self._description_lengths, min_score)

    def explore(self, max_splits: int | None) -> tuple[ExploredNodes, Floats]:
        """Return the nodes that best first could reach in so many splits, and their moments."""
        tree_count = len(self._root_spans)
        with parallel.workers() as pool:
            nodes, root_moments = self._round(
                pool, np.arange(tree_count), self._root_spans, np.full(tree_count, np.inf)
            )
            moments = [root_moments]
            parents = _promising(nodes, max_splits)
            while len(parents):
                nodes.yes_child[parents] = len(nodes.tree) + 2 * np.arange(len(parents))
                start, end = nodes.span[parents].T
                middle = start + nodes.yes_rows[parents]
                spans = np.column_stack([start, middle, middle, end]).reshape(-1, 2)
                children, child_moments = self._round(
                    pool, nodes.tree[parents].repeat(2), spans, nodes.weakest[parents].repeat(2)
                )
                nodes = ExploredNodes._make(map(np.concatenate, zip(nodes, children, strict=True)))
                moments.append(child_moments)
                parents = _promising(nodes, max_splits)
        return nodes, np.concatenate(moments)

    def _round(
        self, pool: Executor, trees: Ints, spans: Ints, weakest_above: Floats
    ) -> tuple[ExploredNodes, Floats]:
        """Find the best split of some new nodes. Return them, and their moments."""
        # Dealt out in turn from the largest down, so that the batches take about equally long.
        largest_first = np.argsort(spans[:, 0] - spans[:, 1], kind="stable")
        batch_count = _BATCHES_PER_CORE * parallel.CORES
        batches = [largest_first[at::batch_count] for at in range(batch_count)]
        results = pool.map(self._split_nodes, [spans[batch] for batch in batches])
        original_order = np.argsort(np.concatenate(batches))
        choices, merits, moments = (
            np.concatenate(parts)[original_order] for parts in zip(*results, strict=True)
        )

        scores, gains = merits.T
        passes = (scores > self._min_scores[trees]) & (gains > self._description_lengths[trees])
        nodes = ExploredNodes(
            tree=trees,
            span=spans,
            question=np.where(passes, self._question_numbers[choices[:, 0]], NONE),
            yes_rows=choices[:, 1],
            score=scores,
            gain=gains,
            weakest=np.minimum(scores * passes, weakest_above),
            yes_child=np.full(len(trees), NONE),
        )
        return nodes, moments

    def _split_nodes(self, spans: Ints) -> tuple[Ints, Floats, Floats]:
        return kernels.split_nodes(
            self._moments,
            self._codes,
            self._order,
            spans,
            self._index,
            self._criterion,
            self._floor,
            self._min_occupancy,
        )


def _promising(nodes: ExploredNodes, max_splits: int | None) -> Ints:
    """Return the nodes whose children the next round explores."""
    waiting = np.flatnonzero((nodes.weakest > 0) & (nodes.yes_child == NONE))
    if max_splits is None:
        return waiting
    if max_splits == 0:
        return waiting[:0]
    if len(nodes.weakest) > max_splits:
        threshold = np.partition(nodes.weakest, -max_splits)[-max_splits]
        waiting = waiting[nodes.weakest[waiting] >= threshold]
    # The weaker half waits, since stronger finds may yet push it out of the budget.
    strongest_first = np.argsort(-nodes.weakest[waiting], kind="stable")
    min_round = min(_MIN_ROUND, max_splits // _BUDGET_PER_ROUND)
    round_size = max(len(waiting) // 2, min_round, 1)
    return waiting[strongest_first[:round_size]]
