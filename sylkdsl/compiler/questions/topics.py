"""What a field can be asked about.

A *topic* is what follows `about`: a keyword such as `features`, a prosody, or a pattern. It gives
*question classes*, which are named sets of the field's values.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.questions.fields import NOT_IN_PATTERNS
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.alphabet import Mark
from sylkdsl.spec.inventory import String
from sylkdsl.spec.questions import Field
from sylkdsl.spec.topics import name_of, notation_of_pattern
from sylkdsl.support import bits
from sylkdsl.syntax import tree

FILE_ORDER = ("written", "classes", "features", "pairs", "nodes", "marks", "phones", "values")
"""The kinds of class, in the order of their questions in a file."""
_KEYWORDS = frozenset(FILE_ORDER) - {"written", "marks"}
"""The kinds that a spec can ask for by name."""

# These limits keep a question set to a usable size. They are judgements, not measured.
MAX_PAIRED_VALUES = 500
MAX_COUNT = 200

_RANGE = re.compile(r"(-?[0-9]{1,9})\.\.(-?[0-9]{1,9})")
_HINTS = frozendict(
    phone="Ask about features, pairs, classes, nodes, phones or a pattern.",
    member="Ask about nodes, values, features, classes or a pattern.",
    choice="Ask about `values`, or list some in braces.",
    number="Ask `up to 7` or `as a number`, or list whole numbers in braces.",
)
"""What each kind of field can be asked."""


class QuestionClass(NamedTuple):
    """A named set of a field's values. The question is whether the field holds one of them."""

    kind: str
    """One of `FILE_ORDER`."""
    name: str
    values: frozenset[str]
    mark: Mark | None = None
    pattern: str = ""
    """The text that the name was made from. It is empty if the name was taken as written."""

    @property
    def notation(self) -> str:
        """The name with the signs that the author wrote, such as `+voice` for `plus_voice`."""
        return notation_of_pattern(self.pattern) if self.pattern else self.name


def class_of_value(field: Field, value: str) -> QuestionClass:
    """Return the class that holds just one of a field's values."""
    if field.kind == "number":
        return QuestionClass("written", f"is_{value}", frozenset({value}))
    return QuestionClass("values", value or "empty", frozenset({value}))


def _class_of_pattern(kind: str, pattern: str, values: frozenset[str]) -> QuestionClass:
    return QuestionClass(kind, name_of(pattern), values, pattern=pattern)


