"""Training an ensemble: its classifiers first, and then their weights, on held-out speakers."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier import scoring
from sylkdsl.classifier.ensemble import (
    Confusions,
    Decoder,
    Ensemble,
    TestScores,
    TrainedClassifier,
    answered_tests,
    solve_batch,
)
from sylkdsl.classifier.examples import Examples, TrainingContext
from sylkdsl.classifier.fitting import MIN_EXAMPLES, ClassifierFitter
from sylkdsl.evidence.dependence import Dependence, fit_dependence
from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.inputs import Evidence, EvidenceLayout
from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.errors import SylkError

# Each of these is a judgement, not measured.
_MAX_CONFUSIONS = 200
"""How many of each plane's commonest mistakes a model keeps."""
_MIN_PLANE_WEIGHT = 0.15
"""If the weights of a plane's tests sum to less, the user is told."""
_MAX_SYLLABLES_TO_REFIT = 8_000
"""A corpus this small cannot spare its held-out speakers, and is quick to fit again."""
_POWERS = (0, 0.25, 0.5, 0.75, 1)
"""A test's information gain is taken with its likelihoods raised to the best of these."""


class _HeldOut(NamedTuple):
    classifiers: list[TrainedClassifier]
    """Those of the last fold."""
    evidence: Evidence
    """On the held-out syllables of each fold in turn."""
    syllables: Ints
    """The numbers of those syllables among the examples."""


def train_ensemble(
    engine: Engine, examples: Examples, context: TrainingContext, title: str = ""
) -> Ensemble:
    """Trains every test that the examples have measurements for.

    `title` names the starting point in notes and progress bars, as in " given nuclei". Raises
    SylkError if no test has enough examples.
    """
    fitter = ClassifierFitter(engine.network, examples, context, title)
    classifiers, evidence, syllables = _score_held_out(engine, examples, fitter)
    first_fold = examples.folds[0]
    if len(examples.folds) > 1 or len(first_fold) <= _MAX_SYLLABLES_TO_REFIT:
        classifiers = fitter.fit(np.ones_like(first_fold))

    layout = engine.layout(answered_tests(classifiers))
    evidence = evidence.part(layout, range(len(syllables)))
    if not layout.tests:
        raise SylkError(
            f"no test has all its values for {MIN_EXAMPLES} syllables in each of two classes"
        )
    for name in sorted(fitter.true_classes.keys() - layout.rows.keys()):
        context.note(
            f"the test `{name}` abstains: it needs {MIN_EXAMPLES} examples in each of two classes"
        )

    gains = [
        _information_gain(evidence, test.name, fitter.true_classes[test.name][syllables])
        for test in layout.tests
    ]
    truth = examples.truth_of(syllables)
    dependence = fit_dependence(engine, evidence, truth)
    for plane in _weak_planes(engine, layout, dependence):
        context.note(f"on held-out speech{title}, the tests of `{plane}` told little")

    ensemble = Ensemble(classifiers, dependence, np.array(gains))
    return evolve(ensemble, confusions=_confusions(Decoder(engine, ensemble), evidence, truth))


def held_out_evidence(
    engine: Engine, examples: Examples, context: TrainingContext
) -> tuple[Evidence, Ints]:
    """The tests' evidence on syllables that they were not trained on, and those ones' numbers."""
    fitter = ClassifierFitter(engine.network, examples, context)
    held_out = _score_held_out(engine, examples, fitter)
    return held_out.evidence, held_out.syllables


def _score_held_out(engine: Engine, examples: Examples, fitter: ClassifierFitter) -> _HeldOut:
    """For each fold, fits classifiers without its syllables and runs them on its syllables."""
    layout = engine.layout(tuple(sorted(fitter.true_classes)))
    fold_scores = []
    for held in examples.folds:
        classifiers = fitter.fit(~held)
        fold_syllables = np.flatnonzero(held)
        measure = partial(_recorded_values, examples, fold_syllables)
        scores = TestScores(classifiers, layout, measure, len(fold_syllables))
        scores.run_all()
        fold_scores.append(scores)
    syllables = np.concatenate([np.flatnonzero(held) for held in examples.folds])

    if any(classifier.is_tied for classifier in classifiers):
        # Tied tests need the other planes' masses, and those need a first set of weights.
        truth = examples.truth_of(syllables)
        dependence = fit_dependence(engine, _joined(layout, fold_scores), truth)
        for scores in fold_scores:
            weighted = Evidence(layout, scores.masses, scores.ran, dependence.weights(scores.ran))
            scores.rescore_tied(engine, solve_batch(engine, weighted).joint.marginals)
    return _HeldOut(classifiers, _joined(layout, fold_scores), syllables)


def _recorded_values(examples: Examples, fold: Ints, process: str, rows: Ints) -> Track:
    """A process's values on some of a fold's syllables, from the copy that is not augmented."""
    values: Track = examples.measured[process].values[0, fold[rows]]
    return values


def _joined(layout: EvidenceLayout, fold_scores: list[TestScores]) -> Evidence:
    masses = np.hstack([scores.masses for scores in fold_scores])
    ran = np.hstack([scores.ran for scores in fold_scores])
    return Evidence(layout, masses, ran)


def _information_gain(evidence: Evidence, test: str, true_classes: Ints) -> float:
    """The share of the prior's log loss that the test removes, at its best power."""
    layout = evidence.layout
    syllables = np.flatnonzero((true_classes >= 0) & evidence.ran[layout.numbers[test]])
    if not len(syllables):
        return 0.0
    priors = layout.priors[layout.rows[test]]
    ratios = evidence.masses[layout.rows[test]][:, syllables] / priors

    def log_loss(power: float) -> float:
        masses: Floats = priors * ratios**power
        true_masses = masses[true_classes[syllables], np.arange(len(syllables))]
        return float(-np.log(true_masses / masses.sum(axis=0)).sum())

    return 1 - min(map(log_loss, _POWERS)) / log_loss(0)


def _weak_planes(engine: Engine, layout: EvidenceLayout, dependence: Dependence) -> list[str]:
    """The planes that have tests, but whose tests got hardly any weight."""
    sites = np.array([test.site for test in layout.tests])
    tested = [plane for plane in engine.network.planes if plane in sites]
    return [
        plane
        for plane in tested
        if dependence.full_weights[sites == plane].sum() < _MIN_PLANE_WEIGHT
    ]


def _confusions(decoder: Decoder, evidence: Evidence, truth: Mapping[str, Ints]) -> Confusions:
    marginals = decoder.solve(evidence.masses, evidence.ran).joint.marginals
    confusions = {}
    for plane, namer in decoder.engine.namers.items():
        is_known = truth[plane] >= 0
        mistakes = scoring.confusions(marginals[plane][:, is_known], truth[plane][is_known])
        confusions[plane] = [
            (namer.members[true], namer.members[answer], count)
            for (true, answer), count in mistakes.most_common(_MAX_CONFUSIONS)
        ]
    return confusions
