"""One site's nodes and arcs, while refinements are still being added.

A node is a set of the site's members, held as a bit set. A refinement divides a node into arcs,
and each arc leads to the node of the members that it holds.

>>> from sylkdsl.support.diagnostics import Source
>>> span = Span(Source("my.sylk", "voice"), 0, 5)
>>> graph = Graph(0b111)
>>> arcs = {"voiced": 0b011, "voiceless": 0b100}
>>> graph.add(0b111, "voice", DraftRefinement(arcs, "plain", span))
>>> graph.follow(("voiced",), loose=False) == {0b011}
True
>>> graph.paths_to(0b100)
['.voice.voiceless']
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from sylkdsl.spec.network import Arc, Node, Refinement
from sylkdsl.support.diagnostics import Span

type Naming = Literal["plain", "qualified", "phone", "member"]
"""How arcs are named: in words that stand alone (`plosive`), in words that need their refinement
(`first_place.labial`), after a phone (`first_phone.s`), or after a whole member."""

type _Step = tuple[str, ...]
"""One step of a path: an arc's name, alone or after the name of its refinement."""


class DraftRefinement(NamedTuple):
    """A refinement while it is being compiled. `arcs` gives each arc's members as a bit set."""

    arcs: dict[str, int]
    naming: Naming
    span: Span
    """What follows `by`, without the block."""
    arc_spans: Mapping[str, Span] = frozendict()
    """Where each arc's name stands, for arcs that are written out in a block."""


class DeadEnd(NamedTuple):
    """Where a path stops: `node` has nothing called `word`."""

    node: int
    word: str


