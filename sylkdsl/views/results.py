"""A syllable's result, and the steps that led to it."""

from itertools import groupby

from sylkdsl.evidence.lattice import Cell
from sylkdsl.evidence.result import Result
from sylkdsl.evidence.trace import Step, trace
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.views.text import EMPTY, shortened, table

_BAR = 20


def result_lines(
    result: Result, cells: int, best: int, confidence: float | None, traced: bool
) -> list[str]:
    rows = []
    if traced:
        for number, step in enumerate(trace(result), 1):
            rows += _step_lines(number, step, cells)
        rows.append("  the joint of all planes, with their constraints")
    if result.conflicting_tests:
        tests = in_prose(quoted(result.conflicting_tests))
        return [*rows, f"  total conflict: together, {tests} rule out everything"]
    for plane, lattice in result.lattice.items():
        rows += [f"  {plane}", *_cell_lines(lattice, cells, "    ")]
    if result.conflict is not None:
        rows.append(f"  conflict {result.conflict:.3f}")
    if confidence is not None:
        answers = result.answer(confidence).items()
        rows.append(f"  with confidence {confidence:g}")
        rows += table([(plane, f"{cell.mass:.3f}", cell.name) for plane, cell in answers], "    ")
    hypotheses = [
        (f"{mass:.3f}", *(f"{plane}: {member or EMPTY}" for plane, member in parts.items()))
        for parts, mass in result.best(best)
    ]
    return [*rows, "  best", *table(hypotheses, "    ")]


def _cell_lines(cells: list[Cell], most: int, indent: str) -> list[str]:
    rows = [
        (
            f"{cell.mass:.3f}",
            ("█" * round(cell.mass * _BAR)).ljust(_BAR, "·"),
            shortened(cell.name, 60),
            ""
            if cell.belief is None
            else f"belief {cell.belief:.3f}, plausibility {cell.plausibility:.3f}",
            _members(cell),
        )
        for cell in cells[:most]
    ]
    rest = cells[most:]
    tail = [f"{indent}{sum(cell.mass for cell in rest):.3f}  in {len(rest)} more"] * bool(rest)
    return (
        table([[text for at, text in enumerate(row) if at != 3 or text] for row in rows], indent)
        + tail
    )


def _members(cell: Cell) -> str:
    members = sorted(cell.members, key=lambda member: (member.count(" "), member))
    shown = ", ".join(member or EMPTY for member in members[:5])
    return f"{shown} and {len(members) - 5} more" if len(members) > 5 else shown


def _step_lines(number: int, step: Step, most: int) -> list[str]:
    place = step.site if step.domain == step.site else f"{step.site}, within {step.domain}"
    rows = [f"  step {number}: {place}"]
    for test, said in groupby(step.said, key=lambda each: each.test):
        ranked = sorted(said, key=lambda each: -each.mass)[:most]
        classes = [
            (
                s.name,
                f"{s.mass:.3f}",
                *[f"prior {s.prior:.3f}", f"× {s.ratio:.3g}"] * (step.conflict is None),
            )
            for s in ranked
        ]
        rows += [f"    {test} says", *table(classes, "      ")]
    for site, cells in step.after.items():
        rows += [f"    {site} is now", *_cell_lines(cells, most, "      ")]
    return rows + [f"    conflict so far {step.conflict or 0:.3f}"] * (step.conflict is not None)
