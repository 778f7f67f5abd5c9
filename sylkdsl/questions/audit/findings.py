"""What an audit reports."""

from typing import NamedTuple

from sylkdsl.questions.dialects import Written

SEVERITIES = {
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
"""In order of rank."""


class Finding(NamedTuple):
    code: str
    question: str
    line: int
    message: str

    @property
    def severity(self) -> str:
        return SEVERITIES[self.code]

    @property
    def rank(self) -> tuple[int, int]:
        return list(SEVERITIES).index(self.code), self.line


def finding(code: str, question: Written, message: str) -> Finding:
    return Finding(code, question.name, question.line, message)
