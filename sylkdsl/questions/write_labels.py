"""Full-context labels from aligned TextGrids."""

from pathlib import Path

from sylkdsl.compiler.loader import SpecSource, load
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.syllabify import Coverage
from sylkdsl.corpus.time_units import HTK_UNITS
from sylkdsl.corpus.transcripts import open_aligned
from sylkdsl.questions.contexts import ContextMaker
from sylkdsl.questions.toolkits.hed import proved
from sylkdsl.questions.utterances import timed_words
from sylkdsl.spec.questions import QuestionSet
from sylkdsl.support.errors import require_choice
from sylkdsl.support.files import lines
from sylkdsl.support.outputs import writers_for_each
from sylkdsl.support.wording import in_prose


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
    """A `.lab` file for each utterance, spelled as the questions for that dialect expect."""
    require_choice("the dialect", dialect, ("hts", "merlin"))
    spec, folder = load(spec), Path(folder)
    form = spec.label(label)
    grids, alphabet = open_aligned(spec, Path(source), options, skip=folder)
    sets = [each for each in spec.question_sets.values() if each.label == form]
    symbols = proved(spec, alphabet, (sets or [QuestionSet("", form, (), ())])[0], dialect)[0]
    maker, coverage = ContextMaker(form, symbols, alphabet), Coverage(alphabet.name)
    writers = writers_for_each(
        [grids.name(utterance, ".lab") for utterance in grids.utterances],
        folder,
        "full-context labels",
        from_folder=True,
        overwrite=overwrite,
        inputs={*map(grids.file, grids.utterances)},
    )
    names = [field.name for field in form.fields]
    with options.progress("Labelling", len(writers)) as step:
        for utterance, write in zip(grids.utterances, writers, strict=True):
            grid, words = grids.read(utterance)
            parses, times = timed_words(maker, words, grid.end, coverage)
            rows = [
                f"{round(start * HTK_UNITS)} {round(end * HTK_UNITS)} "
                + form.written(dict(zip(names, values, strict=True)))
                for (start, end), values in zip(times, maker.contexts(parses), strict=True)
            ]
            write(lines(rows))
            step()
    if blank := [f for f in form.fields if f.source in ("number", "text", "one_of")]:
        fields = in_prose([field.name for field in blank], most=6)
        options.note(f"aligned phones cannot tell {fields}, so those hold `{blank[0].undefined}`")
    return coverage
