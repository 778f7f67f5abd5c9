"""Cells: the coarsest partition of a plane that the evidence has discriminated, and their names.

docs/reasoning.md defines them under "Lattices". A cell that is no node is named by a pattern:

>>> import sylkdsl
>>> reasoner = sylkdsl.Reasoner(sylkdsl.load("abcd").network)
>>> cells = reasoner.reason({"local": {"C": 0.9, "D": 0.1}}).lattice["x"]
>>> [(cell.name, cell.mass) for cell in cells]
[('x - CD', 0.5), ('C', 0.45), ('D', 0.05)]
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np

from sylkdsl.spec.inventory import slashed
from sylkdsl.spec.network import Network, Node, Plane, Test
from sylkdsl.support import bits
from sylkdsl.support.arrays import Floats, Ints, labels_of, rounded_masses, to_booleans

_MAX_CACHED_NAMES = 100_000
"""A limit on memory, which is a judgement."""

type NamedMembers = tuple[str, tuple[str, ...]]
"""A set's name and its members, as in a `Cell`."""


class Cell(NamedTuple):
    """A named set of members, with its mass. Only Dempster's rule gives the last two fields."""

    name: str
    members: tuple[str, ...]
    """Each is its phones joined by spaces."""
    mass: float
    belief: float | None = None
    plausibility: float | None = None


class Namer:
    """Names any set of a plane's members, by a pattern over its nodes where it is no node."""

    def __init__(self, plane: Plane) -> None:
        self.plane = plane
        self.members = [" ".join(member) for member in plane.members]
        self._nodes = sorted(
            plane.nodes, key=lambda node: (node.members.bit_count(), len(node.name), node.name)
        )
        self._node_names = {node.members: node.name for node in plane.nodes}
        self._cache: dict[tuple[int, frozenset[int]], NamedMembers] = {}

    def describe(self, members: int, preferred: frozenset[int] = frozenset()) -> NamedMembers:
        """Return a set's name and its members.

        A pattern uses only the nodes whose sets are in `preferred`, if those are enough. A set that
        no pattern over nodes fits is named by listing its members.
        """
        key = members, preferred
        if key not in self._cache:
            if len(self._cache) > _MAX_CACHED_NAMES:
                self._cache.clear()
            listed = tuple(self.members[at] for at in bits.indices(members))
            name = self._node_names.get(members) or self._pattern(members, preferred)
            self._cache[key] = name, listed
        return self._cache[key]

    def _pattern(self, members: int, preferred: frozenset[int]) -> str:
        if members.bit_count() > 1:
            preferred_nodes = [node for node in self._nodes if node.members in preferred]
            for nodes in (preferred_nodes, self._nodes):
                if pattern := self._from_nodes(members, nodes):
                    return pattern
        return " | ".join(map(slashed, self.plane.strings(members)))

    def _from_nodes(self, members: int, nodes: list[Node]) -> str | None:
        """Intersect nodes that hold the set, then take away nodes that miss it, greedily."""
        whole = self.plane.whole
        supersets = [node for node in nodes if bits.within(members, node.members)]
        complements = [(node.name, whole & ~node.members) for node in supersets]
        disjoint = [(node.name, node.members) for node in nodes if not node.members & members]
        intersected, excess = _cover_greedily(whole & ~members, complements)
        subtracted, excess = _cover_greedily(excess, disjoint)
        if excess:
            return None
        intersection = " & ".join(intersected) or self.plane.name
        return " - ".join([intersection, *subtracted])


def _cover_greedily(uncovered: int, sets: list[tuple[str, int]]) -> tuple[list[str], int]:
    """The names of the sets chosen, each covering the most that is left; and what none covers."""
    names: list[str] = []
    while True:
        sets = [(name, members) for name, members in sets if members & uncovered]
        if not sets:
            return names, uncovered
        name, members = max(sets, key=lambda named: (named[1] & uncovered).bit_count())
        names.append(name)
        uncovered &= ~members


