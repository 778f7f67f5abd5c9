"""What each question of a file asks: which fields it is about, and which of their values."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from sylkdsl.questions.audit.layout import LabelLayout, Reading, known_layouts
from sylkdsl.questions.dialects import ANY, CAPTURES, STAR, Written, globs, regex
from sylkdsl.spec.questions import RUNS
from sylkdsl.support.errors import SylkError

Home = tuple[int, ...]

_NUMBERS = [str(number) for number in range(200)]
_MIN_FIT = 0.8


class Asked(NamedTuple):
    written: Written
    home: Home
    """The fields that it was meant for. Empty if no pattern of it can match."""
    values: frozenset[tuple[str, ...]]
    """What answers yes there."""
    form: str | None
    """For a `CQS`, the kind of number."""

    @property
    def set(self) -> frozenset[str]:
        return frozenset(value for value, *_ in self.values)


class Interpretation:
    def __init__(
        self, questions: Sequence[Written], layout: LabelLayout, sampled: bool = True
    ) -> None:
        """Unless the layout was `sampled` from real labels, its phones are not the file's."""
        self.layout = layout
        self.readings = cache(layout.readings)
        self.known = [set(each) for each in layout.seen]
        """Each field's values in the samples and in the questions."""
        for at in () if sampled else layout.offsets:
            self.known[at] &= {layout.undefined}
        homes = self._homes(questions)
        owned = [self._own(question, home) for question, home in zip(questions, homes, strict=True)]
        for at, value in (pair for own in owned for reading in own for pair in reading):
            if {STAR, ANY, *CAPTURES}.isdisjoint(value):
                self.known[at].add(value)
        self.phones = set[str]().union(*(self.known[at] for at in layout.offsets))
        centres = [self.known[at] for at, offset in layout.offsets.items() if not offset]
        self.phones -= {layout.undefined} - set[str]().union(*centres)
        self.fitting = cache(self._fitting)
        self.asked = [
            Asked(
                question,
                home,
                frozenset(v for r in own for v in product(*(self.fitting(*pair) for pair in r))),
                next((CAPTURES[c] for c in globs(question, None)[0] if c in CAPTURES), None)
                if question.numeric
                else None,
            )
            for question, home, own in zip(questions, homes, owned, strict=True)
        ]

    def _own(self, question: Written, home: Home) -> list[Reading]:
        return [
            r for glob in globs(question, None) for r in self.readings(glob) if fields(r) == home
        ]

    def _homes(self, questions: Sequence[Written]) -> list[Home]:
        """Where most of its patterns fit best; and in a tie, where the questions around it are."""
        tied = []
        for question in questions:
            votes: dict[Home, float] = defaultdict(float)
            for reading in (r for glob in globs(question, None) for r in self.readings(glob)):
                votes[fields(reading)] += min((self._suits(*pair) for pair in reading), default=0)
            tied.append([h for h, vote in votes.items() if vote == max(votes.values())] or [()])
        places: dict[Home, list[int]] = defaultdict(list)
        for number, (first, *others) in enumerate(tied):
            places[first] += [number] * (not others)
        return [
            min(homes, key=lambda h: min((abs(n - number) for n in places[h]), default=len(tied)))
            if len(homes) > 1
            else homes[0]
            for number, homes in enumerate(tied)
        ]

    def _suits(self, at: int, value: str) -> float:
        """How like the field's own values this one is."""
        form, bare = self.layout.forms[at], value.strip(STAR)
        if bare == self.layout.undefined or bare == ANY:
            return 0.9 if bare == ANY and form == "text" else 1
        numeric = bare.replace(ANY, "0").lstrip("-").isdigit() or not CAPTURES.keys().isdisjoint(
            bare
        )
        alike = bare in self.layout.seen[at] or form is None or numeric == (form != "text")
        return (1 if alike else 0.1) * (0.5 if STAR in value else 1)

    def _fitting(self, at: int, value: str) -> list[str]:
        """The values that a glob matches, among those that the field is known to hold."""
        form = self.layout.forms[at]
        known = self.known[at] | (self.phones if at in self.layout.offsets else set())
        if form in ("whole", "signed"):
            known |= {*_NUMBERS, *(f"-{n}" for n in _NUMBERS[1:] if form == "signed")}
        if {STAR, ANY, *CAPTURES}.isdisjoint(value):
            return [value] * (
                value in known or (form not in (None, "text") and RUNS[str(form)].holds(value))
            )
        return sorted(filter(re.compile(regex(value)).search, known))

    def strays(self, glob: str, home: Home) -> list[tuple[int, str]]:
        """The other fields where a pattern does match, each with such a value."""
        return [
            (reading[0][0], self.fitting(*reading[0])[0])
            for reading in self.readings(glob)
            if reading and fields(reading) != home and all(self.fitting(*each) for each in reading)
        ]

    def about_phones(self) -> Iterable[Asked]:
        return (a for a in self.asked if len(a.home) == 1 and a.home[0] in self.layout.offsets)


def fields(reading: Reading) -> Home:
    return tuple(at for at, _ in reading)


def topic(name: str) -> str:
    """A question's name without its position: `LL-Nasal`, `R_Nasal` and `Nasal_L` are `Nasal`."""
    return re.sub(r"(?i)^(?:L+|C|R+|left|right)[-_.]|[-_](?:L+|R+)$", "", name, count=1) or name


def likeliest_layout(questions: Sequence[Written]) -> LabelLayout:
    """The well-known layout in which the most kinds of pattern can match, or the shortest such."""
    examples = {re.sub(r"(?<![/\w])\w+", "0", g): g for q in questions for g in globs(q, None)}

    def fit(layout: LabelLayout) -> float:
        return sum(bool(layout.readings(examples[kind])) for kind in examples) / len(examples)

    best = max(known_layouts(), key=fit)
    if fit(best) < _MIN_FIT:
        raise SylkError("these questions fit no well-known layout. Show theirs with --labels")
    return best
