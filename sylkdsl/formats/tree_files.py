"""The files in which statistics and trees are kept."""

from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict
from msgspec import convert

from sylkdsl.evidence.arrays import Floats
from sylkdsl.formats.archive import Archive, Kind, reading, require, writing
from sylkdsl.trees.forest import NONE, Ask, Forest
from sylkdsl.trees.scheme import ABSENT, STATE, Scheme
from sylkdsl.trees.statistics import Statistics

STATISTICS = Kind("statistics", 1, "sylk tree accumulate")
TREES = Kind("trees", 1, "sylk tree build")
_FURTHEST = 1_000
_TREE_ARRAYS = "roots", "asked", "following", "gains", "counts", "moments"


def save_statistics(statistics: Statistics, path: str | Path) -> None:
    with writing(Path(path), STATISTICS) as archive:
        archive.data = {
            "scheme": _scheme_json(statistics.scheme),
            "contexts": archive.put(statistics.contexts),
            "moments": archive.put(statistics.moments),
        }


def load_own_statistics(path: Path) -> Statistics:
    with reading(path, STATISTICS) as archive:
        scheme = _scheme(archive.data["scheme"])
        sizes = [len(column.values) for column in scheme.columns]
        moments = _moments(archive, scheme)
        contexts = archive.get(archive.data["contexts"], "i", len(moments), len(sizes))
        # The compiled loops check no bounds.
        require(contexts.min() >= ABSENT and (contexts < sizes).all(), "contexts")
        require(contexts[:, [0, scheme.centre]].min() > ABSENT, "contexts")
        require(moments[:, 0].min() > 0, "counts")
        return Statistics(scheme, np.ascontiguousarray(contexts, np.int32), moments)


def save_trees(forest: Forest, path: str | Path) -> None:
    with writing(Path(path), TREES) as archive:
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
        data, scheme = archive.data, _scheme(archive.data["scheme"])
        asks = convert(data["questions"], list[Ask])
        places = [[at for at, _ in ask.conditions] for ask in asks]
        require(
            all(p and min(p) >= 0 and max(p) < len(scheme.columns) for p in places), "questions"
        )
        roots = archive.get(data["roots"], "i", len(scheme.phones), scheme.states)
        asked, moments = archive.get(data["asked"], "i", None), _moments(archive, scheme)
        following = archive.get(data["following"], "i", len(asked))
        gains, counts = (archive.get(data[name], "f", len(asked)) for name in ("gains", "counts"))
        split, nodes = asked != NONE, np.arange(len(asked))
        children = np.concatenate([following[split], following[split] + 1])
        every = np.sort(np.concatenate([np.unique(roots[roots != NONE]), children]))
        require(np.array_equal(every, nodes) and (following > nodes)[split].all(), "nodes")
        require(asked.min() >= NONE and asked.max() < len(asks), "nodes")
        require(np.array_equal(np.unique(following[~split]), np.arange(len(moments))), "leaves")
        require((gains[split] > 0).all() and moments[:, 0].sum() > 0, "counts")
        gain, independent, edges = convert(
            [data["gain"], data["independent"], data["edges"]], tuple[float, tuple[str, ...], bool]
        )
        require(set(independent) <= set(scheme.phones) and np.isfinite(gain), "phones")
        arrays = roots, asked, following, gains, counts, moments
        return Forest(scheme, asks, *arrays, gain, independent, edges)


def _scheme_json(scheme: Scheme) -> dict[str, Any]:
    return asdict(scheme, recurse=False) | {"columns": [*map(asdict, scheme.columns)]}


def _scheme(data: object) -> Scheme:
    scheme = convert(data, Scheme)
    columns = scheme.columns
    require(scheme.centre and len(scheme.delimiters) == len(columns), "columns")
    require(columns[STATE].offset is None and all(scheme.delimiters[1:-1]), "columns")
    require(all(len(c.index) == len(c.values) and all(c.values) for c in columns), "values")
    require(all(c.offset is None or c.values == scheme.phones for c in columns), "phones")
    require(all(abs(c.offset or 0) <= _FURTHEST for c in columns), "columns")
    require(all(np.shape(m) == (len(m), len(m)) for m in scheme.transitions.values()), "states")
    require(scheme.outcomes or 0 < scheme.floor < np.inf, "variances")
    return scheme


def _moments(archive: Archive, scheme: Scheme) -> Floats:
    width = 1 + len(scheme.outcomes) if scheme.outcomes else None
    moments = archive.get(archive.data["moments"], "f", None, width)
    require(width or (moments.shape[1] % 2 and moments.shape[1] > 1), "moments")
    require(moments[:, : width or 1].min() >= 0, "counts")
    return np.ascontiguousarray(moments, float)
