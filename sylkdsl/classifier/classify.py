"""Classifying recordings, or the rows of a table."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from threading import Lock
from typing import NamedTuple, get_args

import numpy as np

from sylkdsl.acoustics.encoders import find_checkpoint
from sylkdsl.acoustics.excerpt import Excerpt, Instruments, Placement
from sylkdsl.acoustics.front_end import FRAME_RATE, RATE
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.ensemble import Decoder, Weighing
from sylkdsl.classifier.model import TABLE, Given
from sylkdsl.classifier.model_file import ModelSource, load_model
from sylkdsl.classifier.results import Syllable
from sylkdsl.classifier.segmentation import (
    Segmentation,
    Segmenter,
    excerpts,
    note_narrow,
    outside,
    speaker_norms,
)
from sylkdsl.classifier.table_data import TableData
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.recordings import Clip, Recording, find_recordings, note_files, read_references
from sylkdsl.evidence.engine import Engine, Solution
from sylkdsl.evidence.result import Result
from sylkdsl.evidence.scheduler import Schedule
from sylkdsl.spec.processes import Measurement
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.cache import Cache
from sylkdsl.support.cluster import distribute
from sylkdsl.support.errors import Note, require_choice

_ROWS_AT_ONCE = 2_000
_SECONDS_AT_ONCE = 100


class Batch(NamedTuple):
    """The syllables of one clip, or some rows of a table."""

    file: Path
    clip: Clip | None
    rows: Ints
    """Their numbers among the labelled syllables or the table's rows."""
    places: Floats
    """Times or lines."""
    spans: Mapping[str, Floats]
    engine: Engine
    solution: Solution
    first: int = 0
    """Its first column in the solution, which short clips share."""

    @property
    def columns(self) -> slice:
        return slice(self.first, self.first + len(self.rows))

    def syllables(self) -> Iterator[Syllable]:
        spans = {plane: each.round(4).tolist() for plane, each in self.spans.items()}
        for at, place in enumerate(self.places.round(4).tolist()):
            yield Syllable(
                self.file,
                place if self.clip else None,
                None if self.clip else int(place),
                {plane: tuple(each[at]) for plane, each in spans.items()},
                Result(self.engine, self.solution, self.first + at),
            )


