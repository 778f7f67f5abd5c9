"""A table of measurements, with a syllable in each row."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, compress
from pathlib import Path

import numpy as np

from sylkdsl.acoustics.excerpt import logged
from sylkdsl.acoustics.spectra import Track
from sylkdsl.errors import SylkError
from sylkdsl.evidence.arrays import Ints
from sylkdsl.formats.audio import SUFFIXES
from sylkdsl.formats.files import existing
from sylkdsl.formats.tables import Table
from sylkdsl.jobs.measuring import finished, narrowest_spread
from sylkdsl.jobs.syllabify import Coverage, Unparsed
from sylkdsl.jobs.transcripts import Transcripts, Word, candidate_alphabets
from sylkdsl.jobs.words import WordParser
from sylkdsl.model.spec import Spec


class TableData:
    def __init__(
        self,
        spec: Spec,
        path: Path,
        label: str | None,
        speaker: str | None,
        narrowest: Mapping[str, Track] | None = None,
    ) -> None:
        self._spec = spec
        self._label = label
        if existing(path).is_dir() or path.suffix.lower() in SUFFIXES:
            raise SylkError(f"this model was trained on a table, and {path} is none")
        processes = {n: p for n, p in spec.used_processes.items() if all(m.is_column for m in p)}
        if not processes:
            raise SylkError(
                f'{path} is no folder, and no test of the spec uses a table\'s `column("...")`'
            )
        measurements = [each for process in processes.values() for each in process]
        if speaker is None and any(each.by_speaker for each in measurements):
            raise SylkError(
                "the spec sets measurements against their speaker: add --speaker COLUMN"
            )
        columns = dict.fromkeys(str(name) for each in measurements for name in each.arguments)
        self.table = Table(path, [*columns, *filter(None, [label, speaker])])
        self.speakers = self.table.texts(speaker) if speaker else [""] * len(self.table.lines)
        if speaker and "" in self.speakers:
            raise SylkError(
                f"{path}:{self.table.lines[self.speakers.index('')]}: `{speaker}` is empty"
            )
        numbers = {name: self.table.numbers(name) for name in columns}
        blank = np.flatnonzero(np.isnan([*numbers.values()]).all(axis=0))
        self.blank_lines = [self.table.lines[row] for row in blank]
        self.values: dict[str, list[Track]] = {name: [] for name in processes}
        self.narrowest: dict[str, Track] = {}
        self.too_narrow: list[str] = []
        for name, at, each in ((n, *e) for n, p in processes.items() for e in enumerate(p)):
            raw = logged(np.column_stack([numbers[str(c)] for c in each.arguments]), each)
            values = finished(raw, each, self.speakers, (narrowest or {}).get(f"{name}/{at}"))
            self.values[name].append(values)
            if each.by_speaker:
                self.narrowest[f"{name}/{at}"] = narrowest_spread(raw, self.speakers)
                self.too_narrow += compress(
                    self.speakers, np.isnan(values).sum(1) > np.isnan(raw).sum(1)
                )

        if narrowest:
            # If one measurement shows a speaker's sample to be narrow, it is so for all.
            rows = np.isin(self.speakers, self.too_narrow)
            for name, process in processes.items():
                for values in compress(self.values[name], (each.by_speaker for each in process)):
                    values[rows] = np.nan

    def words(self) -> Iterator[Word]:
        if self._label is None:
            raise SylkError("say which column holds each row's phones: add --label COLUMN")
        for line, text in zip(self.table.lines, self.table.texts(self._label), strict=True):
            yield Word("", text.split(), self.table.path, line)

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
