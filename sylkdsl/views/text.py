"""Measuring and aligning text that holds combining marks and wide characters."""

from collections.abc import Sequence

from sylkdsl.support.wording import width

EMPTY = "∅"
"""How the member without phones is shown."""


def inert(text: str) -> str:
    """Text with its control characters made visible, so that a file cannot drive the terminal."""
    return text.translate(_PICTURES)


_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\n\t"} | dict.fromkeys(
    range(127, 160), 0xFFFD
)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return [
        (
            indent + "  ".join(c + " " * (w - width(c)) for c, w in zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
