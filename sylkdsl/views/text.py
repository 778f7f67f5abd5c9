"""Measuring and aligning text that holds combining marks and wide characters."""

from collections.abc import Sequence

from sylkdsl.support.wording import width

EMPTY = "∅"
"""How the member without phones is shown."""

_CONTROL_PICTURES = 0x2400
"""Where Unicode's block of visible signs for the ASCII control characters starts."""
_VISIBLE_CONTROLS = str.maketrans(
    {code: _CONTROL_PICTURES + code for code in range(32) if chr(code) not in "\n\t"}
    | dict.fromkeys(range(127, 160), ord("\N{REPLACEMENT CHARACTER}"))
)


def escape_controls(text: str) -> str:
    """Make control characters visible, so that a file's text cannot drive the terminal.

    Tabs and line feeds are kept.
    """
    return text.translate(_VISIBLE_CONTROLS)


def shortened(text: str, most: int) -> str:
    """Cut a text to at most `most` characters, of which the last is then an ellipsis."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Return a line for each row, with the columns aligned left. The rows must be equally long.

    >>> table([("onset", "0.9"), ("coda", "0.1")])
    ['onset  0.9', 'coda   0.1']
    """
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [padded(cell, columns) for cell, columns in zip(row, widths, strict=True)]
        line = indent + "  ".join(cells)
        lines.append(line.rstrip())
    return lines


def padded(text: str, columns: int) -> str:
    """Add spaces after a text until it fills at least this many columns of a terminal."""
    return text + " " * (columns - width(text))
