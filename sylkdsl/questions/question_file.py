"""Reading the questions of an HTK, HTS or Merlin file, with their patterns exactly as written."""

import re
from collections.abc import Iterator
from pathlib import Path

from sylkdsl.questions.audit.findings import Finding
from sylkdsl.questions.dialects import Written
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text
from sylkdsl.support.wording import counted, normalise

MAX_BYTES = 50_000_000
_START = re.compile(r"^[^\S\n]*(C?QS)\s", re.MULTILINE)
_QUESTION = re.compile(
    r"""\s*("[^"\n]*"|'[^'\n]*'|[^\s{]+)\s*\{((?:(?:"[^"\n]*"|'[^'\n]*')(?=\s*[,}])|[^}])*+)\}"""
)
_AWKWARD_LINES = {
    r"^#.{5}": "only nnmnkwii passes over a comment after `#`",
    r"^//.{4}": "only HTS passes over a comment after `//`",
    r"^(?:[ \t]+C?QS\s|C?QS[ \t]\s)": "Merlin and nnmnkwii need `QS` first, then one space",
    r"^C?QS\t": "nnmnkwii needs a space after `QS`, and not a tab",
    r"^C?QS\s[^}\n]*$": "Merlin and nnmnkwii need each question on one line",
    r"^[ \t]+$": "nnmnkwii stops at a line of spaces",
    r"^QS\s[^{\n]*\{.{1021}": "HTK reads 1,020 bytes of patterns, and HTS 2,048",
}
_PATTERN = re.compile(r"""(?:^|,)(\s*(?:"[^"\n]*"|'[^'\n]*')\s*(?=,|$)|[^,]*)""")


def has_questions(text: str) -> bool:
    return bool(_START.search(text))


def read_questions(path: Path) -> list[Written]:
    """Other commands and comments are passed over."""
    text = normalise(read_text(path, MAX_BYTES)).replace("\xa0", " ")
    starts, found, line, counted = [*_START.finditer(text)], [], 1, 0
    for start, end in zip(starts, [*(s.start() for s in starts[1:]), len(text)], strict=False):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        if not (question := _QUESTION.match(text, start.end(), end)):
            raise SylkError(f'{path}:{line}: expected {start[1]} "name" {{pattern,pattern}}')
        name = question[1][1:-1] if question[1][0] in "\"'" else question[1]
        numeric = start[1] == "CQS"
        raw = (question[2],) if numeric else tuple(_PATTERN.findall(question[2]))
        found.append(Written(name, raw, line, numeric))
        if not any(found[-1].patterns):
            raise SylkError(f"{path}:{line}: `{name}` has no pattern between its braces")
    if not found:
        raise SylkError(f"{path} has no `QS` line")
    return found


def unreadable_lines(path: Path) -> Iterator[Finding]:
    """The first line of each kind that some tool stops at, or loses."""
    text = read_text(path, MAX_BYTES)
    for pattern, message in _AWKWARD_LINES.items():
        if found := [*re.finditer(pattern, text, re.MULTILINE)]:
            line = text.count("\n", 0, found[0].start()) + 1
            yield Finding("dialect", "", line, f"{message} ({counted(len(found), 'line')})")
