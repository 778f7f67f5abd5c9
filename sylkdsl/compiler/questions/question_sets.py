"""`questions` declarations to question sets, and `group` declarations to groups of phones."""

from collections.abc import Iterable, Iterator, Mapping

from sylkdsl.compiler.phonology.inventory import check_distinct
from sylkdsl.compiler.questions.labels import neighbour_field
from sylkdsl.compiler.questions.topics import (
    FILE_ORDER,
    MAX_COUNT,
    QuestionClass,
    QuestionClassFinder,
    class_of_value,
)
from sylkdsl.compiler.report import strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.questions import Condition, Field, Label, Question, QuestionSet
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree

TRIPHONE = Label("triphone", tuple(map(neighbour_field, "LCR")), ("", "-", "+", ""))
"""The label of a spec that declares no questions."""

_NAMING_ORDER = ("written", "classes", "phones", "values", "features", "marks", "pairs", "nodes")
"""Where two classes hold the same values, the name of the earlier kind says more, and is kept."""


def check_question_sets(scope: Scope, labels: Mapping[str, Label]) -> dict[str, QuestionSet]:
    """Return the question sets sorted by name. A spec that declares none gets a triphone set."""
    finder = QuestionClassFinder(scope)
    declared = sorted(scope.declarations.of(tree.Questions), key=lambda found: found.name.text)
    if not declared:
        return {TRIPHONE.name: _default_set(finder)}
    question_sets = {}
    for declaration in declared:
        label = declaration.label
        if label.text in labels:
            builder = _QuestionSetBuilder(labels[label.text], finder, scope)
            question_sets[declaration.name.text] = builder.build(declaration)
        else:
            scope.report.unknown("label", label.text, label.span, labels)
    return question_sets


def _default_set(finder: QuestionClassFinder) -> QuestionSet:
    left, _, right = TRIPHONE.fields
    classes: list[QuestionClass] = []
    for kind in ("features", "classes", "nodes", "phones"):
        classes += finder.of_kind(kind, left) or []
    questions = (*_simple_questions(left, classes), *_simple_questions(right, classes))
    return QuestionSet(TRIPHONE.name, TRIPHONE, questions, numeric=())


class _QuestionSetBuilder:
    """Collects the entries of one `questions` block."""

    def __init__(self, label: Label, finder: QuestionClassFinder, scope: Scope) -> None:
        self._label = label
        self._finder = finder
        self._report = scope.report
        self._fields = {field.name: field for field in label.fields}
        self._classes: dict[Field, list[QuestionClass]] = {field: [] for field in label.fields}
        self._numeric: set[Field] = set()
        self._compound_names: dict[tuple[Condition, ...], str] = {}

    def build(self, declaration: tree.Questions) -> QuestionSet:
        """Return the set: simple questions in the order of their fields, then compound ones."""
        compounds = [entry for entry in declaration.entries if isinstance(entry, tree.Named)]
        check_distinct((entry.name for entry in compounds), self._report)
        for entry in declaration.entries:
            if not isinstance(entry, tree.Named):
                self._add_ask(entry)
        for compound in sorted(compounds, key=lambda entry: entry.name.text):
            self._add_compound(compound)

        questions = []
        for field, classes in self._classes.items():
            questions += _simple_questions(field, classes)
        for conditions, name in self._compound_names.items():
            questions.append(Question(name, conditions, notation=name))
        numeric = tuple(field.name for field in self._label.fields if field in self._numeric)
        return QuestionSet(declaration.name.text, self._label, tuple(questions), numeric)

    def _check_field(self, reference: tree.Reference) -> Field | None:
        name = reference.span.text
        if name not in self._fields:
            what = f"field in `{self._label.name}` called"
            self._report.unknown(what, name, reference.span, self._fields)
        return self._fields.get(name)

    def _add_ask(self, entry: tree.Ask | tree.AskCounts) -> None:
        for reference in entry.fields:
            field = self._check_field(reference)
            if field is None:
                continue
            if isinstance(entry, tree.Ask):
                self._classes[field] += self._classes_asked_about(field, entry)
            else:
                self._add_counts(field, entry.limit, reference.span)

    def _classes_asked_about(self, field: Field, entry: tree.Ask) -> Iterator[QuestionClass]:
        for topic in entry.topics:
            if isinstance(topic, tree.Named):
                values = self._finder.values(field, topic.pattern) or frozenset()
                yield QuestionClass("written", topic.name.text, values)
            elif entry.per_value:
                for value in self._finder.values(field, topic) or ():
                    yield class_of_value(field, value)
            else:
                yield from self._finder.about(field, topic)

    def _add_counts(
        self, field: Field, limit: tree.Number | tree.Listing | None, span: Span
    ) -> None:
        """Add `ask n up to {x 1..7}`, `ask n up to 7`, or with no limit, `ask n as a number`."""
        if isinstance(limit, tree.Listing):
            listed = self._finder.ordered_values(field, limit) or []
            self._classes[field] += _threshold_classes(listed)
        elif field.kind != "number":
            self._report.error("wrong-kind", span, f"the field `{field.name}` holds no number")
        elif limit is None:
            self._numeric.add(field)
        elif limit.value not in range(1, MAX_COUNT + 1):
            message = f"this must be a whole number from 1 to {MAX_COUNT}"
            self._report.error("limit", limit.span, message)
        else:
            lowest = 1 if field.source == "position" else 0
            counts = [str(count) for count in range(lowest, int(limit.value) + 1)]
            self._classes[field] += _threshold_classes(counts)

    def _add_compound(self, entry: tree.Named) -> None:
        """Add `name = (L: V, R: V)`. With one field, it is a simple question."""
        if not isinstance(entry.pattern, tree.Combination):
            message = "a compound question names its fields, as in `(L: V, R: V)`"
            self._report.error("wrong-kind", entry.pattern.span, message)
            return
        allowed: dict[Field, frozenset[str]] = {}
        for reference, pattern in entry.pattern.parts:
            if field := self._check_field(reference):
                values = self._finder.values(field, pattern) or frozenset()
                allowed[field] = allowed.get(field, values) & values
        if len(allowed) == 1:
            field, values = allowed.popitem()
            self._classes[field].append(QuestionClass("written", entry.name.text, values))
        elif all(allowed.values()):
            fields = [field for field in self._label.fields if field in allowed]
            conditions = tuple(Condition(field.name, allowed[field]) for field in fields)
            self._compound_names.setdefault(conditions, entry.name.text)


