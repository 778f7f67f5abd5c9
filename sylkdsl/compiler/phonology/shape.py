"""The tree of units. A part that occurs twice becomes two sites, each with its own network.

In `unit foot = strong: syllable weak: syllable`, the part `strong` has the *slot* `strong` and
the *kind* `syllable`. The two onsets inside have the *names* `strong.onset` and `weak.onset`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from attrs import Factory, define

from sylkdsl.compiler.algebra import MemberMatcher
from sylkdsl.compiler.gathering import Declarations, verify_name
from sylkdsl.compiler.network.graph import Graph
from sylkdsl.compiler.report import Report
from sylkdsl.spec.combinations import CombinationTable
from sylkdsl.spec.inventory import String
from sylkdsl.spec.network import MAX_UNIT_DEPTH, UNNAMED_TOP
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import respellings
from sylkdsl.syntax import tree

MAX_SITES = 10_000
"""The limit that docs/language.md states. A judgement, not measured."""


@define(eq=False, slots=False, repr=False)
class SiteBuilder:
    """A plane or unit while it is being compiled. Later stages fill in its fields."""

    slot: str
    """What its parent calls it."""
    declaration: tree.Declaration | None
    """None only for the unnamed top unit."""
    optional: bool
    parent: SiteBuilder | None
    name: str = ""
    """The shortest path that tells it from every other site."""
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
    """For each plane inside, the sets that this unit's patterns name."""
    table: CombinationTable = Factory(lambda: CombinationTable({}))

    @property
    def kind(self) -> str:
        """The name of its declaration, which all its occurrences share."""
        return self.declaration.name.text if self.declaration else UNNAMED_TOP

    @property
    def is_unit(self) -> bool:
        """Whether it is a unit. Any other site is a plane: a constituent or a prosody."""
        return self.declaration is None or self.declaration.keyword == "unit"

    @property
    def is_prosody(self) -> bool:
        """Whether its members are a prosody's values, and not strings of phones."""
        return isinstance(self.declaration, tree.Prosody)

    @cached_property
    def ancestors(self) -> list[SiteBuilder]:
        """The units that hold it, from its parent to the top."""
        return [self.parent, *self.parent.ancestors] if self.parent else []

    @cached_property
    def may_be_absent(self) -> bool:
        """Whether it, or any unit that holds it, is optional."""
        return any(site.optional for site in [self, *self.ancestors])

    @cached_property
    def matcher(self) -> MemberMatcher:
        """Matches patterns against `members`, which must be final before this is first read."""
        return MemberMatcher(self.members)

    def walk(self) -> Iterator[SiteBuilder]:
        """Yield this site and all inside it, each after its parts."""
        for part in self.parts:
            yield from part.walk()
        yield self

    def planes(self) -> list[SiteBuilder]:
        """Return the planes at any depth inside it, in order. A plane gives itself."""
        return [site for site in self.walk() if not site.is_unit]

    def strings(self, members: int) -> list[String]:
        """Return the members of one of a plane's sets, in the plane's order."""
        return [self.members[at] for at in bits.indices(members)]


