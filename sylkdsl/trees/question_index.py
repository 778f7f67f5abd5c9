"""Questions flattened into the arrays that `kernels.split_nodes` reads.

Each value of each column has a *bin*, in which the kernel sums a node's rows.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sylkdsl.support.arrays import Ints
from sylkdsl.trees.forest import NONE, TreeQuestion
from sylkdsl.trees.schema import ABSENT, Codes
from sylkdsl.trees.statistics import Statistics

type Hashes = NDArray[np.uint64]


class QuestionIndex(NamedTuple):
    """Questions about one column each, grouped by column and flattened into arrays.

    Each `first_` array has one entry more than it has items, so item i ends where i + 1 starts.
    """

    first_bins: Ints
    """Each column's bin for ABSENT, which the bins of its values follow."""
    first_questions: Ints
    """Each column's first question."""
    first_members: Ints
    """Where each question's bins start in `members`."""
    members: Ints
    """The bins that answer yes, question by question."""
    hash_keys: Hashes
    """A random number for each bin. Their exclusive or identifies a set of bins."""


def index_questions(
    statistics: Statistics, questions: Sequence[TreeQuestion]
) -> tuple[Codes, QuestionIndex, Ints]:
    """Put the contexts and the questions into the form that the kernel takes.

    The kernel knows only questions about one column, so a compound question gets a new column that
    holds its answers. Returns the contexts with those columns, the index, and the place in
    `questions` of each question of the index, followed by NONE for the kernel's -1.
    """
    schema = statistics.schema
    codes = statistics.contexts
    sizes = [len(column.values) for column in schema.columns]
    # For each column: its questions' numbers, each with the codes that answer yes.
    by_column: list[list[tuple[int, list[int]]]] = [[] for _ in schema.columns]
    answer_columns = []
    for number, question in enumerate(questions):
        if len(question.conditions) == 1:
            at, values = question.conditions[0]
            by_column[at].append((number, sorted(schema.columns[at].codes_of(values))))
        else:
            columns = [at for at, _ in question.conditions]
            answerable = codes[:, columns].min(axis=1) > ABSENT
            answers = np.where(answerable, question.answers(schema, codes), ABSENT)
            answer_columns.append(answers.astype(np.int32))
            by_column.append([(number, [1])])
            sizes.append(2)
    if answer_columns:
        codes = np.column_stack([codes, *answer_columns])

    first_bins = np.cumsum([0, *(size + 1 for size in sizes)])
    numbers = []
    yes_bins = []
    for first_bin, column_questions in zip(first_bins[:-1].tolist(), by_column, strict=True):
        for number, yes_codes in column_questions:
            numbers.append(number)
            yes_bins.append([first_bin + 1 + code for code in yes_codes])
    index = QuestionIndex(
        first_bins=first_bins,
        first_questions=np.cumsum([0, *map(len, by_column)]),
        first_members=np.cumsum([0, *map(len, yes_bins)]),
        members=np.array([*chain.from_iterable(yes_bins)], np.intp),
        hash_keys=np.random.default_rng(0).integers(1, 2**64, first_bins[-1], np.uint64),
    )
    return np.ascontiguousarray(codes), index, np.array([*numbers, NONE])
