"""The files in which statistics and trees are kept."""

from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict

from sylkdsl.formats.archive import Kind, reading, require, writing
from sylkdsl.model.spec import SpecText
from sylkdsl.trees.forest import NONE, Ask, Forest
from sylkdsl.trees.scheme import ABSENT, Column, Scheme
from sylkdsl.trees.statistics import Statistics

STATISTICS = Kind("statistics", 1, "sylk tree accumulate")
TREES = Kind("trees", 1, "sylk tree build")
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
        contexts = np.ascontiguousarray(archive.get(archive.data["contexts"]), np.int32)
        moments = np.ascontiguousarray(archive.get(archive.data["moments"]), float)
        # The compiled loops check no bounds.
        sizes = [len(column.values) for column in scheme.columns]
        require(contexts.shape == (len(moments), len(sizes)), "arrays")
        require(contexts.min() >= ABSENT and (contexts < sizes).all(), "contexts")
        require(contexts[:, [0, scheme.centre]].min() > ABSENT, "contexts")
        _require_moments(scheme, moments)
        require(moments[:, 0].min() > 0, "counts")
        return Statistics(scheme, contexts, moments)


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
        asks = [
            Ask(topic, tuple((at, frozenset(values)) for at, values in conditions))
            for topic, conditions in data["questions"]
        ]
        roots, asked, following, gains, counts, moments = (
            archive.get(data[name]) for name in _TREE_ARRAYS
        )
        split, nodes = asked != NONE, np.arange(len(asked))
        require(asked.shape == following.shape == gains.shape == counts.shape, "arrays")
        require(roots.shape == (len(scheme.phones), scheme.states), "roots")
        require(max(roots.max(), following[split].max(initial=-1) + 1) < len(asked), "nodes")
        require((following > nodes)[split].all() and asked.max() < len(asks), "nodes")
        require(following[~split].max() < len(moments), "leaves")
        require(all(at < len(scheme.columns) for a in asks for at, _ in a.conditions), "questions")
        _require_moments(scheme, moments)
        rest = data["gain"], tuple(data["independent"]), data["edges"]
        return Forest(scheme, asks, roots, asked, following, gains, counts, moments, *rest)


def _scheme_json(scheme: Scheme) -> dict[str, Any]:
    return asdict(scheme, recurse=False) | {"columns": [*map(asdict, scheme.columns)]}


def _scheme(data: dict[str, Any]) -> Scheme:
    columns = tuple(Column(c["name"], tuple(c["values"]), c["offset"]) for c in data["columns"])
    texts = tuple(SpecText(*text) for text in data["texts"])
    lists = {key: tuple(data[key]) for key in ("delimiters", "outcomes")}
    fields: dict[str, Any] = data | lists | {"columns": columns, "texts": texts}
    scheme = Scheme(**fields)
    require(scheme.centre and len(scheme.delimiters) == len(columns), "columns")
    return scheme


def _require_moments(scheme: Scheme, moments: Any) -> None:
    width = moments.shape[1] - 1
    fits = width == len(scheme.outcomes) if scheme.outcomes else scheme.floor > 0 and width % 2 == 0
    require(fits and np.isfinite(moments.sum()), "moments")
