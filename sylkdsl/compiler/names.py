"""Resolving a name or a dotted path, such as `onset.plosive`, to a class or to nodes.

A *site* is one occurrence of a constituent, prosody or unit. A *node* is a set of a site's
members, as a bit set. A path is *loose* if it may start with an arc at any depth, as `plosive`
does, instead of with a site. `near` is the site whose declaration holds the path: where a name
has several meanings, the one closest to that site is taken.
"""

from collections.abc import Hashable
from typing import NamedTuple

from sylkdsl.compiler.algebra import Strings
from sylkdsl.compiler.gathering import Declarations
from sylkdsl.compiler.network.graph import DeadEnd, Graph
from sylkdsl.compiler.phonology.shape import SiteBuilder, SiteTree
from sylkdsl.compiler.report import Report
from sylkdsl.spec.inventory import Inventory
from sylkdsl.support.diagnostics import Span, respellings
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.syntax import tree

BUILT_IN_NAMES = frozenset({"any", "empty", "else"})

type Located = list[tuple[SiteBuilder, int]]
"""Sites, each with one of its nodes."""
type _Candidates = list[tuple[SiteBuilder, set[int]]]
"""Sites, each with every node that a path may mean there."""


class Missing(NamedTuple):
    """A name that stands for nothing, at least so far."""

    word: str
    awaits: Hashable
    """The event in the worklist after which it may stand for something."""
    sites: tuple[SiteBuilder, ...] = ()
    """Where it was looked for."""


class NameResolver:
    """The names of a spec. The stages add to `classes` and `arc_holders` as they go."""

    def __init__(
        self, declarations: Declarations, inventory: Inventory, shape: SiteTree, report: Report
    ) -> None:
        self.declarations = declarations
        self.inventory = inventory
        self.shape = shape
        self.report = report
        self.classes: dict[str, Strings] = {}
        """The strings of each class that has been evaluated."""
        self.arc_holders: dict[str, dict[SiteBuilder, None]] = {}
        """The sites that have an arc or refinement of each name, as an ordered set."""
        self.located: dict[tuple[Span, SiteBuilder | None], tuple[tree.Reference, Located]] = {}
        """What `locate` first gave for each path and `near`, since the worklist last finished."""

    def is_class(self, word: str) -> bool:
        """Whether a class of this name is declared, even if it has not been evaluated yet."""
        declaration = self.declarations.named(word)
        return declaration is not None and declaration.keyword == "class"

    def missing(
        self, reference: tree.Reference, near: SiteBuilder | None, loose: bool
    ) -> Missing | None:
        """What a path is waiting for, or None if it has a meaning already. Nothing is reported."""
        word = reference.path[0]
        if self.is_class(word):
            return None if word in self.classes else Missing(word, word)
        if word in BUILT_IN_NAMES:
            return None
        found = self._search(reference, near, loose)
        return found if isinstance(found, Missing) else None

    def locate(self, reference: tree.Reference, near: SiteBuilder | None = None) -> Located | None:
        """The node that a path names, in each occurrence of its constituent or unit.

        A path that names no node, or more than one, is reported and gives None.
        """
        candidates = self._search(reference, near, loose=True)
        if isinstance(candidates, Missing):
            self._report_missing(reference, candidates)
            return None
        located = [(site, node) for site, nodes in candidates for node in nodes]
        kinds = {site.kind for site, _ in candidates}
        if len(kinds) > 1 or any(len(nodes) > 1 for _, nodes in candidates):
            self.report_ambiguous(reference, located)
            return None
        self.located.setdefault((reference.span, near), (reference, located))
        return located

    def report_ambiguous(self, reference: tree.Reference, choices: Located) -> None:
        """Report a path with several meanings, and offer the full path of each."""
        paths = {site.name + site.graph.paths_to(node)[0] for site, node in choices if site.graph}
        full_paths = sorted(paths)
        span = reference.span
        message = f"`{span.text}` could mean more than one node"
        hint = f"Write {in_prose(quoted(full_paths), last='or')}."
        fixes = respellings(span.text, full_paths)
        self.report.error("ambiguous", span, message, hint, fixes=fixes)

    def _search(
        self, reference: tree.Reference, near: SiteBuilder | None, loose: bool
    ) -> _Candidates | Missing:
        """A loose path need lead somewhere in only one of its sites, and any other in all."""
        first_word = reference.path[0]
        sites, steps = self.shape.descend(reference.path, near)
        if not sites:
            steps = reference.path
            if near:
                sites = [near]
            elif loose:
                sites = list(self.arc_holders.get(first_word, ()))
        candidates: _Candidates = []
        missing = Missing(first_word, first_word)
        for site in sites:
            if site.graph is None:
                return Missing(site.kind, site.kind, (site,))
            nodes = site.graph.follow(steps, loose)
            if isinstance(nodes, DeadEnd):
                event = nodes.word if loose else (site, nodes.node, nodes.word)
                missing = Missing(nodes.word, event, (site,))
            else:
                candidates.append((site, nodes))
        if candidates and (loose or len(candidates) == len(sites)):
            return candidates
        return missing

    def _report_missing(self, reference: tree.Reference, missing: Missing) -> None:
        if any(site.graph is None or site.damaged for site in missing.sites):
            return  # It follows from an error that has been reported.
        graphs = [site.graph for site in missing.sites if site.graph]
        arcs = [arc for graph in graphs for arc in graph.words()]
        if missing.word == reference.path[0]:
            self._report_first_word(missing.word, reference.span, arcs)
            return
        what = f"node in `{missing.sites[0].name}` called" if arcs else "node"
        hint = ""
        if any(_has_refinement(graph, missing.word) for graph in graphs):
            hint = "That is a refinement. Add one of its arcs, after a dot."
        self.report.unknown(what, missing.word, reference.span, arcs, hint)

    def _report_first_word(self, word: str, span: Span, arcs: list[str]) -> None:
        """Report a path whose very first word is unknown, or of the wrong kind."""
        if self.is_class(word):
            message = f"`{word}` is a class, where a constituent, a unit or a node is needed"
            self.report.error("wrong-kind", span, message)
            return
        what = "class, constituent or node"
        if notation := self._missing_notation(word):
            lead_in, rewritten = notation
            hint = f"{lead_in} write `{rewritten}`."
            self.report.unknown(what, word, span, (), hint, fixes=respellings(word, [rewritten]))
        elif word in "–—−":
            self.report.unknown(what, word, span, ["-"])
        else:
            definitions = self.declarations.of(tree.Definition, "class")
            classes = [definition.name.text for definition in definitions]
            known = [*arcs, "any", "empty", *self.shape.words(), *classes]
            self.report.unknown(what, word, span, known)

    def _missing_notation(self, word: str) -> tuple[str, str] | None:
        """For a bare phone, value or feature: the start of a hint, and the word as a pattern."""
        inventory = self.inventory
        if word in inventory.phones or word in inventory.pauses:
            return "For the phone,", f"/{word}/"
        if word in inventory.features_by_value:
            return "For the feature value,", f"[{word}]"
        if word in inventory.features:
            return "That is a feature;", f"[{inventory.features[word][0]}]"
        return None


def _has_refinement(graph: Graph, word: str) -> bool:
    return any(word == name for _, name, _ in graph.all_refinements())
