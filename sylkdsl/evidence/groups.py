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

type _BigInts = NDArray[Any]
"""Python integers, since combinations soon outnumber 2**64."""


class Group(NamedTuple):
    """The tests at one site that have the same domain."""

    site: str
    domain: int
    tests: list[Test]


class Grouper:
    """Groups the tests of one network, whose factor tree is `root`."""

    def __init__(self, network: Network, root: Factor) -> None:
        self._network = network
        self._root = root

    def groups(self, tests: Iterable[Test]) -> dict[str, list[Group]]:
        """Return the groups of each tested site, with the sites in the network's order.

        The domain with the most members comes first, and ties are broken by the sorted members.
        A unit's members are its permitted combinations.
        """
        by_site: dict[str, dict[int, list[Test]]] = defaultdict(lambda: defaultdict(list))
        for test in tests:
            by_site[test.site][test.domain].append(test)
        groups = {}
        for site in self._network.sites:
            if site in by_site:
                domains = self._ordered(site, list(by_site[site]))
                groups[site] = [Group(site, domain, by_site[site][domain]) for domain in domains]
        return groups

    def _ordered(self, site: str, domains: list[int]) -> list[int]:
        def key(domain: int) -> tuple[int, list[int]]:
            items = bits.indices(domain)
            if site in self._network.planes:
                return -len(items), items
            counts, first_ranks = self._combinations[site]
            return -sum(counts[items]), sorted(first_ranks[items])

        if len(domains) == 1:
            return domains  # This spares counting a unit's combinations.
        return sorted(domains, key=key)

    @cached_property
    def _combinations(self) -> dict[str, tuple[_BigInts, _BigInts]]:
        """For each site: how many combinations each item holds, and the rank of its first.

        A rank reads a combination as a number with one digit for each plane, so it sorts them.
        """
        place_values = {}
        rank_limit = 1
        for plane in reversed(list(self._network.planes.values())):
            place_values[plane.name] = rank_limit
            rank_limit *= plane.size
        by_site: dict[str, tuple[_BigInts, _BigInts]] = {}
        for factor in reversed(list(self._root.downward())):
            counts = np.isfinite(factor.log_prior[:, 0]).astype(int).astype(object)
            ranks = np.arange(len(counts)).astype(object) * place_values.get(factor.name, 0)
            for child in factor.children:
                child_counts, child_ranks = by_site[child.name]
                counts = counts * child.states.reduce(np.add, child_counts)[child.link.labels]
                ranks = ranks + child.states.reduce(np.minimum, child_ranks)[child.link.labels]
            ranks[counts == 0] = rank_limit
            by_site[factor.name] = counts, ranks
        return by_site
