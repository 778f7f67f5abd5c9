"""What a pattern means to each tool.

A *glob* here always describes a whole label. Its wildcards are characters that no text holds, so
that a `?` which nnmnkwii reads literally can be told from one that HHEd reads as any byte.
"""

import re
from typing import Literal, NamedTuple

from sylkdsl.spec.questions import RUNS
from sylkdsl.support.htk_strings import unquoted

Dialect = Literal["hts", "merlin", "nnmnkwii"]
DIALECTS: tuple[Dialect, ...] = ("hts", "merlin", "nnmnkwii")

STAR, ANY = "\ufdd0", "\ufdd1"
CAPTURES = {chr(0xFDD2 + at): form for at, form in enumerate(RUNS) if RUNS[form].capture}
"""A number that a `CQS` reads, in each of its forms."""

_LONG_NOTE = "([A-Z][b]?[0-9]+)"
_MERLINS_FORMS = ("whole", "decimal")


class Written(NamedTuple):
    """A question as its file has it."""

    name: str
    raw: tuple[str, ...]
    """The patterns, with any spaces and quotes around them."""
    line: int
    numeric: bool = False

    @property
    def patterns(self) -> list[str]:
        """As HHEd reads them."""
        return [unquoted(each.strip()) for each in self.raw if each.strip()]


def globs(question: Written, dialect: Dialect | None) -> list[str]:
    """Without a dialect, what the author must have meant: the kinder reading of each detail."""
    if dialect in ("hts", None):
        texts = question.patterns
    else:
        texts = [*question.raw] if question.numeric else ",".join(question.raw).split(",")
        texts[0] = texts[0].lstrip()
        texts[-1] = texts[-1].rstrip()
    return [_glob(text, question, dialect) for text in texts]


def _glob(text: str, question: Written, dialect: Dialect | None) -> str:
    if question.numeric:
        text = text.replace(_LONG_NOTE, RUNS["note"].capture)
        for mark, form in CAPTURES.items():
            if dialect != "merlin" or form in _MERLINS_FORMS:
                text = text.replace(RUNS[form].capture, mark)
    if dialect != "hts" and "*" not in text:
        at_end = dialect != "nnmnkwii" and CAPTURES.get(text[-1:]) == "whole"
        text = f"*{text}{'' if at_end else '*'}"
        hatted = (
            not question.numeric and "LL-" in question.name and (dialect or text[1:2].isalnum())
        )
    else:
        hatted = (
            not question.numeric and "LL-" in question.name and dialect in ("merlin", "nnmnkwii")
        )
    text = re.sub(r"\*+", STAR, text.lstrip("*") if hatted else text)
    return text if dialect == "nnmnkwii" else text.replace("?", ANY)


def shown(glob: str) -> str:
    marks = {STAR: "*", ANY: "?"} | {mark: RUNS[form].capture for mark, form in CAPTURES.items()}
    return glob.translate(str.maketrans(marks))


def regex(glob: str) -> str:
    """For `re.search`."""
    marks = {ANY: "."} | {mark: RUNS[form].capture for mark, form in CAPTURES.items()}
    first, *others = (
        "".join(marks.get(c) or re.escape(c) for c in piece).replace(
            RUNS["note"].capture, _LONG_NOTE
        )
        for piece in glob.strip(STAR).split(STAR)
    )
    if CAPTURES.keys().isdisjoint(glob) and others:
        # The leftmost place for each piece is as good as any, and trying others could take years.
        others = [*(f"(?>.*?{piece})" for piece in others[:-1]), f".*{others[-1]}"]
    else:
        others = [f".*{piece}" for piece in others]
    return r"\A" * (glob[:1] != STAR) + "".join([first, *others]) + r"\Z" * (glob[-1:] != STAR)
