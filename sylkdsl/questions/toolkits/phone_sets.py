"""A spec's questions as bare sets of phones, for the toolkits that know no other kind."""

from typing import NamedTuple

from sylkdsl.questions.symbols import Symbols
from sylkdsl.questions.toolkits.export import Export
from sylkdsl.support.wording import counted


class PhoneSetQuestion(NamedTuple):
    """Whether the phone at one position is among some labels."""

    topic: str
    offset: int
    """The position: -1 is the phone on the left, and 0 the centre."""
    labels: tuple[str, ...]


def phone_questions(symbols: Symbols, export: Export) -> list[PhoneSetQuestion]:
    """The questions about a single phone, from all the spec's sets, in order and with repeats.

    A note in `export` says how many others were left out.
    """
    found = []
    left_out = 0
    for question_set in symbols.spec.question_sets.values():
        fields = {field.name: field for field in question_set.label.fields}
        for question in question_set.questions:
            condition = question.conditions[0]
            field = fields[condition.field]
            if len(question.conditions) > 1 or field.kind != "phone":
                left_out += 1
            elif labels := symbols.values(field, condition):
                topic = symbols.topic(field, question)
                found.append(PhoneSetQuestion(topic, field.offset, tuple(labels)))
    if left_out:
        export.notes.append(f"left out {counted(left_out, 'question')} not about a single phone")
    return found
