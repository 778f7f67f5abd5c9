"""`refine rhyme by peak.member and coda.presence`: an arc for each choice of the parts' arcs."""

from itertools import product
from math import prod

from sylkdsl.compiler.network.combinations import where
from sylkdsl.compiler.network.graph import Drafted
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.scope import Scope
from sylkdsl.syntax import tree

MAX_CROSSED_ARCS = 5_000


def crossed_arcs(
    split: tree.Split, unit: SiteBuilder, scope: Scope
) -> list[tuple[SiteBuilder, dict[str, int]]]:
    """Each plane named, and the arcs of its refinement. Empty after a mistake."""
    found = []
    for name in (split.by, *split.crossed):
        sites, rest = scope.shape.descend(tuple(name.text.split(".")), unit)
        planes = [site for site in sites if unit in site.ancestors and not site.is_unit]
        if len(planes) != 1 or len(rest) != 1 or split.edge or split.arcs is not None:
            message = f"`and` joins refinements of whole constituents inside `{unit.name}`"
            hint = "For example: refine rhyme by peak.height and coda.presence"
            scope.report.error("bad-declaration", name.span, message, hint)
        elif graph := planes[0].graph:
            known = graph.refinements[graph.whole]
            if rest[0] in known:
                found.append((planes[0], known[rest[0]].arcs))
            elif not planes[0].damaged:
                scope.report.unknown(
                    f"refinement of `{planes[0].name}` called", rest[0], name.span, known
                )
    if prod(len(arcs) for _, arcs in found) > MAX_CROSSED_ARCS:
        scope.report.error(
            "limit", split.span, f"this makes over {MAX_CROSSED_ARCS:,} arcs, the limit"
        )
        return []
    return found if len(found) > len(split.crossed) else []


def crossing(split: tree.Split, unit: SiteBuilder, node: int, scope: Scope) -> Drafted | None:
    choices = [
        [(name, where(plane, members, unit)) for name, members in arcs.items()]
        for plane, arcs in crossed_arcs(split, unit, scope)
    ]
    arcs = {}
    for chosen in product(*choices):
        cells = node
        for _, each in chosen:
            cells &= each
        if cells:
            arcs[" & ".join(name for name, _ in chosen)] = cells
    return Drafted(arcs, "qualified", split.span) if choices else None
