"""`questions` and `group` declarations."""

from collections.abc import Iterable, Mapping

from sylkdsl.compiler.phonology.inventory import check_distinct
from sylkdsl.compiler.questions.labels import neighbour
from sylkdsl.compiler.questions.topics import HIGHEST_COUNT, KINDS, QuestionClass, Topics, single
from sylkdsl.compiler.report import strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.questions import Condition, Field, Label, Question, QuestionSet
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree

TRIPHONE = Label("triphone", tuple(map(neighbour, "LCR")), ("", "-", "+", ""))

# Where two topics give the same set, the name that says most about it is kept.
_NAMING_ORDER = ("written", "classes", "phones", "values", "features", "marks", "pairs", "nodes")


def check_question_sets(scope: Scope, labels: Mapping[str, Label]) -> dict[str, QuestionSet]:
    topics = Topics(scope)
    declared = sorted(scope.declarations.of(tree.Questions), key=lambda each: each.name.text)
    if not declared:
        return {TRIPHONE.name: _default_set(topics)}
    sets = {}
    for declaration in declared:
        name, label = declaration.name.text, declaration.label
        if label.text in labels:
            sets[name] = _check_set(declaration, labels[label.text], topics, scope)
        else:
            scope.report.unknown("label", label.text, label.span, labels)
    return sets


def _default_set(topics: Topics) -> QuestionSet:
    left, _, right = TRIPHONE.fields
    kinds = ("features", "classes", "nodes", "phones")
    about = [topic for kind in kinds for topic in topics.every(kind, left) or ()]
    questions = (*_simple(left, about), *_simple(right, about))
    return QuestionSet(TRIPHONE.name, TRIPHONE, questions, ())


def _check_set(
    declaration: tree.Questions, label: Label, topics: Topics, scope: Scope
) -> QuestionSet:
    fields = {field.name: field for field in label.fields}

    def field_of(name: tree.Reference) -> Field | None:
        if name.span.text not in fields:
            scope.report.unknown(
                f"field in `{label.name}` called", name.span.text, name.span, fields
            )
        return fields.get(name.span.text)

    asked: dict[Field, list[QuestionClass]] = {field: [] for field in label.fields}
    numeric = set()
    compound: dict[tuple[Condition, ...], str] = {}
    named = [entry for entry in declaration.entries if isinstance(entry, tree.Named)]
    check_distinct((entry.name for entry in named), scope.report)
    for entry in declaration.entries:
        for name in () if isinstance(entry, tree.Named) else entry.fields:
            field = field_of(name)
            if field and isinstance(entry, tree.Ask):
                asked[field] += _asked_about(field, entry, topics)
            elif field and isinstance(entry, tree.AskCounts):
                if isinstance(entry.limit, tree.Listing):
                    asked[field] += _thresholds(topics.listed(field, entry.limit) or [])
                elif _verify_countable(field, entry.limit, name.span, scope) and entry.limit:
                    counts = range(field.source == "position", int(entry.limit.value) + 1)
                    asked[field] += _thresholds([*map(str, counts)])
                elif not entry.limit:
                    numeric.add(field)
    for entry in sorted(named, key=lambda entry: entry.name.text):
        if not isinstance(entry.pattern, tree.Combination):
            message = "a compound question names its fields, as in `(L: V, R: V)`"
            scope.report.error("wrong-kind", entry.pattern.span, message)
            continue
        allowed: dict[Field, frozenset[str]] = {}
        for name, pattern in entry.pattern.parts:
            if part := field_of(name):
                values = topics.values(part, pattern) or frozenset()
                allowed[part] = allowed.get(part, values) & values
        if len(allowed) == 1:
            ((field, values),) = allowed.items()
            asked[field].append(QuestionClass("written", entry.name.text, values))
        elif all(allowed.values()):
            conditions = tuple(Condition(f.name, allowed[f]) for f in label.fields if f in allowed)
            compound.setdefault(conditions, entry.name.text)
    questions = [question for field, about in asked.items() for question in _simple(field, about)]
    questions += (Question(topic, conditions) for conditions, topic in compound.items())
    numbers = tuple(field.name for field in label.fields if field in numeric)
    return QuestionSet(declaration.name.text, label, tuple(questions), numbers)


def _asked_about(field: Field, entry: tree.Ask, topics: Topics) -> Iterable[QuestionClass]:
    for topic in entry.topics:
        if isinstance(topic, tree.Named):
            yield QuestionClass(
                "written", topic.name.text, topics.values(field, topic.pattern) or frozenset()
            )
        elif entry.each:
            yield from (single(field, value) for value in topics.values(field, topic) or ())
        else:
            yield from topics.about(field, topic)


def _verify_countable(field: Field, limit: tree.Number | None, span: Span, scope: Scope) -> bool:
    if field.kind != "number":
        scope.report.error("wrong-kind", span, f"the field `{field.name}` holds no number")
        return False
    if limit and limit.value not in range(1, HIGHEST_COUNT + 1):
        message = f"this must be a whole number from 1 to {HIGHEST_COUNT}"
        scope.report.error("limit", limit.span, message)
        return False
    return True


def _thresholds(ordered: list[str]) -> Iterable[QuestionClass]:
    for count, value in enumerate(ordered, 1):
        yield QuestionClass("written", f"is_{value}", frozenset({value}))
        yield QuestionClass("written", f"up_to_{value}", frozenset(ordered[:count]))


def _simple(field: Field, topics: list[QuestionClass]) -> list[Question]:
    """One question for each different set that tells some values from others."""
    distinct: dict[object, QuestionClass] = {}
    every_value = None if field.run else frozenset(field.values)
    for topic in sorted(topics, key=lambda t: (_NAMING_ORDER.index(t.kind), len(t.name), t.name)):
        if topic.values and topic.values != every_value:
            distinct.setdefault((topic.values, topic.mark), topic)
    counted = field.kind == "number"
    ordered = sorted(
        distinct.values(), key=lambda t: (KINDS.index(t.kind), len(t.name) * counted, t.name)
    )
    return [
        Question(t.name, (Condition(field.name, t.values, t.mark),), t.kind in ("phones", "values"))
        for t in ordered
    ]


def check_groups(scope: Scope) -> tuple[frozenset[str], ...]:
    groups, places = [], dict[str, Span]()
    for group in scope.declarations.of(tree.Definition, "group"):
        strings, span = scope.strings(group.pattern) or frozenset(), group.name.span
        if strays := [s for s in strings if len(s) != 1 or s[0] in scope.inventory.pauses]:
            message = f"a group holds single phones, and not {strings_listed(strays)}"
            scope.report.error("wrong-kind", span, message)
        elif shared := sorted(string for string in strings if string[0] in places):
            message = f"two groups hold {strings_listed(shared)}"
            scope.report.error("overlap", span, message, "", (places[shared[0][0]], "the other"))
        elif strings:
            groups.append(frozenset(phone for (phone,) in strings))
            places.update(dict.fromkeys(groups[-1], span))
    return tuple(sorted(groups, key=min))
