"""What the names in a spec stand for, and patterns as terms of the algebra."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from sylkdsl.compiler import algebra
from sylkdsl.compiler.algebra import Strings, Term
from sylkdsl.compiler.gathering import Declarations
from sylkdsl.compiler.network.graph import Dead
from sylkdsl.compiler.phonology.shape import SiteBuilder, SiteTree
from sylkdsl.compiler.phonology.sounds import check_phone, check_values
from sylkdsl.compiler.report import Report
from sylkdsl.spec.inventory import Inventory, String
from sylkdsl.support.diagnostics import Span
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.syntax import tree

Candidates = list[tuple[SiteBuilder, set[int]]]
Located = list[tuple[SiteBuilder, int]]


class Missing(NamedTuple):
    """A name that stands for nothing, at least so far."""

    word: str
    awaits: Hashable
    sites: tuple[SiteBuilder, ...] = ()


class Scope:
    def __init__(
        self, declarations: Declarations, inventory: Inventory, shape: SiteTree, report: Report
    ) -> None:
        self.declarations = declarations
        self.inventory = inventory
        self.shape = shape
        self.report = report
        self.expander = algebra.Expander()
        self.classes: dict[str, Strings] = {}
        self.used: set[str] = set()
        self.arc_holders: dict[str, dict[SiteBuilder, None]] = {}
        """The sites that have an arc or refinement of each name."""
        self.located: dict[tuple[Span, SiteBuilder | None], tuple[tree.Reference, Located]] = {}
        self._bundles: dict[frozenset[tuple[str, str, bool]], Strings] = {}
        self._node_strings: dict[tuple[SiteBuilder, int], Strings] = {}

    # Names

    def is_class(self, word: str) -> bool:
        declaration = self.declarations.named(word)
        return declaration is not None and declaration.keyword == "class"

    def missing(
        self, reference: tree.Reference, near: SiteBuilder | None, loose: bool
    ) -> Missing | None:
        word = reference.path[0]
        if self.is_class(word):
            return None if word in self.classes else Missing(word, word)
        found = None if word in ("any", "empty", "else") else self._search(reference, near, loose)
        return found if isinstance(found, Missing) else None

    def _search(
        self, reference: tree.Reference, near: SiteBuilder | None, loose: bool
    ) -> Candidates | Missing:
        sites, path = self.shape.descend(reference.path, near)
        if not sites:
            path = reference.path
            sites = [near] if near else list(self.arc_holders.get(path[0], ())) if loose else []
        found: Candidates = []
        missing = Missing(reference.path[0], reference.path[0])
        for site in sites:
            if site.graph is None:
                return Missing(site.kind, site.kind, (site,))
            nodes = site.graph.follow(path, loose)
            if isinstance(nodes, Dead):
                missing = Missing(nodes.word, nodes.word if loose else (site, *nodes), (site,))
            else:
                found.append((site, nodes))
        return found if found and (loose or len(found) == len(sites)) else missing

    def locate(self, reference: tree.Reference, near: SiteBuilder | None = None) -> Located | None:
        """The node that a path names, in each occurrence of its constituent or unit."""
        found = self._search(reference, near, loose=True)
        if isinstance(found, Missing):
            self._report_missing(reference, found)
            return None
        if len({site.kind for site, _ in found}) > 1 or any(len(nodes) > 1 for _, nodes in found):
            self.report_ambiguous(reference, [(s, node) for s, nodes in found for node in nodes])
            return None
        located = [(site, node) for site, (node,) in found]
        self.located.setdefault((reference.span, near), (reference, located))
        return located

    def report_ambiguous(self, reference: tree.Reference, choices: Located) -> None:
        paths = {s.name + s.graph.paths_to(node)[0] for s, node in choices if s.graph}
        message = f"`{reference.span.text}` could mean more than one node"
        hint = f"Write {in_prose(quoted(sorted(paths)), last='or')}."
        self.report.error("ambiguous", reference.span, message, hint)

    def _report_missing(self, reference: tree.Reference, missing: Missing) -> None:
        word, span = missing.word, reference.span
        if any(site.graph is None or site.damaged for site in missing.sites):
            return
        if self.is_class(word) and word == reference.path[0]:
            message = f"`{word}` is a class, where a constituent, a unit or a node is needed"
            self.report.error("wrong-kind", span, message)
            return
        graphs = [site.graph for site in missing.sites if site.graph]
        known = [arc for graph in graphs for arc in graph.words()]
        what, hint = f"node in `{missing.sites[0].name}` called" if known else "node", ""
        if word == reference.path[0]:
            what = "class, constituent or node"
            classes = [each.name.text for each in self.declarations.of(tree.Definition, "class")]
            known += ["any", "empty", *self.shape.words(), *classes]
            if word in self.inventory.phones or word in self.inventory.pauses:
                hint = f"For the phone, write `/{word}/`."
            elif word in self.inventory.features_by_value:
                hint = f"For the feature value, write `[{word}]`."
            elif word in self.inventory.features:
                hint = f"That is a feature; write `[{self.inventory.features[word][0]}]`."
            elif word in "–—−":
                known = ["-"]
        elif any(word == name for graph in graphs for _, name, _ in graph.each()):
            hint = "That is a refinement. Add one of its arcs, after a dot."
        self.report.unknown(what, word, span, known, hint)

    # Patterns

    @cached_property
    def any_phone(self) -> Strings:
        return frozenset((phone,) for phone in self.inventory.phones)

    def strings(self, pattern: tree.Pattern, near: SiteBuilder | None = None) -> Strings | None:
        """All the strings of a pattern."""
        term = self.term(pattern, near)
        return None if term is None else self.expand(term, pattern.span)

    def expand(self, term: Term, span: Span) -> Strings | None:
        try:
            return self.expander.expand(term)
        except algebra.Endless:
            hint = "`...` can only filter: put it after `-`, or beside `&` and a finite set."
            self.report.error("infinite", span, "this pattern has no end of strings", hint)
        except algebra.TooLarge as error:
            hint = "Use narrower classes, or divide the constituent into the parts of a unit."
            self.report.error("limit", span, str(error), hint)
        return None

    def select(self, pattern: tree.Pattern, plane: SiteBuilder) -> int | None:
        """The members of a plane that a pattern stands for."""
        term = self.term(pattern, plane)
        return None if term is None else plane.matcher.match(term)

    def term(self, pattern: tree.Pattern, near: SiteBuilder | None) -> Term | None:
        match pattern:
            case tree.Reference():
                return self._referent(pattern, near)
            case tree.Anything():
                return algebra.AnyString()
            case tree.Bundle():
                return self._holders(pattern)
            case tree.Listing(words) | tree.Literal(words) if near and near.is_prosody:
                values = {member[0]: member for member in near.members if member}
                found = [self._value(word, values, near) for word in words]
                return None if None in found else frozenset(filter(None, found))
            case tree.Listing(words):
                kept = [word for word in words if not self._is_removed(word)]
                phones = self.check_string(kept)
                return None if phones is None else frozenset((phone,) for phone in phones)
            case tree.Literal(words):
                if any(map(self._is_removed, words)):
                    return frozenset()
                string = self.check_string(words)
                if string and len(string) > algebra.LONGEST_STRING:
                    message = f"this string has over {algebra.LONGEST_STRING} phones, the limit"
                    self.report.error("limit", pattern.span, message)
                    return None
                return None if string is None else frozenset({string})
            case tree.Option(inner):
                term = self.term(inner, near)
                return None if term is None else algebra.Operation((term, algebra.EMPTY), "|")
            case tree.Sequence(patterns) | tree.Operation(patterns):
                terms = tuple(t for each in patterns if (t := self.term(each, near)) is not None)
                if len(terms) < len(patterns):
                    return None
                if isinstance(pattern, tree.Sequence):
                    return algebra.Concatenation(terms)
                return algebra.Operation(terms, pattern.operators)
        message = "this is a set of combinations, where strings of phones are needed"
        hint = "Combinations belong in a unit's arcs, in `forbid` and in `rare`."
        self.report.error("wrong-kind", pattern.span, message, hint)
        return None

    def check_string(self, words: Iterable[tree.Word]) -> String | None:
        phones = [
            None if self._is_removed(word) else check_phone(word, self.inventory, self.report)
            for word in words
        ]
        return None if None in phones else tuple(filter(None, phones))

    def _is_removed(self, word: tree.Word) -> bool:
        """A phone that a dialect removes drops quietly out of its language's patterns."""
        return (
            word.text in self.declarations.removed_phones
            and word.span.source in self.report.inherited
            and word.text not in self.inventory.phones
        )

    def _value(
        self, word: tree.Word, values: dict[str, String], plane: SiteBuilder
    ) -> String | None:
        if word.text not in values:
            self.report.unknown(f"value of `{plane.kind}` called", word.text, word.span, values)
        return values.get(word.text)

    def _holders(self, bundle: tree.Bundle) -> Strings | None:
        values = check_values(bundle, self.inventory, self.report)
        if values is None:
            return None
        key = frozenset(values)
        if key not in self._bundles:
            sets = [(self.inventory.holders[f, value], negated) for f, value, negated in values]
            wanted = [phones for phones, negated in sets if not negated]
            phones = frozenset.intersection(*wanted or [frozenset(self.inventory.phones)])
            phones = phones.difference(*(phones for phones, negated in sets if negated))
            self._bundles[key] = frozenset((phone,) for phone in phones)
        return self._bundles[key]

    def _referent(self, reference: tree.Reference, near: SiteBuilder | None) -> Strings | None:
        word, span = reference.path[0], reference.span
        if reference.path in (("any",), ("empty",)):
            return self.any_phone if word == "any" else algebra.EMPTY
        if word == "else":
            self.report.error("misplaced", span, "`else` can only be the whole pattern of an arc")
            return None
        if self.is_class(word) and len(reference.path) == 1:
            self.used.add(word)
            return self.classes.get(word)
        sites = self.shape.descend(reference.path, near)[0]
        located = None if any(site.is_unit for site in sites) else self.locate(reference, near)
        if unit := next((s for s in sites or dict(located or ()) if s.is_unit), None):
            message = f"`{unit.name}` is a unit, where strings of phones are needed"
            self.report.error("wrong-kind", span, message, "Name one of its constituents.")
            return None
        if located is None:
            return None
        for site, node in located:
            if (site, node) not in self._node_strings:
                self._node_strings[site, node] = frozenset(site.strings(node))
        first, *others = (self._node_strings[each] for each in located)
        return first.union(*others) if others else first
