"""A spec's questions, or a question file's, in the terms of some statistics."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from attrs import evolve

from sylkdsl.errors import SylkError
from sylkdsl.formats.question_file import read_questions
from sylkdsl.formats.spec_file import SpecSource, load
from sylkdsl.jobs.transcripts import best_fit, candidate_alphabets
from sylkdsl.model.questions import Field, QuestionSet
from sylkdsl.model.spec import Spec
from sylkdsl.questions.symbols import Symbols
from sylkdsl.spelling import counted, listed, quoted
from sylkdsl.trees.forest import Ask
from sylkdsl.trees.scheme import EDGE, WORD_POSITION, Scheme, is_phone
from sylkdsl.trees.statistics import Statistics

_MOST_UNKNOWN = 1 / 3
"""Of the phones. A recipe has a few noises of its own; many more mean another language."""


def from_spec(
    statistics: Statistics,
    source: SpecSource | None,
    question_set: str | None,
    alphabet: str | None,
    note: Callable[[str], None],
) -> tuple[Scheme, list[Ask], list[tuple[str, ...]]]:
    """The scheme with the spec in it, the questions, and the labels that share each root."""
    scheme = statistics.scheme
    spec = load(source or scheme.texts)
    scheme = evolve(scheme, texts=spec.texts)
    if scheme.has_only_numbers:
        raise SylkError("a spec needs the phones' names: add --phones phones.txt")
    if alphabet and scheme.label and alphabet != scheme.alphabet:
        raise SylkError(
            f"these statistics are in `{scheme.alphabet}`. `rules` and `draw` can respell them"
        )
    variants = defaultdict(list)
    for phone in filter(is_phone, scheme.phones):
        variants[phone if scheme.label else WORD_POSITION.sub("", phone)].append(phone)
    candidates = candidate_alphabets(spec, alphabet or scheme.alphabet)
    symbols = Symbols(spec, best_fit(candidates, Counter([*variants]), Path("the statistics")), str)
    scheme = evolve(scheme, alphabet=symbols.alphabet.name)
    strays = sorted(variants.keys() - set(symbols.everything))
    if len(strays) > _MOST_UNKNOWN * len(variants):
        raise SylkError(
            f"the alphabet `{symbols.alphabet.name}` lacks {len(strays)} of the statistics' "
            f"{len(variants)} phones, so its questions would say little: {listed(quoted(strays))}"
        )
    if strays:
        note(f"the spec lacks {listed(quoted(strays))}, so no class holds them")

    def labels(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(label for name in names for label in variants.get(name, ()))

    chosen = _chosen_set(spec, scheme, question_set)
    fields, asks = {field.name: field for field in chosen.label.fields}, []
    for question in chosen.questions:
        conditions = []
        for condition in question.conditions:
            field = fields[condition.field]
            values = symbols.values(field, condition)
            at = _column(scheme, field)
            conditions.append((at, frozenset(labels(values) if field.kind == "phone" else values)))
        if all(values for _, values in conditions):
            asks.append(
                Ask(
                    symbols.topic(fields[question.conditions[0].field], question), tuple(conditions)
                )
            )
    asked = sorted({at for ask in asks for at, _ in ask.conditions if scheme.columns[at].offset})
    asks += [Ask(each, ((at, frozenset(variants[each])),)) for at in asked for each in strays]
    # Whatever the spec asks, the labels that share a root can be told apart.
    roots = [root for each in [*symbols.roots(), *zip(strays)] if (root := labels(each))]
    sounds = [labels(symbols.of([sound])) for sound in spec.inventory.sounds]
    singles = [(label,) for root in roots for label in root if len(root) > 1]
    apart = [each for each in sounds if each and each not in roots] + singles
    asks += [Ask(each[0], ((scheme.centre, frozenset(each)),)) for each in dict.fromkeys(apart)]
    return scheme, list({ask.conditions: ask for ask in asks[::-1]}.values())[::-1], roots


def _column(scheme: Scheme, field: Field) -> int:
    """Where a field is among the columns, or 0."""
    key = "offset" if field.kind == "phone" else "name"
    columns = enumerate(scheme.columns)
    return next((at for at, c in columns if getattr(c, key) == getattr(field, key)), 0)


def _chosen_set(spec: Spec, scheme: Scheme, name: str | None) -> QuestionSet:
    fitting = {
        name: each
        for name, each in spec.question_sets.items()
        if all(_column(scheme, field) for field in each.label.fields)
    }
    if name in fitting:
        return fitting[name]
    if name or not fitting:
        form = scheme.written([column.name for column in scheme.columns[1:]])
        called = f" called `{name}`" if name else ""
        advice = f"It has {listed(quoted(fitting))}" if fitting else ""
        raise SylkError(f"the spec has no questions{called} for contexts {form}. {advice}".strip())
    return max(
        fitting.values(), key=lambda each: (len(each.label.fields), each.name == scheme.label)
    )


def from_patterns(path: Path, scheme: Scheme, note: Callable[[str], None]) -> list[Ask]:
    """Each pattern is tried on labels in which one field has a value, and the others none."""
    blank = ["\0"] * (len(scheme.columns) - 1)
    probes = [
        (at, value, scheme.written([*blank[: at - 1], value, *blank[at:]]))
        for at, column in enumerate(scheme.columns)
        for value in column.values[column.offset is not None :]
        if at
    ]
    lacking = [
        (at, scheme.written([*blank[: at - 1], EDGE, *blank[at:]]))
        for at, column in enumerate(scheme.columns)
        if column.offset
    ]
    asks, idle = [], []
    for question in (each for each in read_questions(path) if not each.numeric):
        wildcards = "|".join(map(re.escape, question.patterns))
        pattern = re.compile(wildcards.replace(r"\*", ".*").replace(r"\?", "."))
        if pattern.fullmatch(scheme.written(blank)):
            # As `*+*` does, it asks only that a neighbour be there.
            needed = {at for at, label in lacking if not pattern.fullmatch(label)}
            matched = [(at, value) for at, value, _ in probes if at in needed]
        else:
            matched = [(at, value) for at, value, label in probes if pattern.fullmatch(label)]
        if len({at for at, _ in matched}) > 1:
            raise SylkError(f"{path}:{question.line}: `{question.name}` matches in several fields")
        if matched:
            name = scheme.columns[matched[0][0]].name
            topic = re.sub(f"^{re.escape(name)}[-_](?=.)", "", question.name)
            asks.append(Ask(topic, ((matched[0][0], frozenset(value for _, value in matched)),)))
        else:
            idle.append(question.name)
    example = scheme.written([c.values[-1] for c in scheme.columns[1:]])
    cause = f"match no phone or value in labels such as {example}"
    if not asks:
        raise SylkError(f"the patterns of {path} {cause}")
    if idle:
        note(f"{counted(len(idle), 'question')} left out, which {cause}: {listed(idle, most=3)}")
    return asks