def discriminated_sets(network: Network, plane: str, tests: Iterable[Test]) -> frozenset[int]:
    """Return the sets that cut a plane into cells once these tests have run.

    They are the classes and domains of the plane's tests, and the sets named by each unit around
    the plane that has a test at it or anywhere inside it.
    """
    tested_sites = set()
    cuts: set[int] = set()
    for test in tests:
        tested_sites.add(test.site)
        if test.site == plane:
            cuts.update(arc.members for arc in test.classes)
            cuts.add(test.domain)
    enclosing_units = {unit.name for site in tested_sites for unit in network.around(site)}
    for unit in network.around(plane):
        if unit.name in tested_sites or unit.name in enclosing_units:
            cuts.update(unit.named.get(plane, ()))
    return frozenset(cuts)


class Partition:
    """The coarsest division of a plane that respects some sets. Without `cuts`, it is by member.

    `cells` holds the sets in order of name, and `described` the name and members of each.
    """

    def __init__(self, namer: Namer, cuts: frozenset[int] | None) -> None:
        plane = namer.plane
        if cuts is None:
            cells = [1 << at for at in range(plane.size)]
        else:
            cells = bits.partition(plane.whole, cuts)
        described = {cell: namer.describe(cell, cuts or frozenset()) for cell in cells}
        self.cells = sorted(described, key=described.__getitem__)
        self.described = [described[cell] for cell in self.cells]
        self._cell_of = labels_of(self.cells, plane.size)
        self._namer = namer

    def ranked(self, masses: Floats, bounds: tuple[Floats, Floats] | None = None) -> Ranking:
        """Return the cells by falling mass and then by name, given the mass of each member.

        `bounds` holds the belief and the plausibility of each of `cells`.
        """
        totals = rounded_masses(np.bincount(self._cell_of, masses).astype(float, copy=False))
        order = np.argsort(-totals, kind="stable")
        figures = [totals[order]]
        if bounds is not None:
            figures += [rounded_masses(bound)[order] for bound in bounds]
        return Ranking(self, order, figures)

    def answer(self, masses: Floats, confidence: float) -> Cell:
        """Return the smallest candidate that holds the mass `confidence`, given each member's.

        Ties go to the most mass, and then to the first name.
        """
        described, membership = self.candidates
        best = self.answers(masses[:, None], confidence)[0]
        name, members = described[best]
        return Cell(name, members, float(rounded_masses(membership[best] @ masses)))

    def answers(self, masses: Floats, confidence: float) -> Ints:
        """Return the index in `candidates` of each `answer`, for masses as members × syllables."""
        _, membership = self.candidates
        totals = rounded_masses(membership @ masses)
        is_enough = totals >= np.minimum(confidence, totals.max(axis=0))
        sizes = np.where(is_enough, membership.sum(axis=1)[:, None], np.inf)
        is_smallest = sizes == sizes.min(axis=0)
        best: Ints = np.where(is_smallest, totals, -1).argmax(axis=0)
        return best

    @cached_property
    def candidates(self) -> tuple[list[NamedMembers], Floats]:
        """The possible answers in order of name, and their 0s and 1s as candidates × members.

        They are the cells, and the nodes that are unions of cells.
        """
        plane = self._namer.plane
        described = dict(zip(self.cells, self.described, strict=True))
        cell_sizes = np.bincount(self._cell_of)
        for node in plane.nodes:
            cells_met = np.unique(self._cell_of[to_booleans(node.members, plane.size)])
            if cell_sizes[cells_met].sum() == node.members.bit_count():
                described[node.members] = self._namer.describe(node.members)
        ordered = sorted(described, key=described.__getitem__)
        membership = np.array([to_booleans(members, plane.size) for members in ordered], float)
        return [described[members] for members in ordered], membership


class Ranking(NamedTuple):
    """A lattice as arrays, for when making every `Cell` would cost too much."""

    partition: Partition
    order: Ints
    """Indices into the partition's cells, by falling mass."""
    figures: list[Floats]
    """In that order: the masses, and under Dempster's rule the beliefs and plausibilities."""

    def cells(self, most: int | None = None) -> list[Cell]:
        """Return the cells by falling mass: all of them, or the first `most`."""
        described = map(self.partition.described.__getitem__, self.order[:most].tolist())
        names, members = zip(*described, strict=True)
        figures: list[Iterable[float | None]] = [figure[:most].tolist() for figure in self.figures]
        if len(figures) == 1:
            figures += [repeat(None), repeat(None)]
        return list(map(Cell._make, zip(names, members, *figures, strict=False)))
