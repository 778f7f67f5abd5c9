"""Finding, reading and checking specs: from files, from text, or from a model that stores them."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import evolve

from sylkdsl.compiler.gathering import Declarations, Loader
from sylkdsl.compiler.pipeline import Checked, check_source
from sylkdsl.compiler.report import Report
from sylkdsl.spec.spec import Spec, SpecText
from sylkdsl.support.diagnostics import Source
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text
from sylkdsl.support.resources import bundled_specs
from sylkdsl.support.wording import in_prose

type SpecSource = Spec | str | Path | tuple[SpecText, ...]
"""A spec that is already loaded, a path, a bundled name, or the files that a model stores."""

MAX_SPEC_BYTES = 5_000_000
"""The size of the largest file that is read as a spec. It is a judgement, not measured."""


def read_source(path: Path) -> Source:
    """One file of a spec, from the disk. Raises SylkError if it is unreadable or too large."""
    return Source(str(path), read_text(path, MAX_SPEC_BYTES))


class SpecFiles:
    """The `Loader` for files. It reads each once, so that a file imported twice is one Source.

    `source_of` reads a file. An editor passes its own, to supply text that is not saved yet.
    """

    def __init__(self, source_of: Callable[[Path], Source] = read_source) -> None:
        self._source_of = source_of
        self._by_real_path: dict[str, Source] = {}
        self._imports: dict[Source, dict[str, Source]] = defaultdict(dict)

    @property
    def sources(self) -> list[Source]:
        """The files read so far, in the order of reading, so that the main file is first."""
        return list(self._by_real_path.values())

    def texts(self) -> tuple[SpecText, ...]:
        """The files read so far, without their folders, in the form that a model stores."""
        sources = self.sources
        texts = []
        for source in sources:
            imports = self._imports[source]
            numbers = {target: sources.index(imported) for target, imported in imports.items()}
            texts.append(SpecText(Path(source.name).name, source.text, numbers))
        return tuple(texts)

    def open(self, spec: str | Path) -> Source:
        """A file or, failing that, the bundled spec of that name. Raises SylkError for neither."""
        path = Path(spec)
        if path.is_file():
            return self.read(path)
        if str(spec) not in bundled_specs():
            raise SylkError(f"there is no file `{spec}`, and {_bundled_listed()}")
        return self.read(bundled_specs()[str(spec)])

    def read(self, path: Path) -> Source:
        """The file at a path. Every path or link to one file gives the same Source."""
        real_path = os.path.realpath(path)
        if real_path not in self._by_real_path:
            self._by_real_path[real_path] = self._source_of(path)
        return self._by_real_path[real_path]

    def __call__(self, importer: Source, target: str, is_path: bool) -> Source:
        """The file that `importer` imports as `target`. Raises SylkError if there is none."""
        imported = self.read(_import_path(importer, target, is_path))
        self._imports[importer][target] = imported
        return imported


def _import_path(importer: Source, target: str, is_path: bool) -> Path:
    if is_path:
        path = Path(importer.name).parent / target.replace("\\", "/")
        if path.suffix != ".sylk" or not path.is_file():
            raise SylkError(f"there is no .sylk file `{path}`")
        return path
    if target not in bundled_specs():
        raise SylkError(
            f"a file's name goes in quotes. `{target}` is not bundled: {_bundled_listed()}"
        )
    return bundled_specs()[target]


def _bundled_listed() -> str:
    return f"the bundled specs are {in_prose(list(bundled_specs()))}"


def check(spec: str | Path) -> Checked:
    """Every error and warning in a spec file or a bundled spec, and the spec if it compiles.

    Raises SylkError only if the main file cannot be found or read.
    """
    files = SpecFiles()
    checked = check_source(files.open(spec), files)
    return _with_texts(checked, files.texts())


def check_text(text: str, name: str = "<spec>") -> Checked:
    """Like `check`, for a spec given as text. Its imports are looked for beside the path `name`."""
    main = Source(name, text.replace("\r\n", "\n"))

    def source_of(path: Path) -> Source:
        return main if path == Path(name) else read_source(path)

    files = SpecFiles(source_of)
    checked = check_source(files.read(Path(name)), files)
    return _with_texts(checked, files.texts())


def check_texts(texts: Sequence[SpecText]) -> Checked:
    """Like `check`, for the files that a model stores. Nothing is read from the disk."""
    main, loader = stored_sources(texts)
    return _with_texts(check_source(main, loader), tuple(texts))


def _with_texts(checked: Checked, texts: tuple[SpecText, ...]) -> Checked:
    if checked.spec is None:
        return checked
    return evolve(checked, spec=evolve(checked.spec, texts=texts))


def stored_sources(texts: Sequence[SpecText]) -> tuple[Source, Loader]:
    """The main file among those that a model stores, and a loader for the others."""
    sources = [Source(text.name, text.text) for text in texts]

    def load_stored(importer: Source, target: str, _is_path: bool) -> Source:
        imports = texts[sources.index(importer)].imports
        number = imports.get(target, -1)
        if number not in range(len(sources)):
            raise SylkError(f"`{target}` was not stored with the spec")
        return sources[number]

    return sources[0], load_stored


def load(spec: SpecSource) -> Spec:
    """The compiled spec. Raises SpecError, with every error, if there are any."""
    if isinstance(spec, Spec):
        return spec
    if isinstance(spec, tuple):
        return check_texts(spec).require()
    if not isinstance(spec, str | os.PathLike):
        raise SylkError(f"a spec is a path, a bundled name or a Spec, and not {spec!r:.40}")
    return check(spec).require()


def open_sources(spec: SpecSource) -> tuple[Source, Loader]:
    """A spec's main file, and the loader that finds its imports."""
    if isinstance(spec, Spec | tuple):
        return stored_sources(load(spec).texts)
    files = SpecFiles()
    return files.open(spec), files


def declarations_in(texts: Sequence[SpecText]) -> Declarations:
    """The declarations in force in a spec whose texts are known to be valid."""
    main, load_import = stored_sources(texts)
    return Declarations(main, load_import, Report())
