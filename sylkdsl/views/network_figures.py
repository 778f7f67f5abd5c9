"""Figures of a spec's network: the tree of its constituents, and the refinements of each site."""

from collections import defaultdict
from typing import NamedTuple

from sylkdsl.spec.network import Network, Plane, Unit
from sylkdsl.views.svg import BOX_HEIGHT, MARGIN, ROW, Style, SvgCanvas, box_width
from sylkdsl.views.text import EMPTY

# Each of these is a judgement of what stays legible, and was not measured.
_LEVEL_HEIGHT = 50
"""Pixels from a unit down to its parts."""
_MIN_PLANE_WIDTH = 76
_WRAP_AT = 900
"""The `x` at which a row of arcs continues on the next row."""
_MIN_ROW_WIDTH = 300
"""The pixels that a row of arcs may take, however far it is indented."""
_MAX_ARCS = 300
"""Further arcs of a refinement are not shown."""
_MAX_DEPTH = 30
_FEW_ARCS = 12
"""A refinement with more, such as one by member, is shown after the others of its node."""


def constituent_tree(network: Network) -> str:
    """Return the SVG of `draw_constituents`."""
    canvas = SvgCanvas()
    draw_constituents(canvas, network)
    return canvas.svg()


def draw_constituents(canvas: SvgCanvas, network: Network) -> None:
    """Draw the units above their parts, and under each plane the number of its members."""
    next_left = float(MARGIN)

    def draw_plane(plane: Plane, y: float) -> float:
        nonlocal next_left
        name = f"{plane.name}?" if () in plane.members else plane.name
        style: Style = "again" if plane.prosody else "leaf"
        right = canvas.box(next_left, y, name, style, max(box_width(name), _MIN_PLANE_WIDTH))
        middle = (next_left + right) / 2
        canvas.text(middle, y + BOX_HEIGHT, f"{plane.size:,}", "quiet", "middle")
        next_left = right + 2 * MARGIN
        return middle

    def draw_site(site: Plane | Unit, y: float) -> float:
        """Draw a site and all below it, and return the `x` of its middle."""
        if isinstance(site, Plane):
            return draw_plane(site, y)
        # A unit without a name only holds the topmost sites together, and is not drawn.
        parts_y = y + _LEVEL_HEIGHT if site.name else y
        part_middles = [draw_site(network.sites[part], parts_y) for part in site.parts]
        middle = sum(part_middles) / max(len(part_middles), 1)
        if site.name:
            for x in part_middles:
                canvas.line((middle, y + BOX_HEIGHT / 2), (x, parts_y - BOX_HEIGHT / 2))
            canvas.box(max(2, middle - box_width(site.name) / 2), y, site.name, "node")
        return middle

    draw_site(network.top, canvas.free_row())


class Branch(NamedTuple):
    """A node in the tree that a site's network unfolds into."""

    name: str
    node: int
    """The bit set of its members."""
    refinements: list[tuple[str, list[Branch]]]
    """The name of each of its refinements, with a branch for each arc."""
    is_repeat: bool
    """Whether another path reached this node first, so that its refinements are shown there."""


def unfolded(site: Plane | Unit) -> Branch:
    """Turn a site's network, in which paths may meet, into a tree with each refinement once."""
    not_yet_shown = defaultdict(list)
    for refinement in sorted(site.refinements, key=lambda found: len(found.arcs) > _FEW_ARCS):
        not_yet_shown[refinement.node].append(refinement)
    refined_nodes = set(not_yet_shown)

    def unfold(name: str, node: int, depth: int) -> Branch:
        refinements = []
        if depth < _MAX_DEPTH:
            for refinement in not_yet_shown.pop(node, []):
                arcs = refinement.arcs[:_MAX_ARCS]
                branches = [unfold(arc.name or EMPTY, arc.members, depth + 1) for arc in arcs]
                refinements.append((refinement.name, branches))
        return Branch(name, node, refinements, is_repeat=node in refined_nodes and not refinements)

    return unfold(site.name, site.whole, 0)


def network_graph(site: Plane | Unit) -> str:
    """Return the SVG of a site's refinements, as an indented tree."""
    canvas = SvgCanvas()
    _draw_branch(canvas, unfolded(site), MARGIN, ROW / 2)
    return canvas.svg()


def _draw_branch(canvas: SvgCanvas, branch: Branch, x: float, top: float) -> float:
    """Draw a node with its refinements under it, and return the `y` of the next free row."""
    canvas.box(x, top, branch.name, "node")
    y = top + ROW
    for name, arcs in branch.refinements:
        caption = f"by {name}"
        canvas.line((x + 10, top + BOX_HEIGHT / 2), (x + 10, y), (x + 20, y))
        canvas.text(x + 24, y, caption, "quiet")
        leaves = [arc for arc in arcs if not arc.refinements]
        last_leaf_y = _draw_leaves(canvas, leaves, x + 24 + box_width(caption), y)
        y = last_leaf_y + ROW
        for arc in arcs:
            if arc.refinements:
                canvas.line((x + 34, last_leaf_y + 8), (x + 34, y), (x + 46, y))
                y = _draw_branch(canvas, arc, x + 46, y)
    return y


def _draw_leaves(canvas: SvgCanvas, leaves: list[Branch], left: float, y: float) -> float:
    """Draw arcs side by side in as many rows as they need, and return the `y` of the last row."""
    right = max(_WRAP_AT, left + _MIN_ROW_WIDTH)
    x = left
    for leaf in leaves:
        if x + box_width(leaf.name) > right:
            x = left
            y += ROW
        x = canvas.box(x, y, leaf.name, "again" if leaf.is_repeat else "leaf") + 4
    return y
