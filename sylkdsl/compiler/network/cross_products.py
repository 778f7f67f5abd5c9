"""`refine rhyme by peak.member and coda.presence`: an arc for each choice of the parts' arcs."""

from itertools import product
from math import prod

from sylkdsl.compiler.network.combinations import where
from sylkdsl.compiler.network.graph import DraftRefinement
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.scope import Scope
from sylkdsl.syntax import tree

MAX_CROSSED_ARCS = 5_000
"""Stops a product that would make checking slow. A judgement, not measured."""

type _PlaneArcs = tuple[SiteBuilder, dict[str, int]]
"""A plane, and the members of each arc of one of its refinements."""


def crossed_arcs(split: tree.Split, unit: SiteBuilder, scope: Scope) -> list[_PlaneArcs]:
    """Return each plane that `and` joins, with its refinement's arcs, or none after a mistake."""
    names = (split.by, *split.crossed)
    checked = [_check_factor(name, split, unit, scope) for name in names]
    factors = [factor for factor in checked if factor]
    if prod(len(arcs) for _, arcs in factors) > MAX_CROSSED_ARCS:
        message = f"this makes over {MAX_CROSSED_ARCS:,} arcs, the limit"
        scope.report.error("limit", split.span, message)
        return []
    return factors if len(factors) == len(names) else []


def _check_factor(
    name: tree.Word, split: tree.Split, unit: SiteBuilder, scope: Scope
) -> _PlaneArcs | None:
    """The refinement that a name such as `peak.height` stands for."""
    sites, rest = scope.shape.descend(tuple(name.text.split(".")), unit)
    planes = [site for site in sites if unit in site.ancestors and not site.is_unit]
    if len(planes) != 1 or len(rest) != 1 or split.edge or split.arcs is not None:
        message = f"`and` joins refinements of whole constituents inside `{unit.name}`"
        hint = "For example: refine rhyme by peak.height and coda.presence"
        scope.report.error("bad-declaration", name.span, message, hint)
        return None
    (plane,) = planes
    (refinement,) = rest
    if plane.graph is None:
        return None
    known = plane.graph.refinements[plane.graph.whole]
    if refinement in known:
        return plane, known[refinement].arcs
    if not plane.damaged:
        scope.report.unknown(f"refinement of `{plane.name}` called", refinement, name.span, known)
    return None


def cross_product(
    split: tree.Split, unit: SiteBuilder, node: int, scope: Scope
) -> DraftRefinement | None:
    """Divide a unit's node by several refinements at once, or return None after a mistake.

    The arcs have names such as `high & open`. Those that hold no combination are left out.
    """
    factors = []
    for plane, plane_arcs in crossed_arcs(split, unit, scope):
        factors.append([(name, where(plane, held, unit)) for name, held in plane_arcs.items()])
    if not factors:
        return None
    arcs = {}
    for choice in product(*factors):
        cells = node
        for _, arc_cells in choice:
            cells &= arc_cells
        if cells:
            arcs[" & ".join(name for name, _ in choice)] = cells
    return DraftRefinement(arcs, "qualified", split.span)
