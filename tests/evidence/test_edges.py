"""Batches, names, traces and limits: what the laws over single results do not reach."""

import numpy as np
import pytest
from pytest import approx

import sylkdsl
from sylkdsl import Dempster, Reasoner, SylkError
from sylkdsl.evidence import dempster, frames
from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.fitting import fit_priors
from sylkdsl.evidence.inputs import EvidenceError
from sylkdsl.support import bits
from sylkdsl.support.arrays import Segments, labels_of, rounded_masses
from tests.evidence.test_worked_values import AT_L, AT_M, MA1, MA3, SHARP, masses, reason

RULES = "constrained", "bayes", "dempster"
TREE = """
phone a b c d e f g h
constituent x = any
refine x by half { front = {a b c d}, back = else }
refine x by parity { odd = {a c e g}, even = else }
refine x.front, x.back by member
refine x by edge { ends = {a h}, middle = else }
refine x.front by pair { ab = {a b}, cd = else }
refine x.front.ab by member
test half at x by half
test parity at x by parity
test edge at x by edge
test front at x.front by pair
test again at x.front by pair
test back at x.back by member
test ab at x.front.ab by member
"""


def network(name="abcd"):
    return (sylkdsl.check_text(TREE).require() if name == "tree" else sylkdsl.load(name)).network


def test_masses_keep_twelve_significant_digits():
    assert rounded_masses(np.array([2 / 3, 2e-30 / 3, 0])) == approx(
        [0.666666666667, 6.66666666667e-31, 0], rel=1e-15, abs=0
    )


def test_items_in_no_set_are_labelled_minus_one():
    assert labels_of([0b0100, 0b0011], 4).tolist() == [1, 1, 0, -1]
    assert Segments([1, 1]).reduce(np.add, np.ones(2)).tolist() == [2]


@pytest.mark.parametrize("count", [1, 40])
def test_domains_side_by_side_may_have_unlike_numbers_of_tests(count):
    pair = {"ab": 0.75, "cd": 0.25}
    record = {
        "front": pair,
        "again": pair,
        "back": {"e": 0.4, "f": 0.6},
        "ab": {"a": 0.2, "b": 0.8},
    }
    found = Reasoner(network("tree")).reason_many([record] * count).masses("x")
    assert found[-1] == approx([0.09, 0.36, 0.025, 0.025, 0.2, 0.3, 0, 0])


def test_conflict_in_one_domain_of_one_syllable_is_that_syllables_alone():
    clash = {"front": {"ab": 1}, "again": {"cd": 1}, "back": {"e": 1}}
    results = Reasoner(network("tree")).reason_many([{"back": {"e": 1}}, clash, {}])
    assert results.in_total_conflict.tolist() == [False, True, False]
    assert np.isnan(results.masses("x")).all(axis=1).tolist() == [False, True, False]
    assert [result.conflicting_tests for result in results] == [(), ("again", "front"), ()]


@pytest.mark.parametrize("rule", RULES)
def test_a_long_batch_is_taken_in_parts_and_keeps_its_order(rule):
    count = 24_000  # over twice what the engine takes at once
    skipped = count // 2
    faulty = count - 5
    reasoner = Reasoner(network(), rule)
    shares = np.linspace(0.1, 0.9, count)
    arrays = {"ma3": np.column_stack([shares, 1 - shares]), "ma1": np.full((count, 3), np.nan)}
    records = [{"ma3": {"AC": share, "BD": 1 - share}} for share in shares.tolist()]
    arrays["ma3"][skipped] = np.nan
    records[skipped] = {}
    shares[skipped] = 0.5
    for results in reasoner.reason_arrays(arrays), reasoner.reason_many(records):
        assert len(results) == count
        assert len({id(result.solution) for result in results}) > 2
        np.testing.assert_allclose(results.masses("x")[:, 0], shares / 2)
        np.testing.assert_allclose([result.masses("x")[0] for result in results], shares / 2)
    arrays["ma3"][faulty] = [0.9, 0.9]
    records[faulty] = {"ma3": {"AC": 0.9, "BD": 0.9}}
    for call, evidence in (reasoner.reason_arrays, arrays), (reasoner.reason_many, records):
        with pytest.raises(EvidenceError, match=r"`ma3` sum to 1\.8") as caught:
            call(evidence)
        assert caught.value.row == faulty


def test_dempsters_rule_divides_a_batch_that_is_too_long_for_it():
    count = 150_000
    shares = np.linspace(0.1, 0.9, count)
    engine = Engine(network(), "dempster")
    arrays = {"ma3": np.column_stack([shares, 1 - shares])}
    evidence = engine.layout(("ma3",)).from_arrays(arrays, slice(0, count), likelihoods=False)
    parts = list(engine.solve(evidence))
    assert len(parts) > 1
    assert np.array_equal(np.concatenate([rows for rows, _ in parts]), np.arange(count))
    for rows, solution in parts:
        np.testing.assert_allclose(solution.joint.marginals["x"][0], shares[rows] / 2)


