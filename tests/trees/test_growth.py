"""Hand calculations, and laws over generated statistics."""

from itertools import product
from math import factorial, log, pi

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import sylkdsl
from sylkdsl import Growth, grow
from sylkdsl.support import parallel
from sylkdsl.trees import kernels
from sylkdsl.trees.clustering import clustered_questions
from sylkdsl.trees.forest import NONE, Root, TreeQuestion
from sylkdsl.trees.hmm import viterbi
from sylkdsl.trees.schema import EDGE, window
from sylkdsl.trees.statistics import Statistics, add, log_likelihoods, sparsity, totals

LEFT, RIGHT = 1, 3


def question(column, values):
    return TreeQuestion("".join(values), ((column, frozenset(values)),))


def on_left(**frames):
    return sylkdsl.gather((f"{left}-a", 1, np.c_[values]) for left, values in frames.items())


def grown(statistics, sets, **growth):
    questions = [question(LEFT, each) for each in sets]
    return grow(statistics, questions, [Root(("a",))], Growth(**{"merge": False} | growth))


def discrete(**counts):
    schema = evolve(window(range(-1, 1), [EDGE, "a", *counts], 1, ""), outcomes=("x", "y"))
    contexts = np.array([[0, 2 + at, 1] for at in range(len(counts))], np.int32)
    return Statistics(schema, contexts, np.array([[sum(c), *c] for c in counts.values()], float))


def random_plan(seed, phones=6, size=3):
    random = np.random.default_rng(seed)
    names = [f"p{n}" for n in range(phones)]
    effects = random.normal(size=(3, phones, size))
    observed = []
    for context in random.integers(0, phones, (40 + 4 * phones, 3)) % [phones, 2, phones]:
        frames = random.normal(effects[[0, 1, 2], context].sum(0), 1, (random.integers(1, 9), size))
        observed.append(
            ("{}-{}+{}".format(*np.take(names, context)), random.integers(1, 3), frames)
        )
    questions = [
        question(column, random.choice(names, random.integers(1, phones)).tolist())
        for column in (LEFT, RIGHT) * 6
    ]
    questions += [
        question(0, ["1"]),
        TreeQuestion("both", questions[0].conditions + questions[1].conditions),
    ]
    return sylkdsl.gather(observed, 0.3), questions, [Root(("p0",), shared=True), Root(("p1",))]


def test_the_gaussian_gain_by_hand():
    # The variance falls from 26 to 1 on each side: 4/2 × ln 26.
    forest = grown(on_left(p=[-1, 1], t=[9, 11]), ["p"], min_gain=0)
    assert forest.gain == pytest.approx(2 * log(26))
    assert forest.score(on_left(p=[1])) == pytest.approx(-(1 + log(2 * pi)) / 2)


def test_the_floor_is_applied_as_kaldi_applies_it():
    # No variance on either side: each frame then scores -ln(2π × 0.01) / 2.
    forest = grown(on_left(p=[0, 0], t=[2, 2]), ["p"], min_gain=0)
    assert forest.gain == pytest.approx(-2 * log(0.01) + 2)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_a_product_of_variances_cannot_overflow(scale):
    frames = np.repeat(np.c_[[-1, 1, 9, 11]] * scale, 40, axis=1)
    statistics = sylkdsl.gather([("p-a", 1, frames[:2]), ("t-a", 1, frames[2:])], floor=1e-99)
    assert grown(statistics, ["p"], min_gain=0).gain == pytest.approx(40 * 2 * log(26))


def entropy(*counts):
    return -sum(count * log(count / sum(counts)) for count in counts if count)


def evidence(x, y):
    return log(factorial(x) * factorial(y) / factorial(x + y + 1))


SPLIT = entropy(4, 6) - entropy(3, 1) - entropy(1, 5)


@pytest.mark.parametrize(
    ("criterion", "score"),
    [
        ("information", SPLIT),
        ("gain-ratio", SPLIT / entropy(4, 6)),
        ("bayesian", evidence(3, 1) + evidence(1, 5) - evidence(4, 6)),
        ("maximum-entropy", entropy(4, 6)),
    ],
)
def test_each_discrete_score_by_hand(criterion, score):
    statistics = discrete(p=(3, 1), t=(1, 5))
    below, above = (
        grown(statistics, ["p"], criterion=criterion, min_gain=score * k) for k in (0.9999, 1.0001)
    )
    assert (below.leaves, above.leaves) == (2, 1)
    assert below.gain == pytest.approx(SPLIT)


