"""The estimators that `dependence` uses to fit tests' weights (docs/method.md, "Weights").

Weighing tests is multinomial logistic regression with an offset, one coefficient for each test:

    mass(item) ∝ exp(offset(item) + the sum over tests of weight × score(item))

A test that always gives item 0 odds of 9 to 1, and is right 3 times in 4, should count by half:

>>> scores = np.tile(np.log([[9.0], [1.0]]), (4_000, 1, 1))
>>> targets = np.tile([0, 0, 0, 1], 1_000)
>>> weights, masses = minimise_log_loss(scores, np.zeros((4_000, 2)), targets)
>>> weights.round(2).tolist(), masses[0].round(2).tolist()
([0.5], [0.75, 0.25])
"""

from collections.abc import Mapping

import numpy as np

from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.inputs import Evidence, class_of_items
from sylkdsl.evidence.numerics import TINY
from sylkdsl.spec.network import Test
from sylkdsl.support.arrays import Floats, Ints, Segments

# All of these are judgements, not measured.
_RIDGE = 2.0
"""Draws a group's weights towards an even share of 1, which matters only with few examples."""
_MAX_NEWTON_STEPS = 30
_MAX_HALVINGS = 12
"""How many ever shorter versions of a Newton step are tried."""
_MIN_IMPROVEMENT = 1e-3
"""A step must lower the loss over all syllables by this many nats."""
_ZERO_WEIGHT = 1e-9
"""A weight no greater than this is at its lower bound."""
_RIVAL_FLOOR = 1e-6
"""Mass shared among all items, so that the true item always has some rival."""
_VARIANCE_FLOOR = 1e-6
"""A trace of independent noise. It keeps every system solvable, and changes no weight when all
tests run."""
_SOFTENING_STEP = 0.04
"""The share of its weights that an overconfident plane loses in one round of calibration."""
_MAX_SOFTENING_ROUNDS = 10


def scores_on_items(engine: Engine, test: Test, scores: Floats, site: str) -> Floats:
    """Turn a test's scores (classes × syllables) into those of a site's items (items × syllables).

    The site is the test's, or a unit around the test's plane. An item outside the test's domain
    scores 0. A cell of a unit scores the log of its members' mean ratio under the prior.
    """
    network = engine.network
    classes = class_of_items(test, network.sites[test.site].size)
    outside_domain = np.zeros((1, scores.shape[1]))
    item_scores = np.concatenate([scores, outside_domain])[classes]
    if test.site == site:
        return item_scores
    plane = network.planes[test.site]
    prior = engine.priors[test.site][:, None]
    blocks = Segments(plane.block_of)
    log_block_priors = np.log(blocks.reduce(np.add, prior))
    block_scores = blocks.log_totals(item_scores + np.log(prior)) - log_block_priors
    return block_scores[network.units[site].table.projection(plane.table)]


def minimise_log_loss(scores: Floats, offsets: Floats, targets: Ints) -> tuple[Floats, Floats]:
    """Return the best weights, none negative, and the masses (syllables × items) that they give.

    `scores` is syllables × items × tests, `offsets` is syllables × items, and `targets` holds each
    syllable's true item. The method is Newton's, with each step projected on the bounds and halved
    until it lowers the loss.
    """
    objective = _LogLoss(scores, offsets, targets)
    weights = np.zeros(scores.shape[2])
    loss, masses = objective.evaluate(weights)
    for _ in range(_MAX_NEWTON_STEPS):
        step = objective.newton_step(weights, masses)
        for halvings in range(_MAX_HALVINGS):
            trial = np.maximum(weights - step / 2**halvings, 0)
            trial_loss, trial_masses = objective.evaluate(trial)
            if trial_loss < loss - _MIN_IMPROVEMENT:
                break
        else:
            return weights, masses
        weights = trial
        loss = trial_loss
        masses = trial_masses
    return weights, masses


