"""Evaluating patterns: from a syntax tree to a term of the algebra, and on to its strings.

A method that returns None has met a mistake. It has reported that mistake, unless it follows from
an earlier one, so the caller need only give up.
"""

from collections.abc import Iterable
from functools import cached_property

from sylkdsl.compiler import algebra
from sylkdsl.compiler.algebra import Strings, Term
from sylkdsl.compiler.gathering import Declarations
from sylkdsl.compiler.names import NameResolver
from sylkdsl.compiler.phonology.shape import SiteBuilder, SiteTree
from sylkdsl.compiler.phonology.sounds import check_phone, check_values
from sylkdsl.compiler.report import Report
from sylkdsl.spec.inventory import Inventory, String
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree


class Scope(NameResolver):
    """The names of a spec and the meaning of patterns over them. Every stage works in one."""

    def __init__(
        self, declarations: Declarations, inventory: Inventory, shape: SiteTree, report: Report
    ) -> None:
        super().__init__(declarations, inventory, shape, report)
        self.expander = algebra.Expander()
        self.used: set[str] = set()
        """The classes that some pattern has named."""
        self._bundle_cache: dict[frozenset[tuple[str, str, bool]], Strings] = {}
        self._node_cache: dict[tuple[SiteBuilder, int], Strings] = {}

    def scratch_copy(self) -> Scope:
        """A scope with the same names, in which to evaluate a pattern without changing this one."""
        report = Report()
        report.inherited = self.report.inherited
        copy = Scope(self.declarations, self.inventory, self.shape, report)
        copy.classes = self.classes
        copy.arc_holders = self.arc_holders
        return copy

    @cached_property
    def any_phone(self) -> Strings:
        """What `any` stands for: each phone as a string of one, and no silence or noise."""
        return _singletons(self.inventory.phones)

    def strings(self, pattern: tree.Pattern, near: SiteBuilder | None = None) -> Strings | None:
        """All the strings of a pattern. Endless or oversized patterns are mistakes."""
        term = self.term(pattern, near)
        if term is None:
            return None
        return self.expand(term, pattern.span)

    def expand(self, term: Term, span: Span) -> Strings | None:
        """All the strings of a term. If they are endless or too many, `span` is blamed."""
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
        """The members of a plane that match a pattern, as a bit set. The pattern may be endless."""
        term = self.term(pattern, plane)
        if term is None:
            return None
        return plane.matcher.match(term)

    def term(self, pattern: tree.Pattern, near: SiteBuilder | None) -> Term | None:
        """The pattern with its names, phones and features looked up, but not yet expanded."""
        match pattern:
            case tree.Reference():
                return self._reference(pattern, near)
            case tree.Anything():
                return algebra.AnyString()
            case tree.Bundle():
                return self._bundle(pattern)
            case tree.Listing(words) | tree.Literal(words) if near and near.is_prosody:
                return self._prosody_values(words, near)
            case tree.Listing(words):
                phones = self.check_string(word for word in words if not self._is_removed(word))
                return None if phones is None else _singletons(phones)
            case tree.Literal():
                return self._literal(pattern)
            case tree.Option(inner):
                term = self.term(inner, near)
                return None if term is None else algebra.SetOperation((term, algebra.EMPTY), "|")
            case tree.Sequence(patterns):
                terms = self._terms(patterns, near)
                return None if terms is None else algebra.Concatenation(terms)
            case tree.Operation(patterns, operators):
                terms = self._terms(patterns, near)
                return None if terms is None else algebra.SetOperation(terms, operators)
        message = "this is a set of combinations, where strings of phones are needed"
        hint = "Combinations belong in a unit's arcs, in `forbid` and in `rare`."
        self.report.error("wrong-kind", pattern.span, message, hint)
        return None

    def check_string(self, words: Iterable[tree.Word]) -> String | None:
        """The phones that the words spell, with aliases resolved.

        Every unknown phone is reported. One that a dialect has removed gives None in silence.
        """
        phones: list[str | None] = []
        for word in words:
            if self._is_removed(word):
                phones.append(None)
            else:
                phones.append(check_phone(word, self.inventory, self.report))
        if None in phones:
            return None
        return tuple(phone for phone in phones if phone)

    def _terms(
        self, patterns: tuple[tree.Pattern, ...], near: SiteBuilder | None
    ) -> tuple[Term, ...] | None:
        """Every pattern is looked up, even after a mistake, so that all mistakes are reported."""
        results = [self.term(pattern, near) for pattern in patterns]
        terms = tuple(term for term in results if term is not None)
        return terms if len(terms) == len(patterns) else None

    def _is_removed(self, word: tree.Word) -> bool:
        """Whether a dialect has removed this phone from the language in whose file it stands."""
        return (
            word.text in self.declarations.removed_phones
            and word.span.source in self.report.inherited
            and word.text not in self.inventory.phones
        )

    def _literal(self, literal: tree.Literal) -> Strings | None:
        if any(self._is_removed(word) for word in literal.phones):
            return frozenset()
        string = self.check_string(literal.phones)
        if string is None:
            return None
        if len(string) > algebra.MAX_STRING_LENGTH:
            message = f"this string has over {algebra.MAX_STRING_LENGTH} phones, the limit"
            self.report.error("limit", literal.span, message)
            return None
        return frozenset({string})

    def _prosody_values(self, words: tuple[tree.Word, ...], prosody: SiteBuilder) -> Strings | None:
        members = {member[0]: member for member in prosody.members if member}
        unknown = [word for word in words if word.text not in members]
        for word in unknown:
            self.report.unknown(f"value of `{prosody.kind}` called", word.text, word.span, members)
        if unknown:
            return None
        return frozenset(members[word.text] for word in words)

    def _bundle(self, bundle: tree.Bundle) -> Strings | None:
        """The phones that have all the plain values in the brackets, and no negated one."""
        values = check_values(bundle, self.inventory, self.report)
        if values is None:
            return None
        key = frozenset(values)
        if key not in self._bundle_cache:
            holders = self.inventory.holders
            wanted = [holders[feature, value] for feature, value, negated in values if not negated]
            barred = [holders[feature, value] for feature, value, negated in values if negated]
            phones = frozenset.intersection(*wanted) if wanted else frozenset(self.inventory.phones)
            self._bundle_cache[key] = _singletons(phones.difference(*barred))
        return self._bundle_cache[key]

    def _reference(self, reference: tree.Reference, near: SiteBuilder | None) -> Strings | None:
        word = reference.path[0]
        if reference.path == ("any",):
            return self.any_phone
        if reference.path == ("empty",):
            return algebra.EMPTY
        if word == "else":
            message = "`else` can only be the whole pattern of an arc"
            self.report.error("misplaced", reference.span, message)
            return None
        if self.is_class(word) and len(reference.path) == 1:
            self.used.add(word)
            return self.classes.get(word)

        named_sites, _ = self.shape.descend(reference.path, near)
        if not self._verify_no_unit(named_sites, reference.span):
            return None
        located = self.locate(reference, near)
        if located is None:
            return None
        # A path that starts with an arc names no site, so only now is its site known.
        if not self._verify_no_unit([site for site, _ in located], reference.span):
            return None
        first, *others = [self._node_strings(site, node) for site, node in located]
        return first.union(*others) if others else first

    def _verify_no_unit(self, sites: list[SiteBuilder], span: Span) -> bool:
        for site in sites:
            if site.is_unit:
                message = f"`{site.name}` is a unit, where strings of phones are needed"
                self.report.error("wrong-kind", span, message, "Name one of its constituents.")
                return False
        return True

    def _node_strings(self, site: SiteBuilder, node: int) -> Strings:
        if (site, node) not in self._node_cache:
            self._node_cache[site, node] = frozenset(site.strings(node))
        return self._node_cache[site, node]


def _singletons(phones: Iterable[str]) -> Strings:
    return frozenset((phone,) for phone in phones)
