"""Writing trees for Kaldi or HTK, or as a table."""

from itertools import product
from math import prod
from pathlib import Path
from typing import Literal

import numpy as np

from sylkdsl.errors import SylkError
from sylkdsl.formats.files import locked, refuse_to_replace, write_file, write_together
from sylkdsl.formats.hed import MOST_LISTED_MODELS
from sylkdsl.formats.htk_trees import Tied, htk_files
from sylkdsl.formats.kaldi_trees import tree_text
from sylkdsl.formats.tables import csv_text
from sylkdsl.trees.forest import NONE, Forest
from sylkdsl.trees.scheme import EDGE
from sylkdsl.trees.statistics import Statistics

Target = Literal["kaldi", "htk", "table"]


def export_trees(
    forest: Forest,
    to: Target,
    path: str | Path,
    contexts: Statistics | None = None,
    *,
    overwrite: bool = False,
) -> list[str]:
    """Gives notes for the user. HTK's files and the table are of every context, or of those
    given."""
    path = Path(path)
    if to == "kaldi":
        write_file(path / "tree" if path.is_dir() else path, tree_text(forest))
        return []
    if contexts:
        forest, contexts = forest.able_to_read(contexts)
    listed = _seen(contexts) if contexts else _every_context(forest)
    tied: list[Tied] = list(zip(listed, forest.tied(listed), strict=True))
    if to == "table":
        header = ["context", *(f"state_{each}" for each in forest.scheme.columns[0].values)]
        rows = ([forest.scheme.written(values), *leaves] for values, leaves in tied)
        write_file(path, csv_text(header, rows))
        return []
    files, notes = htk_files(forest, tied)
    with locked(path):
        # The folder may well be the one that holds the untied models, under the same name.
        if not overwrite:
            refuse_to_replace(map(path.joinpath, files), [], None)
        write_together({path / name: text for name, text in files.items()})
    return notes


def _seen(statistics: Statistics) -> list[tuple[str, ...]]:
    values = [(*column.values, EDGE) for column in statistics.scheme.columns[1:]]
    rows = np.unique(statistics.contexts[:, 1:], axis=0).tolist()
    return [tuple(map(tuple.__getitem__, values, row, strict=False)) for row in rows]


def _every_context(forest: Forest) -> list[tuple[str, ...]]:
    scheme = forest.scheme
    phones = [p for p, row in zip(scheme.phones, forest.roots, strict=True) if row[0] != NONE]
    centres = [phone for phone in phones if phone not in forest.independent]
    neighbours = phones + [EDGE] * forest.edges
    choices = [
        column.values if column.offset is None else neighbours if column.offset else centres
        for column in scheme.columns[1:]
    ]
    if (count := prod(map(len, choices))) > MOST_LISTED_MODELS:
        raise SylkError(f"there are {count:,} contexts. Choose some with --contexts STATS")
    bare = [
        tuple(phone if column.offset == 0 else EDGE for column in scheme.columns[1:])
        for phone in forest.independent
    ]
    return [*bare, *product(*choices)]
