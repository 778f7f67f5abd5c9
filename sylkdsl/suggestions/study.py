"""A corpus, divided into speakers to learn from and speakers to measure gains on."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from attrs import evolve

from sylkdsl.classifier import scoring
from sylkdsl.classifier.model import Model, TableModel
from sylkdsl.classifier.train import MeasuredCorpus, Trainer, held_out, require_enough
from sylkdsl.classifier.training import held_out_evidence
from sylkdsl.compiler.loader import load
from sylkdsl.corpus.options import DataOptions
from sylkdsl.corpus.recordings import Recording, find_recordings, read_references
from sylkdsl.evidence.dependence import fit_dependence
from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.inputs import Evidence
from sylkdsl.suggestions.edits import Version
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError

# The units of a suggestion's gain.
PER_SYLLABLE = "nats a held-out syllable"
PER_FRAME = "nats a held-out frame"


class HeldOutResults(NamedTuple):
    """The output of some tests on the held-out syllables."""

    engine: Engine
    evidence: Evidence
    truth: Mapping[str, Ints]
    """At each site, the index of each syllable's true member, or -1 if it is not known."""

    def masses(self, tests: Iterable[str]) -> Mapping[str, Floats]:
        """Members × syllables at each site, from only these tests, with weights fitted for them.

        Tests that did not run are passed over. With none left, the masses are the priors.
        """
        available = self.evidence.layout.rows.keys() & set(tests)
        layout = self.engine.layout(tuple(sorted(available)))
        if not layout.tests:
            count = self.evidence.syllables
            return {
                site: np.tile(prior[:, None], count) for site, prior in self.engine.priors.items()
            }
        subset = self.evidence.part(layout, range(self.evidence.syllables))
        weights = fit_dependence(self.engine, subset, self.truth).weights(subset.ran)
        weighted = Evidence(layout, subset.masses, subset.ran, weights)
        _, solution = next(self.engine.solve(weighted))
        return solution.joint.marginals

    def loss(self, tests: Iterable[str], planes: Iterable[str]) -> float:
        """The log loss with only these tests, in nats a syllable, summed over some planes."""
        masses = self.masses(tests)
        truth = self.truth
        known = {plane: truth[plane] >= 0 for plane in planes if truth[plane].max() >= 0}
        return sum(scoring.log_loss(masses[p][:, k], truth[p][k]) for p, k in known.items())


class Study:
    """A model's spec and a labelled corpus, which every kind of suggestion starts from.

    Raises `SylkError` for a model of a table, and for a corpus with too few syllables.
    """

    def __init__(self, model: Model, corpus: Path, options: DataOptions) -> None:
        if isinstance(model, TableModel):
            raise SylkError("suggestions need a model of recordings, and this one is of a table")
        self.version = Version(model.texts)
        self.spec = load(model.texts)
        self.options = options
        self.quiet_options = evolve(options, note=lambda _: None)
        """For reading the corpus again, without repeating its notes."""
        self.recordings, self.coverage = read_references(
            self.spec, find_recordings(corpus, options), options
        )
        self.coverage.note_failures(options.note)
        references = [recording.reference for recording in self.recordings if recording.reference]
        self.members = np.concatenate([reference.members for reference in references])
        """Syllables × planes: the index of each true member."""
        require_enough(self.members)
        syllable_counts = [len(reference.members) for reference in references]
        self._owners = np.repeat(range(len(references)), syllable_counts)
        """The index of each syllable's recording."""
        self.held = held_out([self.recordings[at].speaker for at in self._owners], self._owners)
        """Whether each syllable is held out."""

    @cached_property
    def _corpus(self) -> MeasuredCorpus:
        return Trainer(self.version.texts, self.options).prepare(self.recordings, ["segments"])

    def split_recordings(self) -> tuple[list[Recording], list[Recording]]:
        """The recordings to learn from, and those that are held out."""
        held = set(self._owners[self.held].tolist())
        if not 0 < len(held) < len(self.recordings):
            held = {len(self.recordings) - 1}
        numbered = list(enumerate(self.recordings))
        training = [recording for index, recording in numbered if index not in held]
        return training, [recording for index, recording in numbered if index in held]

    def run_tests(self, version: Version) -> HeldOutResults:
        """Train a version's tests, and run them on the held-out syllables.

        The model's own tests will not do, since they may have been trained on these speakers.
        """
        trainer = Trainer(version.texts, self.options)
        engine, examples = trainer.examples(self._corpus, "segments")
        evidence, rows = held_out_evidence(engine, examples, trainer)
        truth = {site: members[rows] for site, members in examples.truth.items()}
        return HeldOutResults(engine, evidence, truth)
