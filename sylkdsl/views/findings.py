"""An audit's findings as terminal text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from sylkdsl.questions.audit.findings import Finding
from sylkdsl.support.wording import counted, in_prose

# For the findings of one code. Both are judgements, not measured.
_MAX_SHOWN = 6
_MAX_OTHERS_NAMED = 4


def finding_lines(findings: Sequence[Finding], file: Path, every: bool) -> Iterator[str]:
    """Yield each run of findings with one code under a heading, and last their count by severity.

    Unless `every` is set, a few of each code are shown in full, and the rest only named or counted.
    """
    for code, run in groupby(findings, lambda finding: finding.code):
        alike = list(run)
        yield f"{alike[0].severity}[{code}]"
        shown = alike if every else _varied_sample(alike)
        for finding in shown:
            yield f"  {file.name}:{finding.line}: {finding.question}: {finding.message}"
        if not every:
            others = [finding.question for finding in alike if finding not in shown]
            if others:
                yield f"  also {in_prose(others, most=_MAX_OTHERS_NAMED)}"
    counts = Counter(finding.severity for finding in findings)
    totals = [counted(count, severity) for severity, count in counts.items()]
    yield in_prose(totals) or "no findings"


def _varied_sample(findings: list[Finding]) -> list[Finding]:
    """Take only the first finding with each message, so that a repeated one cannot hide others."""
    first_by_message = {finding.message: finding for finding in reversed(findings)}
    return sorted(first_by_message.values(), key=lambda finding: finding.line)[:_MAX_SHOWN]
