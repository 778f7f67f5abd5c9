"""A result, step by step. Each step reruns the engine itself on the evidence so far."""

from typing import NamedTuple

import numpy as np

from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.groups import Group
from sylkdsl.evidence.inputs import Evidence
from sylkdsl.evidence.lattice import Cell
from sylkdsl.evidence.result import Result
from sylkdsl.support import bits
from sylkdsl.support.arrays import Segments, rounded_masses, to_booleans


class ClassEvidence(NamedTuple):
    """The mass that one test gave to one of its classes."""

    test: str
    name: str
    mass: float
    prior: float
    """π(class | domain)"""
    ratio: float
    """What its members were multiplied by, after reliability and weight."""


class Step(NamedTuple):
    """The effect of the tests at one site that share a domain."""

    site: str
    domain: str
    evidence: list[ClassEvidence]
    """The evidence for each class of each of those tests."""
    after: dict[str, list[Cell]]
    """The site's masses before the joint is formed; under Dempster's rule, its focal sets.
    Empty once there is total conflict."""
    conflict: float | None
    """Under Dempster's rule, the conflict so far."""


def trace(result: Result) -> list[Step]:
    """Return the steps that led to a result, site by site, in the order that the rule took them."""
    engine = result.engine
    tests = [engine.network.tests[name] for name in result.tests]
    steps = []
    tests_so_far: list[str] = []
    for groups in engine.grouper.groups(tests).values():
        if engine.rule != "dempster":
            tests_so_far = []  # These rules start afresh at each site.
        for group in groups:
            tests_so_far += [test.name for test in group.tests]
            steps.append(_step(result, group, tests_so_far))
    return steps


@np.errstate(divide="ignore")
def _step(result: Result, group: Group, tests_so_far: list[str]) -> Step:
    engine = result.engine
    solution = engine.solve_part(result.solution.evidence, tests_so_far, result.column)
    partial = Result(engine, solution, 0)
    class_evidence = _class_evidence(solution.evidence, group)
    if solution.in_total_conflict[0]:
        after = {}
    elif engine.rule == "dempster":
        after = {plane: partial.focal_sets(plane) for plane in engine.network.planes_in[group.site]}
    else:
        after = {group.site: _cells_before_joint(engine, solution.evidence, group)}
    return Step(group.site, _domain_name(engine, group), class_evidence, after, partial.conflict)


def _class_evidence(evidence: Evidence, group: Group) -> list[ClassEvidence]:
    ratios = np.exp(evidence.log_ratios())
    classes = []
    for test in group.tests:
        for name, row in evidence.layout.class_rows[test.name].items():
            mass = float(rounded_masses(evidence.masses[row])[0])
            prior = float(rounded_masses(evidence.layout.priors[row])[0])
            ratio = float(rounded_masses(ratios[row])[0])
            classes.append(ClassEvidence(test.name, name, mass, prior, ratio))
    return classes


def _domain_name(engine: Engine, group: Group) -> str:
    if group.site in engine.network.planes:
        name, _ = engine.namers[group.site].describe(group.domain)
        return name
    unit = engine.network.units[group.site]
    nodes_inside = [node for node in unit.nodes if bits.within(node.members, group.domain)]
    if nodes_inside[0].members == group.domain:
        return nodes_inside[0].name
    return f"part of {group.site}"


def _cells_before_joint(engine: Engine, evidence: Evidence, group: Group) -> list[Cell]:
    """The site's masses from its tests alone. At a unit, the cells are the group's classes."""
    prior = engine.priors[group.site]
    updates, _ = engine.plan(evidence.layout).updates(evidence)
    log_masses = np.log(prior)[:, None] + updates[group.site]
    all_items = Segments([0] * len(prior))
    _, normalised = all_items.normalise(log_masses)
    masses = normalised[:, 0]
    if group.site in engine.network.planes:
        cuts = frozenset(arc.members for test in evidence.layout.tests for arc in test.classes)
        return engine.partition(group.site, cuts).ranked(masses).cells()
    names = {arc.members: arc.name for test in group.tests for arc in test.classes}
    totals = np.array([masses[to_booleans(members, len(prior))].sum() for members in names])
    cells = [
        Cell(name, (), mass)
        for name, mass in zip(names.values(), rounded_masses(totals).tolist(), strict=True)
    ]
    return sorted(cells, key=lambda cell: -cell.mass)
