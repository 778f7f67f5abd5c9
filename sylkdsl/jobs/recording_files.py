"""Writing a TextGrid or an HTK lattice for each classified recording."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from sylkdsl.errors import SylkError
from sylkdsl.formats.files import refuse_to_replace, write_file
from sylkdsl.formats.results import slf_text, textgrid_text
from sylkdsl.jobs.classify import Classifier
from sylkdsl.jobs.options import DataOptions
from sylkdsl.learning.model import TABLE

SUFFIXES = {"textgrid": ".TextGrid", "slf": ".slf"}


def write_for_each(
    classifier: Classifier,
    source: Path,
    output: Path | Callable[[str], object],
    form: str,
    options: DataOptions,
    *,
    members: int,
    overwrite: bool,
) -> None:
    """A folder of results has the layout of the folder of recordings."""
    if TABLE in classifier.model.panels:
        raise SylkError("the rows of a table have no times, so write them as text, JSON or CSV")
    recordings = classifier.recordings(source, options)
    targets = {}
    if not callable(output):
        in_folder = source.is_dir() or output.is_dir() or not output.suffix
        for each in recordings:
            targets[each] = output / each.name.with_suffix(SUFFIXES[form]) if in_folder else output
        if not overwrite:
            refuse_to_replace(targets.values(), [each.path for each in recordings], "UTTERANCE=")
    elif len(recordings) > 1:
        raise SylkError("several recordings need a folder to be written to: add -o DIR")
    by_path = {each.path: each for each in recordings}
    for path, batches in groupby(classifier.of_recordings(recordings, options), lambda b: b.file):
        syllables = [each for batch in batches for each in batch.syllables()]
        seconds = by_path[path].header.seconds
        if form == "slf":
            text = slf_text(syllables, path.stem, seconds, members)
        else:
            text = textgrid_text(syllables, classifier.model.network.planes, seconds)
        if callable(output):
            output(text)
        else:
            write_file(targets[by_path[path]], text)
