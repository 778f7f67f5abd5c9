"""What one spec means that another does not."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from sylkdsl.authoring.meanings import MEANINGS, Meanings, training_target
from sylkdsl.compiler.loader import SpecSource, load
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.transcripts import open_labelled
from sylkdsl.corpus.words import WordParser
from sylkdsl.spec.spec import Spec
lazy from sylkdsl.classifier.model_file import load_model


class Change(NamedTuple):
    """One named thing that differs between two specs."""

    kind: str
    """Such as `phone`, `class`, `node`, `test` or `word`."""
    name: str
    state: str
    """`added`, `removed` or `changed`; or `stale`, for a test that must be trained again."""
    entered: list[str]
    """The members, values or settings that only the new spec gives it."""
    left: list[str]
    """Those that only the old spec gives it."""


def diff(
    old: SpecSource,
    new: SpecSource,
    words: str | Path | None = None,
    options: DataOptions = DEFAULTS,
) -> list[Change]:
    """List the differences in meaning between two specs, grouped by kind.

    Either may be a model file, which stands for the spec that it was trained with. With `words`, a
    lexicon or a corpus, each word that is divided differently is listed too. The list is empty only
    if the specs mean the same.
    """
    before = _load_spec_or_model(old)
    after = _load_spec_or_model(new)
    if before == after:
        return []
    changes: list[Change] = []
    for kind, meanings_of in MEANINGS.items():
        changes += _compare(kind, meanings_of(before), meanings_of(after))
    # A changed constituent changes the combinations of its units too, which needs no saying.
    if not any(change.kind == "constituent" for change in changes):
        changes += _changed_combinations(before, after)
    changes += _stale_tests(before, after)
    if words:
        changes += _changed_words(before, after, Path(words), options)
    if changes:
        return changes
    name = after.texts[0].name if isinstance(new, Spec | tuple) else Path(new).name
    return [Change("spec", name, "changed", entered=[], left=[])]


def _load_spec_or_model(source: SpecSource) -> Spec:
    if isinstance(source, Spec | tuple) or not zipfile.is_zipfile(source):
        return load(source)
    return load(load_model(source).texts)


def _compare(kind: str, before: Meanings, after: Meanings) -> Iterator[Change]:
    """Yield the names that only one side has, and those whose sets differ. Order is ignored."""
    for name in dict.fromkeys([*before, *after]):
        if before.get(name) == after.get(name):
            continue
        old = set(before.get(name, ()))
        new = set(after.get(name, ()))
        if name not in before:
            state = "added"
        elif name not in after:
            state = "removed"
        elif old != new:
            state = "changed"
        else:
            continue
        yield Change(kind, name, state, entered=sorted(new - old), left=sorted(old - new))


def _changed_combinations(before: Spec, after: Spec) -> Iterator[Change]:
    for name, unit in before.network.units.items():
        if name in after.network.units and after.network.units[name] != unit:
            yield Change("combinations", name, "changed", entered=[], left=[])


def _stale_tests(before: Spec, after: Spec) -> Iterator[Change]:
    """Yield the tests for which a model of `before` has learned other classes or measurements."""
    for name, test in after.network.tests.items():
        earlier = before.network.tests.get(name)
        if earlier is None or not test.processes:
            continue
        if training_target(after, test) != training_target(before, earlier):
            yield Change("test", name, "stale", entered=[], left=[])


def _changed_words(before: Spec, after: Spec, path: Path, options: DataOptions) -> Iterator[Change]:
    # The data is opened once for each spec, but its notes are given only once.
    old_data = open_labelled(before, path, evolve(options, note=lambda _: None))
    new_data = open_labelled(after, path, options)
    old_parser = WordParser(before, old_data.alphabet)
    new_parser = WordParser(after, new_data.alphabet)
    seen = set()
    for word in new_data.source.words():
        pronunciation = (word.text, *word.labels)
        if pronunciation in seen:
            continue
        seen.add(pronunciation)
        old = _syllabified(old_parser, word.labels)
        new = _syllabified(new_parser, word.labels)
        if old != new:
            yield Change("word", word.text or word.place, "changed", entered=[new], left=[old])


def _syllabified(parser: WordParser, labels: list[str]) -> str:
    parse = parser.parse(labels)
    return "no parse" if parse.failure else parser.marked(parse)
