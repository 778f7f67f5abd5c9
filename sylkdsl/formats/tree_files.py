"""The files in which statistics and trees are kept."""

from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, evolve, frozen

from sylkdsl.acoustics.front_end import FrontEnd
from sylkdsl.evidence.arrays import Floats
from sylkdsl.formats import version_1
from sylkdsl.formats.archive import Archive, Kind, reading, writing
from sylkdsl.formats.decoding import converted, require
from sylkdsl.formats.outputs import OutputFile
from sylkdsl.trees.forest import NONE, Ask, Forest
from sylkdsl.trees.scheme import ABSENT, STATE, Scheme
from sylkdsl.trees.statistics import Statistics

STATISTICS = Kind("statistics", 2, "sylk tree accumulate")
TREES = Kind("trees", 2, "sylk tree build")
_FURTHEST = 1_000
_TREE_ARRAYS = "roots", "asked", "following", "gains", "counts", "moments"


@frozen
class _StoredStatistics:
    """An array stands as the name of its entry."""

    scheme: Scheme
    contexts: str
    moments: str


@frozen
class _StoredTrees:
    scheme: Scheme
    questions: list[Ask]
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
            "scheme": _scheme_json(statistics.scheme),
            "contexts": archive.put(statistics.contexts),
            "moments": archive.put(statistics.moments),
        }


def load_own_statistics(path: Path) -> Statistics:
    with reading(path, STATISTICS) as archive:
        stored = converted(archive.data, _StoredStatistics)
        scheme = _scheme(stored.scheme, archive, path)
        sizes = [len(column.values) for column in scheme.columns]
        moments = _moments(archive, stored.moments, scheme)
        contexts = archive.get(stored.contexts, "i", len(moments), len(sizes))
        # The compiled loops check no bounds.
        require(contexts.min() >= ABSENT and (contexts < sizes).all(), "contexts")
        require(contexts[:, [0, scheme.centre]].min() > ABSENT, "contexts")
        require(moments[:, 0].min() > 0, "counts")
        return Statistics(scheme, np.ascontiguousarray(contexts, np.int32), moments)


def save_trees(forest: Forest, path: str | Path, *, overwrite: bool = False) -> None:
    """Without `overwrite`, only unchanged trees are replaced."""
    with writing(OutputFile(path, TREES.name, overwrite=overwrite), TREES) as archive:
        archive.data = {
            "scheme": _scheme_json(forest.scheme),
            "questions": [
                [topic, [[at, sorted(values)] for at, values in conditions]]
                for topic, conditions in forest.asks
            ],
            **{name: archive.put(getattr(forest, name)) for name in _TREE_ARRAYS},
            **{name: getattr(forest, name) for name in ("gain", "independent", "edges")},
        }


def load_trees(path: str | Path) -> Forest:
    with reading(Path(path), TREES) as archive:
        stored = converted(archive.data, _StoredTrees)
        scheme = _scheme(stored.scheme, archive, Path(path))
        asks = stored.questions
        places = [[at for at, _ in ask.conditions] for ask in asks]
        require(
            all(p and min(p) >= 0 and max(p) < len(scheme.columns) for p in places), "questions"
        )
        roots = archive.get(stored.roots, "i", len(scheme.phones), scheme.states)
        asked = archive.get(stored.asked, "i", None)
        moments = _moments(archive, stored.moments, scheme)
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
        require(set(stored.independent) <= set(scheme.phones), "phones")
        require(np.isfinite(stored.gain), "gains")
        arrays = roots, asked, following, gains, counts, moments
        return Forest(scheme, asks, *arrays, stored.gain, stored.independent, stored.edges)


def _scheme_json(scheme: Scheme) -> dict[str, Any]:
    fields = asdict(scheme, recurse=False)
    fields["columns"] = [asdict(column) for column in scheme.columns]
    fields["front_end"] = asdict(scheme.front_end) if scheme.front_end else None
    return fields


def _scheme(scheme: Scheme, archive: Archive, path: Path) -> Scheme:
    if archive.data["version"] == 1 and scheme.features == version_1.CORPUS_FEATURES:
        scheme = evolve(scheme, front_end=converted(version_1.FRONT_END, FrontEnd))
    if scheme.front_end:
        scheme.front_end.require_supported(str(path))
    columns = scheme.columns
    require(any(column.offset == 0 for column in columns), "columns")
    require(scheme.centre and len(scheme.delimiters) == len(columns), "columns")
    require(columns[STATE].offset is None and all(scheme.delimiters[1:-1]), "columns")
    require(all(len(c.index) == len(c.values) and all(c.values) for c in columns), "values")
    require(all(c.offset is None or c.values == scheme.phones for c in columns), "phones")
    require(all(abs(c.offset or 0) <= _FURTHEST for c in columns), "columns")
    matrices = scheme.transitions.values()
    require(all({*map(len, matrix)} == {len(matrix)} for matrix in matrices), "states")
    require(scheme.outcomes or 0 < scheme.floor < np.inf, "variances")
    return scheme


def _moments(archive: Archive, entry: str, scheme: Scheme) -> Floats:
    width = 1 + len(scheme.outcomes) if scheme.outcomes else None
    moments = archive.get(entry, "f", None, width)
    require(width or (moments.shape[1] % 2 and moments.shape[1] > 1), "moments")
    require(moments[:, : width or 1].min() >= 0, "counts")
    return np.ascontiguousarray(moments, float)
