"""What Jupyter shows for a spec, a result or lattice, and trees."""

from collections.abc import Mapping, Sequence
from typing import Any

from sylkdsl.evidence.lattice import Cell
from sylkdsl.evidence.result import Result
from sylkdsl.spec.spec import Spec
from sylkdsl.trees.forest import NONE, Forest
from sylkdsl.views.network_figures import draw_constituents
from sylkdsl.views.phone_charts import draw_chart, phones_by_kind
from sylkdsl.views.svg import MARGIN, ROW, TABLE_ROW, SvgCanvas
from sylkdsl.views.text import shortened
from sylkdsl.views.trees import tree_picture, trees_of

# Each of these is a judgement of what fits in a notebook's cell, and was not measured.
_TREES_SHOWN = 3
_CELLS_SHOWN = 8
_MAX_NAME_CHARACTERS = 60
_BAR_LEFT = 56
_BAR_WIDTH = 200
"""The pixels for a mass of 1."""


def picture(value: Any) -> str | None:
    """Return the SVG for a spec, forest, result or lattice. A result in total conflict has none."""
    if isinstance(value, Spec):
        return _spec_overview(value)
    if isinstance(value, Forest):
        return _first_trees(value)
    if isinstance(value, Result):
        return None if value.conflicting_tests else _lattice_bars(value.lattice)
    return _lattice_bars(value)


def _spec_overview(spec: Spec) -> str:
    canvas = SvgCanvas()
    for phones in phones_by_kind(spec).values():
        draw_chart(canvas, spec.inventory, phones)
    draw_constituents(canvas, spec.network)
    return canvas.svg()


def _first_trees(forest: Forest) -> str:
    trees = trees_of(forest, phones=(), state=None, spelled={})
    with_splits = [tree for tree in trees if forest.asked[tree.root] != NONE]
    shown = with_splits or trees
    return tree_picture(forest, shown[:_TREES_SHOWN], spelled={})


def _lattice_bars(lattice: Mapping[str, Sequence[Cell]]) -> str:
    canvas = SvgCanvas()
    y = ROW / 2
    for plane, cells in lattice.items():
        canvas.text(MARGIN, y, plane, "title")
        for cell in cells[:_CELLS_SHOWN]:
            y += TABLE_ROW
            canvas.text(_BAR_LEFT - 6, y, f"{cell.mass:.3f}", "quiet", "end")
            canvas.box(_BAR_LEFT, y, "", "node", max(1, _BAR_WIDTH * cell.mass))
            name = shortened(cell.name, _MAX_NAME_CHARACTERS)
            canvas.text(_BAR_LEFT + _BAR_WIDTH + MARGIN, y, name)
        y += ROW + 4
    return canvas.svg()
