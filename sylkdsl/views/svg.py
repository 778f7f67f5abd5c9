"""Drawing an SVG out of text, boxes and lines."""

from typing import Literal

from sylkdsl.support.wording import width
from sylkdsl.views.pages import render

Style = Literal["plain", "quiet", "title", "node", "leaf", "again", "open", "rare", "barred"]

ROW = 28
_LETTER, _PADDING, _HEIGHT = 7.9, 12, 22


def across(text: str) -> float:
    """The width of a box around some text, in any common sans-serif font."""
    return width(text) * _LETTER + _PADDING


class SvgCanvas:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._boxes: list[tuple[float, float, float, Style]] = []
        self._texts: list[tuple[float, float, str, str, Style]] = []
        self.right = self.bottom = 0.0

    def text(
        self, x: float, y: float, text: str, style: Style = "plain", anchor: str = "start"
    ) -> None:
        """`y` is the middle of the row."""
        self._texts.append((round(x, 1), y, text, anchor, style))
        self.right = max(
            self.right, x + across(text) * {"start": 1.1, "middle": 0.5, "end": 0}[anchor]
        )
        self.bottom = max(self.bottom, y)

    def box(self, x: float, y: float, text: str, style: Style, size: float | None = None) -> float:
        """Gives its right edge."""
        size = across(text) if size is None else size
        self._boxes.append((round(x, 1), y - _HEIGHT / 2, round(size, 1), style))
        self.text(x + size / 2, y, text, anchor="middle")
        self.right = max(self.right, x + size)
        return x + size

    def line(self, *points: tuple[float, float]) -> None:
        self._lines.append(" ".join(f"{x:.1f},{y:.1f}" for x, y in points))

    def svg(self) -> str:
        size = round(self.right + 8), round(self.bottom + ROW / 2 + 4)
        return render(
            "scene.svg", lines=self._lines, boxes=self._boxes, texts=self._texts, size=size
        )
