"""Contexts, roots, limits and look-up, against hand calculations."""

from math import log, pi

import numpy as np
import pytest
from attrs import evolve
from pytest import approx

import sylkdsl
from sylkdsl import Growth, SylkError, grow
from sylkdsl.trees import kernels
from sylkdsl.trees.forest import NONE, Root, TreeQuestion
from sylkdsl.trees.schema import ABSENT, EDGE, Column, ContextSchema, states_column, window
from sylkdsl.trees.statistics import Statistics, add, log_likelihoods, sort_keys, sparsity
from tests.trees.test_growth import (
    LEFT,
    RIGHT,
    discrete,
    grown,
    on_left,
    plain_best_first,
    question,
    random_plan,
)


def with_means(**means):
    """Two frames of variance 1 around each mean. A name is a context, with `_` for `-`."""
    return sylkdsl.gather((n.replace("_", "-"), 1, np.c_[[x - 1, x + 1]]) for n, x in means.items())


def around(contexts):
    return sylkdsl.gather((n, state, np.c_[[x - 1, x + 1]]) for (n, state), x in contexts.items())


@pytest.mark.parametrize(
    ("label", "values"),
    [
        ("s^m-a+t=p", "s m a t p"),
        ("a", f"{EDGE} {EDGE} a {EDGE} {EDGE}"),
        ("m-a+t", f"{EDGE} m a t {EDGE}"),
        ("ax-h-ax-h+t", f"{EDGE} ax-h ax-h t {EDGE}"),
    ],
)
def test_a_label_is_read_and_written_as_htk_does(label, values):
    schema = window(range(-2, 3), [EDGE, "ax-h"], 1, "")
    assert (schema.read(label), schema.written(values.split())) == (values.split(), label)


def test_a_label_with_other_fields_and_wider_windows():
    columns = states_column(1), Column("C", (EDGE, "a"), 0), Column("n", ("1",))
    schema = ContextSchema(columns, ("<", "/A:", ">"), "")
    assert (schema.read("<a/A:1A>"), schema.written(["a", "1"])) == (["a", "1A"], "<a/A:1>")
    with pytest.raises(SylkError, match="of the form <C/A:n>"):
        schema.read("a")
    wide = window(range(-3, 4), [EDGE], 2, "")
    assert wide.written([each.name for each in wide.columns[1:]]) == "LLL^LL^L-C+R=RR=RRR"
    assert wide.columns[0].values == ("1", "2")


def test_an_unknown_phone_is_named_with_its_alphabet():
    schema = window(range(1), [EDGE, "AH", "T"], 1, "")
    with pytest.raises(SylkError, match=r"`q`\. The choices are `AH` and `T`\.$"):
        schema.require_phone("q")
    with pytest.raises(SylkError, match="`q`, in the alphabet `arpabet`"):
        evolve(schema, alphabet="arpabet").require_phone("q")


def test_gathering_counts_frames_and_marks_phones_without_context():
    found = sylkdsl.gather([("s^p-a+t", 2, [[1, 2], [3, 4]]), ("a", 1, [5, 6]), ("sil", 1, [0, 0])])
    assert found.schema.features == "2 dimensions"
    assert found.schema.phones == (EDGE, "a", "p", "s", "sil", "t")
    rows = dict(zip(map(tuple, found.contexts.tolist()), found.moments.tolist(), strict=True))
    assert rows == {
        (1, 3, 2, 1, 5): [2, 4, 6, 10, 20],
        (0, 0, 0, 1, 0): [1, 5, 6, 25, 36],
        (0, ABSENT, ABSENT, 4, ABSENT): [1, 0, 0, 0, 0],
    }


@pytest.mark.parametrize(
    ("items", "floor", "cause"),
    [
        ([("a", 1, [1]), ("a", 1, [1, 2])], 1, "of one size"),
        ([("a", 1, [1]), ("a", 0, [1])], 1, "count from 1"),
        ([("a", 1, [1])], 0, "floor"),
        ([("a", 1, [np.inf])], 1, "not finite"),
        ([("a", 1, np.zeros((0, 1)))], 1, "no frames"),
    ],
)
def test_what_cannot_be_gathered(items, floor, cause):
    with pytest.raises(SylkError, match=cause):
        sylkdsl.gather(items, floor)


