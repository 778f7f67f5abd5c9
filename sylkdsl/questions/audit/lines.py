"""Lines of a question file that some tool stops at, or loses."""

import re
from collections.abc import Iterator
from pathlib import Path

from sylkdsl.questions.audit.findings import Finding
from sylkdsl.questions.question_file import MAX_BYTES
from sylkdsl.support.files import read_text
from sylkdsl.support.wording import counted

_AWKWARD_LINES = frozendict(
    {
        r"^#.{5}": "only nnmnkwii passes over a comment after `#`",
        r"^//.{4}": "only HTS passes over a comment after `//`",
        r"^(?:[ \t]+C?QS\s|C?QS[ \t]\s)": "Merlin and nnmnkwii need `QS` first, then one space",
        r"^C?QS\t": "nnmnkwii needs a space after `QS`, and not a tab",
        r"^C?QS\s[^}\n]*$": "Merlin and nnmnkwii need each question on one line",
        r"^[ \t]+$": "nnmnkwii stops at a line of spaces",
        r"^QS\s[^{\n]*\{.{1021}": "HTK reads 1,020 bytes of patterns, and HTS 2,048",
    }
)


def audit_lines(path: Path) -> Iterator[Finding]:
    """A finding at the first awkward line of each kind, which says how many there are."""
    text = read_text(path, MAX_BYTES)
    for pattern, message in _AWKWARD_LINES.items():
        found = list(re.finditer(pattern, text, re.MULTILINE))
        if found:
            line = text.count("\n", 0, found[0].start()) + 1
            yield Finding("dialect", "", line, f"{message} ({counted(len(found), 'line')})")