class SiteTree:
    """Every site of a spec, under one top unit. Making the tree reports the units' mistakes."""

    def __init__(self, declarations: Declarations, report: Report) -> None:
        self._declarations = declarations
        self._report = report
        self._by_word: dict[str, list[SiteBuilder]] = defaultdict(list)
        self._site_count = 0
        self.bearers: dict[SiteBuilder, SiteBuilder] = {}
        """For each plane of a prosody, the site that its mark is written on."""
        self.top = SiteBuilder(UNNAMED_TOP, declaration=None, optional=False, parent=None)
        self._place_units_and_constituents()
        for prosody in sorted(declarations.of(tree.Prosody), key=_name_of):
            self._place_prosody(prosody)
        self.sites = list(self.top.walk())
        """Each after its parts, so the top unit is last."""
        self._name_sites()
        self.planes_by_name = {site.name: site for site in self.sites if not site.is_unit}

    def words(self) -> list[str]:
        """Return every word that `find` knows: the slots and the kinds."""
        return list(self._by_word)

    def find(self, word: str, inside: SiteBuilder | None = None) -> list[SiteBuilder]:
        """Return the sites whose slot or kind is this word, or only those inside a unit."""
        sites = self._by_word.get(word, [])
        if inside is None:
            return sites
        return [site for site in sites if inside in site.ancestors]

    def descend(
        self, path: tuple[str, ...], near: SiteBuilder | None = None
    ) -> tuple[list[SiteBuilder], tuple[str, ...]]:
        """Follow a path as far as it names sites. Returns those sites and the rest of the path.

        A step may skip units, but a direct part comes first. Of several sites, only those in the
        smallest unit around `near` are kept. There are none if the first step names no site.
        """
        sites = self.find(path[0])
        rest = path[1:]
        while rest:
            inner = [found for site in sites for found in self.find(rest[0], site)]
            if not inner:
                break
            direct_parts = [site for site in inner if site.parent in sites]
            sites = direct_parts or inner
            rest = rest[1:]
        if near and len(sites) > 1:
            for around in [near, *near.ancestors]:
                if closest := [site for site in sites if around in (site, *site.ancestors)]:
                    return closest, rest
        return sites, rest

    # Building

    def _units_and_constituents(self) -> list[tree.Declaration]:
        constituents = self._declarations.of(tree.Definition, "constituent")
        return [*self._declarations.of(tree.UnitDeclaration), *constituents]

    def _report_unknown_kind(self, word: tree.Word) -> None:
        kinds = [_name_of(declaration) for declaration in self._units_and_constituents()]
        self._report.unknown("constituent or unit", word.text, word.span, kinds)

    def _place_units_and_constituents(self) -> None:
        """One unit that holds everything becomes the top. Otherwise the top stays unnamed."""
        declared = self._units_and_constituents()
        held = {
            slot.kind.text
            for unit in self._declarations.of(tree.UnitDeclaration)
            for slot in unit.slots
        }
        roots = [declaration for declaration in declared if _name_of(declaration) not in held]
        if len(roots) == 1 and isinstance(roots[0], tree.UnitDeclaration):
            if site := self._place(roots[0].name, roots[0], parent=None):
                self.top = site
        else:
            for root in sorted(roots, key=_name_of):
                self._place(root.name, root, self.top)
        # Whatever is still unplaced is inside a cycle, which placing it reports.
        for declaration in declared:
            if _name_of(declaration) not in self._by_word:
                self._place(declaration.name, declaration, self.top)

    def _place(
        self,
        slot: tree.Word,
        declaration: tree.Declaration,
        parent: SiteBuilder | None,
        *,
        optional: bool = False,
    ) -> SiteBuilder | None:
        """Add a site, with all its parts, or return None if it makes a cycle or passes a limit."""
        site = SiteBuilder(slot.text, declaration, optional, parent)
        kinds_above = [ancestor.kind for ancestor in reversed(site.ancestors)]
        if site.kind in kinds_above:
            start = kinds_above.index(site.kind)
            cycle = " → ".join([*kinds_above[start:], site.kind])
            self._report.error("cycle", slot.span, f"a unit is part of itself: {cycle}")
            return None
        self._site_count += 1
        if self._site_count > MAX_SITES or len(kinds_above) > MAX_UNIT_DEPTH:
            if not self._report.lost_file:
                message = f"the limits are {MAX_SITES:,} parts, in units {MAX_UNIT_DEPTH} deep"
                self._report.error("limit", slot.span, message)
            self._report.lost_file = True
            return None
        for word in {site.slot, site.kind}:
            self._by_word[word].append(site)
        if parent:
            parent.parts.append(site)
        if isinstance(declaration, tree.UnitDeclaration):
            self._place_parts(site, declaration)
        return site

    def _place_parts(self, unit: SiteBuilder, declaration: tree.UnitDeclaration) -> None:
        first_slots: dict[str, tree.Slot] = {}
        for slot in declaration.slots:
            first = first_slots.setdefault(slot.name.text, slot)
            kind = self._check_slot(slot, first)
            part = None
            if kind:
                part = self._place(slot.name, kind, unit, optional=slot.optional)
            if part is None:
                self._report.failed_names.add(slot.name.text)
                self._report.incomplete = True

    def _check_slot(self, slot: tree.Slot, first: tree.Slot) -> tree.Declaration | None:
        """The declaration that fills a slot. `first` is the unit's first slot of that name."""
        report = self._report
        name = slot.name
        kind = self._declarations.named(slot.kind.text)
        namesake = self._declarations.named(name.text)
        if first is not slot:
            examples = [f"first: {slot.kind.text}", f"second: {slot.kind.text}"]
            hint = f"Name each one: `{examples[0]}`, `{examples[1]}`."
            fixes = respellings(name.text, examples)
            report.duplicate(f"part `{name.text}`", name.span, first.name.span, hint, fixes=fixes)
        elif namesake and name.text != slot.kind.text:
            report.duplicate(f"`{name.text}`", name.span, namesake.name.span)
        elif kind is None:
            self._report_unknown_kind(slot.kind)
        elif kind.keyword in ("class", "prosody"):
            message = f"`{kind.name.text}` is a {kind.keyword}, and a unit holds constituents"
            if kind.keyword == "class":
                hint = f"Declare one, such as `constituent margin = {kind.name.text}`."
            else:
                hint = "Leave it out: `on` has already given it a place."
            report.error("wrong-kind", slot.kind.span, message, hint)
        elif verify_name(name, report):
            return kind
        return None

    def _place_prosody(self, prosody: tree.Prosody) -> None:
        """Add a plane for each occurrence of the bearer: inside a unit, or beside a constituent."""
        bearers = [site for site in self.find(prosody.bearer.text) if not site.is_prosody]
        if not bearers:
            self._report_unknown_kind(prosody.bearer)
            self._report.failed_names.add(prosody.name.text)
        bearers_by_unit = {}
        for bearer in bearers:
            unit = bearer if bearer.is_unit else bearer.parent
            bearers_by_unit[unit] = bearer
        if len(bearers_by_unit) < len(bearers):
            message = f"one unit holds `{prosody.bearer.text}` twice, so it would get two marks"
            self._report.error("ambiguous", prosody.bearer.span, message, "Name one of the parts.")
        for unit, bearer in bearers_by_unit.items():
            if plane := self._place(prosody.name, prosody, unit):
                self.bearers[plane] = bearer

    def _name_sites(self) -> None:
        """Give each site the shortest of its possible names that no other site could have."""
        candidates = {site: _possible_names(site) for site in self.sites}
        counts = Counter(name for names in candidates.values() for name in set(names))
        for site, names in candidates.items():
            unique = [name for name in names if counts[name] == 1]
            site.name = unique[0] if unique else names[-1]


def _possible_names(site: SiteBuilder) -> list[str]:
    """The slot alone, then after the renamed units around it, then after all but the top unit."""
    units = [unit for unit in reversed(site.ancestors) if unit.parent]
    renamed_slots = [unit.slot for unit in units if unit.slot != unit.kind]
    all_slots = [unit.slot for unit in units]
    return [site.slot, ".".join([*renamed_slots, site.slot]), ".".join([*all_slots, site.slot])]


def _name_of(declaration: tree.Declaration) -> str:
    return declaration.name.text
