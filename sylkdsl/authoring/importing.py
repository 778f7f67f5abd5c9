"""A spec from another tool's file."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from sylkdsl.authoring import feature_table
from sylkdsl.authoring.question_spec import SpecWriter
from sylkdsl.authoring.spec_writing import phone_lines, phone_set
from sylkdsl.compiler.loader import check_text
from sylkdsl.questions.audit.findings import Finding
from sylkdsl.questions.audit.interpretation import Interpretation
from sylkdsl.questions.audit.layout import known_layouts
from sylkdsl.questions.audit.pipeline import findings_of, interpretation_of
from sylkdsl.questions.question_file import MAX_BYTES, has_questions, read_questions
from sylkdsl.questions.toolkits import mfa, sphinx
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text


class Imported(NamedTuple):
    text: str
    findings: list[Finding]
    """The faults of a question file. Where there is one, the spec asks what was meant."""


def import_spec(
    file: str | Path,
    labels: str | Path | None = None,
    inventory: str | None = None,
    phones: Sequence[str] | None = None,
    note: Callable[[str], None] = warnings.warn,
) -> Imported:
    path = Path(file)
    text, findings = read_text(path, MAX_BYTES), []
    is_groups = path.suffix.lower() in (".yaml", ".yml")
    is_table = not is_groups and not has_questions(text) and feature_table.is_table(text)
    if (inventory or phones) and not is_table:
        raise SylkError(f"{path} is no feature table, so it has no inventory or rows to choose")
    if labels and not has_questions(text):
        raise SylkError(f"{path} has no `QS` lines, so it has no use for sample labels")
    if is_groups:
        body = _groups(mfa.read_mfa(text, path))
    elif not is_table:
        if has_questions(text):
            interpretation = interpretation_of(read_questions(path), labels, note)
        else:
            interpretation = Interpretation(
                sphinx.read_sphinx(text, path, note), known_layouts()[0], sampled=False
            )
        writer = SpecWriter(interpretation)
        body = writer.lines()
        findings = sorted(
            [*findings_of(interpretation), *writer.findings], key=lambda each: each.rank
        )
    else:
        body = feature_table.spec_lines(text, path, inventory, phones, note)
    spec = re.sub(
        r"\n{3,}", "\n\n", "\n".join([f"# Imported from {' '.join(path.name.split())}.", "", *body])
    )
    checked = check_text(spec := f"{spec.strip()}\n")
    for error in (each for each in checked.diagnostics if each.severity == "error"):
        raise SylkError(f"{path} makes no spec: {error.message} (`{error.span.text:.40}`)")
    return Imported(spec, findings)


def _groups(groups: list[list[str]]) -> list[str]:
    counts = Counter(phone for group in groups for phone in dict.fromkeys(group))
    for phone in (phone for phone, count in counts.items() if count > 1):
        raise SylkError(f"the phone `{phone}` is in two groups")
    return [*phone_lines(counts), "", *(f"group {phone_set(g)}" for g in groups if len(g) > 1)]
