"""The weights of tests that share evidence, and the scheduler, against hand calculations."""

from itertools import product
from math import log

import numpy as np
import pytest
from pytest import approx

import sylkdsl
from sylkdsl import Schedule
from sylkdsl.evidence.dependence import Dependence, FittedGroup, determinant_ratios, fit_dependence
from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.scheduler import Scheduler
from sylkdsl.evidence.weight_estimation import (
    calibrated_weights,
    minimise_log_loss,
    pooled_covariance,
    scores_on_items,
)

BOTH = [True, True]
FIRST = [True, False]
SECOND = [False, True]
NEITHER = [False, False]
SPEC = """
phone a b c p t
unit syllable = onset peak
constituent onset = {p t}
constituent peak = {a b c}
refine onset, peak by member
refine peak by height { low = /a/, high = else }
refine peak.high by member
refine syllable by kind { low = (peak: low), high = else }
test place at onset by member
test again at onset by member with cost: 3
test height at peak by height
test high at peak.high by member
test whole at syllable by kind with cost: 2
"""


@pytest.fixture(scope="module")
def engine():
    return Engine(sylkdsl.check_text(SPEC).require().network, "constrained")


def pair(covariance, full, apart=False):
    """Two tests, in one group or each in its own."""
    both = np.arange(2)
    covariance = np.array(covariance, float)
    groups = [FittedGroup(tests, both, covariance) for tests in np.split(both, 2 if apart else 1)]
    return Dependence(groups, np.array(full, float), np.array([[0, 0.25], [0.25, 0]]))


def for_each(method, *runs):
    return method(np.array(runs).T).T


def test_a_test_stands_in_for_another_as_far_as_they_covary():
    found = for_each(pair([[1, 0.5], [0.5, 2]], [0.6, 0.8]).weights, BOTH, FIRST, SECOND, NEITHER)
    assert found == approx(np.array([[0.6, 0.8], [0.6 + 0.4, 0], [0, 0.8 + 0.15], [0, 0]]))


def test_a_later_group_takes_over_only_what_an_earlier_one_left():
    found = for_each(pair([[1, 0.5], [0.5, 2]], [0.6, 0.8], apart=True).weights, FIRST, SECOND)
    assert found == approx(np.array([[0.6, 0], [0, 0.8 + 0.15]]))
    groups = [FittedGroup(np.array([at]), np.arange(3), np.eye(3) + 1) for at in range(3)]
    three = Dependence(groups, np.ones(3), np.zeros((3, 3)))
    assert for_each(three.weights, [True, False, True]) == approx(np.array([[1, 0, 1.5]]))


@pytest.mark.parametrize(
    ("shared", "full", "weight"), [(-3, [1, 1], 0), (3, [1, 1], 2), (3, [1, 2.5], 2.5)]
)
def test_a_stand_in_weighs_from_nothing_up_to_a_limit(shared, full, weight):
    assert for_each(pair([[1, shared], [shared, 10]], full).weights, FIRST)[0, 0] == weight


def test_the_papers_discount_applies_after_a_related_test_has_run():
    found = for_each(pair(np.eye(2), [1, 1]).discounts, BOTH, FIRST, SECOND)
    assert found.tolist() == [[1, 0.25], [1, 0], [0, 1]]


def test_novelty_is_the_variance_left_unexplained():
    found = for_each(pair([[4, 2], [2, 3]], [1, 1]).novelty, NEITHER, FIRST, SECOND, BOTH)
    assert found == approx(np.array([[1, 1], [0, 2 / 3], [2 / 3, 0], [0, 0]]))


@pytest.mark.parametrize("seed", range(4))
def test_the_weights_are_the_best_of_a_grid(seed):
    """The second test is noise that leans the wrong way, or a noisy copy of the first."""
    random = np.random.default_rng(seed)
    answers = random.integers(0, 3, 40)
    offsets = random.normal(size=(40, 3))
    scores = random.normal(size=(40, 3, 2)) + np.eye(3)[answers, :, None] * [2, seed - 1]
    offsets += 1_000 * seed  # which no mass may depend on

    def assess(weights):
        masses = np.exp(offsets - 1_000 * seed + scores @ weights)
        masses /= masses.sum(axis=1, keepdims=True)
        return np.sum((weights - 0.5) ** 2) - np.log(masses[range(40), answers]).sum(), masses

    weights, masses = minimise_log_loss(scores, offsets, answers)
    best = min(map(np.array, product(np.arange(0, 3, 0.05), repeat=2)), key=lambda w: assess(w)[0])
    assert assess(weights)[0] < assess(best)[0] + 2e-3
    assert weights == approx(best, abs=0.04)
    assert masses == approx(assess(weights)[1])


