"""The tree for `ih` in Ngan (1998), grown from made-up formants.

Run this, and then: sylk tree rules ih.trees ɪ
"""

from pathlib import Path

import numpy as np

import sylkdsl

NASALS, LIQUIDS, OTHERS = "mnŋ", "lɹwjh", "ptkbdɡfsz"
random = np.random.default_rng(0)


def formants(left: str, right: str) -> np.ndarray:
    """Only after a nasal does a following liquid matter."""
    mean = (400, 2000) if left not in NASALS else (520, 1700) if right in LIQUIDS else (520, 1900)
    return random.normal(mean, (40, 100), (30, 2))


consonants = NASALS + LIQUIDS + OTHERS
seen = [(a, b) for a in consonants for b in consonants if (a, b) != ("m", "t")]
statistics = sylkdsl.gather((f"{a}-ɪ+{b}", 1, formants(a, b)) for a, b in seen)
plan = sylkdsl.plan_trees(statistics, spec=Path(__file__).with_name("ngan.sylk"))
forest = sylkdsl.grow(*plan, sylkdsl.Growth())
sylkdsl.save_trees(forest, "ih.trees")

((path, leaf),) = forest.lookup("m-ɪ+t")  # the paper's example, which was never seen
print([(ask.name(forest.schema), answer) for ask, answer in path])
