"""Pieces of spec text, for whatever writes a spec."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby

from sylkdsl.compiler.gathering import RESERVED
from sylkdsl.spec.inventory import written

WIDTH = 100
PAUSES = {"sil": "silence", "pau": "silence", "sp": "silence", "h#": "silence", "spn": "noise"}
"""What the usual labels for pauses are, in any case."""


def plain_name(text: str) -> str:
    """A name as a spec can hold it."""
    name = "_".join(re.findall(r"[^\s!-/:-@\[-`{-~]+", text)) or "unnamed"
    return (
        f"{name}_" if name in RESERVED or name == "each" else f"n{name}" if name.isdigit() else name
    )


def natural_order(value: str) -> list[tuple[bool, int, str]]:
    pieces = re.findall(r"^-\d{1,9}|\d{1,9}|\D+", value)
    return [(is_number := p.lstrip("-").isdecimal(), int(p) if is_number else 0, p) for p in pieces]


def phone_set(values: Iterable[str]) -> str:
    return f"{{{' '.join(map(written, values))}}}"


def value_set(ordered: Iterable[str]) -> str:
    """With runs of numbers as `1..7`."""

    def step(pair: tuple[int, str]) -> object:
        return int(pair[1]) - pair[0] if re.fullmatch(r"0|-?[1-9]\d{0,8}", pair[1]) else pair

    runs = ([value for _, value in run] for _, run in groupby(enumerate(ordered), step))
    return phone_set(v for r in runs for v in ([f"{r[0]}..{r[-1]}"] if len(r) > 2 else r))


def filled(head: str, items: Iterable[str], separator: str) -> Iterator[str]:
    """Items in lines that fit, each of which starts with the heading."""
    line: list[str] = []
    for item in items:
        if line and len(head + separator.join([*line, item])) > WIDTH:
            yield head + separator.join(line)
            line = []
        line.append(item)
    yield from [head + separator.join(line)] * bool(line)


def wrapped(line: str) -> Iterator[str]:
    """Broken where the language allows: after a comma, or inside braces."""
    first, *pieces = re.split(r"(?<=,) | (?=[^{}]*\})", line)
    for piece in pieces:
        if len(first) + len(piece) >= WIDTH:
            yield first
            first = "     "
        first += f" {piece}"
    yield first


def phone_lines(labels: Collection[str]) -> Iterator[str]:
    for keyword in ("phone", "silence", "noise"):
        kind = (label for label in labels if PAUSES.get(label.lower(), "phone") == keyword)
        yield from filled(f"{keyword} ", map(written, kind), " ")


def featured_lines(phones: Mapping[str, Iterable[str]]) -> list[str]:
    """Each phone with its feature values."""
    return [
        f"phone {written(phone)} [{' '.join(values)}]".removesuffix(" []")
        for phone, values in phones.items()
    ]
