"""The four-hypothesis example of Boucher and Green (1990), under each rule and as a batch."""

import numpy as np

import sylkdsl

network = sylkdsl.load("abcd").network
evidence = {"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}, "ma3": {"AC": 0.5, "BD": 0.5}}

for rule in ("constrained", "dempster", "bayes"):
    lattice = sylkdsl.Reasoner(network, rule).reason(evidence).lattice["x"]
    print(rule, {cell.name: round(cell.mass, 3) for cell in lattice})

# For each test, a row for each syllable and a column for each class.
random = np.random.default_rng(0)
batch = {"ma1": random.dirichlet([1, 1, 1], 100_000), "ma3": random.dirichlet([1, 1], 100_000)}
print(sylkdsl.Reasoner(network).reason_arrays(batch).masses("x").mean(axis=0).round(2))