def test_a_context_without_frames_is_dropped():
    assert sylkdsl.gather([("a", 1, [2]), ("b", 1, np.zeros((0, 1)))]).moments.tolist() == [
        [1, 2, 4]
    ]


@pytest.mark.parametrize(("highest", "columns"), [(2, 3), (99_999, 9)])
def test_keys_sort_as_their_contexts_do(highest, columns):
    contexts = np.random.default_rng(0).choice([-1, 0, highest], (300, columns)).astype(np.int32)
    expected = np.unique(contexts, axis=0, return_inverse=True)[1].ravel()
    assert np.array_equal(np.unique(sort_keys(contexts), return_inverse=True)[1], expected)


def test_discrete_statistics_add_up_by_label_and_score_with_one_more_of_each():
    other = discrete(p=(3, 1))
    other = evolve(other, schema=evolve(other.schema, outcomes=("y", "z")))
    total = add([discrete(p=(2, 5)), other])
    assert (total.schema.outcomes, total.moments.tolist()) == (("x", "y", "z"), [[11, 2, 8, 1]])
    score = log_likelihoods(total.schema, total.moments, np.array([[3, 1, 0, 2]]))
    assert score == approx(log(3 / 14) + 2 * log(2 / 14))
    assert grown(discrete(p=(2, 5)), []).score(other) == approx((3 * log(6 / 10) + log(1 / 10)) / 4)
    assert sparsity(discrete(p=(9, 1), t=(9, 0))) == (19, 2, 1, 10, 0)


def test_statistics_of_other_kinds_do_not_add_up():
    one = with_means(p_a=0)

    def changed(statistics=one, **fields):
        return evolve(statistics, schema=evolve(statistics.schema, **fields))

    assert add([one, changed(alphabet="ipa", floor=0.5)]).schema.floor == 0.5
    with pytest.raises(SylkError, match="alphabet: ipa and timit"):
        add([changed(alphabet="ipa"), changed(alphabet="timit")])
    two = around({("p-a", 2): 0})
    assert add([one, two]).schema.states == 2
    with pytest.raises(SylkError, match="have 1 and 2 states"):
        add([changed(label="biphone"), two])


@pytest.mark.parametrize(
    ("topic", "notation"), [("surplus_set", "surplus_set"), ("stop_minus_voice", "stop -voice")]
)
def test_saved_trees_keep_the_notation_of_a_question(tmp_path, topic, notation):
    forest = grown(with_means(p_a=0, t_a=4), ["p"], min_gain=0)
    question = forest.questions[0]._replace(topic=topic, notation=notation)
    sylkdsl.save_trees(evolve(forest, questions=[question]), tmp_path / "trees")
    assert list(sylkdsl.load_trees(tmp_path / "trees").questions) == [question]


def test_paths_gains_and_lookup_tell_the_same_tree():
    forest = grown(with_means(p_a=0, t_a=4, k_a=100, b_a=300), ["b", "k", "p", "q"], min_gain=0)

    def described(path):
        return " ".join(each.topic if yes else f"-{each.topic}" for each, yes in path)

    nodes = list(forest.paths(0))
    assert [described(path) for _, path in nodes] == [
        "",
        "b",
        "-b",
        "-b k",
        "-b -k",
        "-b -k p",
        "-b -k -p",
    ]
    ((path, leaf),) = forest.lookup("p-a")
    assert (described(path), leaf, forest.tied([("t", "a"), ("b", "a")])) == (
        "-b -k p",
        2,
        [(3,), (0,)],
    )
    fits = [n * log(1 + np.var([0, 4, 100, 300][:n])) for n in (1, 2, 3, 4)]
    gains = {question.topic: share * fits[-1] for question, _, share in forest.question_gains()}
    assert gains == approx(dict(zip("pkb", np.diff(fits), strict=True)))
    assert [(a.name(forest.schema), n) for a, n, _ in forest.question_gains()] == [
        ("L-k", 1),
        ("L-b", 1),
        ("L-p", 1),
    ]
    with pytest.raises(SylkError, match="no phone `q`"):
        forest.lookup("q-a")
    with pytest.raises(SylkError, match="no tree is for state 1 of `p`"):
        forest.tied([("t", "a"), ("t", "p"), ("t", "k")])


