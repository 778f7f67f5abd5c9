"""Writing trees for Kaldi or HTK, or as a table."""

from collections.abc import Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from sylkdsl.corpus.tables import csv_text
from sylkdsl.questions.toolkits.hed import MAX_LISTED_MODELS
from sylkdsl.support.errors import SylkError, require_choice
from sylkdsl.support.messages import advice
from sylkdsl.support.outputs import OutputFile, OutputFolder
from sylkdsl.trees.forest import NONE, Forest
from sylkdsl.trees.schema import EDGE, STATE
from sylkdsl.trees.settings import CONTEXTS, PHONES
from sylkdsl.trees.statistics import Statistics
from sylkdsl.trees.toolkits.htk import TiedContext, htk_files
from sylkdsl.trees.toolkits.kaldi import numbered_as, table_near, tree_text

type ExportTarget = Literal["kaldi", "htk", "table"]

_KALDI_TREE_NAME = "tree"
"""What Kaldi calls a tree, in a folder that also has its `phones.txt`."""


def export_trees(
    forest: Forest,
    to: ExportTarget,
    path: str | Path,
    contexts: Statistics | None = None,
    *,
    phones: str | Path | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Write a Kaldi tree, a folder of HTK's files, or a CSV table. Return notes for the user.

    HTK's files and the table list every context, or only those that `contexts` has. A Kaldi tree is
    numbered as in `phones`, or in the `phones.txt` beside a file called `tree`, or else as its
    statistics were. Without `overwrite`, only an unchanged export is replaced. Raises SylkError if
    the format cannot express the trees.
    """
    require_choice("what trees are exported to", to, get_args(ExportTarget.__value__))
    path = Path(path)
    if to == "kaldi":
        if contexts:
            raise SylkError("a Kaldi tree answers for every context, so none can be chosen")
        if path.is_dir():
            path /= _KALDI_TREE_NAME
        return _export_to_kaldi(forest, path, phones, overwrite)
    if phones:
        raise SylkError("only a Kaldi tree has numbers for its phones, and needs their table")

    if contexts:
        forest, contexts = forest.in_common_schema(contexts)
        listed = _seen_contexts(contexts)
    else:
        listed = _every_context(forest)
    tied: list[TiedContext] = list(zip(listed, forest.tied(listed), strict=True))
    if to == "table":
        header = ["context", *(f"state_{state}" for state in forest.schema.columns[STATE].values)]
        rows = ([forest.schema.written(values), *leaves] for values, leaves in tied)
        OutputFile(path, "table of contexts", overwrite=overwrite).write(csv_text(header, rows))
        return []
    files, notes = htk_files(forest, tied)
    return notes + OutputFolder(path, "tied models", overwrite=overwrite).write_set(files)


def _export_to_kaldi(
    forest: Forest, path: Path, phones: str | Path | None, overwrite: bool
) -> list[str]:
    output = OutputFile(path, "Kaldi tree", overwrite=overwrite)
    schema = forest.schema
    table = Path(phones) if phones else None
    if table is None and path.stem == _KALDI_TREE_NAME and not schema.has_only_numbers:
        table = table_near(path)
    if table:
        output.write(tree_text(forest, numbered_as(table, forest)))
        return [] if phones else [f"the phones are numbered as in {table}"]
    output.write(tree_text(forest, schema.phones))
    if schema.is_from_kaldi:
        return []
    if schema.label:
        # This flag belongs to a command for the user to run, so the library names it too.
        numbering = f"as in the phones.txt of `sylk compile --alphabet {schema.alphabet}`"
    else:
        numbering = f"from 1 in the order {' '.join(schema.phones[1:])}"
    return [
        advice(t"the phones are numbered {numbering}. For a recipe's own numbers, add {PHONES}")
    ]


def _seen_contexts(statistics: Statistics) -> list[tuple[str, ...]]:
    # The extra value at the end of each column is the one that ABSENT selects.
    columns = [(*column.values, EDGE) for column in statistics.schema.columns[1:]]
    rows = np.unique(statistics.contexts[:, 1:], axis=0).tolist()
    return [tuple(values[code] for values, code in zip(columns, row, strict=True)) for row in rows]


def _every_context(forest: Forest) -> list[tuple[str, ...]]:
    """Return the context-independent phones, and then every combination of the other values."""
    columns = forest.schema.columns[1:]
    phones = [forest.schema.phones[at] for at in np.flatnonzero(forest.roots[:, 0] != NONE)]
    centres = [phone for phone in phones if phone not in forest.independent]
    neighbours = [*phones, EDGE] if forest.edges else phones
    choices: list[Sequence[str]] = []
    for column in columns:
        if column.offset is None:
            choices.append(column.values)
        elif column.offset == 0:
            choices.append(centres)
        else:
            choices.append(neighbours)
    count = prod(map(len, choices))
    if count > MAX_LISTED_MODELS:
        raise SylkError(advice(t"there are {count:,} contexts. Choose some with {CONTEXTS}"))
    independent = [
        tuple(phone if column.offset == 0 else EDGE for column in columns)
        for phone in forest.independent
    ]
    return [*independent, *product(*choices)]
