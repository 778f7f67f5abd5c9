"""Quick fixes, definitions, hovers and the watched page, without the protocol in between."""

import pytest

from sylkdsl.authoring.atlas import AtlasInputs
from sylkdsl.editor.hover import hover_text
from sylkdsl.editor.navigation import find_definition
from sylkdsl.editor.project import Project, applied
from sylkdsl.editor.refactoring import quick_fixes
from sylkdsl.editor.watch import WatchSession

SPEC = """feature manner { stop vowel }
feature voice
phone p [stop -voice]
phone b [stop +voice]
phone a [vowel +voice]
constituent onset = [stop]
constituent peak = [vowel]
unit syllable = onset peak
"""


@pytest.fixture
def opened(tmp_path):
    """Opens `SPEC` with more lines at its end, and returns the project and the file's path."""

    def open_with(lines):
        project = Project()
        path = tmp_path.resolve() / "main.sylk"
        project.unsaved[path] = SPEC + lines
        return project, path

    return open_with


@pytest.mark.parametrize(
    ("wrong", "mended"),
    [
        ("class A = [stpo]", ["class A = [stop]"]),
        ("class A = onste", ["class A = onset"]),
        ("class A = p", ["class A = /p/"]),
        ("class A = stop", ["class A = [stop]"]),
        ("class A = /p/ *  & onset", ["class A = /p/ ...  & onset"]),
        ("clas A = /p/", ["class A = /p/"]),
        ("class A = /pa/", ["class A = /p a/"]),
        ("class A = [manner]", ["class A = [stop]", "class A = [vowel]"]),
        ("class A = [stop vowel]", []),
    ],
)
def test_each_quick_fix_mends_the_mistake(opened, wrong, mended):
    project, path = opened(wrong)
    checked = project.check(path)
    (error,) = [found for found in checked.diagnostics if found.severity == "error"]
    edits = [edit for _, edit in quick_fixes(project, checked, error)]
    texts = [text for edit in edits for _, text in applied([edit])]
    assert texts == [SPEC + line for line in mended]


def test_a_node_is_defined_at_its_arc_and_not_at_a_comment_that_names_it(opened):
    lines = "refine onset by kind {\n  # soft = lenis\n  hard = /p/\n  soft = else\n}\n"
    project, path = opened(lines + "class A = onset.soft")
    text = project.unsaved[path]
    span = find_definition(project, path, len(text) - 1)
    assert span.text == "soft"
    assert span.start == text.index("soft = else")


def test_hovering_over_a_mistake_does_not_count_as_one_more_error(opened):
    mistakes = "".join(f"class c{number} = /x{number}/\n" for number in range(98))
    project, path = opened(mistakes + "class A = nothing")
    assert project.check(path).errors.total() == 99
    assert hover_text(project, path, len(project.unsaved[path]) - 1) is None


def test_the_watched_page_notices_when_a_missing_import_appears(tmp_path):
    main = tmp_path / "main.sylk"
    main.write_text('import "rest.sylk"\n', "utf-8")
    session = WatchSession(main, AtlasInputs())
    session.refresh()
    assert session.version == 1
    (tmp_path / "rest.sylk").write_text(SPEC, "utf-8")
    session.refresh()
    assert session.version == 2
    assert session.answer("/show", "onset") == "2 members: /b/ /p/"


def test_the_watched_page_recovers_when_a_vanished_file_returns_unchanged(tmp_path):
    main = tmp_path / "main.sylk"
    main.write_text(SPEC, "utf-8")
    session = WatchSession(main, AtlasInputs())
    moved = main.rename(tmp_path / "moved")
    session.refresh()
    assert "there is no file" in session.page
    moved.rename(main)
    session.refresh()
    assert "there is no file" not in session.page
