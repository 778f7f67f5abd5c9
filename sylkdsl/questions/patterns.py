"""Wildcard patterns that are proved to match one field of a label, and no other.

No tool knows about fields: a pattern matches wherever its text recurs. So each is run over every
label that the layout can hold. If the two delimiters around its field let it match anywhere else,
as `*=x@*` does in HTS's labels, it is given a third (`*/H:*=x@*`), and at worst all of them.

>>> phones = FieldValues(["a", "t"])
>>> triphones = Patterns(["", "-", "+", ""], {"L": phones, "C": phones, "R": phones})
>>> triphones.matching((1,), ("a",))
'*-a+*'
"""

import re
import string
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

from sylkdsl.questions.automaton import START, FieldValues, LabelAutomaton
from sylkdsl.questions.symbols import Symbols
from sylkdsl.spec.questions import RUNS, Field, QuestionSet, Run
from sylkdsl.support import bits
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import in_prose, quoted

MAX_PATTERNS = 20_000
"""In one compound question, which needs a pattern for each choice of values. A judgement."""

_MAX_PAIRED_DELIMITERS = 6
"""How many on each side of a field are tried in pairs. A judgement, not measured."""

_VALUE_SLOT = "\0"


class PatternClash(SylkError):
    """No pattern can single out a field."""


class PatternQuestion(NamedTuple):
    """A question as a toolkit takes it: the answer is yes if any of the patterns matches."""

    name: str
    patterns: list[str]


def punctuation(delimiters: Sequence[str]) -> frozenset[str]:
    """The ASCII punctuation characters that the delimiters hold."""
    return frozenset("".join(delimiters)).intersection(string.punctuation)


class Patterns:
    """Finds the patterns for one layout, given the text before each field and after the last."""

    def __init__(self, delimiters: Sequence[str], fields: Mapping[str, FieldValues]) -> None:
        self._delimiters = delimiters
        self._names = list(fields)
        self._automaton = LabelAutomaton(delimiters, list(fields.values()))
        self._template = cache(self._make_template)
        self._clashes = cache(self._find_clashes)
        self.matching = cache(self._find_pattern)
        """`matching(fields, values)` is the shortest pattern that is true just where these fields
        hold these values.

        Fields are given by index, from left to right. A `Run` stands for the number that a `CQS`
        reads. Raises `PatternClash` if there is no such pattern.
        """

    def _find_pattern(self, fields: tuple[int, ...], values: tuple[str | Run, ...]) -> str:
        for delimiters in self._delimiter_choices(fields):
            template = self._template(fields, delimiters)
            clashes = self._clashes(fields, template, values)
            if not clashes:
                texts = [value if isinstance(value, str) else value.capture for value in values]
                return "".join(map(str.__add__, template, [*texts, ""], strict=False))
        sought = [f"`{value}`" if isinstance(value, str) else "a number" for value in values]
        wanted = quoted(self._names[index] for index in fields)
        others = quoted(self._names[index] for index in sorted(clashes))
        raise PatternClash(
            f"no pattern can match {in_prose(sought)} in {in_prose(wanted)} alone: it also matches "
            f"at {in_prose(others)}, whose values can hold the label's delimiters. Change those"
        )

    def _delimiter_choices(self, fields: tuple[int, ...]) -> Iterator[frozenset[int]]:
        """Which delimiters to write: those around the fields, then one more, two more, and all."""
        adjacent = frozenset(fields) | {index + 1 for index in fields}
        yield adjacent
        others = [index for index in range(1, len(self._names)) if index not in adjacent]
        # Long ones come first, as the likeliest to stand only once, and then the nearest.
        middle = fields[0] + 0.5
        others.sort(key=lambda index: (len(self._delimiters[index]) == 1, abs(index - middle)))
        for index in others:
            yield adjacent | {index}
        earlier = [index for index in others if index < fields[0]]
        later = [index for index in others if index >= fields[0]]
        for pair in product(earlier[:_MAX_PAIRED_DELIMITERS], later[:_MAX_PAIRED_DELIMITERS]):
            yield adjacent.union(pair)
        yield frozenset(range(len(self._names) + 1))

    def _make_template(
        self, fields: tuple[int, ...], delimiters: frozenset[int]
    ) -> tuple[str, ...]:
        """A pattern's text before each of the fields' values, and after the last."""
        texts = []
        for index, delimiter in enumerate(self._delimiters):
            texts.append(delimiter if index in delimiters else "*")
            if index < len(self._names):
                texts.append(_VALUE_SLOT if index in fields else "*")
        return tuple(re.sub(r"\*+", "*", "".join(texts)).split(_VALUE_SLOT))

    def _find_clashes(
        self, fields: tuple[int, ...], template: tuple[str, ...], values: tuple[str | Run, ...]
    ) -> set[int]:
        """The wrong fields where one of the values could match, if the others are any text."""
        automaton = self._automaton
        clashes: set[int] = set()
        for number, (index, value) in enumerate(zip(fields, values, strict=True)):
            opening, closing = self._delimiters[index : index + 2]
            before = "*".join(template[: number + 1]).removesuffix(opening)
            after = "*".join(template[number + 1 :]).removeprefix(closing)
            right_start = 1 << automaton.before_delimiter[index]
            right_end = 1 << automaton.after_delimiter[index + 1]
            wrong_starts = automaton.follow(START, before) & ~right_start
            from_wrong_start = self._follow_field(wrong_starts, opening, value, closing)
            to_wrong_end = self._follow_field(right_start, opening, value, closing) & ~right_end
            for ends in (from_wrong_start, to_wrong_end):
                if automaton.can_finish(ends, after):
                    clashes.update(map(automaton.field_at, bits.indices(ends)))
        return clashes

    def _follow_field(self, states: int, opening: str, value: str | Run, closing: str) -> int:
        states = self._automaton.follow(states, opening)
        if isinstance(value, str):
            states = self._automaton.follow(states, value)
        else:
            states = self._automaton.follow_run(states, value)
        return self._automaton.follow(states, closing)