class Classifier:
    """A model, ready for one starting point. `alphabet` is the spelling of the results."""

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
        self.model = model = load_model(model)
        self.given = given
        self.schedule = schedule
        panel = (
            model.panels.get(TABLE) or model.panels["segments" if given == "segments" else "nuclei"]
        )
        network = model.network.respelled(model.spec.alphabet(alphabet).spell)
        self.judge = Decoder(Engine(network, "constrained"), panel, weighing)

    @property
    def reads_tables(self) -> bool:
        """Whether its model was trained on a table, and not on recordings."""
        return TABLE in self.model.panels

    def classify(self, source: str | Path, options: DataOptions = DEFAULTS) -> Iterator[Syllable]:
        """Each syllable of a recording, a folder of them or a table, in order."""
        return (each for batch in self.batches(Path(source), options) for each in batch.syllables())

    def batches(self, source: Path, options: DataOptions = DEFAULTS) -> Iterator[Batch]:
        if TABLE in self.model.panels:
            data = self.table(source, options)
            return self.of_table(data, np.arange(len(data.speakers)))
        return self.of_recordings(self.recordings(source, options), options)

    def table(self, source: Path, options: DataOptions) -> TableData:
        return TableData(self.model.spec, source, options, self.model)

    def recordings(self, source: Path, options: DataOptions) -> list[Recording]:
        """With references, where the starting point needs them."""
        found = find_recordings(source, options, labelled=self.given != "audio")
        if self.given == "audio":
            options.refuse("bare audio is read without labels", "tiers")
            return found
        unlabelled = [each for each in found if not each.labels]
        if unlabelled != found:
            note_files(unlabelled, "left out for lack of labels", options.note)
            found = [each for each in found if each.labels]
        lacking = [each for each in found if self.given == "segments" or each.marked_nuclei is None]
        if lacking:
            _, coverage = read_references(self.model.spec, lacking, options)
            coverage.note_failures(options.note)
        return found

    def clips(self, recording: Recording) -> list[Clip]:
        """As the model's training divided its own."""
        return recording.clips(self.model.instruments.front_end)

    def _instruments(self, note: Note) -> Instruments:
        """The model's own, once each encoder is known to be the one that it was trained with."""
        front_end, trained_with = self.model.instruments
        checkpoints = {}
        for name in self.model.spec.encoder_names:
            checkpoints[name] = find_checkpoint(name, trained_with.get(name))
            if name not in trained_with:
                note(
                    f"the model is too old to say which weights of `{name}` it was trained with. "
                    "Train it again, and they will be checked"
                )
        return Instruments(front_end, checkpoints)

    def of_table(self, data: TableData, rows: Ints) -> Iterator[Batch]:
        values = {name: np.hstack(data.pieces(name)) for name in data.processes}
        for some in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
            solution = self.judge.judge(
                partial(_table_values, values, some), len(some), self.schedule
            )
            lines = np.array(data.table.lines, float)[some]
            yield Batch(data.table.path, None, some, lines, {}, self.judge.engine, solution)

    def of_recordings(self, recordings: list[Recording], options: DataOptions) -> Iterator[Batch]:
        rate = min(self.model.rate, RATE)
        narrow = [each for each in recordings if each.header.rate < rate]
        note_files(
            narrow, f"sampled below the model's {rate} Hz, which will cost accuracy", options.note
        )
        clips, heard = [clip for each in recordings for clip in self.clips(each)], set()
        for batch in self.of_clips(clips, options):
            heard.update([batch.file] * bool(len(batch.rows)))
            yield batch
        empty = [each for each in recordings if each.path not in heard]
        note_files(empty, "with no syllable", options.note)

    def of_clips(self, clips: list[Clip], options: DataOptions) -> Iterator[Batch]:
        # Without an encoder or a cluster, reading a track back is no quicker than making it.
        keeps = options.cache and bool(options.cluster or self.model.spec.encoder)
        processes = self.model.spec.used_processes.values()
        by_speaker = any(each.by_speaker for process in processes for each in process)
        recordings = [*dict.fromkeys(clip.recording for clip in clips)]
        # Read now, since a worker has no labels.
        marked = {r.name: r.marked_nuclei for r in recordings if self.given == "nuclei"}
        store = Cache() if keeps else None
        run = _Run(self, self._instruments(options.note), recordings * by_speaker, marked, store)
        too_far = set[str]()
        bundles, too_narrow, engine = list(_bundles(clips)), set[str](), self.judge.engine
        with options.progress("Classifying", len(clips)) as step:
            results = distribute(run.judge, bundles, options.cluster)
            for bundle, (placings, solution, narrow, far) in zip(bundles, results, strict=True):
                too_narrow |= narrow
                too_far |= far
                first = 0
                for clip, placed in zip(bundle, placings, strict=True):
                    step()
                    yield _batch(clip, placed, engine, solution, first)
                    first += len(placed.rows)
        note_narrow(sorted(too_narrow), options.note)
        for measurement in sorted(too_far):
            options.note(
                f"{measurement} is in places far outside what was learned, so the tests that use "
                "it abstain there"
            )
        if store:
            store.prune()


def _batch(
    clip: Clip, placed: Segmentation, engine: Engine, solution: Solution, first: int
) -> Batch:
    length = clip.recording.header.seconds
    spans = {
        plane: (clip.start + placed.placement.spans[plane] / FRAME_RATE).clip(0, length)
        for plane in engine.network.spoken
    }
    path = clip.recording.path
    return Batch(path, clip, placed.rows, placed.times, spans, engine, solution, first)


def _bundles(clips: list[Clip]) -> Iterator[list[Clip]]:
    """Short clips are judged together, since most of a step's cost is the same for one or many."""
    starts = np.cumsum([0, *(clip.last - clip.first + 1 for clip in clips)]) // _SECONDS_AT_ONCE
    for _, numbers in groupby(range(len(clips)), starts.item):
        yield [clips[number] for number in numbers]


def _table_values(values: Mapping[str, Track], some: Ints, process: str, rows: Ints) -> Track:
    return values[process][some[rows]]


