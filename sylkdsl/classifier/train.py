"""Training a spec's tests on a corpus or a table.

`train` reads the labels and hands them to a `Trainer`, which takes these steps:

1. Get each syllable's members and measurements. A table has them in its rows (`table_data.py`).
   For recordings, the first pass is trained and then the sound is measured (`corpus_examples.py`).
2. Count the priors (`priors.py`).
3. Fit a classifier for each test without some speakers (`fitting.py`), and weigh the tests by how
   they do on those speakers (`training.py`). Recordings need this twice: with each part's span
   given, and with only the nuclei given.
4. Note the range of each measurement (`limits.py`), and put it all in a `Model`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sylkdsl.acoustics.front_end import RATE
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier import sampling
from sylkdsl.classifier.corpus_examples import CorpusExamples
from sylkdsl.classifier.examples import Examples, Measured
from sylkdsl.classifier.limits import Limits, learned_limits, needs_limits
from sylkdsl.classifier.model import TRAINED_GIVENS, Model, SpeechModel, TableModel
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.classifier.priors import with_counted_priors, with_units
from sylkdsl.classifier.table_data import TableData
from sylkdsl.classifier.training import train_ensemble
from sylkdsl.compiler.loader import SpecSource, load
from sylkdsl.corpus.index import is_sound
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.recordings import Recording, find_recordings, note_files, read_references
from sylkdsl.corpus.syllabify import Coverage
from sylkdsl.evidence.engine import Engine
from sylkdsl.spec.network import Network
from sylkdsl.spec.spec import RuntimeSpec
from sylkdsl.support.arrays import Arrays, Bools, Ints
from sylkdsl.support.cache import Cache, digest
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import existing
from sylkdsl.support.wording import counted, in_prose

# Each of these is a judgement, not measured.
MIN_SYLLABLES = 20
"""Training refuses fewer."""
_FOLDS = 5
_MAX_SYLLABLES_FOR_FOLDS = 5_000
"""In a smaller corpus every speaker is held out in turn. In a larger, only one group is."""
_MIN_GROUPS = 4
"""With fewer speakers, or clips, they are not held out as wholes."""
_HELD_OUT_SHARE = 0.14
_MIN_HELD_OUT_SHARE = _HELD_OUT_SHARE / 2
_MAX_HELD_OUT_SHARE = _HELD_OUT_SHARE * 2.2
_FOLD_COUNTS = range(3, 10)
"""The held-out group is one fold of any of these divisions."""


class Trained(NamedTuple):
    """The result of `train`."""

    model: Model
    coverage: Coverage
    """Which of the data's words the spec could parse. The rest were not used."""


def train(spec: SpecSource, data: str | Path, options: DataOptions = DEFAULTS) -> Trained:
    """Trains every test that has a process, on a folder of labelled recordings or on a table.

    The same spec and data give the same model. Raises SylkError if either cannot be read, or if
    there is too little to learn from.
    """
    trainer = Trainer(spec, options)
    path = Path(data)
    if is_table(path):
        table = TableData(trainer.spec, path, options)
        members, coverage = table.members(options.alphabet)
        return Trained(trainer.on_table(table, members, np.arange(len(members))), coverage)
    recordings, coverage = read_references(trainer.spec, find_recordings(path, options), options)
    return Trained(trainer.on_corpus(recordings), coverage)


class MeasuredCorpus(NamedTuple):
    """A measured corpus. It serves any spec with the same members and processes."""

    corpus: CorpusExamples
    first_pass: Layers
    chosen: Bools
    """Which of the corpus's syllables the tests learn from. The next two cover only those."""
    folds: list[Bools]
    """For each fold, which syllables are held out."""
    measured: dict[str, dict[str, Measured]]
    """For each starting point, the values of each process."""