def test_roots_states_and_phones_without_data():
    contexts = {("p-a+t", 1): 0, ("p-a+t", 2): 2, ("t-i+p", 2): 4, ("sil", 3): 6}
    statistics = around(contexts)
    roots = [Root(("a",), shared=True), Root(("i",)), Root(("p", "t")), Root(("sil",))]
    forest = grow(statistics, [], roots, Growth())
    assert [forest.states_of(each) for each in ("a", "i", "p", "sil")] == [2, 2, 2, 3]
    assert forest.tied([("p", "a", "t"), (EDGE, "sil", EDGE)]) == [(0, 0), (5, 6, 7)]
    assert (forest.phones_without_data(), forest.independent, forest.edges) == (
        ["p"],
        ("sil",),
        False,
    )
    assert forest.models[3] == approx([1, 3, 15])
    assert grow(around(contexts | {("a+t", 1): 0}), [], roots, Growth()).edges
    labelled = evolve(statistics, schema=evolve(statistics.schema, label="triphone"))
    assert grow(labelled, [], roots, Growth()).states_of("a") == 3
    moves = evolve(statistics.schema, transitions={"i": np.eye(5).tolist()})
    assert grow(evolve(statistics, schema=moves), [], roots, Growth()).states_of("i") == 3


@pytest.mark.parametrize(
    ("roots", "stops", "cause"),
    [
        (["a", "a"], {}, "in two roots"),
        (["p"], {}, "no root holds `a`"),
        (["a", "p"], {"max_leaves": 1}, "roots alone are 2 leaves"),
        (["a"], {"mdl": -1}, "not below 0"),
    ],
)
def test_what_cannot_be_grown(roots, stops, cause):
    with pytest.raises(SylkError, match=cause):
        grow(with_means(p_a=0), [], [Root((each,)) for each in roots], Growth(**stops))


def test_a_root_may_be_kept_whole_and_a_budget_may_allow_no_split():
    statistics, questions = with_means(p_a=0, t_a=50), [question(LEFT, "p")]
    assert grow(statistics, questions, [Root(("a",), split=False)], Growth(min_gain=0)).leaves == 1
    assert grow(statistics, questions, [Root(("a",))], Growth(max_leaves=1)).leaves == 1


def test_the_default_stops():
    for frames, leaves in (20, 2), (19, 1):
        assert grown(on_left(p=[0] * frames, t=[9] * 40), ["p"]).leaves == leaves
    for mean, leaves in (0.92, 2), (0.89, 1):
        # The gain is 20 ln(1 + mean² / 4), and two parameters cost ln 40.
        assert grown(on_left(p=[-1, 1] * 10, t=[mean - 1, mean + 1] * 10), ["p"]).leaves == leaves
    assert [grown(discrete(p=(n, 0), t=(0, 9)), ["p"]).leaves for n in (2, 1)] == [2, 1]
    # One parameter costs ln(8) / 2 = 1.04. These gain 1.046 and 0.27.
    assert [grown(discrete(p=(3, 1), t=t), ["p"]).leaves for t in ((1, 3), (2, 2))] == [2, 1]
    assert grown(discrete(p=(2, 0), t=(60, 45)), ["p"], criterion="bayesian").leaves == 2


