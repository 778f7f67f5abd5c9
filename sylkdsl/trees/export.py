"""Writing trees for Kaldi or HTK, or as a table."""

from itertools import product
from math import prod
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from sylkdsl.corpus.tables import csv_text
from sylkdsl.questions.toolkits.hed import MAX_LISTED_MODELS
from sylkdsl.support.errors import SylkError, require_choice
from sylkdsl.support.outputs import OutputFile, OutputFolder
from sylkdsl.trees.forest import NONE, Forest
from sylkdsl.trees.schema import EDGE
from sylkdsl.trees.statistics import Statistics
from sylkdsl.trees.toolkits.htk import Tied, htk_files
from sylkdsl.trees.toolkits.kaldi import numbered_as, table_near, tree_text

Target = Literal["kaldi", "htk", "table"]

_IN_A_RECIPE = "tree"
"""What Kaldi calls a tree, in a folder that also has its `phones.txt`."""


def export_trees(
    forest: Forest,
    to: Target,
    path: str | Path,
    contexts: Statistics | None = None,
    *,
    phones: str | Path | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Gives notes for the user. Without `overwrite`, only an unchanged export is replaced.

    HTK's files and the table are of every context, or of those given. A Kaldi tree is numbered as
    in `phones`, or in the `phones.txt` beside a file called `tree`, or else as its statistics were.
    """
    require_choice("what trees are exported to", to, get_args(Target))
    path = Path(path)
    if to == "kaldi":
        if contexts:
            raise SylkError("a Kaldi tree answers for every context, so none can be chosen")
        return _export_to_kaldi(
            forest, path / _IN_A_RECIPE if path.is_dir() else path, phones, overwrite
        )
    if phones:
        raise SylkError("only a Kaldi tree has numbers for its phones, and needs their table")
    if contexts:
        forest, contexts = forest.able_to_read(contexts)
    listed = _seen(contexts) if contexts else _every_context(forest)
    tied: list[Tied] = list(zip(listed, forest.tied(listed), strict=True))
    if to == "table":
        header = ["context", *(f"state_{each}" for each in forest.schema.columns[0].values)]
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
    if table is None and path.stem == _IN_A_RECIPE and not schema.has_only_numbers:
        table = table_near(path)
    if table:
        output.write(tree_text(forest, numbered_as(table, forest)))
        return [] if phones else [f"the phones are numbered as in {table}"]
    output.write(tree_text(forest, schema.phones))
    if schema.is_from_kaldi:
        return []
    if schema.label:
        numbering = f"as in the phones.txt of `sylk compile --alphabet {schema.alphabet}`"
    else:
        numbering = f"from 1 in the order {' '.join(schema.phones[1:])}"
    return [f"the phones are numbered {numbering}. For a recipe's own numbers, add --phones"]


def _seen(statistics: Statistics) -> list[tuple[str, ...]]:
    values = [(*column.values, EDGE) for column in statistics.schema.columns[1:]]
    rows = np.unique(statistics.contexts[:, 1:], axis=0).tolist()
    return [tuple(map(tuple.__getitem__, values, row, strict=False)) for row in rows]


def _every_context(forest: Forest) -> list[tuple[str, ...]]:
    schema = forest.schema
    phones = [p for p, row in zip(schema.phones, forest.roots, strict=True) if row[0] != NONE]
    centres = [phone for phone in phones if phone not in forest.independent]
    neighbours = phones + [EDGE] * forest.edges
    choices = [
        column.values if column.offset is None else neighbours if column.offset else centres
        for column in schema.columns[1:]
    ]
    if (count := prod(map(len, choices))) > MAX_LISTED_MODELS:
        raise SylkError(f"there are {count:,} contexts. Choose some with --contexts STATS")
    bare = [
        tuple(phone if column.offset == 0 else EDGE for column in schema.columns[1:])
        for phone in forest.independent
    ]
    return [*bare, *product(*choices)]
