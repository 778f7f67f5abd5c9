"""Formatting spec files."""

from collections.abc import Iterable
from pathlib import Path

from sylkdsl.compiler.loader import MAX_SPEC_BYTES
from sylkdsl.support.diagnostics import Source
from sylkdsl.support.files import read_text, write_file
from sylkdsl.syntax.formatter import formatted


def tidy(paths: str | Path | Iterable[str | Path], write: bool = True) -> list[Path]:
    """Format spec files in place, and return those whose text changes.

    A folder stands for every `.sylk` file under it. With `write=False` no file is touched. If any
    file cannot be parsed, this raises SpecError before it writes the first.
    """
    if isinstance(paths, str | Path):
        paths = [paths]
    files = []
    for path in map(Path, paths):
        if path.is_dir():
            files.extend(sorted(path.rglob("*.sylk")))
        else:
            files.append(path)
    texts = {path: read_text(path, MAX_SPEC_BYTES) for path in files}
    tidied = {path: formatted(Source(str(path), text)) for path, text in texts.items()}
    changed = [path for path in texts if tidied[path] != texts[path]]
    if write:
        for path in changed:
            write_file(path, tidied[path])
    return changed
