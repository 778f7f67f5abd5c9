"""Clustered questions, the untied baselines and alignment, against hand calculations."""

from math import log, pi

import numpy as np
import pytest
from pytest import approx

import sylkdsl
from sylkdsl import SylkError
from sylkdsl.trees import hmm
from sylkdsl.trees.baselines import interpolated, occupancy_buckets
from sylkdsl.trees.clustering import cluster_name, clustered_questions
from sylkdsl.trees.forest import Root
from tests.trees.test_growth import (
    LEFT,
    RIGHT,
    discrete,
    grown,
    on_left,
    question,
)
from tests.trees.test_structure import around, with_means


def test_a_neighbour_is_clustered_by_its_near_end_and_its_middle():
    sounds = {"m": (0, 0, 0), "n": (1, 50, 90), "p": (50, 51, 1), "t": (52, 1, 91)}
    statistics = around(
        {(f"m-{p}+m", at): x for p, means in sounds.items() for at, x in enumerate(means, 1)}
    )
    questions = clustered_questions(statistics, [], [Root((each,)) for each in sounds])

    def asked(column):
        return {a.topic for a in questions if a.conditions[0][0] == column}

    middles = {*sounds, "{m and t}", "{n and p}"}
    assert asked(LEFT) == middles | {"{m and p}", "{n and t}"}
    assert asked(RIGHT) == asked(2) == middles | {"{m and n}", "{p and t}"}
    assert [len(each.conditions[0][1]) for each in questions[:8]] == [2] * 4 + [1] * 4


def test_clusters_keep_a_roots_labels_and_say_how_they_differ_from_a_class():
    statistics = with_means(p_m=0, p_M=0, p_n=1, p_l=9, p_p=90, p_t=91)
    declared = [
        question(LEFT, "mnl"),
        question(LEFT, "p"),
        question(2, "pt"),
        question(LEFT, "mnlpt"),
    ]
    roots = [Root(("m", "M")), *(Root((each,)) for each in "nlpt")]
    found = {
        a.topic: a.conditions[0][1] for a in clustered_questions(statistics, declared, roots)[:8]
    }
    assert found["mnl without l"] == set("mMn")
    assert {"mnl", "{p and t}", "m"} < found.keys()


def test_discrete_neighbours_are_clustered_by_their_effect():
    statistics = discrete(p=(9, 1), t=(8, 1), k=(0, 9))
    questions = clustered_questions(statistics, [], [Root((each,)) for each in "aptk"])
    assert [each.topic for each in questions] == ["{p and t}", "p", "t", "k"]


def normal(x, mean, variance):
    return -((x - mean) ** 2 / variance + log(2 * pi * variance)) / 2


def test_back_off_goes_left_then_to_the_phone_then_to_everything():
    observed = {"p-a+t": [-1, 1] * 50, "p-a+k": [4, 6], "t-a+t": [9, 11], "p-i+t": [20]}
    training = sylkdsl.gather((name, 1, np.c_[x]) for name, x in observed.items())
    frames = [np.concatenate([*observed.values()][:n]) for n in range(1, 5)]
    expected = {"p-a+t": frames[0], "p-a+k": frames[1], "t-a+t": frames[2], "p-u+t": frames[3]}
    for name, data in expected.items():
        scores = sylkdsl.baselines([training], sylkdsl.gather([(name, 1, [3])]))
        assert scores["back-off"] == approx(normal(3, data.mean(), data.var()))
    scores = sylkdsl.baselines([training], sylkdsl.gather([("t-i+t", 1, [20])]))
    assert scores["monophones"] == approx(normal(20, 20, 0.01))


def test_deleted_blocks_choose_how_far_to_trust_a_context():
    agreeing, swapped = with_means(p_a=0, t_a=10), with_means(p_a=10, t_a=0)
    scores = sylkdsl.baselines([agreeing] * 3, on_left(p=[0]))
    assert scores["back-off"] == approx(normal(0, 0, 1))
    # 98% of the context's moments, and 2% of the phone's.
    assert scores["deleted interpolation"] == approx(normal(0, 0.1, 0.98 + 0.02 * 51 - 0.01))
    scores = sylkdsl.baselines([agreeing, swapped, with_means(p_a=5, t_a=5)], on_left(p=[0]))
    assert [*scores.values()] == approx([normal(0, 5, 1 + 50 / 3)] * 3)


def test_moments_are_mixed_by_buckets_of_counts():
    counts = np.c_[[0, 1, 2, 3, 7, 1e9]]
    assert occupancy_buckets(counts).tolist() == [0, 1, 1, 2, 3, 11]
    specific, general = np.array([[1.0, 2, 4], [0, 0, 0]]), np.array([[4.0, 0, 8]] * 2)
    mixed = interpolated(specific, general, np.full(2, 0.25))
    assert mixed == approx(np.array([[4, 2, 10], [4, 0, 8]]))


def test_a_path_may_take_or_leave_each_optional_stretch(monkeypatch):
    forest = grown(on_left(p=[-2, 2], t=[47, 53]), ["p"], min_gain=0)
    leaves, optional = np.array([1, 0, 1, 1, 0, 1]), [range(1), range(2, 4), range(5, 6)]
    for frames, path in ([50, 1, 49, 50, 0, 50], range(6)), ([1, 0], [1, 4]):
        total, found = hmm.viterbi(forest, leaves, np.c_[frames], optional)
        fits = [normal(x, 0, 4) if x < 9 else normal(x, 50, 9) for x in frames]
        assert (found.tolist(), total) == ([*path], approx(sum(fits) + len(frames) * log(0.25)))
    monkeypatch.setattr(hmm, "MAX_CELLS", 12)
    assert len(hmm.viterbi(forest, leaves, np.zeros((2, 1)), optional)[1]) == 2
    with pytest.raises(SylkError, match="the limit"):
        hmm.viterbi(forest, leaves, np.zeros((3, 1)), optional)


def test_a_cluster_is_named_by_the_nearest_class_only_if_that_is_shorter():
    known = {"near": frozenset("abcdefghijk"), "small": frozenset("a")}
    assert cluster_name(frozenset("abcdefghij"), known) == "near without k"
    assert cluster_name(frozenset("abcdef"), {"near": known["near"]}) == (
        "near without g, h, i, j and 1 more"
    )
    assert cluster_name(frozenset("ab"), {"other": frozenset("ax")}) == "{a and b}"
    assert cluster_name(frozenset("tuvwxyz"), known) == "{t, u, v, w, x, y and 1 more}"


def test_each_block_is_judged_by_all_the_others():
    """Only the last block contradicts the rest, so a context is worth trusting, but not fully."""
    blocks = [
        with_means(p_a=0, t_a=10),
        with_means(p_a=1, t_a=9),
        with_means(p_a=0, t_a=11),
        with_means(p_a=9, t_a=2),
    ]
    held_out = on_left(p=[3])
    expected = sylkdsl.baselines(blocks, held_out)
    for turn in (1, 2, 3):
        assert sylkdsl.baselines(blocks[turn:] + blocks[:turn], held_out) == approx(expected)
    assert sylkdsl.baselines(blocks, with_means(p_i=5))["deleted interpolation"] == approx(
        sylkdsl.baselines(blocks, with_means(p_i=5))["monophones"]
    )
    mixed = interpolated(np.array([[0.5, 1, 2]]), np.array([[1.0, 0, 0]]), np.ones(1))
    assert mixed == approx(np.array([[1, 2, 4]]))
