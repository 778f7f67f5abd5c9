"""Files of full-context labels, with or without times, and by phone or by state."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from sylkdsl.errors import SylkError
from sylkdsl.formats.files import read_text
from sylkdsl.formats.labels import files_in
from sylkdsl.spelling import normalise

Level = Literal["phone", "state"]

_FIRST_STATE = "2"


def read_labels(
    sources: str | Path | Sequence[str | Path], level: Level
) -> Iterator[tuple[Path, list[str]]]:
    """Each file's labels, without their states. A folder stands for its `.lab` files, by name."""
    for source in map(Path, [sources] if isinstance(sources, str | Path) else sources):
        paths = [source]
        if source.is_dir():
            paths = [path for path in files_in(source) if path.suffix.lower() in (".lab", ".mlf")]
        if not paths:
            raise SylkError(f"there is no .lab file in {source} or its folders")
        for path in paths:
            yield path, _labels(path, level)


def _labels(path: Path, level: Level) -> list[str]:
    text = normalise(read_text(path))
    if text.lstrip().startswith("#!MLF!#"):
        text = re.sub(r'(?m)^\s*(?:".*"|\.)[^\S\n]*$', "#", text)
    labels = []
    for number, line in enumerate(text.split("\n"), 1):
        if (words := line.split()) and line[0] != "#":
            if len(words) > 1 and (len(words) < 3 or not words[0][-1].isdigit()):
                raise SylkError(
                    f"{path}:{number}: expected a label, or a start, an end and a label"
                )
            labels.append(words[2 if len(words) > 1 else 0])
    if not labels:
        raise SylkError(f"{path} holds no labels")
    if not labels[0].endswith(f"[{_FIRST_STATE}]"):
        return labels
    states = [re.fullmatch(r"(.+)\[(\d+)\]", label) for label in labels]
    if not all(states):
        raise SylkError(f"{path} has labels both with and without a state, such as `[2]`")
    return [each[1] for each in states if each and (level == "state" or each[2] == _FIRST_STATE)]
