"""A network's tests as sources for the plain Dempster's rule, as docs/reasoning.md defines it.

Planes that a ban or a unit's test ties together share one frame of discernment, made of their
permitted combinations; every other plane is a frame alone. A test's class stands for that class or
anything outside its domain, and an unreliable test leaves the rest of its mass on the whole frame.
Priors and weights play no part. Smets's pignistic transform then shares each focal set's mass
equally among its combinations. Here c and d share the mass of `CD`:

>>> import sylkdsl
>>> reasoner = sylkdsl.Reasoner(sylkdsl.load("abcd").network, "dempster")
>>> reasoner.reason({"ma1": {"A": 0.4, "CD": 0.6}}).masses("x").round(9).tolist()
[0.4, 0.0, 0.3, 0.3]
"""

from collections.abc import Iterator
from functools import cached_property
from math import prod

import numpy as np

from sylkdsl.evidence.dempster import ADVICE, Dempster, conflict_from
from sylkdsl.evidence.inputs import Evidence, EvidenceLayout, class_of_items
from sylkdsl.evidence.joint import Factor
from sylkdsl.spec.network import Network, Test, Unit
from sylkdsl.support import bits
from sylkdsl.support.arrays import Floats, Ints, Segments, labels_of, mask_of, to_booleans
from sylkdsl.support.errors import SylkError

# These limits on memory are judgements, not measured.
MAX_FRAME = 1_000_000
"""Elements in one frame, before bans."""
MAX_INCIDENCES = 10_000_000
"""Pairs of a focal set and an element that it holds, in one frame."""

_ROW_OF_ONES = -1
"""The row that `FramePlan.combine` adds after the evidence's masses."""


