"""Listing the files of a corpus."""

import os
from collections import deque
from pathlib import Path

from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.wording import counted, in_prose


def files_in(folder: Path, note: Note, skip: Path | None = None) -> list[Path]:
    """Every file at any depth, in order of name, but for hidden files and the folder `skip`.

    Links are followed. A folder is listed once, under its own name if it has one in the tree, and a
    link that leads back up the tree is passed over. `note` is told of those, and of broken links.
    """
    files: list[Path] = []
    passed_over: list[Path] = []
    visited: set[Path] = set()
    skipped = skip.resolve() if skip else None
    waiting = deque([folder])
    while waiting:
        current = waiting.popleft()
        real = current.resolve()
        if current != folder and real == skipped:
            continue
        leads_up = current != folder and current.parent.resolve().is_relative_to(real)
        if real in visited or leads_up:
            passed_over.append(current)
            continue
        visited.add(real)
        for entry in _entries(current):
            path = current / entry.name
            if entry.is_symlink() and not path.exists():
                passed_over.append(path)
            elif entry.is_dir() and entry.is_symlink():
                waiting.append(path)  # until every real folder has been listed
            elif entry.is_dir():
                waiting.appendleft(path)
            elif entry.is_file() and not entry.name.startswith("."):
                files.append(path)
    note_paths(sorted(passed_over), "link", "left out, as broken or leading to a repeat", note)
    return sorted(files)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise SylkError(f"cannot read {folder}: {error.strerror}") from None


def note_paths(paths: list[Path], noun: str, remark: str, note: Note) -> None:
    """One note for any number of paths: `2 recordings with no syllable: a.wav and b.wav`."""
    if paths:
        examples = in_prose([str(path) for path in dict.fromkeys(paths)], most=3)
        note(f"{counted(len(paths), noun)} {remark}: {examples}")
