"""Training a spec's tests on a corpus or a table."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sylkdsl.acoustics.spectra import RATE
from sylkdsl.errors import SylkError
from sylkdsl.evidence.arrays import Bools, Ints
from sylkdsl.evidence.engine import Engine
from sylkdsl.formats.audio import SUFFIXES
from sylkdsl.formats.cache import Cache, digest
from sylkdsl.formats.files import existing
from sylkdsl.formats.spec_file import Texts, load_with_texts
from sylkdsl.jobs.corpus import Recording, find_recordings, note_files, read_references
from sylkdsl.jobs.corpus_examples import CorpusExamples
from sylkdsl.jobs.options import DEFAULTS, DataOptions
from sylkdsl.jobs.syllabify import Coverage
from sylkdsl.jobs.table_data import TableData
from sylkdsl.learning import sampling
from sylkdsl.learning.classifiers import Arrays
from sylkdsl.learning.model import TABLE, Model
from sylkdsl.learning.perceptron import Layers
from sylkdsl.learning.priors import counted, with_units
from sylkdsl.learning.training import Examples, Measured, train_panel

_FOLDS = 5
_FEW_SYLLABLES = 5_000
_HELD_OUT = 0.14
FEWEST_SYLLABLES = 20


class Trained(NamedTuple):
    model: Model
    coverage: Coverage
    """Which of the data's words the spec could parse. The rest were not used."""


class Prepared(NamedTuple):
    """A measured corpus. It serves any spec with the same members and processes."""

    corpus: CorpusExamples
    first_pass: Layers
    chosen: Bools
    folds: list[Bools]
    measured: dict[str, dict[str, Measured]]


class Trainer:
    def __init__(self, spec: str | Path | Texts, options: DataOptions) -> None:
        self.spec, self._texts = load_with_texts(spec)
        self._cache = Cache(options.cache)
        self.progress = options.progress
        self._options = options
        self._noted: set[str] = set()
        if not any(test.processes for test in self.spec.network.tests.values()):
            raise SylkError("no test of the spec has a process to learn from: add `using` to one")

    def keep(self, key: object, make: Callable[[], Arrays]) -> Arrays:
        return self._cache.keep(key, make)

    def note(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self._options.note(text)

    def on_table(self, data: TableData, members: Ints, rows: Ints) -> Model:
        rows = rows[(members[rows] >= 0).any(axis=1)]
        speakers = [data.speakers[row] for row in rows]
        engine, truth = self._counted(members[rows])
        measured = {}
        for name, pieces in data.values.items():
            values = np.hstack(pieces)[None, rows]
            measured[name] = Measured(
                values, tuple(each.shape[1] for each in pieces), digest(values)
            )
        folds = speaker_folds(speakers if len(set(speakers)) > 1 else range(len(rows)), _FOLDS)
        panel = train_panel(engine, Examples(truth, measured, folds), self, "")
        return Model(
            self._texts,
            self.spec,
            engine.network,
            {TABLE: panel},
            [],
            "",
            len(rows),
            len(set(speakers)),
            0,
            data.narrowest,
        )

    def on_corpus(
        self, recordings: list[Recording], givens: Sequence[str] = ("segments", "nuclei")
    ) -> Model:
        narrow = [each for each in recordings if each.header.rate < RATE]
        note_files(
            narrow, f"sampled below {RATE} Hz, and so without the highest frequencies", self.note
        )
        prepared, panels = self.prepare(recordings, givens), {}
        for given in givens:
            engine, examples = self.examples(prepared, given)
            panels[given] = train_panel(engine, examples, self, f" given {given}")
        self._cache.prune()
        corpus = prepared.corpus
        rate = min(each.header.rate for each in recordings)
        counts = len(corpus.members), len(set(corpus.speakers)), rate
        return Model(
            self._texts,
            self.spec,
            engine.network,
            panels,
            prepared.first_pass,
            corpus.nucleus,
            *counts,
            corpus.narrowest,
        )

    def prepare(self, recordings: list[Recording], givens: Sequence[str]) -> Prepared:
        corpus = CorpusExamples(self.spec, recordings, self._cache, self._options)
        require_enough(corpus.members)
        held = held_out(corpus.speakers, corpus.clip_numbers)
        layers, folds = corpus.first_pass(held), [held]
        # One voice is too little to weigh tests by. But the first pass has heard all the others.
        overheard = any(m.function == "posteriors" for p in self.spec.processes.values() for m in p)
        if len(held) < _FEW_SYLLABLES and len(set(corpus.speakers)) > 3 and not overheard:
            folds = speaker_folds(corpus.speakers, _FOLDS)
        chosen = sampling.some_syllables(corpus.members, held)
        measured = corpus.measure(layers, givens, chosen)
        return Prepared(corpus, layers, chosen, [each[chosen] for each in folds], measured)

    def examples(self, prepared: Prepared, given: str) -> tuple[Engine, Examples]:
        """The priors are counted on every syllable, and the tests learn from those chosen."""
        engine, truth = self._counted(prepared.corpus.members)
        truth = {site: items[prepared.chosen] for site, items in truth.items()}
        return engine, Examples(truth, prepared.measured[given], prepared.folds)

    def _counted(self, members: Ints) -> tuple[Engine, dict[str, Ints]]:
        require_enough(members)
        network = self.spec.network
        truth = with_units(network, dict(zip(network.planes, members.T, strict=True)))
        return Engine(counted(network, truth), "constrained"), truth


def train(spec: str | Path, data: str | Path, options: DataOptions = DEFAULTS) -> Trained:
    """`data` is a folder of labelled recordings, or a table."""
    trainer, data = Trainer(spec, options), Path(data)
    if is_table(data):
        table = TableData(trainer.spec, data, options.label, options.speaker)
        members, coverage = table.members(options.alphabet)
        return Trained(trainer.on_table(table, members, np.arange(len(members))), coverage)
    recordings, coverage = read_references(trainer.spec, find_recordings(data), options)
    return Trained(trainer.on_corpus(recordings), coverage)


def require_enough(members: Ints) -> None:
    if len(members) < FEWEST_SYLLABLES:
        raise SylkError(
            f"training needs {FEWEST_SYLLABLES} syllables, and there are {len(members)}"
        )


def is_table(data: Path) -> bool:
    return not existing(data).is_dir() and data.suffix.lower() not in SUFFIXES


def speaker_folds(speakers: Sequence[object], count: int) -> list[Bools]:
    """Each fold takes every nth speaker by name, so that groups named alike are spread out."""
    numbers = np.unique(np.asarray(speakers), return_inverse=True)[1]
    return [numbers % count == fold for fold in range(min(count, int(numbers.max()) + 1))]


def held_out(speakers: list[str], clips: Ints) -> Bools:
    """About a seventh of the syllables: whole speakers if there are enough, else whole clips."""
    for groups in (speakers, clips.tolist()):
        folds = [fold for count in range(3, 10) for fold in speaker_folds(groups, count)]
        best = min(folds, key=lambda fold: abs(np.log(fold.mean() / _HELD_OUT)))
        if len(set(groups)) >= 4 and _HELD_OUT / 2 < best.mean() < _HELD_OUT * 2.2:
            return best
    return np.arange(len(speakers)) >= len(speakers) * (1 - _HELD_OUT)
