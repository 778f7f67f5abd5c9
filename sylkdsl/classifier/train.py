"""Training a spec's tests on a corpus or a table."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sylkdsl.acoustics import front_end
from sylkdsl.acoustics.excerpt import Instruments
from sylkdsl.acoustics.front_end import RATE
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier import sampling
from sylkdsl.classifier.corpus_examples import CorpusExamples
from sylkdsl.classifier.limits import Limits, learned_limits, needs_limits
from sylkdsl.classifier.model import TABLE, Model
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.classifier.priors import counted, with_units
from sylkdsl.classifier.table_data import TableData
from sylkdsl.classifier.training import Examples, Measured, train_panel
from sylkdsl.compiler.loader import SpecSource, load
from sylkdsl.corpus.index import is_sound
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.recordings import Recording, find_recordings, note_files, read_references
from sylkdsl.corpus.syllabify import Coverage
from sylkdsl.evidence.engine import Engine
from sylkdsl.spec.network import Network
from sylkdsl.spec.spec import RuntimeSpec
from sylkdsl.support import wording
from sylkdsl.support.arrays import Arrays, Bools, Ints
from sylkdsl.support.cache import Cache, digest
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import existing
from sylkdsl.support.wording import in_prose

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
    def __init__(self, spec: SpecSource, options: DataOptions) -> None:
        self.spec = load(spec)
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
        for name in data.processes:
            pieces = data.pieces(name)
            values = np.hstack(pieces)[None, rows]
            measured[name] = Measured(
                values, tuple(each.shape[1] for each in pieces), digest(values)
            )
        self._note_untrained(measured, "a table")
        folds = speaker_folds(speakers if len(set(speakers)) > 1 else range(len(rows)), _FOLDS)
        panel = train_panel(engine, Examples(truth, measured, folds), self, "")
        limits = {
            key: learned_limits(data.values[key][rows], data.unnormalised[key][rows])
            for key in data.values
        }
        return Model(
            texts=self.spec.texts,
            spec=self._with_network(engine.network),
            panels={TABLE: panel},
            instruments=Instruments(front_end.CURRENT, {}),
            first_pass=[],
            nucleus="",
            syllables=len(rows),
            speakers=len(set(speakers)),
            rate=0,
            narrowest=data.narrowest,
            limits=limits,
        )

    def _with_network(self, network: Network) -> RuntimeSpec:
        spec = self.spec
        return RuntimeSpec(spec.inventory, spec.alphabets, network, spec.used_processes)

    def _note_untrained(self, measured: Collection[str], data: str) -> None:
        tests = self.spec.network.tests.values()
        if names := [test.name for test in tests if not {*test.processes} <= {*measured}]:
            left_out = f"{wording.counted(len(names), 'test')} left out"
            self.note(f"{left_out}, which cannot learn from {data}: {in_prose(names, most=3)}")

    def _limits_of_sound(self, measured: Iterable[Mapping[str, Measured]]) -> dict[str, Limits]:
        """Over every starting point, and every varied copy."""
        pieces: dict[str, list[Track]] = defaultdict(list)
        for process, (values, widths, _) in (pair for each in measured for pair in each.items()):
            measurements = self.spec.measurements(process).items()
            parts = np.split(values, np.cumsum(widths)[:-1], axis=2)
            for (key, measurement), part in zip(measurements, parts, strict=True):
                if needs_limits(measurement):
                    pieces[key].extend(part)
        return {key: learned_limits(np.vstack(copies)) for key, copies in pieces.items()}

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
        self._note_untrained(prepared.measured[givens[0]], "sound")
        return Model(
            texts=self.spec.texts,
            spec=self._with_network(engine.network),
            panels=panels,
            instruments=corpus.instruments,
            first_pass=prepared.first_pass,
            nucleus=corpus.nucleus,
            syllables=len(corpus.members),
            speakers=len(set(corpus.speakers)),
            rate=min(each.header.rate for each in recordings),
            narrowest=corpus.narrowest,
            limits=self._limits_of_sound(prepared.measured.values()),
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


def train(spec: SpecSource, data: str | Path, options: DataOptions = DEFAULTS) -> Trained:
    """`data` is a folder of labelled recordings, or a table."""
    trainer, data = Trainer(spec, options), Path(data)
    if is_table(data):
        table = TableData(trainer.spec, data, options)
        members, coverage = table.members(options.alphabet)
        return Trained(trainer.on_table(table, members, np.arange(len(members))), coverage)
    recordings, coverage = read_references(trainer.spec, find_recordings(data, options), options)
    return Trained(trainer.on_corpus(recordings), coverage)


def require_enough(members: Ints) -> None:
    if len(members) < FEWEST_SYLLABLES:
        raise SylkError(
            f"training needs {FEWEST_SYLLABLES} syllables, and there are {len(members)}"
        )


def is_table(data: Path) -> bool:
    return not existing(data).is_dir() and not is_sound(data)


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
