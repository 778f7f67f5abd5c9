"""Drawing an SVG out of text, boxes and lines.

Lengths are in pixels, and `y` grows downwards. The sizes here and in the figures are judgements.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from sylkdsl.support.wording import width
from sylkdsl.views.pages import render

type Style = Literal["plain", "quiet", "title", "node", "leaf", "again", "open", "rare", "barred"]
"""A font or a fill, as `pages/figure.svg` defines it."""
type Anchor = Literal["start", "middle", "end"]
type TableCells = Mapping[tuple[int, int], tuple[str, Style]]
"""The text and style of each cell, by row and column. A cell that is missing is blank."""

ROW = 28
"""From one row of a figure to the next."""
TABLE_ROW = 24
"""The same in a table, whose boxes nearly touch."""
MARGIN = 8
BOX_HEIGHT = 22
_LETTER_WIDTH = 7.9
_BOX_PADDING = 12
_EXTENT_RIGHT = frozendict(start=1.1, middle=0.5, end=0.0)
"""The share of a text's width that lies right of its anchor, with a tenth to spare at `start`."""


def box_width(text: str) -> float:
    """Estimate the width of a box around some text, in any common sans-serif font."""
    return width(text) * _LETTER_WIDTH + _BOX_PADDING


class SvgCanvas:
    """A picture that grows to hold what is drawn on it. Every `y` is the middle of a row."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._boxes: list[tuple[float, float, float, Style]] = []
        self._texts: list[tuple[float, float, str, Anchor, Style]] = []
        self._right = 0.0
        self._bottom = 0.0

    def free_row(self) -> float:
        """Return the `y` at which a figure can start, clear of all that is drawn so far."""
        gap = ROW if self._bottom else 0
        return self._bottom + ROW / 2 + gap

    def text(
        self, x: float, y: float, text: str, style: Style = "plain", anchor: Anchor = "start"
    ) -> None:
        """Draw a text whose start, middle or end is at `x`."""
        self._texts.append((round(x, 1), y, text, anchor, style))
        self._right = max(self._right, x + box_width(text) * _EXTENT_RIGHT[anchor])
        self._bottom = max(self._bottom, y)

    def box(self, x: float, y: float, text: str, style: Style, size: float | None = None) -> float:
        """Draw a box from `x`, `size` wide or else to fit its text, and return its right edge."""
        if size is None:
            size = box_width(text)
        self._boxes.append((round(x, 1), y - BOX_HEIGHT / 2, round(size, 1), style))
        self.text(x + size / 2, y, text, anchor="middle")
        self._right = max(self._right, x + size)
        return x + size

    def line(self, *points: tuple[float, float]) -> None:
        """Draw a line through some points, behind every box. It does not enlarge the picture."""
        self._lines.append(" ".join(f"{x:.1f},{y:.1f}" for x, y in points))

    def table(
        self, corner: str, rows: Sequence[str], columns: Sequence[str], cells: TableCells
    ) -> None:
        """Draw a table of boxes, with headed rows and columns, below all that is drawn so far."""
        top = self.free_row()
        row_middles = [top + (row + 1) * TABLE_ROW for row in range(len(rows))]
        x = max(map(box_width, [corner, *rows]))
        self.text(x - 6, top, corner, "quiet", "end")
        for y, heading in zip(row_middles, rows, strict=True):
            self.text(x - 6, y, heading, anchor="end")
        for column, heading in enumerate(columns):
            contents = [cells.get((row, column), ("", "plain")) for row in range(len(rows))]
            size = max(box_width(heading), *(box_width(text) for text, _ in contents))
            self.text(x + size / 2, top, heading, anchor="middle")
            for y, (text, style) in zip(row_middles, contents, strict=True):
                self.box(x, y, text, style, size)
            x += size + 2

    def svg(self) -> str:
        """Return the picture as an SVG document, with all its text escaped."""
        return render(
            "figure.svg",
            lines=self._lines,
            boxes=self._boxes,
            texts=self._texts,
            width=round(self._right + MARGIN),
            height=round(self._bottom + ROW / 2 + 4),
        )
