"""Reading text as people save it, and writing so that no file is ever half there."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from json import JSONEncoder, detect_encoding
from pathlib import Path
from threading import get_ident
from typing import BinaryIO

from sylkdsl.errors import SylkError
from sylkdsl.spelling import normalise

MOST_TEXT_BYTES = 2_000_000_000
_SIGN_WITHIN = 600
_HANDMADE = (".textgrid", ".sylk")

json_text = JSONEncoder(ensure_ascii=False, check_circular=False).encode


def existing(path: Path) -> Path:
    if not os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, it never raises
        raise SylkError(f"there is no file or folder {path}")
    return path


def read_bytes(path: Path, most_bytes: int = MOST_TEXT_BYTES) -> bytes:
    try:
        if (size := existing(path).stat().st_size) <= most_bytes:
            with path.open("rb") as stream:
                # A pipe or a device has no size until it is read.
                size = len(data := stream.read(-1 if path.is_file() else most_bytes + 1))
    except (OSError, ValueError) as error:
        raise SylkError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if size > most_bytes:
        raise SylkError(f"{path} is larger than {most_bytes:,} bytes, the limit")
    return data


def read_text(path: Path, most_bytes: int = MOST_TEXT_BYTES) -> str:
    return decode(read_bytes(path, most_bytes), str(path))


def decode(data: bytes, name: str) -> str:
    """Text with `\\n` line ends."""
    try:
        # The standard library tells UTF-8, -16 and -32 apart. Older encodings can only be guessed.
        text = data.decode(detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SylkError(f"{name}:{line}: this is not Unicode text. Save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """The number and the words of each line that has any."""
    numbered = enumerate(normalise(read_text(path)).split("\n"), 1)
    return [(number, words) for number, line in numbered if (words := line.split())]


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that is replaced keeps its permissions, and a link to it stays a link."""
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
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise SylkError(f"cannot write {path}: {error.strerror}") from None


def write_file(path: Path, content: str | bytes | Iterable[str]) -> None:
    with replacing(path) as stream:
        for piece in [content] if isinstance(content, str | bytes) else content:
            stream.write(piece.encode() if isinstance(piece, str) else piece)


def write_together(texts: Mapping[Path, str], stale: Iterable[Path] = ()) -> None:
    """Files that belong together. None is replaced until all are written, and the old ones go
    first, so that even a kill cannot leave some of each. The first is put in place last."""
    with ExitStack() as stack:
        for path, text in texts.items():
            with stack.enter_context(replacing(path)) as stream:
                stream.write(text.encode())
        for path in filter(Path.is_file, (*map(Path.resolve, texts), *stale)):
            path.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits until no other run is writing a set of files there."""
    from filelock import FileLock

    try:
        with FileLock(folder / ".sylk.lock"):
            yield
    except OSError as error:
        raise SylkError(f"cannot write in {folder}: {error.strerror}") from None


def require_version(found: int, known: int, name: object) -> None:
    if found > known:
        raise SylkError(f"{name} has format version {found}; it needs a newer sylk")


def refuse_to_replace(targets: Iterable[Path], inputs: Iterable[Path], sign: str | None) -> None:
    """A file that is already there may hold hours of someone's work. It can go only if it is no
    input, and has at one end the sign of an earlier output of the same kind."""
    read = {path.resolve() for path in inputs}
    for target in (each for each in targets if each.is_file() and each.stat().st_size):
        with target.open("rb") as stream:
            start = stream.read(_SIGN_WITHIN)
            stream.seek(max(0, target.stat().st_size - _SIGN_WITHIN))
            earlier = sign and sign.encode() in start + stream.read()
        if not earlier or target.resolve() in read or target.suffix.lower() in _HANDMADE:
            raise SylkError(f"{target} exists. Write somewhere else, or add --overwrite")


def lines(rows: list[str]) -> str:
    return "\n".join([*rows, ""])
