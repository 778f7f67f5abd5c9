"""Writing a TextGrid or an HTK lattice for each classified recording."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from sylkdsl.classifier.classify import Classifier
from sylkdsl.classifier.model import TABLE
from sylkdsl.classifier.results import slf_text, textgrid_text
from sylkdsl.corpus.options import DataOptions
from sylkdsl.support.errors import SylkError
from sylkdsl.support.outputs import writers_for_each

RESULTS = "classified syllables"
"""The kind of output."""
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
    writers = writers_for_each(
        [recording.name.with_suffix(SUFFIXES[form]) for recording in recordings],
        output,
        RESULTS,
        from_folder=source.is_dir(),
        overwrite=overwrite,
        inputs=[recording.path for recording in recordings],
    )
    by_path = {each.path: (each, write) for each, write in zip(recordings, writers, strict=True)}
    for path, batches in groupby(classifier.of_recordings(recordings, options), lambda b: b.file):
        syllables = [each for batch in batches for each in batch.syllables()]
        recording, write = by_path[path]
        seconds = recording.header.seconds
        if form == "slf":
            text = slf_text(syllables, path.stem, seconds, members)
        else:
            text = textgrid_text(syllables, classifier.model.network.planes, seconds)
        write(text)
