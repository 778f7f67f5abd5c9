"""The refinement network: planes, the units that hold them, and tests.

Every set here is an integer whose bits stand for a plane's members or for the cells of a unit's
table (see `combinations.py`). Members are sorted, so nothing depends on the order of a spec's
lines.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from attrs import evolve, field, frozen

from sylkdsl.spec.classifiers import ClassifierKind, Mixture, Tied
from sylkdsl.spec.combinations import CombinationTable
from sylkdsl.spec.immutable import frozen_copy
from sylkdsl.spec.inventory import String
from sylkdsl.support import bits

# Limits that docs/language.md states. They are judgements, not measured.
MAX_MEMBERS = 10_000
MAX_UNIT_DEPTH = 50

UNNAMED_TOP = ""
"""The name of the unit that holds everything, where the spec declares no such unit."""


@frozen
class Arc:
    """A named set: an arc of a refinement, or a class of a test."""

    name: str
    members: int


@frozen
class Node:
    """A set that is a whole site, or that some arc leads to."""

    name: str
    """The shortest name that tells the node from the others of its plane."""
    members: int


@frozen
class Refinement:
    """A division of the set `node` into arcs that neither overlap nor leave a gap."""

    name: str
    node: int
    arcs: tuple[Arc, ...]


@frozen
class Site:
    """A plane or a unit: something that is refined and tested."""

    name: str
    whole: int
    """All the members, or the combinations that some whole syllable holds."""
    nodes: tuple[Node, ...]
    refinements: tuple[Refinement, ...]
    weights: tuple[tuple[int, float], ...]
    """Sets whose prior is multiplied by a factor. Without any, the prior is uniform."""


@frozen
class Plane(Site):
    """A constituent, such as the onset, or a prosody. A syllable has one member of each plane."""

    members: tuple[String, ...]
    blocks: tuple[int, ...]
    """A partition of the members into the sets that no unit tells apart."""
    prosody: str | None
    """The prosody whose values these members are, if they are not strings of phones."""

    @property
    def size(self) -> int:
        """The number of members, and so of bits in this plane's sets."""
        return len(self.members)

    @cached_property
    def table(self) -> CombinationTable:
        """A table with one cell for each block, so that a plane can be treated like a unit."""
        return CombinationTable({self.name: len(self.blocks)})

    @cached_property
    def block_of(self) -> tuple[int, ...]:
        """The number of each member's block, in the order of `members`."""
        numbers = {}
        for number, block in enumerate(self.blocks):
            for member in bits.indices(block):
                numbers[member] = number
        return tuple(numbers[member] for member in range(self.size))

    @cached_property
    def index(self) -> frozendict[String | None, int]:
        """The position of each member in `members`. None is never a key."""
        return frozendict({member: at for at, member in enumerate(self.members)})

    def strings(self, members: int) -> list[String]:
        """Return the members of a set, in the plane's order."""
        return [self.members[at] for at in bits.indices(members)]


@frozen
class Unit(Site):
    """A group of planes and smaller units, such as the rhyme. Its sets are sets of cells."""

    parts: tuple[str, ...]
    table: CombinationTable
    named: frozendict[str, tuple[int, ...]] = field(converter=frozen_copy)
    """For each plane, the sets that this unit's arcs and constraints name."""

    @property
    def size(self) -> int:
        """The number of cells, permitted or not, and so of bits in this unit's sets."""
        return self.table.size


@frozen
class Test:
    """A source of evidence, which shares its mass among disjoint classes of one site."""

    name: str
    site: str
    classes: tuple[Arc, ...]
    reliability: float = 1.0
    weight: float = 1.0
    cost: float = 1.0
    processes: tuple[str, ...] = ()
    """The names of the processes whose measurements it is trained on."""
    spelled: bool = False
    """Whether the classes are named after phones, and so change with the alphabet."""
    classifier: ClassifierKind = field(factory=Mixture)

    __test__ = False  # pytest would take the name for a suite of its own

    @cached_property
    def domain(self) -> int:
        """The union of the classes."""
        return bits.union(arc.members for arc in self.classes)


@frozen
class Network:
    """The planes, units and tests of a spec, each under its name."""

    planes: frozendict[str, Plane] = field(converter=frozen_copy)
    """In the order of the syllable."""
    units: frozendict[str, Unit] = field(converter=frozen_copy)
    """Each after its parts, so the top unit is last."""
    tests: frozendict[str, Test] = field(converter=frozen_copy, factory=dict)

    @cached_property
    def sites(self) -> frozendict[str, Plane | Unit]:
        """The planes and then the units, so that every site comes after its parts."""
        return frozendict({**self.planes, **self.units})

    @property
    def top(self) -> Unit:
        """The unit that holds every other site."""
        return list(self.units.values())[-1]

    @cached_property
    def spoken(self) -> tuple[str, ...]:
        """The names of the planes that hold phones, in the order of the syllable."""
        return tuple(name for name, plane in self.planes.items() if not plane.prosody)

    @cached_property
    def planes_in(self) -> frozendict[str, tuple[str, ...]]:
        """The planes at any depth inside each site. A plane is inside itself."""
        inside: dict[str, tuple[str, ...]] = {name: (name,) for name in self.planes}
        for unit in self.units.values():
            inside[unit.name] = tuple(plane for part in unit.parts for plane in inside[part])
        return frozendict(inside)

    @cached_property
    def parents(self) -> frozendict[str, Unit]:
        """The unit that directly holds each site. The top unit has no entry."""
        return frozendict({part: unit for unit in self.units.values() for part in unit.parts})

    def around(self, site: str) -> Iterator[Unit]:
        """Yield the units that hold a site, from the smallest."""
        while unit := self.parents.get(site):
            yield unit
            site = unit.name

    @cached_property
    def tests_at(self) -> frozendict[str, tuple[Test, ...]]:
        """The tests of each site. A site without tests has no entry."""
        by_site = defaultdict(list)
        for test in self.tests.values():
            by_site[test.site].append(test)
        return frozendict((site, tuple(tests)) for site, tests in by_site.items())

    def context_of(self, test: Test) -> list[Plane]:
        """Return the planes outside its site that a `tied` test depends on. Others have none."""
        if not isinstance(test.classifier, Tied):
            return []
        inside = self.planes_in[test.site]
        return [self.planes[name] for name in test.classifier.planes if name not in inside]

    def respelled(self, spell: Callable[[str], str]) -> Network:
        """Return the same network with every phone written as `spell` gives it.

        The members keep their positions, so every set keeps its meaning.
        """
        planes = {name: _respelled_plane(plane, spell) for name, plane in self.planes.items()}
        tests = {name: self._respelled_test(test, spell) for name, test in self.tests.items()}
        return Network(planes, self.units, tests)

    def _respelled_test(self, test: Test, spell: Callable[[str], str]) -> Test:
        if not test.spelled:
            return test
        plane = self.planes[test.site]
        classes = []
        for arc in test.classes:
            is_empty = plane.members[bits.lowest(arc.members)] == ()
            name = arc.name if is_empty else " ".join(map(spell, arc.name.split()))
            classes.append(Arc(name, arc.members))
        return evolve(test, classes=tuple(classes))


def _respelled_plane(plane: Plane, spell: Callable[[str], str]) -> Plane:
    if plane.prosody:
        return plane
    return evolve(plane, members=tuple(tuple(map(spell, member)) for member in plane.members))
