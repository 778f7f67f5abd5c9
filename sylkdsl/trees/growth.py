"""Growing trees, best split first.

Best first is sequential, but its result is known beforehand: a node is split if the weakest split
on its path is among the strongest of all. So promising nodes are explored in rounds, on all cores,
and the exact order is then replayed over what was found.
"""

import heapq
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Literal, NamedTuple, get_args

import numpy as np
from attrs import evolve, frozen

from sylkdsl.support import parallel
from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.support.errors import SylkError, require_choice
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.trees import kernels
from sylkdsl.trees.forest import NONE, Forest, Root, TreeQuestion
from sylkdsl.trees.schema import ABSENT, STATE, Codes
from sylkdsl.trees.statistics import Statistics, sort_keys
from sylkdsl.trees.trimming import merged, pruned

Criterion = Literal["likelihood", "information", "gain-ratio", "bayesian", "maximum-entropy"]

_MIN_FRAMES, _MIN_TOKENS = 20, 2
_MIN_ROUND = 256


@frozen(kw_only=True)
class Growth:
    """With no way of stopping chosen, it is by description length and a small least count."""

    criterion: Criterion | None = None
    max_leaves: int | None = None
    min_gain: float | None = None
    min_count: float | None = None
    mdl: float | None = None
    """A split must gain this many times the description length of its new parameters."""
    prune_on: Statistics | None = None
    merge: bool = True

    def __attrs_post_init__(self) -> None:
        if self.criterion is not None:
            require_choice("the criterion", self.criterion, get_args(Criterion))


class _Nodes(NamedTuple):
    """Explored nodes, each with its best split whether or not it is taken."""

    root: Ints
    spans: Ints
    asked: Ints
    yeses: Ints
    scores: Floats
    gains: Floats
    weakest: Floats
    """The lowest score on the way down, its own included."""
    following: Ints


def grow(
    statistics: Statistics, asks: Sequence[TreeQuestion], roots: Sequence[Root], growth: Growth
) -> Forest:
    discrete = bool(statistics.schema.outcomes)
    criterion = growth.criterion or ("information" if discrete else "likelihood")
    if (criterion != "likelihood") != discrete:
        needed = "vectors" if discrete else "discrete labels, from `accumulate --outcomes`"
        raise SylkError(f"the criterion `{criterion}` needs statistics of {needed}")
    stops = growth.max_leaves, growth.min_gain, growth.min_count, growth.mdl, growth.prune_on
    if not all(each is None or each >= 0 for each in stops[:-1]):
        raise SylkError("a limit on growth must be a number, and not below 0")
    if all(each is None for each in stops):
        # The Bayesian score stops by itself.
        mdl = None if criterion == "bayesian" else 1.0
        growth = evolve(growth, min_count=_MIN_TOKENS if discrete else _MIN_FRAMES, mdl=mdl)
    table, splittable = _root_table(statistics, roots)
    if growth.max_leaves is not None and growth.max_leaves < len(splittable):
        raise SylkError(f"the roots alone are {len(splittable):,} leaves, over {growth.max_leaves}")
    budget = None if growth.max_leaves is None else growth.max_leaves - len(splittable)

    explorer = _Explorer(
        statistics, asks, get_args(Criterion).index(criterion), growth, table, splittable
    )
    nodes, moments = explorer.explore(budget)
    taken = _best_first(nodes, len(splittable), budget)
    whole = partial(_forest, statistics, asks, table, nodes, moments)
    if growth.prune_on:
        asked = np.where(taken, nodes.asked, NONE)
        explored = evolve(whole(taken), roots=table, asked=asked, following=nodes.following)
        taken = pruned(evolve(explored, moments=moments), growth.prune_on)
    forest = whole(taken)
    if not growth.merge or not taken.any():
        return forest
    if growth.max_leaves or growth.prune_on or not explorer.least_gains.any():
        # Just under the weakest split, so that merging never undoes it.
        return merged(forest, np.full(len(splittable), nodes.gains[taken].min() * (1 - 1e-6)))
    return merged(forest, explorer.least_gains)


