"""Tests that share their evidence must not be counted twice (the paper's constraint C).

A test's *score* for a member is the log of its ratio. On held-out speakers, each group of tests
gets the weights w* with the least log loss, given the groups before it. The covariance Σ of the
scores, pooled within members, is stored with them. When only some tests have run, theirs solve

    Σ(ran, ran) w = Σ(ran, all) w*  −  what earlier groups have already put in

so the tests that ran stand in for the others as far as they are alike. An independent test keeps
its weight whatever is skipped, a near-duplicate takes over its twin's, and any order can be
scheduled.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve

from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.groups import Group
from sylkdsl.evidence.inputs import Evidence
from sylkdsl.evidence.joint import Joint
from sylkdsl.spec.network import Test
from sylkdsl.support.arrays import Bools, Floats, Ints, Segments, flags, labels_of

_RIDGE = 2.0
"""Draws a group's weights towards an even share of 1, which matters only with few examples."""
_HEAVIEST = 2.0
_SOFTENING, _SOFTENINGS = 0.04, 10
_MAX_SCORES = 12_000_000
_MAX_SCORE_DIMENSIONS = 20


class Fitted(NamedTuple):
    """One group. Tests are numbered as in the evidence's layout."""

    tests: Ints
    related: Ints
    """Its own tests and all others that score its members."""
    covariance: Floats
    """Related × related"""


class Dependence(NamedTuple):
    groups: list[Fitted]
    """In the order in which they are applied."""
    full: Floats
    """Each test's weight when all have run."""
    ratios: Floats
    """Tests × tests: ρ, the ratio of covariance determinants."""

    def weights(self, ran: Bools) -> Floats:
        """Tests × syllables, like `ran`."""
        weights = self.full[:, None] * ran
        partial = ~ran.all(axis=0)
        ran, owed = ran[:, partial], np.zeros((len(ran), partial.sum()))
        for tests, related, covariance in self.groups if partial.any() else ():
            owed[tests] = self.full[tests, None]
            own = np.searchsorted(related, tests)
            wanted = (covariance[own] @ owed[related]).T[..., None]
            places, solved = _solve_among(covariance[np.ix_(own, own)], wanted, ran[tests].T)
            found = np.zeros((len(places), len(tests)))
            np.put_along_axis(found, places, solved[..., 0], 1)
            found = found.T.clip(0, max(_HEAVIEST, self.full.max()))
            weights[tests[:, None], partial] = found
            owed[tests] -= found
        return weights

    def discounts(self, ran: Bools) -> Floats:
        """The paper's proposal: a test is discounted by its ρ with each related one before it."""
        weights, earlier = np.zeros(ran.shape), np.zeros_like(ran)
        for tests, related, _ in self.groups:
            for test in tests:
                ratios = np.where(earlier[related], self.ratios[test, related, None], 1)
                weights[test], earlier[test] = ratios.prod(axis=0) * ran[test], ran[test]
        return weights

    def novelty(self, ran: Bools) -> Floats:
        """The share of each test's variance that the tests which ran do not explain."""
        shares = np.zeros(ran.shape)
        for tests, related, covariance in self.groups:
            own = np.searchsorted(related, tests)
            cross = covariance[:, own]
            places, solved = _solve_among(covariance, cross[None], ran[related].T)
            explained = (cross[places] * solved).sum(axis=1)
            shares[tests] = (1 - explained / np.diag(covariance)[own]).T
        return np.where(ran, 0.0, shares.clip(0, 1))


def _solve_among(matrix: Floats, wanted: Floats, chosen: Bools) -> tuple[Ints, Floats]:
    """For each row of `chosen`, solve the system cut down to those unknowns.

    Gives the unknowns' places and their values, both padded to one length; padding solves to zero.
    """
    places = np.argsort(~chosen, axis=1, kind="stable")[:, : chosen.sum(axis=1).max(initial=0)]
    real = np.take_along_axis(chosen, places, 1)[..., None]
    cut = np.where(
        real & real.mT, matrix[places[..., None], places[:, None]], np.eye(places.shape[1])
    )
    sides = np.take_along_axis(wanted, places[..., None], 1) * real
    return places, np.asarray(np.linalg.solve(cut, sides), float)


