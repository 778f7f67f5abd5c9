"""A table of measurements, with a syllable in each row."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, compress
from pathlib import Path

import numpy as np

from sylkdsl.acoustics.excerpt import logged
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.model import Model
from sylkdsl.classifier.segmentation import finished, narrowest_spread, note_narrow, outside
from sylkdsl.corpus.index import is_sound
from sylkdsl.corpus.options import DataOptions
from sylkdsl.corpus.syllabify import Coverage, Unparsed
from sylkdsl.corpus.tables import MeasurementTable
from sylkdsl.corpus.transcripts import LabelledWord, Transcripts, candidate_alphabets
from sylkdsl.corpus.words import WordParser
from sylkdsl.spec.processes import Measurement
from sylkdsl.spec.spec import RuntimeSpec
from sylkdsl.support.arrays import Bools, Ints
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.files import existing
from sylkdsl.support.wording import counted, in_prose


class TableData:
    """The values of each measurement that reads columns, as rows × columns.

    Given a `model`, a value that it could not use is missing, and `options.note` is told.
    """

    def __init__(
        self, spec: RuntimeSpec, path: Path, options: DataOptions, model: Model | None = None
    ) -> None:
        self._spec = spec
        self._label = options.label
        if existing(path).is_dir() or is_sound(path):
            raise SylkError(f"this model was trained on a table, and {path} is none")
        options.refuse(f"{path} is a table", "tiers", "channel")
        used = spec.used_processes
        self.processes = [name for name in used if all(m.is_column for m in used[name])]
        if not self.processes:
            raise SylkError(
                f'{path} is no folder, and no test of the spec uses a table\'s `column("...")`'
            )
        measurements = {k: m for n in self.processes for k, m in spec.measurements(n).items()}
        speaker = options.speaker
        if speaker is None and any(each.by_speaker for each in measurements.values()):
            raise SylkError(
                "the spec sets measurements against their speaker: add --speaker COLUMN"
            )
        columns = dict.fromkeys(str(name) for m in measurements.values() for name in m.arguments)
        self.table = MeasurementTable(path, [*columns, *filter(None, [options.label, speaker])])
        self.speakers = self.table.texts(speaker) if speaker else [""] * len(self.table.lines)
        if speaker and "" in self.speakers:
            raise SylkError(
                f"{path}:{self.table.lines[self.speakers.index('')]}: `{speaker}` is empty"
            )
        numbers = {name: self.table.numbers(name) for name in columns}
        self.unnormalised = {
            key: logged(np.column_stack([numbers[str(name)] for name in each.arguments]), each)
            for key, each in measurements.items()
        }
        self.values: dict[str, Track] = {}
        self.narrowest: dict[str, Track] = {}
        if model:
            self._screen(measurements, numbers, model, options.note)
            blank = np.isnan([*numbers.values()]).all(axis=0)
            self._note_rows(blank, "with no measurement, and so only the prior", options.note)
            return
        for key, measurement in measurements.items():
            self.values[key] = finished(self.unnormalised[key], measurement, self.speakers)
            if measurement.by_speaker:
                self.narrowest[key] = narrowest_spread(self.unnormalised[key], self.speakers)

    def _screen(
        self,
        measurements: Mapping[str, Measurement],
        numbers: Mapping[str, Track],
        model: Model,
        note: Note,
    ) -> None:
        far_rows: dict[object, Bools] = defaultdict(lambda: np.zeros(len(self.speakers), bool))
        too_narrow: list[str] = []
        for key, measurement in measurements.items():
            limits = model.limits.get(key)
            raw = self.unnormalised[key]
            is_far = outside(raw, limits)
            if measurement.by_speaker:
                # Any unit may do here. But a 0 for "not measured" would spoil the speaker's mean.
                is_far = (raw == 0) & (limits.never_zero > 0 if limits else False)
                raw = np.where(is_far, np.nan, raw)
            values = finished(raw, measurement, self.speakers, model.narrowest.get(key))
            too_narrow += compress(self.speakers, np.isnan(values).sum(1) > np.isnan(raw).sum(1))
            is_far |= outside(values, limits)
            self.values[key] = np.where(is_far, np.nan, values)
            for column, rows in zip(measurement.arguments, is_far.T, strict=True):
                far_rows[column] |= rows
                if measurement.log:
                    far_rows[column] |= numbers[str(column)] <= 0
        # If one measurement shows a speaker's sample to be narrow, it is so for all.
        narrow_rows = np.isin(self.speakers, too_narrow)
        for key, measurement in measurements.items():
            if measurement.by_speaker:
                self.values[key][narrow_rows] = np.nan
        note_narrow(too_narrow, note)
        for name, rows in far_rows.items():
            remark = f"with `{name}` far outside what was learned, perhaps in another unit,"
            self._note_rows(rows, f"{remark} so the tests that use it abstain", note)

    def _note_rows(self, rows: Bools, remark: str, note: Note) -> None:
        if places := [f"{self.table.path}:{line}" for line in compress(self.table.lines, rows)]:
            note(f"{counted(len(places), 'row')} {remark}: {in_prose(places, most=3)}")

    def pieces(self, process: str) -> list[Track]:
        """The values of each of its measurements."""
        return [self.values[key] for key in self._spec.measurements(process)]

    def words(self) -> Iterator[LabelledWord]:
        if self._label is None:
            raise SylkError("say which column holds each row's phones: add --label COLUMN")
        for line, text in zip(self.table.lines, self.table.texts(self._label), strict=True):
            yield LabelledWord("", text.split(), self.table.path, line)

    def label_counts(self) -> Counter[str]:
        return Counter(chain.from_iterable(word.labels for word in self.words()))

    def members(self, alphabet: str | None) -> tuple[Ints, Coverage]:
        """Rows × planes, all -1 where a label is not one syllable; and which labels those are."""
        transcripts = Transcripts(
            self._spec, self, candidate_alphabets(self._spec, alphabet), self.table.path
        )
        transcripts.require_known_labels()
        parser, planes = WordParser(self._spec, transcripts.alphabet), self._spec.network.planes
        found = Coverage(transcripts.alphabet.name, len(self.speakers))
        members = np.full((len(self.speakers), len(planes)), -1)
        for row, word in enumerate(self.words()):
            parse = parser.parse(word.labels)
            if len(parse.ends) == 1 and not parse.others:
                parts = parser.parts(parse, 0, parse.ends[0])
                members[row] = [
                    plane.index.get(parts.get(name), -1) for name, plane in planes.items()
                ]
            else:
                fault = parse.failure or ("not one syllable", " ".join(word.labels))
                found.failures.append(Unparsed(word, *fault))
        return members, found
