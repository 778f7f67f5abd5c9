"""Wildcard patterns that are proved to match one field of a label, and no other.

No tool knows about fields: a pattern matches wherever its text recurs. So each is run over every
label that the layout can hold. If the two delimiters around its field let it match anywhere else,
as `*=x@*` does in HTS's labels, it is given a third (`*/H:*=x@*`), and at worst all of them.
"""

import re
import string
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

from sylkdsl.questions.language import Language, Values
from sylkdsl.questions.symbols import Symbols
from sylkdsl.spec.questions import RUNS, Label, QuestionSet, Run
from sylkdsl.support import bits
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import in_prose, quoted

MAX_PATTERNS = 20_000
"""In one compound question, which needs a pattern for each choice of values."""

_FIELD = "\0"


class Clash(SylkError):
    """No pattern can single out a field."""


class Patterned(NamedTuple):
    name: str
    patterns: list[str]


def punctuation(delimiters: Sequence[str]) -> frozenset[str]:
    return frozenset("".join(delimiters)).intersection(string.punctuation)


class Patterns:
    def __init__(self, delimiters: Sequence[str], fields: Mapping[str, Values]) -> None:
        self._delimiters = delimiters
        self._names = list(fields)
        self._language = Language(delimiters, list(fields.values()))
        self._pieces = cache(self._written)
        self._clashes = cache(self._clashing)
        self.matching = cache(self._matching)

    def _matching(self, places: tuple[int, ...], values: tuple[str | Run, ...]) -> str:
        """The shortest pattern that is true just where these fields hold these values."""
        for written in self._candidates(places):
            pieces = self._pieces(places, written)
            strays = self._clashes(places, pieces, values)
            if not strays:
                texts = [each if isinstance(each, str) else each.capture for each in values]
                return "".join(map(str.__add__, pieces, [*texts, ""], strict=False))
        what = in_prose([f"`{each}`" if isinstance(each, str) else "a number" for each in values])
        own, others = (quoted(self._names[at] for at in each) for each in (places, sorted(strays)))
        raise Clash(
            f"no pattern can match {what} in {in_prose(own)} alone: it also matches at "
            f"{in_prose(others)}, whose values can hold the label's delimiters. Change those"
        )

    def _candidates(self, places: tuple[int, ...]) -> Iterator[frozenset[int]]:
        """Which delimiters to write. Long ones are the likeliest to stand only once."""
        yield (own := frozenset(at + side for at in places for side in (0, 1)))
        others = [at for at in range(1, len(self._names)) if at not in own]
        others.sort(key=lambda at: (len(self._delimiters[at]) == 1, abs(at - places[0] - 0.5)))
        yield from (own | {at} for at in others)
        earlier, later = ([at for at in others if (at < places[0]) == s] for s in (True, False))
        yield from (own | {*pair} for pair in product(earlier[:6], later[:6]))
        yield own | {0, *others, len(self._names)}

    def _written(self, places: tuple[int, ...], written: frozenset[int]) -> tuple[str, ...]:
        """The text before each of the fields, and after the last."""
        texts = [
            (delimiter if at in written else "*")
            + ("" if at == len(self._names) else _FIELD if at in places else "*")
            for at, delimiter in enumerate(self._delimiters)
        ]
        return tuple(re.sub(r"\*+", "*", "".join(texts)).split(_FIELD))

    def _clashing(
        self, places: tuple[int, ...], pieces: tuple[str, ...], values: tuple[str | Run, ...]
    ) -> set[int]:
        """The other fields where a value could be matched. Its fellows are taken as any text."""
        language, found = self._language, set()
        for number, (at, value) in enumerate(zip(places, values, strict=True)):
            opening, closing = self._delimiters[at : at + 2]
            before = "*".join(pieces[: number + 1]).removesuffix(opening)
            after = "*".join(pieces[number + 1 :]).removeprefix(closing)
            starts, own = language.follow(1, before), 1 << language.entries[at]
            for origins, expected in ((starts & ~own, 0), (own, 1 << language.starts[at + 1])):
                inside = language.follow(origins, opening)
                if isinstance(value, str):
                    inside = language.follow(inside, value)
                else:
                    inside = language.follow_run(inside, value)
                ends = language.follow(inside, closing) & ~expected
                if language.can_finish(ends, after):
                    found |= {language.field_at(state) for state in bits.indices(ends)}
        return found


class LabelPatterns:
    """The patterns of a question set, in one tool's symbols."""

    def __init__(self, questions: QuestionSet, symbols: Symbols) -> None:
        self._questions = questions
        self._label: Label = questions.label
        self.symbols = symbols
        self._places = {field.name: at for at, field in enumerate(self._label.fields)}
        words = {f.name: {f.undefined, f.missing or f.undefined} for f in self._label.fields}
        for field in self._label.fields:
            own = symbols.everything if field.kind == "phone" else field.values
            words[field.name] |= {
                v if field.kind == "phone" else symbols.value(field, v) for v in own
            }
        for condition in (each for q in questions.questions for each in q.conditions):
            if self._label.fields[self._places[condition.field]].run:
                words[condition.field] |= condition.values
        fields = {f.name: Values(sorted(words[f.name]), f.run) for f in self._label.fields}
        self._patterns = Patterns(self._label.delimiters, fields)

    def binary(self, extra: Mapping[str, list[list[str]]]) -> Iterator[Patterned]:
        """Each question that some label can answer yes to. `extra` adds templates for a field."""
        for question in self._questions.questions:
            names = [condition.field for condition in question.conditions]
            places = tuple(map(self._places.__getitem__, names))
            fields = [self._label.fields[at] for at in places]
            values = list(map(self.symbols.values, fields, question.conditions, strict=False))
            if not all(values):
                continue  # it asks about a mark that this alphabet does not write
            name = f"{'_'.join(names)}-{self.symbols.topic(fields[0], question)}"
            if len(values) > 1 and prod(map(len, values)) > MAX_PATTERNS:
                raise SylkError(f"`{name}` needs over {MAX_PATTERNS:,} patterns, the limit")
            patterns = [self._patterns.matching(places, chosen) for chosen in product(*values)]
            for pieces in extra.get(names[0], []) if len(names) == 1 else ():
                patterns += [value.join(pieces) for value in values[0]]
            yield Patterned(name, patterns)

    def numeric(self) -> Iterator[Patterned]:
        for name in self._questions.numeric:
            run = self._label.fields[self._places[name]].run or RUNS["whole"]
            yield Patterned(name, [self._patterns.matching((self._places[name],), (run,))])
