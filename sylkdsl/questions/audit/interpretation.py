"""What each question of a file asks: which fields it is about, and which of their values."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from sylkdsl.questions.audit.layout import LabelLayout, PatternMatch, known_layouts
from sylkdsl.questions.dialects import (
    ANY,
    CAPTURES,
    STAR,
    WrittenQuestion,
    globs,
    has_capture,
    regex,
)
from sylkdsl.spec.questions import RUNS
from sylkdsl.support.errors import SylkError
from sylkdsl.support.messages import Setting, advice

LABELS = Setting("--labels", "labels")

type FieldIndices = tuple[int, ...]

_WILDCARDS = frozenset({STAR, ANY, *CAPTURES})

# Each of these is a judgement, not measured.
_NUMBERS = tuple(str(number) for number in range(200))
"""The numbers that a glob such as `1?` is tried on, besides those in the samples."""
_MIN_LAYOUT_FIT = 0.8
"""The share of the kinds of pattern that must be able to match in a well-known layout."""
_VOTE_FOR_ANY_LETTER = 0.9
"""A lone `?` usually stands for a digit, so a field of text gets a little less than a full vote."""
_VOTE_FOR_WRONG_FORM = 0.1
"""For a number in a field of text, or text in a field of numbers."""
_SHARE_FOR_PART_OF_A_VALUE = 0.5


class InterpretedQuestion(NamedTuple):
    """A question, with what it was found to ask."""

    written: WrittenQuestion
    fields: FieldIndices
    """The fields that it was meant for. Empty if no pattern of it can match."""
    values: frozenset[tuple[str, ...]]
    """Each combination of those fields' values that answers yes."""
    form: str | None
    """For a `CQS`, the kind of number."""

    @property
    def first_values(self) -> frozenset[str]:
        """The values of its first field that can answer yes."""
        return frozenset(value for value, *_ in self.values)


