"""A network's trained tests, and what they say of some syllables."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple, get_args

import numpy as np
from attrs import field, frozen

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.classifiers import (
    context_shifts,
    gaussian_likelihoods,
    perceptron_likelihoods,
)
from sylkdsl.evidence.dependence import Dependence
from sylkdsl.evidence.engine import Engine, Solution
from sylkdsl.evidence.inputs import Evidence, EvidenceLayout
from sylkdsl.evidence.scheduler import Schedule, Scheduler
from sylkdsl.support.arrays import Arrays, Bools, Floats, Ints
from sylkdsl.support.errors import SylkError, require_choice
from sylkdsl.support.wording import in_prose, quoted

Weighing = Literal["fitted", "determinant", "independent"]
Measure = Callable[[str, Ints], Track]
"""A process's values for some of the syllables."""

_DOUBT = 1e-3
"""No trained test is sure: this share of its mass stays as the prior has it."""


class Head(NamedTuple):
    """Where one test's likelihoods are among a classifier's outputs."""

    first: int
    classes: tuple[int, ...]
    """The classes that had examples."""


@frozen(eq=False)
class Classifier:
    processes: tuple[str, ...]
    arrays: Arrays
    heads: Mapping[str, Head]

    @property
    def is_tied(self) -> bool:
        return "contexts" in self.arrays

    def likelihoods(self, values: Track) -> Floats:
        if "means" in self.arrays:
            return gaussian_likelihoods(self.arrays, values)
        return perceptron_likelihoods(self.arrays, values)


@frozen(eq=False)
class Ensemble:
    """The tests trained for one starting point. A test declared twice is in it once."""

    classifiers: list[Classifier]
    dependence: Dependence
    skills: Floats
    """The share of the doubt among its classes that each test removed, on held-out speakers."""
    confusions: Mapping[str, list[tuple[str, str, int]]] = field(factory=dict)
    """For each plane, the commonest mistakes there: the member, the answer and how often."""

    @property
    def tests(self) -> tuple[str, ...]:
        return tuple(sorted(test for each in self.classifiers for test in each.heads))


