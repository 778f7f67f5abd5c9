"""Things that are allowed, but that a careful author would want to know."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from sylkdsl.compiler.report import strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.inventory import String
from sylkdsl.spec.network import Network, Plane
from sylkdsl.spec.spec import Spec
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree


def warn_about_classes(scope: Scope) -> None:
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


def warn_about_model(spec: Spec, places: Mapping[str, Span], scope: Scope) -> None:
    report, phones = scope.report, spec.inventory.phones
    described = {p.name: frozenset(p.features.items()) for p in phones.values() if p.features}
    for twins in _alike(described):
        first, *_, last = sorted((places[name] for (name,) in twins), key=lambda span: span.start)
        message = f"{strings_listed(twins)} have the same features"
        hint = "No pattern of features can tell them apart. Add a feature, or make one an alias."
        report.warn(
            "same-features", last, message, hint, *[(first, "like this one")] * (first != last)
        )
    for declared in scope.declarations.of(tree.Alphabet):
        alphabet = spec.alphabets[declared.name.text]
        if left := [(sound,) for sound in spec.inventory.sounds if not alphabet.spells(sound)]:
            message = f"`{alphabet.name}` has no single label for {strings_listed(left)}"
            hint = "Add a line for each, or nothing can be written in this alphabet."
            report.warn("unspelled", declared.name.span, message, hint)
    for site in scope.shape.sites:
        if site.declaration and not site.is_unit:
            span = site.declaration.name.span
            if groups := _unseparated(spec.network.planes[site.name], spec.network):
                message = f"no test of `{site.name}` tells apart {_groups_listed(groups)}"
                hint = f"To classify them too, add `refine {site.kind} by member` and a test."
                report.warn("unseparated-members", span, message, hint)
    for questions in scope.declarations.of(tree.Questions):
        asked = spec.question_sets[questions.name.text]
        neighbours = {field.name for field in asked.label.fields if field.kind == "phone"}
        sets = {c.values for q in asked.questions for c in q.conditions if c.field in neighbours}
        answers = defaultdict(list)
        for number, values in enumerate(sets):
            for phone in values:
                answers[phone].append(number)
        if sets and (groups := _alike({phone: tuple(answers[phone]) for phone in phones})):
            message = f"no question in `{asked.name}` tells apart {_groups_listed(groups)}"
            hint = "A tree will always tie them. Ask about `phones` too."
            report.warn("unseparated-phones", questions.name.span, message, hint)


def _alike(descriptions: Mapping[str, Hashable]) -> list[list[String]]:
    groups: dict[Hashable, list[String]] = defaultdict(list)
    for name, description in descriptions.items():
        groups[description].append((name,))
    return [group for group in groups.values() if len(group) > 1]


def _unseparated(plane: Plane, network: Network) -> list[list[String]]:
    """Nothing is said of a plane without tests of its own: its author has not started on them."""
    cuts = [arc.members for test in network.tests_at.get(plane.name, ()) for arc in test.classes]
    if not cuts:
        return []
    for unit in network.around(plane.name):
        if unit.name in network.tests_at:
            cuts += unit.named.get(plane.name, ())
    cells = bits.partition(plane.whole, cuts)
    return [plane.strings(cell) for cell in cells if cell.bit_count() > 1]


def _groups_listed(groups: Iterable[list[String]]) -> str:
    shown = [strings_listed(group) for group in groups]
    return "; ".join(shown[:3]) + (f"; and {len(shown) - 3} more groups" if len(shown) > 3 else "")
