"""The tree of units. A part that occurs twice becomes two sites, each with its own network."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from attrs import Factory, define

from sylkdsl.compiler.algebra import MemberMatcher
from sylkdsl.compiler.gathering import Declarations, verify_plain
from sylkdsl.compiler.network.graph import Graph
from sylkdsl.compiler.report import Report
from sylkdsl.spec.combinations import CombinationTable
from sylkdsl.spec.inventory import String
from sylkdsl.spec.network import DEEPEST_UNIT, UNNAMED_TOP
from sylkdsl.support import bits
from sylkdsl.syntax import tree

MAX_SITES = 10_000


@define(eq=False, slots=False, repr=False)
class SiteBuilder:
    """A plane or unit while it is being compiled."""

    slot: str
    declaration: tree.Declaration | None
    optional: bool
    parent: SiteBuilder | None
    name: str = ""
    parts: list[SiteBuilder] = Factory(list)
    graph: Graph | None = None
    """None until the site's members are known, and for good if they could not be."""
    damaged: bool = False
    """Whether a refinement failed whose arcs are unknown."""
    weights: list[tuple[int, float]] = Factory(list)
    # Planes
    members: tuple[String, ...] = ()
    required: bool = False
    """Whether it must be filled whenever its unit is there."""
    blocks: tuple[int, ...] = ()
    # Units
    named: dict[SiteBuilder, set[int]] = Factory(dict)
    table: CombinationTable = Factory(lambda: CombinationTable({}))

    @property
    def kind(self) -> str:
        return self.declaration.name.text if self.declaration else UNNAMED_TOP

    @property
    def is_unit(self) -> bool:
        return self.declaration is None or self.declaration.keyword == "unit"

    @property
    def is_prosody(self) -> bool:
        return isinstance(self.declaration, tree.Prosody)

    @cached_property
    def ancestors(self) -> list[SiteBuilder]:
        return [self.parent, *self.parent.ancestors] if self.parent else []

    @cached_property
    def may_be_absent(self) -> bool:
        return any(site.optional for site in [self, *self.ancestors])

    @cached_property
    def matcher(self) -> MemberMatcher:
        return MemberMatcher(self.members)

    def walk(self) -> Iterator[SiteBuilder]:
        """This site and all inside it, each after its parts."""
        for part in self.parts:
            yield from part.walk()
        yield self

    def planes(self) -> list[SiteBuilder]:
        return [site for site in self.walk() if not site.is_unit]

    def strings(self, members: int) -> list[String]:
        return [self.members[at] for at in bits.indices(members)]