def test_the_discrete_criteria_prefer_different_questions():
    statistics = discrete(p=(2, 0), t=(6, 4), k=(0, 4), b=(2, 10))
    chosen = {
        criterion: grown(statistics, ["p", "pt", "tk"], criterion=criterion, max_leaves=2)
        .question_gains()[0][0]
        .topic
        for criterion in ("information", "gain-ratio", "maximum-entropy")
    }
    assert chosen == {"information": "pt", "gain-ratio": "p", "maximum-entropy": "tk"}


def test_each_way_of_stopping():
    statistics, gain = on_left(p=[-1, 1], t=[9, 11]), 2 * log(26)
    length = 2 / 2 * log(4)  # two parameters, and four frames
    for key, limit in {"min_count": 2, "min_gain": gain, "mdl": gain / length}.items():
        leaves = [grown(statistics, ["p"], **{key: limit * k}).leaves for k in (0.999, 1.001)]
        assert leaves == [2, 1]
    with pytest.raises(sylkdsl.SylkError, match="needs statistics of discrete"):
        grown(statistics, ["p"], criterion="bayesian")


def test_pruning_keeps_what_held_out_data_confirms():
    training = on_left(p=[-1, 1], t=[9, 11], k=[12, 14])
    for held_out, leaves in (training, 3), (on_left(p=[0, 1], t=[13, 12], k=[10, 11]), 2):
        assert grown(training, "ptk", prune_on=held_out).leaves == leaves


def test_merging_joins_leaves_that_no_question_could():
    statistics = on_left(p=[-1, 1], t=[9, 11], k=[19, 21], b=[-1, 1])
    forest = grown(statistics, ["pt", "pk"], min_gain=0.1, merge=True)
    assert forest.leaves == 3
    assert forest.lookup("p-a")[0][1] == forest.lookup("b-a")[0][1]


def test_clustering_finds_a_class_and_names_it_after_the_declared_one():
    means = {"m": 0, "n": 1, "l": 2, "p": 30, "t": 31}
    statistics = sylkdsl.gather((f"p-{c}", 1, np.c_[[x - 1, x + 1]]) for c, x in means.items())
    declared = [TreeQuestion("nasal", ((LEFT, frozenset("mn")),))]
    found = {
        a.topic: a.conditions[0]
        for a in clustered_questions(statistics, declared, [Root((p,)) for p in means])[::-1]
    }
    assert found["nasal with l"] == (LEFT, frozenset("mnl"))


def test_seen_rare_and_unseen():
    statistics = sylkdsl.gather(
        [
            ("p-a+t", 1, np.ones((60, 1))),
            ("p-a+t", 2, np.ones((40, 1))),
            ("k-a+s", 1, [1]),
            ("sil", 1, [1]),
        ]
    )
    assert sparsity(statistics) == (102, 3, 2, 100, 2)


def plain_best_first(statistics, questions, roots, leaves):
    """The paper's outline, with nothing left out for speed."""
    schema, contexts = statistics.schema, statistics.contexts
    first = contexts[:, schema.centre] == schema.phones.index("p0")
    nodes = [first, ~first & (contexts[:, 0] == 0), ~first & (contexts[:, 0] == 1)]

    def fit(rows):
        pooled = statistics.moments[rows].sum(axis=0, keepdims=True)
        return log_likelihoods(schema, pooled, pooled)[0]

    while len(nodes) < leaves:
        splits = [
            (fit(rows & yes) + fit(rows & ~yes) - fit(rows), at, yes)
            for (at, rows), yes in product(
                enumerate(nodes), [a.answers(schema, contexts) for a in questions]
            )
            if (rows & yes).any() and (rows & ~yes).any()
        ]
        _, at, yes = max(splits, key=lambda split: split[0])
        nodes[at : at + 1] = nodes[at] & yes, nodes[at] & ~yes
    return {frozenset(np.flatnonzero(rows)) for rows in nodes}


