"""Classifying recordings, or the rows of a table.

`Classifier.classify` takes these steps:

1. Get the syllables. A table has one in each row (`table_data.py`). Recordings are divided into
   clips, and the syllables of each are placed (`segmentation.py`, by way of `clip_decoding.py`).
2. Run the tests on many syllables at once, and combine their masses (`ensemble.py`).
3. Give each syllable with its result (`results.py`).
"""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from sylkdsl.acoustics.encoders import find_checkpoint
from sylkdsl.acoustics.excerpt import MeasurementSetup
from sylkdsl.acoustics.front_end import FRAME_RATE, RATE
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.clip_decoding import ClipDecoder, DecodingSetup
from sylkdsl.classifier.ensemble import Decoder, Weighing
from sylkdsl.classifier.model import Given, SpeechModel, TableModel
from sylkdsl.classifier.model_file import ModelSource, load_model
from sylkdsl.classifier.normalisation import note_narrow
from sylkdsl.classifier.results import Syllable
from sylkdsl.classifier.segmentation import Segmentation
from sylkdsl.classifier.table_data import TableData
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.recordings import Clip, Recording, find_recordings, note_files, read_references
from sylkdsl.evidence.engine import Engine, Solution
from sylkdsl.evidence.result import Result
from sylkdsl.evidence.scheduler import Schedule
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.cache import Cache
from sylkdsl.support.cluster import distribute
from sylkdsl.support.errors import Note, SylkError, require_choice

# The size of a batch trades memory for speed. Each is a judgement.
_ROWS_AT_ONCE = 2_000
_SECONDS_AT_ONCE = 100

_TIME_DECIMALS = 4


class Batch(NamedTuple):
    """The classified syllables of one clip, or some classified rows of a table."""

    file: Path
    clip: Clip | None
    """None for a table."""
    rows: Ints
    """Their numbers among the labelled syllables, or among the table's rows."""
    places: Floats
    """Each one's nucleus in seconds, or its line in the table."""
    spans: Mapping[str, Floats]
    """For each constituent, syllables × (start, end) in seconds. It is empty for a table."""
    engine: Engine
    solution: Solution
    first: int = 0
    """Its first column in the solution, which short clips share."""

    @property
    def columns(self) -> slice:
        """Where its syllables are in the solution."""
        return slice(self.first, self.first + len(self.rows))

    def syllables(self) -> Iterator[Syllable]:
        """Each syllable in turn, with its times rounded to 0.1 ms."""
        spans = {plane: times.round(_TIME_DECIMALS).tolist() for plane, times in self.spans.items()}
        for number, place in enumerate(self.places.round(_TIME_DECIMALS).tolist()):
            yield Syllable(
                file=self.file,
                time=place if self.clip else None,
                line=None if self.clip else int(place),
                spans={plane: tuple(times[number]) for plane, times in spans.items()},
                result=Result(self.engine, self.solution, self.first + number),
            )