def test_covariance_is_of_the_right_members_margins_over_its_likely_rivals():
    # Member 0 leads member 1 by (1, 2) and then (3, 0), and member 2 by (0, 0) and then (4, 4).
    scores = np.array([[[5, 5], [4, 3], [5, 5]], [[4, 4], [1, 4], [0, 0]], [[9, 9]] * 3], float)
    masses = np.array([[0.6, 0.3, 0.1]] * 3)
    expected = (0.75 * 2 * np.array([[1, -1], [-1, 1]]) + 0.25 * 2 * 4) / 3
    found = pooled_covariance(scores, np.array([0, 0, 1]), masses)
    assert found == approx(expected, abs=1e-4)
    still = pooled_covariance(scores[2:], np.array([1]), masses[2:])
    assert still == approx(1e-6 * np.eye(2))


def test_determinant_ratios_are_within_members_and_of_contrasts():
    random = np.random.default_rng(0)
    members = np.arange(300) % 3
    a, noise = random.normal(size=(2, 300, 2))
    b = a + noise
    shifted = [
        np.column_stack([scores, np.zeros(300)]) + members[:, None] * [9, 4, 0] + a[:, :1] ** 2
        for scores in (a, b)
    ]
    both = np.hstack([a, b])
    means = np.array([both[at::3].mean(axis=0) for at in range(3)])
    pooled = np.cov((both - means[members]).T)
    whole, first, second = map(np.linalg.det, (pooled, pooled[:2, :2], pooled[2:, 2:]))
    ratio = whole / first / second
    assert determinant_ratios(shifted, [members] * 2) == approx(np.array([[0, ratio], [ratio, 0]]))


def simulated_evidence(engine, powers, count=3_000):
    """Exact posteriors, each raised to a power. `whole` repeats `height`."""
    random = np.random.default_rng(0)
    onset = random.integers(0, 2, count)
    peak = random.integers(0, 3, count)
    class_odds = {}
    for name, is_first in {"place": onset == 0, "height": peak == 0, "high": peak == 1}.items():
        odds = np.exp(powers[name] * random.normal(np.where(is_first, 2, -2), 2))
        rival_members = 2.0 if name == "height" else 1.0
        class_odds[name] = np.column_stack([odds, np.full(count, rival_members)])
    class_odds["whole"] = class_odds["height"]
    arrays = {}
    for name, odds in class_odds.items():
        order = [arc.name not in ("p", "low", "b") for arc in engine.network.tests[name].classes]
        arrays[name] = (odds / odds.sum(axis=1, keepdims=True))[:, np.array(order, int)]
    evidence = engine.layout(tuple(sorted(arrays))).from_arrays(arrays, slice(0, count), False)
    blocks = np.array(engine.network.planes["peak"].block_of)
    return evidence, {"onset": onset, "peak": peak, "syllable": blocks[peak]}


def test_fitting_undoes_overconfidence_and_gives_a_repeat_nothing(engine):
    evidence, truth = simulated_evidence(engine, {"place": 2, "height": 1, "high": 4})
    fitted = fit_dependence(engine, evidence, truth)
    weights = dict(zip(evidence.layout.rows, fitted.full_weights, strict=True))
    assert weights == approx({"place": 0.5, "height": 1, "high": 0.25, "whole": 0}, abs=0.08)
    assert [(group.tests.tolist(), group.related.tolist()) for group in fitted.groups] == [
        ([2], [2]),
        ([0], [0, 1]),
        ([1], [0, 1]),
        ([3], [0, 1, 2, 3]),
    ]
    # A margin has the variance 2² × the power². A unit's test takes over from its twin.
    assert fitted.groups[0].covariance[0, 0] == approx(16, rel=0.1)
    without = fitted.weights(np.array([[False], [True], [True], [True]]))
    assert without[3, 0] == approx(weights["height"] + weights["whole"], abs=0.25)
    assert (fitted.ratios[0, 3], fitted.ratios[0, 2]) == approx((0, 1), abs=0.01)


def test_a_planes_scores_reach_a_unit_as_their_mean_ratio(engine):
    test = engine.network.tests["high"]
    scores = np.log([[3.0], [1.0]])
    assert np.exp(scores_on_items(engine, test, scores, "peak")).ravel() == approx([1, 3, 1])
    assert np.exp(scores_on_items(engine, test, scores, "syllable")).ravel() == approx([1, 2])


