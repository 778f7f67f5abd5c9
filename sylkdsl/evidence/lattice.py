"""Cells: the coarsest partition of a plane that the evidence has discriminated, and their names."""

from collections.abc import Iterable
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np

from sylkdsl.spec.inventory import slashed
from sylkdsl.spec.network import Network, Plane, Test
from sylkdsl.support import bits
from sylkdsl.support.arrays import Floats, Ints, flags, labels_of, tidy

_MAX_NAMES_KEPT = 100_000


class Cell(NamedTuple):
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
            plane.nodes, key=lambda n: (n.members.bit_count(), len(n.name), n.name)
        )
        self._names = {node.members: node.name for node in plane.nodes}
        self._described: dict[tuple[int, frozenset[int]], tuple[str, tuple[str, ...]]] = {}

    def describe(
        self, members: int, asked: frozenset[int] = frozenset()
    ) -> tuple[str, tuple[str, ...]]:
        """The name and the members. Nodes in `asked`, which evidence spoke of, are tried first."""
        if (members, asked) not in self._described:
            if len(self._described) > _MAX_NAMES_KEPT:
                self._described.clear()
            listed = tuple(self.members[at] for at in bits.indices(members))
            name = self._names.get(members) or self._pattern(members, asked)
            self._described[members, asked] = name, listed
        return self._described[members, asked]

    def _pattern(self, members: int, asked: frozenset[int]) -> str:
        if members.bit_count() > 1:
            preferred = [node for node in self._nodes if node.members in asked]
            for nodes in (preferred, self._nodes):
                if pattern := self._from_nodes(members, [(n.name, n.members) for n in nodes]):
                    return pattern
        return " | ".join(map(slashed, self.plane.strings(members)))

    def _from_nodes(self, members: int, nodes: list[tuple[str, int]]) -> str | None:
        """Meet the nodes that hold the set, then take away nodes that miss it, greedily."""
        inside = [
            (name, self.plane.whole & ~node) for name, node in nodes if bits.within(members, node)
        ]
        outside = [(name, node) for name, node in nodes if not node & members]
        excess = self.plane.whole & ~members
        steps: list[list[str]] = [[], []]
        for names, cuts in zip(steps, (inside, outside), strict=True):
            while cuts := [(name, cut) for name, cut in cuts if cut & excess]:
                name, cut = max(cuts, key=lambda each: (each[1] & excess).bit_count())
                names.append(name)
                excess &= ~cut
        met, removed = steps
        return None if excess else " - ".join([" & ".join(met) or self.plane.name, *removed])


def discriminated(network: Network, plane: str, tests: Iterable[Test]) -> frozenset[int]:
    """The classes of the plane's tests, and the sets named by each unit that holds evidence."""
    tested = set()
    cuts: set[int] = set()
    for test in tests:
        tested.add(test.site)
        if test.site == plane:
            cuts.update(arc.members for arc in test.classes)
            cuts.add(test.domain)
    tested.update([unit.name for site in tested for unit in network.around(site)])
    for unit in network.around(plane):
        if unit.name in tested:
            cuts.update(unit.named.get(plane, ()))
    return frozenset(cuts)


class Partition:
    def __init__(self, namer: Namer, cuts: frozenset[int] | None) -> None:
        """Without cuts, every member is a cell."""
        plane = namer.plane
        singles = (1 << at for at in range(plane.size))
        cells = singles if cuts is None else bits.partition(plane.whole, cuts)
        described = {cell: namer.describe(cell, cuts or frozenset()) for cell in cells}
        self.cells = sorted(described, key=described.__getitem__)
        self.described = [described[cell] for cell in self.cells]
        self._labels = labels_of(self.cells, plane.size)
        self._namer = namer

    def ranked(self, masses: Floats, bounds: tuple[Floats, Floats] | None = None) -> Ranking:
        """The cells by falling mass, given each member's."""
        totals = tidy(np.bincount(self._labels, masses).astype(float, copy=False))
        order = np.argsort(-totals, kind="stable")
        return Ranking(self, order, [each[order] for each in (totals, *map(tidy, bounds or ()))])

    def answer(self, masses: Floats, confidence: float) -> Cell:
        """The smallest cell or node that holds this much mass: then the heaviest, then by name."""
        described, membership = self.candidates
        best = self.answers(masses[:, None], confidence)[0]
        name, members = described[best]
        return Cell(name, members, float(tidy(membership[best] @ masses)))

    def answers(self, masses: Floats, confidence: float) -> Ints:
        """For members × syllables, each answer's place among the candidates."""
        membership = self.candidates[1]
        held = tidy(membership @ masses)
        enough = held >= np.minimum(confidence, held.max(axis=0))
        sizes = np.where(enough, membership.sum(axis=1)[:, None], np.inf)
        best: Ints = np.where(sizes == sizes.min(axis=0), held, -1).argmax(axis=0)
        return best

    @cached_property
    def candidates(self) -> tuple[list[tuple[str, tuple[str, ...]]], Floats]:
        """What can be an answer, in order of name, and a row of 0 and 1 for each."""
        plane = self._namer.plane
        sets = dict(zip(self.cells, self.described, strict=True))
        sizes = np.bincount(self._labels)
        for node in plane.nodes:
            if (
                sizes[np.unique(self._labels[flags(node.members, plane.size)])].sum()
                == node.members.bit_count()
            ):
                sets[node.members] = self._namer.describe(node.members)
        ordered = sorted(sets, key=sets.__getitem__)
        membership = np.array([flags(members, plane.size) for members in ordered], float)
        return [sets[members] for members in ordered], membership


class Ranking(NamedTuple):
    """A lattice as arrays, for when making every `Cell` would cost too much."""

    partition: Partition
    order: Ints
    figures: list[Floats]
    """In that order: the masses, and under Dempster's rule the beliefs and plausibilities."""

    def cells(self, most: int | None = None) -> list[Cell]:
        described = map(self.partition.described.__getitem__, self.order[:most].tolist())
        figures = [each[:most].tolist() for each in self.figures]
        unbounded = [repeat(None)] * (3 - len(figures))
        columns = *zip(*described, strict=True), *figures, *unbounded
        return list(map(Cell._make, zip(*columns, strict=False)))