class Classifier:
    """A model, ready to classify from one starting point.

    `alphabet` is the spelling of the results. With a `schedule`, only the tests that it chooses are
    run. Raises SylkError if the model cannot be loaded, or if a choice is unknown.
    """

    def __init__(
        self,
        model: ModelSource,
        given: Given = "audio",
        *,
        alphabet: str | None = None,
        weighing: Weighing = "fitted",
        schedule: Schedule | None = None,
    ) -> None:
        require_choice("what is given", given, get_args(Given))
        self.model = load_model(model)
        self.given = given
        self.schedule = schedule
        network = self.model.network.respelled(self.model.spec.alphabet(alphabet).spell)
        engine = Engine(network, "constrained")
        self.decoder = Decoder(engine, self.model.ensemble_for(given), weighing)

    @property
    def reads_tables(self) -> bool:
        """Whether its model was trained on a table, and not on recordings."""
        return isinstance(self.model, TableModel)

    @property
    def speech_model(self) -> SpeechModel:
        """Its model. Raises SylkError if that was trained on a table."""
        if not isinstance(self.model, SpeechModel):
            raise SylkError("this model was trained on a table, and cannot classify recordings")
        return self.model

    def classify(self, source: str | Path, options: DataOptions = DEFAULTS) -> Iterator[Syllable]:
        """Each syllable of a recording, a folder of them or a table, in order.

        Labels and tables are read at once. Sound is read and classified as the results are taken.
        """
        if self.reads_tables:
            table = self.read_table(Path(source), options)
            batches = self.classify_rows(table, np.arange(len(table.speakers)))
        else:
            batches = self.classify_recordings(self.find_recordings(Path(source), options), options)
        return (syllable for batch in batches for syllable in batch.syllables())

    def read_table(self, source: Path, options: DataOptions) -> TableData:
        """A table's values, in which those that the model cannot use are missing."""
        return TableData(self.model.spec, source, options, self.model)

    def classify_rows(self, table: TableData, rows: Ints) -> Iterator[Batch]:
        """Classifies the table's rows with these numbers, in order."""
        values = {process: np.hstack(table.values_of(process)) for process in table.processes}
        lines = np.array(table.table.lines, float)
        for batch_rows in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
            measure = partial(_table_values, values, batch_rows)
            yield Batch(
                file=table.table.path,
                clip=None,
                rows=batch_rows,
                places=lines[batch_rows],
                spans={},
                engine=self.decoder.engine,
                solution=self.decoder.decode(measure, len(batch_rows), self.schedule),
            )

    def find_recordings(self, source: Path, options: DataOptions) -> list[Recording]:
        """The recordings at a path, with their labels read if the starting point needs them."""
        recordings = find_recordings(source, options, labelled=self.given != "audio")
        if self.given == "audio":
            options.refuse("bare audio is read without labels", "tiers")
            return recordings
        if any(recording.labels for recording in recordings):
            unlabelled = [recording for recording in recordings if not recording.labels]
            note_files(unlabelled, "left out for lack of labels", options.note)
            recordings = [recording for recording in recordings if recording.labels]
        needing_references = [
            recording
            for recording in recordings
            if self.given == "segments" or recording.marked_nuclei is None
        ]
        if needing_references:
            _, coverage = read_references(self.model.spec, needing_references, options)
            coverage.note_failures(options.note)
        return recordings

    def clips(self, recording: Recording) -> list[Clip]:
        """Divides a recording into clips, as the model's training data was divided."""
        return recording.clips(self.speech_model.measurement_setup.front_end)

    def classify_recordings(
        self, recordings: list[Recording], options: DataOptions
    ) -> Iterator[Batch]:
        """A batch for each clip of each recording, in order. Those with no syllable are noted."""
        rate = min(self.speech_model.rate, RATE)
        narrowband = [recording for recording in recordings if recording.header.rate < rate]
        remark = f"sampled below the model's {rate} Hz, which will cost accuracy"
        note_files(narrowband, remark, options.note)

        clips = [clip for recording in recordings for clip in self.clips(recording)]
        files_with_syllables = set()
        for batch in self.classify_clips(clips, options):
            if len(batch.rows):
                files_with_syllables.add(batch.file)
            yield batch
        empty = [
            recording for recording in recordings if recording.path not in files_with_syllables
        ]
        note_files(empty, "with no syllable", options.note)

    def classify_clips(self, clips: list[Clip], options: DataOptions) -> Iterator[Batch]:
        """A batch for each clip, in order. A speaker's norms come from the clips' recordings."""
        setup = self._decoding_setup(clips, options)
        bundles = list(_bundles(clips))
        narrow_speakers: set[str] = set()
        far_measurements: set[str] = set()
        with options.progress("Classifying", len(clips)) as step:
            results = distribute(ClipDecoder(setup).decode, bundles, options.cluster)
            for bundle, decoded in zip(bundles, results, strict=True):
                narrow_speakers |= decoded.narrow_speakers
                far_measurements |= decoded.far_measurements
                first = 0
                for clip, segmentation in zip(bundle, decoded.segmentations, strict=True):
                    step()
                    yield self._clip_batch(clip, segmentation, decoded.solution, first)
                    first += len(segmentation.rows)

        note_narrow(sorted(narrow_speakers), options.note)
        for measurement in sorted(far_measurements):
            options.note(
                f"{measurement} is in places far outside what was learned, so the tests that use "
                "it abstain there"
            )
        if setup.store:
            setup.store.prune()

    def _decoding_setup(self, clips: list[Clip], options: DataOptions) -> DecodingSetup:
        spec = self.model.spec
        recordings = list(dict.fromkeys(clip.recording for clip in clips))
        needs_norms = any(
            measurement.by_speaker
            for process in spec.used_processes.values()
            for measurement in process
        )
        marked_nuclei = {}
        if self.given == "nuclei":
            # They are read here, since a worker has no labels.
            marked_nuclei = {recording.name: recording.marked_nuclei for recording in recordings}
        # Without an encoder or a cluster, reading a track back is no quicker than making it.
        uses_cache = options.cache and (options.cluster or spec.encoder)
        return DecodingSetup(
            model=self.speech_model,
            given=self.given,
            decoder=self.decoder,
            schedule=self.schedule,
            measurement_setup=self._checked_setup(options.note),
            norm_recordings=recordings if needs_norms else [],
            marked_nuclei=marked_nuclei,
            store=Cache() if uses_cache else None,
        )

    def _checked_setup(self, note: Note) -> MeasurementSetup:
        """The model's, once each encoder is known to be the one that it was trained with."""
        front_end, trained_with = self.speech_model.measurement_setup
        checkpoints = {}
        for name in self.model.spec.encoder_names:
            checkpoints[name] = find_checkpoint(name, trained_with.get(name))
            if name not in trained_with:
                note(
                    f"the model is too old to say which weights of `{name}` it was trained with. "
                    "Train it again, and they will be checked"
                )
        return MeasurementSetup(front_end, checkpoints)

    def _clip_batch(
        self, clip: Clip, segmentation: Segmentation, solution: Solution, first: int
    ) -> Batch:
        spans = {}
        for plane in self.decoder.engine.network.spoken:
            seconds = clip.start + segmentation.placement.spans[plane] / FRAME_RATE
            spans[plane] = seconds.clip(0, clip.recording.header.seconds)
        return Batch(
            file=clip.recording.path,
            clip=clip,
            rows=segmentation.rows,
            places=segmentation.times,
            spans=spans,
            engine=self.decoder.engine,
            solution=solution,
            first=first,
        )


def _bundles(clips: list[Clip]) -> Iterator[list[Clip]]:
    """Groups short clips, since most of the cost of decoding is the same for one or for many."""
    # Each counts as a second longer than it is, which limits the number in a bundle.
    starts = np.cumsum([0, *(clip.last - clip.first + 1 for clip in clips)])
    bundle_numbers = (starts // _SECONDS_AT_ONCE).tolist()
    for _, numbers in groupby(range(len(clips)), lambda number: bundle_numbers[number]):
        yield [clips[number] for number in numbers]


def _table_values(
    values: Mapping[str, Track], batch_rows: Ints, process: str, syllables: Ints
) -> Track:
    return values[process][batch_rows[syllables]]
