"""Finding and reading specs."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import evolve

from sylkdsl.compiler.gathering import Loader
from sylkdsl.compiler.pipeline import Checked, check_source
from sylkdsl.spec.spec import Spec, SpecText
from sylkdsl.support.diagnostics import Source
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text
from sylkdsl.support.resources import bundled_specs
from sylkdsl.support.wording import in_prose

Texts = tuple[SpecText, ...]
type SpecSource = Spec | str | Path | Texts
"""A spec that is already loaded, a path, a bundled name, or the files that a model holds."""

MAX_SPEC_BYTES = 5_000_000


class SpecFiles:
    """Reads each file once, so that a file imported twice is one file."""

    def __init__(self, source_of: Callable[[Path], Source] | None = None) -> None:
        """`source_of` stands in for the disk."""
        self._source_of = source_of
        self._sources: dict[str, Source] = {}
        self._imports: dict[Source, dict[str, Source]] = defaultdict(dict)

    @property
    def sources(self) -> list[Source]:
        return [*self._sources.values()]

    def texts(self) -> tuple[SpecText, ...]:
        """All that has been read, without the paths, for a model to keep."""
        sources = self.sources
        return tuple(
            SpecText(
                Path(s.name).name,
                s.text,
                {k: sources.index(v) for k, v in self._imports[s].items()},
            )
            for s in sources
        )

    def open(self, spec: str | Path) -> Source:
        """A file, or failing that, the bundled spec of that name."""
        path = Path(spec)
        if not os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it never raises
            if str(spec) not in bundled_specs():
                raise SylkError(f"there is no file `{spec}`, and {_bundled()}")
            path = bundled_specs()[str(spec)]
        return self.read(path)

    def __call__(self, importer: Source, target: str, is_path: bool) -> Source:
        self._imports[importer][target] = self._imported(importer, target, is_path)
        return self._imports[importer][target]

    def _imported(self, importer: Source, target: str, is_path: bool) -> Source:
        if is_path:
            path = Path(importer.name).parent / target.replace("\\", "/")
            if path.suffix != ".sylk" or not os.path.isfile(path):  # noqa: PTH113
                raise SylkError(f"there is no .sylk file `{path}`")
            return self.read(path)
        if target not in bundled_specs():
            raise SylkError(
                f"a file's name goes in quotes. `{target}` is not bundled: {_bundled()}"
            )
        return self.read(bundled_specs()[target])

    def read(self, path: Path) -> Source:
        key = os.path.realpath(path)
        if key not in self._sources:
            self._sources[key] = (self._source_of or _from_disk)(path)
        return self._sources[key]


def _from_disk(path: Path) -> Source:
    return Source(str(path), read_text(path, MAX_SPEC_BYTES))


def _bundled() -> str:
    return f"the bundled specs are {in_prose(list(bundled_specs()))}"


def check(spec: str | Path) -> Checked:
    """Every error and warning in a spec file or a bundled spec, and its model if it has one."""
    files = SpecFiles()
    checked = check_source(files.open(spec), files)
    return _with_texts(checked, files.texts())


def check_text(text: str, name: str = "<spec>") -> Checked:
    """The same for text. Its imports are looked for beside `name`."""
    source = Source(name, text.replace("\r\n", "\n"))
    files = SpecFiles(lambda path: source if path == Path(name) else _from_disk(path))
    checked = check_source(files.read(Path(name)), files)
    return _with_texts(checked, files.texts())


def check_texts(texts: Sequence[SpecText]) -> Checked:
    """The same for the files that a model holds."""
    return _with_texts(check_source(*held_sources(texts)), tuple(texts))


def _with_texts(checked: Checked, texts: Texts) -> Checked:
    return evolve(checked, spec=evolve(checked.spec, texts=texts)) if checked.spec else checked


def held_sources(texts: Sequence[SpecText]) -> tuple[Source, Loader]:
    sources = [Source(each.name, each.text) for each in texts]

    def held(importer: Source, target: str, _is_path: bool) -> Source:
        number = texts[sources.index(importer)].imports.get(target, -1)
        if number not in range(len(sources)):
            raise SylkError(f"`{target}` was not stored with the spec")
        return sources[number]

    return sources[0], held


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
    """A spec's main file, and what finds its imports."""
    if isinstance(spec, Spec | tuple):
        return held_sources(load(spec).texts)
    files = SpecFiles()
    return files.open(spec), files
