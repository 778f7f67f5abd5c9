"""Running a question file over label files."""

import warnings
from collections.abc import Sequence
from os.path import abspath, commonpath
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sylkdsl.questions.dialects import DIALECTS, Dialect, WrittenQuestion
from sylkdsl.questions.label_files import Level, read_labels
from sylkdsl.questions.matcher import AnswerMatrix, QuestionMatcher
from sylkdsl.questions.question_file import read_questions
from sylkdsl.support.errors import Note, SylkError, require_choice
from sylkdsl.support.outputs import OutputFile, OutputFolder
from sylkdsl.support.wording import counted

ANSWERS = "answers"
"""The kind of output, by which a later run knows the files that it may replace."""


class Answers(NamedTuple):
    """Every question's answer for every label of some files."""

    matrix: AnswerMatrix
    """Labels × questions: 0 or 1 for a `QS`, and the number for a `CQS`."""
    names: list[str]
    """The question of each column."""
    rows: dict[Path, slice]
    """The rows of each label file."""
    dialect: Dialect

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write one `.npy` file, or a folder with one for each label file.

        A path without a suffix is a folder. Without `overwrite`, only the unedited answers of an
        earlier run are replaced, and any other file in the way raises `SylkError`.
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
    """Answer the questions of the file `hed` for some label files, or folders of them.

    Without a dialect, the file is read as HTS's if HHEd could use all of it, and else as
    nnmnkwii's. Labels by state give a row for each phone or for each state, as `level` says.
    Raises `SylkError` if a file cannot be read, or is given twice.
    """
    questions = read_questions(Path(hed))
    if not dialect:
        dialect = "hts" if all(map(_suits_hhed, questions)) else "nnmnkwii"
    require_choice("the dialect", dialect, DIALECTS)
    matcher = QuestionMatcher(questions, dialect)
    if left_out := len(questions) - len(matcher.questions):
        note(f"HHEd has no `CQS`, so {counted(left_out, 'question')} got no column")
    all_labels: list[str] = []
    rows: dict[Path, slice] = {}
    for path, file_labels in read_labels(labels, level, note, as_htk=dialect == "hts"):
        if path in rows:
            raise SylkError(f"{path} is given twice")
        rows[path] = slice(len(all_labels), len(all_labels) + len(file_labels))
        all_labels += file_labels
    names = [question.name for question in matcher.questions]
    return Answers(matcher.match(all_labels), names, rows, dialect)


def _suits_hhed(question: WrittenQuestion) -> bool:
    return not question.numeric and all("*" in pattern for pattern in question.patterns)
