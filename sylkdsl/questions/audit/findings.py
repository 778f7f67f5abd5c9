"""What an audit reports."""

from typing import NamedTuple

from sylkdsl.questions.dialects import WrittenQuestion

SEVERITIES = frozendict(
    {
        "never-matches": "fault",
        "wrong-field": "fault",
        "contradiction": "fault",
        "incomplete-class": "fault",
        "position-mismatch": "fault",
        "stray-space": "fault",
        "duplicate-name": "fault",
        "unknown-phone": "doubt",
        "duplicate-set": "doubt",
        "unseparated-phones": "doubt",
        "near-natural": "doubt",
        "stray-member": "doubt",
        "left-out": "doubt",
        "dialect": "note",
        "repeated-pattern": "note",
    }
)
"""The severity of each code, from the worst. docs/questions.md explains every code."""


class Finding(NamedTuple):
    """One thing that is wrong or doubtful in a question file."""

    code: str
    """A key of `SEVERITIES`."""
    question: str
    """The question's name. It is empty if the finding is about a kind of line."""
    line: int
    message: str

    @property
    def severity(self) -> str:
        """One of `fault`, `doubt` and `note`."""
        return SEVERITIES[self.code]

    @property
    def rank(self) -> tuple[int, int]:
        """A key that sorts the worst codes first, and then by line."""
        return list(SEVERITIES).index(self.code), self.line


def finding(code: str, question: WrittenQuestion, message: str) -> Finding:
    """A finding that bears the question's name and line."""
    return Finding(code, question.name, question.line, message)
