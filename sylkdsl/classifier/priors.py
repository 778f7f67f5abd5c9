"""Counted priors, smoothed by the spec's own so that a legal but unseen member keeps some mass.

The spec's prior is worth as many examples as there were different members (Witten and Bell 1991).
Here two members were seen, so the even prior adds two thirds of an example to each:

>>> import sylkdsl
>>> network = sylkdsl.check_text("phone a i u\\nconstituent v = any").require().network
>>> trained = with_counted_priors(network, with_units(network, {"v": np.array([0, 0, 0, 1])}))
>>> priors(trained, factor_tree(trained))["v"].round(2).tolist()
[0.61, 0.28, 0.11]
"""

from collections.abc import Mapping

import numpy as np
from attrs import evolve

from sylkdsl.evidence.joint import factor_tree, priors
from sylkdsl.spec.network import Network, Site
from sylkdsl.support.arrays import Floats, Ints, mask_of

_SIGNIFICANT_DIGITS = 6
"""Weights are rounded, so that items with nearly the same one can share an entry."""


def with_units(network: Network, members: Mapping[str, Ints]) -> dict[str, Ints]:
    """Each syllable's item at every site, given its member in each plane. -1 is unknown.

    The item of a plane is a member, and that of a unit is a cell of its table of combinations.
    """
    items = dict(members)
    count = len(next(iter(members.values())))
    for name, unit in network.units.items():
        cells = np.zeros(count, np.intp)
        is_known = np.ones(count, bool)
        for plane, stride in unit.table.strides.items():
            blocks = np.array(network.planes[plane].block_of)[members[plane]]
            cells += stride * blocks
            is_known &= members[plane] >= 0
        items[name] = np.where(is_known, cells, -1)
    return items


def with_counted_priors(network: Network, truth: Mapping[str, Ints]) -> Network:
    """The network, with weights that bring its priors to the smoothed counts.

    `truth` comes from `with_units`. Each site is counted within each of the states that its parent
    tells apart, since that is how the joint prior factors.
    """
    root = factor_tree(network)
    declared = priors(network, root)
    prior_examples = sum(len(np.unique(truth[plane])) for plane in network.planes)
    weights: dict[str, Floats] = {}
    for factor in root.downward():
        prior = declared[factor.name]
        items = truth[factor.name]
        state_of_item = factor.states.labels
        counts = np.bincount(items[items >= 0], minlength=len(prior)) + prior_examples * prior
        state_counts = np.bincount(state_of_item, counts)[state_of_item]
        state_priors = np.bincount(state_of_item, prior)[state_of_item]
        with np.errstate(invalid="ignore", divide="ignore"):
            ratios = counts / state_counts * state_priors / prior
        weights[factor.name] = np.where(prior > 0, ratios, 1.0)

    planes = {name: _weighted(plane, weights[name]) for name, plane in network.planes.items()}
    units = {name: _weighted(unit, weights[name]) for name, unit in network.units.items()}
    return Network(planes, units, network.tests)


def _weighted[S: Site](site: S, item_weights: Floats) -> S:
    rounded = np.array([float(f"{weight:.{_SIGNIFICANT_DIGITS}g}") for weight in item_weights])
    added = [(mask_of(rounded == weight), float(weight)) for weight in np.unique(rounded)]
    return evolve(site, weights=(*site.weights, *added))
