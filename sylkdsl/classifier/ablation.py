"""What each test contributes: the loss when it is left out, on an even sample of the syllables."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from sylkdsl.classifier import scoring
from sylkdsl.classifier.classify import Batch
from sylkdsl.classifier.ensemble import Decoder
from sylkdsl.classifier.fitting import original_tests
from sylkdsl.spec.network import Network
from sylkdsl.support.arrays import Bools, Floats, Ints

_MAX_SYLLABLES = 1_500
"""The size of the sample, which is combined again once for each test. A judgement, for speed."""


class _SampledSyllable(NamedTuple):
    masses: Floats
    ran: Bools
    truth: Ints


class _TestFigures(NamedTuple):
    """One test's figures in one fold. The fields are the keys of the report."""

    weight: float
    skill: float
    """Its information gain in training."""
    ran: float
    log_loss_without: float
    error_without: float


class EvidenceSample:
    """The evidence on every nth syllable of a stream, where n doubles whenever it is too large."""

    def __init__(self) -> None:
        self.syllables: list[_SampledSyllable] = []
        self._stride = 1
        self._seen = 0

    def add(self, batch: Batch, truth: Ints) -> None:
        """Takes its share of a batch, whose true members are syllables × planes."""
        evidence = batch.solution.evidence
        for row in range(-self._seen % self._stride, len(truth), self._stride):
            column = batch.first + row
            masses = evidence.masses[:, column].copy()  # or the whole batch would stay in memory
            self.syllables.append(_SampledSyllable(masses, evidence.ran[:, column], truth[row]))
        self._seen += len(truth)
        while len(self.syllables) > _MAX_SYLLABLES:
            self.syllables = self.syllables[::2]
            self._stride *= 2


class Ablation:
    """The figures of each test and of each pair of tests, averaged over the folds."""

    def __init__(self) -> None:
        self._figures: dict[str, list[_TestFigures]] = defaultdict(list)
        self._ratios: dict[tuple[str, str], list[float]] = defaultdict(list)

    def add(self, decoder: Decoder, sample: EvidenceSample) -> None:
        """Leaves out each of one fold's tests in turn. An empty sample adds nothing."""
        if not sample.syllables:
            return
        masses = np.array([syllable.masses for syllable in sample.syllables]).T
        ran = np.array([syllable.ran for syllable in sample.syllables]).T
        truth = np.array([syllable.truth for syllable in sample.syllables])
        with_all = _loss_and_error(decoder, masses, ran, truth)
        dependence = decoder.ensemble.dependence
        tests = decoder.layout.tests
        for number, test in enumerate(tests):
            is_other_test = np.arange(len(tests)) != number
            without = _loss_and_error(decoder, masses, ran & is_other_test[:, None], truth)
            added_loss, added_error = without - with_all
            figures = _TestFigures(
                weight=dependence.full_weights[number],
                skill=decoder.ensemble.information_gain[number],
                ran=ran[number].mean(),
                log_loss_without=added_loss,
                error_without=added_error,
            )
            self._figures[test.name].append(figures)
            for earlier, other in enumerate(tests[:number]):
                self._ratios[other.name, test.name].append(dependence.ratios[number, earlier])

    def tests(self) -> dict[str, dict[str, float]]:
        """The report's `tests`."""
        return {
            test: dict(zip(_TestFigures._fields, np.mean(by_fold, axis=0), strict=True))
            for test, by_fold in self._figures.items()
        }

    def dependence(self, network: Network) -> list[dict[str, Any]]:
        """The report's `dependence`. A test that is declared twice has a ratio of 0 with itself."""
        ratios = {pair: float(np.mean(by_fold)) for pair, by_fold in self._ratios.items()}
        for name, original in original_tests(network.tests).items():
            if name != original:
                ratios[original, name] = 0.0
        return [{"tests": pair, "ratio": ratio} for pair, ratio in ratios.items()]


def _loss_and_error(decoder: Decoder, masses: Floats, ran: Bools, truth: Ints) -> Floats:
    """The log loss and the error rate, each summed over the planes."""
    marginals = decoder.solve(masses, ran).joint.marginals
    by_plane = []
    for plane, members in zip(decoder.engine.network.planes, truth.T, strict=True):
        is_known = members >= 0
        if is_known.any():
            plane_masses = marginals[plane][:, is_known]
            loss = scoring.log_loss(plane_masses, members[is_known])
            error = (plane_masses.argmax(axis=0) != members[is_known]).mean()
            by_plane.append((loss, error))
    return np.asarray(np.reshape(by_plane, (-1, 2)).sum(axis=0))