def _threshold_classes(ordered: list[str]) -> Iterator[QuestionClass]:
    """For each value, the classes that ask "is it this?" and "is it at most this?"."""
    for count, value in enumerate(ordered, 1):
        yield QuestionClass("written", f"is_{value}", frozenset({value}))
        yield QuestionClass("written", f"up_to_{value}", frozenset(ordered[:count]))


def _simple_questions(field: Field, classes: Iterable[QuestionClass]) -> list[Question]:
    """One question for each different class that tells some of a field's values from others."""

    def naming_order(candidate: QuestionClass) -> tuple[int, int, str]:
        return _NAMING_ORDER.index(candidate.kind), len(candidate.name), candidate.name

    def file_order(candidate: QuestionClass) -> tuple[int, int, str]:
        # Shorter names go first for a number, so that `is_9` comes before `is_10`.
        length = len(candidate.name) if field.kind == "number" else 0
        return FILE_ORDER.index(candidate.kind), length, candidate.name

    all_values = None if field.run else frozenset(field.values)
    distinct: dict[object, QuestionClass] = {}
    for candidate in sorted(classes, key=naming_order):
        if candidate.values and candidate.values != all_values:
            distinct.setdefault((candidate.values, candidate.mark), candidate)
    return [
        Question(
            kept.name,
            (Condition(field.name, kept.values, kept.mark),),
            spelled=kept.kind in ("phones", "values"),
            notation=kept.notation,
        )
        for kept in sorted(distinct.values(), key=file_order)
    ]


def check_groups(scope: Scope) -> tuple[frozenset[str], ...]:
    """Return the disjoint groups of phones that share a tree's root, by their first phones."""
    report = scope.report
    pauses = scope.inventory.pauses
    groups = []
    group_spans: dict[str, Span] = {}
    for group in scope.declarations.of(tree.Definition, "group"):
        strings = scope.strings(group.pattern)
        if not strings:
            continue
        span = group.name.span
        if unfit := [string for string in strings if len(string) != 1 or string[0] in pauses]:
            message = f"a group holds single phones, and not {strings_listed(unfit)}"
            report.error("wrong-kind", span, message)
            continue
        phones = frozenset(phone for (phone,) in strings)
        if shared := sorted(phones.intersection(group_spans)):
            listed = strings_listed((phone,) for phone in shared)
            other = (group_spans[shared[0]], "the other")
            report.error("overlap", span, f"two groups hold {listed}", "", other)
            continue
        groups.append(phones)
        group_spans.update(dict.fromkeys(phones, span))
    return tuple(sorted(groups, key=min))
