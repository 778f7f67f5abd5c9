"""`questions` and `group` declarations."""

from collections.abc import Iterable, Mapping

from sylkdsl.compiler.inventory import check_distinct
from sylkdsl.compiler.labels import neighbour
from sylkdsl.compiler.report import strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.compiler.topics import KINDS, Topic, Topics
from sylkdsl.diagnostics import Span
from sylkdsl.model.questions import Condition, Field, Label, Question, QuestionSet
from sylkdsl.syntax import tree

HIGHEST_COUNT = 200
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

    asked: dict[Field, list[Topic]] = {field: [] for field in label.fields}
    numeric = set()
    compound: dict[tuple[Condition, ...], str] = {}
    named = [entry for entry in declaration.entries if isinstance(entry, tree.Named)]
    check_distinct((entry.name for entry in named), scope.report)
    for entry in declaration.entries:
        if isinstance(entry, tree.Ask):
            for field in filter(None, map(field_of, entry.fields)):
                asked[field] += (
                    t for pattern in entry.topics for t in topics.about(field, pattern)
                )
        elif isinstance(entry, tree.AskCounts):
            for name in entry.fields:
                if (counter := field_of(name)) and _verify_countable(
                    counter, entry, name.span, scope
                ):
                    if entry.limit:
                        asked[counter] += _thresholds(counter, int(entry.limit.value))
                    else:
                        numeric.add(counter)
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
            asked[field].append(Topic("written", entry.name.text, values))
        elif all(allowed.values()):
            conditions = tuple(Condition(f.name, allowed[f]) for f in label.fields if f in allowed)
            compound.setdefault(conditions, entry.name.text)
    questions = [question for field, about in asked.items() for question in _simple(field, about)]
    questions += (Question(topic, conditions) for conditions, topic in compound.items())
    numbers = tuple(field.name for field in label.fields if field in numeric)
    return QuestionSet(declaration.name.text, label, tuple(questions), numbers)


def _verify_countable(field: Field, entry: tree.AskCounts, span: Span, scope: Scope) -> bool:
    if field.kind != "number":
        scope.report.error("wrong-kind", span, f"the field `{field.name}` holds no number")
        return False
    if entry.limit and entry.limit.value not in range(1, HIGHEST_COUNT + 1):
        message = f"this must be a whole number from 1 to {HIGHEST_COUNT}"
        scope.report.error("limit", entry.limit.span, message)
        return False
    return True


def _thresholds(field: Field, highest: int) -> Iterable[Topic]:
    numbers = [str(n) for n in range(1 if field.source == "position" else 0, highest + 1)]
    for count, number in enumerate(numbers, 1):
        yield Topic("written", f"is_{number}", frozenset({number}))
        yield Topic("written", f"up_to_{number}", frozenset(numbers[:count]))


def _simple(field: Field, topics: list[Topic]) -> list[Question]:
    """One question for each different set that tells some values from others."""
    distinct: dict[object, Topic] = {}
    every_value = frozenset(field.values)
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
