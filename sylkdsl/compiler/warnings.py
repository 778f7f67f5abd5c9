"""Warnings about what is allowed, but is probably not what the author meant."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from sylkdsl.compiler.report import strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.inventory import String
from sylkdsl.spec.network import Network, Plane
from sylkdsl.spec.questions import QuestionSet
from sylkdsl.spec.spec import Spec
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree

_MAX_GROUPS_SHOWN = 3
"""How many groups of indistinguishable members a message lists. A judgement, not measured."""


def warn_about_classes(scope: Scope) -> None:
    """Warn of empty and unused classes. Call it after every pattern has been evaluated."""
    report = scope.report
    for definition in scope.declarations.of(tree.Definition, "class"):
        name = definition.name
        if name.span.source in report.inherited or name.text not in scope.classes:
            continue
        if not scope.classes[name.text] and report.emptiness_is_reliable:
            report.warn("empty-class", name.span, f"the class `{name.text}` holds nothing")
        elif name.text not in scope.used and not report.errors:
            hint = "Use it, ask about `classes` in a question set, or remove it."
            report.warn("unused-class", name.span, f"the class `{name.text}` is never used", hint)


def warn_about_spec(spec: Spec, phone_spans: Mapping[str, Span], scope: Scope) -> None:
    """Warn of phones and members that a compiled spec cannot spell or cannot tell apart."""
    _warn_of_same_features(spec, phone_spans, scope)
    _warn_of_unspelled_sounds(spec, scope)
    _warn_of_unseparated_members(spec, scope)
    _warn_of_unseparated_phones(spec, scope)


def _warn_of_same_features(spec: Spec, phone_spans: Mapping[str, Span], scope: Scope) -> None:
    features = {
        phone.name: frozenset(phone.features.items())
        for phone in spec.inventory.phones.values()
        if phone.features
    }
    for group in _groups_alike(features):
        spans = [phone_spans[phone] for (phone,) in group]
        first, *_, last = sorted(spans, key=lambda span: span.start)
        related = [] if first == last else [(first, "like this one")]
        message = f"{strings_listed(group)} have the same features"
        hint = "No pattern of features can tell them apart. Add a feature, or make one an alias."
        scope.report.warn("same-features", last, message, hint, *related)


def _warn_of_unspelled_sounds(spec: Spec, scope: Scope) -> None:
    for declaration in scope.declarations.of(tree.AlphabetDeclaration):
        alphabet = spec.alphabets[declaration.name.text]
        unspelled = [(sound,) for sound in spec.inventory.sounds if not alphabet.spells(sound)]
        if unspelled:
            message = f"`{alphabet.name}` has no single label for {strings_listed(unspelled)}"
            hint = "Add a line for each, or nothing can be written in this alphabet."
            scope.report.warn("unspelled", declaration.name.span, message, hint)


def _warn_of_unseparated_members(spec: Spec, scope: Scope) -> None:
    for site in scope.shape.sites:
        if site.is_unit or not site.declaration:
            continue
        if groups := _unseparated_members(spec.network.planes[site.name], spec.network):
            message = f"no test of `{site.name}` tells apart {_groups_listed(groups)}"
            hint = f"To classify them too, add `refine {site.kind} by member` and a test."
            scope.report.warn("unseparated-members", site.declaration.name.span, message, hint)


def _warn_of_unseparated_phones(spec: Spec, scope: Scope) -> None:
    for declaration in scope.declarations.of(tree.Questions):
        question_set = spec.question_sets[declaration.name.text]
        if groups := _unseparated_phones(question_set, spec.inventory.phones):
            message = f"no question in `{question_set.name}` tells apart {_groups_listed(groups)}"
            hint = "A tree will always tie them. Ask about `phones` too."
            scope.report.warn("unseparated-phones", declaration.name.span, message, hint)


def _unseparated_members(plane: Plane, network: Network) -> list[list[String]]:
    """The groups of members that every test puts in one class.

    A plane without tests of its own gives none, because its author has not started on them.
    """
    tests = network.tests_at.get(plane.name, ())
    cuts = [arc.members for test in tests for arc in test.classes]
    if not cuts:
        return []
    for unit in network.around(plane.name):
        if unit.name in network.tests_at:
            cuts += unit.named.get(plane.name, ())
    groups = bits.partition(plane.whole, cuts)
    return [plane.strings(group) for group in groups if group.bit_count() > 1]


def _unseparated_phones(question_set: QuestionSet, phones: Iterable[str]) -> list[list[String]]:
    """The groups of phones that answer every question alike, if any question is about phones."""
    phone_fields = {field.name for field in question_set.label.fields if field.kind == "phone"}
    phone_sets = {
        condition.values
        for question in question_set.questions
        for condition in question.conditions
        if condition.field in phone_fields
    }
    if not phone_sets:
        return []
    sets_holding = defaultdict(list)
    for number, phone_set in enumerate(phone_sets):
        for phone in phone_set:
            sets_holding[phone].append(number)
    return _groups_alike({phone: tuple(sets_holding[phone]) for phone in phones})


def _groups_alike(descriptions: Mapping[str, Hashable]) -> list[list[String]]:
    """Each group of two or more phones with equal descriptions, as strings of one phone."""
    groups: dict[Hashable, list[String]] = defaultdict(list)
    for phone, description in descriptions.items():
        groups[description].append((phone,))
    return [group for group in groups.values() if len(group) > 1]


def _groups_listed(groups: list[list[String]]) -> str:
    pieces = [strings_listed(group) for group in groups[:_MAX_GROUPS_SHOWN]]
    if len(groups) > _MAX_GROUPS_SHOWN:
        pieces.append(f"and {len(groups) - _MAX_GROUPS_SHOWN} more groups")
    return "; ".join(pieces)
