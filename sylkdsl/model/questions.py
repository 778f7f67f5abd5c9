"""Context labels, and the questions asked of them."""

from collections.abc import Mapping
from typing import Literal

from attrs import frozen

from sylkdsl.model.alphabet import Mark, Sound


@frozen
class Field:
    name: str
    kind: Literal["phone", "member", "choice", "number"]
    source: str
    """What fills it: `phone`, `part`, `position`, `count`, `number`, `one_of` or a plane's name."""
    offset: int = 0
    """How many phones or syllables away from the current one it looks."""
    arguments: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    """What a member or choice field can hold. A member is its phones joined by spaces."""


@frozen
class Label:
    name: str
    fields: tuple[Field, ...]
    delimiters: tuple[str, ...]
    """The text before each field, and after the last."""

    def written(self, values: Mapping[str, str]) -> str:
        filled = (values[field.name] for field in self.fields)
        return "".join(map(str.__add__, self.delimiters, [*filled, ""]))


@frozen
class Condition:
    field: str
    values: frozenset[str]
    mark: Mark | None = None
    """A mark that the phone must also be written with."""

    def holds(self, value: Sound | str | int) -> bool:
        sound = value if isinstance(value, Sound) else Sound(str(value))
        return sound.phone in self.values and (self.mark is None or self.mark in sound.marks)


@frozen
class Question:
    """True where all its conditions hold. A simple question has one."""

    topic: str
    conditions: tuple[Condition, ...]
    spelled: bool = False
    """Whether the topic is phones, and so changes with the alphabet."""

    def answer(self, context: Mapping[str, Sound | str | int]) -> bool:
        return all(condition.holds(context[condition.field]) for condition in self.conditions)


@frozen
class QuestionSet:
    name: str
    label: Label
    questions: tuple[Question, ...]
    numeric: tuple[str, ...]
    """The fields whose number is read as it is."""
