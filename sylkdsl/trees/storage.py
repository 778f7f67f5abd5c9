"""The files in which statistics and trees are kept."""

from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, evolve, frozen

from sylkdsl.acoustics import version_1
from sylkdsl.acoustics.front_end import FrontEnd
from sylkdsl.support.archive import Archive, Kind, reading, writing
from sylkdsl.support.arrays import Floats
from sylkdsl.support.decoding import converted, require
from sylkdsl.support.outputs import OutputFile
from sylkdsl.trees.forest import NONE, Forest, TreeQuestion
from sylkdsl.trees.schema import ABSENT, STATE, ContextSchema
from sylkdsl.trees.statistics import Statistics

STATISTICS = Kind("statistics", 2, "sylk tree accumulate")
TREES = Kind("trees", 2, "sylk tree build")
_FURTHEST = 1_000
_TREE_ARRAYS = "roots", "asked", "following", "gains", "counts", "moments"


@frozen
class _StoredStatistics:
    """An array stands as the name of its entry."""

    scheme: ContextSchema
    contexts: str
    moments: str


@frozen
class _StoredTrees:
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
    """Without `overwrite`, only unchanged statistics are replaced."""
    with writing(OutputFile(path, STATISTICS.name, overwrite=overwrite), STATISTICS) as archive:
        archive.data = {
            "scheme": _scheme_json(statistics.schema),
            "contexts": archive.put(statistics.contexts),
            "moments": archive.put(statistics.moments),
        }


def load_own_statistics(path: Path) -> Statistics:
    with reading(path, STATISTICS) as archive:
        stored = converted(archive.data, _StoredStatistics)
        schema = _scheme(stored.scheme, archive, path)
        sizes = [len(column.values) for column in schema.columns]
        moments = _moments(archive, stored.moments, schema)
        contexts = archive.get(stored.contexts, "i", len(moments), len(sizes))
        # The compiled loops check no bounds.
        require(contexts.min() >= ABSENT and (contexts < sizes).all(), "contexts")
        require(contexts[:, [0, schema.centre]].min() > ABSENT, "contexts")
        require(moments[:, 0].min() > 0, "counts")
        return Statistics(schema, np.ascontiguousarray(contexts, np.int32), moments)


def save_trees(forest: Forest, path: str | Path, *, overwrite: bool = False) -> None:
    """Without `overwrite`, only unchanged trees are replaced."""
    with writing(OutputFile(path, TREES.name, overwrite=overwrite), TREES) as archive:
        archive.data = {
            "scheme": _scheme_json(forest.schema),
            "questions": [
                [topic, [[at, sorted(values)] for at, values in conditions]]
                for topic, conditions in forest.questions
            ],
            **{name: archive.put(getattr(forest, name)) for name in _TREE_ARRAYS},
            **{name: getattr(forest, name) for name in ("gain", "independent", "edges")},
        }


def load_trees(path: str | Path) -> Forest:
    with reading(Path(path), TREES) as archive:
        stored = converted(archive.data, _StoredTrees)
        schema = _scheme(stored.scheme, archive, Path(path))
        asks = stored.questions
        places = [[at for at, _ in ask.conditions] for ask in asks]
        require(
            all(p and min(p) >= 0 and max(p) < len(schema.columns) for p in places), "questions"
        )
        roots = archive.get(stored.roots, "i", len(schema.phones), schema.states)
        asked = archive.get(stored.asked, "i", None)
        moments = _moments(archive, stored.moments, schema)
        following = archive.get(stored.following, "i", len(asked))
        gains = archive.get(stored.gains, "f", len(asked))
        counts = archive.get(stored.counts, "f", len(asked))
        split, nodes = asked != NONE, np.arange(len(asked))
        children = np.concatenate([following[split], following[split] + 1])
        every = np.sort(np.concatenate([np.unique(roots[roots != NONE]), children]))
        require(np.array_equal(every, nodes) and (following > nodes)[split].all(), "nodes")
        require(asked.min() >= NONE and asked.max() < len(asks), "nodes")
        require(np.array_equal(np.unique(following[~split]), np.arange(len(moments))), "leaves")
        require((gains[split] > 0).all() and moments[:, 0].sum() > 0, "counts")
        require(set(stored.independent) <= set(schema.phones), "phones")
        require(np.isfinite(stored.gain), "gains")
        arrays = roots, asked, following, gains, counts, moments
        return Forest(schema, asks, *arrays, stored.gain, stored.independent, stored.edges)


def _scheme_json(schema: ContextSchema) -> dict[str, Any]:
    fields = asdict(schema, recurse=False)
    fields["columns"] = [asdict(column) for column in schema.columns]
    fields["front_end"] = asdict(schema.front_end) if schema.front_end else None
    return fields


def _scheme(schema: ContextSchema, archive: Archive, path: Path) -> ContextSchema:
    if archive.data["version"] == 1 and schema.features == version_1.CORPUS_FEATURES:
        schema = evolve(schema, front_end=converted(version_1.FRONT_END, FrontEnd))
    if schema.front_end:
        schema.front_end.require_supported(str(path))
    columns = schema.columns
    require(any(column.offset == 0 for column in columns), "columns")
    require(schema.centre and len(schema.delimiters) == len(columns), "columns")
    require(columns[STATE].offset is None and all(schema.delimiters[1:-1]), "columns")
    require(all(len(c.index) == len(c.values) and all(c.values) for c in columns), "values")
    require(all(c.offset is None or c.values == schema.phones for c in columns), "phones")
    require(all(abs(c.offset or 0) <= _FURTHEST for c in columns), "columns")
    matrices = schema.transitions.values()
    require(all({*map(len, matrix)} == {len(matrix)} for matrix in matrices), "states")
    require(schema.outcomes or 0 < schema.floor < np.inf, "variances")
    return schema


def _moments(archive: Archive, entry: str, schema: ContextSchema) -> Floats:
    width = 1 + len(schema.outcomes) if schema.outcomes else None
    moments = archive.get(entry, "f", None, width)
    require(width or (moments.shape[1] % 2 and moments.shape[1] > 1), "moments")
    require(moments[:, : width or 1].min() >= 0, "counts")
    return np.ascontiguousarray(moments, float)
