"""The joint over whole syllables, by passing messages along the tree of units.

    joint(combination) ∝ prior(combination) × the product of every plane's and unit's λ

Marginals come from sum-product belief propagation (Pearl 1988), and the best combinations from
its max-product form. Planes and units are alike here. Each is a *factor* with *items* (members, or
cells of a table), and its items fall into the *states* that its parent can tell apart. A factor
sends its parent one total for each state, and gets back that state's share of the joint.

>>> import sylkdsl
>>> root = factor_tree(sylkdsl.load("abcd").network)
>>> joint = Joint(root, {"x": np.log([[1.0], [5.0], [2.0], [2.0]])}, syllables=1)
>>> joint.marginals["x"][:, 0].round(9).tolist()
[0.1, 0.5, 0.2, 0.2]
>>> items, masses = joint.best(2)
>>> items["x"].tolist(), masses.tolist()
([[1, 2]], [[0.5, 0.2]])
"""

from collections.abc import Iterator, Mapping

import numpy as np
from attrs import Factory, define

from sylkdsl.evidence.numerics import LOG_FLOOR
from sylkdsl.spec.combinations import CombinationTable
from sylkdsl.spec.network import Network, Plane
from sylkdsl.support.arrays import Bools, Floats, Ints, Segments, rounded_masses, to_booleans

_TIE_DECIMALS = 11
"""Log masses are ranked to this many decimals, so that rounding error does not break ties."""


@define(eq=False)
class Factor:
    """A node of the tree that messages pass along: a plane, a unit, or a frame of planes."""

    name: str
    log_prior: Floats
    """Items × 1, not normalised. It is −∞ for a barred item."""
    states: Segments
    """The state of each item."""
    link: Segments
    """The state that each of the parent's items puts this factor in."""
    children: list[Factor] = Factory(list)

    def downward(self) -> Iterator[Factor]:
        """Yield this factor and all below it, each before its children."""
        yield self
        for child in self.children:
            yield from child.downward()


def factor_tree(network: Network) -> Factor:
    """Return the factor of the network's top unit, with one below it for every other site."""
    factors: dict[str, Factor] = {}
    for name, site in network.sites.items():
        log_prior = np.where(to_booleans(site.whole, site.size), 0.0, -np.inf)
        for members, weight in site.weights:
            log_prior[to_booleans(members, site.size)] += np.log(weight)
        parent = network.parents.get(name)
        parent_table = CombinationTable({}) if parent is None else parent.table
        shared = site.table.shared_with(parent_table)
        if isinstance(site, Plane):
            states = Segments(site.block_of)
            children = []
        else:
            states = Segments(site.table.projection(shared))
            children = [factors[part] for part in site.parts]
        link = Segments(parent_table.projection(shared))
        factors[name] = Factor(name, log_prior[:, None], states, link, children)
    return factors[network.top.name]