def test_merging_stops_at_the_limit_that_growth_had():
    """/p/ and /b/ are pooled at a loss of 2 ln 2, and no split is as weak as that."""
    statistics = with_means(p_a=0, t_a=10, k_a=20, b_a=2)

    def leaves(**stops):
        return grown(statistics, ["pt", "pk"], merge=True, **stops).leaves

    assert [leaves(min_gain=2 * log(2) * k) for k in (0.99, 1.01)] == [4, 3]
    assert [leaves(mdl=2 * log(2) / log(8) * k) for k in (0.99, 1.01)] == [4, 3]
    assert leaves(min_gain=0) == leaves(max_leaves=4, min_gain=0.1) == 3
    assert leaves(prune_on=statistics, min_gain=0.1) == 3
    counts = discrete(p=(9, 0), t=(0, 9), k=(5, 5), b=(8, 1))
    stops = {"merge": True, "min_gain": 0.01}
    assert grown(counts, ["pt", "pk"], **stops).leaves == 4
    assert grown(counts, ["pt", "pk"], criterion="gain-ratio", **stops).leaves == 3


def test_of_equal_questions_the_first_on_the_leftmost_field_wins():
    statistics = around({("p-a+p", 1): 0, ("t-a+t", 1): 9})
    questions = [question(RIGHT, "p"), question(LEFT, "t"), question(LEFT, "p")]
    assert grow(statistics, questions, [Root(("a",))], Growth(min_gain=0)).asked[0] == 1


def test_a_position_that_some_context_lacks_is_not_asked():
    statistics = around({("p-a", 1): 0, ("t-a", 1): 9, ("sil", 1): 50})
    compound = TreeQuestion("both", question(LEFT, "p").conditions + question(2, "a").conditions)
    questions, roots = [question(LEFT, "p"), compound], [Root(("a", "sil"))]
    assert grow(statistics, questions, roots, Growth(min_gain=0)).leaves == 1
    forest = grow(statistics, [*questions, question(2, "a")], roots, Growth(min_gain=0))
    assert (forest.asked.tolist(), forest.independent) == ([2, 0, NONE, NONE, NONE], ())


@pytest.mark.parametrize("seed", range(3))
def test_a_budget_takes_the_first_splits_of_full_growth(seed):
    plan = random_plan(seed, 12)
    leaves = grow(*plan, Growth(min_gain=0, merge=False)).leaves
    gains = [
        grow(*plan, Growth(max_leaves=n, merge=False)).gain for n in range(leaves - 2, leaves + 2)
    ]
    assert gains[0] < gains[1] < gains[2] == gains[3]


def test_the_objectives_by_hand():
    for scale in (1, 1e60):
        # Six dimensions of variance 4, and one that is floored at 1/2.
        frames = np.array([[-1] * 6 + [0], [3] * 6 + [0]]) * scale
        row = np.hstack([2, frames.sum(axis=0), (frames**2).sum(axis=0)])
        expected = -6 * (1 + log(2 * pi * 4 * scale**2)) - log(pi)
        assert kernels.objective(row, kernels.LIKELIHOOD, 0.5) == approx(expected)
    row = np.array([4, 2, 1, 1, 0.0])
    assert kernels.objective(row, kernels.BAYESIAN, 0) == approx(log(6 * 2 / 5040))
    assert kernels.objective(row / 4, kernels.INFORMATION, 0) == approx(-1.5 * log(2))


def test_the_least_count_holds_on_both_sides_and_counts_may_be_fractions():
    statistics = on_left(p=[0, 1, 2], t=[9, 11])
    assert [grown(statistics, [each], min_count=2.5).leaves for each in "pt"] == [1, 1]
    light = evolve(statistics, moments=statistics.moments / 10)
    assert [grown(light, "p", **stop).leaves for stop in ({"min_gain": 0}, {"mdl": 9})] == [2, 2]
    assert [each[:2] for each in kernels.agglomerate(light.moments, 0, 0.01, np.inf)] == [(0, 1)]


def test_rounding_is_no_gain():
    frames = np.random.default_rng(0).normal(1e3, 1, 5_000)
    forests = (grown(on_left(p=frames, t=np.tile(frames, n)), "p", min_gain=0) for n in range(2, 9))
    assert {each.leaves for each in forests} == {1}