class DiscernmentFrame:
    """Some planes that must be combined together, with the `rule` for their tests.

    An *atom* is a group of a plane's members that no test or unit tells apart. An *element* of the
    frame is a permitted choice of one atom from each plane. Raises SylkError beyond a limit.
    """

    def __init__(
        self, network: Network, planes: list[str], units: list[Unit], tests: list[Test]
    ) -> None:
        self.name = " ".join(["", *planes])  # no site's name holds a space
        self._network = network
        self._tests = tests
        self.atoms = {name: self._atoms(name) for name in planes}
        shape = [len(atoms) for atoms in self.atoms.values()]
        self._size = prod(shape)
        if self._size > MAX_FRAME:
            raise SylkError(f"Dempster's rule takes at most {MAX_FRAME:,} combinations. {ADVICE}")
        grid = np.unravel_index(np.arange(self._size), shape)
        self._atom_of: dict[str, Ints] = dict(zip(planes, grid, strict=True))
        """For each plane, the atom that each element takes from it."""
        for unit in units:
            self._drop_banned(unit)

        vacuous_source = [bits.full(self._size)]
        self.rule = Dempster([vacuous_source, *map(self._focal_sets, tests)])
        self._incident_sets, self._incident_elements = self._incidences()
        self._log_set_sizes = np.log(self._combinations_per_focal_set())[:, None]
        self._covered_elements, labels = np.unique(self._incident_elements, return_inverse=True)
        self._by_element = Segments(labels)
        self.width = max(self.rule.width, len(self._incident_elements), self._size)
        """The most rows that any array has while masses are combined."""

    def _atoms(self, name: str) -> list[int]:
        plane = self._network.planes[name]
        tests = [test for test in self._tests if test.site == name]
        classes = [arc.members for test in tests for arc in test.classes]
        return bits.partition(plane.whole, [*classes, *plane.blocks])

    def _drop_banned(self, unit: Unit) -> None:
        permitted = to_booleans(unit.whole, unit.size)[self._items(unit.name)]
        self._atom_of = {name: atoms[permitted] for name, atoms in self._atom_of.items()}
        self._size = int(np.count_nonzero(permitted))

    def _items(self, site: str) -> Ints:
        """For each element, a member of the plane, or the cell of the unit, that it falls in."""
        if site in self.atoms:
            first_members = np.array([bits.lowest(atom) for atom in self.atoms[site]])
            return first_members[self._atom_of[site]]
        cells = np.zeros(self._size, np.intp)
        for name, stride in self._network.units[site].table.strides.items():
            if name in self.atoms:
                block_of = np.array(self._network.planes[name].block_of)
                cells += stride * block_of[self._items(name)]
        return cells

    def _focal_sets(self, test: Test) -> list[int]:
        """A set of elements for each class, and then the whole frame if the test is unreliable."""
        size = self._network.sites[test.site].size
        classes = class_of_items(test, size)[self._items(test.site)]
        outside_domain = classes < 0
        sets = [mask_of((classes == n) | outside_domain) for n in range(len(test.classes))]
        if test.reliability < 1:
            sets.append(bits.full(self._size))
        return sets

    def _incidences(self) -> tuple[Ints, Ints]:
        """Every pair of a combined focal set and an element in it, as two parallel arrays."""
        focal_sets = self.rule.focal_sets
        if sum(focal.bit_count() for focal in focal_sets) > MAX_INCIDENCES:
            raise SylkError(f"the focal sets hold over {MAX_INCIDENCES:,} combinations. {ADVICE}")
        elements = [np.flatnonzero(to_booleans(focal, self._size)) for focal in focal_sets]
        sets = np.repeat(np.arange(len(elements)), list(map(len, elements)))
        return sets, np.concatenate([np.zeros(0, np.intp), *elements])

    def _combinations_per_focal_set(self) -> Floats:
        atom_sizes = []  # planes × elements
        for name, atoms in self.atoms.items():
            member_counts = np.array([atom.bit_count() for atom in atoms], float)
            atom_sizes.append(member_counts[self._atom_of[name]])
        element_sizes = np.prod(atom_sizes, 0)
        totals = np.bincount(self._incident_sets, element_sizes[self._incident_elements])
        return totals.astype(float, copy=False)

    def factor(self) -> Factor:
        """Return the frame as a factor of the joint, whose children are its planes."""
        children = []
        for name, atoms in self.atoms.items():
            size = self._network.planes[name].size
            states = Segments(labels_of(atoms, size))
            link = Segments(self._atom_of[name])
            children.append(Factor(name, np.zeros((size, 1)), states, link))
        one_state = Segments(np.zeros(self._size, np.intp))
        return Factor(self.name, np.zeros((self._size, 1)), one_state, Segments([0]), children)

    def source_rows(self, layout: EvidenceLayout) -> tuple[Ints, Floats]:
        """Return, for each set that goes into `rule`, its row in the evidence and its scale.

        The set's mass is that row times the scale. Row -1 is all ones. The scales are a column.
        """
        rows = [_ROW_OF_ONES]
        scales = [1.0]
        for test in self._tests:
            rows += layout.class_rows[test.name].values()
            scales += [test.reliability] * len(test.classes)
            if test.reliability < 1:
                rows.append(_ROW_OF_ONES)
                scales.append(1 - test.reliability)
        return np.array(rows), np.array(scales)[:, None]

    def log_density(self, log_focal: Floats) -> Floats:
        """Return the log pignistic mass of one combination in each element (elements × syllables).

        `log_focal` holds the log masses as focal sets × syllables.
        """
        density = np.full((self._size, log_focal.shape[1]), -np.inf)
        shares = (log_focal - self._log_set_sizes)[self._incident_sets]
        sets_overlap = len(shares) > len(self._covered_elements)
        if sets_overlap:
            density[self._covered_elements] = self._by_element.log_totals(shares)
        else:
            density[self._incident_elements] = shares
        return density

    @cached_property
    def projections(self) -> dict[str, tuple[list[int], Ints]]:
        """For each plane, the focal sets' distinct projections on it, and which is each set's."""
        return {plane: self._project(plane) for plane in self.atoms}

    def _project(self, plane: str) -> tuple[list[int], Ints]:
        atoms = self.atoms[plane]
        incident_atoms = self._atom_of[plane][self._incident_elements]
        pairs = np.unique(self._incident_sets * len(atoms) + incident_atoms)
        projected = [0] * len(self.rule.focal_sets)
        for pair in pairs.tolist():
            focal, atom = divmod(pair, len(atoms))
            projected[focal] |= atoms[atom]
        distinct = list(dict.fromkeys(projected))
        numbers = {members: number for number, members in enumerate(distinct)}
        return distinct, np.array([numbers[members] for members in projected], np.intp)