class Joint:
    """The joint for a batch. `updates` gives log λ at some factors, as items × syllables."""

    def __init__(self, root: Factor, updates: Mapping[str, Floats], syllables: int) -> None:
        self._root = root
        self._updates = updates
        self._syllables = syllables
        self._best: dict[int, tuple[dict[str, Ints], Floats]] = {}
        self.marginals: dict[str, Floats] = {}
        """Each factor's masses, as items × syllables."""
        self._log_total = self._collect(root)[0]
        self._distribute(root)
        self.is_void: Bools = self._log_total == -np.inf
        """The syllables in which no combination has any mass."""

    def _log_potential(self, factor: Factor) -> Floats:
        """Log prior plus log λ, as a new array of items × syllables."""
        update = self._updates.get(factor.name)
        if update is None:
            update = np.zeros(self._syllables)
        return factor.log_prior + update

    def _collect(self, factor: Factor) -> Floats:
        """The upward pass. It stores each item's share of its state, and gives the log totals."""
        logs = self._log_potential(factor)
        for child in factor.children:
            logs += child.link.broadcast(self._collect(child))
        log_totals, shares = factor.states.normalise(logs)
        self.marginals[factor.name] = shares
        return log_totals

    def _distribute(self, factor: Factor) -> None:
        """The downward pass. It multiplies each item's share by the mass of its state."""
        for child in factor.children:
            if child.states.count > 1:
                state_masses = child.link.reduce(np.add, self.marginals[factor.name])
                self.marginals[child.name] *= child.states.broadcast(state_masses)
            self._distribute(child)

    def best(self, count: int) -> tuple[dict[str, Ints], Floats]:
        """Return the likeliest combinations by falling mass: each factor's item, and the mass.

        Every array is syllables × at most `count`. Where too few combinations have any mass, the
        last columns may have mass 0, and their items mean nothing.
        """
        if count not in self._best:
            self._best[count] = self._search(count)
        return self._best[count]

    def _search(self, count: int) -> tuple[dict[str, Ints], Floats]:
        """A beam search that decides factors from the top down.

        A partial choice is scored by its best completion, so a beam of `count` loses nothing.
        """
        regrets: dict[str, Floats] = {}
        with np.errstate(invalid="ignore"):
            log_best = self._collect_maxima(self._root, regrets)
            scores = np.fmin(log_best - self._log_total, 0.0).T
        parents = {child: factor for factor in self._root.downward() for child in factor.children}
        chosen: dict[str, Ints] = {}
        for factor in self._root.downward():
            if factor in parents:
                parent_items = chosen[parents[factor].name]
            else:
                parent_items = np.zeros_like(scores, int)
            states = factor.link.labels[parent_items]
            scores, origins, items = _extend(scores, states, factor, regrets[factor.name], count)
            chosen = {name: np.take_along_axis(old, origins, 1) for name, old in chosen.items()}
            chosen[factor.name] = items
        return chosen, rounded_masses(np.exp(scores))

    def _collect_maxima(self, factor: Factor, regrets: dict[str, Floats]) -> Floats:
        """The best log mass in each state, as states × syllables.

        It fills in `regrets`, as syllables × items: each item's best, less the best in its state.
        """
        logs = self._log_potential(factor)
        for child in factor.children:
            logs += child.link.broadcast(self._collect_maxima(child, regrets))
        maxima = factor.states.reduce(np.maximum, logs)
        regrets[factor.name] = (logs - factor.states.broadcast(np.maximum(maxima, LOG_FLOOR))).T
        return maxima


def _extend(
    scores: Floats, states: Ints, factor: Factor, regrets: Floats, count: int
) -> tuple[Floats, Ints, Ints]:
    """The best ways to add one factor's item: their scores, what they extend, and the items.

    `scores` and `states` are syllables × beam, as are the results. `regrets` is syllables × items.
    """
    syllables, item_count = regrets.shape
    # Sort the items by state, with the best first in each.
    labels = factor.states.labels
    by_regret = np.argsort(-regrets.round(_TIE_DECIMALS), axis=1, kind="stable")
    state_order = np.argsort(labels[by_regret], axis=1, kind="stable")
    by_state = np.take_along_axis(by_regret, state_order, 1)

    # Only the best `count` items of a state can matter. `places` is syllables × beam × ranks.
    state_sizes = np.bincount(labels)
    state_starts = np.cumsum(state_sizes) - state_sizes
    ranks = np.arange(min(count, int(state_sizes.max())))
    places = np.minimum(state_starts[states][..., None] + ranks, item_count - 1)
    is_in_state = ranks < state_sizes[states][..., None]
    candidates = np.take_along_axis(by_state, places.reshape(syllables, -1), 1)
    candidate_regrets = np.take_along_axis(regrets, candidates, 1).reshape(places.shape)
    extended = np.where(is_in_state, scores[..., None] + candidate_regrets, -np.inf)
    extended = extended.reshape(syllables, -1)

    kept = np.argsort(-extended.round(_TIE_DECIMALS), axis=1, kind="stable")[:, :count]
    origins = kept // len(ranks)
    return np.take_along_axis(extended, kept, 1), origins, np.take_along_axis(candidates, kept, 1)


def priors(network: Network, root: Factor) -> dict[str, Floats]:
    """Return π: for each site, each item's mass before any evidence.

    A permitted item's mass is never 0, even where it would underflow.
    """
    with np.errstate(divide="ignore"):
        marginals = Joint(root, {}, 1).marginals
    smallest = np.finfo(float).tiny
    return {
        name: np.maximum(marginals[name][:, 0], smallest * to_booleans(site.whole, site.size))
        for name, site in network.sites.items()
    }