class Interpretation:
    """The questions of a file, each placed in a layout.

    Unless the layout was `sampled` from real labels, its phones are not taken for the file's.
    """

    def __init__(
        self, questions: Sequence[WrittenQuestion], layout: LabelLayout, sampled: bool = True
    ) -> None:
        self.layout = layout
        self.placements = cache(layout.placements)
        """The layout's `placements`, with its answers remembered."""
        self._matching_values = cache(self._find_matching_values)

        all_placements = [self._placements_of(question) for question in questions]
        targets = self._target_fields(all_placements)
        on_target = [
            [placement for placement in placements if fields_of(placement) == target]
            for placements, target in zip(all_placements, targets, strict=True)
        ]
        self.known = self._known_values(on_target, sampled)
        """Each field's values in the samples and in the questions."""
        self.phones = self._known_phones()
        """The values of all the fields of phones."""
        self.asked = [
            InterpretedQuestion(
                question, target, self._yes_values(placements), _number_form(question)
            )
            for question, target, placements in zip(questions, targets, on_target, strict=True)
        ]
        """One for each question, in the file's order."""

    def _placements_of(self, question: WrittenQuestion) -> list[PatternMatch]:
        return [placement for glob in globs(question, None) for placement in self.placements(glob)]

    def _target_fields(self, all_placements: Sequence[list[PatternMatch]]) -> list[FieldIndices]:
        """Where each question fits best; and in a tie, where the nearest certain question is."""
        all_candidates = [self._best_fields(placements) for placements in all_placements]
        certain: dict[FieldIndices, list[int]] = defaultdict(list)
        for number, candidates in enumerate(all_candidates):
            if len(candidates) == 1:
                certain[candidates[0]].append(number)

        def distance(fields: FieldIndices, number: int) -> int:
            distances = (abs(other - number) for other in certain[fields])
            return min(distances, default=len(all_candidates))

        targets = []
        for number, candidates in enumerate(all_candidates):
            if len(candidates) == 1:
                targets.append(candidates[0])
            else:
                distances = [distance(fields, number) for fields in candidates]
                targets.append(candidates[distances.index(min(distances))])
        return targets

    def _best_fields(self, placements: list[PatternMatch]) -> list[FieldIndices]:
        """The fields with the most votes from one question's placements, and any that tie."""
        if not placements:
            return [()]
        votes: dict[FieldIndices, float] = defaultdict(float)
        for placement in placements:
            field_votes = (self._vote(field, value) for field, value in placement)
            votes[fields_of(placement)] += min(field_votes, default=0)
        most = max(votes.values())
        return [fields for fields, vote in votes.items() if vote == most]

    def _vote(self, field: int, value: str) -> float:
        """How like the field's sampled values this glob is, up to 1."""
        form = self.layout.forms[field]
        bare = value.strip(STAR)
        if bare == ANY:
            return _VOTE_FOR_ANY_LETTER if form == "text" else 1
        if bare == self.layout.undefined:
            return 1
        is_number = bare.replace(ANY, "0").lstrip("-").isdigit() or has_capture(bare)
        has_right_form = form is None or is_number == (form != "text")
        vote = 1 if has_right_form or bare in self.layout.seen[field] else _VOTE_FOR_WRONG_FORM
        return vote * _SHARE_FOR_PART_OF_A_VALUE if STAR in value else vote

    def _known_values(
        self, on_target: Sequence[list[PatternMatch]], sampled: bool
    ) -> list[set[str]]:
        known = [set(values) for values in self.layout.seen]
        if not sampled:
            for field in self.layout.offsets:
                known[field] &= {self.layout.undefined}
        for placements in on_target:
            for placement in placements:
                for field, value in placement:
                    if _WILDCARDS.isdisjoint(value):
                        known[field].add(value)
        return known

    def _known_phones(self) -> set[str]:
        """The mark for an undefined value is a phone too only if it stands at the centre."""
        phones: set[str] = set()
        for field, offset in self.layout.offsets.items():
            if offset == 0:
                phones |= self.known[field]
            else:
                phones |= self.known[field] - {self.layout.undefined}
        return phones

    def _yes_values(self, placements: list[PatternMatch]) -> frozenset[tuple[str, ...]]:
        combinations: set[tuple[str, ...]] = set()
        for placement in placements:
            choices = [self._matching_values(field, value) for field, value in placement]
            combinations.update(product(*choices))
        return frozenset(combinations)

    def _find_matching_values(self, field: int, value: str) -> list[str]:
        """The values that a glob matches, in order, among those that the field is known to hold."""
        form = self.layout.forms[field]
        known = set(self.known[field])
        if field in self.layout.offsets:
            known |= self.phones
        if form in ("whole", "signed"):
            known.update(_NUMBERS)
        if form == "signed":
            known.update(f"-{number}" for number in _NUMBERS[1:])
        if not _WILDCARDS.isdisjoint(value):
            return sorted(filter(re.compile(regex(value)).search, known))
        is_number = form is not None and form != "text" and RUNS[form].holds(value)
        return [value] if value in known or is_number else []

    def stray_match(self, glob: str, target: FieldIndices) -> tuple[int, str] | None:
        """The leftmost other field where a glob does match, with a value that it matches there."""
        for placement in self.placements(glob):
            if not placement or fields_of(placement) == target:
                continue
            values = [self._matching_values(field, value) for field, value in placement]
            if all(values):
                return fields_of(placement)[0], values[0][0]
        return None

    def about_phones(self) -> list[InterpretedQuestion]:
        """The questions about just one field, which is a field of phones."""
        return [
            asked
            for asked in self.asked
            if len(asked.fields) == 1 and asked.fields[0] in self.layout.offsets
        ]


def _number_form(question: WrittenQuestion) -> str | None:
    if not question.numeric:
        return None
    glob = globs(question, None)[0]
    return next((CAPTURES[character] for character in glob if character in CAPTURES), None)


def fields_of(placement: PatternMatch) -> FieldIndices:
    """The fields whose values a placement looks at."""
    return tuple(field for field, _ in placement)


def topic(name: str) -> str:
    """A question's name without its position: `LL-Nasal`, `R_Nasal` and `Nasal_L` are `Nasal`."""
    return re.sub(r"(?i)^(?:L+|C|R+|left|right)[-_.]|[-_](?:L+|R+)$", "", name, count=1) or name


def likeliest_layout(questions: Sequence[WrittenQuestion]) -> LabelLayout:
    """The well-known layout in which the most kinds of pattern can match, or the shortest such.

    Patterns are of one kind if they differ only in values. Raises `SylkError` if too few match.
    """
    example_of_kind = {}
    for question in questions:
        for glob in globs(question, None):
            kind = re.sub(r"(?<![/\w])\w+", "0", glob)
            example_of_kind[kind] = glob
    examples = example_of_kind.values()

    def fit(layout: LabelLayout) -> float:
        return sum(bool(layout.placements(glob)) for glob in examples) / len(examples)

    best = max(known_layouts(), key=fit)
    if fit(best) < _MIN_LAYOUT_FIT:
        raise SylkError(
            advice(t"these questions fit no well-known layout. Show theirs with {LABELS}")
        )
    return best
