"""What a field can be asked about: each topic gives named sets of the field's values."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.questions.labels import NOT_IN_PATTERNS
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.alphabet import Mark
from sylkdsl.spec.inventory import String
from sylkdsl.spec.questions import Field
from sylkdsl.spec.topics import name_of
from sylkdsl.support import bits
from sylkdsl.syntax import tree

KINDS = ("written", "classes", "features", "pairs", "nodes", "marks", "phones", "values")
"""The order of questions in a file."""
MAX_PAIRED_VALUES = 500
HIGHEST_COUNT = 200
_RANGE = re.compile(r"(-?[0-9]{1,9})\.\.(-?[0-9]{1,9})")


class QuestionClass(NamedTuple):
    kind: str
    name: str
    values: frozenset[str]
    mark: Mark | None = None


class Topics:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._planes = {site.name: site for site in scope.shape.sites if not site.is_unit}
        self._made: dict[tuple[str, str], list[QuestionClass]] = {}

    def about(self, field: Field, pattern: tree.Pattern) -> list[QuestionClass]:
        word = pattern.span.text
        if word in KINDS[1:] and word != "marks" and not self._scope.declarations.named(word):
            if word == "classes":
                self._scope.used.update(self._scope.classes)
            if word == "pairs" and len(self._feature_sets) > MAX_PAIRED_VALUES:
                message = f"pairs can be made of at most {MAX_PAIRED_VALUES} feature values"
                self._scope.report.error("limit", pattern.span, message)
                return []
            found = self.every(word, field)
            if found is None:
                message = f"the field `{field.name}` has no {word}"
                self._scope.report.error("wrong-kind", pattern.span, message, _HINTS[field.kind])
            return found or []
        prosody = self._scope.declarations.named(word)
        if isinstance(prosody, tree.Prosody) and field.kind == "phone":
            phones = frozenset(self._scope.inventory.phones)
            marks = [(word, value.text) for value in prosody.values]
            return [QuestionClass("marks", "_".join(mark), phones, mark) for mark in marks]
        values = self.values(field, pattern)
        return [QuestionClass("written", name_of(word), values)] if values else []

    def every(self, kind: str, field: Field) -> list[QuestionClass] | None:
        """All the topics of one kind, or None if the field cannot be asked about them."""
        plane = self._planes.get(field.source) if field.kind == "member" else None
        if field.kind == "phone" and kind == "values":
            kind = "phones"
        if kind == "values" or (kind == "phones" and plane):
            return [single(field, value) for value in field.values] or None
        if field.kind != "phone" and plane is None:
            return None
        key = kind, plane.name if plane else ""
        if key not in self._made:
            sets = self._node_sets(plane) if kind == "nodes" else self._phone_sets(kind)
            allowed = frozenset(field.values if plane else self._scope.inventory.sounds)
            self._made[key] = [QuestionClass(kind, name, allowed & values) for name, values in sets]
        return self._made[key]

    def values(self, field: Field, pattern: tree.Pattern) -> frozenset[str] | None:
        """The values of a field that a pattern stands for."""
        scope, found = self._scope, None
        if field.kind == "member":
            plane = self._planes[field.source]
            if plane.graph and (members := scope.select(pattern, plane)) is not None:
                found = _joined(plane.strings(members))
        elif field.kind == "phone":
            if (term := scope.term(pattern, None)) is not None:
                found = _joined(scope.expander.among(term, self._sounds))
        else:
            found = frozenset(ordered) if (ordered := self.listed(field, pattern)) else None
        excused = pattern.span.source in scope.report.inherited
        if found == frozenset() and scope.report.emptiness_is_reliable and not excused:
            message = f"nothing that `{field.name}` can hold answers yes to this"
            scope.report.warn("empty-question", pattern.span, message)
        return found

    @cached_property
    def _sounds(self) -> frozenset[String]:
        return frozenset((sound,) for sound in self._scope.inventory.sounds)

    def listed(self, field: Field, pattern: tree.Pattern) -> list[str] | None:
        """In the order written. `1..7` is each of those numbers, and a class is its phones."""
        scope = self._scope
        if field.kind in ("phone", "member"):
            message = f"the field `{field.name}` holds phones, which have no order"
            scope.report.error("wrong-kind", pattern.span, message, _HINTS[field.kind])
            return None
        if isinstance(pattern, tree.Reference):
            words: tuple[tree.Word, ...] = (tree.Word(".".join(pattern.path), pattern.span),)
            if (
                field.kind == "choice"
                and scope.is_class(words[0].text)
                and words[0].text not in field.values
            ):
                return sorted(
                    v for v in _joined(scope.strings(pattern) or ()) if _can_hold(field, v)
                )
        elif isinstance(pattern, tree.Listing):
            words = pattern.phones
        else:
            message = f"the field `{field.name}` holds no phones"
            scope.report.error("wrong-kind", pattern.span, message, _HINTS[field.kind])
            return None
        found = []
        for word in words:
            ends = _RANGE.fullmatch(word.text)
            numbers = range(int(ends[1]), int(ends[2]) + 1) if ends else range(0)
            values = [*map(str, numbers)] if 0 < len(numbers) <= HIGHEST_COUNT else [word.text]
            if all(_can_hold(field, value) for value in values):
                found += values
            else:
                hint = _HINTS["number"] if field.kind == "number" else ""
                what = f"value of `{field.name}` called"
                scope.report.unknown(what, word.text, word.span, field.values, hint)
        return found

    def _node_sets(self, only: SiteBuilder | None) -> Iterator[tuple[str, frozenset[str]]]:
        for plane in [only] if only else self._planes.values():
            if plane.graph and (only or not plane.is_prosody):
                short = bits.of(at for at, each in enumerate(plane.members) if len(each) == 1)
                asked = plane.graph.whole if only else short
                for node, name in plane.graph.names(plane.name).items():
                    whole = only or node == plane.graph.whole
                    yield (
                        name_of(name if whole else f"{plane.name}.{name}"),
                        _joined(plane.strings(node & asked)),
                    )

    def _phone_sets(self, kind: str) -> Iterator[tuple[str, frozenset[str]]]:
        inventory = self._scope.inventory
        if kind == "classes":
            for name, strings in self._scope.classes.items():
                if all(len(string) == 1 for string in strings):
                    yield name, _joined(strings)
            if len(inventory.pauses) > 1:
                yield "pause", inventory.pauses
        elif kind == "phones":
            yield from ((sound, frozenset({sound})) for sound in inventory.sounds)
        elif kind == "features":
            yield from self._feature_sets
        else:
            paired = sorted(self._feature_sets, key=lambda each: each[0])
            for (first, these), (second, those) in combinations(paired, 2):
                yield f"{first}_{second}", these & those

    @cached_property
    def _feature_sets(self) -> list[tuple[str, frozenset[str]]]:
        inventory = self._scope.inventory
        return [
            (
                name_of(
                    f"{feature}_{value}" if len(inventory.features_by_value[value]) > 1 else value
                ),
                phones,
            )
            for (feature, value), phones in inventory.holders.items()
        ]


_HINTS = {
    "phone": "Ask about features, pairs, classes, nodes, phones or a pattern.",
    "member": "Ask about nodes, values, features, classes or a pattern.",
    "choice": "Ask about `values`, or list some in braces.",
    "number": "Ask `up to 7` or `as a number`, or list whole numbers in braces.",
}


def single(field: Field, value: str) -> QuestionClass:
    if field.kind == "number":
        return QuestionClass("written", f"is_{value}", frozenset({value}))
    return QuestionClass("values", value or "empty", frozenset({value}))


def _can_hold(field: Field, value: str) -> bool:
    if value in (*field.values, field.undefined, field.missing):
        return True
    if field.kind == "choice":
        return bool(field.run) and not NOT_IN_PATTERNS.search(value)
    return bool(field.run and field.run.holds(value))


def _joined(strings: Iterable[String]) -> frozenset[str]:
    return frozenset(map(" ".join, strings))
