"""What the names in a checked spec stand for and where they are defined, for editors and atlases.

The index holds whatever could be worked out, so it is of use even while the spec has errors.
"""

from collections.abc import Mapping

from attrs import field, frozen

from sylkdsl.compiler.algebra import Strings
from sylkdsl.compiler.names import BUILT_IN_NAMES, Located
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.inventory import Inventory
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree


@frozen(eq=False)
class SpecIndex:
    """A read-only view of a finished check. Asking it a question changes nothing.

    Nodes and patterns are looked up on demand, because an editor checks at every keystroke and
    asks about one place at most.
    """

    _scope: Scope = field(repr=False)

    @property
    def inventory(self) -> Inventory:
        """The features, phones, pauses and aliases."""
        return self._scope.inventory

    def classes_holding(self, phone: str) -> list[str]:
        """The names of the classes that hold the phone as a string of one."""
        return [name for name, strings in self._scope.classes.items() if (phone,) in strings]

    def declaration(self, name: str) -> tree.Declaration | None:
        """The class, constituent, unit or prosody of this name, after any overrides."""
        return self._scope.declarations.named(name)

    def keywords_by_name(self, *kinds: type[tree.Declaration]) -> dict[str, str]:
        """Each name that is declared by one of these kinds of declaration, with its keyword."""
        keywords = {}
        for kind in kinds:
            for declaration in self._scope.declarations.of(kind):
                if declaration.keyword != "group":  # A group has no name.
                    keywords[declaration.name.text] = declaration.keyword
        return keywords

    def arc_names(self, site_name: str) -> list[str]:
        """The arcs at every depth of a constituent, prosody or unit. A name may be repeated."""
        graphs = [site.graph for site in self._scope.shape.find(site_name) if site.graph]
        return [arc for graph in graphs for arc in graph.words()]

    def members(self, pattern: tree.Pattern) -> Strings | None:
        """The strings of a pattern, or None if it has a mistake or stands for combinations."""
        if isinstance(pattern, tree.Reference):
            located = self._locate(pattern)
            if located and not any(site.is_unit for site, _ in located):
                return frozenset(string for site, node in located for string in site.strings(node))
        return self._scope.scratch_copy().strings(pattern)

    def node_definition(self, reference: tree.Reference) -> Span | None:
        """Where the node that a path names is declared, or None if no refinement declares it."""
        for site, node in self._locate(reference):
            if site.graph and (span := site.graph.origins().get(node)):
                return span
        return None

    def node_definitions(self) -> Mapping[tuple[str, int], Span]:
        """Where every node is declared, by its site's name and its members as a bit set."""
        spans = {}
        for site in self._scope.shape.sites:
            if site.graph and site.declaration:
                for node, span in site.graph.origins().items():
                    spans[site.name, node] = span
                spans[site.name, site.graph.whole] = site.declaration.name.span
        return spans

    def _locate(self, reference: tree.Reference) -> Located:
        """The nodes as the compiler found them at that place, or else as seen from outside."""
        first_word = reference.path[0]
        if self._scope.is_class(first_word) or first_word in BUILT_IN_NAMES:
            return []
        for (span, _), (_, located) in self._scope.located.items():
            if span == reference.span:
                return located
        return self._scope.scratch_copy().locate(reference) or []
