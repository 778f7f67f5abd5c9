"""An audit's findings as terminal text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from sylkdsl.questions.audit.findings import Finding
from sylkdsl.support.wording import counted, in_prose

_FEW = 6


def finding_lines(findings: Sequence[Finding], file: Path, every: bool) -> Iterator[str]:
    for code, run in groupby(findings, lambda each: each.code):
        alike = list(run)
        yield f"{alike[0].severity}[{code}]"
        # One finding of each wording comes first, so that a repeated one cannot hide the rest.
        wordings = {each.message: each for each in alike[::-1]}
        shown = alike if every else sorted(wordings.values(), key=lambda e: e.line)[:_FEW]
        yield from (f"  {file.name}:{e.line}: {e.question}: {e.message}" for e in shown)
        if rest := [each.question for each in alike if not every and each not in shown]:
            yield f"  also {in_prose(rest, most=4)}"
    counts = Counter(each.severity for each in findings)
    yield in_prose([counted(count, kind) for kind, count in counts.items()]) or "no findings"
