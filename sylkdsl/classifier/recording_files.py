"""Writing a TextGrid or an HTK lattice for each classified recording."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from sylkdsl.classifier.classify import Classifier
from sylkdsl.classifier.results import slf_text, textgrid_text
from sylkdsl.corpus.options import DataOptions
from sylkdsl.support.errors import SylkError
from sylkdsl.support.outputs import writers_for_each

RESULTS = "classified syllables"
"""What this kind of output is called, in messages and in the record of what was written."""
_SUFFIXES = frozendict(textgrid=".TextGrid", slf=".slf")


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
    """Classifies a recording or a folder, and writes each result as `textgrid` or `slf`.

    `output` is a path, or a function to call with the text. A folder of results has the layout of
    the folder of recordings. A lattice holds each plane's `members` likeliest. Raises SylkError
    for a model of a table, or if a file may not be replaced.
    """
    if classifier.reads_tables:
        raise SylkError("the rows of a table have no times, so write them as text, JSON or CSV")
    recordings = classifier.find_recordings(source, options)
    paths = [recording.path for recording in recordings]
    writers = writers_for_each(
        [recording.name.with_suffix(_SUFFIXES[form]) for recording in recordings],
        output,
        RESULTS,
        from_folder=source.is_dir(),
        overwrite=overwrite,
        inputs=paths,
    )
    writer_of = dict(zip(paths, writers, strict=True))
    recording_of = dict(zip(paths, recordings, strict=True))
    all_batches = classifier.classify_recordings(recordings, options)
    for path, batches in groupby(all_batches, lambda batch: batch.file):
        syllables = [syllable for batch in batches for syllable in batch.syllables()]
        seconds = recording_of[path].header.seconds
        if form == "slf":
            text = slf_text(syllables, path.stem, seconds, members)
        else:
            text = textgrid_text(syllables, classifier.model.network.planes, seconds)
        writer_of[path](text)