class Trainer:
    """Trains models of one spec, and is their `TrainingContext`.

    Raises SylkError if no test of the spec has a process.
    """

    def __init__(self, spec: SpecSource, options: DataOptions) -> None:
        self.spec = load(spec)
        self.progress = options.progress
        self._cache = Cache(options.cache)
        self._options = options
        self._noted: set[str] = set()
        if not any(test.processes for test in self.spec.network.tests.values()):
            raise SylkError("no test of the spec has a process to learn from: add `using` to one")

    def on_table(self, table: TableData, members: Ints, rows: Ints) -> TableModel:
        """Trains on those of `rows` that have a label. `members` is all the rows × planes."""
        rows = rows[(members[rows] >= 0).any(axis=1)]
        speakers = [table.speakers[row] for row in rows]
        engine, truth = self._count_priors(members[rows])
        measured = {process: _table_measured(table, process, rows) for process in table.processes}
        self._note_unmeasured_tests(measured, "a table")
        groups = speakers if len(set(speakers)) > 1 else range(len(rows))
        examples = Examples(truth, measured, speaker_folds(groups, _FOLDS))
        ensemble = train_ensemble(engine, examples, self)
        limits = {
            key: learned_limits(values[rows], table.unnormalised[key][rows])
            for key, values in table.values.items()
        }
        return TableModel(
            texts=self.spec.texts,
            spec=self._runtime_spec(engine.network),
            syllables=len(rows),
            speakers=len(set(speakers)),
            narrowest=table.narrowest,
            limits=limits,
            ensemble=ensemble,
        )

    def on_corpus(
        self, recordings: list[Recording], givens: Sequence[str] = TRAINED_GIVENS
    ) -> SpeechModel:
        """Trains for each starting point, on recordings whose references have been read."""
        narrowband = [recording for recording in recordings if recording.header.rate < RATE]
        remark = f"sampled below {RATE} Hz, and so without the highest frequencies"
        note_files(narrowband, remark, self.note)
        prepared = self.prepare(recordings, givens)
        ensembles = {}
        for given in givens:
            engine, examples = self.examples(prepared, given)
            ensembles[given] = train_ensemble(engine, examples, self, f" given {given}")
        self._cache.prune()
        self._note_unmeasured_tests(prepared.measured[givens[0]], "sound")
        corpus = prepared.corpus
        return SpeechModel(
            texts=self.spec.texts,
            spec=self._runtime_spec(engine.network),
            syllables=len(corpus.members),
            speakers=len(set(corpus.speakers)),
            narrowest=corpus.narrowest,
            limits=self._corpus_limits(prepared.measured),
            ensembles=ensembles,
            measurement_setup=corpus.measurement_setup,
            first_pass=prepared.first_pass,
            nucleus=corpus.nucleus,
            rate=min(recording.header.rate for recording in recordings),
        )

    def prepare(self, recordings: list[Recording], givens: Sequence[str]) -> MeasuredCorpus:
        """Reads the sound, trains the first pass, and measures from each starting point."""
        corpus = CorpusExamples(self.spec, recordings, self._cache, self._options)
        require_enough(corpus.members)
        held = held_out(corpus.speakers, corpus.clip_numbers)
        first_pass = corpus.train_first_pass(held)
        folds = self._corpus_folds(corpus.speakers, held)
        chosen = sampling.some_syllables(corpus.members, held)
        measured = corpus.measure(first_pass, givens, chosen)
        return MeasuredCorpus(
            corpus, first_pass, chosen, [fold[chosen] for fold in folds], measured
        )

    def examples(self, prepared: MeasuredCorpus, given: str) -> tuple[Engine, Examples]:
        """An engine with priors counted on every syllable, and the chosen syllables as examples."""
        engine, all_truth = self._count_priors(prepared.corpus.members)
        truth = {site: items[prepared.chosen] for site, items in all_truth.items()}
        return engine, Examples(truth, prepared.measured[given], prepared.folds)

    def keep(self, key: object, make: Callable[[], Arrays]) -> Arrays:
        """What is cached under a key, or else the result of `make`, which is then cached."""
        return self._cache.keep(key, make)

    def note(self, text: str) -> None:
        """Passes a note on to the user, unless this trainer has already done so."""
        if text not in self._noted:
            self._noted.add(text)
            self._options.note(text)

    def _corpus_folds(self, speakers: list[str], held: Bools) -> list[Bools]:
        """In a small corpus the held-out group may be one voice, too little to weigh tests by.

        So every speaker is held out in turn. But that is no good if a test uses the first pass's
        posteriors, since the first pass was trained on all the others.
        """
        uses_posteriors = any(
            measurement.function == "posteriors"
            for process in self.spec.processes.values()
            for measurement in process
        )
        is_small = len(speakers) < _MAX_SYLLABLES_FOR_FOLDS
        if is_small and len(set(speakers)) >= _MIN_GROUPS and not uses_posteriors:
            return speaker_folds(speakers, _FOLDS)
        return [held]

    def _count_priors(self, members: Ints) -> tuple[Engine, dict[str, Ints]]:
        """From syllables × planes: an engine with counted priors, and each site's true items."""
        require_enough(members)
        network = self.spec.network
        truth = with_units(network, dict(zip(network.planes, members.T, strict=True)))
        return Engine(with_counted_priors(network, truth), "constrained"), truth

    def _corpus_limits(self, measured: Mapping[str, Mapping[str, Measured]]) -> dict[str, Limits]:
        """Each measurement's limits, over every starting point and every augmented copy."""
        copies: dict[str, list[Track]] = defaultdict(list)
        for by_process in measured.values():
            for process, (values, widths, _) in by_process.items():
                measurements = self.spec.measurements(process).items()
                parts = np.split(values, np.cumsum(widths)[:-1], axis=2)
                for (key, measurement), part in zip(measurements, parts, strict=True):
                    if needs_limits(measurement):
                        copies[key].extend(part)
        return {key: learned_limits(np.vstack(values)) for key, values in copies.items()}

    def _runtime_spec(self, network: Network) -> RuntimeSpec:
        spec = self.spec
        return RuntimeSpec(spec.inventory, spec.alphabets, network, spec.used_processes)

    def _note_unmeasured_tests(self, processes: Collection[str], kind_of_data: str) -> None:
        tests = self.spec.network.tests.values()
        names = [test.name for test in tests if not set(test.processes) <= set(processes)]
        if names:
            self.note(
                f"{counted(len(names), 'test')} left out, which cannot learn from {kind_of_data}: "
                f"{in_prose(names, most=3)}"
            )


