"""Auditing a question file, and running one over label files."""

import warnings
from collections import Counter
from collections.abc import Sequence
from os.path import abspath, commonpath
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

lazy import numpy as np

from sylkdsl.questions.audit.findings import Finding
from sylkdsl.questions.dialects import DIALECTS, Dialect, Written
from sylkdsl.questions.label_files import Level, read_labels
from sylkdsl.questions.question_file import read_questions, unreadable_lines
from sylkdsl.support.errors import Note, SylkError, require_choice
from sylkdsl.support.outputs import OutputFile, OutputFolder
from sylkdsl.support.wording import counted
lazy from sylkdsl.compiler.loader import SpecSource, load

if TYPE_CHECKING:
    from sylkdsl.questions.audit.interpretation import Interpretation
    from sylkdsl.questions.matching import Matrix

ANSWERS = "answers"
"""The kind of output."""


class Answers(NamedTuple):
    matrix: Matrix
    """Labels × questions."""
    names: list[str]
    rows: dict[Path, slice]
    """Each label file's."""
    dialect: Dialect

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """To one `.npy` file, or to a folder with one for each label file.

        Without `overwrite`, only unchanged answers are replaced.
        """
        path = Path(path)
        if path.suffix and not path.is_dir():
            with OutputFile(path, ANSWERS, overwrite=overwrite).open() as stream:
                np.save(stream, self.matrix)
            return
        sources = [Path(abspath(source)) for source in self.rows]  # noqa: PTH100 - links stay
        root = commonpath([source.parent for source in sources])
        targets = [path / source.relative_to(root).with_suffix(".npy") for source in sources]
        if len(set(targets)) < len(targets):
            raise SylkError("two label files differ only in their suffix, so their answers clash")
        folder = OutputFolder(path, ANSWERS, overwrite=overwrite)
        folder.require_free(targets)
        for target, rows in zip(targets, self.rows.values(), strict=True):
            with folder.open(target) as stream:
                np.save(stream, self.matrix[rows])


def match(
    hed: str | Path,
    labels: str | Path | Sequence[str | Path],
    dialect: Dialect | None = None,
    level: Level = "phone",
    note: Note = warnings.warn,
) -> Answers:
    """Without a dialect, a file is HTS's if HHEd could use all of it, and else nnmnkwii's."""
    from sylkdsl.questions.matching import QuestionMatcher

    questions = read_questions(Path(hed))
    for_hhed = all("*" in p and not each.numeric for each in questions for p in each.patterns)
    dialect = dialect or ("hts" if for_hhed else "nnmnkwii")
    require_choice("the dialect", dialect, DIALECTS)
    matcher = QuestionMatcher(questions, dialect)
    if left_out := len(questions) - len(matcher.questions):
        note(f"HHEd has no `CQS`, so {counted(left_out, 'question')} got no column")
    texts, rows = list[str](), {}
    for path, found in read_labels(labels, level, note, as_htk=dialect == "hts"):
        if path in rows:
            raise SylkError(f"{path} is given twice")
        rows[path] = slice(len(texts), len(texts) + len(found))
        texts += found
    return Answers(matcher.match(texts), [each.name for each in matcher.questions], rows, dialect)


def interpretation_of(
    questions: Sequence[Written], labels: str | Path | None, note: Note
) -> Interpretation:
    from sylkdsl.questions.audit.interpretation import Interpretation, likeliest_layout
    from sylkdsl.questions.audit.layout import infer_layout

    if labels is None:
        layout = likeliest_layout(questions)
        note(f"the questions fit {layout.source}. If yours is another, show it with --labels")
        return Interpretation(questions, layout, sampled=False)
    texts = [label for _, found in read_labels(labels, "phone", note) for label in found]
    layout, misfits = infer_layout(texts, "this layout")
    if misfits:
        note(
            f"the layout of the rest does not fit {counted(len(misfits), 'label')}: "
            f"{misfits[0]:.60}"
        )
    return Interpretation(questions, layout)


def findings_of(interpretation: Interpretation) -> list[Finding]:
    from sylkdsl.questions.audit.classes import audit_classes
    from sylkdsl.questions.audit.patterns import audit_patterns

    return [*audit_patterns(interpretation), *audit_classes(interpretation)]


def audit(
    hed: str | Path,
    labels: str | Path | None = None,
    spec: SpecSource | None = None,
    alphabet: str | None = None,
    note: Note = warnings.warn,
) -> list[Finding]:
    """The worst first."""
    if alphabet and not spec:
        raise SylkError("an alphabet is one of a spec's, so it needs the spec too")
    interpretation = interpretation_of(read_questions(Path(hed)), labels, note)
    findings = [*findings_of(interpretation), *unreadable_lines(Path(hed))]
    if spec and interpretation.phones:
        from sylkdsl.corpus.transcripts import best_fit, candidate_alphabets
        from sylkdsl.questions.audit.classes import audit_against

        model = load(spec)
        spelling = best_fit(
            candidate_alphabets(model, alphabet), Counter(interpretation.phones), Path(hed)
        )
        findings += audit_against(interpretation, model, spelling)
    return sorted(findings, key=lambda each: each.rank)
