"""Tests that share their evidence must not be counted twice (Boucher and Green's constraint C).

A test's *score* for a member is the log of its ratio. On held-out speakers, each group of tests
gets the weights w* with the least log loss, given the groups before it. The covariance Σ of the
scores, pooled within members, is stored with them. When only some tests have run, theirs solve

    Σ(ran, ran) w = Σ(ran, all) w*  −  what earlier groups have already put in

so the tests that ran stand in for the others as far as they are alike. An independent test keeps
its weight whatever is skipped, a near-duplicate takes over its twin's, and any order can be
scheduled. docs/method.md gives the method under "Weights".

Here two tests have correlation 0.5. Both ran for the first syllable, and one for the second:

>>> tests = np.arange(2)
>>> group = FittedGroup(tests, tests, covariance=np.array([[1, 0.5], [0.5, 1]]))
>>> dependence = Dependence([group], full_weights=np.array([0.5, 0.5]), ratios=np.zeros((2, 2)))
>>> dependence.weights(np.array([[True, True], [True, False]])).tolist()
[[0.5, 0.75], [0.5, 0.0]]
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.groups import Group
from sylkdsl.evidence.inputs import Evidence
from sylkdsl.evidence.joint import Joint
from sylkdsl.evidence.numerics import TINY
from sylkdsl.evidence.weight_estimation import (
    calibrated_weights,
    minimise_log_loss,
    pooled_covariance,
    scores_on_items,
)
from sylkdsl.spec.network import Test
from sylkdsl.support.arrays import Bools, Floats, Ints, Segments, to_booleans

# These limits are judgements, not measured.
_MAX_STAND_IN_WEIGHT = 2.0
"""The most that a test weighs when others are skipped, unless some fitted weight is greater."""
_MAX_SCORES = 12_000_000
"""Syllables × items × tests in one group's fit. Beyond this, only every nth syllable is used."""
_MAX_SCORE_DIMENSIONS = 20
"""The principal axes of a test's scores that a determinant is taken over."""
_MIN_VARIANCE_SHARE = 1e-9
"""An axis with less than this share of the largest variance holds only rounding error."""


class FittedGroup(NamedTuple):
    """The statistics of one group of tests. Tests are numbered as in the evidence's layout."""

    tests: Ints
    related: Ints
    """The group's tests and all others that score its items, in rising order."""
    covariance: Floats
    """Σ, as related × related."""


class Dependence(NamedTuple):
    """How far tests repeat each other, and so what each should count for.

    Each method takes `ran`, which flags the tests that ran as tests × syllables, and returns an
    array of that shape.
    """

    groups: list[FittedGroup]
    """In the order in which they are applied."""
    full_weights: Floats
    """w*: each test's weight when all have run."""
    ratios: Floats
    """Tests × tests: ρ, the ratio of covariance determinants."""

    def weights(self, ran: Bools) -> Floats:
        """Return the fitted weights, raised to stand in for skipped tests. Those weigh 0."""
        weights = self.full_weights[:, None] * ran
        incomplete = ~ran.all(axis=0)
        if not incomplete.any():
            return weights
        ran = ran[:, incomplete]
        max_weight = max(_MAX_STAND_IN_WEIGHT, self.full_weights.max())
        # Tests × incomplete syllables: w* less the weight given, for the groups so far.
        shortfall = np.zeros(ran.shape)
        for tests, related, covariance in self.groups:
            shortfall[tests] = self.full_weights[tests, None]
            in_related = np.searchsorted(related, tests)
            right_sides = (covariance[in_related] @ shortfall[related]).T[..., None]
            within_group = covariance[np.ix_(in_related, in_related)]
            unknowns, values = _solve_subsystems(within_group, right_sides, ran[tests].T)
            by_syllable = np.zeros((len(unknowns), len(tests)))
            np.put_along_axis(by_syllable, unknowns, values[..., 0], 1)
            group_weights = by_syllable.T.clip(0, max_weight)
            weights[tests[:, None], incomplete] = group_weights
            shortfall[tests] -= group_weights
        return weights

    def discounts(self, ran: Bools) -> Floats:
        """Return the weights that Boucher and Green propose.

        A test weighs the product of its ρ with each related test that ran before it.
        """
        weights = np.zeros(ran.shape)
        ran_earlier = np.zeros_like(ran)
        for tests, related, _ in self.groups:
            for test in tests:
                ratios = np.where(ran_earlier[related], self.ratios[test, related, None], 1)
                weights[test] = ratios.prod(axis=0) * ran[test]
                ran_earlier[test] = ran[test]
        return weights

    def novelty(self, ran: Bools) -> Floats:
        """Return the share of each test's variance that the tests which ran do not explain.

        For a test t this is 1 − Σ(t, ran) Σ(ran, ran)⁻¹ Σ(ran, t) / Σ(t, t), or 0 if t ran.
        """
        shares = np.zeros(ran.shape)
        for tests, related, covariance in self.groups:
            in_related = np.searchsorted(related, tests)
            cross = covariance[:, in_related]
            unknowns, coefficients = _solve_subsystems(covariance, cross[None], ran[related].T)
            explained = (cross[unknowns] * coefficients).sum(axis=1)
            shares[tests] = (1 - explained / np.diag(covariance)[in_related]).T
        return np.where(ran, 0.0, shares.clip(0, 1))


