"""A spec's questions, or a question file's, in the terms of some statistics."""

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
from sylkdsl.support.wording import counted, in_prose, quoted
from sylkdsl.trees.forest import TreeQuestion
from sylkdsl.trees.schema import EDGE, WORD_POSITION, ContextSchema, is_phone
from sylkdsl.trees.statistics import Statistics

_MAX_UNKNOWN = 1 / 3
"""Of the phones. A recipe has a few noises of its own; many more mean another language."""


def from_spec(
    statistics: Statistics,
    source: SpecSource | None,
    question_set: str | None,
    alphabet: str | None,
    note: Callable[[str], None],
) -> tuple[ContextSchema, list[TreeQuestion], list[tuple[str, ...]]]:
    """The scheme with the spec in it, the questions, and the labels that share each root."""
    schema = statistics.schema
    spec = load(source or schema.texts)
    schema = evolve(schema, texts=spec.texts)
    if schema.has_only_numbers:
        raise SylkError("a spec needs the phones' names: add --phones phones.txt")
    if alphabet and schema.label and alphabet != schema.alphabet:
        raise SylkError(
            f"these statistics are in `{schema.alphabet}`. `rules` and `draw` can respell them"
        )
    variants = defaultdict(list)
    for phone in filter(is_phone, schema.phones):
        variants[phone if schema.label else WORD_POSITION.sub("", phone)].append(phone)
    candidates = candidate_alphabets(spec, alphabet or schema.alphabet)
    symbols = Symbols(spec, best_fit(candidates, Counter([*variants]), Path("the statistics")), str)
    schema = evolve(schema, alphabet=symbols.alphabet.name)
    strays = sorted(variants.keys() - set(symbols.everything))
    if len(strays) > _MAX_UNKNOWN * len(variants):
        raise SylkError(
            f"the alphabet `{symbols.alphabet.name}` lacks {len(strays)} of the statistics' "
            f"{len(variants)} phones, so its questions would say little: {in_prose(quoted(strays))}"
        )
    if strays:
        note(f"the spec lacks {in_prose(quoted(strays))}, so no class holds them")

    def labels(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(label for name in names for label in variants.get(name, ()))

    chosen = _chosen_set(spec, schema, question_set)
    fields, asks = {field.name: field for field in chosen.label.fields}, []
    for question in chosen.questions:
        conditions = []
        for condition in question.conditions:
            field = fields[condition.field]
            values = symbols.values(field, condition)
            at = _column(schema, field)
            conditions.append((at, frozenset(labels(values) if field.kind == "phone" else values)))
        if all(values for _, values in conditions):
            asks.append(
                TreeQuestion(
                    symbols.topic(fields[question.conditions[0].field], question), tuple(conditions)
                )
            )
    asked = sorted({at for ask in asks for at, _ in ask.conditions if schema.columns[at].offset})
    asks += [
        TreeQuestion(each, ((at, frozenset(variants[each])),)) for at in asked for each in strays
    ]
    # Whatever the spec asks, the labels that share a root can be told apart.
    roots = [root for each in [*symbols.roots(), *zip(strays)] if (root := labels(each))]
    sounds = [labels(symbols.of([sound])) for sound in spec.inventory.sounds]
    singles = [(label,) for root in roots for label in root if len(root) > 1]
    apart = [each for each in sounds if each and each not in roots] + singles
    asks += [
        TreeQuestion(each[0], ((schema.centre, frozenset(each)),)) for each in dict.fromkeys(apart)
    ]
    return schema, list({ask.conditions: ask for ask in asks[::-1]}.values())[::-1], roots


def _column(schema: ContextSchema, field: Field) -> int:
    """Where a field is among the columns, or 0."""
    key = "offset" if field.kind == "phone" else "name"
    columns = enumerate(schema.columns)
    return next((at for at, c in columns if getattr(c, key) == getattr(field, key)), 0)


def _chosen_set(spec: Spec, schema: ContextSchema, name: str | None) -> QuestionSet:
    fitting = {
        name: each
        for name, each in spec.question_sets.items()
        if all(_column(schema, field) for field in each.label.fields)
    }
    if name in fitting:
        return fitting[name]
    if name or not fitting:
        form = schema.written([column.name for column in schema.columns[1:]])
        called = f" called `{name}`" if name else ""
        advice = f"It has {in_prose(quoted(fitting))}" if fitting else ""
        raise SylkError(f"the spec has no questions{called} for contexts {form}. {advice}".strip())
    return max(
        fitting.values(), key=lambda each: (len(each.label.fields), each.name == schema.label)
    )


def from_patterns(
    path: Path, schema: ContextSchema, note: Callable[[str], None]
) -> list[TreeQuestion]:
    """Each pattern is tried on labels in which one field has a value, and the others none."""
    blank = ["\0"] * (len(schema.columns) - 1)
    probes = [
        (at, value, schema.written([*blank[: at - 1], value, *blank[at:]]))
        for at, column in enumerate(schema.columns)
        for value in column.values[column.offset is not None :]
        if at
    ]
    lacking = [
        (at, schema.written([*blank[: at - 1], EDGE, *blank[at:]]))
        for at, column in enumerate(schema.columns)
        if column.offset
    ]
    asks, idle = [], []
    for question in (each for each in read_questions(path) if not each.numeric):
        wildcards = "|".join(map(re.escape, question.patterns))
        pattern = re.compile(wildcards.replace(r"\*", ".*").replace(r"\?", "."))
        if pattern.fullmatch(schema.written(blank)):
            # As `*+*` does, it asks only that a neighbour be there.
            needed = {at for at, label in lacking if not pattern.fullmatch(label)}
            matched = [(at, value) for at, value, _ in probes if at in needed]
        else:
            matched = [(at, value) for at, value, label in probes if pattern.fullmatch(label)]
        if len({at for at, _ in matched}) > 1:
            raise SylkError(f"{path}:{question.line}: `{question.name}` matches in several fields")
        if matched:
            name = schema.columns[matched[0][0]].name
            topic = re.sub(f"^{re.escape(name)}[-_](?=.)", "", question.name)
            asks.append(
                TreeQuestion(topic, ((matched[0][0], frozenset(value for _, value in matched)),))
            )
        else:
            idle.append(question.name)
    example = schema.written([c.values[-1] for c in schema.columns[1:]])
    cause = f"match no phone or value in labels such as {example}"
    if not asks:
        raise SylkError(f"the patterns of {path} {cause}")
    if idle:
        note(f"{counted(len(idle), 'question')} left out, which {cause}: {in_prose(idle, most=3)}")
    return asks
