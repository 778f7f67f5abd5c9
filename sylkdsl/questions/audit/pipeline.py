"""The audit of a question file, from its path to its findings."""

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sylkdsl.questions.audit.classes import audit_against_spec, audit_classes
from sylkdsl.questions.audit.findings import Finding
from sylkdsl.questions.audit.interpretation import LABELS, Interpretation, likeliest_layout
from sylkdsl.questions.audit.layout import infer_layout
from sylkdsl.questions.audit.lines import audit_lines
from sylkdsl.questions.audit.patterns import audit_patterns
from sylkdsl.questions.dialects import WrittenQuestion
from sylkdsl.questions.label_files import read_labels
from sylkdsl.questions.question_file import read_questions
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.messages import advice
from sylkdsl.support.wording import counted
lazy from sylkdsl.compiler.loader import SpecSource, load
lazy from sylkdsl.corpus.transcripts import best_fit, candidate_alphabets


def audit(
    hed: str | Path,
    labels: str | Path | None = None,
    spec: SpecSource | None = None,
    alphabet: str | None = None,
    note: Note = warnings.warn,
) -> list[Finding]:
    """What is wrong with the question file `hed`, the worst first and then by line.

    `labels` is a label file or a folder of them, which shows the layout. With a `spec`, the file's
    classes are also compared with natural ones, in the named alphabet or else the best fitting.
    Raises `SylkError` if a file cannot be read, or if no layout can be found.
    """
    if alphabet and not spec:
        raise SylkError("an alphabet is one of a spec's, so it needs the spec too")
    path = Path(hed)
    interpretation = interpretation_of(read_questions(path), labels, note)
    findings = [*findings_of(interpretation), *audit_lines(path)]
    if spec and interpretation.phones:
        loaded = load(spec)
        phone_counts = Counter(sorted(interpretation.phones))
        spelling = best_fit(candidate_alphabets(loaded, alphabet), phone_counts, path)
        findings += audit_against_spec(interpretation, loaded, spelling)
    return sorted(findings, key=lambda finding: finding.rank)


def interpretation_of(
    questions: Sequence[WrittenQuestion], labels: str | Path | None, note: Note
) -> Interpretation:
    """What the questions ask, in the layout of some labels, or else in a well-known layout."""
    if labels is None:
        layout = likeliest_layout(questions)
        source = layout.source
        note(advice(t"the questions fit {source}. If yours is another, show it with {LABELS}"))
        return Interpretation(questions, layout, sampled=False)
    samples = [label for _, found in read_labels(labels, "phone", note) for label in found]
    layout, misfits = infer_layout(samples, "this layout")
    if misfits:
        count = counted(len(misfits), "label")
        note(f"the layout of the rest does not fit {count}: {misfits[0]:.60}")
    return Interpretation(questions, layout)


def findings_of(interpretation: Interpretation) -> list[Finding]:
    """The findings that need neither the file's text nor a spec. They are not sorted by rank."""
    return [*audit_patterns(interpretation), *audit_classes(interpretation)]
