"""One site's nodes and arcs, while refinements are still being added."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sylkdsl.spec.network import Arc, Node, Refinement
from sylkdsl.support.diagnostics import Span

Naming = Literal["plain", "qualified", "phone", "member"]
"""How arcs are named: in words that stand alone (`plosive`), in words that need their refinement
(`first_place.labial`), after a phone (`first_phone.s`), or after a whole member."""


class Drafted(NamedTuple):
    arcs: dict[str, int]
    naming: Naming
    span: Span


class Dead(NamedTuple):
    """Where a path stops: `node` has nothing called `word`."""

    node: int
    word: str


class Graph:
    """A node is its set, so two paths to one set reach one node."""

    def __init__(self, whole: int) -> None:
        self.whole = whole
        self.refinements: dict[int, dict[str, Drafted]] = defaultdict(dict)
        self._steps: dict[tuple[int | None, tuple[str, ...]], set[int]] = defaultdict(set)

    def add(self, node: int, name: str, refinement: Drafted) -> None:
        self.refinements[node][name] = refinement
        for arc, members in refinement.arcs.items():
            for start in (node, None):
                self._steps[start, (arc,)].add(members)
                self._steps[start, (name, arc)].add(members)

    def restricted(self, whole: int) -> Graph:
        graph = Graph(whole)
        for node, name, refinement in self.each():
            arcs = {
                arc: kept for arc, members in refinement.arcs.items() if (kept := members & whole)
            }
            if arcs:
                graph.add(node & whole, name, refinement._replace(arcs=arcs))
        return graph

    def each(self) -> Iterator[tuple[int, str, Drafted]]:
        """Every refinement, those of larger nodes first."""
        for node in sorted(self.refinements, key=lambda node: (-node.bit_count(), node)):
            for name, refinement in sorted(self.refinements[node].items()):
                yield node, name, refinement

    def follow(self, path: tuple[str, ...], loose: bool) -> set[int] | Dead:
        """The nodes that a path may mean. If `loose`, its first step may be an arc at any depth."""
        nodes, at = {self.whole}, 0
        while at < len(path) and len(nodes) == 1:
            (node,) = nodes
            starts = (node, None) if loose and at == 0 else (node,)
            tries = [(start, path[at : at + length]) for start in starts for length in (2, 1)]
            step = next((step for step in tries if step in self._steps), None)
            if step is None:
                qualified = path[at] in self.refinements.get(node, ()) and at + 1 < len(path)
                return Dead(node, path[at + qualified])
            nodes, at = self._steps[step], at + len(step[1])
        return nodes

    def origins(self) -> dict[int, Span]:
        """Where each node is first declared: at its arc, or else its refinement."""
        found: dict[int, Span] = {}
        for _, _, (arcs, naming, span) in sorted(self.each(), key=lambda e: e[2].naming != "plain"):
            block = span.source.text[span.end : span.end + 4_000] if naming == "plain" else ""
            for arc, members in arcs.items():
                named = block.lstrip()[:1] == "{" and re.search(
                    rf"\b{re.escape(arc)}(?= *=)", block
                )
                at = span.end + named.start() if named else None
                found.setdefault(
                    members, span if at is None else Span(span.source, at, at + len(arc))
                )
        return found

    def words(self) -> list[str]:
        return [step[0] for start, step in self._steps if start is None and len(step) == 1]

    def paths_to(self, node: int) -> list[str]:
        """Paths that name every step, for telling nodes of the same name apart."""
        paths = {self.whole: [""]}
        for parent, name, refinement in self.each():
            for arc, members in refinement.arcs.items():
                if parent in paths and members != parent:
                    paths.setdefault(members, []).append(f"{paths[parent][0]}.{name}.{_step(arc)}")
        return paths.get(node, [])

    def names(self, site: str) -> dict[int, str]:
        """The shortest name for each node. A node known only as a single member gets none."""
        best: dict[int, tuple[int, int, str]] = {self.whole: (-1, 0, site)}
        for parent, name, (arcs, naming, _) in self.each():
            for arc, members in arcs.items():
                if naming == "plain" or (naming != "member" and members.bit_count() > 1):
                    steps = [(arc,), (name, arc)][naming != "plain" :]
                    alone = [step for step in steps if len(self._steps[None, step]) == 1]
                    here = [step for step in steps if len(self._steps[parent, step]) == 1]
                    text = ".".join(map(_step, (alone or here)[0]))
                    if not alone and parent != self.whole and parent in best:
                        text = f"{best[parent][2]}.{text}"
                    offer = text.count("."), len(text), text
                    best[members] = min(best.get(members, offer), offer)
        return {members: offer[2] for members, offer in best.items()}

    def frozen(self, site: str) -> tuple[tuple[Node, ...], tuple[Refinement, ...]]:
        nodes = [Node(name, members) for members, name in self.names(site).items()]
        refinements = tuple(
            Refinement(name, node, tuple(Arc(*arc) for arc in refinement.arcs.items()))
            for node, name, refinement in self.each()
        )
        return tuple(sorted(nodes, key=lambda n: (-n.members.bit_count(), n.name))), refinements


def _step(arc: str) -> str:
    plain = all(c.isalnum() or c == "_" or not c.isascii() for c in arc.lstrip("+-") or " ")
    return arc if plain else '"' + arc.replace('"', '""') + '"'
