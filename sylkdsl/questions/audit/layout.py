"""A label's fields, as some sample labels show them; and the fields that a pattern can match."""

import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from attrs import frozen

from sylkdsl.questions.dialects import ANY, CAPTURES, STAR
from sylkdsl.spec.questions import RUNS
from sylkdsl.support.errors import SylkError

Reading = tuple[tuple[int, str], ...]
"""One way for a pattern to match: fields, and a glob for the value of each."""

_DELIMITER = re.compile(rf"/[A-Z]+:|(?!(?<=\d)/\d)[{re.escape(string.punctuation)}]")
_UNDEFINED = ("xx", "x")
_MAX_READINGS = 200
_MAX_FIELDS = 500
_LABELS_AT_ONCE = 1_000


@frozen(slots=False)
class LabelLayout:
    delimiters: tuple[str, ...]
    seen: tuple[frozenset[str], ...]
    """Each field's values in the samples."""
    source: str

    @cached_property
    def undefined(self) -> str:
        return max(_UNDEFINED[::-1], key=lambda mark: sum(mark in each for each in self.seen))

    @cached_property
    def offsets(self) -> dict[int, int]:
        """The fields of phones, which every layout writes `LL^L-C+R=RR`."""
        pairs = [*zip(self.delimiters, self.delimiters[1:], strict=False)]
        centres = (
            at
            for both in (("-", "+"), ("-", ""), ("", "+"), ("", ""))
            for at, p in enumerate(pairs)
            if p == both
        )
        if (centre := next(centres, None)) is None:
            return {}
        found = {centre: 0}
        for step, marks in ((-1, "-^"), (1, "+=")):
            for far, mark in enumerate(marks, 1):
                if not 0 <= (at := centre + step * far) < len(pairs) or pairs[at][step < 0] != mark:
                    break
                found[at] = step * far
        return dict(sorted(found.items()))

    @cached_property
    def names(self) -> list[str]:
        """As HTS's documents number them: `H2` is the second field after `/H:`."""
        names, block, count = [], "P", 0
        for at, delimiter in enumerate(self.delimiters[:-1]):
            opened = re.search(r"/([A-Z]+):", delimiter)
            block, count = (opened[1], 1) if opened else (block, count + 1)
            offset = self.offsets.get(at)
            names.append(
                f"{block}{count}" if offset is None else "L" * -offset or "R" * offset or "C"
            )
        return names

    @cached_property
    def forms(self) -> list[str | None]:
        """The kind of number in each field, `text`, or None if the samples leave it undefined."""

        def form(values: frozenset[str]) -> str | None:
            if any(re.match(r"0\d", value) for value in values):
                return "text"  # codes, such as 02 and 0A
            fits = (name for name, run in RUNS.items() if all(map(run.holds, values)))
            return next(fits, "text") if values else None

        return [
            "text" if at in self.offsets else form(values - {self.undefined})
            for at, values in enumerate(self.seen)
        ]

    def readings(self, glob: str) -> list[Reading]:
        """Samples show only some values. So if no field is known to hold values like the pattern's,
        any value will do that has its field's delimiters around it."""
        pieces = glob.split(STAR)
        strict, loose = (islice(self._from(pieces, 0, 0, e), _MAX_READINGS) for e in (False, True))
        return [*dict.fromkeys(strict)] or [*dict.fromkeys(loose)]

    def _from(self, pieces: list[str], number: int, first: int, loose: bool) -> Iterator[Reading]:
        """The readings of a piece and those after it, starting no earlier than some field."""
        piece, at_start, at_end = pieces[number], number == 0, number == len(pieces) - 1
        if not piece and len(pieces) > 1:
            yield from [()] if at_end else self._from(pieces, number + 1, first, loose)
            return
        for at in [0] if at_start else range(first, len(self.delimiters)):
            delimiter = self.delimiters[at]
            tails = [delimiter] if at_start else [delimiter[n:] for n in range(len(delimiter) + 1)]
            for tail in (tail for tail in tails if piece.startswith(tail)):
                inside = STAR * (not tail and not at_start)
                for reading, reached in self._along(inside + piece[len(tail) :], at, at_end, loose):
                    rests = [()] if at_end else self._from(pieces, number + 1, reached, loose)
                    yield from (reading + rest for rest in rests)
                    # Where only a delimiter is matched, its first place leaves the most room.
                    if not reading:
                        return

    def _along(
        self, text: str, at: int, at_end: bool, loose: bool
    ) -> Iterator[tuple[Reading, int]]:
        """Text that starts with a field's value: its readings, and the field that each ends in."""
        if not text or at == len(self.seen):
            yield from [((), at)] * (not text and (not at_end or at == len(self.seen)))
            return
        closing = self.delimiters[at + 1]
        for cut in range(1 + text.startswith(STAR), len(text) + 1):
            value, rest = text[:cut], text[cut:]
            if rest.startswith(closing) if closing else not rest and at_end:
                if self._holds(at, value) or (loose and {STAR, *CAPTURES}.isdisjoint(value)):
                    for more, reached in self._along(rest[len(closing) :], at + 1, at_end, loose):
                        yield ((at, value), *more), reached
                    return
            elif not at_end and closing.startswith(rest) and self._holds(at, value):
                yield ((at, value + STAR * (not rest)),), at + 1

    def _holds(self, at: int, value: str) -> bool:
        form = self.forms[at]
        if value in self.seen[at] or _DELIMITER.search(value):
            return value in self.seen[at]
        if not CAPTURES.keys().isdisjoint(value):
            return at not in self.offsets
        tries = {value.replace(STAR, "").replace(ANY, each) for each in "0x"}
        return (
            form in (None, "text")
            or self.undefined in tries
            or any(map(RUNS[str(form)].holds, tries))
        )


