"""Context labels, and the questions asked of them."""

from collections.abc import Mapping
from string import ascii_letters, digits
from typing import Literal, NamedTuple

from attrs import frozen

from sylkdsl.spec.alphabet import Mark, Sound
from sylkdsl.spec.inventory import String


class Run(NamedTuple):
    """Values without number: one of the prefixes, and then some of the characters."""

    capture: str
    """How a `CQS` reads one."""
    characters: str = digits
    prefixes: tuple[str, ...] = ("",)

    def holds(self, value: str) -> bool:
        rests = (value[len(prefix) :] for prefix in self.prefixes if value.startswith(prefix))
        return any(rest and not rest.strip(self.characters) for rest in rests)


RUNS = {
    "whole": Run(r"(\d+)"),
    "signed": Run(r"([-\d]+)", prefixes=("", "-")),
    "decimal": Run(r"([\d\.]+)", f"{digits}."),
    "note": Run(r"(\NOTE)", prefixes=tuple(n + flat for n in "ABCDEFG" for flat in ("", "b"))),
    "interval": Run(r"([pm]\d+)", prefixes=("p", "m")),
    "text": Run("", f"{digits}{ascii_letters}é"),
}


@frozen
class Field:
    name: str
    kind: Literal["phone", "member", "choice", "number"]
    source: str
    """What fills it: a form such as `position`, or a plane's name."""
    offset: int = 0
    """How many phones, syllables or other spans away from the current one it looks."""
    arguments: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    """What a member or choice field can hold. A member is its phones joined by spaces."""
    plane: str = ""
    node: frozenset[String] = frozenset()
    """The members of that plane which make a syllable count, for `is`, `before` and the like."""
    undefined: str = "x"
    """What it holds where it has no meaning, as in a pause."""
    missing: str | None = None
    """What it holds where the neighbour is not there, if not the same."""

    @property
    def run(self) -> Run | None:
        if self.source == "number" and self.arguments:
            return RUNS[self.arguments[0]]
        return (
            RUNS["whole"]
            if self.kind == "number"
            else RUNS["text"]
            if self.source == "text" and self.kind == "choice"
            else None
        )


@frozen
class Label:
    name: str
    fields: tuple[Field, ...]
    delimiters: tuple[str, ...]
    """The text before each field, and after the last."""
    alphabet: str | None = None
    """The one that it is always written in, if there is one."""

    def written(self, values: Mapping[str, str]) -> str:
        filled = (values[field.name] for field in self.fields)
        return "".join(map(str.__add__, self.delimiters, [*filled, ""], strict=False))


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
