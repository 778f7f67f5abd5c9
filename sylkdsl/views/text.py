"""Measuring and aligning text that holds combining marks and wide characters."""

import unicodedata
from collections.abc import Sequence

EMPTY = "∅"
"""How the member without phones is shown."""


def width(text: str) -> int:
    """How many columns a terminal gives it."""
    if text.isascii():
        return len(text)
    return sum(
        0
        if unicodedata.category(c) in ("Mn", "Me", "Cf")
        else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def inert(text: str) -> str:
    """Text with its control characters made visible, so that a file cannot drive the terminal."""
    return text.translate(_PICTURES)


_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\n\t"} | dict.fromkeys(
    range(127, 160), 0xFFFD
)


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return [
        (
            indent + "  ".join(c + " " * (w - width(c)) for c, w in zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
