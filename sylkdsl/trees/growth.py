"""Growing trees, best split first, as Ngan (1998) outlines it.

Each root starts as one leaf. The leaf whose best question scores highest is split, and so on until
a limit stops it. Here one question parts the frames -1 and 1 from 9 and 11:

>>> from sylkdsl import gather
>>> statistics = gather([("p-a", 1, [[-1], [1]]), ("t-a", 1, [[9], [11]])])
>>> after_p = TreeQuestion("p", ((1, frozenset({"p"})),))
>>> forest = grow(statistics, [after_p], [Root(("a",))], Growth(min_gain=0))
>>> forest.leaves, round(forest.gain, 3)
(2, 6.516)

Best first is sequential, but its result is known beforehand: a node is split if the weakest split
on its path is among the strongest of all. So `search` explores promising nodes in rounds, on all
cores, and the exact order is then replayed here over what was found.
"""

import heapq
from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from attrs import evolve, frozen

from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.support.errors import SylkError, require_choice
from sylkdsl.support.messages import advice
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.trees.forest import NONE, Forest, Root, TreeQuestion
from sylkdsl.trees.schema import ABSENT, STATE
from sylkdsl.trees.search import ExploredNodes, SplitSearch
from sylkdsl.trees.settings import OUTCOMES
from sylkdsl.trees.statistics import Statistics
from sylkdsl.trees.trimming import merged, pruned

type Criterion = Literal["likelihood", "information", "gain-ratio", "bayesian", "maximum-entropy"]

_CRITERIA = get_args(Criterion.__value__)
"""In the order in which `kernels` numbers them."""

_MIN_FRAMES = 20
_MIN_TOKENS = 2
"""A leaf's least occupancy, where no limit is chosen. Both are judgements, not measured."""
_JUST_UNDER = 1 - 1e-6
"""Keeps a limit below a gain by more than rounding error."""


@frozen(kw_only=True)
class Growth:
    """How splits are ranked, and when growth stops.

    Only the limits that are given apply. With none, they are `mdl=1` and a `min_count` of 20 frames
    or 2 tokens; the Bayesian criterion then has only the `min_count`.
    """

    criterion: Criterion | None = None
    """By default "likelihood" for vectors, and "information" for discrete labels."""
    max_leaves: int | None = None
    """In all the trees together, before merging."""
    min_gain: float | None = None
    """A split must score more than this."""
    min_count: float | None = None
    """The least occupancy of each side of a split, in frames or tokens."""
    mdl: float | None = None
    """A split must gain this many times the description length of its new parameters."""
    prune_on: Statistics | None = None
    """Held-out statistics. Splits that do not raise their likelihood are undone."""
    merge: bool = True
    """Whether to pool leaves of one tree that are alike, once it is grown."""

    def __attrs_post_init__(self) -> None:
        if self.criterion is not None:
            require_choice("the criterion", self.criterion, _CRITERIA)


