"""Reading text as people save it, and writing so that no file is ever half there."""

import os
from pathlib import Path

from charset_normalizer import from_bytes

from sylkdsl.errors import SylkError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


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
    # Phonetic text looks like noise, so its looks do not count: the first valid reading wins.
    readings = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=100.0, preemptive_behaviour=False
    )
    best = min(readings, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if best is None or "\0" in (text := str(best)):
        raise SylkError(f"{name} is not a text file. Save it as plain text, in UTF-8")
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
