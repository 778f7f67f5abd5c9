"""The files in which statistics and trees are kept."""

from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, evolve, frozen

from sylkdsl.acoustics import version_1
from sylkdsl.acoustics.front_end import FrontEnd
from sylkdsl.spec.topics import notation_of
from sylkdsl.support.archive import Archive, Kind, reading, writing
from sylkdsl.support.arrays import Floats
from sylkdsl.support.decoding import converted, require
from sylkdsl.support.outputs import OutputFile
from sylkdsl.trees.forest import NONE, Forest, TreeQuestion
from sylkdsl.trees.schema import ABSENT, STATE, ContextSchema
from sylkdsl.trees.statistics import Statistics

STATISTICS = Kind("statistics", 2, "sylk tree accumulate")
TREES = Kind("trees", 2, "sylk tree build")
_MAX_OFFSET = 1_000
"""A file with a neighbour further from the centre is taken to be damaged. It is a judgement."""
_TREE_ARRAYS = "roots", "asked", "following", "gains", "counts", "moments"


@frozen
class _StoredStatistics:
    """The keys of a file's JSON, where the schema is `scheme` and an array is its entry's name."""

    scheme: ContextSchema
    contexts: str
    moments: str


@frozen
class _StoredTrees:
    """The same for trees. The other keys are the fields of `Forest`."""

    scheme: ContextSchema
    questions: list[TreeQuestion]
    roots: str
    asked: str
    following: str
    gains: str
    counts: str
    moments: str
    gain: float
    independent: tuple[str, ...]
    edges: bool


