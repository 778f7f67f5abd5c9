"""Reasoning on one plane, beside pyAgrum, pybelief and py_dempster_shafer, on one core.

Each peer's answer is compared with ours before anything is timed.
"""

import json
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyagrum
import pybelief
import pyds
from timing import SYLK, command, seconds, table

import sylkdsl

RANDOM = np.random.default_rng(0)


def plane_spec(members: int, tests: int, nested: bool = False) -> str:
    """Tests of 2 to 4 random classes. If nested, each sits at an arc of an earlier one."""
    phones = [f"m{n:03}" for n in range(members)]
    rows = [f"phone {' '.join(phones)}", "constituent x = any"]
    nodes = [("x", phones)]
    for test in range(tests):
        node, held = nodes.pop(0) if nested else nodes[0]
        parts = np.array_split(RANDOM.permutation(held), min(len(held), RANDOM.integers(2, 5)))
        arcs = ", ".join(f"k{test}_{k} = {{{' '.join(part)}}}" for k, part in enumerate(parts))
        rows += [f"refine {node} by r{test} {{ {arcs} }}", f"test t{test:02} at {node} by r{test}"]
        nodes += [(f"{node}.k{test}_{k}", list(part)) for k, part in enumerate(parts)]
    return "\n".join(rows)


class Case:
    def __init__(self, members: int, tests: int, rows: int, nested: bool = False) -> None:
        self.text = plane_spec(members, tests, nested)
        self.network = sylkdsl.check_text(self.text).require().network
        self.tests = list(self.network.tests.values())
        self.members = [member[0] for member in self.network.planes["x"].members]
        self.arrays = {t.name: RANDOM.dirichlet([2] * len(t.classes), rows) for t in self.tests}
        self.records = [
            {
                t.name: dict(
                    zip([k.name for k in t.classes], self.arrays[t.name][row].tolist(), strict=True)
                )
                for t in self.tests
            }
            for row in range(min(rows, 200))
        ]

    def holds(self, members: int) -> list[bool]:
        return [bool(members >> at & 1) for at in range(len(self.members))]


def with_pyagrum(case: Case):
    """The member is the root, and each test a child that names its class, given soft evidence."""
    net = pyagrum.BayesNet()
    net.add("x", len(case.members))
    net.cpt("x").fillWith(1).normalize()
    priors = {}
    for test in case.tests:
        sets = [arc.members for arc in test.classes]
        outside = case.network.planes["x"].whole & ~test.domain
        net.add(test.name, len(sets) + bool(outside))
        net.addArc("x", test.name)
        net.cpt(test.name)[:] = np.array(
            [case.holds(s) for s in [*sets, outside] if s], float
        ).T.copy()
        priors[test.name] = [s.bit_count() / test.domain.bit_count() for s in sets], bool(outside)
    engine = pyagrum.LazyPropagation(net)
    engine.setNumberOfThreads(1)
    engine.addTarget("x")
    likelihoods = [
        {
            name: [m / p for m, p in zip(record[name].values(), shares, strict=True)]
            + [1.0] * local
            for name, (shares, local) in priors.items()
        }
        for record in case.records
    ]

    def run():
        for evidence in likelihoods:
            engine.updateEvidence(evidence)
            engine.makeInference()
            masses = engine.posterior("x").toarray()
        return masses

    return run


def updating(name: str, case: Case) -> list[str]:
    peer = with_pyagrum(case)
    bayes = sylkdsl.Reasoner(case.network, "bayes").reason(case.records[-1]).masses("x")
    np.testing.assert_allclose(bayes, peer(), rtol=1e-6)
    reasoner = sylkdsl.Reasoner(case.network)
    with TemporaryDirectory() as folder:
        spec, lines = Path(folder, "plane.sylk"), Path(folder, "evidence.jsonl")
        spec.write_text(case.text)
        lines.write_text("".join(json.dumps(record) + "\n" for record in case.records) * 100)
        times = seconds(
            peer,
            lambda: reasoner.reason_arrays(case.arrays).masses("x"),
            lambda: [reasoner.reason(record).masses("x") for record in case.records],
            lambda: [reasoner.reason(record).lattice for record in case.records],
        )
        times += seconds(command(SYLK, "reason", spec, lines, "--json"), rounds=1)
    few, many = len(case.records), len(case.arrays["t00"])
    return _rates(name, [few, many, few, few, few * 100], times, 1)


def dempster(name: str, case: Case) -> list[str]:
    whole = case.network.planes["x"].whole
    focal = [[arc.members | whole & ~t.domain for arc in t.classes] for t in case.tests]
    named = [
        [frozenset(np.compress(case.holds(s), case.members).tolist()) for s in f] for f in focal
    ]
    rows = [[list(record[t.name].values()) for t in case.tests] for record in case.records[:50]]
    flat = [[mass for masses in row for mass in masses] for row in rows]

    def peer(make, sets):
        sources = [
            [make(dict(zip(*pair, strict=True))) for pair in zip(sets, row, strict=True)]
            for row in rows
        ]
        return lambda: [reduce(lambda a, b: a & b, each) for each in sources]

    belief = peer(lambda masses: pybelief.MassFunction(case.members, masses), focal)
    shafer = peer(pyds.MassFunction, named)
    rule, reasoner = sylkdsl.Dempster(focal), sylkdsl.Reasoner(case.network, "dempster")
    expected = shafer()[0].pignistic()
    found = reasoner.reason(case.records[0]).masses("x")
    np.testing.assert_allclose(found, [expected[{m}] for m in case.members], rtol=1e-6)
    times = seconds(
        belief,
        shafer,
        lambda: reasoner.reason_arrays(case.arrays).masses("x"),
        lambda: [rule.combine(masses) for masses in flat],
        lambda: [sylkdsl.Dempster(focal).combine(masses) for masses in flat],
    )
    return _rates(
        name, [len(rows), len(rows), len(case.arrays["t00"]), len(rows), len(rows)], times, 2
    )


def _rates(name: str, counts: list[int], times: list[float], peers: int) -> list[str]:
    rates = [count / taken for count, taken in zip(counts, times, strict=True)]
    ours = [f"{rate:,.0f} ({rate / max(rates[:peers]):.1f}×)" for rate in rates[peers:]]
    return [name, *(f"{rate:,.0f}" for rate in rates[:peers]), *ours]


def main() -> None:
    cases = {
        "64 members, 20 tests": (64, 20),
        "64 members, 20 nested tests": (64, 20, True),
        "4 members, 2 tests": (4, 2),
        "400 members, 20 tests": (400, 20),
    }
    table(
        "The constrained rule, in syllables a second",
        [
            "plane",
            "pyAgrum",
            "batch",
            "single call",
            "single call with lattice",
            "command, JSON in and out",
        ],
        [updating(name, Case(*size[:2], 50_000, *size[2:])) for name, size in cases.items()],
    )
    del cases["64 members, 20 nested tests"]
    cases["64 members, 8 nested tests"] = (64, 8, True)
    table(
        "Plain Dempster, in syllables a second",
        [
            "plane",
            "pybelief",
            "py_dempster_shafer",
            "batch",
            "single call",
            "single call, new focal sets",
        ],
        [dempster(name, Case(*size[:2], 2_000, *size[2:])) for name, size in cases.items()],
    )


if __name__ == "__main__":
    main()
