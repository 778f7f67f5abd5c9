"""Each file in diagnostics/ holds a spec and, under the rule, what `sylk check` says of it.

To accept new wording, run with SYLK_UPDATE=1 and read the diff.
"""

import os
import re
from pathlib import Path

import pytest
from click import unstyle

import sylkdsl
from sylkdsl.views.diagnostics import rendered

RULE = "\n" + "=" * 40 + "\n"
SNAPSHOTS = sorted(Path(__file__).with_name("diagnostics").glob("*.txt"))
PACKAGE = Path(sylkdsl.__file__).parent


@pytest.mark.parametrize("path", SNAPSHOTS, ids=lambda path: path.stem)
def test_snapshot(path):
    spec, _, expected = path.read_text("utf-8").partition(RULE)
    found = sylkdsl.check_text(spec, "spec.sylk").diagnostics
    shown = unstyle("\n".join(map(rendered, found)))
    shown = re.sub(r"--> .*[/\\]specs[/\\]", "--> specs/", shown)
    if os.environ.get("SYLK_UPDATE"):
        path.write_text(spec + RULE + shown, "utf-8")
    else:
        assert shown == expected
    assert path.stem.split(".")[0] in {diagnostic.code for diagnostic in found}


def test_every_code_has_a_snapshot_and_a_line_in_the_reference():
    source = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    codes = set(re.findall(r'(?:\.error|\.warn)\(\s*"([a-z-]+)"', source))
    codes |= {"syntax", "unclosed", "unknown-name", "unknown-phone"}
    assert codes == {path.stem.split(".")[0] for path in SNAPSHOTS}
    reference = (Path(__file__).parents[2] / "docs/diagnostics.md").read_text("utf-8")
    assert [code for code in codes if f"`{code}`" not in reference] == []
