"""`sylk watch`: the atlas, served to this machine alone and made again at each save.

The page polls `/version` and reloads when it changes. Its three forms post JSON to `/show`,
`/syllabify` and `/reason`.
"""

import json
import os
from collections.abc import Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock
from typing import Any

from attrs import frozen
from click import unstyle

from sylkdsl.authoring.atlas import Atlas, AtlasInputs, atlas_of
from sylkdsl.compiler.loader import SpecFiles, stored_sources
from sylkdsl.compiler.networks import Reasoner
from sylkdsl.compiler.pipeline import analyse
from sylkdsl.compiler.query import members_of
from sylkdsl.corpus.words import WordParser
from sylkdsl.editor.project import Project
from sylkdsl.spec.inventory import slashed
from sylkdsl.spec.spec import SpecText
from sylkdsl.support.diagnostics import Diagnostic, Source, SpecError
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import json_text
from sylkdsl.support.wording import counted, normalise
from sylkdsl.views.atlas import atlas_page
from sylkdsl.views.diagnostics import rendered

HOST = "127.0.0.1"

# These three are judgements, not measured.
_MAX_REQUEST_BYTES = 100_000
_MAX_MEMBERS_SHOWN = 300
_MAX_CELLS_SHOWN = 8

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; frame-ancestors 'none'"
)


@frozen
class _ValidSpec:
    """A version of the spec that had no errors, and the answers that it gives to the page."""

    atlas: Atlas
    texts: tuple[SpecText, ...]
    reasoner: Reasoner

    def show(self, pattern: str) -> str:
        main, loader = stored_sources(self.texts)
        _, strings = members_of(pattern, main, loader)
        shown = [slashed(string) for string in strings[:_MAX_MEMBERS_SHOWN]]
        if len(strings) > _MAX_MEMBERS_SHOWN:
            shown.append("…")
        return f"{counted(len(strings), 'member')}: {' '.join(shown)}"

    def syllabify(self, word: str) -> str:
        """The word is read in whichever alphabet knows most of its labels."""
        spec = self.atlas.spec
        labels = normalise(word).split()
        alphabet = max(spec.alphabets.values(), key=lambda option: sum(map(option.knows, labels)))
        parser = WordParser(spec, alphabet)
        parse = parser.parse(labels)
        if parse.failure:
            reason, stretch = parse.failure
            return f"does not parse: {reason} {stretch}"
        return parser.marked(parse)

    def reason(self, sliders: dict[str, dict[str, float]]) -> dict[str, list[tuple[str, float]]]:
        """Each plane's best cells and their masses. A test's sliders are scaled to sum to 1."""
        evidence = {}
        for test, positions in sliders.items():
            if total := sum(positions.values()):
                evidence[test] = {name: value / total for name, value in positions.items()}
        best_cells = {}
        for plane, ranking in self.reasoner.reason(evidence).rankings.items():
            best_cells[plane] = [(cell.name, cell.mass) for cell in ranking.cells(_MAX_CELLS_SHOWN)]
        return best_cells