def _table_measured(table: TableData, process: str, rows: Ints) -> Measured:
    parts = table.values_of(process)
    one_copy = np.hstack(parts)[None, rows]
    widths = tuple(part.shape[1] for part in parts)
    return Measured(one_copy, widths, digest(one_copy))


def require_enough(members: Ints) -> None:
    """Raises SylkError if syllables × planes has too few rows to train on."""
    if len(members) < MIN_SYLLABLES:
        raise SylkError(f"training needs {MIN_SYLLABLES} syllables, and there are {len(members)}")


def is_table(data: Path) -> bool:
    """Whether a path is neither a folder nor a recording. Raises SylkError if it is missing."""
    return not existing(data).is_dir() and not is_sound(data)


def speaker_folds(speakers: Sequence[object], count: int) -> list[Bools]:
    """Given each item's speaker, marks the items of each of at most `count` folds.

    A fold takes every nth speaker by name, so that groups named alike are shared among the folds.
    """
    names, numbers = np.unique(np.asarray(speakers), return_inverse=True)
    return [numbers % count == fold for fold in range(min(count, len(names)))]


def held_out(speakers: list[str], clips: Ints) -> Bools:
    """Marks about a seventh of the syllables, given each one's speaker and clip.

    They are whole speakers if there are enough, or else whole clips, or else the last syllables.
    """
    for groups in (speakers, clips.tolist()):
        folds = [fold for count in _FOLD_COUNTS for fold in speaker_folds(groups, count)]
        nearest = min(folds, key=lambda fold: abs(np.log(fold.mean() / _HELD_OUT_SHARE)))
        is_near_enough = _MIN_HELD_OUT_SHARE < nearest.mean() < _MAX_HELD_OUT_SHARE
        if len(set(groups)) >= _MIN_GROUPS and is_near_enough:
            return nearest
    return np.arange(len(speakers)) >= len(speakers) * (1 - _HELD_OUT_SHARE)