@given(st.integers(0, 999), st.sampled_from([6, 150]), st.integers(3, 9))
def test_growth_is_the_papers_best_first(seed, phones, leaves):
    statistics, questions, roots = random_plan(seed, phones)
    found = grow(statistics, questions, roots, Growth(max_leaves=leaves, merge=False)).leaves_of(
        statistics.contexts
    )
    expected = plain_best_first(statistics, questions, roots, leaves)
    assert {frozenset(np.flatnonzero(found == leaf)) for leaf in range(leaves)} == expected


@given(st.integers(0, 999), st.booleans(), st.sampled_from([0, 3, 10]))
def test_moments_are_conserved_and_no_split_loses(seed, merge, least):
    statistics, questions, roots = random_plan(seed)
    forest = grow(statistics, questions, roots, Growth(min_gain=least, merge=merge))
    leaves = forest.leaves_of(statistics.contexts)
    assert forest.moments == pytest.approx(totals(statistics.moments, leaves, forest.leaves))
    split = forest.asked != NONE
    children = forest.following[split]
    assert (forest.counts[split] == forest.counts[children] + forest.counts[children + 1]).all()
    assert (forest.gains[split] > least).all()
    stumps = grow(statistics, [], roots, Growth())
    assert forest.score(statistics) - stumps.score(statistics) == pytest.approx(
        forest.gain_per_frame
    )
    every = list(product(statistics.schema.phones, ["p0", "p1"], statistics.schema.phones))
    assert {leaf for each in forest.tied(every) for leaf in each} == set(range(forest.leaves))


@given(st.integers(0, 999), st.integers(1, 5))
def test_neither_order_nor_threads_change_the_tree(seed, cores):
    statistics, questions, roots = random_plan(seed)
    order = np.random.default_rng(seed).permutation(len(statistics.contexts))
    shuffled = Statistics(statistics.schema, statistics.contexts[order], statistics.moments[order])
    first = grow(statistics, questions, roots, Growth(max_leaves=20))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parallel, "CORES", cores)
        second = grow(shuffled, questions, roots, Growth(max_leaves=20))
    for name in ("asked", "following", "gains", "moments"):
        assert np.array_equal(getattr(first, name), getattr(second, name))


@given(st.integers(0, 999))
def test_merging_always_takes_the_cheapest_pair(seed):
    statistics = random_plan(seed)[0]
    clusters = dict(enumerate(statistics.moments[:7]))

    def loss(a, b):
        rows = np.array([clusters[a], clusters[b], clusters[a] + clusters[b]])
        return log_likelihoods(statistics.schema, rows, rows) @ [1, 1, -1]

    for kept, joined, lost in kernels.agglomerate(statistics.moments[:7], 0, 0.3, np.inf):
        assert lost == pytest.approx(min(loss(a, b) for a in clusters for b in clusters if a < b))
        clusters[kept] = clusters[kept] + clusters.pop(joined)
    assert len(clusters) == 1


def test_statistics_with_other_phones_add_up():
    total, expected = (
        add([on_left(t=[1], p=[2]), on_left(k=[3], t=[4])]),
        on_left(p=[2], t=[1, 4], k=[3]),
    )
    assert np.array_equal(total.moments, expected.recoded(total.schema).pooled().moments)
    with pytest.raises(sylkdsl.SylkError, match="different contexts: L-C and L-C\\+R"):
        add([total, random_plan(0)[0]])


def test_back_off_and_interpolation_by_hand():
    training = on_left(p=[-1, 1] * 50, t=[9, 11])
    pooled = 20 / 102, 302 / 102 - (20 / 102) ** 2
    scores = sylkdsl.baselines([training], on_left(p=[0], t=[0]))
    general = -(pooled[0] ** 2 / pooled[1] + log(2 * pi * pooled[1])) / 2
    assert scores == pytest.approx(
        {"monophones": general, "back-off": (general - log(2 * pi) / 2) / 2}
    )


def test_the_best_path_by_hand():
    forest = grown(on_left(p=[-1, 1], t=[9, 11]), ["p"], min_gain=0)
    frames = np.c_[[0.0, 0, 10]]
    total, path = viterbi(forest, np.array([1, 0, 1, 0]), frames, [range(1), range(3, 4)])
    assert path.tolist() == [1, 1, 2]
    assert total == pytest.approx(-1.5 * log(2 * pi) + log(0.75) + 2 * log(0.25))
    with pytest.raises(sylkdsl.SylkError, match="too few"):
        viterbi(forest, np.array([0, 1, 0, 1]), frames)