class Graph:
    """The refinements of one site. A node is its set, so two paths to one set reach one node."""

    def __init__(self, whole: int) -> None:
        self.whole = whole
        """The root node, which holds every member."""
        self.refinements: dict[int, dict[str, DraftRefinement]] = defaultdict(dict)
        """The refinements of each node, by name."""
        self._targets: dict[tuple[int | None, _Step], set[int]] = defaultdict(set)
        """The nodes that a step leads to from a node or, under None, from any node."""

    def add(self, node: int, name: str, refinement: DraftRefinement) -> None:
        """Give a node a refinement, so that paths can follow its arcs."""
        self.refinements[node][name] = refinement
        for arc, members in refinement.arcs.items():
            for start in (node, None):
                self._targets[start, (arc,)].add(members)
                self._targets[start, (name, arc)].add(members)

    def restricted(self, whole: int) -> Graph:
        """A new graph over only these members, without the arcs that this leaves empty."""
        graph = Graph(whole)
        for node, name, refinement in self.all_refinements():
            narrowed = {arc: members & whole for arc, members in refinement.arcs.items()}
            arcs = {arc: members for arc, members in narrowed.items() if members}
            if arcs:
                graph.add(node & whole, name, refinement._replace(arcs=arcs))
        return graph

    def all_refinements(self) -> Iterator[tuple[int, str, DraftRefinement]]:
        """Every refinement, with its node and its name. Those of larger nodes come first."""
        for node in sorted(self.refinements, key=lambda node: (-node.bit_count(), node)):
            for name, refinement in sorted(self.refinements[node].items()):
                yield node, name, refinement

    def follow(self, path: tuple[str, ...], loose: bool) -> set[int] | DeadEnd:
        """The nodes that a path from the root may mean. Several make the path ambiguous.

        If `loose`, its first step may be an arc at any depth.
        """
        nodes = {self.whole}
        at = 0
        while at < len(path) and len(nodes) == 1:
            (node,) = nodes
            key = self._next_step(node, path[at:], anywhere=loose and at == 0)
            if key is None:
                names_refinement = path[at] in self.refinements.get(node, ())
                if names_refinement and at + 1 < len(path):
                    return DeadEnd(node, path[at + 1])
                return DeadEnd(node, path[at])
            nodes = self._targets[key]
            _, step = key
            at += len(step)
        return nodes

    def _next_step(
        self, node: int, path: tuple[str, ...], anywhere: bool
    ) -> tuple[int | None, _Step] | None:
        """The key of the path's first step. The nearer wins, and then the longer."""
        starts = (node, None) if anywhere else (node,)
        for start in starts:
            for step in (path[:2], path[:1]):
                if (start, step) in self._targets:
                    return start, step
        return None

    def origins(self) -> dict[int, Span]:
        """Where each node is declared: at the name of its arc, or else at its refinement.

        Where several arcs lead to one node, an arc with a plain name is preferred.
        """
        refinements = [refinement for _, _, refinement in self.all_refinements()]
        refinements.sort(key=lambda refinement: refinement.naming != "plain")
        spans: dict[int, Span] = {}
        for refinement in refinements:
            for arc, members in refinement.arcs.items():
                spans.setdefault(members, refinement.arc_spans.get(arc, refinement.span))
        return spans

    def words(self) -> list[str]:
        """The names of the arcs at every depth, once each, in the order in which they came."""
        return [step[0] for start, step in self._targets if start is None and len(step) == 1]

    def paths_to(self, node: int) -> list[str]:
        """Paths to a node that name every refinement and arc, to follow the site's name."""
        paths = {self.whole: [""]}
        for parent, name, refinement in self.all_refinements():
            if parent not in paths:
                continue
            for arc, members in refinement.arcs.items():
                if members != parent:
                    path = f"{paths[parent][0]}.{name}.{_quoted_if_needed(arc)}"
                    paths.setdefault(members, []).append(path)
        return paths.get(node, [])

    def names(self, site: str) -> dict[int, str]:
        """The shortest name of each node: that with the fewest dots, and then characters.

        The root is called `site`. A node that is known only as a single member gets no name.
        """
        # Each name comes after its rank. The root's rank beats any other.
        best: dict[int, tuple[int, int, str]] = {self.whole: (-1, 0, site)}
        for parent, name, refinement in self.all_refinements():
            for arc, members in refinement.arcs.items():
                if not _gives_a_name(refinement.naming, members):
                    continue
                steps = [(arc,), (name, arc)] if refinement.naming == "plain" else [(name, arc)]
                unique = [step for step in steps if len(self._targets[None, step]) == 1]
                unique_here = [step for step in steps if len(self._targets[parent, step]) == 1]
                step = (unique or unique_here)[0]
                text = ".".join(map(_quoted_if_needed, step))
                if not unique and parent != self.whole and parent in best:
                    _, _, parent_name = best[parent]
                    text = f"{parent_name}.{text}"
                ranked = text.count("."), len(text), text
                if members not in best or ranked < best[members]:
                    best[members] = ranked
        return {members: text for members, (_, _, text) in best.items()}

    def frozen(self, site: str) -> tuple[tuple[Node, ...], tuple[Refinement, ...]]:
        """The named nodes and the refinements for the compiled network, larger nodes first."""
        nodes = [Node(name, members) for members, name in self.names(site).items()]
        nodes.sort(key=lambda node: (-node.members.bit_count(), node.name))
        refinements = []
        for node, name, refinement in self.all_refinements():
            arcs = tuple(Arc(arc, members) for arc, members in refinement.arcs.items())
            refinements.append(Refinement(name, node, arcs))
        return tuple(nodes), tuple(refinements)


def _gives_a_name(naming: Naming, members: int) -> bool:
    if naming == "plain":
        return True
    return naming != "member" and members.bit_count() > 1


def _quoted_if_needed(arc: str) -> str:
    """An arc's name as a path writes it: in quotes if it holds ASCII punctuation or a space."""
    word = arc.lstrip("+-")
    if word and all(char.isalnum() or char == "_" or not char.isascii() for char in word):
        return arc
    return '"' + arc.replace('"', '""') + '"'
