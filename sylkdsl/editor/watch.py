"""The atlas, served to this machine alone and made again at each save."""

import json
import os
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock
from typing import Any

from click import unstyle

from sylkdsl.authoring.atlas import Atlas, Extras, atlas_of
from sylkdsl.compiler.loader import SpecFiles, held_sources
from sylkdsl.compiler.pipeline import analyse
from sylkdsl.compiler.query import members_of
from sylkdsl.corpus.words import WordParser
from sylkdsl.editor.project import Project
from sylkdsl.evidence.reasoner import Reasoner
from sylkdsl.spec.inventory import slashed
from sylkdsl.support.diagnostics import Source, SpecError
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import json_text
from sylkdsl.support.wording import counted, normalise
from sylkdsl.views.atlas import atlas_page
from sylkdsl.views.diagnostics import rendered

HOST = "127.0.0.1"
_MAX_BYTES = 100_000
_MAX_SHOWN = 300
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; frame-ancestors 'none'"
)


class WatchSession:
    """The last model that checked, and the mistakes made since."""

    def __init__(self, spec: str | Path, extras: Extras) -> None:
        self._root = Path(SpecFiles().open(spec).name)
        self._extras = extras
        self._project = Project()
        self._sources: list[Source] = []
        self._atlas: Atlas | None = None
        self._faults: list[str] = []
        self.version = 0
        self.page = ""
        self.refresh()

    def refresh(self) -> None:
        try:
            unchanged = all(self._project.source(Path(each.name)) is each for each in self._sources)
            # A missing import may have appeared, and no file that was read would show it.
            if self._sources and unchanged and not any("[import]" in each for each in self._faults):
                return
            files = SpecFiles(self._project.source)
            analysis = analyse(files.read(self._root), files)
            folder = f"--> {self._root.resolve().parent}{os.sep}"
            faults = [
                unstyle(rendered(each)).replace(folder, "--> ")
                for each in analysis.checked.diagnostics
            ]
            if files.sources == self._sources and faults == self._faults:
                return
            self._sources, stale = files.sources, not analysis.checked.spec
            if not stale:
                self._atlas = atlas_of(analysis, self._root.stem, self._extras)
                self._texts = files.texts()
                self._reasoner = Reasoner(self._atlas.spec.network)
        except SylkError as error:
            faults, stale = [f"error: {error}"], True
            if faults == self._faults:
                return
        self._faults, self.version = faults, self.version + 1
        self.page = atlas_page(self._atlas, live=self.version, faults=faults, stale=stale)

    def answer(self, question: str, asked: Any) -> object:
        answers: dict[str, Callable[[Atlas, Any], object]] = {
            "/show": self._show,
            "/syllabify": self._syllabify,
            "/reason": self._reason,
        }
        if not self._atlas:
            raise SylkError("there is no model until the spec checks")
        return answers[question](self._atlas, asked)

    def _show(self, _atlas: Atlas, pattern: str) -> str:
        strings = members_of(str(pattern), *held_sources(self._texts))[1]
        shown = " ".join(map(slashed, strings[:_MAX_SHOWN])) + " …" * (len(strings) > _MAX_SHOWN)
        return f"{counted(len(strings), 'member')}: {shown}"

    def _syllabify(self, atlas: Atlas, word: str) -> str:
        labels = normalise(str(word)).split()
        alphabet = max(atlas.spec.alphabets.values(), key=lambda each: sum(map(each.knows, labels)))
        parse = (parser := WordParser(atlas.spec, alphabet)).parse(labels)
        return (
            "does not parse: {} {}".format(*parse.failure)
            if parse.failure
            else parser.marked(parse)
        )

    def _reason(self, _atlas: Atlas, sliders: dict[str, dict[str, float]]) -> object:
        totals = {test: sum(each.values()) for test, each in sliders.items()}
        evidence = {
            t: {k: v / totals[t] for k, v in e.items()} for t, e in sliders.items() if totals[t]
        }
        rankings = self._reasoner.reason(evidence).rankings
        return {
            plane: [(c.name, c.mass) for c in each.cells(8)] for plane, each in rankings.items()
        }


def make_server(bench: WatchSession, port: int) -> ThreadingHTTPServer:
    lock = Lock()

    class Handler(BaseHTTPRequestHandler):
        def _is_local(self) -> bool:
            """A page elsewhere could reach this port by its own name, or from its own origin."""
            hosts = {f"{name}:{server.server_port}" for name in (HOST, "localhost")}
            origins = {None, *(f"http://{host}" for host in hosts)}
            return self.headers["Host"] in hosts and self.headers["Origin"] in origins

        def _send(self, status: HTTPStatus, text: str, kind: str = "application/json") -> None:
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Security-Policy", _POLICY)
            self.send_header("Cross-Origin-Resource-Policy", "same-origin")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(text.encode(errors="replace"))

        def do_GET(self) -> None:
            if not self._is_local() or self.path not in ("/", "/version"):
                return self.send_error(
                    HTTPStatus.NOT_FOUND if self._is_local() else HTTPStatus.FORBIDDEN
                )
            with lock:
                bench.refresh()
            if self.path == "/":
                return self._send(HTTPStatus.OK, bench.page, "text/html")
            return self._send(HTTPStatus.OK, str(bench.version))

        def do_POST(self) -> None:
            if not self._is_local():
                return self.send_error(HTTPStatus.FORBIDDEN)
            try:
                if not 0 < (length := int(self.headers["Content-Length"])) <= _MAX_BYTES:
                    return self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
                asked = json.loads(self.rfile.read(length))
                with lock:
                    reply = {"answer": bench.answer(self.path, asked)}
            except SpecError as error:
                reply = {"error": " ".join(f"{d.message}. {d.hint}" for d in error.diagnostics)}
            except SylkError as error:
                reply = {"error": str(error)}
            except ValueError, TypeError, KeyError, AttributeError, RecursionError:
                return self.send_error(HTTPStatus.BAD_REQUEST)
            return self._send(HTTPStatus.OK, json_text(reply))

        def log_message(self, *_: Any) -> None:
            """The page asks for the version several times a second."""

    server = ThreadingHTTPServer((HOST, port), Handler)
    return server