class QuestionClassFinder:
    """Finds the classes of topics in one spec, and keeps those that several fields share."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._report = scope.report
        self._planes = scope.shape.planes_by_name
        self._cache: dict[tuple[str, SiteBuilder | None], list[QuestionClass]] = {}

    def about(self, field: Field, topic: tree.Pattern) -> list[QuestionClass]:
        """Return the classes of a topic, or none after a mistake.

        A declared name takes precedence over a keyword that is spelled the same.
        """
        text = topic.span.text
        declaration = self._scope.declarations.named(text)
        if text in _KEYWORDS and not declaration:
            return self._about_keyword(field, topic)
        if isinstance(declaration, tree.Prosody) and field.kind == "phone":
            phones = frozenset(self._scope.inventory.phones)
            marks = [(text, value.text) for value in declaration.values]
            return [QuestionClass("marks", "_".join(mark), phones, mark) for mark in marks]
        values = self.values(field, topic)
        return [_class_of_pattern("written", text, values)] if values else []

    def _about_keyword(self, field: Field, topic: tree.Pattern) -> list[QuestionClass]:
        kind = topic.span.text
        if kind == "classes":
            self._scope.used.update(self._scope.classes)
        if kind == "pairs" and len(self._feature_classes) > MAX_PAIRED_VALUES:
            message = f"pairs can be made of at most {MAX_PAIRED_VALUES} feature values"
            self._report.error("limit", topic.span, message)
            return []
        classes = self.of_kind(kind, field)
        if classes is None:
            self._report_wrong_kind(field, topic, f"has no {kind}")
            return []
        return classes

    def of_kind(self, kind: str, field: Field) -> list[QuestionClass] | None:
        """Return all the classes of one kind, or None if the field cannot be asked about them."""
        plane = self._planes.get(field.source) if field.kind == "member" else None
        if field.kind == "phone" and kind == "values":
            kind = "phones"
        if kind == "values" or (kind == "phones" and plane):
            return [class_of_value(field, value) for value in field.values] or None
        if field.kind != "phone" and plane is None:
            return None
        if (kind, plane) not in self._cache:
            possible = frozenset(field.values if plane else self._scope.inventory.sounds)
            self._cache[kind, plane] = [
                QuestionClass(kind, name, possible & values, mark, pattern)
                for _, name, values, mark, pattern in self._all_classes(kind, plane)
            ]
        return self._cache[kind, plane]

    # The values of a pattern

    def values(self, field: Field, pattern: tree.Pattern) -> frozenset[str] | None:
        """Return the values of a field that a pattern stands for, or None after a mistake.

        An empty result is warned about.
        """
        values = self._matching_values(field, pattern)
        is_inherited = pattern.span.source in self._report.inherited
        if values == frozenset() and self._report.emptiness_is_reliable and not is_inherited:
            message = f"nothing that `{field.name}` can hold answers yes to this"
            self._report.warn("empty-question", pattern.span, message)
        return values

    def _matching_values(self, field: Field, pattern: tree.Pattern) -> frozenset[str] | None:
        scope = self._scope
        if field.kind == "member":
            plane = self._planes[field.source]
            members = scope.select(pattern, plane) if plane.graph else None
            return None if members is None else _as_values(plane.strings(members))
        if field.kind == "phone":
            term = scope.term(pattern, None)
            return None if term is None else _as_values(scope.expander.among(term, self._sounds))
        listed = self.ordered_values(field, pattern)
        return frozenset(listed) if listed else None

    @cached_property
    def _sounds(self) -> frozenset[String]:
        return frozenset((sound,) for sound in self._scope.inventory.sounds)

    def ordered_values(self, field: Field, pattern: tree.Pattern) -> list[str] | None:
        """Return the values that a pattern lists for a number or choice field, as written.

        `1..7` is each of those numbers, and a class is its sorted phones. A value that the field
        cannot hold is reported and left out. Any other field or pattern is reported and gives None.
        """
        if field.kind in ("phone", "member"):
            self._report_wrong_kind(field, pattern, "holds phones, which have no order")
            return None
        if isinstance(pattern, tree.Listing):
            return self._check_words(field, pattern.phones)
        if not isinstance(pattern, tree.Reference):
            self._report_wrong_kind(field, pattern, "holds no phones")
            return None
        name = ".".join(pattern.path)
        if field.kind == "choice" and self._scope.is_class(name) and name not in field.values:
            phones = _as_values(self._scope.strings(pattern) or ())
            return sorted(phone for phone in phones if _can_hold(field, phone))
        return self._check_words(field, [tree.Word(name, pattern.span)])

    def _check_words(self, field: Field, words: Iterable[tree.Word]) -> list[str]:
        values = []
        for word in words:
            expanded = _expand_range(word.text)
            if all(_can_hold(field, value) for value in expanded):
                values += expanded
            else:
                hint = _HINTS["number"] if field.kind == "number" else ""
                what = f"value of `{field.name}` called"
                self._report.unknown(what, word.text, word.span, field.values, hint)
        return values

    def _report_wrong_kind(self, field: Field, pattern: tree.Pattern, fault: str) -> None:
        message = f"the field `{field.name}` {fault}"
        self._report.error("wrong-kind", pattern.span, message, _HINTS[field.kind])

    # The classes of a keyword, before they are cut down to what a field can hold

    def _all_classes(self, kind: str, plane: SiteBuilder | None) -> Iterable[QuestionClass]:
        match kind:
            case "nodes":
                return _member_node_classes(plane) if plane else self._phone_node_classes()
            case "classes":
                return self._declared_classes()
            case "phones":
                sounds = self._scope.inventory.sounds
                return [QuestionClass("phones", sound, frozenset({sound})) for sound in sounds]
            case "features":
                return self._feature_classes
            case _:
                return self._pair_classes()

    def _phone_node_classes(self) -> Iterator[QuestionClass]:
        """For every node of every constituent, its members that are single phones."""
        for plane in self._planes.values():
            if plane.graph is None or plane.is_prosody:
                continue
            singles = bits.of(at for at, member in enumerate(plane.members) if len(member) == 1)
            for node, name in plane.graph.names(plane.name).items():
                path = name if node == plane.graph.whole else f"{plane.name}.{name}"
                yield _class_of_pattern("nodes", path, _as_values(plane.strings(node & singles)))

    def _declared_classes(self) -> Iterator[QuestionClass]:
        for name, strings in self._scope.classes.items():
            if all(len(string) == 1 for string in strings):
                yield QuestionClass("classes", name, _as_values(strings))
        pauses = self._scope.inventory.pauses
        if len(pauses) > 1:
            yield QuestionClass("classes", "pause", pauses)

    @cached_property
    def _feature_classes(self) -> list[QuestionClass]:
        inventory = self._scope.inventory
        classes = []
        for (feature, value), phones in inventory.holders.items():
            is_ambiguous = len(inventory.features_by_value[value]) > 1
            pattern = f"{feature}_{value}" if is_ambiguous else value
            classes.append(_class_of_pattern("features", pattern, phones))
        return classes

    def _pair_classes(self) -> Iterator[QuestionClass]:
        by_name = sorted(self._feature_classes, key=lambda feature: feature.name)
        for first, second in combinations(by_name, 2):
            name = f"{first.name}_{second.name}"
            pattern = f"{first.pattern} {second.pattern}"
            yield QuestionClass("pairs", name, first.values & second.values, pattern=pattern)


def _member_node_classes(plane: SiteBuilder) -> Iterator[QuestionClass]:
    if plane.graph is None:
        return
    for node, name in plane.graph.names(plane.name).items():
        yield _class_of_pattern("nodes", name, _as_values(plane.strings(node & plane.graph.whole)))


def _expand_range(word: str) -> list[str]:
    """The numbers of a range such as `1..7`. Any other word, or too long a range, is itself."""
    if ends := _RANGE.fullmatch(word):
        numbers = range(int(ends[1]), int(ends[2]) + 1)
        if 0 < len(numbers) <= MAX_COUNT:
            return [str(number) for number in numbers]
    return [word]


def _can_hold(field: Field, value: str) -> bool:
    if value in (*field.values, field.undefined, field.missing):
        return True
    if field.run is None:
        return False
    if field.kind == "choice":
        return not NOT_IN_PATTERNS.search(value)
    return field.run.holds(value)


def _as_values(strings: Iterable[String]) -> frozenset[str]:
    """Strings of phones as a field holds them, joined by spaces."""
    return frozenset(map(" ".join, strings))