class WatchSession:
    """The page for a spec: the last version without errors, under the present diagnostics.

    Raises SylkError if `spec` is neither a readable file nor a bundled name.
    """

    def __init__(self, spec: str | Path, extras: AtlasInputs) -> None:
        self.version = 0
        """A number that goes up whenever `page` changes."""
        self.page = ""
        self._root = Path(SpecFiles().open(spec).name)
        self._extras = extras
        self._project = Project()
        self._sources: list[Source] = []
        self._last_valid: _ValidSpec | None = None
        self._messages: list[str] = []
        self._lacks_import = False
        self.refresh()

    def refresh(self) -> None:
        """Make the page again if a file has changed. Any failure is shown on the page."""
        try:
            if self._may_have_changed():
                self._check()
        except SylkError as error:
            self._lacks_import = False
            self._sources = []  # so that the next refresh checks again, even if nothing differs
            messages = [f"error: {error}"]
            if messages != self._messages:
                self._render(messages, stale=True)

    def answer(self, question: str, asked: Any) -> object:
        """The reply to one of the page's forms, given its URL path and its decoded JSON.

        Raises SylkError for a mistake that the user should see, and KeyError for an unknown path.
        """
        if self._last_valid is None:
            raise SylkError("there is no model until the spec checks")
        match question:
            case "/show":
                return self._last_valid.show(str(asked))
            case "/syllabify":
                return self._last_valid.syllabify(str(asked))
            case "/reason":
                return self._last_valid.reason(asked)
        raise KeyError(question)

    def _may_have_changed(self) -> bool:
        for source in self._sources:
            if self._project.source(Path(source.name)) is not source:
                return True
        # A missing import may have appeared, and no file that was read would show it.
        return not self._sources or self._lacks_import

    def _check(self) -> None:
        files = SpecFiles(self._project.source)
        analysis = analyse(files.read(self._root), files)
        diagnostics = analysis.checked.diagnostics
        self._lacks_import = any(diagnostic.code == "import" for diagnostic in diagnostics)
        messages = self._as_messages(diagnostics)
        if files.sources == self._sources and messages == self._messages:
            return
        self._sources = files.sources
        has_errors = analysis.checked.spec is None
        if not has_errors:
            atlas = atlas_of(analysis, self._root.stem, self._extras)
            self._last_valid = _ValidSpec(atlas, files.texts(), Reasoner(atlas.spec.network))
        self._render(messages, stale=has_errors)

    def _as_messages(self, diagnostics: Sequence[Diagnostic]) -> list[str]:
        """The diagnostics as a terminal shows them, without colour or the spec's own folder."""
        with_folder = f"--> {self._root.resolve().parent}{os.sep}"
        texts = [unstyle(rendered(diagnostic)) for diagnostic in diagnostics]
        return [text.replace(with_folder, "--> ") for text in texts]

    def _render(self, messages: list[str], stale: bool) -> None:
        self._messages = messages
        self.version += 1
        atlas = self._last_valid.atlas if self._last_valid else None
        self.page = atlas_page(atlas, live=self.version, faults=messages, stale=stale)


def make_server(session: WatchSession, port: int) -> ThreadingHTTPServer:
    """A server for the session, bound to `HOST` but not yet serving. Port 0 takes a free one."""
    return _WatchServer(session, port)


class _WatchServer(ThreadingHTTPServer):
    def __init__(self, session: WatchSession, port: int) -> None:
        self.session = session
        self.session_lock = Lock()
        super().__init__((HOST, port), _WatchHandler)


class _WatchHandler(BaseHTTPRequestHandler):
    server: _WatchServer

    def do_GET(self) -> None:
        if not self._is_local():
            return self.send_error(HTTPStatus.FORBIDDEN)
        if self.path not in ("/", "/version"):
            return self.send_error(HTTPStatus.NOT_FOUND)
        session = self.server.session
        with self.server.session_lock:
            session.refresh()
        if self.path == "/":
            return self._send(session.page, "text/html")
        return self._send(str(session.version), "application/json")

    def do_POST(self) -> None:
        if not self._is_local():
            return self.send_error(HTTPStatus.FORBIDDEN)
        try:
            length = int(self.headers["Content-Length"])
            if not 0 < length <= _MAX_REQUEST_BYTES:
                return self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            asked = json.loads(self.rfile.read(length))
            with self.server.session_lock:
                reply = {"answer": self.server.session.answer(self.path, asked)}
        except SpecError as error:
            sentences = [f"{mistake.message}. {mistake.hint}" for mistake in error.diagnostics]
            reply = {"error": " ".join(sentences)}
        except SylkError as error:
            reply = {"error": str(error)}
        except ValueError, TypeError, KeyError, AttributeError, RecursionError:
            return self.send_error(HTTPStatus.BAD_REQUEST)
        return self._send(json_text(reply), "application/json")

    def log_message(self, *_: Any) -> None:
        """Log nothing, because the page asks for the version several times a second."""

    def _is_local(self) -> bool:
        """A page elsewhere could reach this port by its own host name, or from its own origin."""
        hosts = {f"{name}:{self.server.server_port}" for name in (HOST, "localhost")}
        origins = {None, *(f"http://{host}" for host in hosts)}
        return self.headers["Host"] in hosts and self.headers["Origin"] in origins

    def _send(self, text: str, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Security-Policy", _CONTENT_SECURITY_POLICY)
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(text.encode(errors="replace"))
