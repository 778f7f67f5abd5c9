"""A network's trained tests, and how they are run on syllables and combined.

An `Ensemble` is the trained data. `TestScores` runs its classifiers and turns their likelihoods
into masses. A `Decoder` chooses which tests to run, and has the engine combine their masses.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple, get_args

import numpy as np
from attrs import field, frozen

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.gaussians import Gaussians, TiedGaussians
from sylkdsl.classifier.perceptron_classifier import FittedPerceptron
from sylkdsl.evidence.dependence import Dependence
from sylkdsl.evidence.engine import Engine, Solution
from sylkdsl.evidence.inputs import Evidence, EvidenceLayout
from sylkdsl.evidence.scheduler import Schedule, Scheduler
from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.support.errors import SylkError, require_choice
from sylkdsl.support.wording import in_prose, quoted

Weighing = Literal["fitted", "determinant", "independent"]
"""How the dependence between tests is allowed for."""
type Measure = Callable[[str, Ints], Track]
"""Takes a process's name and some syllables' numbers, and gives those syllables × columns."""
type Confusions = Mapping[str, list[tuple[str, str, int]]]
"""For each plane, the commonest mistakes: the true member, the answer and how often."""

_PRIOR_SHARE = 1e-3
"""No trained test is sure: this share of its mass stays as the prior has it. A judgement."""


class Head(NamedTuple):
    """Where one test's likelihoods are among a classifier's outputs."""

    first: int
    """The number of its first output."""
    classes: tuple[int, ...]
    """The test's classes that had examples. Each has an output, in this order."""


@frozen(eq=False)
class TrainedClassifier:
    """A fitted classifier, with the processes that it reads and the tests that it answers."""

    processes: tuple[str, ...]
    """Their values, side by side, are its input."""
    fitted: Gaussians | FittedPerceptron
    heads: Mapping[str, Head]
    """For each test. Gaussians answer only one."""

    @property
    def is_tied(self) -> bool:
        """Whether its likelihoods depend on the masses of other planes."""
        return isinstance(self.fitted, TiedGaussians)


@frozen(eq=False)
class Ensemble:
    """The tests trained for one starting point. A test declared twice is in it once."""

    classifiers: list[TrainedClassifier]
    dependence: Dependence
    information_gain: Floats
    """For each of `tests`, the share of the prior's log loss that it removed on held-out data."""
    confusions: Confusions = field(factory=dict)
    """The mistakes on held-out data."""

    @property
    def tests(self) -> tuple[str, ...]:
        """The names of its tests, sorted. Every array with a row for each test has this order."""
        return answered_tests(self.classifiers)


def answered_tests(classifiers: list[TrainedClassifier]) -> tuple[str, ...]:
    """The sorted names of the tests that these classifiers answer."""
    return tuple(sorted(test for classifier in classifiers for test in classifier.heads))


def solve_batch(engine: Engine, evidence: Evidence) -> Solution:
    """Combines evidence whose syllables all share one solution, as under the constrained rule."""
    _, solution = next(engine.solve(evidence))
    return solution


