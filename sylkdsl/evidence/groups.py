"""Tests grouped by domain, in the order in which the constrained rule takes them."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sylkdsl.evidence.joint import Factor
from sylkdsl.spec.network import Network, Test
from sylkdsl.support import bits

Exact = NDArray[Any]
"""Python integers, since combinations soon outnumber 2**64."""


class Group(NamedTuple):
    site: str
    domain: int
    tests: list[Test]


class Grouper:
    def __init__(self, network: Network, root: Factor) -> None:
        self._network = network
        self._root = root

    def groups(self, tests: Iterable[Test]) -> dict[str, list[Group]]:
        """For each site: the domain with the most members first, then by the sorted members."""
        found: dict[str, dict[int, list[Test]]] = defaultdict(lambda: defaultdict(list))
        for test in tests:
            found[test.site][test.domain].append(test)
        return {
            site: [
                Group(site, domain, found[site][domain])
                for domain in self._ordered(site, found[site])
            ]
            for site in self._network.sites
            if site in found
        }

    def _ordered(self, site: str, domains: Iterable[int]) -> list[int]:
        def key(domain: int) -> tuple[int, list[int]]:
            items = bits.indices(domain)
            if site in self._network.planes:
                return -len(items), items
            counts, firsts = self._census[site]
            return -sum(counts[items]), sorted(firsts[items])

        listed = list(domains)
        return listed if len(listed) == 1 else sorted(listed, key=key)

    @cached_property
    def _census(self) -> dict[str, tuple[Exact, Exact]]:
        """How many combinations each cell holds, and where the first stands when all are sorted."""
        steps, total = {}, 1
        for plane in reversed([*self._network.planes.values()]):
            steps[plane.name], total = total, total * plane.size
        census: dict[str, tuple[Exact, Exact]] = {}
        for factor in reversed([*self._root.downward()]):
            counts = np.isfinite(factor.log_prior[:, 0]).astype(int).astype(object)
            firsts = np.arange(len(counts)).astype(object) * steps.get(factor.name, 0)
            for child in factor.children:
                inner_counts, inner_firsts = census[child.name]
                counts = counts * child.states.reduce(np.add, inner_counts)[child.link.labels]
                firsts = firsts + child.states.reduce(np.minimum, inner_firsts)[child.link.labels]
            firsts[counts == 0] = total
            census[factor.name] = counts, firsts
        return census