@np.errstate(divide="ignore")
def fit_dependence(engine: Engine, evidence: Evidence, truth: Mapping[str, Ints]) -> Dependence:
    """`truth` gives each syllable's item at each site, or -1."""
    layout, network = evidence.layout, engine.network
    scores = np.log(evidence.masses / layout.priors)
    full, fitted = np.zeros(len(layout.tests)), []
    for site, groups in engine.grouper.groups(layout.tests).items():
        inside = {site, *network.planes_in[site]}
        related = [test for test in layout.tests if test.site in inside]
        numbers = np.array([layout.numbers[test.name] for test in related])
        for group in groups:
            items = np.flatnonzero(flags(group.domain, network.sites[site].size))
            rows = np.flatnonzero(np.isin(truth[site], items))
            rows = rows[:: 1 + len(rows) * len(items) * len(related) // _MAX_SCORES]
            answers = np.searchsorted(items, truth[site][rows])
            spread = np.stack(
                [
                    _on_items(engine, test, scores[layout.rows[test.name]][:, rows], site)[items].T
                    for test in related
                ],
                axis=2,
            )
            so_far = _masses_so_far(engine, evidence.part(layout, rows), full, group)[items].T
            tests = np.array([layout.numbers[test.name] for test in group.tests])
            own = spread[:, :, np.isin(numbers, tests)]
            full[tests], posterior = _least_log_loss(own, np.log(so_far + 1e-300), answers)
            fitted.append(Fitted(tests, numbers, _pooled_covariance(spread, answers, posterior)))
    return Dependence(
        fitted,
        _calibrated(engine, evidence, full, truth),
        determinant_ratios(
            [scores[r].T for r in layout.rows.values()], [truth[t.site] for t in layout.tests]
        ),
    )


def _calibrated(
    engine: Engine, evidence: Evidence, weights: Floats, truth: Mapping[str, Ints]
) -> Floats:
    """Soften each plane's weights until its top member is right as often as the joint claims.

    The joint is sharper than any plane alone, because the prior ties planes together once more.
    """
    sites = np.array([test.site for test in evidence.layout.tests])
    scales = np.ones(len(weights))
    for _ in range(_SOFTENINGS):
        each = np.repeat((weights * scales)[:, None], evidence.syllables, axis=1)
        marginals = next(engine.solve(evolve(evidence, weights=each)))[1].joint.marginals
        too_sure = []
        for plane in engine.network.planes:
            masses, answers = (
                marginals[plane][:, truth[plane] >= 0],
                truth[plane][truth[plane] >= 0],
            )
            if masses.max(axis=0).sum() > (masses.argmax(axis=0) == answers).sum():
                too_sure.append(plane)
        if not too_sure:
            break
        scales[np.isin(sites, too_sure)] -= _SOFTENING
    return weights * scales


def _on_items(engine: Engine, test: Test, scores: Floats, site: str) -> Floats:
    """Items × syllables: a test's scores at its own site, or at a unit around its plane."""
    network = engine.network
    classes = labels_of([arc.members for arc in test.classes], network.sites[test.site].size)
    on_members = np.concatenate([scores, np.zeros((1, scores.shape[1]))])[classes]
    if test.site == site:
        return on_members
    plane, prior = network.planes[test.site], engine.priors[test.site][:, None]
    blocks = Segments(plane.block_of)
    on_blocks = blocks.log_totals(on_members + np.log(prior)) - np.log(blocks.reduce(np.add, prior))
    return on_blocks[network.units[site].table.projection(plane.table)]


def _masses_so_far(engine: Engine, evidence: Evidence, weights: Floats, group: Group) -> Floats:
    """The site's masses under the weights so far: a plane's own, or a unit's in the joint."""
    each = np.repeat(weights[:, None], evidence.syllables, axis=1)
    updates, _ = engine.plan(evidence.layout).updates(evolve(evidence, weights=each))
    if group.site in engine.network.planes:
        updates = {group.site: updates[group.site]}
    return Joint(engine.root, updates, evidence.syllables).marginals[group.site]


def _least_log_loss(scores: Floats, offsets: Floats, answers: Ints) -> tuple[Floats, Floats]:
    """Weights, none negative, by Newton's method; and the masses that they give."""
    rows, count = np.arange(len(answers)), scores.shape[2]
    even = weights = np.full(count, 1 / count)

    def assess(weights: Floats) -> tuple[float, Floats]:
        logs = offsets + scores @ weights
        logs -= logs.max(axis=1, keepdims=True)
        masses = np.exp(logs)
        totals = masses.sum(axis=1)
        loss = (np.log(totals) - logs[rows, answers]).sum() + _RIDGE / 2 * (
            (weights - even) ** 2
        ).sum()
        return loss, masses / totals[:, None]

    weights = np.zeros(count)
    loss, masses = assess(weights)
    for _ in range(30):
        expected = (masses[:, None] @ scores)[:, 0]
        gradient = (expected - scores[rows, answers]).sum(axis=0) + _RIDGE * (weights - even)
        weighed = (scores * np.sqrt(masses)[..., None]).reshape(-1, count)
        curvature = weighed.T @ weighed - expected.T @ expected + _RIDGE * np.eye(count)
        free = (weights > 1e-9) | (gradient < 0)
        step = np.zeros(count)
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        tries = (np.maximum(weights - step / 2**halvings, 0) for halvings in range(12))
        better = next(((w, *found) for w in tries if (found := assess(w))[0] < loss - 1e-3), None)
        if better is None:
            break
        weights, loss, masses = better
    return weights, masses


def _pooled_covariance(scores: Floats, answers: Ints, masses: Floats) -> Floats:
    """Of each test's lead for the right member over its rivals, likelier rivals counting more."""
    count = scores.shape[2]
    covariance = np.zeros((count, count))
    for answer in np.unique(answers):
        rows = answers == answer
        leads = scores[rows, answer][:, None] - scores[rows]
        leads -= leads.mean(axis=0)
        rivals = masses[rows].mean(axis=0) + 1e-6 / masses.shape[1]
        rivals[answer] = 0
        weighed = (leads * np.sqrt(rivals / max(rivals.sum(), 1e-300))[:, None]).reshape(-1, count)
        covariance += weighed.T @ weighed
    # A trace of independent noise keeps every system solvable, and changes no weight when all run.
    return covariance / max(len(answers), 1) + 1e-6 * np.eye(count)


def determinant_ratios(scores: Sequence[Floats], members: Iterable[Ints]) -> Floats:
    """ρ = det Σ(a, b) / (det Σ(a) det Σ(b)) for each pair: 1 if independent, 0 for a duplicate.

    Each test's scores are syllables × classes, and `members` gives each syllable's true member.
    """
    bases = []
    for each, truth in zip(scores, members, strict=True):
        groups = Segments(np.unique(truth, return_inverse=True)[1])
        contrasts = each - each.mean(axis=1, keepdims=True)
        means = groups.reduce(np.add, contrasts) / np.bincount(groups.labels)[:, None]
        residuals = contrasts - groups.spread(means)
        variances, axes = np.linalg.eigh(residuals.T @ residuals)
        kept = np.flatnonzero(variances > 1e-9 * max(variances[-1], 1e-9))[-_MAX_SCORE_DIMENSIONS:]
        bases.append(residuals @ (axes[:, kept] / np.sqrt(variances[kept])))
    ratios = np.zeros((len(bases), len(bases)))
    for a, first in enumerate(bases):
        for b, second in enumerate(bases[:a]):
            cross = first.T @ second
            ratios[a, b] = ratios[b, a] = max(
                np.linalg.det(np.eye(len(cross)) - cross @ cross.T), 0
            )
    return ratios
