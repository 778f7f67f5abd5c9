"""Praat's TextGrids, long and short.

Praat reads both the same way: it takes the numbers, quoted strings and `<flags>` that stand on
their own, and passes over every other word. Times are kept exactly, and gaps stay gaps.

>>> tier = filled_tier("phones", TextGrid(0.0, 1.0, []), [Interval(0.25, 1.0, "a")])
>>> parse(dumps(TextGrid(0.0, 1.0, [tier])), "a.TextGrid").tiers[0].items
[Interval(start=0.0, end=0.25, text=''), Interval(start=0.25, end=1.0, text='a')]
"""

import re
from functools import cache
from itertools import islice
from math import isfinite
from typing import NamedTuple, NoReturn

from attrs import frozen

from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import decode
from sylkdsl.support.wording import counted

_VALUE = re.compile(
    r'(?:\s++|![^\n]*+|[^\s"<\d+.-]\S*+)*+'  # skip spaces, comments and words such as `xmin =`
    r'("(?:[^"]++|"")*+"|\S++|$)'  # take a quoted string, a number or a flag, or the end
)
_TEXT_HEADER = re.compile(r'[^"]{0,100}"ooTextFile[^"]*"[^"]*"TextGrid"')
_TIER_CLASSES = "IntervalTier", "TextTier"
_BINARY = b"ooBinaryFile"
_SIGNATURES = b"ooTextFile", _BINARY, b"Praat chronological"
_SIGNATURE_WITHIN_BYTES = 200
"""Enough for the first line of a file in UTF-32."""
_MAX_SIZE_DIGITS = 12
"""No file holds so many items, and the limit keeps `int` from failing on a longer number."""
_SAVE_AS_TEXT = "In Praat, use Save > Save as text file"


class Interval(NamedTuple):
    """A label, with its start and end in seconds."""

    start: float
    end: float
    text: str


@frozen
class Tier:
    """A tier of intervals or of points, in order of time. Times are in seconds."""

    name: str
    start: float
    end: float
    items: list[Interval]
    points: bool = False
    """In a point tier each item starts and ends at its time."""


@frozen
class TextGrid:
    """Tiers, and the time that they span, in seconds."""

    start: float
    end: float
    tiers: list[Tier]


def is_textgrid(data: bytes) -> bool:
    """Whether a file starts as one of Praat's does, in any encoding."""
    start = data[:_SIGNATURE_WITHIN_BYTES].replace(b"\0", b"")
    return any(signature in start for signature in _SIGNATURES)


def from_bytes(data: bytes, name: str) -> TextGrid:
    """Decode the content of the file `name`, and `parse` it. A binary TextGrid raises SylkError."""
    if data.startswith(_BINARY):
        raise SylkError(f"{name} is one of Praat's binary files. {_SAVE_AS_TEXT}")
    return parse(decode(data, name), name)


def parse(text: str, name: str) -> TextGrid:
    """Read the text of a TextGrid, long or short, from the file `name`.

    Raises SylkError with the line, the tier and the cause of the first fault.
    """
    if not _TEXT_HEADER.match(text):
        raise SylkError(f"{name} is not a TextGrid. {_SAVE_AS_TEXT}")
    return _TextGridParser(text, name).grid()


class _TextGridParser:
    """Takes the values of a TextGrid one by one, in the order in which Praat writes them."""

    def __init__(self, text: str, name: str) -> None:
        self._text = text
        self._name = name
        self._values: list[str] = [*_VALUE.findall(text), "", ""]
        self._taken = 2  # the types of the file and of the object
        self._tier: str | None = None

    def grid(self) -> TextGrid:
        """Read the whole text. It can be called only once."""
        start = self._time()
        end = self._time()
        count = 0 if self._take() == "<absent>" else self._size()
        tiers = [self._next_tier() for _ in range(count)]
        self._tier = None
        if self._peek():
            self._take()
            self._fail(f"it has more than the {counted(count, 'tier')} that its size says")
        return TextGrid(start, end, tiers)

    def _next_tier(self) -> Tier:
        self._tier = None
        kind = self._string()
        name = self._string()
        self._tier = name
        if kind not in _TIER_CLASSES:
            self._fail(f"its class `{kind:.40}` is unknown")
        has_points = kind == "TextTier"
        start = self._time()
        end = self._time()
        items = self._items(has_points)
        return Tier(name, start, end, sorted(items, key=lambda item: item.start), has_points)

    def _items(self, has_points: bool) -> list[Interval]:
        """A tier's size, and then exactly that many intervals or points."""
        size = self._size()
        noun = "point" if has_points else "interval"
        stated = f"the {counted(size, noun)} that its size says"
        items: list[Interval] = []
        for _ in range(size):
            if self._peek()[1:-1] in _TIER_CLASSES:
                self._take()
                self._fail(f"it has only {len(items):,} of {stated}")
            first = self._time()
            last = first if has_points else self._time()
            if last < first:
                self._fail(f"an interval starts at {first} s and ends at {last} s")
            items.append(Interval(first, last, self._string()))
        if self._peek()[:1] not in ('"', ""):
            self._take()
            self._fail(f"it has more than {stated}")
        return items

    def _peek(self) -> str:
        """The next value, which is empty at the end of the text."""
        return self._values[self._taken]

    def _take(self) -> str:
        value = self._values[self._taken]
        self._taken += 1
        if not value:
            self._fail("the file ends too soon")
        return value

    def _string(self) -> str:
        value = self._take()
        if len(value) < 2 or value[0] != '"' or value[-1] != '"':
            self._fail(f"expected text in quotes, but found {value!r:.40}")
        return value[1:-1].replace('""', '"')

    def _time(self) -> float:
        value = self._take()
        try:
            time = float(value)
            if isfinite(time):
                return time
        except ValueError:
            pass
        self._fail(f"expected a time, but found {value!r:.40}")

    def _size(self) -> int:
        value = self._take()
        if not value.isdecimal() or len(value) > _MAX_SIZE_DIGITS:
            self._fail(f"expected a size, but found {value!r:.40}")
        return int(value)

    def _fail(self, cause: str) -> NoReturn:
        """Raise SylkError at the line of the value that was taken last."""
        *_, last_match = islice(_VALUE.finditer(self._text), self._taken)
        line = self._text.count("\n", 0, last_match.start(1)) + 1
        place = "" if self._tier is None else f"in the tier `{self._tier:.40}`, "
        raise SylkError(f"{self._name}:{line}: this is not a whole TextGrid: {place}{cause}")


def filled_tier(name: str, grid: TextGrid, labelled: list[Interval]) -> Tier:
    """An interval tier that spans the grid, with empty intervals in the gaps, as Praat expects.

    `labelled` must be in order of time. If it runs past the end of the grid, so does the tier.
    """
    items = []
    reached = grid.start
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
    """The text of a TextGrid in Praat's long format. `parse` reads every time back exactly."""
    rows = [_HEADER.format(grid.start, grid.end, len(grid.tiers))]
    # Most times stand in several tiers, and writing a float is the slowest step here.
    time_text = cache(str)
    for number, tier in enumerate(grid.tiers, 1):
        kind = "TextTier" if tier.points else "IntervalTier"
        noun = "points" if tier.points else "intervals"
        template = _POINT if tier.points else _INTERVAL
        name = tier.name.replace('"', '""')
        rows.append(_TIER.format(number, kind, name, tier.start, tier.end, noun, len(tier.items)))
        rows += [
            template.format(at, time_text(start), time_text(end), text.replace('"', '""'))
            for at, (start, end, text) in enumerate(tier.items, 1)
        ]
    return "".join(rows)
