"""Files of full-context labels, with or without times, and by phone or by state."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, get_args

from sylkdsl.support.errors import Note, SylkError, require_choice
from sylkdsl.support.files import read_text
from sylkdsl.support.folders import files_in
from sylkdsl.support.htk_strings import split_fields, unquoted
from sylkdsl.support.wording import normalise

Level = Literal["phone", "state"]

_FIRST_STATE = "2"


def read_labels(
    sources: str | Path | Sequence[str | Path], level: Level, note: Note, *, as_htk: bool = True
) -> Iterator[tuple[Path, list[str]]]:
    """Each file's labels, without their states. A folder stands for its `.lab` files, by name.

    Merlin and nnmnkwii take quotes and backslashes for text, which `as_htk=False` keeps.
    """
    require_choice("the level", level, get_args(Level))
    for source in map(Path, [sources] if isinstance(sources, str | Path) else sources):
        paths = [source]
        if source.is_dir():
            paths = [
                path for path in files_in(source, note) if path.suffix.lower() in (".lab", ".mlf")
            ]
        if not paths:
            raise SylkError(f"there is no .lab file in {source} or its folders")
        for path in paths:
            yield path, _labels(path, level, as_htk)


def _labels(path: Path, level: Level, as_htk: bool) -> list[str]:
    text = normalise(read_text(path))
    if text.lstrip().startswith("#!MLF!#"):
        text = re.sub(r'(?m)^\s*(?:".*"|\.)[^\S\n]*$', "#", text)
    is_quoted = as_htk and any(mark in text for mark in "\\\"'")
    split = split_fields if is_quoted else str.split
    labels = []
    for number, line in enumerate(text.split("\n"), 1):
        if (words := split(line)) and line[0] != "#":
            if len(words) > 1 and (len(words) < 3 or not words[0][-1].isdigit()):
                raise SylkError(
                    f"{path}:{number}: expected a label, or a start, an end and a label"
                )
            labels.append(words[2 if len(words) > 1 else 0])
    if not labels:
        raise SylkError(f"{path} holds no labels")
    if is_quoted:
        labels = [*map(unquoted, labels)]
    if not labels[0].endswith(f"[{_FIRST_STATE}]"):
        return labels
    states = [re.fullmatch(r"(.+)\[(\d+)\]", label) for label in labels]
    if not all(states):
        raise SylkError(f"{path} has labels both with and without a state, such as `[2]`")
    return [each[1] for each in states if each and (level == "state" or each[2] == _FIRST_STATE)]