class _LogLoss:
    """The true items' negative log mass, plus a ridge penalty, as a function of the weights."""

    def __init__(self, scores: Floats, offsets: Floats, targets: Ints) -> None:
        self._scores = scores
        self._offsets = offsets
        self._true_items = np.arange(len(targets)), targets
        self._even_weights = np.full(scores.shape[2], 1 / scores.shape[2])

    def evaluate(self, weights: Floats) -> tuple[float, Floats]:
        """Return the loss, and the masses as syllables × items."""
        logits = self._offsets + self._scores @ weights
        logits -= logits.max(axis=1, keepdims=True)
        masses = np.exp(logits)
        totals = masses.sum(axis=1)
        log_loss = (np.log(totals) - logits[self._true_items]).sum()
        penalty = _RIDGE / 2 * ((weights - self._even_weights) ** 2).sum()
        return log_loss + penalty, masses / totals[:, None]

    def newton_step(self, weights: Floats, masses: Floats) -> Floats:
        """Return what to take from the weights. One at 0 that would only fall is held still."""
        test_count = len(weights)
        expected = (masses[:, None] @ self._scores)[:, 0]  # syllables × tests
        gradient = (expected - self._scores[self._true_items]).sum(axis=0)
        gradient += _RIDGE * (weights - self._even_weights)
        scaled = (self._scores * np.sqrt(masses)[..., None]).reshape(-1, test_count)
        hessian = scaled.T @ scaled - expected.T @ expected + _RIDGE * np.eye(test_count)
        free = (weights > _ZERO_WEIGHT) | (gradient < 0)
        step = np.zeros(test_count)
        step[free] = np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        return step


def pooled_covariance(scores: Floats, targets: Ints, masses: Floats) -> Floats:
    """Return the covariance (tests × tests) of the true item's margins over its rivals.

    A margin is the true item's score less a rival's. The covariance is taken within each true item
    and pooled, and a rival counts in proportion to its mean mass. `scores` is syllables × items ×
    tests, `masses` is syllables × items, and `targets` holds each syllable's true item.
    """
    test_count = scores.shape[2]
    scatter = np.zeros((test_count, test_count))
    for target in np.unique(targets):
        rows = targets == target
        margins = scores[rows, target][:, None] - scores[rows]
        margins -= margins.mean(axis=0)
        rival_masses = masses[rows].mean(axis=0) + _RIVAL_FLOOR / masses.shape[1]
        rival_masses[target] = 0
        rival_shares = rival_masses / max(rival_masses.sum(), TINY)
        scaled = (margins * np.sqrt(rival_shares)[:, None]).reshape(-1, test_count)
        scatter += scaled.T @ scaled
    return scatter / max(len(targets), 1) + _VARIANCE_FLOOR * np.eye(test_count)


def calibrated_weights(
    engine: Engine, evidence: Evidence, weights: Floats, truth: Mapping[str, Ints]
) -> Floats:
    """Soften each plane's weights until its top member is right as often as the joint claims.

    The joint is sharper than any plane alone, because the prior ties planes together once more.
    `weights` has one entry for each test. For each plane, `truth` gives each syllable's true
    member, or -1 where that is unknown.
    """
    sites = np.array([test.site for test in evidence.layout.tests])
    scales = np.ones(len(weights))
    for _ in range(_MAX_SOFTENING_ROUNDS):
        _, solution = next(engine.solve(evidence.with_weights(weights * scales)))
        overconfident = [
            plane
            for plane in engine.network.planes
            if _is_overconfident(solution.joint.marginals[plane], truth[plane])
        ]
        if not overconfident:
            break
        scales[np.isin(sites, overconfident)] -= _SOFTENING_STEP
    return weights * scales


def _is_overconfident(masses: Floats, truth: Ints) -> bool:
    known = truth >= 0
    masses = masses[:, known]
    expected_correct = masses.max(axis=0).sum()
    correct = (masses.argmax(axis=0) == truth[known]).sum()
    return bool(expected_correct > correct)