def _root_table(statistics: Statistics, roots: Sequence[Root]) -> tuple[Ints, Bools]:
    """Each phone's tree for each state, and whether each tree may grow."""
    schema, contexts = statistics.schema, statistics.contexts
    seen = np.zeros((len(schema.phones), schema.states), bool)
    seen[contexts[:, schema.centre], contexts[:, STATE]] = True
    reached = (seen * np.arange(1, schema.states + 1)).max(axis=1)
    usual = schema.states if schema.label else np.bincount(reached[reached > 0]).argmax()
    table, splittable = np.full(seen.shape, NONE), list[bool]()
    for root in roots:
        phones = [schema.require_phone(phone) for phone in root.phones]
        for phone in (phone for phone in phones if table[phone, 0] != NONE):
            raise SylkError(f"the phone `{schema.phones[phone]}` is in two roots")
        lengths = [len(schema.transitions.get(phone, ())) - 2 for phone in root.phones]
        states = max(*lengths, 0) or (usual if schema.label else reached[phones].max() or usual)
        table[phones, :states] = len(splittable) + np.arange(states) * (not root.shared)
        splittable += [root.split] * (1 if root.shared else states)
    if strays := [schema.phones[at] for at in np.flatnonzero((reached > 0) & (table[:, 0] < 0))]:
        raise SylkError(f"no root holds {in_prose(quoted(strays))}, which the statistics have")
    return table, np.array(splittable)


class _Explorer:
    def __init__(
        self,
        statistics: Statistics,
        asks: Sequence[TreeQuestion],
        criterion: int,
        growth: Growth,
        table: Ints,
        splittable: Bools,
    ) -> None:
        schema, contexts, moments = statistics.schema, statistics.contexts, statistics.moments
        homes = table[contexts[:, schema.centre], contexts[:, STATE]]
        # Sorted by content, so that the order of the input cannot change a sum.
        order = np.argsort(sort_keys(contexts), kind="stable")
        order = order[
            np.argsort(homes[order].astype(np.min_scalar_type(len(splittable))), kind="stable")
        ]
        ends = np.cumsum(np.bincount(homes, minlength=len(splittable)))
        self._root_spans = np.column_stack([np.append(0, ends[:-1]), ends])
        codes, bank, self._numbers = _bank(statistics, asks)
        least_count = float(growth.min_count or 0)
        self._split = lambda spans: kernels.split_nodes(
            moments, codes, order, spans, bank, criterion, float(schema.floor), least_count
        )
        self._least_score = np.where(splittable, growth.min_gain or 0.0, np.inf)
        parameters = moments.shape[1] - 1 - bool(schema.outcomes)
        counts = np.maximum(np.bincount(homes, moments[:, 0], len(splittable)), 1)
        self._description = (growth.mdl or 0) * parameters / 2 * np.log(counts)
        gain_is_score = criterion in (kernels.LIKELIHOOD, kernels.INFORMATION)
        self.least_gains = np.maximum(self._description, (growth.min_gain or 0) * gain_is_score)

    def explore(self, budget: int | None) -> tuple[_Nodes, Floats]:
        """The nodes that best first could reach in so many splits, and their moments."""
        spans = self._root_spans
        root, above = np.arange(len(spans)), np.full(len(spans), np.inf)
        nodes, moments = None, []
        with parallel.workers() as pool:
            while len(spans):
                shares = np.argsort(spans[:, 0] - spans[:, 1], kind="stable")
                dealt = [shares[at :: 2 * parallel.CORES] for at in range(2 * parallel.CORES)]
                parts = zip(*pool.map(self._split, [spans[each] for each in dealt]), strict=True)
                back = np.argsort(np.concatenate(dealt))
                chosen, merits, wholes = (np.concatenate(each)[back] for each in parts)
                scores, gains = merits.T
                fit = (scores > self._least_score[root]) & (gains > self._description[root])
                asked = np.where(fit, self._numbers[chosen[:, 0]], NONE)
                weakest, none = np.minimum(scores * fit, above), np.full(len(root), NONE)
                new = _Nodes(root, spans, asked, chosen[:, 1], scores, gains, weakest, none)
                nodes = (
                    _Nodes._make(map(np.concatenate, zip(nodes, new, strict=True)))
                    if nodes
                    else new
                )
                moments.append(wholes)

                parents = _promising(nodes, budget)
                nodes.following[parents] = len(nodes.root) + 2 * np.arange(len(parents))
                start, end = nodes.spans[parents].T
                middle = start + nodes.yeses[parents]
                spans = np.column_stack([start, middle, middle, end]).reshape(-1, 2)
                root, above = nodes.root[parents].repeat(2), nodes.weakest[parents].repeat(2)
        assert nodes
        return nodes, np.concatenate(moments)


