"""Renaming and quick fixes. The spec is checked with each change before the change is offered."""

from collections.abc import Iterator
from pathlib import Path

from sylkdsl.editor.completion import PLAIN_NAME
from sylkdsl.editor.navigation import declaration_spans, mention_at, mentions_in, symbol_of
from sylkdsl.editor.project import Project, ProjectCheck, SpanEdit
from sylkdsl.spec.inventory import written
from sylkdsl.support.diagnostics import Diagnostic, Fix, NewDeclaration, Span
from sylkdsl.support.errors import SylkError
from sylkdsl.support.resources import bundled_specs
from sylkdsl.syntax.mentions import Mention

_MAX_FIXES_TRIED = 6
"""Each fix that is tried costs a check of the whole spec. It is a judgement, not measured."""


def rename(project: Project, path: Path, offset: int, new_name: str) -> list[SpanEdit]:
    """The edits that rename what stands at an offset, in every spec and dialect that shares it.

    Raises SylkError if no declared name is there, if it belongs to a bundled spec, if the new
    name is not valid, or if any spec would gain an error.
    """
    checked = project.check(path)
    mention = mention_at(project.source(path), offset, checked)
    declaration = declaration_spans(checked).get(symbol_of(mention)) if mention else None
    if mention is None or declaration is None:
        raise SylkError("there is no declared name here")
    declaring_file = Path(declaration.source.name)
    bundled_folder = bundled_specs()["english"].parent
    if declaring_file.is_relative_to(bundled_folder) and declaring_file not in project.unsaved:
        raise SylkError(f"`{mention.name}` is declared in a bundled spec")
    new_text = _as_written(new_name, mention)

    roots = {path, *project.roots(declaring_file, with_dialects=True)}
    before = {root: project.check_root(root) for root in roots}
    sources = {source for spec in before.values() for source in spec.sources}
    spans = {use.span for use in mentions_in(sources) if symbol_of(use) == symbol_of(mention)}
    edits = [SpanEdit(span, new_text) for span in spans]
    for root in roots:
        if error := _new_error(before[root], project.check_root(root, edits)):
            raise SylkError(f"renaming would break {root.name}: {error.message}")
    return edits


def _as_written(new_name: str, mention: Mention) -> str:
    """The new name as a spec writes it. Only a phone may hold punctuation, in quotes."""
    is_one_word = new_name.split() == [new_name]
    if is_one_word and mention.kind == "phone":
        return written(new_name)
    if is_one_word and PLAIN_NAME.fullmatch(new_name):
        return new_name
    raise SylkError(f"`{new_name}` cannot be a name")


def _new_error(before: ProjectCheck, after: ProjectCheck) -> Diagnostic | None:
    """The first diagnostic with a code that has more errors than it had before."""
    increased = after.errors - before.errors
    for diagnostic in after.diagnostics:
        if diagnostic.code in increased:
            return diagnostic
    return None


def quick_fixes(
    project: Project, checked: ProjectCheck, diagnostic: Diagnostic
) -> Iterator[tuple[str, SpanEdit]]:
    """The title and edit of each fix that removes an error of `checked` and breaks no syntax."""
    before = checked.errors
    for fix in diagnostic.fixes[:_MAX_FIXES_TRIED]:
        title, edit = _as_edit(fix, diagnostic.span)
        after = project.check_root(checked.root, [edit]).errors
        removes_error = after[diagnostic.code] < before[diagnostic.code]
        breaks_syntax = after["syntax"] > before["syntax"]
        if removes_error and not breaks_syntax:
            yield title, edit


def _as_edit(fix: Fix, span: Span) -> tuple[str, SpanEdit]:
    if isinstance(fix, NewDeclaration):
        text = span.source.text
        end_of_file = Span(span.source, len(text), len(text))
        line_end = "" if text.endswith("\n") else "\n"
        return f"Declare {fix.line}", SpanEdit(end_of_file, f"{line_end}{fix.line}\n")
    return f"Change to {fix.new}", SpanEdit(span, fix.applied_to(span.text))
