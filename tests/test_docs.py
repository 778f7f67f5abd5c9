"""The docs' examples, run as a reader would run them.

A fenced block with `file=NAME` is added to that file, and one with `edit=NAME` replaces a
declaration in it. Every spec must then check. In a
`console` block each `$ sylk` line is run, and must print what follows it, where `...` is any text.
"""

import doctest
import re
import runpy
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import sylkdsl
from sylkdsl.cli import sylk
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: (file|edit)=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {}
    for kind, mode, name, body in BLOCK.findall(text):
        assert name or kind != "sylk", f"this spec is in no file:\n{body}"
        if name:
            before = Path(name).read_text("utf-8") if Path(name).exists() else ""
            if mode == "edit":
                before = re.sub(f"(?m)^{body.split('=')[0]}=.*\n", "", before)
            Path(name).write_text(before + body, "utf-8")
        elif kind == "python":
            exec(body, names)
        elif kind == "console":
            for command, expected in re.findall(
                r"^\$ sylk (.*)\n((?:(?!\$ ).*\n)*)", body, re.MULTILINE
            ):
                output = (
                    CliRunner().invoke(sylk, shlex.split(command), catch_exceptions=False).output
                )
                flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
                assert doctest.OutputChecker().check_output(expected, output, flags), output
    for spec in tmp_path.glob("*.sylk"):
        assert spec.name.startswith("slip") or sylkdsl.load(spec)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text)):
        linked = (page.parent / (target or page.name)).read_bytes().lower()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n".encode() in linked, anchor


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.sylk")), ids=lambda path: path.name)
def test_example_spec(path):
    assert sylkdsl.check(path).diagnostics == ()


def test_example_program(capsys):
    runpy.run_path(ROOT / "examples/reason_in_python.py")
    assert "constrained {'A': 0.3, 'B': 0.3, 'C': 0.2, 'D': 0.2}" in capsys.readouterr().out


def test_every_public_name_is_importable_and_documented():
    page = (ROOT / "docs/python.md").read_text("utf-8")
    assert [
        name for name in sylkdsl.__all__ if not getattr(sylkdsl, name) or name not in page
    ] == []
