"""All the suggestions for a model and a corpus, and the patch that they make."""

from collections.abc import Collection, Iterator
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from sylkdsl.classifier.model_file import ModelSource, load_model
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.spec.spec import SpecText
from sylkdsl.suggestions import classes, constraints, refinements
from sylkdsl.suggestions.edits import Suggestion
from sylkdsl.suggestions.study import Study
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text, write_file
from sylkdsl.trees.accumulate import accumulate

KINDS = "refinement", "test", "constraint", "class", "phone"


class Advice(NamedTuple):
    suggestions: list[Suggestion]
    before: SpecText
    """The spec's main file."""
    after: str

    @property
    def patch(self) -> str:
        old, new = (
            [f"{line}\n" for line in text.rstrip().split("\n")]
            for text in (self.before.text, self.after)
        )
        return "".join(unified_diff(old, new, self.before.name, self.before.name))

    def apply(self, path: str | Path) -> None:
        require_unchanged(Path(path), self.before)
        write_file(Path(path), self.after)


def require_unchanged(path: Path, trained_from: SpecText) -> None:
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
    if strays := sorted(set(kinds) - set(KINDS)):
        raise SylkError(f"a kind of suggestion is one of {', '.join(KINDS)}, not `{strays[0]}`")
    model = load_model(model)
    study = Study(model, Path(corpus), options)
    found = [*_suggestions(study, kinds)]
    return Advice(found, model.texts[0], study.version.following(found).texts[0].text)


def _suggestions(study: Study, kinds: Collection[str]) -> Iterator[Suggestion]:
    if "refinement" in kinds or "test" in kinds:
        heard = study.hear(study.version)
        yield from refinements.new_refinements(study, heard) if "refinement" in kinds else ()
        yield from refinements.idle_tests(study, heard) if "test" in kinds else ()
    if "constraint" in kinds:
        yield from constraints.bans(study)
        yield from constraints.tendencies(study)
    if "class" not in kinds and "phone" not in kinds:
        return
    if len(study.recordings) < 2:
        study.options.note("classes and phones are left out: they need two recordings or more")
        return
    quiet, spec = evolve(study.options, note=lambda _: None), study.spec
    learn, held = (accumulate(study.version.texts, each, None, quiet) for each in study.halves())
    yield from classes.rebuilt_classes(spec, learn, held) if "class" in kinds else ()
    if "phone" in kinds:
        yield from sorted(classes.misplaced_phones(spec, learn, held), key=lambda each: -each.gain)