def save_statistics(statistics: Statistics, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a file that `load_statistics` reads.

    Without `overwrite`, an existing file is replaced only if it is unchanged statistics.
    """
    with writing(OutputFile(path, STATISTICS.name, overwrite=overwrite), STATISTICS) as archive:
        archive.data = {
            "scheme": _schema_json(statistics.schema),
            "contexts": archive.put(statistics.contexts),
            "moments": archive.put(statistics.moments),
        }


def load_own_statistics(path: Path) -> Statistics:
    """Read what `save_statistics` wrote. Raises SylkError for a damaged file or another kind."""
    with reading(path, STATISTICS) as archive:
        stored = converted(archive.data, _StoredStatistics)
        schema = _checked_schema(stored.scheme, archive, path)
        sizes = [len(column.values) for column in schema.columns]
        moments = _checked_moments(archive, stored.moments, schema)
        contexts = archive.get(stored.contexts, "i", len(moments), len(sizes))
        # The compiled loops check no bounds.
        require(contexts.min() >= ABSENT and (contexts < sizes).all(), "contexts")
        require(contexts[:, [STATE, schema.centre]].min() > ABSENT, "contexts")
        require(moments[:, 0].min() > 0, "counts")
        return Statistics(schema, np.ascontiguousarray(contexts, np.int32), moments)


def save_trees(forest: Forest, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a file for `load_trees`. Without `overwrite`, only an unchanged one is replaced."""
    with writing(OutputFile(path, TREES.name, overwrite=overwrite), TREES) as archive:
        archive.data = {
            "scheme": _schema_json(forest.schema),
            "questions": [_stored_question(question) for question in forest.questions],
            **{name: archive.put(getattr(forest, name)) for name in _TREE_ARRAYS},
            "gain": forest.gain,
            "independent": forest.independent,
            "edges": forest.edges,
        }


def load_trees(path: str | Path) -> Forest:
    """Read what `save_trees` wrote. Raises SylkError for a damaged file or another kind."""
    path = Path(path)
    with reading(path, TREES) as archive:
        stored = converted(archive.data, _StoredTrees)
        schema = _checked_schema(stored.scheme, archive, path)
        for question in stored.questions:
            columns = [at for at, _ in question.conditions]
            require(columns and all(0 <= at < len(schema.columns) for at in columns), "questions")
        roots = archive.get(stored.roots, "i", len(schema.phones), schema.states)
        asked = archive.get(stored.asked, "i", None)
        moments = _checked_moments(archive, stored.moments, schema)
        forest = Forest(
            schema=schema,
            questions=[_with_notation(question) for question in stored.questions],
            roots=roots,
            asked=asked,
            following=archive.get(stored.following, "i", len(asked)),
            gains=archive.get(stored.gains, "f", len(asked)),
            counts=archive.get(stored.counts, "f", len(asked)),
            moments=moments,
            gain=stored.gain,
            independent=stored.independent,
            edges=stored.edges,
        )
        _check_forest(forest)
        return forest


def _check_forest(forest: Forest) -> None:
    """Require that the arrays make up trees, in which every look-up ends at a leaf."""
    is_split = forest.asked != NONE
    nodes = np.arange(len(forest.asked))
    roots = np.unique(forest.roots[forest.roots != NONE])
    yes_children = forest.following[is_split]
    # Each node is a root or the child of just one node, which comes before it.
    reached = np.sort(np.concatenate([roots, yes_children, yes_children + 1]))
    require(np.array_equal(reached, nodes) and (yes_children > nodes[is_split]).all(), "nodes")
    require(forest.asked.min() >= NONE and forest.asked.max() < len(forest.questions), "nodes")
    leaves = np.unique(forest.following[~is_split])
    require(np.array_equal(leaves, np.arange(forest.leaves)), "leaves")
    require((forest.gains[is_split] > 0).all() and forest.moments[:, 0].sum() > 0, "counts")
    require(set(forest.independent) <= set(forest.schema.phones), "phones")
    require(np.isfinite(forest.gain), "gains")


def _schema_json(schema: ContextSchema) -> dict[str, Any]:
    fields = asdict(schema, recurse=False)
    fields["columns"] = [asdict(column) for column in schema.columns]
    fields["front_end"] = asdict(schema.front_end) if schema.front_end else None
    return fields


def _checked_schema(schema: ContextSchema, archive: Archive, path: Path) -> ContextSchema:
    """Check a stored schema, and supply the front end that version 1 did not store."""
    if archive.data["version"] == 1 and schema.features == version_1.CORPUS_FEATURES:
        schema = evolve(schema, front_end=converted(version_1.FRONT_END, FrontEnd))
    if schema.front_end:
        schema.front_end.require_supported(str(path))
    columns = schema.columns
    require(any(column.offset == 0 for column in columns), "columns")
    require(schema.centre != STATE and len(schema.delimiters) == len(columns), "columns")
    require(columns[STATE].offset is None and all(schema.delimiters[1:-1]), "columns")
    for column in columns:
        require(len(column.index) == len(column.values) and all(column.values), "values")
    for column in columns:
        require(column.offset is None or column.values == schema.phones, "phones")
    require(all(abs(column.offset or 0) <= _MAX_OFFSET for column in columns), "columns")
    for matrix in schema.transitions.values():
        require({len(row) for row in matrix} == {len(matrix)}, "states")
    require(schema.outcomes or 0 < schema.floor < np.inf, "variances")
    return schema


def _checked_moments(archive: Archive, entry: str, schema: ContextSchema) -> Floats:
    if schema.outcomes:
        moments = archive.get(entry, "f", None, 1 + len(schema.outcomes))
        counts = moments
    else:
        moments = archive.get(entry, "f", None, None)
        width = moments.shape[1]
        require(width % 2 == 1 and width > 1, "moments")
        counts = moments[:, 0]
    require(counts.min() >= 0, "counts")
    return np.ascontiguousarray(moments, float)


def _stored_question(question: TreeQuestion) -> list[object]:
    """The notation is left out where the topic implies it, as it always is in version 1."""
    conditions = [[at, sorted(values)] for at, values in question.conditions]
    if question.notation == notation_of(question.topic):
        return [question.topic, conditions]
    return [question.topic, conditions, question.notation]


def _with_notation(stored: TreeQuestion) -> TreeQuestion:
    return stored if stored.notation else TreeQuestion.from_topic(stored.topic, stored.conditions)
