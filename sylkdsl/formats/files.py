"""Reading text as people save it, and writing so that no file is ever half there."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from json import JSONEncoder, detect_encoding
from pathlib import Path
from threading import get_ident
from typing import BinaryIO

from sylkdsl.errors import SylkError
from sylkdsl.spelling import normalise

_SIGN_WITHIN = 600
_HANDMADE = (".textgrid", ".sylk")

json_text = JSONEncoder(ensure_ascii=False, check_circular=False).encode


def read_text(path: Path, most_bytes: int | None = None) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(-1 if most_bytes is None else most_bytes + 1)
    except (OSError, ValueError) as error:
        raise SylkError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if most_bytes is not None and len(data) > most_bytes:
        raise SylkError(f"{path} is larger than {most_bytes:,} bytes, the limit")
    return decode(data, str(path))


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
