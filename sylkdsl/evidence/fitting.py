"""Meeting declared priors, by iterative proportional fitting.

The result is the prior closest to the undeclared one in which every declared share holds, whatever
the bans and the other declarations do to it.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import evolve

from sylkdsl.evidence.joint import Joint, factor_tree
from sylkdsl.spec.network import Network, Site
from sylkdsl.support.arrays import Floats, flags

_MAX_ROUNDS = 50_000
_PATIENCE = 2_000
_CONVERGED = 1e-13
_MET = 1e-9


def fit_priors(
    network: Network, targets: Sequence[tuple[str, Mapping[int, float]]]
) -> tuple[Network, int | None]:
    """The network with weights that meet the targets, and the worst target if one is not met."""
    root = factor_tree(network)
    sets = [
        np.array([flags(m, network.sites[site].size) for m in shares]) for site, shares in targets
    ]
    logs = [np.zeros(len(shares)) for _, shares in targets]
    updates: dict[str, Floats] = {
        site: np.zeros((network.sites[site].size, 1)) for site, _ in targets
    }
    misses = np.zeros(len(targets))
    with np.errstate(divide="ignore"):
        earlier = np.inf
        for turn in range(1, _MAX_ROUNDS):
            for number, (site, shares) in enumerate(targets):
                held = np.maximum(
                    sets[number] @ Joint(root, updates, 1).marginals[site][:, 0], 1e-300
                )
                step = np.log(np.array([*shares.values()]) * held.sum() / held)
                logs[number] += step
                updates[site] += (step @ sets[number])[:, None]
                misses[number] = np.abs(step).max()
            if misses.max() < _CONVERGED or max(np.abs(each).max() for each in logs) > 300:
                break
            # Shares that barely fit are met slowly, and shares that do not fit are never nearer.
            if turn % _PATIENCE == 0:
                if misses.max() > 0.6 * earlier:
                    break
                earlier = misses.max()
    if misses.max() > _MET:
        return network, int(misses.argmax())

    def weighted[S: Site](site: S) -> S:
        fitted = [
            (members, float(f"{weight:.13g}"))
            for (name, shares), log in zip(targets, logs, strict=True)
            if name == site.name
            for members, weight in zip(shares, np.exp(log), strict=True)
        ]
        return evolve(site, weights=(*site.weights, *fitted))

    planes = {name: weighted(plane) for name, plane in network.planes.items()}
    units = {name: weighted(unit) for name, unit in network.units.items()}
    return Network(planes, units, network.tests), None