class TestScores:
    """The masses that tests give to `count` syllables, gathered as the tests are run.

    A process is measured only on the syllables where a test needs it, and only once.
    """

    def __init__(
        self,
        classifiers: list[TrainedClassifier],
        layout: EvidenceLayout,
        measure: Measure,
        count: int,
    ) -> None:
        self._classifiers = classifiers
        self._measure = measure
        self._layout = layout
        self._values: dict[str, Track] = {}
        self._is_measured: dict[str, Bools] = defaultdict(lambda: np.zeros(count, bool))
        self._is_classified = np.zeros((len(classifiers), count), bool)
        self._masses = np.repeat(layout.priors, count, axis=1)
        self._has_masses = np.zeros((len(layout.tests), count), bool)
        self.tried = np.zeros((len(layout.tests), count), bool)
        """Tests × syllables: which were chosen to run."""

    @property
    def ran(self) -> Bools:
        """Tests × syllables: which gave evidence. A test that lacks a value abstains."""
        return self.tried & self._has_masses

    @property
    def masses(self) -> Floats:
        """The layout's classes × syllables. A test that did not run has its priors."""
        return np.where(self.ran[self._layout.segments.labels], self._masses, self._layout.priors)

    def run_all(self) -> None:
        """Runs every test on every syllable."""
        self.run(~self.tried)

    @np.errstate(all="ignore")
    def run(self, chosen: Bools) -> None:
        """Runs the tests marked in tests × syllables.

        Raises SylkError if a process gives another number of values than it did in training.
        """
        self.tried |= chosen
        for classifier, is_classified in zip(self._classifiers, self._is_classified, strict=True):
            tests = [self._layout.numbers[test] for test in classifier.heads]
            syllables = np.flatnonzero(chosen[tests].any(axis=0) & ~is_classified)
            if not len(syllables):
                continue
            is_classified[syllables] = True
            values, syllables = self._inputs(classifier, syllables)
            scores = classifier.fitted.log_likelihoods(values)
            for test, (first, classes) in classifier.heads.items():
                self._record(test, classes, syllables, scores[:, first : first + len(classes)])

    @np.errstate(all="ignore")
    def rescore_tied(self, engine: Engine, marginals: Mapping[str, Floats]) -> None:
        """Scores the tied tests again, with their leaves weighted by the other planes' masses.

        `marginals` has members × syllables for each plane.
        """
        network = engine.network
        for classifier, is_classified in zip(self._classifiers, self._is_classified, strict=True):
            tied = classifier.fitted
            if not isinstance(tied, TiedGaussians) or not is_classified.any():
                continue
            ((test, head),) = classifier.heads.items()
            planes = network.context_of(network.tests[test])
            values, syllables = self._inputs(classifier, np.flatnonzero(is_classified))
            shifts = tied.weight_shifts(
                [marginals[plane.name][:, syllables] for plane in planes],
                [engine.priors[plane.name] for plane in planes],
            )
            self._record(test, head.classes, syllables, tied.log_likelihoods(values, shifts))

    def _inputs(self, classifier: TrainedClassifier, syllables: Ints) -> tuple[Track, Ints]:
        """The classifier's inputs for those of the syllables that lack none, and their numbers."""
        values = np.hstack([self._values_of(name, syllables) for name in classifier.processes])
        trained_columns = len(classifier.fitted.centre)
        if values.shape[1] != trained_columns:
            raise SylkError(
                f"{in_prose(quoted(classifier.processes))} now give {values.shape[1]} values, and "
                f"the model was trained on {trained_columns}. Train it again"
            )
        is_complete = np.isfinite(values).all(axis=1)
        return values[is_complete], syllables[is_complete]

    def _values_of(self, process: str, syllables: Ints) -> Track:
        is_measured = self._is_measured[process]
        unmeasured = syllables[~is_measured[syllables]]
        if len(unmeasured):
            values = self._measure(process, unmeasured)
            if process not in self._values:
                self._values[process] = np.empty((len(is_measured), values.shape[1]), np.float32)
            self._values[process][unmeasured] = values
            is_measured[unmeasured] = True
        return self._values[process][syllables]

    def _record(self, test: str, classes: tuple[int, ...], syllables: Ints, scores: Floats) -> None:
        """Turns log likelihoods into masses by Bayes's rule. Other classes keep their priors."""
        # A value so far out that it overflows is no evidence.
        is_valid = np.isfinite(scores.max(axis=1))
        if not is_valid.all():
            syllables = syllables[is_valid]
            scores = scores[is_valid]
        rows = self._layout.rows[test].start + np.array(classes)
        priors = self._layout.priors[rows]
        masses = priors * np.exp(scores - scores.max(axis=1, keepdims=True)).T
        masses *= (1 - _PRIOR_SHARE) * priors.sum() / masses.sum(axis=0)
        self._masses[rows[:, None], syllables] = masses + _PRIOR_SHARE * priors
        self._has_masses[self._layout.numbers[test], syllables] = True


class Decoder:
    """Runs an ensemble's tests and combines their masses. An unknown weighing is a SylkError."""

    def __init__(self, engine: Engine, ensemble: Ensemble, weighing: Weighing = "fitted") -> None:
        require_choice("the weighing", weighing, get_args(Weighing))
        self.engine = engine
        self.ensemble = ensemble
        self.layout = engine.layout(ensemble.tests)
        dependence = ensemble.dependence
        methods = {"fitted": dependence.weights, "determinant": dependence.discounts}
        self._weigh = methods.get(weighing)
        self.scheduler = Scheduler(
            engine, self.layout, ensemble.information_gain, dependence.novelty
        )

    def decode(self, measure: Measure, count: int, schedule: Schedule | None = None) -> Solution:
        """Classifies `count` syllables, by every test or by those that a schedule chooses."""
        scores = TestScores(self.ensemble.classifiers, self.layout, measure, count)
        if schedule:
            self._run_scheduled(scores, count, schedule)
        else:
            scores.run_all()
        if any(classifier.is_tied for classifier in self.ensemble.classifiers):
            without_context = self.solve(scores.masses, scores.ran)
            scores.rescore_tied(self.engine, without_context.joint.marginals)
        return self.solve(scores.masses, scores.ran)

    def solve(self, masses: Floats, ran: Bools) -> Solution:
        """Weighs and combines masses, which are shaped as those of `TestScores`."""
        weights = self._weigh(ran) if self._weigh else None
        return solve_batch(self.engine, Evidence(self.layout, masses, ran, weights))

    def _run_scheduled(self, scores: TestScores, count: int, schedule: Schedule) -> None:
        """Runs tests in rounds, until the scheduler chooses no more for any syllable."""
        undecided = np.arange(count)
        while len(undecided):
            ran = scores.ran[:, undecided]
            tried = scores.tried[:, undecided]
            marginals = self.solve(scores.masses[:, undecided], ran).joint.marginals
            chosen = np.zeros_like(scores.tried)
            chosen[:, undecided] = self.scheduler.choose(marginals, ran, tried, schedule)
            scores.run(chosen)
            undecided = np.flatnonzero(chosen.any(axis=0))
