"""Meeting declared priors, by iterative proportional fitting (Deming and Stephan 1940).

Each round takes the declarations in turn, and scales each one's sets so that they have their shares
of the mass that they hold together. The result is the prior closest to the undeclared one in which
every declared share holds, whatever the bans and the other declarations do to it.

>>> import sylkdsl
>>> network, missed = fit_priors(sylkdsl.load("abcd").network, [("x", {0b01: 0.2, 0b10: 0.8})])
>>> sylkdsl.Reasoner(network).reason({}).masses("x").round(9).tolist(), missed
([0.1, 0.4, 0.25, 0.25], None)
"""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import evolve

from sylkdsl.evidence.joint import Joint, factor_tree
from sylkdsl.evidence.numerics import TINY
from sylkdsl.spec.network import Network, Site
from sylkdsl.support.arrays import Floats, to_booleans

# A target's *error* is the largest |log(declared share / present share)| among its sets.
# These limits are judgements, not measured.
_MAX_ROUNDS = 50_000
_CONVERGED_ERROR = 1e-13
_MAX_ACCEPTED_ERROR = 1e-9
_PATIENCE = 2_000
_STALLED_RATIO = 0.6
"""Fitting stops if more than this share of the error is left after `_PATIENCE` more rounds."""
_MAX_LOG_WEIGHT = 300
"""Weights that pass this are diverging, and would soon overflow."""
_WEIGHT_DIGITS = 13
"""Significant digits, few enough to drop rounding error from the stored weights."""

type PriorTarget = tuple[str, Mapping[int, float]]
"""A site's name, and the declared share of each of some disjoint sets of its items."""


def fit_priors(network: Network, targets: Sequence[PriorTarget]) -> tuple[Network, int | None]:
    """Return the network with weights that meet the targets, and None.

    If they cannot all be met, return the network unchanged, and the index of the worst target.
    """
    log_weights, errors = _fit(network, targets)
    if errors.max() > _MAX_ACCEPTED_ERROR:
        return network, int(errors.argmax())

    added: dict[str, list[tuple[int, float]]] = {name: [] for name in network.sites}
    for (name, shares), logs in zip(targets, log_weights, strict=True):
        for members, weight in zip(shares, np.exp(logs), strict=True):
            rounded = float(f"{weight:.{_WEIGHT_DIGITS}g}")
            added[name].append((members, rounded))

    def weighted[S: Site](site: S) -> S:
        return evolve(site, weights=(*site.weights, *added[site.name]))

    planes = {name: weighted(plane) for name, plane in network.planes.items()}
    units = {name: weighted(unit) for name, unit in network.units.items()}
    return Network(planes, units, network.tests), None


@np.errstate(divide="ignore")
def _fit(network: Network, targets: Sequence[PriorTarget]) -> tuple[list[Floats], Floats]:
    """For each target, the log weight of each of its sets; and each target's last error."""
    root = factor_tree(network)
    memberships = []  # for each target, sets × items
    updates: dict[str, Floats] = {}
    for site, shares in targets:
        size = network.sites[site].size
        memberships.append(np.array([to_booleans(members, size) for members in shares]))
        updates[site] = np.zeros((size, 1))
    log_weights = [np.zeros(len(shares)) for _, shares in targets]
    errors = np.zeros(len(targets))
    earlier_error = np.inf
    for round_number in range(1, _MAX_ROUNDS):
        for number, (site, shares) in enumerate(targets):
            item_masses = Joint(root, updates, 1).marginals[site][:, 0]
            set_masses = np.maximum(memberships[number] @ item_masses, TINY)
            wanted_masses = np.array(list(shares.values())) * set_masses.sum()
            step = np.log(wanted_masses / set_masses)
            log_weights[number] += step
            updates[site] += (step @ memberships[number])[:, None]
            errors[number] = np.abs(step).max()
        if errors.max() < _CONVERGED_ERROR:
            break
        if max(np.abs(logs).max() for logs in log_weights) > _MAX_LOG_WEIGHT:
            break
        # Shares that barely fit are met slowly, and shares that do not fit are never nearer.
        if round_number % _PATIENCE == 0:
            if errors.max() > _STALLED_RATIO * earlier_error:
                break
            earlier_error = errors.max()
    return log_weights, errors
