"""Evidence and results as JSON Lines, one syllable a line. docs/reasoning.md lists the keys."""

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

_CACHED_PARTITIONS = 256
"""As many as an engine keeps."""
_FIGURE_KEYS = ("mass", "belief", "plausibility")
"""The names of `Ranking.figures`, in order."""


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(key for key in keys if keys.count(key) > 1)
        raise ValueError(f"`{repeated}` is given twice")
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_int=float)


def read_records(text: str, name: str) -> Iterator[tuple[int, Record]]:
    """Yield the number and the evidence of each line that is not blank.

    Raises SylkError, with the file's `name` and the line, unless the line is one JSON object with
    no repeated key. The tests and masses in it are not checked here.
    """
    lines = normalise(text).replace("\N{NO-BREAK SPACE}", " ").split("\n")
    for number, line in enumerate(lines, 1):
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
    """Return a result as one line of JSON, with its line end.

    It lists up to `best` whole syllables. A `confidence` adds each plane's answer, `traced` adds
    the steps, and `place` adds the caller's keys, such as a file and a time.
    """
    data = dict(place or {})
    if result.conflicting_tests:
        data["conflict"] = 1.0
        data["conflicting_tests"] = result.conflicting_tests
    else:
        data["best"] = [{"parts": parts, "mass": mass} for parts, mass in result.best(best)]
        if result.conflict is not None:
            data["conflict"] = result.conflict
        if confidence is not None:
            answers = result.answer(confidence)
            data["answer"] = {plane: _cell_json(cell) for plane, cell in answers.items()}
    if traced:
        data["trace"] = [_step_json(step) for step in trace(result)]
    if result.conflicting_tests:
        return f"{json_text(data)}\n"
    planes = [
        f"{json_text(plane)}: [{_lattice_text(ranking)}]"
        for plane, ranking in result.rankings.items()
    ]
    lattice = ", ".join(planes)
    other_keys = json_text(data)[1:-1]
    return f'{{"lattice": {{{lattice}}}, {other_keys}}}\n'


def _lattice_text(ranking: Ranking) -> str:
    """Lattices are most of the output, and only their numbers and order ever change."""
    templates = _cell_templates(ranking.partition, len(ranking.figures))
    template = ", ".join([templates[cell] for cell in ranking.order.tolist()])
    numbers = np.column_stack(ranking.figures).ravel().tolist()
    return template % tuple(numbers)


@lru_cache(_CACHED_PARTITIONS)
def _cell_templates(partition: Partition, figure_count: int) -> list[str]:
    """Each cell as a JSON object, with a `%` slot for each figure."""
    slots = "".join(f', "{key}": %.12g' for key in _FIGURE_KEYS[:figure_count])
    templates = []
    for name, members in partition.described:
        unclosed = json_text({"name": name, "members": members})[:-1]
        templates.append(unclosed.replace("%", "%%") + slots + "}")
    return templates


def _cell_json(cell: Cell) -> dict[str, Any]:
    return {key: value for key, value in cell._asdict().items() if value is not None}


def _step_json(step: Step) -> dict[str, Any]:
    data: dict[str, Any] = {
        "site": step.site,
        "domain": step.domain,
        "evidence": [evidence._asdict() for evidence in step.evidence],
        "after": {site: list(map(_cell_json, cells)) for site, cells in step.after.items()},
    }
    if step.conflict is not None:
        data["conflict"] = step.conflict
    return data
