r"""Names as HTK reads and writes them, in every one of its formats.

A name may stand in single or double quotes. A backslash goes before a quote or a backslash, and
before the octal code of a byte. Any other backslash is the name's own, as in X-SAMPA's `r\`.

>>> [unquoted(field) for field in split_fields(r'''0 1 r\\ "it is" \312\203''')]
['0', '1', 'r\\', 'it is', 'ʃ']
"""

import os
import re

from sylkdsl.support.wording import normalise

_QUOTES = "\"'"
_FIELD = re.compile(r""""(?:[^"\\]|\\.)+"(?!\S)|'(?:[^'\\]|\\.)+'(?!\S)|\S+""")
_ESCAPE = re.compile(rb"""\\(?:([0-3][0-7]{2})|([\\'"]))""")


def split_fields(line: str) -> list[str]:
    """The fields of a line, as written. Spaces inside quotes do not divide."""
    if '"' not in line and "'" not in line:
        return line.split()
    return _FIELD.findall(line)


def unquoted(field: str) -> str:
    """The name that a field stands for. Octal codes that are not UTF-8 stay as they are."""
    if len(field) > 2 and field[0] == field[-1] and field[0] in _QUOTES:
        field = field[1:-1]
    if "\\" not in field:
        return field
    return normalise(_ESCAPE.sub(_escaped_byte, field.encode()).decode(errors="backslashreplace"))


def _escaped_byte(found: re.Match[bytes]) -> bytes:
    octal, character = found.groups()
    return bytes([int(octal, 8)]) if octal else character


def escaped(name: str) -> str:
    """The field that HTK reads as this name."""
    return re.sub(r"""[\\'"\s\udc80-\udcff]""", _escape, name)


def _escape(found: re.Match[str]) -> str:
    if found[0] in f"\\{_QUOTES}":
        return f"\\{found[0]}"
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(found[0]))
