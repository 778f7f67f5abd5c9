"""What one field of a label holds, from a call such as `position(phone, in: syllable)`.

A new kind of field needs an example in `_EXAMPLES`, a case in `_field_from`, and code in
`sylkdsl/questions/contexts.py` to fill it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.questions import RUNS, Field
from sylkdsl.syntax import tree

type _ArgumentValue = tree.Call | tree.Number | tree.Word

NOT_IN_PATTERNS = re.compile(r"""[\s*?"',{}()\\]""")
"""The characters that the patterns of a question file cannot match literally."""
MAX_OFFSET = 20
"""How far away a field may look. A judgement, not measured."""

_SPANS = ("phone", "word", "phrase", "utterance")
"""What can be counted or counted in, besides the constituents and units."""
_NODE_COUNTS = ("before", "after", "since", "until")
_EXAMPLES = frozendict(
    {
        "phone": "phone(-1)",
        "part": "part",
        "position": "position(phone, in: syllable, from: end)",
        "count": "count(syllable, in: word, at: -1, none: 0)",
        "is": "is(stress.primary, at: +1, none: 0)",
        **{name: f"{name}(stress.primary, in: phrase)" for name in _NODE_COUNTS},
        "number": "number, or number(signed), with decimal, note or interval for signed",
        "text": 'text, or text("L-H%") to name values that hold punctuation',
        "one_of": "one_of(content, function)",
    }
)
"""Every kind of field but the name of a plane, with the hint for a wrong call."""


class _FieldArguments(NamedTuple):
    """The arguments of a field's call."""

    unnamed: list[_ArgumentValue]
    words: tuple[str, ...]
    """The text of each of `unnamed`."""
    named: dict[str, _ArgumentValue]

    def has_only(self, *keys: str) -> bool:
        """Whether every named argument is one of these, or the `none:` that any field takes."""
        return self.named.keys() <= {"none", *keys}

    def word(self, key: str) -> str | None:
        """Return the text of a named argument, or None if it is absent or is no plain word."""
        return plain_word(self.named[key]) if key in self.named else None

    def offset_at(self) -> int | None:
        """Return the offset after `at:`, which is 0 if absent and None if it is wrong."""
        return _offset([self.named["at"]]) if "at" in self.named else 0


def check_field(name: str, call: tree.Call, scope: Scope) -> Field | None:
    """Return the field that `name = call` declares, or report its mistake and return None."""
    source = call.name.text
    planes = scope.shape.planes_by_name
    if source not in _EXAMPLES and source not in planes:
        scope.report.unknown("kind of field called", source, call.span, [*_EXAMPLES, *planes])
        return None
    if arguments := _arguments_of(call):
        blank = Field(name, kind="number", source=source, missing=arguments.word("none"))
        if field := _field_from(blank, arguments, scope):
            if source == "is" or source in _NODE_COUNTS:
                return _with_node(field, arguments.unnamed[0], scope)
            return field
    example = _EXAMPLES.get(source, f"{source}(+1)")
    hint = f"It is written like this: {example}"
    scope.report.error("bad-label", call.span, f"`{source}` cannot take these arguments", hint)
    return None


def plain_word(value: _ArgumentValue) -> str | None:
    """Return an argument's text, or None if it is a call or a label could not hold it."""
    if isinstance(value, tree.Call):
        return None if value.arguments else value.name.text
    text = value.span.text if isinstance(value, tree.Number) else value.text
    if not text or NOT_IN_PATTERNS.search(text):
        return None
    return text


def _arguments_of(call: tree.Call) -> _FieldArguments | None:
    """A call's arguments, or None if a name is repeated or an unnamed one is no plain word."""
    unnamed = [argument.value for argument in call.arguments if not argument.key]
    named = {argument.key.text: argument.value for argument in call.arguments if argument.key}
    words = tuple(word for word in map(plain_word, unnamed) if word)
    if len(words) + len(named) < len(call.arguments):
        return None
    return _FieldArguments(unnamed, words, named)


def _field_from(blank: Field, arguments: _FieldArguments, scope: Scope) -> Field | None:
    """Fill in a field from its arguments, or return None if they do not suit its source."""
    match blank.source:
        case "number":
            return _number_field(blank, arguments)
        case "one_of" | "text":
            return _choice_field(blank, arguments)
        case "position":
            return _position_field(blank, arguments, scope)
        case "count":
            return _count_field(blank, arguments, scope)
        case "is":
            return _is_field(blank, arguments)
        case source if source in _NODE_COUNTS:
            return _node_count_field(blank, arguments, scope)
        case _:
            return _phone_part_or_member_field(blank, arguments, scope)


