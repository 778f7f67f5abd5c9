"""Reading the questions of an HTK, HTS or Merlin file, with their patterns exactly as written."""

import re
from pathlib import Path

from sylkdsl.questions.dialects import WrittenQuestion
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text
from sylkdsl.support.wording import normalise

MAX_BYTES = 50_000_000
"""The largest question file that is read. A judgement, not measured."""

_QUOTED = r"""(?:"[^"\n]*"|'[^'\n]*')"""
_KEYWORD = re.compile(r"^[^\S\n]*(C?QS)\s", re.MULTILINE)
_NAME_AND_PATTERNS = re.compile(
    rf"""
    \s* (?P<name> {_QUOTED} | [^\s{{]+ )
    \s* \{{ (?P<patterns> (?: {_QUOTED} (?=\s*[,}}]) | [^}}] )*+ ) \}}
    """,
    re.VERBOSE,
)
"""What follows the keyword. A quoted pattern may hold a closing brace."""
_PATTERN = re.compile(rf"(?:^|,)(\s*{_QUOTED}\s*(?=,|$)|[^,]*)")
"""One pattern of the list. A quoted one may hold a comma."""


def has_questions(text: str) -> bool:
    """Whether some line starts with `QS` or `CQS`."""
    return bool(_KEYWORD.search(text))


def read_questions(path: Path) -> list[WrittenQuestion]:
    """The file's `QS` and `CQS` questions, in order. Other commands and comments are passed over.

    Raises `SylkError`, with the line, for a malformed question, and for a file that has none.
    """
    text = normalise(read_text(path, MAX_BYTES)).replace("\xa0", " ")
    keywords = list(_KEYWORD.finditer(text))
    if not keywords:
        raise SylkError(f"{path} has no `QS` line")
    ends = [*(keyword.start() for keyword in keywords[1:]), len(text)]
    questions = []
    line = 1
    counted_up_to = 0
    for keyword, end in zip(keywords, ends, strict=True):
        line += text.count("\n", counted_up_to, keyword.start())
        counted_up_to = keyword.start()
        body = _NAME_AND_PATTERNS.match(text, keyword.end(), end)
        if not body:
            raise SylkError(f'{path}:{line}: expected {keyword[1]} "name" {{pattern,pattern}}')
        name = body["name"]
        if name[0] in "\"'":
            name = name[1:-1]
        numeric = keyword[1] == "CQS"
        raw = [body["patterns"]] if numeric else _PATTERN.findall(body["patterns"])
        question = WrittenQuestion(name, tuple(raw), line, numeric)
        if not any(question.patterns):
            raise SylkError(f"{path}:{line}: `{name}` has no pattern between its braces")
        questions.append(question)
    return questions