def test_an_empty_batch_and_an_array_of_the_wrong_shape():
    reasoner = Reasoner(network())
    assert len(reasoner.reason_arrays({})) == len(reasoner.reason_many([])) == 0
    with pytest.raises(EvidenceError, match=r"shape \(2, 2\), not \(1, 2\)") as caught:
        reasoner.reason_arrays({"ma1": np.full((2, 3), 1 / 3), "ma3": [[0.5, 0.5]]})
    assert caught.value.row == 0


@pytest.mark.parametrize(
    ("given", "likelihoods", "cause"),
    [
        ({"AC": 0.979}, False, "`ma3` sum to 0.979"),
        ({"AC": 1.5, "BD": -0.5}, False, "`ma3` has a negative mass, -0.5"),
        ({"AC": 0}, False, "`ma3` sum to 0"),
        ({"AC": 0}, True, "`ma3` sum to 0"),
        ({"AC": np.inf, "BD": 1.0}, True, "`ma3` has a mass that is not a finite"),
        ({"AC": 10**400}, True, "`AC` in `ma3` must be a number"),
        ({"AC": True}, False, "`AC` in `ma3` must be a number"),
    ],
)
def test_a_fault_names_its_own_test_and_row(given, likelihoods, cause):
    valid = {"ma1": {"A": 1.0}, "ma3": {"AC": 0.98}}
    with pytest.raises(EvidenceError, match=cause) as caught:
        Reasoner(network(), likelihoods=likelihoods).reason_many([valid, valid | {"ma3": given}])
    assert caught.value.row == 1


def test_a_tests_weight_is_a_power():
    more = "test heavy at x by parity with weight: 2"
    assert masses(reason("abcd", {"heavy": {"AC": 0.75, "BD": 0.25}}, more=more))["AC"] == 0.9


def test_a_cell_is_named_by_the_nodes_that_were_asked_about():
    def names(*tests):
        tree = network("tree")
        record = {test: {tree.tests[test].classes[0].name: 1} for test in tests}
        return {"".join(c.members): c.name for c in Reasoner(tree).reason(record).lattice["x"]}

    assert names("half", "parity")["ac"] == "odd & front"
    assert names("half", "edge")["bcd"] == "front & middle"
    assert names("ab")["cdefgh"] == "x - ab"
    assert names("ab", "parity")["ceg"] == "odd - ab"
    assert names("front", "parity")["eg"] == "odd - front"
    plain = sylkdsl.check_text("phone a b c\nconstituent x = any").require().network
    assert [cell.name for cell in Reasoner(plain, "bayes").reason({}).lattice["x"]] == [
        "/a/",
        "/b/",
        "/c/",
    ]


def test_asking_too_much_of_a_result():
    result = reason("abcd", MA1)
    assert [result.answer(confidence)["x"].name for confidence in (0, 0.4, 1)] == ["A", "CD", "x"]
    assert [len(result.best(count)) for count in (1, 10_000)] == [1, 4]
    for ask in (
        lambda: result.answer(1.01),
        lambda: result.best(0),
        lambda: result.best(10_001),
        lambda: result.focal_sets("x"),
        lambda: Reasoner(network(), "guess"),
    ):
        with pytest.raises(SylkError):
            ask()


def test_focal_sets_come_by_falling_mass_and_none_is_empty():
    result = reason("abcd", {"ma1": {"B": 0.4, "CD": 0.6}}, "dempster")
    assert [(cell.name, cell.mass) for cell in result.focal_sets("x")] == [("CD", 0.6), ("B", 0.4)]
    assert str(result.conflict) == "0.0"
    thirds = {"ma1": {"A": 1 / 3, "B": 2 / 3}, "ma3": {"BD": 1}}
    assert reason("abcd", thirds, "dempster").conflict == 0.333333333333


def steps(*arguments, **options):
    return [
        (
            step.site,
            step.domain,
            {site: [(c.name, c.mass) for c in cells] for site, cells in step.after.items()},
            step.conflict,
        )
        for step in sylkdsl.trace(reason(*arguments, **options))
    ]


def test_a_trace_by_hand():
    assert steps("lmn", AT_L | AT_M) == [
        ("m", "m", {"m": [("m1", 0.9), ("m2", 0.1)]}, None),
        ("l", "l", {"l": [("l2", 0.4), ("l1", 0.3), ("l3", 0.3)]}, None),
    ]
    more = "refine l by m_is { one = l1, two = else }\nrefine l.two by n_is { p = l2, q = l3 }\n"
    more += "test inner at l.two by n_is\ntest some at l.l1, l.l2 by pairing"
    assert steps("lmn", {"inner": {"p": 1}}, more=more)[0][1] == "two"
    assert steps("lmn", {"some": {"l1": 1}}, more=more)[0][1] == "part of l"
    first, second = steps("lmn", AT_L | AT_M, "dempster")
    assert (first[2:], second[3]) == (({"m": [("m1", 0.9), ("m2", 0.1)]}, 0), 0.66)
    assert steps("abcd", {"ma1": {"A": 1}, "ma3": {"BD": 1}}) == [("x", "x", {}, None)]
    (step,) = sylkdsl.trace(reason("abcd", {"local": SHARP}))
    assert (step.domain, step.evidence[0]) == ("CD", ("local", "C", 0.9, 0.5, 1.8))


