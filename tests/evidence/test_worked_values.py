"""The examples of Boucher and Green (1990), and values worked by hand from them."""

import numpy as np
import pytest
from pytest import approx

import sylkdsl
from sylkdsl import Dempster, Reasoner, SylkError, TotalConflict
from sylkdsl.support.resources import bundled_specs

MA1 = {"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}}
MA3 = {"ma3": {"AC": 0.5, "BD": 0.5}}
AT_L = {"at_l": {"l1": 0.3, "l2": 0.4, "l3": 0.3}}
AT_M = {"at_m": {"m1": 0.9, "m2": 0.1}}
SHARP = {"C": 0.9, "D": 0.1}


def reason(spec, evidence, rule="constrained", more="", **options):
    network = sylkdsl.check_text(bundled_specs()[spec].read_text("utf-8") + more).require().network
    return Reasoner(network, rule, **options).reason(evidence)


def masses(result):
    return {cell.name: cell.mass for cells in result.lattice.values() for cell in cells}


def test_dempsters_rule_gives_ma4():
    result = reason("abcd", MA1 | MA3, "dempster")
    assert masses(result) == approx({"A": 3 / 14, "B": 3 / 14, "C": 2 / 7, "D": 2 / 7})
    assert result.conflict == 0.3


@pytest.mark.parametrize("evidence", [MA1 | MA3, MA3 | MA1])
def test_the_constrained_rule_gives_ma5_in_either_order(evidence):
    assert masses(reason("abcd", evidence)) == {"A": 0.3, "B": 0.3, "C": 0.2, "D": 0.2}


def test_a_lattice_is_only_as_specific_as_the_evidence():
    assert [cell[:3] for cell in reason("abcd", MA1).lattice["x"]] == [
        ("CD", ("c", "d"), 0.4),
        ("A", ("a",), 0.3),
        ("B", ("b",), 0.3),
    ]
    assert masses(reason("abcd", {})) == {"x": 1}
    assert masses(reason("abcd", {"local": SHARP})) == {"x - CD": 0.5, "C": 0.45, "D": 0.05}


def test_two_local_tests_sharpen_only_their_domain():
    result = reason("abcd", MA1 | {"local": SHARP, "again": SHARP})
    assert masses(result) == approx({"A": 0.3, "B": 0.3, "C": 81 / 205, "D": 1 / 205})


def test_a_local_test_follows_the_wider_ones():
    result = reason("abcd", MA1 | {"ma3": {"AC": 0.8, "BD": 0.2}, "local": {"C": 0.1, "D": 0.9}})
    assert masses(result) == approx({"A": 0.48, "B": 0.12, "C": 8 / 65, "D": 18 / 65})


def test_a_units_test_projects_onto_its_planes():
    result = reason("lmn", AT_L)
    assert masses(result) == {"m1": 0.3, "m2": 0.7, "n1": 0.7, "n2": 0.3}
    assert result.best(4) == [
        ({"m": "b", "n": "c"}, 0.4),
        ({"m": "a", "n": "c"}, 0.3),
        ({"m": "b", "n": "d"}, 0.3),
    ]


def test_a_ban_carries_evidence_to_another_plane():
    assert masses(reason("lmn", AT_M)) == {"m1": 0.9, "m2": 0.1, "n1": 0.95, "n2": 0.05}


def test_parts_keep_what_they_say_of_each_other():
    found = masses(reason("lmn", AT_L | AT_M))
    assert (found["m1"], found["n1"]) == approx((54 / 61, 58 / 61))


@pytest.mark.parametrize("rule", ["constrained", "bayes", "dempster"])
def test_five_hundred_sharp_tests_on_each_plane_do_not_underflow(rule):
    more = "".join(f"test {p}{n} at {p} by kind\n" for p in "mn" for n in range(500))
    evidence = {f"m{n}": {"m1": 0.999, "m2": 0.001} for n in range(500)}
    # Each plane is all but sure of its half of the barred pair, so the pair's two neighbours tie.
    evidence |= {f"n{n}": {"n1": 0.001, "n2": 0.999} for n in range(500)}
    assert masses(reason("lmn", evidence, rule, more)) == approx(
        dict.fromkeys(["m1", "m2", "n1", "n2"], 0.5)
    )


@pytest.mark.parametrize("rule", ["constrained", "bayes", "dempster"])
def test_total_conflict_names_the_tests_that_cause_it(rule):
    result = reason("abcd", {"ma1": {"A": 1}, "ma3": {"BD": 1}, "local": {"C": 1}}, rule)
    assert result.conflicting_tests == ("ma1", "ma3")
    with pytest.raises(TotalConflict, match="`ma1` and `ma3`"):
        result.best()


def test_a_domain_without_mass_is_skipped():
    assert masses(reason("abcd", {"ma1": {"A": 1}, "local": {"C": 1}, "again": {"D": 1}}))["A"] == 1


def test_a_step_left_without_mass_is_total_conflict():
    assert reason("abcd", {"local": {"C": 1}, "again": {"D": 1}}).conflicting_tests == (
        "again",
        "local",
    )


def test_backing_off():
    result = reason("abcd", MA1 | {"ma3": {"AC": 0.8, "BD": 0.2}})
    assert [result.answer(c)["x"].name for c in (0.4, 0.8, 0.81)] == ["A", "AC", "x"]
    assert (
        reason("abcd", MA1).answer(0.5)["x"].name == "x"
    )  # AC holds 0.5, but is no union of cells


def test_reliability_mixes_in_the_prior_or_the_whole_frame():
    more = "test shaky at x by group with reliability: 0.5"
    evidence = {"shaky": {"A": 1}}
    assert masses(reason("abcd", evidence, more=more)) == {"A": 0.625, "CD": 0.25, "B": 0.125}
    focal = reason("abcd", evidence, "dempster", more).focal_sets("x")
    assert [(cell.name, cell.mass) for cell in focal] == [("A", 0.5), ("x", 0.5)]


def test_likelihoods_are_weighed_by_the_prior():
    result = reason("abcd", {"ma1": {"A": 20, "B": 10, "CD": 10}}, likelihoods=True)
    assert masses(result) == {"A": 0.4, "CD": 0.4, "B": 0.2}


def test_a_declared_prior_holds_whatever_the_bans():
    result = reason(
        "lmn", {}, more="prior m by kind { m1 = 1, m2 = 4 }\nprior n by kind { n1 = 0.7, n2 = 0.3 }"
    )
    assert [mass for _, mass in result.best()] == approx([0.5, 0.3, 0.2])


def test_priors_that_barely_fit_are_met():
    more = "prior m by kind { m1 = 799, m2 = 201 }\nprior n by kind { n1 = 800, n2 = 200 }"
    assert [mass for _, mass in reason("lmn", {}, more=more).best()] == approx([0.799, 0.2, 0.001])


def test_a_soft_constraint_scales_the_prior():
    result = reason("lmn", {}, more="rare (m: m2, n: n2) with weight: 0.5")
    assert [mass for _, mass in result.best()] == approx([0.4, 0.4, 0.2])


def test_a_chain_of_units_is_never_enumerated():
    lines = ["phone a b c d", "unit u0 = p0 q"] + [f"constituent {p} = any" for p in ("q", "p0")]
    for n in range(1, 40):
        lines += [
            f"constituent p{n} = any",
            f"unit u{n} = p{n} u{n - 1}",
            f"forbid (p{n}: /a/, p{n - 1}: any - /a/)",
        ]
    network = sylkdsl.check_text("\n".join([*lines, "test top at p39 by member"])).require().network
    result = Reasoner(network).reason({"top": {"a": 1}})
    assert result.masses("p0").tolist() == approx([1, 0, 0, 0])
    assert [mass for _, mass in result.best(9)] == approx([0.25] * 4)


def test_dempster_on_arbitrary_sets_survives_near_total_conflict():
    # Zadeh's example, made sharper than 1 − K can tell from zero.
    rule = Dempster([[0b001, 0b010], [0b100, 0b010]])
    found, conflict = rule.combine([1, 1e-200, 1, 1e-200])
    assert (rule.focal_sets, found.tolist(), conflict) == ([0b010], [1], 1)


def test_dempster_refuses_too_many_focal_sets():
    with pytest.raises(SylkError, match="50,000 focal sets"):
        Dempster([[2**40 - 1, 2**40 - 1 - 2**n] for n in range(40)])


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"ma1": {"A": 0.9, "B": 0.9}}, "sum to 1.8"),
        ({"ma1": {"A": 1.5, "B": -0.5}}, "negative mass, -0.5"),
        ({"ma1": {"A": np.nan}}, "not a finite number"),
        ({"ma1": {"A": "1"}}, "must be a number"),
        ({"ma1": {"A": True}}, "must be a number"),
        ({"ma1": {}}, "sum to 0"),
        ({"ma1": [0.3, 0.3, 0.4]}, "give each class its mass"),
        ({"ma1": {"cd": 1}}, "no class `cd`. Did you mean `CD`"),
        ({"locl": {"C": 1}}, "no test `locl`. Did you mean `local`"),
    ],
)
def test_bad_evidence_is_refused(evidence, message):
    with pytest.raises(SylkError, match=message):
        reason("abcd", evidence)


def test_rounded_masses_are_rescaled():
    assert masses(reason("abcd", {"ma1": dict.fromkeys(["A", "B", "CD"], 0.33)}))["A"] == approx(
        1 / 3
    )
