"""Reading the questions of an HTK, HTS or Merlin file, with their patterns exactly as written."""

import re
from pathlib import Path
from typing import NamedTuple

from sylkdsl.errors import SylkError
from sylkdsl.formats.files import read_text
from sylkdsl.spelling import normalise

MOST_BYTES = 50_000_000
_START = re.compile(r"^[^\S\n]*(C?QS)\s", re.MULTILINE)
_QUESTION = re.compile(
    r"""\s*("[^"\n]*"|'[^'\n]*'|[^\s{]+)\s*\{((?:"[^"\n]*"(?=\s*[,}])|[^}])*+)\}"""
)
_PATTERN = re.compile(r'(?:^|,)(\s*"[^"\n]*"\s*(?=,|$)|[^,]*)')


class Written(NamedTuple):
    name: str
    raw: tuple[str, ...]
    """The patterns, with any spaces and quotes around them."""
    line: int
    numeric: bool = False

    @property
    def patterns(self) -> list[str]:
        """As HHEd reads them."""
        return [re.sub(r'^"(.*)"$', r"\1", each.strip()) for each in self.raw if each.strip()]


def read_questions(path: Path) -> list[Written]:
    """Other commands and comments are passed over."""
    text = normalise(read_text(path, MOST_BYTES)).replace("\xa0", " ")
    starts, found, line, counted = [*_START.finditer(text)], [], 1, 0
    for start, end in zip(starts, [*(s.start() for s in starts[1:]), len(text)], strict=False):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        if not (question := _QUESTION.match(text, start.end(), end)):
            raise SylkError(f'{path}:{line}: expected {start[1]} "name" {{pattern,pattern}}')
        name = question[1][1:-1] if question[1][0] in "\"'" else question[1]
        numeric = start[1] == "CQS"
        raw = (question[2],) if numeric else tuple(_PATTERN.findall(question[2]))
        found.append(Written(name, raw, line, numeric))
    if not found:
        raise SylkError(f"{path} has no `QS` line")
    return found
