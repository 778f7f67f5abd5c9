"""Pieces of spec text, for whatever writes a spec."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from sylkdsl.compiler.gathering import RESERVED
from sylkdsl.compiler.loader import check_text
from sylkdsl.spec.inventory import written
from sylkdsl.support.errors import SylkError

_WIDTH = 100
"""The characters in a written line. A judgement, not measured."""
_HANGING_INDENT = " " * 6
_PAUSE_KEYWORDS = frozendict(
    {"sil": "silence", "pau": "silence", "sp": "silence", "h#": "silence", "spn": "noise"}
)
"""The keyword that declares each of the usual labels for a pause, by its lower case."""
_NAME_PIECE = re.compile(r"[^\s!-/:-@\[-`{-~]+")
"""A run of characters that are neither white space nor ASCII punctuation."""
_INTEGER = re.compile(r"0|-?[1-9]\d{0,8}")
_BREAKABLE_SPACE = re.compile(r"(?<=,) | (?=[^{}]*\})")
"""A space after a comma, or inside braces."""


def is_pause(label: str) -> bool:
    """Whether a label is, in upper or lower case, one of the usual ones for silence or noise."""
    return label.lower() in _PAUSE_KEYWORDS


def plain_name(text: str) -> str:
    """Turn any text into a name that a spec can declare. Two texts may give the same name.

    >>> [plain_name(text) for text in ("C-Front Vowel", "12", "each", "?")]
    ['C_Front_Vowel', 'n12', 'each_', 'unnamed']
    """
    name = "_".join(_NAME_PIECE.findall(text)) or "unnamed"
    if name in RESERVED or name == "each":
        return f"{name}_"
    if name.isdigit():
        return f"n{name}"
    return name


def natural_order(value: str) -> list[tuple[bool, int, str]]:
    """Return a sort key that compares runs of digits as numbers.

    >>> sorted(["10", "a10", "-1", "2", "a2"], key=natural_order)
    ['a2', 'a10', '-1', '2', '10']
    """
    key = []
    for piece in re.findall(r"^-\d{1,9}|\d{1,9}|\D+", value):
        is_number = piece.lstrip("-").isdecimal()
        key.append((is_number, int(piece) if is_number else 0, piece))
    return key


def phone_set(values: Iterable[str]) -> str:
    """Write a set in braces, in the order given, with quotes around any value that needs them."""
    return "{" + " ".join(map(written, values)) + "}"


def value_set(ordered: Iterable[str]) -> str:
    """Write a set in braces, with a range for each run of three or more consecutive integers.

    >>> value_set(["x", "1", "2", "3", "5", "6"])
    '{x 1..3 5 6}'
    """
    runs: list[list[str]] = []
    for value in ordered:
        if runs and _are_consecutive(runs[-1][-1], value):
            runs[-1].append(value)
        else:
            runs.append([value])
    items = []
    for run in runs:
        if len(run) > 2:
            items.append(f"{run[0]}..{run[-1]}")
        else:
            items.extend(run)
    return phone_set(items)


def _are_consecutive(first: str, second: str) -> bool:
    if _INTEGER.fullmatch(first) and _INTEGER.fullmatch(second):
        return int(first) + 1 == int(second)
    return False


def filled(head: str, items: Iterable[str], separator: str) -> Iterator[str]:
    """Yield lines that start with `head` and hold as many items as fit. No items give no lines."""
    line: list[str] = []
    for item in items:
        if line and len(head + separator.join([*line, item])) > _WIDTH:
            yield head + separator.join(line)
            line = []
        line.append(item)
    if line:
        yield head + separator.join(line)


def wrapped(statement: str) -> Iterator[str]:
    """Yield a statement in lines, broken where the language allows: after a comma, or in braces."""
    line, *pieces = _BREAKABLE_SPACE.split(statement)
    for piece in pieces:
        if len(line) + len(piece) >= _WIDTH:
            yield line
            line = _HANGING_INDENT + piece
        else:
            line += f" {piece}"
    yield line


def phone_lines(labels: Collection[str]) -> Iterator[str]:
    """Declare labels without features: the usual pauses as silence or noise, the rest as phones."""
    by_keyword: dict[str, list[str]] = {"phone": [], "silence": [], "noise": []}
    for label in labels:
        keyword = _PAUSE_KEYWORDS.get(label.lower(), "phone")
        by_keyword[keyword].append(written(label))
    for keyword, declared in by_keyword.items():
        yield from filled(f"{keyword} ", declared, " ")


def featured_lines(phones: Mapping[str, Collection[str]]) -> Iterator[str]:
    """Declare each phone on a line of its own, with its feature values if it has any."""
    for phone, values in phones.items():
        if values:
            yield f"phone {written(phone)} [{' '.join(values)}]"
        else:
            yield f"phone {written(phone)}"


def require_valid(text: str, origin: object) -> None:
    """Raise SylkError, which blames `origin`, if the spec that was made from it has an error."""
    errors = [found for found in check_text(text).diagnostics if found.severity == "error"]
    if errors:
        first = errors[0]
        raise SylkError(f"{origin} makes no spec: {first.message} (`{first.span.text:.40}`)")
