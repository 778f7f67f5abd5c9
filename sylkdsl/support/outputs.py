"""Writing results without losing anyone's work.

A file that is already there may hold hours of corrections. So it is replaced or deleted only if
the ledger in its folder shows that sylk wrote exactly those bytes, as the same kind of output.
"""

import json
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple
lazy from hashlib import sha256

lazy from filelock import FileLock

from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import (
    Content,
    encoded,
    file_digest,
    read_bytes,
    replacing,
    require_version,
    write_file,
)
from sylkdsl.support.messages import Setting, advice

OVERWRITE = Setting("--overwrite", "overwrite=True")
_FOLDER = Setting("-o DIR", "output=Path(...)")

LEDGER = ".sylk-files.jsonl"
_VERSION = 2
_VERSION_1_LIST = ".sylk-files.json"
BUILD = "build"
"""The kind of what `compile` writes, which is all that version 1 listed."""
_UNKNOWN_DIGEST = ""
_SPARE_LINES = 1_000
"""A ledger is compacted once it has this many lines more than two for each file."""


class Entry(NamedTuple):
    """One version of one file."""

    kind: str
    sha256: str


class Ledger:
    """What sylk has written in a folder: a line of JSON for each version of each file.

    Lines are only appended, each before its file is put in place. So runs may share a folder
    without a lock, and a kill leaves no file unlisted. A damaged line is passed over, and the file
    that it listed is then treated as someone else's.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / LEDGER
        self.entries: dict[str, list[Entry]] = defaultdict(list)
        """By each file's path within the folder, the latest last."""
        for name in _listed_in_version_1(folder / _VERSION_1_LIST):
            self.entries[name].append(Entry(BUILD, _UNKNOWN_DIGEST))
        lines = read_bytes(self._path).splitlines() if self._path.is_file() else []
        for line in lines:
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                fields = json.loads(line)
                require_version(fields["version"], _VERSION, self._path)
                self.entries[str(fields["name"])].append(Entry(fields["kind"], fields["sha256"]))
        self._is_bloated = len(lines) > 2 * len(self.entries) + _SPARE_LINES

    def add(self, name: str, entry: Entry) -> None:
        """List a file that is about to be put in place."""
        if self.entries[name][-1:] == [entry]:
            return
        if self._is_bloated:
            self._is_bloated = False
            latest = [_line(listed, known[-1]) for listed, known in self.entries.items() if known]
            write_file(self._path, latest)
        self.entries[name].append(entry)
        with self._path.open("a", encoding="ascii") as stream:
            stream.write(_line(name, entry))


def _line(name: str, entry: Entry) -> str:
    return json.dumps({"version": _VERSION, "name": name, **entry._asdict()}) + "\n"


def _listed_in_version_1(path: Path) -> list[str]:
    """Version 1 has names alone, so it cannot show that a file is unchanged."""
    if not path.is_file():
        return []
    try:
        listing = json.loads(read_bytes(path))
        require_version(listing["version"], _VERSION, path)
        return [str(name) for name in listing["files"]]
    except ValueError, LookupError, TypeError, RecursionError:
        raise SylkError(f"{path} is damaged. Delete it, or choose another folder") from None