class SiteTree:
    def __init__(self, declarations: Declarations, report: Report) -> None:
        self._declarations = declarations
        self._report = report
        self._by_word: dict[str, list[SiteBuilder]] = defaultdict(list)
        self._count = 0
        self.bearers: dict[SiteBuilder, SiteBuilder] = {}
        self.top = SiteBuilder(UNNAMED_TOP, None, False, None)
        units = list(declarations.of(tree.Unit))
        held = {slot.kind.text for unit in units for slot in unit.slots}
        declared = [*units, *declarations.of(tree.Definition, "constituent")]
        roots = sorted((d for d in declared if d.name.text not in held), key=lambda d: d.name.text)
        alone = len(roots) == 1 and isinstance(roots[0], tree.Unit)
        for root in roots:
            site = self._place(root.name, root, False, None if alone else self.top)
            self.top = site if site and alone else self.top
        # Whatever is still unplaced is inside a cycle, which placing it reports.
        for each in declared:
            if each.name.text not in self._by_word:
                self._place(each.name, each, False, self.top)
        for prosody in sorted(declarations.of(tree.Prosody), key=lambda each: each.name.text):
            self._attach(prosody)
        self.sites = list(self.top.walk())
        self._name_sites()

    def _place(
        self,
        slot: tree.Word,
        declaration: tree.Declaration,
        optional: bool,
        parent: SiteBuilder | None,
    ) -> SiteBuilder | None:
        site = SiteBuilder(slot.text, declaration, optional, parent)
        around = [each.kind for each in reversed(site.ancestors)]
        if site.kind in around:
            circle = " → ".join([*around[around.index(site.kind) :], site.kind])
            self._report.error("cycle", slot.span, f"a unit is part of itself: {circle}")
            return None
        self._count += 1
        if self._count > MAX_SITES or len(around) > DEEPEST_UNIT:
            if not self._report.lost_file:
                message = f"the limits are {MAX_SITES:,} parts, in units {DEEPEST_UNIT} deep"
                self._report.error("limit", slot.span, message)
            self._report.lost_file = True
            return None
        for word in {site.slot, site.kind}:
            self._by_word[word].append(site)
        if parent:
            parent.parts.append(site)
        if isinstance(declaration, tree.Unit):
            self._fill(site, declaration)
        return site

    def _fill(self, unit: SiteBuilder, declaration: tree.Unit) -> None:
        report = self._report
        firsts: dict[str, tree.Slot] = {}
        for slot in declaration.slots:
            name, kind = slot.name, self._declarations.named(slot.kind.text)
            taken = name.text != slot.kind.text and self._declarations.named(name.text)
            if firsts.setdefault(name.text, slot) is not slot:
                hint = f"Name each one: `first: {slot.kind.text}`, `second: {slot.kind.text}`."
                report.duplicate(
                    f"part `{name.text}`", name.span, firsts[name.text].name.span, hint
                )
            elif taken:
                report.duplicate(f"`{name.text}`", name.span, taken.name.span)
            elif kind is None:
                report.unknown("constituent or unit", slot.kind.text, slot.kind.span, self._kinds())
            elif kind.keyword in ("class", "prosody"):
                message = f"`{kind.name.text}` is a {kind.keyword}, and a unit holds constituents"
                hint = {
                    "class": f"Declare one, such as `constituent margin = {kind.name.text}`.",
                    "prosody": "Leave it out: `on` has already given it a place.",
                }[kind.keyword]
                report.error("wrong-kind", slot.kind.span, message, hint)
            elif verify_plain(name, report) and self._place(name, kind, slot.optional, unit):
                continue
            report.unsettled.add(name.text)
            report.incomplete = True

    def _kinds(self) -> list[str]:
        constituents = self._declarations.of(tree.Definition, "constituent")
        return [each.name.text for each in [*self._declarations.of(tree.Unit), *constituents]]

    def _attach(self, prosody: tree.Prosody) -> None:
        bearers = [site for site in self.find(prosody.bearer.text) if not site.is_prosody]
        if not bearers:
            name = prosody.bearer
            self._report.unknown("constituent or unit", name.text, name.span, self._kinds())
            self._report.unsettled.add(prosody.name.text)
        homes = [bearer if bearer.is_unit else bearer.parent for bearer in bearers]
        if len(set(homes)) < len(homes):
            message = f"one unit holds `{prosody.bearer.text}` twice, so it would get two marks"
            self._report.error("ambiguous", prosody.bearer.span, message, "Name one of the parts.")
        for home, bearer in dict(zip(homes, bearers, strict=True)).items():
            if plane := self._place(prosody.name, prosody, False, home):
                self.bearers[plane] = bearer

    def _name_sites(self) -> None:
        """Each site's own name if no other has it, else with enough of its ancestors' names."""
        offers = {}
        for site in self.sites:
            path = [each for each in reversed(site.ancestors) if each.parent]
            renamed = [each.slot for each in path if each.slot != each.kind]
            steps = [[], renamed, [each.slot for each in path]]
            offers[site] = [".".join([*before, site.slot]) for before in steps]
        counts = Counter(name for names in offers.values() for name in set(names))
        for site, names in offers.items():
            site.name = next((name for name in names if counts[name] == 1), names[-1])

    def words(self) -> list[str]:
        return list(self._by_word)

    def find(self, word: str, inside: SiteBuilder | None = None) -> list[SiteBuilder]:
        sites = self._by_word.get(word, [])
        return sites if inside is None else [site for site in sites if inside in site.ancestors]

    def descend(
        self, path: tuple[str, ...], near: SiteBuilder | None = None
    ) -> tuple[list[SiteBuilder], tuple[str, ...]]:
        """The sites that a path starts with (the closest to `near`), and the rest of the path."""
        sites, rest = self.find(path[0]), path[1:]
        while rest and (inner := [s for site in sites for s in self.find(rest[0], site)]):
            if exact := [site for site in inner if site.parent in sites]:
                inner = exact
            sites, rest = inner, rest[1:]
        if near and len(sites) > 1:
            for around in [near, *near.ancestors]:
                if close := [site for site in sites if around in (site, *site.ancestors)]:
                    return close, rest
        return sites, rest
