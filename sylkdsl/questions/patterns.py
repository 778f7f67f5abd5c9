"""Wildcard patterns that match one field of a label, and can match no other.

No tool knows about fields: a pattern matches wherever its delimiters recur. So values are kept
free of the label's punctuation, which fixes where each delimiter stands. A field is then found by
the two delimiters around it if that pair stands nowhere else, and otherwise by writing them all.
"""

import re
import string
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import NamedTuple

from sylkdsl.errors import SylkError
from sylkdsl.model.questions import Label, QuestionSet
from sylkdsl.questions.symbols import Symbols

MOST_PATTERNS = 20_000
"""In one compound question, which needs a pattern for each choice of values."""

_FIELD = "\0"


class Patterned(NamedTuple):
    name: str
    patterns: list[str]


def punctuation(label: Label) -> frozenset[str]:
    return frozenset("".join(label.delimiters)).intersection(string.punctuation)


def template(label: Label, fields: list[str]) -> list[str]:
    """The text of a pattern before each of these fields, and after the last."""
    names = [field.name for field in label.fields]
    at = [names.index(name) for name in fields]
    if at == list(range(at[0], at[-1] + 1)) and _stands_once(label, at[0], at[-1]):
        pieces = list(label.delimiters[at[0] : at[-1] + 2])
        pieces[0] = "*" * (at[0] > 0) + pieces[0]
        pieces[-1] += "*" * (at[-1] < len(names) - 1)
        return pieces
    return label.written({name: _FIELD if name in fields else "*" for name in names}).split(_FIELD)


def _stands_once(label: Label, first: int, last: int) -> bool:
    """Whether the delimiters around some neighbouring fields could line up anywhere else."""
    if first == 0 or last == len(label.fields) - 1:
        return True  # the pattern is anchored at an end of the label
    marks = re.escape("".join(sorted(punctuation(label))))
    _, *inner, _ = re.split(f"([{marks}])", _FIELD.join(label.delimiters[first : last + 2]))
    any_text, with_field = f"[^{marks}]*", f"[^{marks}]*{_FIELD}[^{marks}]*"
    pieces = [
        any_text
        if _FIELD in piece
        else re.escape(piece)
        if at % 2 == 0 or not piece
        else f"(?:{re.escape(piece)}|{with_field})"
        for at, piece in enumerate(inner)
    ]
    return len(re.findall(f"(?={''.join(pieces)})", _FIELD.join(label.delimiters))) == 1


def patterned(
    questions: QuestionSet, symbols: Symbols, extra: Mapping[str, list[list[str]]] | None = None
) -> Iterator[Patterned]:
    """Each question that some label can answer yes to. `extra` adds templates for a field."""
    fields = {field.name: field for field in questions.label.fields}
    templates: dict[tuple[str, ...], list[list[str]]] = {}
    for question in questions.questions:
        names = tuple(condition.field for condition in question.conditions)
        if names not in templates:
            more = (extra or {}).get(names[0], []) if len(names) == 1 else []
            templates[names] = [template(questions.label, list(names)), *more]
        values = [symbols.values(fields[c.field], c) for c in question.conditions]
        if not all(values):
            continue  # it asks about a mark that this alphabet does not write
        name = f"{'_'.join(names)}-{symbols.topic(fields[names[0]], question)}"
        if len(values) > 1 and prod(map(len, values)) > MOST_PATTERNS:
            raise SylkError(
                f"the question `{name}` needs over {MOST_PATTERNS:,} patterns, the limit"
            )
        yield Patterned(
            name,
            [
                "".join(map(str.__add__, pieces, (*chosen, "")))
                for pieces in templates[names]
                for chosen in product(*values)
            ],
        )


def numeric(questions: QuestionSet) -> Iterator[Patterned]:
    for name in questions.numeric:
        yield Patterned(name, [r"(\d+)".join(template(questions.label, [name]))])
