"""Every law of docs/reasoning.md, over generated specs and evidence."""

from fractions import Fraction
from math import prod

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx

import sylkdsl
from sylkdsl import Reasoner
from sylkdsl.evidence import network_json
from sylkdsl.evidence.json_lines import result_line
from sylkdsl.support import bits
from tests.helpers import reference
from tests.helpers.worlds import Trial, evidence_for, randoms, worlds

RULES = ["constrained", "bayes", "dempster"]
rules = st.sampled_from(RULES)


def few(record, rule):
    """The reference for Dempster's rule is exponential in the number of tests."""
    return dict(list(record.items())[:6]) if rule == "dempster" else record


def assert_agrees(world, result, joint):
    for plane in world.members:
        exact = reference.marginal(world, joint, plane)
        expected = [float(exact[(member,)]) for member in world.members[plane]]
        assert result.masses(plane) == approx(expected, abs=1e-9)


@pytest.mark.parametrize("rule", RULES)
@given(worlds(), randoms, st.booleans())
def test_the_engine_agrees_with_exact_fractions(rule, world, random, zeros):
    record = few(evidence_for(world, random, zeros), rule)
    result = Reasoner(world.network, rule).reason(record)
    joint = getattr(reference, rule)(world, record)
    assert (joint is None) == bool(result.conflicting_tests)
    if joint:
        assert_agrees(world, result, joint)
    else:
        involved = {name: record[name] for name in result.conflicting_tests}
        assert getattr(reference, rule)(world, involved) is None


@settings(max_examples=6)
@given(worlds(options=False), randoms, st.sampled_from(["constrained", "bayes"]))
def test_it_still_agrees_after_a_thousand_sharp_tests(world, random, rule):
    assume(world.tests and len(world.weights) < 60)
    lines = {line.split()[1]: line for line in world.lines if line.startswith("test")}
    record = {}
    for number, model in enumerate(random.choices(world.tests, k=250)):
        # Opposite verdicts in turn, so that what one underflows the next must bring back.
        for turn in range(4):
            name = f"sharp{number}_{turn}"
            classes = list(model.classes)
            world.lines.append(lines[model.name].replace(model.name, name, 1))
            world.tests.append(Trial(name, model.site, model.classes))
            record[name] = dict.fromkeys(classes, Fraction(1, 2**20))
            record[name][classes[turn % 2]] = 1 - Fraction(len(classes) - 1, 2**20)
    result = Reasoner(world.network, rule).reason(record)
    assert_agrees(world, result, getattr(reference, rule)(world, record))


@given(worlds(), randoms)
def test_each_step_keeps_its_domains_total_and_all_outside_it(world, random):
    record = evidence_for(world, random)
    traced = sylkdsl.trace(Reasoner(world.network).reason(record))
    for plane in world.members:
        before = reference.prior(world, plane)
        steps = [step for step in traced if step.site == plane]
        for step, (domain, exact) in zip(steps, reference.steps(world, record, plane), strict=True):
            cells = step.after[plane]
            assert min(cell.mass for cell in cells) >= 0
            assert sum(cell.mass for cell in cells) == approx(1)
            within = [cell for cell in cells if (cell.members[0],) in domain]
            assert sum(c.mass for c in within) == approx(float(sum(before[i] for i in domain)))
            for cell in cells:
                source = exact if cell in within else before
                assert cell.mass == approx(float(sum(source[(m,)] for m in cell.members)))
            before = exact


@given(worlds(), randoms, rules)
def test_a_node_holds_the_sum_of_its_arcs(world, random, rule):
    result = Reasoner(world.network, rule).reason(few(evidence_for(world, random), rule))
    for name, plane in world.network.planes.items():
        masses = result.masses(name)
        assert masses.min() >= 0
        assert masses.sum() == approx(1)
        for refinement in plane.refinements:
            arcs = sum(masses[bits.indices(arc.members)].sum() for arc in refinement.arcs)
            assert arcs == approx(masses[bits.indices(refinement.node)].sum())


@given(worlds(), randoms, st.sampled_from(["constrained", "dempster"]))
def test_a_lattice_is_the_coarsest_partition_discriminated(world, random, rule):
    record = few(evidence_for(world, random), rule)
    result = Reasoner(world.network, rule).reason(record)
    joint = getattr(reference, rule)(world, record)
    for plane, cells in result.lattice.items():
        assert sorted(sorted(cell.members) for cell in cells) == reference.cells(
            world, record, plane
        )
        exact = reference.marginal(world, joint, plane)
        masses = [cell.mass for cell in cells]
        assert masses == approx([float(sum(exact[(m,)] for m in cell.members)) for cell in cells])
        assert masses == sorted(masses, reverse=True)


@settings(max_examples=25)
@given(worlds(), randoms)
def test_a_cells_name_is_a_pattern_for_its_members(world, random):
    lattice = Reasoner(world.network).reason(evidence_for(world, random)).lattice
    claims = [
        f"assert {plane} & ({cell.name}) == "
        + " | ".join(f"/{member}/" if member else "empty" for member in cell.members)
        for plane, cells in lattice.items()
        for cell in cells
    ]
    assert sylkdsl.check_text("\n".join(world.lines + claims)).require()


@given(worlds(), randoms, rules)
def test_the_order_of_lines_and_of_evidence_changes_nothing(world, random, rule):
    record = few(evidence_for(world, random, zeros=True), rule)
    shuffled = sylkdsl.check_text("\n".join(random.sample(world.lines, len(world.lines)))).require()
    assert network_json.dumps(shuffled.network) == network_json.dumps(world.network)
    backwards = {test: dict(reversed(masses.items())) for test, masses in reversed(record.items())}
    first = Reasoner(world.network, rule).reason(record)
    assert result_line(Reasoner(shuffled.network, rule).reason(backwards)) == result_line(first)


