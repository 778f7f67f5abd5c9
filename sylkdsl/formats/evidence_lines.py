"""Evidence and results as JSON Lines, one syllable a line."""

import json
from collections.abc import Iterator
from typing import Any

from sylkdsl.errors import SylkError
from sylkdsl.evidence.inputs import Record
from sylkdsl.evidence.lattice import Cell
from sylkdsl.evidence.result import Result
from sylkdsl.evidence.trace import Step, trace
from sylkdsl.spelling import normalise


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


def result_json(
    result: Result, best: int = 5, confidence: float | None = None, traced: bool = False
) -> dict[str, Any]:
    data: dict[str, Any]
    if result.conflicting_tests:
        data = {"conflict": 1.0, "conflicting_tests": result.conflicting_tests}
    else:
        data = {
            "lattice": _cells_json(result.lattice),
            "best": [{"parts": parts, "mass": mass} for parts, mass in result.best(best)],
        }
        if result.conflict is not None:
            data["conflict"] = result.conflict
        if confidence is not None:
            answers = _cells_json({p: [cell] for p, cell in result.answer(confidence).items()})
            data["answer"] = {plane: cell for plane, (cell,) in answers.items()}
    if traced:
        data["trace"] = [_step_json(step) for step in trace(result)]
    return data


def _cells_json(planes: dict[str, list[Cell]]) -> dict[str, list[dict[str, Any]]]:
    return {
        plane: [
            {"name": name, "members": members, "mass": mass}
            if belief is None
            else {
                "name": name,
                "members": members,
                "mass": mass,
                "belief": belief,
                "plausibility": plausibility,
            }
            for name, members, mass, belief, plausibility in cells
        ]
        for plane, cells in planes.items()
    }


def _step_json(step: Step) -> dict[str, Any]:
    return {
        "site": step.site,
        "domain": step.domain,
        "evidence": [said._asdict() for said in step.said],
        "after": _cells_json(step.after),
        **({} if step.conflict is None else {"conflict": step.conflict}),
    }
