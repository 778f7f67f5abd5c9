"""A spec from another tool's file."""

import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sylkdsl.authoring import feature_table
from sylkdsl.authoring.question_spec import SpecWriter
from sylkdsl.authoring.spec_writing import phone_lines, phone_set, require_valid
from sylkdsl.questions.audit.findings import Finding
from sylkdsl.questions.audit.interpretation import Interpretation
from sylkdsl.questions.audit.layout import known_layouts
from sylkdsl.questions.audit.pipeline import findings_of, interpretation_of
from sylkdsl.questions.question_file import MAX_BYTES, has_questions, read_questions
from sylkdsl.questions.toolkits import mfa, sphinx
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.files import read_text


class Imported(NamedTuple):
    """The spec that another tool's file becomes."""

    text: str
    findings: list[Finding]
    """The faults of a question file. For a faulty question, the spec asks what was meant."""


def import_spec(
    file: str | Path,
    labels: str | Path | None = None,
    inventory: str | None = None,
    phones: Sequence[str] | None = None,
    note: Note = warnings.warn,
) -> Imported:
    """Turn a question file, a file of phone groups or a feature table into a valid spec.

    A `.yaml` or `.yml` file is read as MFA's phone groups, and one with `QS` lines as HTK's
    questions. Any other is read as a feature table if it looks like one, and else as Sphinx's
    questions. `labels` are sample labels, which show the layout of an HTK file's fields.
    `inventory` and `phones` choose rows of a feature table.

    Raises SylkError if an argument does not apply to this kind of file, or it makes no valid spec.
    """
    path = Path(file)
    text = read_text(path, MAX_BYTES)
    is_groups = path.suffix.lower() in (".yaml", ".yml")
    is_htk = has_questions(text)
    is_table = not is_groups and not is_htk and feature_table.is_table(text)
    if (inventory or phones) and not is_table:
        raise SylkError(f"{path} is no feature table, so it has no inventory or rows to choose")
    if labels and not is_htk:
        raise SylkError(f"{path} has no `QS` lines, so it has no use for sample labels")

    findings: list[Finding] = []
    if is_groups:
        body = _group_lines(mfa.read_mfa(text, path))
    elif is_table:
        body = feature_table.spec_lines(text, path, inventory, phones, note)
    elif is_htk:
        body, findings = _question_lines(interpretation_of(read_questions(path), labels, note))
    else:
        questions = sphinx.read_sphinx(text, path, note)
        interpretation = Interpretation(questions, known_layouts()[0], sampled=False)
        body, findings = _question_lines(interpretation)

    name_on_one_line = " ".join(path.name.split())
    spec = _joined([f"# Imported from {name_on_one_line}.", "", *body])
    require_valid(spec, path)
    return Imported(spec, findings)


def _question_lines(interpretation: Interpretation) -> tuple[list[str], list[Finding]]:
    writer = SpecWriter(interpretation)
    lines = writer.lines()
    findings = [*findings_of(interpretation), *writer.findings]
    return lines, sorted(findings, key=lambda finding: finding.rank)


def _group_lines(groups: list[list[str]]) -> list[str]:
    counts = Counter(phone for group in groups for phone in dict.fromkeys(group))
    if repeated := [phone for phone, count in counts.items() if count > 1]:
        raise SylkError(f"the phone `{repeated[0]}` is in two groups")
    declarations = [f"group {phone_set(group)}" for group in groups if len(group) > 1]
    return [*phone_lines(counts), "", *declarations]


def _joined(lines: list[str]) -> str:
    """Join lines into a text that has no two blank lines together, and none at its end."""
    kept = [line for previous, line in pairwise(["", *lines]) if line or previous]
    return "\n".join(kept).strip() + "\n"