@pytest.mark.parametrize(("seed", "leaves"), [(0, 5), (1, 7), (2, 9), (3, 12)])
def test_the_strongest_waiting_split_is_always_next(seed, leaves):
    statistics, questions, roots = random_plan(seed, size=1)
    forest = grow(statistics, questions, roots, Growth(max_leaves=leaves, merge=False))
    found = forest.leaves_of(statistics.contexts)
    expected = plain_best_first(statistics, questions, roots, leaves)
    assert {frozenset(np.flatnonzero(found == leaf)) for leaf in range(leaves)} == expected


@pytest.mark.parametrize("seed", range(4))
def test_pruning_finds_the_best_subtree(seed):
    statistics, questions, roots = random_plan(seed, size=1)
    halves = [
        Statistics(statistics.schema, statistics.contexts[at::2], statistics.moments[at::2])
        for at in (0, 1)
    ]
    full = grow(halves[0], questions, roots, Growth(min_gain=0, merge=False))
    rows = [dict(full.visits(each.contexts)) for each in halves]

    def best(node):
        """The held-out likelihood, and the fewest leaves that give it."""
        model, data = (
            each.moments[found.get(node, [])].sum(axis=0, keepdims=True)
            for each, found in zip(halves, rows, strict=True)
        )
        own = np.array([log_likelihoods(full.schema, model, data)[0], 1])
        if full.asked[node] == NONE:
            return own
        below = best(full.following[node]) + best(full.following[node] + 1)
        return below if below[0] > own[0] else own

    pruned = grow(halves[0], questions, roots, Growth(prune_on=halves[1], merge=False))
    expected = sum(map(best, set(full.roots.flat) - {NONE}))
    assert [pruned.score(halves[1]) * halves[1].count, pruned.leaves] == approx(expected)


def test_merges_chain_and_never_undo_the_weakest_split():
    statistics = with_means(p_a=0, t_a=0.01, k_a=0.1, b_a=0.12, d_a=50, g_a=90, m_a=130, n_a=170)
    forest = grown(statistics, ["ptdg", "pkdm", "pbgm"], max_leaves=8, merge=True)
    assert (forest.leaves, len({forest.lookup(f"{each}-a")[0][1] for each in "ptkb"})) == (5, 1)
    assert forest.gain == approx(
        16 * (forest.score(statistics) - grown(statistics, []).score(statistics))
    )
    assert grown(with_means(p_a=0, t_a=3), "p", max_leaves=2, merge=True).leaves == 2


def test_a_root_has_the_states_of_its_longest_phone_and_data_in_any():
    statistics = around({("a", 1): 0, ("i", 3): 0, ("u", 1): 0}).recoded(
        window(range(1), [EDGE, *"aiup"], 3, "1 dimensions")
    )
    forest = grow(statistics, [], [Root(("a", "i")), Root(("u",)), Root(("p",))], Growth())
    assert [forest.states_of(each) for each in "aup"] == [3, 1, 1]
    assert forest.phones_without_data() == ["p"]


def test_a_phone_with_one_neighbour_has_a_context():
    statistics = around({("p-a+t", 1): 0, ("i+t", 1): 0})
    assert statistics.contexts.min() == 0


def test_a_value_that_was_never_seen_answers_no():
    columns = states_column(1), Column("C", (EDGE, "a"), 0), Column("n", ("1", "2"))
    statistics = Statistics(
        ContextSchema(columns, ("", "@", ""), "", 0.01),
        np.array([[0, 1, 0], [0, 1, 1]], np.int32),
        with_means(p_a=0, t_a=9).moments,
    )
    forest = grow(statistics, [question(2, "1")], [Root(("a",))], Growth(min_gain=0))
    assert forest.tied([("a", "1"), ("a", "2"), ("a", "7")]) == [(0,), (1,), (1,)]


@pytest.mark.parametrize("leaves", [4, 6, 10])
def test_a_budget_keeps_splits_of_the_full_tree(leaves):
    statistics, questions, roots = random_plan(0, size=1)

    def nodes(**limits):
        forest = grow(statistics, questions, roots, Growth(merge=False, **limits))
        return {frozenset(rows) for _, rows in forest.visits(statistics.contexts)}

    assert nodes(max_leaves=leaves) < nodes(min_gain=0)
