"""What follows `by`: dividing a node into arcs that neither overlap nor leave a gap.

There are three ways to write it:

    by manner { stop = [stop], other = else }    a block, with a pattern for each arc
    by height, by first place, by length         a property, with an arc for each value
    by peak.height and coda.presence             a cross product (see `cross_products.py`)
"""

from collections import defaultdict
from collections.abc import Callable

from sylkdsl.compiler.gathering import verify_name
from sylkdsl.compiler.network.combinations import cells, describe_cells
from sylkdsl.compiler.network.cross_products import cross_product
from sylkdsl.compiler.network.graph import DraftRefinement, Naming
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.report import strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.inventory import String
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import Fix, Span, respellings
from sylkdsl.syntax import tree

_PHONES_AT = frozendict({None: slice(None), "first": slice(1), "last": slice(-1, None)})
"""The phones of a member that `by place`, `by first place` and `by last place` look at."""

type _ArcOf = Callable[[String], str | None]
"""Gives the name of a member's arc, or None if the member belongs to none."""


def is_else(pattern: tree.Pattern) -> bool:
    """Whether a pattern is just `else`, which takes the members that no other arc holds."""
    return isinstance(pattern, tree.Reference) and pattern.path == ("else",)


class Splitter:
    """Divides the nodes of one spec, for its refinements, tests and priors alike.

    It remembers what every written arc held, so call `verify_arcs_filled` after the last use.
    """

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._report = scope.report
        self._arc_contents: dict[Span, list[tuple[SiteBuilder, int]]] = {}
        """What each written arc holds, in each occurrence of its site."""

    def divide(self, site: SiteBuilder, node: int, split: tree.Split) -> DraftRefinement | None:
        """Return the non-empty arcs into which a split divides a node, and report its mistakes.

        Returns None if the arcs cannot be known. A gap or an overlap still gives arcs.
        """
        if split.crossed:
            return cross_product(split, site, node, self._scope)
        if split.arcs is None:
            return self._by_property(site, node, split)
        if split.edge:
            message = f"`{split.span.text}` makes its own arcs, so it takes no block"
            hint = "A block has a one-word name."
            self._report.error("bad-declaration", split.span, message, hint)
            return None
        return self._by_patterns(site, node, split, split.arcs)

    def find_or_divide(
        self, site: SiteBuilder, node: int, split: tree.Split
    ) -> DraftRefinement | None:
        """Return the node's refinement of this name, or if there is none, `divide` the node.

        A refinement of the smallest node that holds this one will do, cut down to this node.
        """
        assert site.graph
        refinements = site.graph.refinements
        if split.name in refinements.get(node, ()):
            return refinements[node][split.name]
        enclosing = [
            other
            for other, by_name in refinements.items()
            if split.name in by_name and bits.within(node, other)
        ]
        if not enclosing:
            return self.divide(site, node, split)
        smallest = min(enclosing, key=lambda other: (other.bit_count(), other))
        refinement = refinements[smallest][split.name]
        arcs = {name: members & node for name, members in refinement.arcs.items() if members & node}
        return refinement._replace(arcs=arcs)

    def verify_arcs_filled(self) -> None:
        """Report each written arc that, after the bans, holds nothing wherever its site occurs."""
        if not self._report.emptiness_is_reliable:
            return
        for span, contents in self._arc_contents.items():
            if span.source in self._report.inherited:
                continue
            if not any(site.graph and site.graph.whole & members for site, members in contents):
                message = f"the arc `{span.text}` holds nothing"
                hint = "Remove it, or check its pattern against the node's members and the bans."
                self._report.error("empty-arc", span, message, hint)

    def verify_disjoint(
        self, site: SiteBuilder, arcs: dict[str, int], spans: dict[str, Span]
    ) -> None:
        """Report each arc that overlaps an earlier one. `spans` says where each is written."""
        taken = 0
        for name, members in arcs.items():
            if members & taken:
                self._report_overlap(site, name, arcs, spans)
            taken |= members

    def _report_overlap(
        self, site: SiteBuilder, name: str, arcs: dict[str, int], spans: dict[str, Span]
    ) -> None:
        other = next(other for other in arcs if arcs[other] & arcs[name])
        shared = self._describe(site, arcs[name] & arcs[other])
        if not shared:
            return
        related = []
        if spans[other] != spans[name]:
            related.append((spans[other], "the other arc"))
        message = f"`{other}` and `{name}` both hold {shared}"
        hint = "Each member takes exactly one arc. Narrow one pattern, with `-` or `&`."
        self._report.error("overlap", spans[name], message, hint, *related)

    # Blocks

    def _by_patterns(
        self, site: SiteBuilder, node: int, split: tree.Split, block: tuple[tree.Named, ...]
    ) -> DraftRefinement | None:
        report = self._report
        arcs: dict[str, int] = {}
        spans: dict[str, Span] = {}
        else_arc: tree.Word | None = None
        errors_before = report.errors
        failed = False
        for arc in block:
            name = arc.name
            if name.text in spans:
                report.duplicate(f"the arc `{name.text}`", name.span, spans[name.text])
            else:
                spans[name.text] = name.span
            if name.text != "empty":
                verify_name(name, report)
            arcs[name.text] = 0
            if not is_else(arc.pattern):
                members = self._matching(arc.pattern, site)
                if members is None:
                    failed = True
                else:
                    arcs[name.text] = node & members
            elif else_arc:
                report.duplicate("`else`", name.span, else_arc.span, "One arc takes the rest.")
            else:
                else_arc = name
        if report.errors > errors_before:
            failed = True
        self.verify_disjoint(site, arcs, spans)
        if failed:
            return None

        uncovered = node & ~bits.union(arcs.values())
        if else_arc:
            arcs[else_arc.text] = uncovered
        elif not site.is_unit:
            self._verify_covered(site, uncovered, split, "Add an arc for them, or `= else`.")
        elif not report.incomplete:  # a ban that failed might have closed the gap
            hint = "Add an arc for them, or `= else`, or forbid them."
            self._verify_covered(site, uncovered, split, hint)
        for arc_name, span in spans.items():
            self._arc_contents.setdefault(span, []).append((site, arcs[arc_name]))
        filled = {name: members for name, members in arcs.items() if members}
        return DraftRefinement(filled, "plain", split.span, arc_spans=spans)

    def _matching(self, pattern: tree.Pattern, site: SiteBuilder) -> int | None:
        if site.is_unit:
            return cells(pattern, site, site, self._scope)
        return self._scope.select(pattern, site)

    # Properties

    def _by_property(
        self, site: SiteBuilder, node: int, split: tree.Split
    ) -> DraftRefinement | None:
        rule = self._check_property(site, split)
        if rule is None:
            return None
        arc_of, naming = rule
        members_by_arc: dict[str, list[int]] = defaultdict(list)
        uncovered = []
        for at in bits.indices(node):
            member = site.members[at]
            arc = arc_of(member) if member else "empty"
            if arc is None:
                uncovered.append(at)
            else:
                members_by_arc[arc].append(at)

        by = split.by.text
        hint = f"Each needs one value of `{by}`. Refine a smaller node"
        hint += "." if split.edge else f", or for clusters, refine by `first {by}` or `last {by}`."
        fixes = () if split.edge else respellings(by, [f"first {by}", f"last {by}"])
        self._verify_covered(site, bits.of(uncovered), split, hint, fixes)

        # A feature's values keep their declared order, after any other arcs.
        ranks = {value: at for at, value in enumerate(self._scope.inventory.features.get(by, ()))}
        names = sorted(members_by_arc, key=lambda name: ranks.get(name, -1))
        return DraftRefinement(
            {name: bits.of(members_by_arc[name]) for name in names}, naming, split.span
        )

    def _check_property(self, site: SiteBuilder, split: tree.Split) -> tuple[_ArcOf, Naming] | None:
        """How to find a member's arc, and how such arcs are named."""
        inventory = self._scope.inventory
        by = split.by.text
        edge = split.edge.text if split.edge else None
        if split.edge and edge not in _PHONES_AT:
            hint = "Write `first` or `last` here, or a comma between two refinements."
            message = f"`{edge}` is no position"
            fixes = respellings(split.edge.text, ["first", "last"])
            self._report.error("bad-declaration", split.edge.span, message, hint, fixes=fixes)
            return None
        looked_at = _PHONES_AT[edge]

        def shared_value(member: String) -> str | None:
            values = {inventory.phones[phone].features.get(by) for phone in member[looked_at]}
            return values.pop() if len(values) == 1 else None

        def length(member: String) -> str:
            return str(len(member))

        def phones(member: String) -> str:
            return " ".join(member[looked_at])

        properties: dict[str, tuple[_ArcOf, Naming]] = {}
        if not site.is_unit and not site.is_prosody:
            if edge:
                properties["phone"] = (phones, "phone")
            else:
                properties["length"] = (length, "qualified")
                properties["member"] = (phones, "member")
            for feature in inventory.features:
                properties[feature] = (shared_value, "qualified" if edge else "plain")
        if by in properties:
            return properties[by]

        assert site.graph
        known = {name for _, name, _ in site.graph.all_refinements()} | set(properties)
        hint = "It refines another node." if by in known else ""
        self._report.unknown("feature or refinement here called", by, split.by.span, known, hint)
        return None

    # Messages

    def _verify_covered(
        self,
        site: SiteBuilder,
        uncovered: int,
        split: tree.Split,
        hint: str,
        fixes: tuple[Fix, ...] = (),
    ) -> None:
        if uncovered and (described := self._describe(site, uncovered)):
            message = f"no arc of `{split.span.text}` holds {described}"
            self._report.error("gap", split.span, message, hint, fixes=fixes)

    def _describe(self, site: SiteBuilder, members: int) -> str:
        """Some members in prose, or no text if an earlier mistake could account for them all."""
        if site.is_unit:
            return "" if self._report.failed_phones else describe_cells(members, site)
        return strings_listed(self._report.reliable(site.strings(members)))
