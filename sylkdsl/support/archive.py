"""Stored files: a zip of JSON and NumPy arrays, with a format and a version. Loading runs no code.

Only a fault in decoding, or a failed `require`, is reported as damage. A bug stays a bug.
"""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, Literal, NamedTuple

import numpy as np

from sylkdsl.support.decoding import Damaged, Versioned, converted, parsed_json, require
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import existing, json_text, require_version
from sylkdsl.support.outputs import OutputFile

MAX_UNPACKED = 1_000_000_000
"""Bytes, beyond the size of the file itself."""
LARGEST = 1e100
"""Of any stored number, so that it can be squared."""
NUMPY_FAULTS = ValueError, TypeError, EOFError, MemoryError, OverflowError, SyntaxError, TokenError
"""What a damaged array raises."""
_ZIP_FAULTS = zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, OSError


class Kind(NamedTuple):
    """A kind of stored file, such as `model`, and the version that is written."""

    name: str
    version: int
    maker: str
    """The command that writes it."""
    compression: int = zipfile.ZIP_STORED

    @property
    def description(self) -> str:
        """The name of the JSON inside the zip."""
        return f"{self.name}.json"


class Archive:
    """One open zip, to which `writing` adds or from which `reading` takes."""

    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file
        self.data: dict[str, Any] = {}
        """What goes into the JSON, or came out of it."""

    def _entry(self, name: str) -> zipfile.ZipInfo:
        entry = zipfile.ZipInfo(name)  # with no date, so that the same input gives the same bytes
        entry.compress_type = self._file.compression
        return entry

    def put(self, array: Any) -> str:
        """Store an array, and give the name to `get` it by."""
        name = f"arrays/{len(self._file.filelist)}.npy"
        with self._file.open(self._entry(name), "w", force_zip64=array.nbytes > 1e9) as stream:
            np.save(stream, array)
        return name

    def get(self, name: str, kind: Literal["f", "i"], *shape: int | None) -> Any:
        """An array of finite floats (`f`) or integers (`i`). Raises Damaged if it is otherwise.

        None in the shape is any length but 0.
        """
        with _decoding(), self._file.open(name) as stream:
            array = np.lib.format.read_array(stream, allow_pickle=False)
        require(array.dtype.kind == kind and array.size and array.ndim == len(shape), "arrays")
        for wanted, length in zip(shape, array.shape, strict=True):
            require(wanted in (None, length), "arrays")
        require(float(array.min()) > -LARGEST and float(array.max()) < LARGEST, "numbers")
        return array

    def put_text(self, name: str, text: str) -> None:
        """Store a text, as UTF-8."""
        self._file.writestr(self._entry(name), text.encode(errors="backslashreplace"))

    def get_text(self, name: str) -> str:
        """A stored text. Raises Damaged if there is none of this name."""
        with _decoding():
            return self._file.read(name).decode()


@contextmanager
def _decoding() -> Iterator[None]:
    """Around one call of zipfile or of NumPy's reader."""
    try:
        yield
    except (*_ZIP_FAULTS, *NUMPY_FAULTS) as error:
        raise Damaged(str(error)) from None


@contextmanager
def writing(output: OutputFile, kind: Kind) -> Iterator[Archive]:
    """Set the archive's `data`, and it is written last."""
    with output.open() as stream, zipfile.ZipFile(stream, "w", kind.compression) as file:
        archive = Archive(file)
        yield archive
        head = {"format": f"sylk-{kind.name}", "version": kind.version}
        archive.put_text(kind.description, json_text(head | archive.data))


@contextmanager
def reading(path: Path, kind: Kind) -> Iterator[Archive]:
    """Its `data` has a `version` that we know. `Damaged` becomes a SylkError with the path."""
    try:
        with existing(path).open("rb") as stream:
            with _decoding():
                file = zipfile.ZipFile(stream)
            if kind.description not in file.namelist():
                raise SylkError(f"{path} was not written by `{kind.maker}`")
            unpacked_size = sum(entry.file_size for entry in file.filelist)
            if unpacked_size > MAX_UNPACKED + path.stat().st_size:
                raise SylkError(f"{path} unpacks to over {MAX_UNPACKED:,} bytes, the limit")
            archive = Archive(file)
            archive.data = parsed_json(archive.get_text(kind.description))
            require_version(converted(archive.data, Versioned).version, kind.version, path)
            yield archive
    except Damaged as error:
        raise SylkError(
            f"{path} is damaged, or was not written by `{kind.maker}` ({error!s:.80})"
        ) from None
    except OSError as error:
        raise SylkError(f"cannot read {path}: {error.strerror}") from None