def grow(
    statistics: Statistics, questions: Sequence[TreeQuestion], roots: Sequence[Root], growth: Growth
) -> Forest:
    """Grow a tree from each root. The first three arguments are what `plan_trees` returns.

    Neither the order of the statistics' rows nor the number of cores changes the result. Raises
    SylkError if the criterion does not suit the statistics, if a limit is negative or allows fewer
    leaves than there are trees, or if a phone with data is in no root or any phone is in two.
    """
    discrete = bool(statistics.schema.outcomes)
    criterion = _criterion(growth, discrete)
    growth = _with_default_limits(growth, discrete)
    root_table, splittable = _root_table(statistics, roots)
    tree_count = len(splittable)
    max_splits = None
    if growth.max_leaves is not None:
        max_splits = growth.max_leaves - tree_count
        if max_splits < 0:
            raise SylkError(f"the roots alone are {tree_count:,} leaves, over {growth.max_leaves}")

    search = SplitSearch(
        statistics,
        questions,
        root_table,
        splittable,
        criterion=_CRITERIA.index(criterion),
        min_score=growth.min_gain or 0.0,
        min_occupancy=growth.min_count or 0.0,
        mdl=growth.mdl or 0.0,
    )
    nodes, moments = search.explore(max_splits)
    is_split = _best_first(nodes, tree_count, max_splits)
    forest = _assemble(statistics, questions, root_table, nodes, moments, is_split)

    if growth.prune_on:
        # Pruning needs a model at every node, so it works in the search's own numbering.
        explored = evolve(
            forest,
            roots=root_table,
            asked=np.where(is_split, nodes.question, NONE),
            following=nodes.yes_child,
            moments=moments,
        )
        is_split = pruned(explored, growth.prune_on)
        forest = _assemble(statistics, questions, root_table, nodes, moments, is_split)

    if not growth.merge or not is_split.any():
        return forest
    if growth.max_leaves or growth.prune_on or not search.min_gains.any():
        # No least gain alone decided the size, so the weakest split stands in for it. The limit
        # is just under that split, so that merging never undoes it.
        max_loss = nodes.gain[is_split].min() * _JUST_UNDER
        return merged(forest, np.full(tree_count, max_loss))
    return merged(forest, search.min_gains)


def _criterion(growth: Growth, discrete: bool) -> Criterion:
    if growth.criterion is None:
        return "information" if discrete else "likelihood"
    refusal = f"the criterion `{growth.criterion}` needs statistics of"
    if discrete and growth.criterion == "likelihood":
        raise SylkError(f"{refusal} vectors")
    if not discrete and growth.criterion != "likelihood":
        raise SylkError(advice(t"{refusal} discrete labels, from {OUTCOMES}"))
    return growth.criterion


def _with_default_limits(growth: Growth, discrete: bool) -> Growth:
    limits = growth.max_leaves, growth.min_gain, growth.min_count, growth.mdl
    given = [limit for limit in limits if limit is not None]
    if not all(limit >= 0 for limit in given):
        raise SylkError("a limit on growth must be a number, and not below 0")
    if given or growth.prune_on is not None:
        return growth
    # The Bayesian score stops by itself.
    mdl = None if growth.criterion == "bayesian" else 1.0
    return evolve(growth, min_count=_MIN_TOKENS if discrete else _MIN_FRAMES, mdl=mdl)


def _root_table(statistics: Statistics, roots: Sequence[Root]) -> tuple[Ints, Bools]:
    """Number the trees. Return phones × states of tree numbers, and whether each tree may grow."""
    schema = statistics.schema
    seen = np.zeros((len(schema.phones), schema.states), bool)
    seen[statistics.contexts[:, schema.centre], statistics.contexts[:, STATE]] = True
    last_seen = (seen * np.arange(1, schema.states + 1)).max(axis=1)
    has_data = last_seen > 0

    def state_count(root: Root, phones: list[int]) -> int:
        # A matrix of transitions has an entry state and an exit state, which emit nothing.
        emitting = max(len(schema.transitions.get(phone, ())) - 2 for phone in root.phones)
        if emitting > 0:
            return emitting
        if schema.label:  # `accumulate` gives every phone the same number
            return schema.states
        if has_data[phones].any():
            return int(last_seen[phones].max())
        return int(np.bincount(last_seen[has_data]).argmax())  # the commonest number

    table = np.full(seen.shape, NONE)
    splittable: list[bool] = []
    for root in roots:
        phones = [schema.require_phone(phone) for phone in root.phones]
        repeated = [phone for phone in phones if table[phone, 0] != NONE]
        if repeated:
            raise SylkError(f"the phone `{schema.phones[repeated[0]]}` is in two roots")
        states = state_count(root, phones)
        if root.shared:
            table[phones, :states] = len(splittable)
            splittable.append(root.split)
        else:
            table[phones, :states] = len(splittable) + np.arange(states)
            splittable += [root.split] * states

    rootless = [schema.phones[at] for at in np.flatnonzero(has_data & (table[:, 0] == NONE))]
    if rootless:
        raise SylkError(f"no root holds {in_prose(quoted(rootless))}, which the statistics have")
    return table, np.array(splittable)


