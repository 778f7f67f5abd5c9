"""A table of measurements, with a syllable in each row."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, compress
from pathlib import Path

import numpy as np

from sylkdsl.acoustics.excerpt import apply_log
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.limits import Limits, outside
from sylkdsl.classifier.model import Model
from sylkdsl.classifier.normalisation import narrowest_deviation, normalise_by_speaker, note_narrow
from sylkdsl.corpus.index import is_sound
from sylkdsl.corpus.options import DataOptions
from sylkdsl.corpus.syllabify import Coverage, Unparsed
from sylkdsl.corpus.tables import MeasurementTable
from sylkdsl.corpus.transcripts import LabelledWord, Transcripts, candidate_alphabets
from sylkdsl.corpus.words import WordParser
from sylkdsl.spec.processes import Measurement
from sylkdsl.spec.spec import RuntimeSpec
from sylkdsl.support.arrays import Bools, Ints
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import existing
from sylkdsl.support.messages import Setting, advice
from sylkdsl.support.wording import counted, in_prose

SPEAKER_COLUMN = Setting("--speaker COLUMN", "DataOptions(speaker=COLUMN)")
_LABEL_COLUMN = Setting("--label COLUMN", "DataOptions(label=COLUMN)")


class TableData:
    """The values of each measurement that reads a table's columns.

    Without a `model` the table is training data. With one, a value that the model could not use is
    made missing, and `options.note` is told. Raises SylkError if the table does not suit the spec.
    """

    table: MeasurementTable
    processes: list[str]
    """The spec's processes that read columns."""
    speakers: list[str]
    """Each row's speaker, or "" if no column names them."""
    values: dict[str, Track]
    """Rows × columns for each measurement, keyed as `RuntimeSpec.measurements` is."""
    unnormalised: dict[str, Track]
    """The same, before any was normalised by speaker."""
    narrowest: dict[str, Track]
    """For training data, what `Model.narrowest` is to hold."""

    def __init__(
        self, spec: RuntimeSpec, path: Path, options: DataOptions, model: Model | None = None
    ) -> None:
        self._spec = spec
        self._options = options
        if existing(path).is_dir() or is_sound(path):
            raise SylkError(f"this model was trained on a table, and {path} is none")
        options.refuse(f"{path} is a table", "tiers", "channel")
        self.processes = [
            name
            for name, process in spec.used_processes.items()
            if all(measurement.is_column for measurement in process)
        ]
        if not self.processes:
            raise SylkError(
                f'{path} is no folder, and no test of the spec uses a table\'s `column("...")`'
            )
        self._measurements: dict[str, Measurement] = {}
        for process in self.processes:
            self._measurements |= spec.measurements(process)
        self._read(path)

        self.values = {}
        self.narrowest = {}
        if model:
            self._normalise_for_model(model)
        else:
            self._normalise_for_training()

    def _read(self, path: Path) -> None:
        measurements = self._measurements.values()
        needs_speakers = any(measurement.by_speaker for measurement in measurements)
        if needs_speakers and self._options.speaker is None:
            raise SylkError(
                advice(t"the spec sets measurements against their speaker: add {SPEAKER_COLUMN}")
            )
        numeric = dict.fromkeys(chain.from_iterable(map(_column_names, measurements)))
        textual = [name for name in (self._options.label, self._options.speaker) if name]
        self.table = MeasurementTable(path, [*numeric, *textual])
        self.speakers = self._read_speakers(path)
        self._columns = {name: self.table.numbers(name) for name in numeric}
        self.unnormalised = {}
        for key, measurement in self._measurements.items():
            columns = [self._columns[name] for name in _column_names(measurement)]
            self.unnormalised[key] = apply_log(np.column_stack(columns), measurement)

    def _read_speakers(self, path: Path) -> list[str]:
        column = self._options.speaker
        if not column:
            return [""] * len(self.table.lines)
        speakers = self.table.texts(column)
        if "" in speakers:
            line = self.table.lines[speakers.index("")]
            raise SylkError(f"{path}:{line}: `{column}` is empty")
        return speakers

    def _normalise_for_training(self) -> None:
        for key, measurement in self._measurements.items():
            raw = self.unnormalised[key]
            self.values[key] = normalise_by_speaker(raw, measurement, self.speakers)
            if measurement.by_speaker:
                self.narrowest[key] = narrowest_deviation(raw, self.speakers)

    def _normalise_for_model(self, model: Model) -> None:
        far_rows: dict[str, Bools] = defaultdict(lambda: np.zeros(len(self.speakers), bool))
        narrow_speakers: list[str] = []
        for key, measurement in self._measurements.items():
            limits = model.limits.get(key)
            raw = self.unnormalised[key]
            is_far = outside(raw, limits)
            if measurement.by_speaker:
                # Any unit may do here. But a 0 for "not measured" would spoil the speaker's mean.
                is_far = _impossible_zeros(raw, limits)
                raw = np.where(is_far, np.nan, raw)
            values = normalise_by_speaker(raw, measurement, self.speakers, model.narrowest.get(key))
            lacks_norms = np.isnan(values).sum(axis=1) > np.isnan(raw).sum(axis=1)
            narrow_speakers += compress(self.speakers, lacks_norms)
            is_far |= outside(values, limits)
            self.values[key] = np.where(is_far, np.nan, values)
            for column, rows in zip(_column_names(measurement), is_far.T, strict=True):
                far_rows[column] |= rows
                if measurement.log:
                    far_rows[column] |= self._columns[column] <= 0

        # If one measurement shows a speaker's sample to be narrow, it is so for all.
        narrow_rows = np.isin(self.speakers, narrow_speakers)
        for key, measurement in self._measurements.items():
            if measurement.by_speaker:
                self.values[key][narrow_rows] = np.nan
        note_narrow(narrow_speakers, self._options.note)
        self._note_unusable_rows(far_rows)

    def _note_unusable_rows(self, far_rows: Mapping[str, Bools]) -> None:
        for column, rows in far_rows.items():
            remark = f"with `{column}` far outside what was learned, perhaps in another unit,"
            self._note_rows(rows, f"{remark} so the tests that use it abstain")
        blank_rows = np.isnan(list(self._columns.values())).all(axis=0)
        self._note_rows(blank_rows, "with no measurement, and so only the prior")

    def _note_rows(self, rows: Bools, remark: str) -> None:
        places = [f"{self.table.path}:{line}" for line in compress(self.table.lines, rows)]
        if places:
            count = counted(len(places), "row")
            self._options.note(f"{count} {remark}: {in_prose(places, most=3)}")

    def values_of(self, process: str) -> list[Track]:
        """Rows × columns for each measurement of a process, in order."""
        return [self.values[key] for key in self._spec.measurements(process)]

    def words(self) -> Iterator[LabelledWord]:
        """Each row's phones. Raises SylkError if the options name no column of labels."""
        column = self._options.label
        if column is None:
            raise SylkError(
                advice(t"say which column holds each row's phones: add {_LABEL_COLUMN}")
            )
        for line, text in zip(self.table.lines, self.table.texts(column), strict=True):
            yield LabelledWord("", text.split(), self.table.path, line)

    def label_counts(self) -> Counter[str]:
        """How often each phone label occurs in the column of labels."""
        return Counter(chain.from_iterable(word.labels for word in self.words()))

    def members(self, alphabet: str | None) -> tuple[Ints, Coverage]:
        """Each row's member of each plane, and which labels could not be parsed.

        A row whose label is not exactly one syllable has -1 in every plane.
        """
        alphabets = candidate_alphabets(self._spec, alphabet)
        transcripts = Transcripts(self._spec, self, alphabets, self.table.path)
        transcripts.require_known_labels()
        parser = WordParser(self._spec, transcripts.alphabet)
        planes = self._spec.network.planes
        coverage = Coverage(transcripts.alphabet.name, len(self.speakers))
        members = np.full((len(self.speakers), len(planes)), -1)
        for row, word in enumerate(self.words()):
            parse = parser.parse(word.labels)
            if len(parse.ends) == 1 and not parse.others:
                parts = parser.parts(parse, 0, parse.ends[0])
                members[row] = [
                    plane.index.get(parts.get(name), -1) for name, plane in planes.items()
                ]
            else:
                failure = parse.failure or ("not one syllable", " ".join(word.labels))
                coverage.failures.append(Unparsed(word, *failure))
        return members, coverage


def _column_names(measurement: Measurement) -> list[str]:
    return [str(argument) for argument in measurement.arguments]


def _impossible_zeros(values: Track, limits: Limits | None) -> Bools:
    """Rows × columns: the zeros in columns that were never near 0 in training."""
    if limits is None:
        return np.zeros(values.shape, bool)
    zeros: Bools = (values == 0) & (limits.never_zero > 0)
    return zeros
