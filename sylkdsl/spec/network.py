"""The refinement network: planes, the units that hold them, and tests.

Every set here is an integer whose bits stand for a plane's members or for the cells of a unit's
table. Members are sorted, so nothing depends on the order of a spec's lines.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from attrs import evolve, field, frozen

from sylkdsl.spec.classifiers import ClassifierKind, Mixture, Tied
from sylkdsl.spec.combinations import CombinationTable
from sylkdsl.spec.inventory import String
from sylkdsl.support import bits

MAX_MEMBERS = 10_000
DEEPEST_UNIT = 50
UNNAMED_TOP = ""
"""The unit that holds everything, where the spec declares no such unit."""


@frozen
class Arc:
    """A named set: an arc of a refinement, or a class of a test."""

    name: str
    members: int


@frozen
class Node:
    name: str
    """The shortest name that tells the node from the others of its plane."""
    members: int


@frozen
class Refinement:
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
    members: tuple[String, ...]
    blocks: tuple[int, ...]
    prosody: str | None
    """The prosody whose values these members are, if they are not strings of phones."""

    @property
    def size(self) -> int:
        return len(self.members)

    @cached_property
    def table(self) -> CombinationTable:
        return CombinationTable({self.name: len(self.blocks)})

    @cached_property
    def block_of(self) -> list[int]:
        found = {at: n for n, block in enumerate(self.blocks) for at in bits.indices(block)}
        return [found[at] for at in range(len(self.members))]

    @cached_property
    def index(self) -> Mapping[String | None, int]:
        return {member: at for at, member in enumerate(self.members)}

    def strings(self, members: int) -> list[String]:
        return [self.members[at] for at in bits.indices(members)]


@frozen
class Unit(Site):
    parts: tuple[str, ...]
    table: CombinationTable
    named: Mapping[str, tuple[int, ...]]
    """For each plane, the sets that this unit's arcs and constraints name."""

    @property
    def size(self) -> int:
        return self.table.size


@frozen
class Test:
    name: str
    site: str
    classes: tuple[Arc, ...]
    reliability: float = 1.0
    weight: float = 1.0
    cost: float = 1.0
    processes: tuple[str, ...] = ()
    spelled: bool = False
    """Whether the classes are named after phones, and so change with the alphabet."""
    classifier: ClassifierKind = field(factory=Mixture)

    __test__ = False  # pytest would take the name for a suite of its own

    @cached_property
    def domain(self) -> int:
        return bits.union(arc.members for arc in self.classes)


@frozen
class Network:
    planes: Mapping[str, Plane]
    """In the order of the syllable."""
    units: Mapping[str, Unit]
    """Each after its parts, so the top unit is last."""
    tests: Mapping[str, Test] = field(factory=dict)

    @cached_property
    def sites(self) -> Mapping[str, Plane | Unit]:
        return {**self.planes, **self.units}

    @property
    def top(self) -> Unit:
        return [*self.units.values()][-1]

    @cached_property
    def spoken(self) -> list[str]:
        """The planes that hold phones, in order."""
        return [name for name, plane in self.planes.items() if not plane.prosody]

    @cached_property
    def planes_in(self) -> Mapping[str, tuple[str, ...]]:
        """The planes at any depth inside each site. A plane is inside itself."""
        inside: dict[str, tuple[str, ...]] = {name: (name,) for name in self.planes}
        for unit in self.units.values():
            inside[unit.name] = tuple(plane for part in unit.parts for plane in inside[part])
        return inside

    @cached_property
    def parents(self) -> Mapping[str, Unit]:
        return {part: unit for unit in self.units.values() for part in unit.parts}

    def around(self, site: str) -> Iterator[Unit]:
        """The units that hold a site, from the smallest."""
        while unit := self.parents.get(site):
            yield unit
            site = unit.name

    @cached_property
    def tests_at(self) -> Mapping[str, list[Test]]:
        found: dict[str, list[Test]] = {}
        for test in self.tests.values():
            found.setdefault(test.site, []).append(test)
        return found

    def context_of(self, test: Test) -> list[Plane]:
        """The planes by which a `tied` test's statistics differ."""
        if not isinstance(test.classifier, Tied):
            return []
        own = self.planes_in[test.site]
        return [self.planes[name] for name in test.classifier.planes if name not in own]

    def respelled(self, spell: Callable[[str], str]) -> Network:
        """The same network, with every phone written another way."""

        def plane_in_alphabet(plane: Plane) -> Plane:
            if plane.prosody:
                return plane
            return evolve(plane, members=tuple(tuple(map(spell, each)) for each in plane.members))

        def test_in_alphabet(test: Test) -> Test:
            if not test.spelled:
                return test
            plane = self.planes[test.site]
            classes = [
                evolve(arc, name=" ".join(map(spell, arc.name.split())))
                if plane.members[bits.lowest(arc.members)]
                else arc
                for arc in test.classes
            ]
            return evolve(test, classes=tuple(classes))

        planes = {name: plane_in_alphabet(plane) for name, plane in self.planes.items()}
        return Network(planes, self.units, {n: test_in_alphabet(t) for n, t in self.tests.items()})
