"""The files of specs as an editor has them, saved or not, and checking them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from sylkdsl.compiler.index import SpecIndex
from sylkdsl.compiler.loader import MAX_SPEC_BYTES, SpecFiles
from sylkdsl.compiler.pipeline import analyse
from sylkdsl.support.diagnostics import Diagnostic, Source, Span, errors_among
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text

_IMPORT = re.compile(r'^\s*(import|extend)\s+"([^"\n]+)"', re.MULTILINE)
"""Finds the imports of a file without the cost of parsing it."""

_MAX_FILES = 500
"""The most files that one search of a folder for importers reads. A judgement, not measured."""


class SpanEdit(NamedTuple):
    """Text to be written in the place of a span. An empty span makes it an insertion."""

    span: Span
    text: str


@frozen
class ProjectCheck:
    """The result of checking one spec in a project."""

    sources: tuple[Source, ...]
    """The files that were read, the main one first."""
    diagnostics: tuple[Diagnostic, ...]
    index: SpecIndex | None
    """What the names stand for. It is None if checking stopped at the limit on errors."""

    @property
    def root(self) -> Path:
        """The path of the spec's main file."""
        return Path(self.sources[0].name)

    @property
    def errors(self) -> Counter[str]:
        """How many errors there are with each code. Warnings are not counted."""
        return Counter(error.code for error in errors_among(self.diagnostics))


class Project:
    """Files on the disk, overlaid with the text that an editor has open. Paths are resolved."""

    def __init__(self) -> None:
        self.unsaved: dict[Path, str] = {}
        """The text of each open file, which is used instead of what is on the disk."""
        self.folder: Path | None = None
        """The editor's workspace, if it has one."""
        self._sources: dict[Path, Source] = {}

    def source(self, path: Path) -> Source:
        """A file's present text. Raises SylkError if it is not open and cannot be read.

        It is the same object for as long as the text is the same, so that it is parsed only once.
        """
        path = Path(os.path.realpath(path))
        text = self.unsaved[path] if path in self.unsaved else read_text(path, MAX_SPEC_BYTES)
        if path not in self._sources or self._sources[path].text != text:
            self._sources[path] = Source(str(path), text)
        return self._sources[path]

    def check(self, path: Path) -> ProjectCheck:
        """Check a file. One that a nearby spec imports is checked as a part of that spec."""
        roots = self.roots(path, with_dialects=False)
        return self.check_root(roots[0] if roots else path)

    def check_root(self, root: Path, edits: Sequence[SpanEdit] = ()) -> ProjectCheck:
        """Check the spec with this main file as it would be after the edits, which are not made."""
        edited = {Path(source.name): Source(source.name, text) for source, text in applied(edits)}

        def source_of(path: Path) -> Source:
            return edited.get(path.resolve()) or self.source(path)

        files = SpecFiles(source_of)
        analysis = analyse(files.read(root), files)
        return ProjectCheck(tuple(files.sources), analysis.checked.diagnostics, analysis.index)

    def roots(self, path: Path, *, with_dialects: bool) -> list[Path]:
        """The main files of the specs that a file is part of, nearest first.

        A main file is one that nothing imports, and may be the file itself. With `with_dialects`,
        `extend` counts as an import too, and the whole workspace is searched.
        """
        importers = self._importers(path, with_dialects)
        reached = [path]
        for imported in reached:  # The list grows as it is read, breadth first.
            reached += sorted(importers.get(imported, set()).difference(reached))
        return [candidate for candidate in reached if candidate not in importers]

    def _importers(self, near: Path, with_dialects: bool) -> dict[Path, set[Path]]:
        """For each file that some file around `near` imports, the files that do so."""
        importers = defaultdict(set)
        for path in self._files_around(near, whole_workspace=with_dialects):
            try:
                text = self.source(path).text
            except SylkError:
                continue
            for keyword, target in _IMPORT.findall(text):
                if keyword == "import" or with_dialects:
                    imported = (path.parent / target).resolve()
                    importers[imported].add(path.resolve())
        return dict(importers)

    def _files_around(self, path: Path, whole_workspace: bool) -> set[Path]:
        """The open files, and the specs in a file's folder and in the folder above that."""
        paths = set(self.unsaved)
        for folder in path.parents[:2]:
            paths.update(islice(folder.glob("*.sylk"), _MAX_FILES))
        if whole_workspace and self.folder and path.is_relative_to(self.folder):
            paths.update(islice(self.folder.rglob("*.sylk"), _MAX_FILES))
        return paths


def applied(edits: Sequence[SpanEdit]) -> Iterator[tuple[Source, str]]:
    """Each source that the edits touch, with its text after them. Edits must not overlap."""
    by_source = defaultdict(list)
    for edit in edits:
        by_source[edit.span.source].append(edit)
    for source, source_edits in by_source.items():
        text = source.text
        # The last is made first, so that the offsets of the others stay true.
        for span, new in sorted(source_edits, key=lambda edit: edit.span.start, reverse=True):
            text = text[: span.start] + new + text[span.end :]
        yield source, text