class TestScores:
    """Evidence on some syllables, gathered as tests are run. Nothing is measured unasked."""

    def __init__(
        self, classifiers: list[Classifier], layout: EvidenceLayout, measure: Measure, count: int
    ) -> None:
        self._classifiers = classifiers
        self._measure = measure
        self._layout = layout
        self._values: dict[str, Track] = {}
        self._measured: dict[str, Bools] = defaultdict(lambda: np.zeros(count, bool))
        self._consulted = np.zeros((len(classifiers), count), bool)
        self._said = np.repeat(layout.priors, count, axis=1)
        self._able = np.zeros((len(layout.tests), count), bool)
        self.tried = self._able.copy()

    @property
    def ran(self) -> Bools:
        """Tests × syllables. A test that lacks a value is tried, but abstains."""
        return self.tried & self._able

    @property
    def masses(self) -> Floats:
        return np.where(self.ran[self._layout.segments.labels], self._said, self._layout.priors)

    @np.errstate(all="ignore")
    def run(self, chosen: Bools) -> None:
        self.tried |= chosen
        for classifier, consulted in zip(self._classifiers, self._consulted, strict=True):
            tests = [self._layout.numbers[test] for test in classifier.heads]
            rows = np.flatnonzero(chosen[tests].any(axis=0) & ~consulted)
            if not len(rows):
                continue
            consulted[rows] = True
            values, rows = self._inputs(classifier, rows)
            logs = classifier.likelihoods(values)
            for test, (first, classes) in classifier.heads.items():
                self._note(test, classes, rows, logs[:, first : first + len(classes)])

    @np.errstate(all="ignore")
    def in_context(self, engine: Engine, masses: Mapping[str, Floats]) -> None:
        """The tied tests speak again, with their leaves weighted by the other planes' masses."""
        for classifier, consulted in zip(self._classifiers, self._consulted, strict=True):
            if classifier.is_tied and consulted.any():
                ((test, head),) = classifier.heads.items()
                planes = [p.name for p in engine.network.context_of(engine.network.tests[test])]
                values, rows = self._inputs(classifier, np.flatnonzero(consulted))
                shifts = context_shifts(
                    classifier.arrays,
                    [masses[plane][:, rows] for plane in planes],
                    [engine.priors[plane] for plane in planes],
                )
                logs = gaussian_likelihoods(classifier.arrays, values, shifts)
                self._note(test, head.classes, rows, logs)

    def _inputs(self, classifier: Classifier, rows: Ints) -> tuple[Track, Ints]:
        """Of the syllables that have all its values."""
        values = np.hstack([self._values_of(each, rows) for each in classifier.processes])
        if values.shape[1] != (trained := len(classifier.arrays["centre"])):
            raise SylkError(
                f"{in_prose(quoted(classifier.processes))} now give {values.shape[1]} values, and "
                f"the model was trained on {trained}. Train it again"
            )
        whole = np.isfinite(values).all(axis=1)
        return values[whole], rows[whole]

    def _values_of(self, process: str, rows: Ints) -> Track:
        measured = self._measured[process]
        if len(new := rows[~measured[rows]]):
            values = self._measure(process, new)
            if process not in self._values:
                self._values[process] = np.empty((len(measured), values.shape[1]), np.float32)
            self._values[process][new], measured[new] = values, True
        return self._values[process][rows]

    def _note(self, test: str, classes: tuple[int, ...], syllables: Ints, logs: Floats) -> None:
        """A class without examples keeps its prior; the others share the rest by Bayes's rule."""
        # A value so far out that it overflows is no evidence either.
        if not (sound := np.isfinite(logs.max(axis=1))).all():
            syllables, logs = syllables[sound], logs[sound]
        rows = self._layout.rows[test].start + np.array(classes)
        priors = self._layout.priors[rows]
        masses = priors * np.exp(logs - logs.max(axis=1, keepdims=True)).T
        masses *= (1 - _DOUBT) * priors.sum() / masses.sum(axis=0)
        self._said[rows[:, None], syllables] = masses + _DOUBT * priors
        self._able[self._layout.numbers[test], syllables] = True


class Decoder:
    """Runs a panel's tests and combines what they say."""

    def __init__(self, engine: Engine, panel: Ensemble, weighing: Weighing = "fitted") -> None:
        require_choice("the weighing", weighing, get_args(Weighing))
        self.engine = engine
        self.panel = panel
        self.layout = engine.layout(panel.tests)
        dependence = panel.dependence
        methods = {"fitted": dependence.weights, "determinant": dependence.discounts}
        self._weigh = methods.get(weighing)
        self.scheduler = Scheduler(engine, self.layout, panel.skills, dependence.novelty)

    def judge(self, measure: Measure, count: int, schedule: Schedule | None = None) -> Solution:
        hearing = TestScores(self.panel.classifiers, self.layout, measure, count)
        undecided = np.arange(count if schedule else 0)
        while schedule and len(undecided):
            ran, chosen = hearing.ran[:, undecided], np.zeros_like(hearing.tried)
            masses = self.solve(hearing.masses[:, undecided], ran).joint.marginals
            chosen[:, undecided] = self.scheduler.choose(
                masses, ran, hearing.tried[:, undecided], schedule
            )
            hearing.run(chosen)
            undecided = np.flatnonzero(chosen.any(axis=0))
        if not schedule:
            hearing.run(~hearing.tried)
        self.settle(hearing)
        return self.solve(hearing.masses, hearing.ran)

    def settle(self, hearing: TestScores) -> None:
        if any(each.is_tied for each in self.panel.classifiers):
            hearing.in_context(self.engine, self.solve(hearing.masses, hearing.ran).joint.marginals)

    def solve(self, masses: Floats, ran: Bools) -> Solution:
        weights = self._weigh(ran) if self._weigh else None
        return next(self.engine.solve(Evidence(self.layout, masses, ran, weights)))[1]
