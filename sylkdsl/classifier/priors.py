"""Counted priors, smoothed by the spec's own so that a legal but unseen member keeps some mass."""

from collections.abc import Mapping

import numpy as np
from attrs import evolve

from sylkdsl.evidence.joint import factor_tree, priors
from sylkdsl.spec.network import Network, Site
from sylkdsl.support.arrays import Floats, Ints, mask_of


def with_units(network: Network, members: Mapping[str, Ints]) -> dict[str, Ints]:
    """Each syllable's item at every site, given its member in each plane. -1 is unknown."""
    items = dict(members)
    count = len(next(iter(members.values())))
    for name, unit in network.units.items():
        cells, known = np.zeros(count, np.intp), np.ones(count, bool)
        for plane, stride in unit.table.strides.items():
            cells += stride * np.array(network.planes[plane].block_of)[members[plane]]
            known &= members[plane] >= 0
        items[name] = np.where(known, cells, -1)
    return items


def counted(network: Network, truth: Mapping[str, Ints]) -> Network:
    """Each site is counted given what its parent tells apart, which is how the prior factors.

    The spec's prior is worth as many examples as there were different members (Witten and Bell).
    """
    root = factor_tree(network)
    declared = priors(network, root)
    strength = sum(len(np.unique(truth[plane])) for plane in network.planes)
    factors: dict[str, Floats] = {}
    for factor in root.downward():
        prior, items, states = declared[factor.name], truth[factor.name], factor.states
        smoothed = np.bincount(items[items >= 0], minlength=len(prior)) + strength * prior
        held, expected = (
            np.bincount(states.labels, each)[states.labels] for each in (smoothed, prior)
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            factors[factor.name] = np.where(prior > 0, smoothed / held * expected / prior, 1.0)

    def weighted[S: Site](site: S) -> S:
        rounded = np.array([float(f"{factor:.6g}") for factor in factors[site.name]])
        added = [(mask_of(rounded == factor), float(factor)) for factor in np.unique(rounded)]
        return evolve(site, weights=(*site.weights, *added))

    planes = {name: weighted(plane) for name, plane in network.planes.items()}
    return Network(
        planes, {name: weighted(unit) for name, unit in network.units.items()}, network.tests
    )
