"""Formatting spec files."""

from collections.abc import Iterable
from pathlib import Path

from sylkdsl.compiler.loader import MAX_SPEC_BYTES
from sylkdsl.support.diagnostics import Source
from sylkdsl.support.files import read_text, write_file
from sylkdsl.syntax.formatter import formatted


def tidy(paths: str | Path | Iterable[str | Path], write: bool = True) -> list[Path]:
    """The files whose layout differs. If any cannot be parsed, none is written."""
    paths = [paths] if isinstance(paths, str | Path) else paths
    files = [
        f for p in map(Path, paths) for f in (sorted(p.rglob("*.sylk")) if p.is_dir() else [p])
    ]
    texts = {path: read_text(path, MAX_SPEC_BYTES) for path in files}
    tidied = {path: formatted(Source(str(path), text)) for path, text in texts.items()}
    changed = [path for path in texts if tidied[path] != texts[path]]
    for path in changed if write else ():
        write_file(path, tidied[path])
    return changed
