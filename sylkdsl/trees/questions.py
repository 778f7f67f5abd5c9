"""A spec's questions, or an HTK question file's, in the terms of some statistics."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from attrs import evolve

from sylkdsl.compiler.loader import SpecSource, load
from sylkdsl.corpus.transcripts import best_fit, candidate_alphabets
from sylkdsl.questions.question_file import read_questions
from sylkdsl.questions.symbols import Symbols
from sylkdsl.spec.questions import Field, QuestionSet
from sylkdsl.spec.spec import Spec
from sylkdsl.support.errors import SylkError
from sylkdsl.support.messages import advice
from sylkdsl.support.word_positions import split_position
from sylkdsl.support.wording import counted, in_prose, quoted
from sylkdsl.trees.forest import TreeQuestion
from sylkdsl.trees.schema import EDGE, ContextSchema, is_phone
from sylkdsl.trees.settings import PHONES_FILE
from sylkdsl.trees.statistics import Statistics

_MAX_UNKNOWN = 1 / 3
"""The share of the phones that the spec may lack. A recipe has a few noises of its own, and many
more mean another language. It is a judgement, not measured."""
_BLANK = "\0"
"""A value of a field that only a wildcard can match."""

type _Variants = dict[str, list[str]]
"""For each phone, its labels in the statistics: Kaldi has one for each position in the word."""


def from_spec(
    statistics: Statistics,
    source: SpecSource | None,
    question_set: str | None,
    alphabet: str | None,
    note: Callable[[str], None],
) -> tuple[ContextSchema, list[TreeQuestion], list[tuple[str, ...]]]:
    """Return the schema with the spec in it, the questions, and the labels that share each root.

    Without `source`, the spec is the statistics' own. Raises SylkError if the spec knows too few of
    their phones, or has no questions for their contexts.
    """
    spec = load(source or statistics.schema.texts)
    schema = evolve(statistics.schema, texts=spec.texts)
    if schema.has_only_numbers:
        raise SylkError(advice(t"a spec needs the phones' names: add {PHONES_FILE}"))
    if alphabet and schema.label and alphabet != schema.alphabet:
        raise SylkError(
            f"these statistics are in `{schema.alphabet}`. `rules` and `draw` can respell them"
        )
    variants = _variants(schema)
    candidates = candidate_alphabets(spec, alphabet or schema.alphabet)
    best_alphabet = best_fit(candidates, Counter(variants.keys()), Path("the statistics"))
    symbols = Symbols(spec, best_alphabet, str)
    schema = evolve(schema, alphabet=symbols.alphabet.name)
    unknown = _unknown_phones(symbols, variants, note)

    questions = _translated(_chosen_set(spec, schema, question_set), schema, symbols, variants)
    # No class holds an unknown phone, so each gets a question wherever the spec has any.
    used_columns = {at for question in questions for at, _ in question.conditions}
    for at in sorted(used_columns):
        if schema.columns[at].offset:
            questions += [_one_of(phone, at, variants[phone]) for phone in unknown]

    groups = [*symbols.roots(), *([phone] for phone in unknown)]
    roots = [_labels(group, variants) for group in groups]
    roots = [root for root in roots if root]
    # Whatever the spec declares, the sounds and the labels that share a root can be told apart.
    sounds = [_labels(symbols.of([sound]), variants) for sound in spec.inventory.sounds]
    subsets = [labels for labels in sounds if labels and labels not in roots]
    subsets += [(label,) for root in roots if len(root) > 1 for label in root]
    questions += [_one_of(labels[0], schema.centre, labels) for labels in subsets]
    return schema, _without_repeats(questions), roots


def _variants(schema: ContextSchema) -> _Variants:
    variants = defaultdict(list)
    for label in filter(is_phone, schema.phones):
        phone = label if schema.label else split_position(label)[0]
        variants[phone].append(label)
    return dict(variants)


def _labels(phones: Iterable[str], variants: _Variants) -> tuple[str, ...]:
    return tuple(label for phone in phones for label in variants.get(phone, ()))


def _one_of(topic: str, column: int, values: Iterable[str]) -> TreeQuestion:
    return TreeQuestion.from_topic(topic, ((column, frozenset(values)),))


def _unknown_phones(
    symbols: Symbols, variants: _Variants, note: Callable[[str], None]
) -> list[str]:
    """Return the statistics' phones that the alphabet lacks, and note or refuse them."""
    unknown = sorted(variants.keys() - set(symbols.all_labels))
    if len(unknown) > _MAX_UNKNOWN * len(variants):
        raise SylkError(
            f"the alphabet `{symbols.alphabet.name}` lacks {len(unknown)} of the statistics' "
            f"{len(variants)} phones, so its questions would say little: "
            f"{in_prose(quoted(unknown))}"
        )
    if unknown:
        note(f"the spec lacks {in_prose(quoted(unknown))}, so no class holds them")
    return unknown