class OutputFolder:
    """Writes files of one kind, such as `lexicon`, at any depth in a folder.

    Unless `overwrite` is given, a file is replaced only if it is empty, or else is an unchanged
    output of that kind, is not read-only and is none of the `inputs`. Any other raises SylkError.
    """

    def __init__(
        self, folder: Path, kind: str, *, overwrite: bool, inputs: Iterable[str | Path] = ()
    ) -> None:
        self._folder = folder
        self._kind = kind
        self._overwrite = overwrite
        self._inputs = {os.path.realpath(path) for path in inputs}
        self._ledger = Ledger(folder)

    def require_free(self, paths: Iterable[Path]) -> None:
        """Refuse now, before any long work, what writing would refuse later."""
        for path in paths:
            if objection := self._objection(path):
                remedy = advice(t"Write somewhere else, or add {OVERWRITE}")
                raise SylkError(advice(t"{path} exists, and {objection}. {remedy}"))

    def open(self, path: Path) -> AbstractContextManager[BinaryIO]:
        """A stream whose content takes the file's place once it is whole."""
        return replacing(path, partial(self._admit, path))

    def write(self, path: Path, content: Content) -> None:
        """Write one whole file."""
        with self.open(path) as stream:
            stream.writelines(encoded(content))

    def write_set(self, texts: Mapping[str, str]) -> list[str]:
        """Write files that belong together, and delete those of an earlier set that these lack.

        None is replaced until all are written, and the old ones go first, so that even a kill
        cannot leave some of each. The first is put in place last. Gives a note for each earlier
        file that was kept because it may have been edited.
        """
        contents = {name: b"".join(encoded(text)) for name, text in texts.items()}
        digests = {name: sha256(content).hexdigest() for name, content in contents.items()}
        with _locked(self._folder), ExitStack() as renames:
            self._ledger = Ledger(self._folder)
            paths = {name: self._folder / name for name in contents}
            self.require_free(path for n, path in paths.items() if not _holds(path, digests[n]))
            for name, path in paths.items():
                with renames.enter_context(replacing(path)) as stream:
                    stream.write(contents[name])
                self._ledger.add(name, Entry(self._kind, digests[name]))
            for path in filter(Path.is_file, paths.values()):
                path.resolve().unlink()
            return self._delete_stale(self._ledger.entries.keys() - contents.keys())

    def _delete_stale(self, names: Iterable[str]) -> list[str]:
        notes = []
        for name in sorted(names):
            path = self._folder / name
            entries = self._ledger.entries[name]
            is_inside = Path(os.path.realpath(path)).is_relative_to(self._folder.resolve())
            if not is_inside or not path.is_file() or entries[-1].kind != self._kind:
                continue
            is_from_version_1 = entries[-1].sha256 == _UNKNOWN_DIGEST
            if self._is_unchanged(path) or (is_from_version_1 and self._overwrite):
                path.unlink()
            else:
                notes.append(f"{path} is no longer written. It is kept, as it may have been edited")
        if self._kind == BUILD:
            (self._folder / _VERSION_1_LIST).unlink(missing_ok=True)
        return notes

    def _admit(self, path: Path, staged: Path) -> None:
        """The file may have been edited while the work was done, so it is checked again."""
        self.require_free([path])
        self._ledger.add(self._name(path), Entry(self._kind, file_digest(staged)))

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    def _is_unchanged(self, path: Path) -> bool:
        return Entry(self._kind, file_digest(path)) in self._ledger.entries[self._name(path)]

    def _objection(self, path: Path) -> str | None:
        """Why the file must stay, if it must."""
        if self._overwrite or not path.is_file() or not path.stat().st_size:
            return None
        if os.path.realpath(path) in self._inputs:
            return "is an input"
        if not path.stat().st_mode & stat.S_IWUSR:
            return "is read-only"
        entries = self._ledger.entries.get(self._name(path))
        if not entries:
            return "sylk has no record of writing it"
        if self._is_unchanged(path):
            return None
        if entries[-1].kind != self._kind:
            return f"is another kind of output ({entries[-1].kind})"
        if entries[-1].sha256 == _UNKNOWN_DIGEST:
            return "the older sylk that wrote it kept no record of its content"
        return "has changed since sylk wrote it"


class OutputFile:
    """One output, guarded as in `OutputFolder`. It refuses at once, so make it before the work."""

    def __init__(
        self, path: str | Path, kind: str, *, overwrite: bool, inputs: Iterable[str | Path] = ()
    ) -> None:
        path = Path(path)
        # The ledger belongs beside the file that a link leads to.
        leads_to_a_file = path.is_symlink() and (path.is_file() or not path.exists())
        self._path = Path(os.path.realpath(path)) if leads_to_a_file else path
        self._folder = OutputFolder(self._path.parent, kind, overwrite=overwrite, inputs=inputs)
        self._folder.require_free([self._path])

    def open(self) -> AbstractContextManager[BinaryIO]:
        """A stream whose content takes the file's place once it is whole."""
        return self._folder.open(self._path)

    def write(self, content: Content) -> None:
        """Write the whole file."""
        self._folder.write(self._path, content)


def require_replaceable(
    path: str | Path, kind: str, *, overwrite: bool, inputs: Iterable[str | Path] = ()
) -> None:
    """Refuse now, before any long work, a file that saving would refuse afterwards."""
    OutputFile(path, kind, overwrite=overwrite, inputs=inputs)


def writers_for_each(
    names: Sequence[Path],
    output: Path | Callable[[str], object],
    kind: str,
    *,
    from_folder: bool,
    overwrite: bool,
    inputs: Iterable[str | Path],
) -> list[Callable[[str], object]]:
    """For each utterance, what writes its result. Any file that must stay is refused now.

    `names` are the results' paths within a folder. A lone result that is not `from_folder` may go
    to a function, or to `output` itself if that has a suffix.
    """
    needs_folder = from_folder or len(names) > 1
    if callable(output):
        if len(names) > 1:
            raise SylkError(
                advice(t"several results need a folder to be written to: add {_FOLDER}")
            )
        return [output] * len(names)
    if not needs_folder and output.suffix and not output.is_dir():
        return [OutputFile(output, kind, overwrite=overwrite, inputs=inputs).write] * len(names)
    folder = OutputFolder(output, kind, overwrite=overwrite, inputs=inputs)
    folder.require_free(output / name for name in names)
    return [partial(folder.write, output / name) for name in names]


def _holds(path: Path, digest: str) -> bool:
    return path.is_file() and file_digest(path) == digest


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Waits until no other run is writing a set of files there."""
    try:
        with FileLock(folder / ".sylk.lock"):
            yield
    except OSError as error:
        raise SylkError(f"cannot write in {folder}: {error.strerror}") from None
