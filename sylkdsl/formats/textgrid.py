"""Praat's TextGrids, long and short.

Praat reads both the same way: it takes the numbers, quoted strings and `<flags>` that stand on
their own, and passes over every other word. Times are kept exactly, and gaps stay gaps.
"""

import re
from collections.abc import Iterator
from functools import cache
from math import isfinite
from typing import NamedTuple

from attrs import frozen

from sylkdsl.errors import SylkError

_VALUE = re.compile(r'(?:\s++|![^\n]*+|[^\s"<\d+.-]\S*+)*+("(?:[^"]++|"")*+"|\S++|$)')


class Interval(NamedTuple):
    start: float
    end: float
    text: str


@frozen
class Tier:
    name: str
    start: float
    end: float
    items: list[Interval]
    points: bool = False
    """In a point tier each item starts and ends at its time."""


@frozen
class TextGrid:
    start: float
    end: float
    tiers: list[Tier]


def is_textgrid(text: str) -> bool:
    return "ooTextFile" in text[:100] or "Praat chronological" in text[:100]


def parse(text: str, name: str) -> TextGrid:
    values = iter(_VALUE.findall(text))
    try:
        if not _string(values).startswith("ooTextFile") or _string(values) != "TextGrid":
            raise SylkError(f"{name} is not a TextGrid. In Praat, use Save > Save as text file")
        start, end = _number(values), _number(values)
        count = 0 if next(values) == "<absent>" else int(next(values))
        grid = TextGrid(start, end, [_tier(values) for _ in range(count)])
        if next(values, ""):
            raise ValueError("it holds more than its sizes say")
    except (StopIteration, ValueError) as error:
        cause = (
            "it ends too soon" if isinstance(error, StopIteration) or "''" in str(error) else error
        )
        raise SylkError(f"{name} is not a whole TextGrid: {cause}") from None
    return grid


def _tier(values: Iterator[str]) -> Tier:
    kind, name = _string(values), _string(values)
    if kind not in ("IntervalTier", "TextTier"):
        raise ValueError(f"the tier `{name}` is of the unknown class `{kind}`")
    start, end, points = _number(values), _number(values), kind == "TextTier"
    items = []
    for _ in range(int(next(values))):
        first = _number(values)
        last = first if points else _number(values)
        if last < first:
            raise ValueError(f"an interval of `{name}` starts at {first} s and ends at {last} s")
        items.append(Interval(first, last, _string(values)))
    return Tier(name, start, end, sorted(items, key=lambda item: item.start), points)


def _string(values: Iterator[str]) -> str:
    value = next(values)
    if len(value) < 2 or value[0] != '"' or value[-1] != '"':
        raise ValueError(f"expected text in quotes, but found {value!r:.40}")
    return value[1:-1].replace('""', '"')


def _number(values: Iterator[str]) -> float:
    value = next(values)
    try:
        if isfinite(number := float(value)):
            return number
    except ValueError:
        pass
    raise ValueError(f"expected a time, but found {value!r:.40}")


def filled_tier(name: str, grid: TextGrid, labelled: list[Interval]) -> Tier:
    """A tier as Praat expects one, with empty intervals between the labelled ones."""
    items, reached = [], grid.start
    for interval in labelled:
        if interval.start > reached:
            items.append(Interval(reached, interval.start, ""))
        items.append(interval)
        reached = interval.end
    if reached < grid.end:
        items.append(Interval(reached, grid.end, ""))
    return Tier(name, grid.start, max(grid.end, reached), items)


_HEADER = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = {}
xmax = {}
tiers? <exists>
size = {}
item []:
"""
_TIER = """    item [{}]:
        class = "{}"
        name = "{}"
        xmin = {}
        xmax = {}
        {}: size = {}
"""
_INTERVAL = """        intervals [{0}]:
            xmin = {1}
            xmax = {2}
            text = "{3}"
"""
_POINT = """        points [{0}]:
            number = {1}
            mark = "{3}"
"""


def dumps(grid: TextGrid) -> str:
    """The long format."""
    rows = [_HEADER.format(grid.start, grid.end, len(grid.tiers))]
    # Most times stand in several tiers, and writing a float is the dearest step here.
    written = cache(str)
    for number, tier in enumerate(grid.tiers, 1):
        kind, items, form = (
            ("TextTier", "points", _POINT)
            if tier.points
            else ("IntervalTier", "intervals", _INTERVAL)
        )
        name = tier.name.replace('"', '""')
        rows.append(_TIER.format(number, kind, name, tier.start, tier.end, items, len(tier.items)))
        rows += [
            form.format(at, written(start), written(end), text.replace('"', '""'))
            for at, (start, end, text) in enumerate(tier.items, 1)
        ]
    return "".join(rows)