def _translated(
    question_set: QuestionSet, schema: ContextSchema, symbols: Symbols, variants: _Variants
) -> list[TreeQuestion]:
    """Return a set's questions, but for those to which no label of the statistics answers yes."""
    fields = {field.name: field for field in question_set.label.fields}
    columns = {name: _column_of(schema, field) for name, field in fields.items()}
    questions = []
    for question in question_set.questions:
        conditions = []
        for condition in question.conditions:
            field = fields[condition.field]
            values: Iterable[str] = symbols.values(field, condition)
            if field.kind == "phone":
                values = _labels(values, variants)
            at = columns[field.name]
            assert at is not None
            conditions.append((at, frozenset(values)))
        if all(values for _, values in conditions):
            topic = symbols.topic(fields[question.conditions[0].field], question)
            notation = topic if question.spelled else question.notation
            questions.append(TreeQuestion(topic, tuple(conditions), notation))
    return questions


def _without_repeats(questions: list[TreeQuestion]) -> list[TreeQuestion]:
    """Keep one of the questions that have the same conditions: the first, in the last's place."""
    by_conditions = {question.conditions: question for question in reversed(questions)}
    return list(reversed(by_conditions.values()))


def _column_of(schema: ContextSchema, field: Field) -> int | None:
    """Find a field among the columns: a phone by its offset, and anything else by its name."""
    for at, column in enumerate(schema.columns):
        matches = (
            column.offset == field.offset if field.kind == "phone" else column.name == field.name
        )
        if matches:
            return at or None  # the state is no field of a label
    return None


def _chosen_set(spec: Spec, schema: ContextSchema, name: str | None) -> QuestionSet:
    """Of the sets that the contexts can answer, return the named one or that with most fields."""
    usable = {
        set_name: question_set
        for set_name, question_set in spec.question_sets.items()
        if all(_column_of(schema, field) is not None for field in question_set.label.fields)
    }
    if name in usable:
        return usable[name]
    if name or not usable:
        called = f" called `{name}`" if name else ""
        hint = f"It has {in_prose(quoted(usable))}" if usable else ""
        raise SylkError(
            f"the spec has no questions{called} for contexts {schema.form}. {hint}".strip()
        )

    def preference(question_set: QuestionSet) -> tuple[int, bool]:
        return len(question_set.label.fields), question_set.name == schema.label

    return max(usable.values(), key=preference)


def from_patterns(
    path: Path, schema: ContextSchema, note: Callable[[str], None]
) -> list[TreeQuestion]:
    """Return the `QS` questions of an HTK file, each as the values that it matches in one column.

    Questions that match nothing are left out, with a note. Raises SylkError if all are, or if one
    matches in several columns.
    """
    probes = _Probes(schema)
    questions = []
    unmatched = []
    for question in read_questions(path):
        if question.numeric:
            continue
        matched = probes.matched_by(question.patterns)
        if len(matched) > 1:
            raise SylkError(f"{path}:{question.line}: `{question.name}` matches in several fields")
        if matched:
            at, values = matched.popitem()
            column_prefix = f"^{re.escape(schema.columns[at].name)}[-_](?=.)"
            topic = re.sub(column_prefix, "", question.name)
            questions.append(_one_of(topic, at, values))
        else:
            unmatched.append(question.name)

    example = schema.written([column.values[-1] for column in schema.columns[1:]])
    cause = f"match no phone or value in labels such as {example}"
    if not questions:
        raise SylkError(f"the patterns of {path} {cause}")
    if unmatched:
        names = in_prose(unmatched, most=3)
        note(f"{counted(len(unmatched), 'question')} left out, which {cause}: {names}")
    return questions


class _Probes:
    """Labels in which one column has a value and the others are blank, to try patterns on."""

    def __init__(self, schema: ContextSchema) -> None:
        blanks = [_BLANK] * (len(schema.columns) - 1)

        def label(at: int, value: str) -> str:
            return schema.written([*blanks[: at - 1], value, *blanks[at:]])

        self._all_blank = schema.written(blanks)
        self._with_value: list[tuple[int, str, str]] = []
        self._without_neighbour: dict[int, str] = {}
        for at, column in enumerate(schema.columns[1:], start=1):
            values = column.values if column.offset is None else column.values[1:]  # not EDGE
            self._with_value += [(at, value, label(at, value)) for value in values]
            if column.offset:
                self._without_neighbour[at] = label(at, EDGE)

    def matched_by(self, patterns: Iterable[str]) -> dict[int, list[str]]:
        """Return the values that any of some HTK patterns match, by column."""
        escaped = "|".join(map(re.escape, patterns))
        matches = re.compile(escaped.replace(r"\*", ".*").replace(r"\?", ".")).fullmatch
        if matches(self._all_blank):
            # As `*+*` does, it demands only that a neighbour be there.
            needed = {at for at, label in self._without_neighbour.items() if not matches(label)}
            found = [(at, value) for at, value, _ in self._with_value if at in needed]
        else:
            found = [(at, value) for at, value, label in self._with_value if matches(label)]
        by_column = defaultdict(list)
        for at, value in found:
            by_column[at].append(value)
        return by_column
