"""Reading text as people save it, and writing so that no file is ever half there."""

import os
from json import detect_encoding
from pathlib import Path

from sylkdsl.errors import SylkError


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


def write_file(path: Path, content: str | bytes) -> None:
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary.write_bytes(content.encode() if isinstance(content, str) else content)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise SylkError(f"cannot write {path}: {error.strerror}") from None


def lines(rows: list[str]) -> str:
    return "\n".join([*rows, ""])