def infer_layout(labels: Sequence[str], source: str) -> tuple[LabelLayout, list[str]]:
    """The layout, and the labels that do not fit it.

    Values such as `L-H%` add punctuation, so the delimiters are the fewest that most labels have.
    """
    distinct = list(dict.fromkeys(labels))
    skeletons = Counter(tuple(_DELIMITER.findall(label)) for label in distinct)

    def holders(skeleton: tuple[str, ...]) -> int:
        return sum(count for other, count in skeletons.items() if _within(skeleton, other))

    usual = len(skeletons.most_common(1)[0][0])
    fewest = max((s for s, _ in skeletons.most_common(30) if len(s) >= 0.8 * usual), key=holders)
    if len(fewest) > _MAX_FIELDS:
        raise SylkError(f"these labels have over {_MAX_FIELDS} fields, the limit")
    sample = next(label for label in distinct if tuple(_DELIMITER.findall(label)) == fewest)
    delimiters = [""]
    for value, mark in zip(_DELIMITER.split(sample), [*fewest, ""], strict=True):
        delimiters += [""] * bool(value)
        delimiters[-1] += mark
    first, *inner, last = map(re.escape, delimiters) if len(delimiters) > 1 else ("", "")
    form = re.compile(first + "".join(f"(?>(.+?){each})" for each in inner) + f"(.+){last}")
    seen, misfits = [set[str]() for _ in range(form.groups)], []
    for at in range(0, len(distinct), _LABELS_AT_ONCE):
        parsed = {each: form.fullmatch(each) for each in distinct[at : at + _LABELS_AT_ONCE]}
        columns = zip(*(found.groups() for found in parsed.values() if found), strict=True)
        for values, column in zip(seen, columns, strict=False):
            values.update(column)
        misfits += [label for label, found in parsed.items() if not found]
    if not seen[0] or len(seen) != len(delimiters) - 1:
        raise SylkError("these labels have no fields")
    return LabelLayout(tuple(delimiters), tuple(map(frozenset, seen)), source), misfits


def _within(part: Sequence[str], whole: Sequence[str]) -> bool:
    rest = iter(whole)
    return all(each in rest for each in part)


@cache
def known_layouts() -> list[LabelLayout]:
    blocks = Path(__file__).with_name("layouts.txt").read_text("utf-8").split("\n\n")[1:]
    return [infer_layout(rows, name[2:])[0] for name, *rows in map(str.splitlines, blocks)]
