"""A label's fields, as some sample labels show them; and the fields that a pattern can match.

>>> layout, misfits = infer_layout(["s-a+t/A:1", "a-t+s/A:2"], "my layout")
>>> layout.delimiters, layout.names
(('', '-', '+', '/A:', ''), ['L', 'C', 'R', 'A1'])
>>> layout.placements(f"{STAR}-t+{STAR}")
[((1, 't'),)]
"""

import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import batched, islice, pairwise
from pathlib import Path

from attrs import frozen

from sylkdsl.questions.dialects import ANY, STAR, has_capture
from sylkdsl.spec.questions import RUNS
from sylkdsl.support.errors import SylkError

type PatternMatch = tuple[tuple[int, str], ...]
"""One way for a pattern to match: the index of each field, with a glob for its value."""

_DELIMITER = re.compile(rf"/[A-Z]+:|(?!(?<=\d)/\d)[{re.escape(string.punctuation)}]")
"""The start of a block, such as `/A:`, or any punctuation but the stroke of a metre like `4/4`."""
_UNDEFINED_MARKS = ("x", "xx")
"""HTS's English labels use the first, and Open JTalk's the second."""
_CENTRE_DELIMITERS = (("-", "+"), ("-", ""), ("", "+"), ("", ""))
"""Around the centre phone of a triphone, a left or a right biphone, and a monophone."""

# Each of these is a judgement, not measured.
_MAX_PLACEMENTS = 200
_MAX_FIELDS = 500
_LABELS_AT_ONCE = 1_000
_MAX_SKELETONS_TRIED = 30
_MIN_SHARE_OF_DELIMITERS = 0.8
"""A label with less than this share of the usual number of delimiters is taken for damaged."""


@frozen(slots=False)
class LabelLayout:
    """The fields of some full-context labels. A field is known by its index, from the left."""

    delimiters: tuple[str, ...]
    """The text before each field, and after the last."""
    seen: tuple[frozenset[str], ...]
    """Each field's values in the samples."""
    source: str
    """What messages call the layout."""

    @cached_property
    def undefined(self) -> str:
        """What a field holds where it has no meaning: `x`, or `xx` if more fields hold that."""
        return max(_UNDEFINED_MARKS, key=lambda mark: sum(mark in values for values in self.seen))

    @cached_property
    def offsets(self) -> dict[int, int]:
        """Each field of phones, with its distance from the centre, from left to right.

        Every layout writes them `LL^L-C+R=RR`, or some part of that.
        """
        around = list(pairwise(self.delimiters))
        centres = [around.index(pair) for pair in _CENTRE_DELIMITERS if pair in around]
        if not centres:
            return {}
        centre = centres[0]
        offsets = {centre: 0}
        for offset, closing in ((-1, "-"), (-2, "^")):
            field = centre + offset
            if field < 0 or self.delimiters[field + 1] != closing:
                break
            offsets[field] = offset
        for offset, opening in ((1, "+"), (2, "=")):
            field = centre + offset
            if field >= len(around) or self.delimiters[field] != opening:
                break
            offsets[field] = offset
        return dict(sorted(offsets.items()))

    @cached_property
    def names(self) -> list[str]:
        """Each field's name, as HTS's documents number them: `H2` is the second after `/H:`."""
        names = []
        block = "P"
        number = 0
        for field, delimiter in enumerate(self.delimiters[:-1]):
            if new_block := re.search(r"/([A-Z]+):", delimiter):
                block = new_block[1]
                number = 0
            number += 1
            if field in self.offsets:
                names.append(_position_name(self.offsets[field]))
            else:
                names.append(f"{block}{number}")
        return names

    @cached_property
    def forms(self) -> list[str | None]:
        """Each field's form of number in `RUNS`, or `text`, or None if it is never defined."""
        return [
            "text" if field in self.offsets else _form_of(values - {self.undefined})
            for field, values in enumerate(self.seen)
        ]

    def placements(self, glob: str) -> list[PatternMatch]:
        """The ways in which a glob can match a label, from left to right.

        Samples show only some values. So if no field is known to hold values like the glob's, any
        value will do that has its field's delimiters around it.
        """
        pieces = glob.split(STAR)
        placements = self._first_placements(pieces, loose=False)
        return placements or self._first_placements(pieces, loose=True)

    def _first_placements(self, pieces: list[str], loose: bool) -> list[PatternMatch]:
        placements = self._place_pieces(pieces, 0, 0, loose)
        return list(dict.fromkeys(islice(placements, _MAX_PLACEMENTS)))

    def _place_pieces(
        self, pieces: list[str], number: int, first_field: int, loose: bool
    ) -> Iterator[PatternMatch]:
        """Place a piece of a glob and those after it, starting no earlier than some field."""
        if number == len(pieces):
            yield ()
            return
        piece = pieces[number]
        if not piece and len(pieces) > 1:
            yield from self._place_pieces(pieces, number + 1, first_field, loose)
            return
        at_end = number == len(pieces) - 1
        for field, text in self._starts_of(piece, number == 0, first_field):
            for placement, next_field in self._place_values(text, field, at_end, loose):
                for rest in self._place_pieces(pieces, number + 1, next_field, loose):
                    yield placement + rest
                # Where only a delimiter is matched, its first place leaves the most room.
                if not placement:
                    return

    def _starts_of(self, piece: str, at_start: bool, first_field: int) -> Iterator[tuple[int, str]]:
        """Each field where a piece can start, and its text from that field's value onwards."""
        if at_start:
            if piece.startswith(self.delimiters[0]):
                yield 0, piece.removeprefix(self.delimiters[0])
            return
        # After a star, it can start anywhere in a delimiter, or else inside the value.
        for field in range(first_field, len(self.delimiters)):
            delimiter = self.delimiters[field]
            for skipped in range(len(delimiter)):
                if piece.startswith(delimiter[skipped:]):
                    yield field, piece[len(delimiter) - skipped :]
            yield field, STAR + piece

    def _place_values(
        self, text: str, field: int, at_end: bool, loose: bool
    ) -> Iterator[tuple[PatternMatch, int]]:
        """Place text that starts with a field's value, and give the field where each way ends.

        With `at_end`, the text must reach the end of the label.
        """
        past_last_field = field == len(self.seen)
        if not text or past_last_field:
            if not text and (past_last_field or not at_end):
                yield (), field
            return
        closing = self.delimiters[field + 1]
        shortest = 2 if text.startswith(STAR) else 1
        for cut in range(shortest, len(text) + 1):
            value = text[:cut]
            rest = text[cut:]
            is_closed = rest.startswith(closing) if closing else at_end and not rest
            if is_closed:
                is_literal = STAR not in value and not has_capture(value)
                if self._can_hold(field, value) or (loose and is_literal):
                    rest = rest.removeprefix(closing)
                    for more, next_field in self._place_values(rest, field + 1, at_end, loose):
                        yield ((field, value), *more), next_field
                    return
            elif not at_end and closing.startswith(rest) and self._can_hold(field, value):
                # The text stops inside the closing delimiter, or else inside the value.
                glob = value if rest else value + STAR
                yield ((field, glob),), field + 1

    def _can_hold(self, field: int, value: str) -> bool:
        """Whether a value, which may be a glob, is like those that the samples show in a field."""
        if value in self.seen[field]:
            return True
        if _DELIMITER.search(value):
            return False
        if has_capture(value):
            return field not in self.offsets
        form = self.forms[field]
        if form is None or form == "text":
            return True
        bare = value.replace(STAR, "")
        examples = (bare.replace(ANY, "0"), bare.replace(ANY, "x"))
        return self.undefined in examples or any(map(RUNS[form].holds, examples))


