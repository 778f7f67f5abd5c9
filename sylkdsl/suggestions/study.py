"""A corpus, divided into speakers to learn from and speakers to measure gains on."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sylkdsl.classifier import scoring
from sylkdsl.classifier.model import TABLE, Model
from sylkdsl.classifier.train import Prepared, Trainer, held_out, require_enough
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

PER_SYLLABLE, PER_FRAME = "nats a held-out syllable", "nats a held-out frame"


class Heard(NamedTuple):
    """What some tests say of the held-out syllables."""

    engine: Engine
    evidence: Evidence
    truth: Mapping[str, Ints]

    def masses(self, tests: Iterable[str]) -> Mapping[str, Floats]:
        """With only these tests, and weights fitted for just them."""
        layout = self.engine.layout(tuple(sorted(self.evidence.layout.rows.keys() & set(tests))))
        if not layout.tests:
            count = self.evidence.syllables
            return {
                site: np.tile(each[:, None], count) for site, each in self.engine.priors.items()
            }
        some = self.evidence.part(layout, range(self.evidence.syllables))
        weights = fit_dependence(self.engine, some, self.truth).weights(some.ran)
        weighted = Evidence(layout, some.masses, some.ran, weights)
        return next(self.engine.solve(weighted))[1].joint.marginals

    def loss(self, tests: Iterable[str], planes: Iterable[str]) -> float:
        masses, truth = self.masses(tests), self.truth
        known = {plane: truth[plane] >= 0 for plane in planes if truth[plane].max() >= 0}
        return sum(scoring.log_loss(masses[p][:, k], truth[p][k]) for p, k in known.items())


class Study:
    def __init__(self, model: Model, corpus: Path, options: DataOptions) -> None:
        if TABLE in model.panels:
            raise SylkError("suggestions need a model of recordings, and this one is of a table")
        self.version, self.spec, self.options = Version(model.texts), load(model.texts), options
        self.recordings, self.coverage = read_references(
            self.spec, find_recordings(corpus, options), options
        )
        self.coverage.note_failures(options.note)
        references = [each.reference for each in self.recordings if each.reference]
        self.members = np.concatenate([each.members for each in references])
        require_enough(self.members)
        self._owners = np.repeat(range(len(references)), [len(r.members) for r in references])
        self.held = held_out([self.recordings[at].speaker for at in self._owners], self._owners)

    @cached_property
    def _corpus(self) -> Prepared:
        return Trainer(self.version.texts, self.options).prepare(self.recordings, ["segments"])

    def halves(self) -> list[list[Recording]]:
        """The recordings to learn from, and those that are held out."""
        held = set(self._owners[self.held].tolist())
        held = held if 0 < len(held) < len(self.recordings) else {len(self.recordings) - 1}
        return [[r for at, r in enumerate(self.recordings) if (at in held) == h] for h in (0, 1)]

    def hear(self, version: Version) -> Heard:
        """Train a version's tests anew, since the model's own may have heard these speakers."""
        trainer = Trainer(version.texts, self.options)
        engine, examples = trainer.examples(self._corpus, "segments")
        evidence, rows = held_out_evidence(engine, examples, trainer)
        return Heard(engine, evidence, {site: each[rows] for site, each in examples.truth.items()})
