"""Context labels, such as `{L}-{C}+{R}`, and the questions asked of their fields."""

from collections.abc import Mapping
from string import ascii_letters, digits
from typing import Literal, NamedTuple

from attrs import field, frozen

from sylkdsl.spec.alphabet import Mark, Sound
from sylkdsl.spec.inventory import String


class Run(NamedTuple):
    """The form of values that cannot be listed: a prefix, then one or more of the characters."""

    capture: str
    """The expression by which a `CQS` line reads such a value. It is empty if there is none."""
    characters: str = digits
    prefixes: tuple[str, ...] = ("",)

    def holds(self, value: str) -> bool:
        """Whether a value has this form."""
        for prefix in self.prefixes:
            if value.startswith(prefix):
                rest = value.removeprefix(prefix)
                if rest and not rest.strip(self.characters):
                    return True
        return False


_NOTE_NAMES = tuple(letter + flat for letter in "ABCDEFG" for flat in ("", "b"))

RUNS = frozendict(
    whole=Run(r"(\d+)"),
    signed=Run(r"([-\d]+)", prefixes=("", "-")),
    decimal=Run(r"([\d\.]+)", f"{digits}."),
    note=Run(r"(\NOTE)", prefixes=_NOTE_NAMES),
    interval=Run(r"([pm]\d+)", prefixes=("p", "m")),
    text=Run("", f"{digits}{ascii_letters}é"),
)
"""The forms by name. docs/questions.md says which toolkit reads which capture."""


@frozen
class Field:
    """One `{name}` in a label's template, and what it holds."""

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
    """What it holds where the neighbour is not there, if that differs from `undefined`."""

    @property
    def run(self) -> Run | None:
        """The form of its values if it holds numbers or free text, and otherwise None."""
        if self.source == "number" and self.arguments:
            return RUNS[self.arguments[0]]
        if self.kind == "number":
            return RUNS["whole"]
        if self.source == "text" and self.kind == "choice":
            return RUNS["text"]
        return None


@frozen
class Label:
    """The template of a context label: its fields, and the fixed text around them."""

    name: str
    fields: tuple[Field, ...]
    delimiters: tuple[str, ...]
    """The text before each field, and after the last."""
    alphabet: str | None = None
    """The alphabet that it is always written in, if there is one."""

    def written(self, values: Mapping[str, str]) -> str:
        """Fill the template with a value for each field's name. Every field must have one."""
        texts = [values[label_field.name] for label_field in self.fields]
        texts.append("")  # no field follows the last delimiter
        return "".join(map(str.__add__, self.delimiters, texts, strict=False))


@frozen
class Condition:
    """The requirement that one field of a label holds one of these values."""

    field: str
    values: frozenset[str]
    mark: Mark | None = None
    """A mark that the phone must also be written with."""

    def holds(self, value: Sound | str | int) -> bool:
        """Whether the field's value meets the condition. Only a `Sound` can have a mark."""
        sound = value if isinstance(value, Sound) else Sound(str(value))
        return sound.phone in self.values and (self.mark is None or self.mark in sound.marks)


@frozen
class Question:
    """A question that is true where all its conditions hold. A simple question has one."""

    topic: str
    """What it asks about, as a name that any toolkit takes: `stop_minus_voice`."""
    conditions: tuple[Condition, ...]
    spelled: bool = False
    """Whether the topic is phones, and so changes with the alphabet."""
    notation: str = field(kw_only=True, repr=False)
    """The topic with the signs that the author wrote: `stop -voice`. No file stores it."""

    def answer(self, context: Mapping[str, Sound | str | int]) -> bool:
        """Answer for a context, which must give a value for each field that is asked about."""
        return all(condition.holds(context[condition.field]) for condition in self.conditions)


@frozen
class QuestionSet:
    """The questions about one label, in the order in which a question file lists them."""

    name: str
    label: Label
    questions: tuple[Question, ...]
    numeric: tuple[str, ...]
    """The fields whose number is read as it is."""