class LabelPatterns:
    """The patterns of a question set, in one tool's symbols."""

    def __init__(self, questions: QuestionSet, symbols: Symbols) -> None:
        self._questions = questions
        self._symbols = symbols
        self._fields = questions.label.fields
        self._indices = {field.name: index for index, field in enumerate(self._fields)}
        words = {field.name: self._listed_words(field) for field in self._fields}
        # A field of numbers or free text lists nothing, so it is given the values asked about.
        for question in questions.questions:
            for condition in question.conditions:
                if self._fields[self._indices[condition.field]].run:
                    words[condition.field] |= condition.values
        values = {
            field.name: FieldValues(sorted(words[field.name]), field.run) for field in self._fields
        }
        self._patterns = Patterns(questions.label.delimiters, values)

    def _listed_words(self, field: Field) -> set[str]:
        words = {field.undefined, field.missing or field.undefined}
        if field.kind == "phone":
            return words.union(self._symbols.all_labels)
        return words.union(self._symbols.value(field, value) for value in field.values)

    def binary(self, extra_templates: Mapping[str, list[list[str]]]) -> Iterator[PatternQuestion]:
        """Each `QS` question that some label can answer yes to.

        `extra_templates` gives more patterns to the simple questions on a field, each as the text
        before and after the value. Raises `PatternClash`, or `SylkError` above `MAX_PATTERNS`.
        """
        for question in self._questions.questions:
            names = [condition.field for condition in question.conditions]
            indices = tuple(self._indices[name] for name in names)
            fields = [self._fields[index] for index in indices]
            values = list(map(self._symbols.values, fields, question.conditions, strict=False))
            if not all(values):
                continue  # it asks about a mark that this alphabet does not write
            name = f"{'_'.join(names)}-{self._symbols.topic(fields[0], question)}"
            is_compound = len(names) > 1
            if is_compound and prod(map(len, values)) > MAX_PATTERNS:
                raise SylkError(f"`{name}` needs over {MAX_PATTERNS:,} patterns, the limit")
            patterns = [self._patterns.matching(indices, chosen) for chosen in product(*values)]
            if not is_compound:
                for template in extra_templates.get(names[0], []):
                    patterns += [value.join(template) for value in values[0]]
            yield PatternQuestion(name, patterns)

    def numeric(self) -> Iterator[PatternQuestion]:
        """Each `CQS` question, with the one pattern that reads its field. Raises `PatternClash`."""
        for name in self._questions.numeric:
            index = self._indices[name]
            run = self._fields[index].run or RUNS["whole"]
            yield PatternQuestion(name, [self._patterns.matching((index,), (run,))])