def _position_name(offset: int) -> str:
    if offset < 0:
        return "L" * -offset
    return "R" * offset if offset else "C"


def _form_of(values: frozenset[str]) -> str | None:
    if not values:
        return None
    if any(re.match(r"0\d", value) for value in values):
        return "text"  # codes, such as 02 and 0A
    for form, run in RUNS.items():
        if all(map(run.holds, values)):
            return form
    return "text"


def infer_layout(labels: Sequence[str], source: str) -> tuple[LabelLayout, list[str]]:
    """The layout of one label or more, and the different labels that do not fit it.

    `source` is what messages will call it. Raises `SylkError` for no fields, or too many.
    """
    distinct = list(dict.fromkeys(labels))
    delimiters = _infer_delimiters(distinct)
    fields_regex = _fields_regex(delimiters)
    seen = [set[str]() for _ in range(fields_regex.groups)]
    misfits = []
    for batch in batched(distinct, _LABELS_AT_ONCE, strict=False):
        rows = []
        for label in batch:
            if found := fields_regex.fullmatch(label):
                rows.append(found.groups())
            else:
                misfits.append(label)
        for values, column in zip(seen, zip(*rows, strict=True), strict=False):
            values.update(column)
    if not seen[0] or len(seen) != len(delimiters) - 1:
        raise SylkError("these labels have no fields")
    return LabelLayout(tuple(delimiters), tuple(map(frozenset, seen)), source), misfits


def _infer_delimiters(labels: Sequence[str]) -> list[str]:
    """Values such as `L-H%` add punctuation, so the delimiters are the fewest that most have."""
    counts = Counter(map(_skeleton, labels))

    def labels_holding(skeleton: tuple[str, ...]) -> int:
        return sum(count for other, count in counts.items() if _is_subsequence(skeleton, other))

    commonest = [skeleton for skeleton, _ in counts.most_common(_MAX_SKELETONS_TRIED)]
    min_length = _MIN_SHARE_OF_DELIMITERS * len(commonest[0])
    candidates = [skeleton for skeleton in commonest if len(skeleton) >= min_length]
    best = max(candidates, key=labels_holding)
    if len(best) > _MAX_FIELDS:
        raise SylkError(f"these labels have over {_MAX_FIELDS} fields, the limit")
    sample = next(label for label in labels if _skeleton(label) == best)
    # Marks with no value between them make one delimiter.
    delimiters = [""]
    for value, mark in zip(_DELIMITER.split(sample), [*best, ""], strict=True):
        if value:
            delimiters.append("")
        delimiters[-1] += mark
    return delimiters


def _skeleton(label: str) -> tuple[str, ...]:
    return tuple(_DELIMITER.findall(label))


def _is_subsequence(part: Sequence[str], whole: Sequence[str]) -> bool:
    remaining = iter(whole)
    return all(mark in remaining for mark in part)


def _fields_regex(delimiters: Sequence[str]) -> re.Pattern[str]:
    """A group for each field, which ends at the first place where its delimiter stands."""
    if len(delimiters) == 1:
        return re.compile("(.+)")
    first, *inner, last = map(re.escape, delimiters)
    inner_fields = "".join(f"(?>(.+?){delimiter})" for delimiter in inner)
    return re.compile(f"{first}{inner_fields}(.+){last}")


@cache
def known_layouts() -> list[LabelLayout]:
    """The well-known layouts of layouts.txt, in its order, which starts with the triphone."""
    text = Path(__file__).with_name("layouts.txt").read_text("utf-8")
    _, *blocks = text.split("\n\n")
    layouts = []
    for block in blocks:
        heading, *labels = block.splitlines()
        layout, _ = infer_layout(labels, heading.removeprefix("# "))
        layouts.append(layout)
    return layouts