def _best_first(nodes: ExploredNodes, tree_count: int, max_splits: int | None) -> Bools:
    """Return which of the explored nodes are split, when the best waiting split is always next."""
    is_split: Bools = nodes.yes_child != NONE
    if max_splits is None or is_split.sum() <= max_splits:
        return is_split
    priorities = (-nodes.score).tolist()
    yes_child = nodes.yes_child.tolist()
    heap = sorted((priorities[root], root) for root in range(tree_count) if yes_child[root] != NONE)
    is_split[:] = False
    for _ in range(max_splits):
        _, node = heapq.heappop(heap)
        is_split[node] = True
        for child in (yes_child[node], yes_child[node] + 1):
            if yes_child[child] != NONE:
                heapq.heappush(heap, (priorities[child], child))
    return is_split


def _assemble(
    statistics: Statistics,
    questions: Sequence[TreeQuestion],
    root_table: Ints,
    nodes: ExploredNodes,
    moments: Floats,
    is_split: Bools,
) -> Forest:
    """Keep the roots, and the children of the nodes that are split.

    Nodes are numbered tree by tree, and leaves in the order of their rows: yes before no.
    """
    is_kept = np.arange(len(is_split)) <= root_table.max()
    is_kept[nodes.yes_child[is_split]] = True
    is_kept[nodes.yes_child[is_split] + 1] = True
    kept = np.flatnonzero(is_kept)[np.argsort(nodes.tree[is_kept], kind="stable")]
    # The extra entry at the end is the one that NONE selects.
    renumbered = np.full(len(is_split) + 1, NONE)
    renumbered[kept] = np.arange(len(kept))

    leaves = kept[~is_split[kept]]
    leaves = leaves[np.lexsort((nodes.span[leaves, 0], nodes.tree[leaves]))]
    following = renumbered[nodes.yes_child[kept]]
    following[renumbered[leaves]] = np.arange(len(leaves))
    gains = (nodes.gain * is_split)[kept]
    return Forest(
        schema=statistics.schema,
        questions=questions,
        roots=renumbered[root_table],
        asked=np.where(is_split, nodes.question, NONE)[kept],
        following=following,
        gains=gains,
        counts=moments[kept, 0],
        moments=moments[leaves],
        gain=float(gains.sum()),
        independent=_context_independent_phones(statistics, root_table),
        edges=_reaches_an_edge(statistics),
    )


def _context_independent_phones(statistics: Statistics, root_table: Ints) -> tuple[str, ...]:
    """Return the phones of the roots that have data, none of it with a context."""
    schema = statistics.schema
    contexts = statistics.contexts
    context_columns = [at for at in range(1, len(schema.columns)) if at != schema.centre]
    # A row without a context is ABSENT in all those columns, so the first one tells.
    lacks_context = (contexts[:, context_columns[:1]] == ABSENT).any(axis=1)

    def trees_of(rows: Bools) -> Ints:
        phones = np.flatnonzero(np.bincount(contexts[rows, schema.centre]))
        return root_table[:, 0].take(phones)

    trees = np.setdiff1d(trees_of(lacks_context), trees_of(~lacks_context))
    return tuple(schema.phones[at] for at in np.flatnonzero(np.isin(root_table[:, 0], trees)))


def _reaches_an_edge(statistics: Statistics) -> bool:
    """Return whether any neighbour is EDGE, whose code is 0."""
    neighbours = [at for at, column in enumerate(statistics.schema.columns) if column.offset]
    return any((statistics.contexts[:, at] == 0).any() for at in neighbours)
