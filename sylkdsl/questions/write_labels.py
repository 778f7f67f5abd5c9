"""Full-context labels from aligned TextGrids."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sylkdsl.compiler.loader import SpecSource, load
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.syllabify import Coverage
from sylkdsl.corpus.time_units import HTK_UNITS
from sylkdsl.corpus.transcripts import open_aligned
from sylkdsl.questions.contexts import ContextMaker
from sylkdsl.questions.toolkits.hed import prove_patterns
from sylkdsl.questions.utterances import timed_words
from sylkdsl.spec.questions import Label, QuestionSet
from sylkdsl.spec.spec import Spec
from sylkdsl.support.errors import Note, require_choice
from sylkdsl.support.files import joined_lines
from sylkdsl.support.outputs import writers_for_each
from sylkdsl.support.wording import in_prose

_FRONT_END_SOURCES = ("number", "text", "one_of")
"""The kinds of field that only a text front end could fill, such as a part of speech."""


def write_labels(
    spec: SpecSource,
    source: str | Path,
    folder: str | Path,
    label: str | None = None,
    options: DataOptions = DEFAULTS,
    *,
    dialect: str = "hts",
    overwrite: bool = False,
) -> Coverage:
    """Write a `.lab` file into `folder` for each aligned utterance of `source`.

    `label` names one of the spec's labels. Phones are spelled as the exported questions for the
    dialect, `hts` or `merlin`, expect, and times are in HTK's units of 100 ns. The result says
    which words did not parse into syllables.
    """
    require_choice("the dialect", dialect, ("hts", "merlin"))
    spec = load(spec)
    folder = Path(folder)
    layout = spec.label(label)
    grids, alphabet = open_aligned(spec, Path(source), options, skip=folder)
    symbols = prove_patterns(spec, alphabet, _question_set_for(spec, layout), dialect).symbols
    maker = ContextMaker(layout, symbols, alphabet)
    coverage = Coverage(alphabet.name)
    writers = writers_for_each(
        [grids.name(utterance, ".lab") for utterance in grids.utterances],
        folder,
        "full-context labels",
        from_folder=True,
        overwrite=overwrite,
        inputs={*map(grids.file, grids.utterances)},
    )
    with options.progress("Labelling", len(writers)) as step:
        for utterance, write in zip(grids.utterances, writers, strict=True):
            grid, words = grids.read(utterance)
            parses, times = timed_words(maker, words, grid.end, coverage)
            write(joined_lines(list(_label_lines(layout, times, maker.contexts(parses)))))
            step()
    _note_unfilled_fields(layout, options.note)
    return coverage


def _question_set_for(spec: Spec, label: Label) -> QuestionSet:
    """The spec's first question set for the label, or else an empty one."""
    for questions in spec.question_sets.values():
        if questions.label == label:
            return questions
    return QuestionSet("", label, (), ())


def _label_lines(
    label: Label, times: Sequence[tuple[float, float]], contexts: Sequence[tuple[str, ...]]
) -> Iterator[str]:
    names = [field.name for field in label.fields]
    for (start, end), values in zip(times, contexts, strict=True):
        text = label.written(dict(zip(names, values, strict=True)))
        yield f"{round(start * HTK_UNITS)} {round(end * HTK_UNITS)} {text}"


def _note_unfilled_fields(label: Label, note: Note) -> None:
    unfilled = [field for field in label.fields if field.source in _FRONT_END_SOURCES]
    if unfilled:
        names = in_prose([field.name for field in unfilled], most=6)
        note(f"aligned phones cannot tell {names}, so those hold `{unfilled[0].undefined}`")
