"""The language server, over standard input and output, through pygls's client."""

import asyncio
import json
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient

import sylkdsl
from sylkdsl.editor.project import Project, applied
from sylkdsl.editor.refactoring import rename
from sylkdsl.syntax.mistakes import KEYWORDS
from tests.conftest import ROOT

PHONES = """feature manner { stop vowel }
phone p 𝼆 ɡ [stop]
phone a [vowel]
class C = [stop]
"""
MAIN = """import "phones.sylk"
unit syllable = onset? peak
constituent onset = /𝼆 ɡ/ | C # C stays in a comment
constituent peak = [vowel]
refine onset by size { C = C, other = else }
"""


class Editor:
    def __init__(self, folder):
        self.folder = folder
        self.client = LanguageClient("test", "1")
        self.published = asyncio.Queue()
        self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda p: self.published.put_nowait(p)
        )
        self.document = lsp.TextDocumentIdentifier((folder / "main.sylk").as_uri())

    async def type(self, text, version):
        """Make this the whole text of the open file, and return the errors that follow."""
        self.text = text
        uri = self.document.uri
        if version == 1:
            item = lsp.TextDocumentItem(uri, "sylk", 1, text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        else:
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            named = lsp.VersionedTextDocumentIdentifier(version=version, uri=uri)
            self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(named, [change]))
        published = await self.published.get()
        while published.uri != uri:
            published = await self.published.get()
        error = lsp.DiagnosticSeverity.Error
        return [diagnostic for diagnostic in published.diagnostics if diagnostic.severity == error]

    def at(self, before):
        """The place after some text, in UTF-16 units."""
        *lines, last = self.text[: self.text.index(before) + len(before)].split("\n")
        position = lsp.Position(len(lines), len(last.encode("utf-16-le")) // 2)
        return {"text_document": self.document, "position": position}


def edited(text, edits):
    lines = [line.encode("utf-16-le") for line in text.split("\n")]
    for edit in edits[::-1]:
        start = edit.range.start
        end = edit.range.end
        new = lines[start.line][: 2 * start.character] + edit.new_text.encode("utf-16-le")
        lines[start.line : end.line + 1] = [new + lines[end.line][2 * end.character :]]
    return "\n".join(line.decode("utf-16-le") for line in lines)


@pytest.fixture
def session(tmp_path):
    (tmp_path / "phones.sylk").write_text(PHONES, "utf-8")
    (tmp_path / "main.sylk").write_text(MAIN, "utf-8")

    async def run(script):
        editor = Editor(tmp_path)
        client = editor.client
        await client.start_io(sys.executable, "-m", "sylkdsl", "lsp")
        try:
            await client.initialize_async(
                lsp.InitializeParams(lsp.ClientCapabilities(), root_uri=tmp_path.as_uri())
            )
            client.initialized(lsp.InitializedParams())
            assert await editor.type(MAIN, 1) == []
            await asyncio.wait_for(script(editor, client), 30)
        finally:
            await client.shutdown_async(None)
            client.exit(None)
            await client.stop()

    # In a thread, because the browser of other tests keeps an event loop in this one.
    with ThreadPoolExecutor(1) as thread:
        yield lambda script: thread.submit(asyncio.run, run(script)).result()


def test_a_mistake_is_placed_and_fixed_after_characters_of_two_units(session):
    async def script(editor, client):
        (found,) = await editor.type(MAIN.replace("𝼆 ɡ", "𝼆 g"), 2)
        assert (found.code, found.range.start) == ("look-alike", editor.at("/𝼆 ")["position"])
        asked = lsp.CodeActionParams(editor.document, found.range, lsp.CodeActionContext([found]))
        change, alias = (
            a.edit.changes[editor.document.uri]
            for a in await client.text_document_code_action_async(asked)
        )
        assert edited(editor.text, change) == MAIN
        assert await editor.type(edited(editor.text, alias), 3) == []

    session(script)


def test_hover_definition_completion_and_formatting(session):
    async def script(editor, client):
        place = editor.at("ɡ/ | ")
        hover = await client.text_document_hover_async(lsp.HoverParams(**place))
        assert hover.contents.value == "C: 3 members\n/p/, /ɡ/ and /𝼆/"
        found = await client.text_document_definition_async(lsp.DefinitionParams(**place))
        assert (found.uri.endswith("phones.sylk"), found.range.start) == (True, lsp.Position(3, 6))
        for before, words in {"= [vo": {"stop", "vowel"}, "= /": {"p", "𝼆", "ɡ", "a"}}.items():
            items = await client.text_document_completion_async(
                lsp.CompletionParams(**editor.at(before))
            )
            assert {item.label for item in items} == words
        asked = lsp.DocumentFormattingParams(editor.document, lsp.FormattingOptions(2, True))
        assert "constituent peak  = [vowel]" in edited(
            MAIN, await client.text_document_formatting_async(asked)
        )

    session(script)


def test_rename_reaches_imports_and_leaves_namesakes(session):
    async def script(editor, client):
        place = editor.at("ɡ/ | ")
        changes = (
            await client.text_document_rename_async(lsp.RenameParams(**place, new_name="K"))
        ).changes
        assert edited(MAIN, changes[editor.document.uri]) == MAIN.replace("| C", "| K").replace(
            "= C,", "= K,"
        )
        assert edited(PHONES, changes[(editor.folder / "phones.sylk").as_uri()]) == PHONES.replace(
            "C", "K"
        )
        with pytest.raises(JsonRpcException, match="would break"):
            await client.text_document_rename_async(lsp.RenameParams(**place, new_name="peak"))

    session(script)


@pytest.mark.parametrize("before", ["constituent ", "prosody ", "feature ", "class ", "process "])
def test_renaming_anything_in_english_keeps_it_valid(tmp_path, before):
    shutil.copytree(ROOT / "specs/english", tmp_path / "english")
    shutil.copy(ROOT / "specs/english.sylk", tmp_path)
    path = next(
        p for p in sorted(tmp_path.glob("english/*")) if f"\n{before}" in p.read_text("utf-8")
    )
    offset = path.read_text("utf-8").index(f"\n{before}") + len(before) + 1
    for source, text in applied(rename(Project(), path, offset, "renamed")):
        (tmp_path / source.name).write_text(text, "utf-8")
    assert f"\n{before}renamed" in path.read_text("utf-8")
    assert sylkdsl.check(tmp_path / "english.sylk").diagnostics == ()


def test_the_textmate_grammar_knows_every_keyword():
    patterns = json.loads((ROOT / "grammar/vscode/sylk.tmLanguage.json").read_text("utf-8"))[
        "patterns"
    ]
    for word in KEYWORDS:
        line = f"{word} class x" if word in ("replace", "remove") else f"{word} x"
        assert any(re.match(pattern["match"], line) for pattern in patterns), line


@pytest.mark.parametrize("separator", ["\f", "\u2028", "\x85", "\x1c"])
def test_an_edit_lands_on_the_line_that_the_editor_means(session, separator):
    async def script(editor, client):
        text = f"# one{separator}two\nphone a\nphone  b\n"
        await editor.type(text, 2)
        b = lsp.Range(lsp.Position(2, 7), lsp.Position(2, 8))
        change = lsp.TextDocumentContentChangePartial(b, "c")
        named = lsp.VersionedTextDocumentIdentifier(version=3, uri=editor.document.uri)
        client.text_document_did_change(lsp.DidChangeTextDocumentParams(named, [change]))
        request = lsp.DocumentFormattingParams(editor.document, lsp.FormattingOptions(2, True))
        edits = await client.text_document_formatting_async(request)
        assert edited(text, edits) == f"# one{separator}two\nphone a\nphone c\n"

    session(script)
