"""A result, step by step. Each step reruns the engine itself on the evidence so far."""

from typing import NamedTuple

import numpy as np

from sylkdsl.evidence.groups import Group
from sylkdsl.evidence.lattice import Cell
from sylkdsl.evidence.result import Result
from sylkdsl.support import bits
from sylkdsl.support.arrays import Segments, flags, tidy


class ClassEvidence(NamedTuple):
    """What one test said of one class."""

    test: str
    name: str
    mass: float
    prior: float
    ratio: float
    """What its members were multiplied by, after reliability and weight."""


class Step(NamedTuple):
    site: str
    domain: str
    said: list[ClassEvidence]
    after: dict[str, list[Cell]]
    """The site's masses before the joint is formed; under Dempster's rule, its focal sets.
    Empty once there is total conflict."""
    conflict: float | None


def trace(result: Result) -> list[Step]:
    engine = result.engine
    steps = []
    earlier: list[str] = []
    for groups in engine.grouper.groups(engine.network.tests[t] for t in result.tests).values():
        if engine.rule != "dempster":
            earlier = []
        for group in groups:
            earlier += [test.name for test in group.tests]
            steps.append(_step(result, group, earlier))
    return steps


@np.errstate(divide="ignore")
def _step(result: Result, group: Group, so_far: list[str]) -> Step:
    engine, network = result.engine, result.engine.network
    partial = Result(engine, engine.solve_part(result.solution.evidence, so_far, result.column), 0)
    evidence = partial.solution.evidence
    columns = evidence.masses, evidence.layout.priors, np.exp(evidence.log_ratios())
    said = [
        ClassEvidence(test.name, name, *(float(tidy(column[row])[0]) for column in columns))
        for test in group.tests
        for name, row in evidence.layout.class_rows[test.name].items()
    ]
    if partial.solution.in_total_conflict[0]:
        after = {}
    elif engine.rule == "dempster":
        after = {plane: partial.focal_sets(plane) for plane in network.planes_in[group.site]}
    else:
        after = {group.site: _own_masses(partial, group)}
    if group.site in network.planes:
        domain = engine.namers[group.site].describe(group.domain)[0]
    else:
        nodes = [n for n in network.units[group.site].nodes if bits.within(n.members, group.domain)]
        domain = nodes[0].name if nodes[0].members == group.domain else f"part of {group.site}"
    return Step(group.site, domain, said, after, partial.conflict)


def _own_masses(partial: Result, group: Group) -> list[Cell]:
    engine, evidence = partial.engine, partial.solution.evidence
    prior = engine.priors[group.site]
    update = engine.plan(evidence.layout).updates(evidence)[0][group.site]
    masses = Segments([0] * len(prior)).normalise(np.log(prior)[:, None] + update)[1][:, 0]
    if group.site in engine.network.planes:
        cuts = frozenset(arc.members for test in evidence.layout.tests for arc in test.classes)
        return engine.partition(group.site, cuts).ranked(masses).cells()
    arcs = list({arc.members: arc for test in group.tests for arc in test.classes}.values())
    held = tidy(np.array([masses[flags(arc.members, len(prior))].sum() for arc in arcs]))
    cells = [Cell(arc.name, (), mass) for arc, mass in zip(arcs, held.tolist(), strict=True)]
    return sorted(cells, key=lambda cell: -cell.mass)
