"""Files of full-context labels, with or without times, and by phone or by state."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from sylkdsl.support.errors import Note, SylkError, require_choice
from sylkdsl.support.files import read_text
from sylkdsl.support.folders import files_in
from sylkdsl.support.htk_strings import split_fields, unquoted
from sylkdsl.support.wording import normalise

type Level = Literal["phone", "state"]
LEVELS: tuple[Level, ...] = ("phone", "state")

_SUFFIXES = (".lab", ".mlf")
_FIRST_STATE = "2"
"""HTK numbers a model's emitting states from 2."""
_WITH_STATE = re.compile(r"(.+)\[(\d+)\]")
_MLF_FRAMING = re.compile(r'^\s*(?:".*"|\.)[^\S\n]*$', re.MULTILINE)
"""In a master label file, the quoted name before an utterance and the dot after it."""


def read_labels(
    sources: str | Path | Sequence[str | Path], level: Level, note: Note, *, as_htk: bool = True
) -> Iterator[tuple[Path, list[str]]]:
    """Each file's path and labels, without their times and state numbers.

    A folder stands for its `.lab` and `.mlf` files, by name. A file by state gives a label for
    each phone or for each state, as `level` says. Merlin and nnmnkwii take quotes and backslashes
    for text, which `as_htk=False` keeps. Raises `SylkError` for an empty or malformed file.
    """
    require_choice("the level", level, LEVELS)
    if isinstance(sources, str | Path):
        sources = [sources]
    for source in sources:
        for path in _label_paths(Path(source), note):
            yield path, _without_states(_labels_in(path, as_htk), level, path)


def _label_paths(source: Path, note: Note) -> list[Path]:
    if not source.is_dir():
        return [source]
    paths = [path for path in files_in(source, note) if path.suffix.lower() in _SUFFIXES]
    if not paths:
        raise SylkError(f"there is no .lab file in {source} or its folders")
    return paths


def _labels_in(path: Path, as_htk: bool) -> list[str]:
    text = normalise(read_text(path))
    if text.lstrip().startswith("#!MLF!#"):
        text = _MLF_FRAMING.sub("#", text)
    is_quoted = as_htk and any(mark in text for mark in "\\\"'")
    split = split_fields if is_quoted else str.split
    labels = []
    for number, line in enumerate(text.split("\n"), 1):
        words = split(line)
        if not words or line[0] == "#":
            continue
        if len(words) == 1:
            labels.append(words[0])
        elif len(words) >= 3 and words[0][-1].isdigit():
            labels.append(words[2])
        else:
            raise SylkError(f"{path}:{number}: expected a label, or a start, an end and a label")
    if not labels:
        raise SylkError(f"{path} holds no labels")
    return list(map(unquoted, labels)) if is_quoted else labels


def _without_states(labels: list[str], level: Level, path: Path) -> list[str]:
    if not labels[0].endswith(f"[{_FIRST_STATE}]"):
        return labels
    kept = []
    for label in labels:
        found = _WITH_STATE.fullmatch(label)
        if not found:
            raise SylkError(f"{path} has labels both with and without a state, such as `[2]`")
        if level == "state" or found[2] == _FIRST_STATE:
            kept.append(found[1])
    return kept
