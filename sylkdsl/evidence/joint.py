"""The joint over whole syllables, by passing messages along the tree of units.

    joint(combination) ∝ prior(combination) × the product of every plane's and unit's λ

Planes and units are alike here. Each is a *factor* with *items* (members, or cells of a table),
and its items fall into the *states* that its parent can tell apart. A factor sends its parent one
total for each state, and gets back that state's share of the joint.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from attrs import Factory, define

from sylkdsl.spec.combinations import CombinationTable
from sylkdsl.spec.network import Network, Plane
from sylkdsl.support.arrays import Bools, Floats, Ints, Segments, flags, tidy


@define(eq=False)
class Factor:
    name: str
    log_prior: Floats
    states: Segments
    """The state of each item."""
    link: Segments
    """The state that each of the parent's items puts this factor in."""
    children: list[Factor] = Factory(list)

    def downward(self) -> Iterator[Factor]:
        yield self
        for child in self.children:
            yield from child.downward()


def factor_tree(network: Network) -> Factor:
    factors: dict[str, Factor] = {}
    for name, site in network.sites.items():
        log_prior = np.where(flags(site.whole, site.size), 0.0, -np.inf)
        for members, weight in site.weights:
            log_prior[flags(members, site.size)] += np.log(weight)
        above = network.parents[name].table if name in network.parents else CombinationTable({})
        shared = site.table.shared_with(above)
        states = site.block_of if isinstance(site, Plane) else site.table.projection(shared)
        children = [] if isinstance(site, Plane) else [factors[part] for part in site.parts]
        link = Segments(above.projection(shared))
        factors[name] = Factor(name, log_prior[:, None], Segments(states), link, children)
    return factors[network.top.name]


class Joint:
    """The joint for a batch, given log λ at some factors."""

    def __init__(self, root: Factor, updates: Mapping[str, Floats], syllables: int) -> None:
        self._root = root
        self._updates = updates
        self._syllables = syllables
        self._best: dict[int, tuple[dict[str, Ints], Floats]] = {}
        self.marginals: dict[str, Floats] = {}
        self._log_total = self._collect(root)[0]
        self._distribute(root)
        self.is_void: Bools = self._log_total == -np.inf
        """The syllables in which no combination has any mass."""

    def _own(self, factor: Factor) -> Floats:
        update = self._updates.get(factor.name)
        return factor.log_prior + (np.zeros(self._syllables) if update is None else update)

    def _collect(self, factor: Factor) -> Floats:
        logs = self._own(factor)
        for child in factor.children:
            logs += child.link.spread(self._collect(child))
        totals, self.marginals[factor.name] = factor.states.normalise(logs)
        return totals

    def _distribute(self, factor: Factor) -> None:
        for child in factor.children:
            if child.states.count > 1:
                shares = child.link.reduce(np.add, self.marginals[factor.name])
                self.marginals[child.name] *= child.states.spread(shares)
            self._distribute(child)

    def best(self, count: int) -> tuple[dict[str, Ints], Floats]:
        """The likeliest combinations: each factor's item and the mass, as syllables × count.

        Factors are decided from the top down. A partial choice is scored by its best completion,
        so keeping only the best `count` at each step loses nothing.
        """
        if count not in self._best:
            regrets: dict[str, Floats] = {}
            with np.errstate(invalid="ignore"):
                scores = np.fmin(self._regrets(self._root, regrets) - self._log_total, 0.0).T
            chosen: dict[str, Ints] = {}
            parents = {child: f for f in self._root.downward() for child in f.children}
            for factor in self._root.downward():
                above = (
                    chosen[parents[factor].name]
                    if factor in parents
                    else np.zeros_like(scores, int)
                )
                scores, origins, items = _extend(
                    scores, factor.link.labels[above], factor, regrets, count
                )
                chosen = {
                    name: np.take_along_axis(each, origins, 1) for name, each in chosen.items()
                }
                chosen[factor.name] = items
            self._best[count] = chosen, tidy(np.exp(scores))
        return self._best[count]

    def _regrets(self, factor: Factor, regrets: dict[str, Floats]) -> Floats:
        """Note how far each item falls short of the best in its state, and give those bests."""
        logs = self._own(factor)
        for child in factor.children:
            logs += child.link.spread(self._regrets(child, regrets))
        peaks = factor.states.reduce(np.maximum, logs)
        regrets[factor.name] = (logs - factor.states.spread(np.maximum(peaks, -1e300))).T
        return peaks


def _extend(
    scores: Floats, states: Ints, factor: Factor, regrets: Mapping[str, Floats], count: int
) -> tuple[Floats, Ints, Ints]:
    """The best ways to add one factor's item: their scores, what they extend, and the items."""
    regret = regrets[factor.name]
    syllables, items = regret.shape
    # Only the best `count` items of each state can matter.
    by_regret = np.argsort(-regret.round(11), axis=1, kind="stable")
    labels = factor.states.labels
    by_state = np.take_along_axis(by_regret, np.argsort(labels[by_regret], 1, kind="stable"), 1)
    sizes = np.bincount(labels)
    ranks = np.arange(min(count, int(sizes.max())))
    places = np.minimum((np.cumsum(sizes) - sizes)[states][..., None] + ranks, items - 1)
    offered = np.take_along_axis(by_state, places.reshape(syllables, -1), 1)
    extended = scores[..., None] + np.take_along_axis(regret, offered, 1).reshape(places.shape)
    extended = np.where(ranks < sizes[states][..., None], extended, -np.inf).reshape(syllables, -1)
    kept = np.argsort(-extended.round(11), axis=1, kind="stable")[:, :count]
    return (
        np.take_along_axis(extended, kept, 1),
        kept // len(ranks),
        np.take_along_axis(offered, kept, 1),
    )


def priors(network: Network, root: Factor) -> dict[str, Floats]:
    """π: each site's marginal under the prior alone."""
    with np.errstate(divide="ignore"):
        marginals = Joint(root, {}, 1).marginals
    least = np.finfo(float).tiny
    return {
        name: np.maximum(marginals[name][:, 0], least * flags(site.whole, site.size))
        for name, site in network.sites.items()
    }
