"""The language server: it turns the protocol's messages into questions about a `Project`.

The protocol counts lines from 0, and columns in UTF-16 units unless the editor agrees otherwise.
The rest of the package counts code points from the start of the file.
"""

from collections import defaultdict
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from sylkdsl.editor.completion import completions, partial_word
from sylkdsl.editor.hover import hover_text
from sylkdsl.editor.navigation import find_definition
from sylkdsl.editor.project import Project, SpanEdit
from sylkdsl.editor.refactoring import quick_fixes, rename
from sylkdsl.support.diagnostics import Diagnostic, Source, Span
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import with_plain_line_ends
from sylkdsl.syntax.formatter import formatted

server = LanguageServer("sylk", version("sylkdsl"))

_project = Project()
_open_uris: dict[Path, str] = {}
"""The URI of each open file, as its editor spells it."""
_with_diagnostics: set[Path] = set()
"""The files for which the editor is showing diagnostics."""

_SEVERITIES = frozendict(error=lsp.DiagnosticSeverity.Error, warning=lsp.DiagnosticSeverity.Warning)
_COMPLETION_OPTIONS = lsp.CompletionOptions(trigger_characters=["[", "{", "/", "."])


# To and from the protocol's types


def _path(uri: str) -> Path:
    return Path(to_fs_path(uri) or uri).resolve()


def _uri(source: Source) -> str:
    path = Path(source.name)
    return _open_uris.get(path) or path.as_uri()


def _client_length(text: str) -> int:
    """The length of some text, in the units that pygls agreed with the editor."""
    length: int = server.workspace.position_codec.client_num_units(text)
    return length


def _position(source: Source, offset: int) -> lsp.Position:
    line, column = source.position(offset)
    before = source.lines[line - 1][: column - 1]
    return lsp.Position(line - 1, _client_length(before))


def _offset(path: Path, position: lsp.Position) -> int:
    """The offset of a position. One past the end of its line or file is taken as that end."""
    source = _project.source(path)
    if position.line >= len(source.lines):
        return len(source.text)
    line_start = sum(len(line) + 1 for line in source.lines[: position.line])
    column = 0
    units = 0
    for character in source.lines[position.line]:
        units += _client_length(character)
        if units > position.character:
            break
        column += 1
    return line_start + column


def _range(span: Span) -> lsp.Range:
    return lsp.Range(_position(span.source, span.start), _position(span.source, span.end))


def _location(span: Span) -> lsp.Location:
    return lsp.Location(_uri(span.source), _range(span))


def _diagnostic(diagnostic: Diagnostic) -> lsp.Diagnostic:
    related = [
        lsp.DiagnosticRelatedInformation(_location(span), caption)
        for span, caption in diagnostic.related
    ]
    return lsp.Diagnostic(
        range=_range(diagnostic.span),
        message=f"{diagnostic.message}\n{diagnostic.hint}".strip(),
        severity=_SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        source="sylk",
        related_information=related,
    )


def _workspace_edit(edits: list[SpanEdit]) -> lsp.WorkspaceEdit:
    changes = defaultdict(list)
    for span, text in sorted(edits, key=lambda edit: edit.span.start):
        changes[_uri(span.source)].append(lsp.TextEdit(_range(span), text))
    return lsp.WorkspaceEdit(changes=dict(changes))


# Diagnostics


def _publish_diagnostics(changed: Path) -> None:
    """Check every open file, since any may import the changed one. That one's spec goes first."""
    published: set[Path] = set()
    for path in (changed, *_open_uris):
        if path not in _open_uris or path in published:
            continue
        try:
            checked = _project.check(path)
        except SylkError:
            continue
        for source in checked.sources:
            if Path(source.name) not in published:
                _publish_for_file(source, checked.diagnostics)
                published.add(Path(source.name))
    # A file that no open spec imports any longer loses its diagnostics.
    for path in _with_diagnostics - published:
        _send_diagnostics(path.as_uri(), [])
    _with_diagnostics.intersection_update(published)


def _publish_for_file(source: Source, diagnostics: tuple[Diagnostic, ...]) -> None:
    path = Path(source.name)
    in_file = [diagnostic for diagnostic in diagnostics if diagnostic.span.source is source]
    if in_file or path in _open_uris or path in _with_diagnostics:
        _send_diagnostics(_uri(source), in_file)
    if in_file:
        _with_diagnostics.add(path)
    else:
        _with_diagnostics.discard(path)


def _send_diagnostics(uri: str, diagnostics: list[Diagnostic]) -> None:
    converted = [_diagnostic(diagnostic) for diagnostic in diagnostics]
    server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, converted))


# Notifications


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: lsp.DidOpenTextDocumentParams) -> None:
    workspace = server.workspace.root_path
    _project.folder = Path(workspace).resolve() if workspace else None
    path = _path(params.text_document.uri)
    _project.unsaved[path] = with_plain_line_ends(params.text_document.text)
    _open_uris[path] = params.text_document.uri
    _publish_diagnostics(path)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _changed(params: lsp.DidChangeTextDocumentParams) -> None:
    """pygls keeps the text too. But it ends a line at a form feed or U+2028, and editors do not."""
    path = _path(params.text_document.uri)
    for change in params.content_changes:
        text = with_plain_line_ends(change.text)
        if isinstance(change, lsp.TextDocumentContentChangePartial):
            start = _offset(path, change.range.start)
            end = _offset(path, change.range.end)
            before = _project.source(path).text
            text = before[:start] + text + before[end:]
        _project.unsaved[path] = text
    _publish_diagnostics(path)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: lsp.DidCloseTextDocumentParams) -> None:
    path = _path(params.text_document.uri)
    _project.unsaved.pop(path, None)
    _open_uris.pop(path, None)
    _publish_diagnostics(path)


# Requests


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def _hover(params: lsp.HoverParams) -> lsp.Hover | None:
    path = _path(params.text_document.uri)
    text = hover_text(_project, path, _offset(path, params.position))
    if not text:
        return None
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.PlainText, text))


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, _COMPLETION_OPTIONS)
def _completion(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    path = _path(params.text_document.uri)
    offset = _offset(path, params.position)
    replaced = _range(partial_word(_project.source(path), offset))
    return [
        lsp.CompletionItem(word, detail=note, text_edit=lsp.TextEdit(replaced, word))
        for word, note in completions(_project, path, offset).items()
    ]


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def _definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    path = _path(params.text_document.uri)
    span = find_definition(_project, path, _offset(path, params.position))
    return _location(span) if span else None


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
def _rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    path = _path(params.text_document.uri)
    try:
        edits = rename(_project, path, _offset(path, params.position), params.new_name)
    except SylkError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None
    return _workspace_edit(edits)


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION)
def _code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    path = _path(params.text_document.uri)
    source = _project.source(path)
    start = _offset(path, params.range.start)
    end = _offset(path, params.range.end)
    checked = _project.check(path)
    actions = []
    for diagnostic in checked.diagnostics:
        span = diagnostic.span
        if span.source is not source or span.end < start or end < span.start:
            continue
        for title, edit in quick_fixes(_project, checked, diagnostic):
            action = lsp.CodeAction(
                title=title,
                kind=lsp.CodeActionKind.QuickFix,
                diagnostics=[_diagnostic(diagnostic)],
                edit=_workspace_edit([edit]),
            )
            actions.append(action)
    return actions


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def _formatting(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit] | None:
    source = _project.source(_path(params.text_document.uri))
    try:
        text = formatted(source)
    except SylkError:
        return None  # Its syntax errors are on show already.
    whole_file = Span(source, 0, len(source.text))
    return [lsp.TextEdit(_range(whole_file), text)]
