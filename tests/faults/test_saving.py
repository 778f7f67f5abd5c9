"""Each kind of text file, as editors and spreadsheets save it."""

import re
from pathlib import Path

import pytest

from tests.faults.samples import TEXTS
from tests.support.test_files import WAYS

SPACED = {
    "stray spaces": lambda text: text.replace("\n", "  \n").encode(),
    "blank lines": lambda text: f"\n{text}\n\n".encode(),
}
# YAML forbids these, and the other files are only ever written by programs.
EXEMPT = {
    "tabs": ["groups.yaml"],
    "no-break spaces": ["groups.yaml", "text.treeacc", "text.qst", "hmmdefs", "stats"],
}


def outputs():
    files = [path for path in (*Path().glob("out*"), *Path().glob("to/**/[!.]*")) if path.is_file()]
    return {path.name: path.read_bytes() for path in files}


@pytest.mark.parametrize("name", [name for name in TEXTS if not name.endswith("json")])
def test_however_it_is_saved_the_result_is_the_same(read_as, sylk, name):
    text, commands = TEXTS[name]

    def result(content):
        Path(name).write_bytes(content)
        # The audit rightly reports spacing that other tools cannot read.
        lines = [line.format(name) for line in commands if " audit " not in line]
        said = "".join(sylk(*line.split()).stdout for line in lines[:2])
        # Line numbers follow the blank lines.
        return re.sub(r'(?m)line"?:? \d+|:\d+:|^  \d+ ', "", said).split(), outputs()

    clean = result(text.encode())
    for way, save in (WAYS | SPACED).items():
        if name not in EXEMPT.get(way, ()):
            assert result(save(text)) == clean, way