@pytest.mark.parametrize(
    ("module", "limit", "needed"),
    [
        (dempster, "MAX_INTERSECTIONS", 1 + 3 + 3 * 2),
        (dempster, "MAX_FOCAL_SETS", 4),
        (dempster, "MAX_FOCAL_BITS", 4 * 4),
        (frames, "MAX_FRAME", 4),
        (frames, "MAX_INCIDENCES", 4),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_limit_of_dempsters_rule_is_exact(monkeypatch, module, limit, needed):
    monkeypatch.setattr(module, limit, needed)
    assert reason("abcd", MA1 | MA3, "dempster").conflict == 0.3
    monkeypatch.setattr(module, limit, needed - 1)
    with pytest.raises(SylkError, match="no such limit"):
        reason("abcd", MA1 | MA3, "dempster")


def test_a_large_frame_counts_for_more_steps(monkeypatch):
    monkeypatch.setattr(dempster, "MAX_INTERSECTIONS", 1)
    assert Dempster([[bits.full(4095)]]).width == Dempster([]).width == 1
    with pytest.raises(SylkError, match="steps"):
        Dempster([[bits.full(4096)]])


def test_dempster_takes_a_column_for_each_case():
    rule = Dempster([[0b01, 0b10], [0b01, 0b11]])
    found, conflict = rule.combine([[0.5, 0, 0.5], [0.5, 1, 0.5], [0.5, 1, 0], [0.5, 0, 1]])
    assert found == approx(np.array([[2 / 3, 0, 0.5], [1 / 3, 0, 0.5]]))
    assert (conflict.tolist(), rule.width) == (approx([0.25, 1, 0]), 3)


def test_priors_that_cannot_hold_name_the_worst_target():
    fitting = [("x", {0b0011: 0.5, 0b1100: 0.5}), ("x", {0b0001: 0.2, 0b0010: 0.8})]
    fitted, worst = fit_priors(network(), fitting)
    assert worst is None
    assert Reasoner(fitted).reason({}).masses("x") == approx([0.1, 0.4, 0.25, 0.25], abs=1e-12)
    clashing = [("x", {0b0100: 0.5, 0b1000: 0.5}), fitting[1], ("x", {0b0001: 0.3, 0b0010: 0.7})]
    assert fit_priors(network(), clashing)[1] in (1, 2)


def test_bayes_leaves_a_domain_alone_where_its_neighbour_has_more_tests():
    pair = {"ab": 0.75, "cd": 0.25}
    record = {"front": pair, "again": pair, "back": {"e": 0.4, "f": 0.6}}
    found = Reasoner(network("tree"), "bayes").reason(record).masses("x")
    assert found == approx(np.array([2.25, 2.25, 0.25, 0.25, 1.6, 2.4, 0, 0]) / 9)


def test_rounded_masses_are_rescaled_whether_or_not_every_test_ran():
    rounded = {"ma3": {"AC": 0.49, "BD": 0.49}}
    for records in [rounded], [rounded, {}]:
        first = next(iter(Reasoner(network()).reason_many(records)))
        assert [evidence.mass for evidence in sylkdsl.trace(first)[0].evidence] == [0.5, 0.5]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("/b a/ | /b b/ | /b c/", "/a a/ | /a b/"),
        ("/a b/ | /b a/", "/a c/ | /b a/"),
        ("/a c/ | /b c/", "/b a/ | /b c/"),
        ("/a a/ | /c c/", "/a b/ | /b a/"),
    ],
)
def test_a_units_domains_go_by_size_and_then_by_their_first_combinations(earlier, later):
    def cells(strings):
        return " | ".join(f"(m: /{pair[1]}/, n: /{pair[3]}/)" for pair in strings.split(" | "))

    rows = [
        "phone a b c",
        "unit top = l o",
        "unit l = m n",
        *(f"constituent {p} = any" for p in "mno"),
    ]
    for name, strings in ("z", earlier), ("y", later):
        first = cells(strings.split(" | ")[0])
        rows += [
            f"refine top by {name} {{ {name}_in = {cells(strings)}, {name}_out = else }}",
            f"test {name} at top.{name}_in by part {{ one = {first}, rest = else }}",
        ]
    reasoner = Reasoner(sylkdsl.check_text("\n".join(rows)).require().network)
    result = reasoner.reason({name: {"one": 0.5, "rest": 0.5} for name in "yz"})
    assert [step.domain for step in sylkdsl.trace(result)] == ["z_in", "y_in"]


def test_dempster_leaves_out_a_test_that_ran_for_no_syllable():
    arrays = {"ma1": [[np.nan] * 3], "ma3": [[0.8, 0.2]]}
    found = Reasoner(network(), "dempster").reason_arrays(arrays).masses("x")
    assert found[0] == approx([0.4, 0.1, 0.4, 0.1])