@pytest.mark.parametrize(("right", "scale"), [(95, 1), (88, 0.88), (50, 0.6)])
def test_weights_soften_until_the_top_member_is_right_as_often_as_it_claims(engine, right, scale):
    """Odds of 3 at weight 2 claim 90%. At 0.92 of that they claim 88.3%, and at 0.88, 87.4%."""
    layout = engine.layout(("height", "place"))
    arrays = {"height": np.tile([0.5, 0.5], (110, 1)), "place": np.tile([0.75, 0.25], (110, 1))}
    truth = {"onset": np.repeat([0, 1, -1], [right, 100 - right, 10]), "peak": np.zeros(110, int)}
    evidence = layout.from_arrays(arrays, slice(0, 110), False)
    found = calibrated_weights(engine, evidence, np.array([1.0, 2.0]), truth)
    assert found == approx([1, 2 * scale])


def chosen(engine, onset=0.5, peak=(1, 1, 1), gains=None, tried=(), novelty=1.0, **limits):
    layout = engine.layout(tuple(sorted(engine.network.tests)))
    peaks = np.c_[[share / sum(peak) for share in peak]]
    masses = {
        "onset": np.c_[[onset, 1 - onset]],
        "peak": peaks,
        "syllable": np.add.reduceat(peaks, [0, 1]),
    }
    information_gains = np.array([(gains or {}).get(name, 1.0) for name in layout.rows])
    done = np.c_[[name in tried for name in layout.rows]]
    scheduler = Scheduler(
        engine, layout, information_gains, lambda ran: np.full(ran.shape, novelty)
    )
    found = scheduler.choose(masses, done, done, Schedule(**{"budget": 1} | limits))
    return {name for name, at in layout.numbers.items() if found[at, 0]}


def test_each_site_runs_the_test_with_the_most_information_for_its_cost(engine):
    assert chosen(engine) == {"place", "height", "whole"}
    assert chosen(engine, peak=(1, 9, 9)) == {"place", "high", "whole"}
    assert "place" in chosen(engine, gains={"place": 0.34})
    assert "again" in chosen(engine, gains={"place": 0.33})
    assert chosen(engine, tried=["place", "height"]) == {"again", "high", "whole"}


def test_a_plane_that_is_sure_is_left_alone(engine):
    assert chosen(engine, onset=0.75, confidence=0.75) == {"height", "whole"}
    assert chosen(engine, peak=(8, 1, 1), confidence=0.75) == {"place", "whole"}
    assert chosen(engine, onset=0.2, peak=(8, 1, 1), confidence=0.75) == set()


def test_a_node_needs_a_twentieth_of_the_mass_and_a_test_a_fiftieth_of_a_nat(engine):
    for rest, opened in (19, True), (19.1, False):
        found = chosen(engine, peak=(rest, 0.5, 0.5), tried=["height"], confidence=1)
        assert ("high" in found) == opened
    for share, run in (1.01, True), (0.99, False):
        found = chosen(engine, gains={"place": 0.5, "again": 0}, novelty=share * 0.04 / log(2))
        assert ("place" in found) == run


@pytest.mark.parametrize(
    ("cost", "tried", "expected"),
    [
        (0.9, [], set()),
        (1, [], {"place"}),
        (3.9, [], {"place", "height"}),
        (4, [], {"place", "height", "whole"}),
        (3, ["place", "height"], {"high"}),
        (3, ["place", "high"], {"height"}),
    ],
)
def test_the_budget_goes_to_the_best_tests_first(engine, cost, tried, expected):
    assert chosen(engine, tried=tried, budget=cost / 8) == expected


def test_a_free_test_goes_first_and_one_that_does_not_fit_blocks_no_other(engine):
    assert chosen(
        engine, gains={"place": 0.1, "height": 0, "high": 0, "whole": 0}, budget=2.5 / 8
    ) == {"place"}
    cheap = Engine(
        sylkdsl.check_text(SPEC.replace("cost: 3", "cost: 0.1")).require().network, "constrained"
    )
    assert "again" in chosen(cheap, gains={"again": 0.2})


def test_weights_are_found_from_scores_that_are_very_sharp():
    """A full Newton step overshoots here, and some logarithms are too small to exponentiate."""
    answers = np.arange(200) % 2
    leads = np.where(np.arange(200) < 180, 50.0, -50.0)
    scores = np.eye(3)[answers, :, None] * leads[:, None, None]
    offsets = np.tile([0, 0, -2_000.0], (200, 1))
    offsets[range(200), answers] -= 8
    weights, masses = minimise_log_loss(scores, offsets, answers)
    assert masses[0, 0] == approx(1 / (1 + np.exp(8 - 50 * weights[0])))
    assert weights == approx((8 + log(8)) / 50, abs=2e-3)
