"""A network's tests as sources for the plain Dempster's rule.

Planes that a ban or a unit's test ties together share one frame of permitted combinations; every
other plane is a frame alone. A test's class stands for that class or anything outside its domain,
and an unreliable test leaves the rest of its mass on the whole frame. Priors and weights play no
part. The pignistic transform then shares each focal set's mass equally among its combinations.
"""

from collections.abc import Iterator
from functools import cached_property
from math import prod

import numpy as np

from sylkdsl.evidence.dempster import ADVICE, Dempster
from sylkdsl.evidence.inputs import Evidence, EvidenceLayout
from sylkdsl.evidence.joint import Factor
from sylkdsl.spec.network import Network, Test, Unit
from sylkdsl.support import bits
from sylkdsl.support.arrays import Floats, Ints, Segments, flags, labels_of, mask_of
from sylkdsl.support.errors import SylkError

MAX_FRAME = 1_000_000
MAX_INCIDENCES = 10_000_000


class Frame:
    """Its elements are the permitted choices of one *atom*, or group of like members, per plane."""

    def __init__(
        self, network: Network, planes: list[str], ties: list[Unit], tests: list[Test]
    ) -> None:
        self.name = " ".join(["", *planes])  # no site's name holds a space
        self._network = network
        self._tests = tests
        self.atoms = {name: self._atoms(name) for name in planes}
        shape = [len(atoms) for atoms in self.atoms.values()]
        if prod(shape) > MAX_FRAME:
            raise SylkError(f"Dempster's rule takes at most {MAX_FRAME:,} combinations. {ADVICE}")
        grid = np.unravel_index(np.arange(prod(shape)), shape)
        self._elements: dict[str, Ints] = dict(zip(planes, grid, strict=True))
        for unit in ties:
            permitted = flags(unit.whole, unit.size)[self._items(unit.name)]
            self._elements = {name: atoms[permitted] for name, atoms in self._elements.items()}
        self._size = len(self._elements[planes[0]])
        self.rule = Dempster([[bits.full(self._size)], *map(self._focal_sets, tests)])
        if sum(each.bit_count() for each in self.rule.focal_sets) > MAX_INCIDENCES:
            raise SylkError(f"the focal sets hold over {MAX_INCIDENCES:,} combinations. {ADVICE}")
        held = [np.flatnonzero(flags(each, self._size)) for each in self.rule.focal_sets]
        self._holders = np.repeat(np.arange(len(held)), [len(each) for each in held])
        self._held: Ints = np.concatenate([np.zeros(0, np.intp), *held])
        sizes = [
            np.array([a.bit_count() for a in self.atoms[n]], float)[self._elements[n]]
            for n in planes
        ]
        self._log_sizes = np.log(np.bincount(self._holders, np.prod(sizes, 0)[self._held]))[:, None]
        self._covered, labels = np.unique(self._held, return_inverse=True)
        self._by_element = Segments(labels)
        self.width = max(self.rule.width, len(self._held), self._size)

    def _atoms(self, name: str) -> list[int]:
        plane = self._network.planes[name]
        cuts = [arc.members for test in self._tests if test.site == name for arc in test.classes]
        return bits.partition(plane.whole, [*cuts, *plane.blocks])

    def _items(self, site: str) -> Ints:
        """For each element, a member of the plane, or the cell of the unit, that it falls in."""
        if site in self.atoms:
            return np.array([bits.lowest(atom) for atom in self.atoms[site]])[self._elements[site]]
        cells = np.zeros(len(next(iter(self._elements.values()))), np.intp)
        for name, stride in self._network.units[site].table.strides.items():
            if name in self.atoms:
                cells += stride * np.array(self._network.planes[name].block_of)[self._items(name)]
        return cells

    def _focal_sets(self, test: Test) -> list[int]:
        size = self._network.sites[test.site].size
        classes = labels_of([arc.members for arc in test.classes], size)[self._items(test.site)]
        sets = [mask_of((classes == n) | (classes < 0)) for n in range(len(test.classes))]
        return sets + [bits.full(self._size)] * (test.reliability < 1)

    def factor(self) -> Factor:
        children = [
            Factor(
                name,
                np.zeros((size := self._network.planes[name].size, 1)),
                Segments(labels_of(atoms, size)),
                Segments(self._elements[name]),
            )
            for name, atoms in self.atoms.items()
        ]
        zeros = np.zeros(self._size, np.intp)
        return Factor(
            self.name, np.zeros((self._size, 1)), Segments(zeros), Segments([0]), children
        )

    def source_rows(self, layout: EvidenceLayout) -> tuple[Ints, Floats]:
        """Each focal set's row in the evidence (-1 for a row of ones), and what it is scaled by."""
        rows, scales = [-1], [1.0]
        for test in self._tests:
            discounted = test.reliability < 1
            rows += [*layout.class_rows[test.name].values()] + [-1] * discounted
            scales += [test.reliability] * len(test.classes) + [1 - test.reliability] * discounted
        return np.array(rows), np.array(scales)[:, None]

    def log_density(self, log_focal: Floats) -> Floats:
        """The pignistic mass of one combination in each element."""
        density = np.full((self._size, log_focal.shape[1]), -np.inf)
        shares = (log_focal - self._log_sizes)[self._holders]
        if len(shares) > len(self._covered):
            density[self._covered] = self._by_element.log_totals(shares)
        else:
            density[self._held] = shares
        return density

    @cached_property
    def projections(self) -> dict[str, tuple[list[int], Ints]]:
        """For each plane: the sets of members that focal sets cast on it, and which each casts."""
        found = {}
        for name, atoms in self.atoms.items():
            cast = [0] * len(self.rule.focal_sets)
            for pair in np.unique(
                self._holders * len(atoms) + self._elements[name][self._held]
            ).tolist():
                cast[pair // len(atoms)] |= atoms[pair % len(atoms)]
            numbers = {members: n for n, members in enumerate(dict.fromkeys(cast))}
            found[name] = [*numbers], np.array([numbers[members] for members in cast], np.intp)
        return found


class FramePlan:
    """Every frame, for one set of tests that all ran."""

    def __init__(self, network: Network, layout: EvidenceLayout) -> None:
        self.frames = list(_frames(network, layout.tests))
        self._rows = [frame.source_rows(layout) for frame in self.frames]
        one = Segments([0])
        self.root = Factor(
            "", np.zeros((1, 1)), one, one, [frame.factor() for frame in self.frames]
        )
        self.width = sum(frame.width for frame in self.frames)
        self.frame_of = {plane: at for at, each in enumerate(self.frames) for plane in each.atoms}
        self._meetings: dict[str, Ints] = {}

    def bounds(self, plane: str, cells: list[int], masses: Floats) -> tuple[Floats, Floats]:
        """Each cell's belief and plausibility, given the masses of the plane's projected sets."""
        if plane not in self._meetings:
            sets = self.frames[self.frame_of[plane]].projections[plane][0]
            self._meetings[plane] = np.array(
                [
                    (row, column, bits.within(focal, cell))
                    for row, cell in enumerate(cells)
                    for column, focal in enumerate(sets)
                    if focal & cell
                ]
            ).T
        rows, columns, within = self._meetings[plane]
        belief = np.bincount(rows, masses[columns] * within, len(cells))
        return belief.astype(float), np.bincount(rows, masses[columns], len(cells)).astype(float)

    def combine(self, evidence: Evidence) -> tuple[dict[str, Floats], list[Floats], Floats]:
        """Each frame's log density and log focal masses, and the conflict."""
        masses = np.concatenate([evidence.masses, np.ones((1, evidence.syllables))])
        densities, focal, surviving = {}, [], np.zeros(evidence.syllables)
        for frame, (rows, scales) in zip(self.frames, self._rows, strict=True):
            log_focal, log_surviving = frame.rule.combine_logs(np.log(masses[rows] * scales))
            densities[frame.name] = frame.log_density(log_focal)
            focal.append(log_focal)
            surviving += log_surviving
        return densities, focal, -np.expm1(np.minimum(surviving, 0.0))


def _frames(network: Network, tests: list[Test]) -> Iterator[Frame]:
    tied = {name: frozenset({name}) for name in network.planes}
    anchors = {name: name for name in network.planes}
    for unit in network.units.values():
        classes = [arc.members for test in tests if test.site == unit.name for arc in test.classes]
        if axes := _axes_that_matter(unit, [unit.whole, *classes]):
            together = frozenset().union(*(tied[axis] for axis in axes))
            tied.update(dict.fromkeys(together, together))
            anchors[unit.name] = axes[0]
    for planes in dict.fromkeys(tied.values()):
        inside = {site for site, anchor in anchors.items() if anchor in planes}
        yield Frame(
            network,
            [name for name in network.planes if name in planes],
            [unit for unit in network.units.values() if unit.name in inside],
            [test for test in tests if test.site in inside],
        )


def _axes_that_matter(unit: Unit, sets: list[int]) -> list[str]:
    tables = [flags(cells, unit.size).reshape([*unit.table.axes.values()]) for cells in sets]
    return [
        name
        for axis, name in enumerate(unit.table.axes)
        if any((table.any(axis) != table.all(axis)).any() for table in tables)
    ]