def _promising(nodes: _Nodes, budget: int | None) -> Ints:
    waiting = np.flatnonzero((nodes.weakest > 0) & (nodes.following == NONE))
    if budget is None or budget == 0:
        return waiting[:budget]
    if len(nodes.weakest) > budget:
        waiting = waiting[nodes.weakest[waiting] >= np.partition(nodes.weakest, -budget)[-budget]]
    # The weaker half waits, since stronger finds may yet push it out of the budget.
    best = np.argsort(-nodes.weakest[waiting], kind="stable")
    return waiting[best[: max(len(best) // 2, min(_MIN_ROUND, budget // 16), 1)]]


def _bank(
    statistics: Statistics, asks: Sequence[TreeQuestion]
) -> tuple[Codes, kernels.QuestionIndex, Ints]:
    """The questions by column, and their places in `asks`. A compound one gets its own column."""
    schema, codes = statistics.schema, statistics.contexts
    by_column: list[list[tuple[int, list[int]]]] = [[] for _ in schema.columns]
    sizes, answers = [len(column.values) for column in schema.columns], []
    for number, ask in enumerate(asks):
        if len(ask.conditions) == 1:
            ((at, values),) = ask.conditions
            index = schema.columns[at].index
            by_column[at].append((number, sorted(index[v] for v in values if v in index)))
        else:
            known = codes[:, [at for at, _ in ask.conditions]].min(axis=1) > ABSENT
            answers.append(np.where(known, ask.answers(schema, codes), ABSENT).astype(np.int32))
            by_column.append([(number, [1])])
            sizes.append(2)
    first_bins = np.cumsum([0, *(size + 1 for size in sizes)])
    sets = [
        [first + 1 + value for value in values]
        for first, each in zip(first_bins.tolist(), by_column, strict=False)
        for _, values in each
    ]
    bank = kernels.QuestionIndex(
        first_bins,
        np.cumsum([0, *map(len, by_column)]),
        np.cumsum([0, *map(len, sets)]),
        np.array([*chain.from_iterable(sets)], np.intp),
        np.random.default_rng(0).integers(1, 2**64, first_bins[-1], np.uint64),
    )
    numbers = np.array([*(number for each in by_column for number, _ in each), NONE])
    return (
        np.ascontiguousarray(np.column_stack([codes, *answers]) if answers else codes),
        bank,
        numbers,
    )


def _best_first(nodes: _Nodes, roots: int, budget: int | None) -> Bools:
    """Which nodes are split."""
    taken: Bools = nodes.following != NONE
    if budget is not None and taken.sum() > budget:
        ranks, following = (-nodes.scores).tolist(), nodes.following.tolist()
        heap = sorted((ranks[node], node) for node in range(roots) if following[node] != NONE)
        taken[:] = False
        for _ in range(budget):
            taken[node := heapq.heappop(heap)[1]] = True
            for child in (following[node], following[node] + 1):
                if following[child] != NONE:
                    heapq.heappush(heap, (ranks[child], child))
    return taken


def _forest(
    statistics: Statistics,
    asks: Sequence[TreeQuestion],
    table: Ints,
    nodes: _Nodes,
    moments: Floats,
    taken: Bools,
) -> Forest:
    """Nodes are numbered tree by tree, and leaves in the order of their rows: yes before no."""
    schema, contexts = statistics.schema, statistics.contexts
    kept = np.arange(len(taken)) <= table.max()
    kept[nodes.following[taken]] = kept[nodes.following[taken] + 1] = True
    old = np.flatnonzero(kept)[np.argsort(nodes.root[kept], kind="stable")]
    new = np.full(len(taken) + 1, NONE)
    new[old] = np.arange(len(old))
    leaves = old[~taken[old]]
    leaves = leaves[np.lexsort((nodes.spans[leaves, 0], nodes.root[leaves]))]
    following = new[nodes.following[old]]
    following[new[leaves]] = np.arange(len(leaves))
    gains = (nodes.gains * taken)[old]
    beside = [at for at, c in enumerate(schema.columns) if at and c.offset != 0][:1]
    has_none = (contexts[:, beside] == ABSENT).any(axis=1)
    without, having = (
        table[np.flatnonzero(np.bincount(contexts[r, schema.centre])), 0]
        for r in (has_none, ~has_none)
    )
    bare = np.flatnonzero(np.isin(table[:, 0], np.setdiff1d(without, having)))
    edges = any((contexts[:, at] == 0).any() for at, c in enumerate(schema.columns) if c.offset)
    return Forest(
        schema,
        asks,
        new[table],
        np.where(taken, nodes.asked, NONE)[old],
        following,
        gains,
        moments[old, 0],
        moments[leaves],
        float(gains.sum()),
        tuple(schema.phones[at] for at in bare),
        edges,
    )
