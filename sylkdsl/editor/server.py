"""The language server: the protocol's messages, turned into questions for a `Project`."""

import re
from collections import defaultdict
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from sylkdsl.editor.project import Edit, Project
from sylkdsl.support.diagnostics import Diagnostic, Source, Span
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import with_plain_line_ends
from sylkdsl.syntax.formatter import formatted

server = LanguageServer("sylk", version("sylkdsl"))
_project = Project()
_uris: dict[Path, str] = {}
"""Each open file's, as its editor spells it."""
_published: set[Path] = set()


def _path(uri: str) -> Path:
    return Path(to_fs_path(uri) or uri).resolve()


def _uri(source: Source) -> str:
    return _uris.get(Path(source.name)) or Path(source.name).as_uri()


def _range(span: Span) -> lsp.Range:
    """Editors count UTF-16 units unless they agree otherwise, and pygls knows what was agreed."""

    def position(offset: int) -> lsp.Position:
        line, column = span.source.position(offset)
        before = span.source.lines[line - 1][: column - 1]
        return lsp.Position(line - 1, server.workspace.position_codec.client_num_units(before))

    return lsp.Range(position(span.start), position(span.end))


def _place(document: lsp.TextDocumentIdentifier, position: lsp.Position) -> tuple[Path, int]:
    path = _path(document.uri)
    source = _project.source(path)
    lines, number = source.lines, position.line
    if number >= len(lines):
        return path, len(source.text)
    units = server.workspace.position_codec.client_num_units
    column = sum(
        units(lines[number][:end]) <= position.character
        for end in range(1, min(len(lines[number]), position.character) + 1)
    )
    return path, sum(len(line) + 1 for line in lines[:number]) + column


def _diagnostic(found: Diagnostic) -> lsp.Diagnostic:
    severity = (
        lsp.DiagnosticSeverity.Error
        if found.severity == "error"
        else lsp.DiagnosticSeverity.Warning
    )
    related = [
        lsp.DiagnosticRelatedInformation(lsp.Location(_uri(span.source), _range(span)), caption)
        for span, caption in found.related
    ]
    message = f"{found.message}\n{found.hint}".strip()
    return lsp.Diagnostic(
        _range(found.span),
        message,
        severity,
        found.code,
        source="sylk",
        related_information=related,
    )


def _workspace_edit(edits: list[Edit]) -> lsp.WorkspaceEdit:
    changes = defaultdict(list)
    for span, text in sorted(edits, key=lambda edit: edit[0].start):
        changes[_uri(span.source)].append(lsp.TextEdit(_range(span), text))
    return lsp.WorkspaceEdit(changes=dict(changes))


def _publish(first: Path) -> None:
    """The file being edited hears first. Any other open spec may import it."""
    done: set[Path] = set()
    for path in (each for each in (first, *_uris) if each in _uris and each not in done):
        with suppress(SylkError):
            analysis, sources = _project.check(path)
            for source in (each for each in sources if Path(each.name) not in done):
                found = [
                    _diagnostic(d) for d in analysis.checked.diagnostics if d.span.source is source
                ]
                done.add(name := Path(source.name))
                if found or name in _uris or name in _published:
                    server.text_document_publish_diagnostics(
                        lsp.PublishDiagnosticsParams(_uri(source), found)
                    )
                (_published.add if found else _published.discard)(name)
    for path in _published - done:
        server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(path.as_uri(), []))
    _published.intersection_update(done)


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: lsp.DidOpenTextDocumentParams) -> None:
    uri, root = params.text_document.uri, server.workspace.root_path
    path = _path(uri)
    _project.folder = Path(root).resolve() if root else None
    _project.unsaved[path] = with_plain_line_ends(params.text_document.text)
    _uris[path] = uri
    _publish(path)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _changed(params: lsp.DidChangeTextDocumentParams) -> None:
    """pygls keeps the text too. But it ends a line at a form feed or U+2028, and editors do not."""
    document = lsp.TextDocumentIdentifier(params.text_document.uri)
    path = _path(document.uri)
    for change in params.content_changes:
        text = with_plain_line_ends(change.text)
        if isinstance(change, lsp.TextDocumentContentChangePartial):
            _, start = _place(document, change.range.start)
            _, end = _place(document, change.range.end)
            before = _project.source(path).text
            text = before[:start] + text + before[end:]
        _project.unsaved[path] = text
    _publish(path)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: lsp.DidCloseTextDocumentParams) -> None:
    _project.unsaved.pop(path := _path(params.text_document.uri), None)
    _uris.pop(path, None)
    _publish(path)


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def _hover(params: lsp.HoverParams) -> lsp.Hover | None:
    text = _project.hover(*_place(params.text_document, params.position))
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.PlainText, text)) if text else None


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=[*"[{/."]))
def _completion(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    words = _project.completions(*(place := _place(params.text_document, params.position)))
    source = _project.source(place[0])
    # An editor's own idea of a word would leave a typed `+` or `-` standing.
    typed = re.search(r"[^\s\[{/.(,:|&=]*$", source.text[max(0, place[1] - 80) : place[1]])
    span = _range(Span(source, place[1] - len(typed[0] if typed else ""), place[1]))
    return [
        lsp.CompletionItem(w, detail=d, text_edit=lsp.TextEdit(span, w)) for w, d in words.items()
    ]


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def _definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    span = _project.definition(*_place(params.text_document, params.position))
    return lsp.Location(_uri(span.source), _range(span)) if span else None


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
def _rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    try:
        return _workspace_edit(
            _project.rename(*_place(params.text_document, params.position), params.new_name)
        )
    except SylkError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION)
def _code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    path, start = _place(params.text_document, params.range.start)
    end, source = _place(params.text_document, params.range.end)[1], _project.source(path)
    return [
        lsp.CodeAction(
            title, lsp.CodeActionKind.QuickFix, [_diagnostic(found)], edit=_workspace_edit([edit])
        )
        for found in _project.check(path).analysis.checked.diagnostics
        if found.span.source is source and found.span.start <= end and start <= found.span.end
        for title, edit in _project.fixes(path, found)
    ]


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def _formatting(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit] | None:
    source = _project.source(_path(params.text_document.uri))
    with suppress(SylkError):
        return [lsp.TextEdit(_range(Span(source, 0, len(source.text))), formatted(source))]
    return None