def _solve_subsystems(matrix: Floats, right_sides: Floats, chosen: Bools) -> tuple[Ints, Floats]:
    """For each syllable, solve the system cut down to the chosen unknowns.

    `matrix` is n × n, `right_sides` is syllables (or 1) × n × k, and `chosen` is syllables × n.
    Returns the unknowns' indices (syllables × m) and their values (syllables × m × k), where m is
    the most that any syllable chose. The padding solves to zero.
    """
    max_chosen = chosen.sum(axis=1).max(initial=0)
    unknowns = np.argsort(~chosen, axis=1, kind="stable")[:, :max_chosen]
    is_chosen = np.take_along_axis(chosen, unknowns, 1)[..., None]
    submatrices = matrix[unknowns[..., None], unknowns[:, None]]
    padded = np.where(is_chosen & is_chosen.mT, submatrices, np.eye(max_chosen))
    sides = np.take_along_axis(right_sides, unknowns[..., None], 1) * is_chosen
    return unknowns, np.asarray(np.linalg.solve(padded, sides), float)


@np.errstate(divide="ignore")
def fit_dependence(engine: Engine, evidence: Evidence, truth: Mapping[str, Ints]) -> Dependence:
    """Fit the tests' weights and covariances to their evidence on held-out syllables.

    For each site, `truth` gives each syllable's true item, or -1 where that is unknown.
    """
    layout = evidence.layout
    network = engine.network
    scores = np.log(evidence.masses / layout.priors)
    weights = np.zeros(len(layout.tests))
    fitted_groups = []
    for site, groups in engine.grouper.groups(layout.tests).items():
        sites_inside = {site, *network.planes_in[site]}
        related = [test for test in layout.tests if test.site in sites_inside]
        for group in groups:
            fitted, group_weights = _fit_group(
                engine, evidence, group, related, scores=scores, truth=truth[site], weights=weights
            )
            weights[fitted.tests] = group_weights
            fitted_groups.append(fitted)
    full = calibrated_weights(engine, evidence, weights, truth)
    test_scores = [scores[rows].T for rows in layout.rows.values()]
    true_items = [truth[test.site] for test in layout.tests]
    return Dependence(fitted_groups, full, determinant_ratios(test_scores, true_items))


def _fit_group(
    engine: Engine,
    evidence: Evidence,
    group: Group,
    related: list[Test],
    *,
    scores: Floats,
    truth: Ints,
    weights: Floats,
) -> tuple[FittedGroup, Floats]:
    """One group's statistics and weights, from the syllables whose true item is in its domain.

    `scores` is classes × syllables. `weights` has those of the earlier groups, and 0 for the rest.
    """
    layout = evidence.layout
    items = np.flatnonzero(to_booleans(group.domain, engine.network.sites[group.site].size))
    syllables = np.flatnonzero(np.isin(truth, items))
    stride = 1 + len(syllables) * len(items) * len(related) // _MAX_SCORES
    syllables = syllables[::stride]
    targets = np.searchsorted(items, truth[syllables])

    by_test = []
    for test in related:
        class_scores = scores[layout.rows[test.name]][:, syllables]
        by_test.append(scores_on_items(engine, test, class_scores, group.site)[items].T)
    related_scores = np.stack(by_test, axis=2)  # syllables × items × related tests
    related_numbers = np.array([layout.numbers[test.name] for test in related])
    group_numbers = np.array([layout.numbers[test.name] for test in group.tests])
    group_scores = related_scores[:, :, np.isin(related_numbers, group_numbers)]

    masses = _site_masses(engine, evidence.part(layout, syllables), weights, group.site)
    offsets = np.log(masses[items].T + TINY)
    group_weights, posteriors = minimise_log_loss(group_scores, offsets, targets)
    covariance = pooled_covariance(related_scores, targets, posteriors)
    return FittedGroup(group_numbers, related_numbers, covariance), group_weights


def _site_masses(engine: Engine, evidence: Evidence, weights: Floats, site: str) -> Floats:
    """Items × syllables: a plane's masses from its tests alone, or a unit's from all tests."""
    updates, _ = engine.plan(evidence.layout).updates(evidence.with_weights(weights))
    if site in engine.network.planes:
        updates = {site: updates[site]}
    return Joint(engine.root, updates, evidence.syllables).marginals[site]


def determinant_ratios(scores: Sequence[Floats], members: Iterable[Ints]) -> Floats:
    """Return ρ = det Σ(a, b) / (det Σ(a) det Σ(b)) for each pair of tests, as tests × tests.

    It is 1 for independent tests, and 0 for duplicates and on the diagonal. For each test, `scores`
    holds an array of syllables × classes, and `members` holds each syllable's true member.
    """
    whitened = [
        _whitened_residuals(test_scores, truth)
        for test_scores, truth in zip(scores, members, strict=True)
    ]
    ratios = np.zeros((len(whitened), len(whitened)))
    for a, first in enumerate(whitened):
        for b, second in enumerate(whitened[:a]):
            # Whitening made Σ(a) and Σ(b) the identity, so ρ = det(I − C Cᵀ).
            cross = first.T @ second
            determinant = np.linalg.det(np.eye(len(cross)) - cross @ cross.T)
            ratios[a, b] = ratios[b, a] = max(determinant, 0)
    return ratios


def _whitened_residuals(scores: Floats, truth: Ints) -> Floats:
    """Syllables × axes: how scores vary within each true member, as orthonormal columns."""
    by_member = Segments(np.unique(truth, return_inverse=True)[1])
    contrasts = scores - scores.mean(axis=1, keepdims=True)
    means = by_member.reduce(np.add, contrasts) / np.bincount(by_member.labels)[:, None]
    residuals = contrasts - by_member.broadcast(means)
    variances, axes = np.linalg.eigh(residuals.T @ residuals)
    min_variance = _MIN_VARIANCE_SHARE * max(variances[-1], _MIN_VARIANCE_SHARE)
    kept = np.flatnonzero(variances > min_variance)[-_MAX_SCORE_DIMENSIONS:]
    whitened: Floats = residuals @ (axes[:, kept] / np.sqrt(variances[kept]))
    return whitened
