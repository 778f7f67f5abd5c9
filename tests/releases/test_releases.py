"""Whatever a release stored gives the same answers now. Never record these answers again."""

import json
import re
from pathlib import Path

import pytest

from tests.releases.record import answer

NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[+-]\d+)?)")
RECORDED = [
    pytest.param(path.parent, command, lines, id=f"{path.parent.name}: {command}")
    for path in sorted(Path(__file__).parent.glob("*/answers.json"))
    for command, lines in json.loads(path.read_text("utf-8")).items()
]


@pytest.mark.parametrize(("folder", "command", "recorded"), RECORDED)
def test_a_stored_file_answers_as_it_did(folder, command, recorded, peer):
    if "encoder" in command:
        peer("transformers")
    then, now = (NUMBER.split("\n".join(lines)) for lines in (recorded, answer(folder, command)))
    assert now[::2] == then[::2]
    # Processors round single-precision sums differently.
    assert [*map(float, now[1::2])] == pytest.approx([*map(float, then[1::2])], abs=2e-3, rel=1e-5)
