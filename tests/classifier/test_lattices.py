"""HTK lattices, checked by the rules of HTK's `ReadLattice`."""

import json
import math
import re
import shutil
from pathlib import Path

import pytest

from tests.helpers.speech import FROGS


def fields(lattice, key):
    rows = [row.split() for row in lattice.splitlines() if row.startswith(f"{key}=")]
    return [dict(field.split("=", 1) for field in row) for row in rows]


@pytest.mark.parametrize("members", [1, 3, 50])
def test_each_member_has_a_node_of_its_own(sylk, members):
    lattice = sylk("classify", "english", FROGS, "--to", "slf", "--members", members).stdout
    nodes, links = fields(lattice, "I"), fields(lattice, "J")
    assert fields(lattice, "N") == [{"N": str(len(nodes)), "L": str(len(links))}]
    assert not any("W" in link for link in links)
    pairs = [(int(link["S"]), int(link["E"])) for link in links]
    assert {start for start, _ in pairs} == set(range(len(nodes) - 1))
    assert {end for _, end in pairs} == set(range(1, len(nodes)))
    assert all(float(nodes[start]["t"]) <= float(nodes[end]["t"]) for start, end in pairs)

    second = json.loads(sylk("classify", "english", FROGS, "--json").stdout.splitlines()[1])
    cell = second["lattice"]["onset"][0]
    scores = [float(link["a"]) for link in links if nodes[int(link["E"])]["W"] == "ɡ_ɹ"]
    assert cell["members"] == ["ɡ ɹ"]
    assert max(scores) == pytest.approx(math.log(cell["mass"]), abs=1e-4)


def test_a_name_with_spaces_and_quotes_stays_one_field(sylk):
    shutil.copy(FROGS, "'a b.ogg")
    sylk("classify", "english", "'a b.ogg", "-o", "out.slf")
    assert re.search(r"(?m)^UTTERANCE=\\'a\\040b$", Path("out.slf").read_text("utf-8"))
