"""What follows `by`: dividing a node into arcs that neither overlap nor leave a gap."""

from collections import defaultdict
from collections.abc import Callable

from sylkdsl.compiler.gathering import verify_plain
from sylkdsl.compiler.network.combinations import cells, described
from sylkdsl.compiler.network.cross_products import crossing
from sylkdsl.compiler.network.graph import Drafted, Naming
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.report import strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.inventory import String
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree

_EDGES = {None: slice(None), "first": slice(1), "last": slice(-1, None)}
_ELSE = ("else",)


class Splitter:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._report = scope.report
        self._filled: dict[Span, list[tuple[SiteBuilder, int]]] = {}
        """What each written arc holds, in each occurrence of its site."""

    def divide(self, site: SiteBuilder, node: int, split: tree.Split) -> Drafted | None:
        if split.crossed:
            return crossing(split, site, node, self._scope)
        if split.arcs is None:
            return self._by_property(site, node, split)
        if split.edge:
            message = f"`{split.span.text}` makes its own arcs, so it takes no block"
            self._report.error(
                "bad-declaration", split.span, message, "A block has a one-word name."
            )
            return None
        return self._by_patterns(site, node, split, split.arcs)

    def existing(self, site: SiteBuilder, node: int, split: tree.Split) -> Drafted | None:
        """A refinement of this name at the node, or at the smallest node that holds it."""
        assert site.graph
        refinements = site.graph.refinements
        if split.name in refinements.get(node, ()):
            return refinements[node][split.name]
        around = [n for n, at in refinements.items() if split.name in at and bits.within(node, n)]
        if not around:
            return self.divide(site, node, split)
        found = refinements[min(around, key=lambda n: (n.bit_count(), n))][split.name]
        return found._replace(arcs={name: m & node for name, m in found.arcs.items() if m & node})

    def verify_arcs_filled(self) -> None:
        for span, holdings in self._filled.items():
            excused = (
                span.source in self._report.inherited or not self._report.emptiness_is_reliable
            )
            if not excused and not any(s.graph and s.graph.whole & held for s, held in holdings):
                message = f"the arc `{span.text}` holds nothing"
                hint = "Remove it, or check its pattern against the node's members and the bans."
                self._report.error("empty-arc", span, message, hint)

    def verify_apart(
        self, site: SiteBuilder, arcs: dict[str, int], places: dict[str, Span]
    ) -> None:
        seen = 0
        for name, members in arcs.items():
            if members & seen:
                other = next(other for other in arcs if arcs[other] & members)
                if shared := self._shown(site, members & arcs[other]):
                    message = f"`{other}` and `{name}` both hold {shared}"
                    hint = "Each member takes exactly one arc. Narrow one pattern, with `-` or `&`."
                    related = [(places[other], "the other arc")] * (places[other] != places[name])
                    self._report.error("overlap", places[name], message, hint, *related)
            seen |= members

    def _by_patterns(
        self, site: SiteBuilder, node: int, split: tree.Split, written: tuple[tree.Named, ...]
    ) -> Drafted | None:
        arcs: dict[str, int] = {}
        places: dict[str, Span] = {}
        rest: tree.Word | None = None
        errors, failed = self._report.errors, False
        for arc in written:
            name, pattern = arc.name, arc.pattern
            if places.setdefault(name.text, name.span) is not name.span:
                self._report.duplicate(f"the arc `{name.text}`", name.span, places[name.text])
            if name.text != "empty":
                verify_plain(name, self._report)
            members: int | None = 0
            if not (isinstance(pattern, tree.Reference) and pattern.path == _ELSE):
                scope = self._scope
                members = (
                    cells(pattern, site, site, scope)
                    if site.is_unit
                    else scope.select(pattern, site)
                )
            elif rest:
                self._report.duplicate("`else`", name.span, rest.span, "One arc takes the rest.")
            else:
                rest = name
            failed |= members is None
            arcs[name.text] = node & (members or 0)
        failed |= self._report.errors > errors
        self.verify_apart(site, arcs, places)
        if failed:
            return None
        left = node & ~bits.union(arcs.values())
        if rest:
            arcs[rest.text] = left
        elif not (site.is_unit and self._report.incomplete):
            hint = "Add an arc for them, or `= else`" + (
                ", or forbid them." if site.is_unit else "."
            )
            self._verify_covered(site, left, split, hint)
        for name_text, span in places.items():
            self._filled.setdefault(span, []).append((site, arcs[name_text]))
        return Drafted({name: held for name, held in arcs.items() if held}, "plain", split.span)

    def _by_property(self, site: SiteBuilder, node: int, split: tree.Split) -> Drafted | None:
        rule = self._rule(site, split)
        if rule is None:
            return None
        value_of, naming = rule
        found: dict[str | None, list[int]] = defaultdict(list)
        for at in bits.indices(node):
            found[value_of(site.members[at]) if site.members[at] else "empty"].append(at)
        by = split.by.text
        hint = f"Each needs one value of `{by}`. Refine a smaller node"
        hint += "." if split.edge else f", or for clusters, refine by `first {by}` or `last {by}`."
        self._verify_covered(site, bits.of(found.pop(None, ())), split, hint)
        order = {value: at for at, value in enumerate(self._scope.inventory.features.get(by, ()))}
        names = sorted(map(str, found), key=lambda name: order.get(name, -1))
        return Drafted({name: bits.of(found[name]) for name in names}, naming, split.span)

    def _rule(
        self, site: SiteBuilder, split: tree.Split
    ) -> tuple[Callable[[String], str | None], Naming] | None:
        """How to find a member's arc, and how such arcs are named."""
        inventory, by = self._scope.inventory, split.by.text
        edge = split.edge.text if split.edge else None
        if split.edge and edge not in _EDGES:
            hint = "Write `first` or `last` here, or a comma between two refinements."
            self._report.error("bad-declaration", split.edge.span, f"`{edge}` is no position", hint)
            return None
        stretch = _EDGES[edge]

        def shared_value(member: String) -> str | None:
            values = {inventory.phones[phone].features.get(by) for phone in member[stretch]}
            return values.pop() if len(values) == 1 else None

        if not (site.is_unit or site.is_prosody):
            if by in inventory.features:
                return shared_value, "qualified" if edge else "plain"
            if by == "length" and not edge:
                return lambda member: str(len(member)), "qualified"
            if by == ("phone" if edge else "member"):
                return lambda member: " ".join(member[stretch]), "phone" if edge else "member"
        assert site.graph
        known = {name for _, name, _ in site.graph.each()}
        if not (site.is_unit or site.is_prosody):
            known |= {*inventory.features, *(["phone"] if edge else ["length", "member"])}
        hint = "It refines another node." if by in known else ""
        self._report.unknown("feature or refinement here called", by, split.by.span, known, hint)
        return None

    def _verify_covered(self, site: SiteBuilder, left: int, split: tree.Split, hint: str) -> None:
        if left and (shown := self._shown(site, left)):
            self._report.error(
                "gap", split.span, f"no arc of `{split.span.text}` holds {shown}", hint
            )

    def _shown(self, site: SiteBuilder, members: int) -> str:
        if site.is_unit:
            return "" if self._report.doubtful else described(members, site)
        return strings_listed(self._report.reliable(site.strings(members)))
