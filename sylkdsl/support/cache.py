"""Arrays kept between runs, by the content of all that they were made from.

The key also covers the code that makes them, so nothing that another version left is ever used.
"""

import hashlib
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

from sylkdsl.support.arrays import Arrays
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import replacing

MAX_BYTES = 5_000_000_000
"""Of the whole cache, after `prune`."""


def digest(key: object) -> str:
    """A SHA-256 of arrays and of whatever a `repr` fully describes, in any nesting of lists."""
    if isinstance(key, np.ndarray):
        content = hashlib.sha256(np.ascontiguousarray(key).data).hexdigest()
        data = repr((key.shape, key.dtype.str, content)).encode()
    elif isinstance(key, list | tuple):
        data = " ".join(map(digest, key)).encode()
    else:
        data = repr(key).encode()
    return hashlib.sha256(data).hexdigest()


@cache
def code_digest() -> str:
    """Of every source file of the package, with its name, and of the version of NumPy."""
    package = Path(__file__).parents[1]
    sources = {path.relative_to(package).as_posix(): path for path in package.rglob("*.py")}
    texts = [(name, sources[name].read_text("utf-8")) for name in sorted(sources)]
    return digest([np.__version__, texts])


class Cache:
    """The folder `$SYLK_CACHE`, or the user's usual one. A fault in it never fails a job."""

    def __init__(self, enabled: bool = True) -> None:
        folder = os.environ.get("SYLK_CACHE") or platformdirs.user_cache_path("sylk")
        self._folder = Path(folder) if enabled else None

    def __reduce__(self) -> tuple[object, ...]:
        """A worker on another machine keeps its own."""
        return Cache, (bool(self._folder),)

    def find(self, key: object) -> Arrays | None:
        """The arrays stored under this key, or None if they are missing or damaged."""
        if path := self._path(key):
            with (
                suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
                np.load(path) as stored,
            ):
                found = dict(stored)
                path.touch()
                return found
        return None

    def store(self, key: object, arrays: Arrays) -> None:
        """Keep the arrays under this key, which is anything that `digest` takes."""
        if path := self._path(key):
            # A full or read-only cache only costs time.
            with suppress(SylkError), replacing(path) as stream:
                np.savez(stream, **arrays)  # type: ignore[arg-type]

    def keep(self, key: object, make: Callable[[], Arrays]) -> Arrays:
        """The arrays under this key, which are made and stored if they are not yet there."""
        found = self.find(key)
        if found is None:
            found = make()
            self.store(key, found)
        return found

    def prune(self) -> None:
        """Drop what was used longest ago, or left by a killed run, down to the limit."""
        if not self._folder:
            return
        with suppress(OSError):
            statuses = {path: path.stat() for path in self._folder.glob("*.sylk.npz*")}
            latest_first = sorted(statuses, key=lambda path: -statuses[path].st_mtime)
            total = 0
            for path in latest_first:
                total += statuses[path].st_size
                if total > MAX_BYTES:
                    path.unlink()

    def _path(self, key: object) -> Path | None:
        return self._folder and self._folder / f"{digest([code_digest(), key])}.sylk.npz"
