"""Evidence and results as JSON Lines, one syllable a line."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from sylkdsl.evidence.inputs import Record
from sylkdsl.evidence.lattice import Cell, Partition, Ranking
from sylkdsl.evidence.result import Result
from sylkdsl.evidence.trace import Step, trace
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import json_text
from sylkdsl.support.wording import normalise


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"`{next(key for key in keys if keys.count(key) > 1)}` is given twice")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_int=float)


def read_records(text: str, name: str) -> Iterator[tuple[int, Record]]:
    """Each syllable's evidence, with its line number."""
    for number, line in enumerate(normalise(text).replace("\xa0", " ").split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = _DECODER.decode(line)
        except json.JSONDecodeError as error:
            raise SylkError(
                f"{name}:{number}: this is not JSON ({error.msg.lower()}, column {error.colno}). "
                'Each syllable takes one line, such as {"ma1": {"A": 0.3, "B": 0.7}}'
            ) from None
        except (ValueError, RecursionError) as error:
            raise SylkError(f"{name}:{number}: {error}") from None
        if not isinstance(record, dict):
            raise SylkError(f"{name}:{number}: a line holds one object, with a key for each test")
        yield number, record


def result_line(
    result: Result,
    best: int = 5,
    confidence: float | None = None,
    traced: bool = False,
    place: Mapping[str, object] | None = None,
) -> str:
    data = dict(place or {})
    if result.conflicting_tests:
        data |= {"conflict": 1.0, "conflicting_tests": result.conflicting_tests}
    else:
        data["best"] = [{"parts": parts, "mass": mass} for parts, mass in result.best(best)]
        if result.conflict is not None:
            data["conflict"] = result.conflict
        if confidence is not None:
            data["answer"] = {p: _cell_json(cell) for p, cell in result.answer(confidence).items()}
    if traced:
        data["trace"] = [_step_json(step) for step in trace(result)]
    if result.conflicting_tests:
        return f"{json_text(data)}\n"
    planes = [f"{json_text(p)}: [{_lattice_text(each)}]" for p, each in result.rankings.items()]
    return f'{{"lattice": {{{", ".join(planes)}}}, {json_text(data)[1:]}\n'


def _lattice_text(ranking: Ranking) -> str:
    """Lattices are most of the output, and only their numbers and order ever change."""
    forms = _cell_forms(ranking.partition, len(ranking.figures))
    numbers = np.column_stack(ranking.figures).ravel().tolist()
    return ", ".join(map(forms.__getitem__, ranking.order.tolist())) % tuple(numbers)


@lru_cache(256)
def _cell_forms(partition: Partition, figures: int) -> list[str]:
    slots = "".join(f', "{key}": %.12g' for key in Cell._fields[2 : 2 + figures])
    heads = (json_text({"name": name, "members": each}) for name, each in partition.described)
    return [f"{head[:-1].replace('%', '%%')}{slots}}}" for head in heads]


def _cell_json(cell: Cell) -> dict[str, Any]:
    return {key: value for key, value in cell._asdict().items() if value is not None}


def _step_json(step: Step) -> dict[str, Any]:
    return {
        "site": step.site,
        "domain": step.domain,
        "evidence": [said._asdict() for said in step.said],
        "after": {site: [*map(_cell_json, cells)] for site, cells in step.after.items()},
        **({} if step.conflict is None else {"conflict": step.conflict}),
    }
