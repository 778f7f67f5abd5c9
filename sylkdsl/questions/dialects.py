r"""What a pattern means to each tool.

A *glob* is a pattern as one tool understands it, and always describes a whole label. Its wildcards
are Unicode noncharacters, which no text holds, so that a `?` which nnmnkwii reads literally can be
told from one that HHEd reads as any byte.

>>> question = WrittenQuestion("C-t", ("-t+",), line=1)
>>> [glob_text(globs(question, dialect)[0]) for dialect in DIALECTS]
['-t+', '*-t+*', '*-t+*']
>>> print(regex(globs(question, "hts")[0]))
\A\-t\+\Z
"""

import re
from typing import Literal, NamedTuple

from sylkdsl.spec.questions import RUNS
from sylkdsl.support.htk_strings import unquoted

type Dialect = Literal["hts", "merlin", "nnmnkwii"]
DIALECTS: tuple[Dialect, ...] = ("hts", "merlin", "nnmnkwii")
REGEX_DIALECTS: tuple[Dialect, ...] = ("merlin", "nnmnkwii")
"""The tools that turn patterns into regular expressions, and that have `CQS` questions."""

STAR = "\ufdd0"
"""In a glob, any run of characters."""
ANY = "\ufdd1"
"""In a glob, any one character."""
CAPTURES = frozendict(
    {chr(ord(ANY) + 1 + index): form for index, form in enumerate(RUNS) if RUNS[form].capture}
)
"""In a glob, a number that a `CQS` reads. Each wildcard maps to the number's form in `RUNS`."""

_CAPTURE_REGEXES = frozendict({mark: RUNS[form].capture for mark, form in CAPTURES.items()})
_NOTE_REGEX = "([A-Z][b]?[0-9]+)"
r"""What `(\NOTE)` is short for. A file may hold either."""
MERLIN_FORMS = ("whole", "decimal")
"""The forms of number that Merlin can read. nnmnkwii can read them all."""


class WrittenQuestion(NamedTuple):
    """A question as its file has it."""

    name: str
    raw: tuple[str, ...]
    """The patterns, with any spaces and quotes around them."""
    line: int
    numeric: bool = False
    """Whether it is a `CQS`, which reads a number, and not a `QS`."""

    @property
    def patterns(self) -> list[str]:
        """The patterns as HHEd reads them: without spaces, quotes or empty ones."""
        return [unquoted(pattern.strip()) for pattern in self.raw if pattern.strip()]


def globs(question: WrittenQuestion, dialect: Dialect | None) -> list[str]:
    """A glob for each of the question's patterns, as one tool reads them.

    Without a dialect, the globs are what the author must have meant: wherever the tools differ,
    the reading that lets the pattern match is taken.
    """
    if dialect in REGEX_DIALECTS:
        # These tools split at every comma, and strip only the two ends of the list.
        texts = list(question.raw) if question.numeric else ",".join(question.raw).split(",")
        texts[0] = texts[0].lstrip()
        texts[-1] = texts[-1].rstrip()
    else:
        texts = question.patterns
    return [_glob(text, question, dialect) for text in texts]


def _glob(text: str, question: WrittenQuestion, dialect: Dialect | None) -> str:
    if question.numeric:
        text = _with_capture_marks(text, dialect)
    anchored = _is_anchored_by_name(text, question, dialect)
    if dialect != "hts" and "*" not in text:
        # Such a pattern matches anywhere, but Merlin seeks a final number at the label's end.
        at_end = dialect != "nnmnkwii" and CAPTURES.get(text[-1:]) == "whole"
        text = f"*{text}" if at_end else f"*{text}*"
    if anchored:
        text = text.lstrip("*")
    text = re.sub(r"\*+", STAR, text)
    return text if dialect == "nnmnkwii" else text.replace("?", ANY)


def _with_capture_marks(text: str, dialect: Dialect | None) -> str:
    text = text.replace(_NOTE_REGEX, RUNS["note"].capture)
    for mark, form in CAPTURES.items():
        if dialect != "merlin" or form in MERLIN_FORMS:
            text = text.replace(RUNS[form].capture, mark)
    return text


def _is_anchored_by_name(text: str, question: WrittenQuestion, dialect: Dialect | None) -> bool:
    """Merlin and nnmnkwii match a question whose name holds `LL-` at the label's start only."""
    if question.numeric or "LL-" not in question.name:
        return False
    if dialect is None:
        # The author meant that if the pattern opens with a phone, as `aa^` does.
        return "*" not in text and text[:1].isalnum()
    return dialect in REGEX_DIALECTS


def has_capture(glob: str) -> bool:
    """Whether the glob reads a number."""
    return not CAPTURES.keys().isdisjoint(glob)


def glob_text(glob: str) -> str:
    """The glob with ordinary wildcards, for a message."""
    wildcards = {STAR: "*", ANY: "?", **_CAPTURE_REGEXES}
    return glob.translate(str.maketrans(wildcards))


def regex(glob: str) -> str:
    """A regular expression for `re.search`. Its first group is the number, if there is one."""
    first, *later = map(_piece_regex, glob.strip(STAR).split(STAR))
    parts = [r"\A"] if not glob.startswith(STAR) else []
    parts.append(first)
    if later and not has_capture(glob):
        # The leftmost place for each piece is as good as any, and trying others could take years.
        parts += [f"(?>.*?{piece})" for piece in later[:-1]]
        parts.append(f".*{later[-1]}")
    else:
        parts += [f".*{piece}" for piece in later]
    if not glob.endswith(STAR):
        parts.append(r"\Z")
    return "".join(parts)


def _piece_regex(piece: str) -> str:
    """The regular expression for a stretch of a glob between two stars."""
    text = "".join(
        "." if character == ANY else _CAPTURE_REGEXES.get(character) or re.escape(character)
        for character in piece
    )
    return text.replace(RUNS["note"].capture, _NOTE_REGEX)
