"""Full-context labels from aligned TextGrids."""

from pathlib import Path

from sylkdsl.formats.files import lines, refuse_to_replace, write_file
from sylkdsl.formats.hed import proved
from sylkdsl.formats.labels import HTK_UNITS
from sylkdsl.jobs.contexts import ContextMaker
from sylkdsl.jobs.options import DEFAULTS, DataOptions
from sylkdsl.jobs.syllabify import Coverage
from sylkdsl.jobs.transcripts import open_aligned
from sylkdsl.jobs.utterances import timed_words
from sylkdsl.model.questions import QuestionSet
from sylkdsl.model.spec import Spec
from sylkdsl.spelling import listed


def write_labels(
    spec: Spec,
    source: str | Path,
    folder: str | Path,
    label: str | None = None,
    options: DataOptions = DEFAULTS,
    *,
    dialect: str = "hts",
    overwrite: bool = False,
) -> Coverage:
    """A `.lab` file for each utterance, spelled as the questions for that dialect expect."""
    source, form = Path(source), spec.label(label)
    grids, alphabet = open_aligned(spec, source, options)
    sets = [each for each in spec.question_sets.values() if each.label == form]
    symbols = proved(spec, alphabet, (sets or [QuestionSet("", form, (), ())])[0], dialect)[0]
    maker, coverage = ContextMaker(form, symbols, alphabet), Coverage(alphabet.name)
    root = source if source.is_dir() else source.parent
    targets = {path: Path(folder, f"{path.relative_to(root)}.lab") for path in grids.paths}
    # Beside a TextGrid, a `.lab` is often someone's transcript.
    if not overwrite:
        refuse_to_replace(targets.values(), [], None)
    names = [field.name for field in form.fields]
    with options.progress("Labelling", len(targets)) as step:
        for path, target in targets.items():
            grid, words = grids.read(path)
            parses, times = timed_words(maker, words, grid.end, coverage)
            rows = [
                f"{round(start * HTK_UNITS)} {round(end * HTK_UNITS)} "
                + form.written(dict(zip(names, values, strict=True)))
                for (start, end), values in zip(times, maker.contexts(parses), strict=True)
            ]
            write_file(target, lines(rows))
            step()
    if blank := [f for f in form.fields if f.source in ("number", "text", "one_of")]:
        fields = listed([field.name for field in blank], most=6)
        options.note(f"aligned phones cannot tell {fields}, so those hold `{blank[0].undefined}`")
    return coverage
