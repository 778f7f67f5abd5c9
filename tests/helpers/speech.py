import numpy as np

import sylkdsl
from tests.conftest import ROOT

SYNTHETIC = ROOT / "sylkdsl/demo/synthetic"
FROGS = ROOT / "sylkdsl/demo/frogs.ogg"
VOWELS = """
feature height { high low }
phone i [high]
phone u [high]
phone a [low]
constituent vowel = any
refine vowel by height, member
process first = column("f1")
process both = column("f1", "f2")
test open at vowel by height using first
test which at vowel by member using both
"""
COLUMNS = sylkdsl.DataOptions(label="vowel", speaker="who")


def vowel_rows(count=40, seed=0):
    """Three overlapping clouds of formants, from five speakers."""
    random, centres = (
        np.random.default_rng(seed),
        {"i": (350, 2e3), "u": (380, 1.4e3), "a": (6e2, 15e2)},
    )
    return [["who", "vowel", "f1", "f2"]] + [
        [f"s{n % 5}", vowel, *(f"{x:.1f}" for x in random.normal(centre, (70, 200)))]
        for n in range(count)
        for vowel, centre in centres.items()
    ]


def write_rows(path, rows, separator=","):
    path.write_text("".join(separator.join(row) + "\n" for row in rows), "utf-8")
    return path
