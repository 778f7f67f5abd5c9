"""Reading text as people save it, and writing so that no file is ever half there."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from json import JSONEncoder, detect_encoding
from pathlib import Path
from threading import get_ident
from typing import BinaryIO
lazy import hashlib

from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import normalise

MAX_TEXT_BYTES = 2_000_000_000
"""Of a file that is read whole, where its kind has no lower limit."""

type Content = str | bytes | Iterable[str]

json_text = JSONEncoder(ensure_ascii=False, check_circular=False).encode


def existing(path: Path) -> Path:
    """The path itself. Raises SylkError if nothing is there."""
    if not os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, it never raises
        raise SylkError(f"there is no file or folder {path}")
    return path


def read_bytes(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> bytes:
    """All of a file, a pipe or a device. Raises SylkError if it is unreadable or too large."""
    try:
        size = existing(path).stat().st_size
        if size <= max_bytes:
            with path.open("rb") as stream:
                # A pipe or a device has no size until it is read.
                data = stream.read() if path.is_file() else stream.read(max_bytes + 1)
            size = len(data)
    except (OSError, ValueError) as error:
        raise SylkError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if size > max_bytes:
        raise SylkError(f"{path} is larger than {max_bytes:,} bytes, the limit")
    return data


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """A file's text, as `decode` gives it. Raises SylkError as `read_bytes` does."""
    return decode(read_bytes(path, max_bytes), str(path))


def decode(data: bytes, name: str) -> str:
    r"""The text, with `\n` line ends. Raises SylkError, naming the line, unless it is Unicode."""
    try:
        # The standard library tells UTF-8, -16 and -32 apart. Older encodings can only be guessed.
        text = data.decode(detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SylkError(f"{name}:{line}: this is not Unicode text. Save it as UTF-8") from None
    return with_plain_line_ends(text)


def with_plain_line_ends(text: str) -> str:
    r"""The text with `\n` for each line end, whichever system's it was."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_rows(
    path: Path, split: Callable[[str], list[str]] = str.split
) -> list[tuple[int, list[str]]]:
    """The number and the words of each line that has any."""
    numbered = enumerate(normalise(read_text(path)).split("\n"), 1)
    return [(number, words) for number, line in numbered if (words := split(line))]


@contextmanager
def replacing(path: Path, approve: Callable[[Path], None] = lambda _: None) -> Iterator[BinaryIO]:
    """A stream whose content replaces the file, whatever that holds. Results go through `outputs`.

    `approve` is shown the whole temporary file, and may raise to keep the old one. A file that is
    replaced keeps its permissions, and a link to it stays a link.
    """
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{target.name}.{os.getpid()}-{get_ident()}.tmp"
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as stream:  # a pipe or a device
                yield stream
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as stream:
                if target.exists():
                    temporary.chmod(target.stat().st_mode)
                yield stream
            approve(temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise SylkError(f"cannot write {path}: {error.strerror}") from None


def write_file(path: Path, content: Content) -> None:
    """Replace a file, whatever it holds: for edits in place, which the user has asked for."""
    with replacing(path) as stream:
        stream.writelines(encoded(content))


def encoded(content: Content) -> Iterator[bytes]:
    """As UTF-8. A byte of a file's name that is not UTF-8 is written as an escape."""
    pieces = [content] if isinstance(content, str | bytes) else content
    for piece in pieces:
        yield piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def require_version(found: int, known: int, name: object) -> None:
    """Raise SylkError if the stored file `name` is of a later version than we know."""
    if found > known:
        raise SylkError(f"{name} has format version {found}; it needs a newer sylk")


def joined_lines(rows: list[str]) -> str:
    """The rows as the text of a file, with a line end after each."""
    return "\n".join([*rows, ""])