class _Run:
    """Only times reach the tests from here: a reference's members and phones are never read."""

    def __init__(
        self,
        classifier: Classifier,
        instruments: Instruments,
        recordings: list[Recording],
        marked: Mapping[Path, Floats | None],
        store: Cache | None,
    ) -> None:
        """`recordings` are those from which each speaker's norms are taken."""
        self._classifier = classifier
        self._instruments = instruments
        self._recordings = recordings
        self._marked = marked
        self._store = store
        self._model = model = classifier.model
        self._placer = Segmenter(model.network, model.nucleus, instruments.front_end)
        self._norms = cache(self._speaker_norms)
        self._lock = Lock()
        self._too_narrow: frozenset[str] = frozenset()
        self._too_far: frozenset[str] = frozenset()

    def __reduce__(self) -> tuple[object, ...]:
        return _Run, (
            self._classifier,
            self._instruments,
            self._recordings,
            self._marked,
            self._store,
        )

    def _placed(self, clip: Clip) -> tuple[Excerpt, Segmentation]:
        model, given = self._model, self._classifier.given
        excerpt = excerpts(
            clip, self._instruments, model.first_pass, model.spec.encoder, self._store
        )(0)
        if given == "audio":
            return excerpt, self._placer.from_audio(clip, excerpt)
        if (marked := self._marked.get(clip.recording.name)) is not None:
            return excerpt, self._placer.from_nuclei(clip, excerpt, marked)
        assert clip.recording.reference
        bounds = clip.recording.reference.bounds
        if given == "segments":
            return excerpt, self._placer.from_segments(clip, bounds)
        return excerpt, self._placer.from_nuclei(clip, excerpt, self._placer.nuclei(bounds))

    def judge(
        self, clips: list[Clip]
    ) -> tuple[list[Segmentation], Solution, frozenset[str], frozenset[str]]:
        placings = [self._placed(clip) for clip in clips]
        firsts = np.cumsum([0, *(len(placed.rows) for _, placed in placings)]).tolist()

        def measure(process: str, columns: Ints) -> Track:
            shares = np.split(columns, np.searchsorted(columns, firsts[1:-1]))
            each = zip(clips, placings, shares, firsts, strict=False)
            return np.vstack(
                [
                    self._values(clip, excerpt, placed.placement.only(share - first), process)
                    for clip, (excerpt, placed), share, first in each
                    if len(share)
                ]
            )

        solution = self._classifier.judge.judge(measure, firsts[-1], self._classifier.schedule)
        return [placed for _, placed in placings], solution, self._too_narrow, self._too_far

    def _values(self, clip: Clip, excerpt: Excerpt, placement: Placement, process: str) -> Track:
        columns = []
        for key, each in self._model.spec.measurements(process).items():
            measured = excerpt.measure(each, placement)
            if each.by_speaker:
                with self._lock:
                    mean, scale = self._norms(clip.recording.speaker, process)[each]
                measured = (measured - mean) / scale
            is_far = outside(measured, self._model.limits.get(key))
            if is_far.any():
                with self._lock:
                    self._too_far |= {f"`{each.function}` in the process `{process}`"}
                measured = np.where(is_far, np.nan, measured)
            columns.append(measured)
        return np.hstack(columns)

    def _speaker_norms(self, speaker: str, process: str) -> dict[Measurement, tuple[Track, Track]]:
        """This takes a pass over all of a speaker's recordings, when it is first needed."""
        values: dict[Measurement, list[Track]] = {
            m: [] for m in self._model.spec.processes[process] if m.by_speaker
        }
        for clip in (
            c for r in self._recordings if r.speaker == speaker for c in self._classifier.clips(r)
        ):
            excerpt, placed = self._placed(clip)
            for each in values if len(placed.rows) else ():
                values[each].append(excerpt.measure(each, placed.placement))
        keys = {m: key for key, m in self._model.spec.measurements(process).items()}
        norms = {
            each: speaker_norms(np.concatenate(found), each, self._model.narrowest.get(keys[each]))
            for each, found in values.items()
        }
        if any(np.isnan(mean).any() for mean, _ in norms.values()):
            self._too_narrow |= {speaker}
        return norms