class FramePlan:
    """Every frame, for one set of tests that all ran.

    `root` is the factor that holds the frames, and `frame_of` gives each plane's index in `frames`.
    """

    def __init__(self, network: Network, layout: EvidenceLayout) -> None:
        self.frames = list(_frames(network, layout.tests))
        self._source_rows = [frame.source_rows(layout) for frame in self.frames]
        one_state = Segments([0])
        factors = [frame.factor() for frame in self.frames]
        self.root = Factor("", np.zeros((1, 1)), one_state, one_state, factors)
        self.width = sum(frame.width for frame in self.frames)
        self.frame_of = {plane: at for at, frame in enumerate(self.frames) for plane in frame.atoms}
        self._overlaps: dict[str, Ints] = {}

    def bounds(self, plane: str, cells: list[int], masses: Floats) -> tuple[Floats, Floats]:
        """Return each cell's belief and plausibility, given the mass of each projected focal set.

        Belief is the mass of the sets inside a cell, and plausibility that of the sets that meet
        it. `cells` must be the same in every call for one plane.
        """
        if plane not in self._overlaps:
            sets, _ = self.frames[self.frame_of[plane]].projections[plane]
            overlaps = [
                (cell_number, set_number, bits.within(focal, cell))
                for cell_number, cell in enumerate(cells)
                for set_number, focal in enumerate(sets)
                if focal & cell
            ]
            self._overlaps[plane] = np.array(overlaps).T
        cell_numbers, set_numbers, is_inside = self._overlaps[plane]
        belief = np.bincount(cell_numbers, masses[set_numbers] * is_inside, len(cells))
        plausibility = np.bincount(cell_numbers, masses[set_numbers], len(cells))
        return belief.astype(float), plausibility.astype(float)

    def combine(self, evidence: Evidence) -> tuple[dict[str, Floats], list[Floats], Floats]:
        """Return each frame's `log_density` by name, its log focal masses, and the conflict.

        The masses are focal sets × syllables, and the conflict has one value for each syllable.
        """
        masses = np.concatenate([evidence.masses, np.ones((1, evidence.syllables))])
        densities = {}
        log_focal_masses = []
        total_log_surviving = np.zeros(evidence.syllables)
        for frame, (rows, scales) in zip(self.frames, self._source_rows, strict=True):
            log_focal, log_surviving = frame.rule.combine_logs(np.log(masses[rows] * scales))
            densities[frame.name] = frame.log_density(log_focal)
            log_focal_masses.append(log_focal)
            total_log_surviving += log_surviving
        return densities, log_focal_masses, conflict_from(total_log_surviving)


def _frames(network: Network, tests: list[Test]) -> Iterator[DiscernmentFrame]:
    tied_with = {name: frozenset({name}) for name in network.planes}
    # For each site that matters, one of the planes of the frame that it belongs to.
    anchors = {name: name for name in network.planes}
    for unit in network.units.values():
        unit_tests = [test for test in tests if test.site == unit.name]
        classes = [arc.members for test in unit_tests for arc in test.classes]
        if axes := _axes_that_matter(unit, [unit.whole, *classes]):
            together = frozenset().union(*(tied_with[axis] for axis in axes))
            tied_with.update(dict.fromkeys(together, together))
            anchors[unit.name] = axes[0]
    for planes in dict.fromkeys(tied_with.values()):
        sites = {site for site, anchor in anchors.items() if anchor in planes}
        yield DiscernmentFrame(
            network,
            planes=[name for name in network.planes if name in planes],
            units=[unit for unit in network.units.values() if unit.name in sites],
            tests=[test for test in tests if test.site in sites],
        )


def _axes_that_matter(unit: Unit, sets: list[int]) -> list[str]:
    """The planes along which some of these sets of the unit's cells vary."""
    shape = list(unit.table.axes.values())
    tables = [to_booleans(cells, unit.size).reshape(shape) for cells in sets]
    return [
        name
        for axis, name in enumerate(unit.table.axes)
        if any((table.any(axis) != table.all(axis)).any() for table in tables)
    ]