@settings(max_examples=30)
@given(worlds(), randoms, rules)
def test_the_batch_changes_nothing(world, random, rule):
    assume(world.tests)
    records = [few(evidence_for(world, random, zeros=True), rule) for _ in range(5)] * 8
    arrays = {
        t.name: [
            [float(r[t.name][k]) if t.name in r else np.nan for k in t.classes] for r in records
        ]
        for t in world.tests
    }
    reasoner = Reasoner(world.network, rule)
    alone = [reasoner.reason(record) for record in records[:5]] * 8
    for batch in (reasoner.reason_many(records), reasoner.reason_arrays(arrays)):
        assert batch.in_total_conflict.tolist() == [bool(r.conflicting_tests) for r in alone]
        for plane in world.members:
            for row, together, single in zip(batch.masses(plane), batch, alone, strict=True):
                if single.conflicting_tests:
                    assert np.isnan(row).all()
                    assert together.conflicting_tests == single.conflicting_tests
                else:
                    assert row == approx(single.masses(plane), abs=1e-12)
                    assert {c.name for c in together.lattice[plane]} == {
                        c.name for c in single.lattice[plane]
                    }


@given(worlds(), randoms, st.sampled_from(["constrained", "bayes"]))
def test_evidence_equal_to_the_prior_splits_cells_and_moves_no_mass(world, random, rule):
    record = evidence_for(world, random)
    idle = {t.name: reference.class_priors(world, t) for t in world.tests if t.name not in record}
    reasoner = Reasoner(world.network, rule)
    finer = reasoner.reason(record | idle).lattice
    for plane, cells in reasoner.reason(record).lattice.items():
        for cell in cells:
            pieces = [piece for piece in finer[plane] if set(piece.members) <= set(cell.members)]
            assert sum(piece.mass for piece in pieces) == approx(cell.mass)


@given(worlds(options=False), randoms)
def test_one_test_gives_its_classes_its_own_masses_scaled_by_the_domains_prior(world, random):
    record = evidence_for(world, random)
    for test in (test for test in world.tests if test.name in record):
        result = Reasoner(world.network).reason({test.name: record[test.name]})
        joint = {tuple(h.parts.values()): h.mass for h in result.best(len(world.weights))}
        held = reference.marginal(world, joint, test.site)
        pi = reference.prior(world, test.site)
        for name, items in test.classes.items():
            expected = record[test.name][name] * sum(pi[item] for item in test.domain)
            assert sum(held[item] for item in items) == approx(float(expected))


@given(worlds(), randoms, rules, st.integers(1, 12))
def test_the_best_syllables_come_from_the_joint_and_none_is_barred(world, random, rule, count):
    record = few(evidence_for(world, random), rule)
    result = Reasoner(world.network, rule).reason(record)
    joint = getattr(reference, rule)(world, record)
    everything = result.best(prod(map(len, world.members.values())))
    assert {tuple(h.parts.values()): h.mass for h in everything} == approx(
        {whole: float(mass) for whole, mass in joint.items()}
    )
    best = result.best(count)
    assert [h.mass for h in best] == approx(
        sorted(map(float, joint.values()), reverse=True)[:count]
    )
    assert [h.mass for h in best] == approx([float(joint[tuple(h.parts.values())]) for h in best])


@given(worlds(), randoms)
def test_bayes_equals_the_constrained_rule_on_tests_that_cover_their_site(world, random):
    whole = {t.name for t in world.tests if len(t.domain) == len(world.items(t.site))}
    record = {name: m for name, m in evidence_for(world, random).items() if name in whole}
    constrained, bayes = (Reasoner(world.network, rule).reason(record) for rule in RULES[:2])
    for plane, members in world.members.items():
        assert bayes.masses(plane) == approx(constrained.masses(plane))
        assert sorted(cell.members for cell in bayes.lattice[plane]) == [(m,) for m in members]


@given(worlds(), randoms)
def test_belief_plausibility_and_conflict_are_shafers(world, random):
    record = few(evidence_for(world, random), "dempster")
    result = Reasoner(world.network, "dempster").reason(record)
    focal = reference.shafer(world, record)
    assert result.conflict == approx(float(1 - sum(focal.values())), abs=1e-9)
    for plane, cells in result.lattice.items():
        cast = [
            ({world.project(c, plane)[0] for c in s}, m)
            for s, m in reference.normalised(focal).items()
        ]
        for cell in cells:
            members = set(cell.members)
            assert cell.belief == approx(float(sum(m for s, m in cast if s <= members)))
            assert cell.plausibility == approx(float(sum(m for s, m in cast if s & members)))


@given(worlds(), randoms, st.sampled_from([0, 0.35, 0.55, 0.77, 0.93, 1]))
def test_backing_off_gives_the_smallest_heaviest_union_of_cells(world, random, confidence):
    result = Reasoner(world.network).reason(evidence_for(world, random))
    for name, answer in result.answer(confidence).items():
        plane = world.network.planes[name]
        cells = result.lattice[name]
        offers = [(len(cell.members), -cell.mass) for cell in cells]
        for node in plane.nodes:
            members = {" ".join(string) for string in plane.strings(node.members)}
            inside = [cell for cell in cells if members & set(cell.members)]
            if sum(len(cell.members) for cell in inside) == len(members):
                offers.append((len(members), -sum(cell.mass for cell in inside)))
        size, mass = min(offer for offer in offers if -offer[1] >= confidence - 1e-11)
        assert (len(answer.members), answer.mass) == (size, approx(-mass))


@given(worlds())
def test_a_stored_network_is_the_same_network(world):
    assert network_json.loads(network_json.dumps(world.network), "stored") == world.network