def _number_field(blank: Field, arguments: _FieldArguments) -> Field | None:
    words = arguments.words
    if not arguments.has_only() or len(words) > 1:
        return None
    if words and (words[0] not in RUNS or words[0] == "text"):
        return None
    return evolve(blank, arguments=words)


def _choice_field(blank: Field, arguments: _FieldArguments) -> Field | None:
    if not arguments.has_only() or (blank.source == "one_of" and not arguments.words):
        return None
    return evolve(blank, kind="choice", values=tuple(dict.fromkeys(arguments.words)))


def _position_field(blank: Field, arguments: _FieldArguments, scope: Scope) -> Field | None:
    spans = _counted_and_container(arguments, scope)
    if spans is None or not arguments.has_only("in", "from"):
        return None
    if "from" not in arguments.named:
        return evolve(blank, arguments=spans)
    end = arguments.word("from")
    if end is None or end not in ("start", "end"):
        return None
    return evolve(blank, arguments=(*spans, end))


def _count_field(blank: Field, arguments: _FieldArguments, scope: Scope) -> Field | None:
    spans = _counted_and_container(arguments, scope)
    offset = arguments.offset_at()
    if spans is None or offset is None or not arguments.has_only("in", "at"):
        return None
    return evolve(blank, offset=offset, arguments=spans)


def _is_field(blank: Field, arguments: _FieldArguments) -> Field | None:
    offset = arguments.offset_at()
    if len(arguments.words) != 1 or offset is None or not arguments.has_only("at"):
        return None
    return evolve(blank, offset=offset)


def _node_count_field(blank: Field, arguments: _FieldArguments, scope: Scope) -> Field | None:
    container = _container(arguments, scope)
    if len(arguments.words) != 1 or container is None or not arguments.has_only("in"):
        return None
    return evolve(blank, arguments=(container,))


def _phone_part_or_member_field(
    blank: Field, arguments: _FieldArguments, scope: Scope
) -> Field | None:
    """`phone(-1)`, `part` or `onset(+1)`, whose only argument is an offset."""
    offset = _offset(arguments.unnamed)
    if offset is None or not arguments.has_only():
        return None
    planes = scope.shape.planes_by_name
    if blank.source == "phone":
        return evolve(blank, kind="phone", offset=offset)
    if blank.source == "part":
        constituents = tuple(name for name, plane in planes.items() if not plane.is_prosody)
        return evolve(blank, kind="choice", offset=offset, values=constituents)
    members = tuple(" ".join(member) for member in planes[blank.source].members)
    return evolve(blank, kind="member", offset=offset, values=members)


def _with_node(field: Field, path: _ArgumentValue, scope: Scope) -> Field | None:
    """Add the node that a field counts, or report why the path names none."""
    steps = str(plain_word(path)).split(".")
    located = scope.locate(tree.Reference(tuple(steps), path.span))
    if not located:
        return None
    site, node = located[0]
    if site.is_unit or len(located) > 1:
        message = "this must be a node of one constituent or prosody"
        scope.report.error("wrong-kind", path.span, message)
        return None
    return evolve(field, plane=site.name, node=frozenset(site.strings(node)))


def _counted_and_container(arguments: _FieldArguments, scope: Scope) -> tuple[str, str] | None:
    """The two spans of a call such as `count(syllable, in: word)`."""
    container = _container(arguments, scope)
    if container is None or len(arguments.words) != 1:
        return None
    (counted,) = arguments.words
    return (counted, container) if _is_span(counted, scope) else None


def _container(arguments: _FieldArguments, scope: Scope) -> str | None:
    word = arguments.word("in")
    return word if word and _is_span(word, scope) else None


def _is_span(word: str, scope: Scope) -> bool:
    return word in _SPANS or bool(scope.shape.find(word))


def _offset(values: Sequence[_ArgumentValue]) -> int | None:
    """0 for no values, the number if there is one that can be an offset, and otherwise None."""
    match values:
        case []:
            return 0
        case [tree.Number(value)] if abs(value) <= MAX_OFFSET and value.is_integer():
            return int(value)
    return None
