"""All the suggestions for a model and a corpus, and the patch that they make."""

from collections.abc import Collection, Iterator
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from sylkdsl.classifier.model_file import ModelSource, load_model
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.spec.spec import SpecText
from sylkdsl.suggestions import classes, constraints, phones, refinements
from sylkdsl.suggestions.edits import Suggestion
from sylkdsl.suggestions.study import Study
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text, write_file
from sylkdsl.trees.accumulate import accumulate

KINDS = ("refinement", "test", "constraint", "class", "phone")
"""What can be suggested, in the order in which it is sought. docs/suggestions.md describes each."""


class Advice(NamedTuple):
    """Some suggestions, and the spec's main file without them and with them."""

    suggestions: list[Suggestion]
    before: SpecText
    after: str

    @property
    def patch(self) -> str:
        """The change to the main file, as a unified diff. It is empty if there is none."""
        old = _diff_lines(self.before.text)
        new = _diff_lines(self.after)
        return "".join(unified_diff(old, new, self.before.name, self.before.name))

    def apply(self, path: str | Path) -> None:
        """Change the spec's main file. Raises `SylkError` if it was edited since training."""
        require_unchanged(Path(path), self.before)
        write_file(Path(path), self.after)


def _diff_lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.rstrip().split("\n")]


def require_unchanged(path: Path, trained_from: SpecText) -> None:
    """Raise `SylkError` unless the file holds just the text that a model was trained from."""
    if read_text(path) != trained_from.text:
        raise SylkError(
            f"{path} is not the `{trained_from.name}` that the model was trained from. Train it "
            "again, or copy the suggestions by hand"
        )


def suggest(
    model: ModelSource,
    corpus: str | Path,
    options: DataOptions = DEFAULTS,
    kinds: Collection[str] = KINDS,
) -> Advice:
    """Find the edits to a model's spec that a labelled corpus supports. No file is changed.

    Raises `SylkError` for a kind that is not in `KINDS`, for a model of a table, and for a corpus
    with too few syllables.
    """
    if unknown := sorted(set(kinds) - set(KINDS)):
        raise SylkError(f"a kind of suggestion is one of {', '.join(KINDS)}, not `{unknown[0]}`")
    model = load_model(model)
    study = Study(model, Path(corpus), options)
    suggestions = list(_suggestions(study, kinds))
    edited = study.version.with_suggestions(suggestions)
    return Advice(suggestions, before=model.texts[0], after=edited.texts[0].text)


def _suggestions(study: Study, kinds: Collection[str]) -> Iterator[Suggestion]:
    if "refinement" in kinds or "test" in kinds:
        results = study.run_tests(study.version)
        if "refinement" in kinds:
            yield from refinements.new_refinements(study, results)
        if "test" in kinds:
            yield from refinements.redundant_tests(study, results)
    if "constraint" in kinds:
        yield from constraints.contradicted_bans(study)
        yield from constraints.rare_constraints(study)
    if "class" in kinds or "phone" in kinds:
        yield from _from_tree_statistics(study, kinds)


def _from_tree_statistics(study: Study, kinds: Collection[str]) -> Iterator[Suggestion]:
    if len(study.recordings) < 2:
        study.options.note("classes and phones are left out: they need two recordings or more")
        return
    training_recordings, held_recordings = study.split_recordings()
    training = accumulate(study.version.texts, training_recordings, None, study.quiet_options)
    held = accumulate(study.version.texts, held_recordings, None, study.quiet_options)
    if "class" in kinds:
        yield from classes.rebuilt_classes(study.spec, training, held)
    if "phone" in kinds:
        misplaced = phones.misplaced_phones(study.spec, training, held)
        yield from sorted(misplaced, key=lambda suggestion: -suggestion.gain)
