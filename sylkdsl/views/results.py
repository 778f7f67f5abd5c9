"""A syllable's result, and the steps that led to it, as terminal text."""

from itertools import groupby

from sylkdsl.evidence.lattice import Cell
from sylkdsl.evidence.result import Result
from sylkdsl.evidence.trace import Step, trace
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.views.text import EMPTY, shortened, table

# Each of these is a judgement of what fits on a line, and was not measured.
_BAR_CHARACTERS = 20
_MAX_NAME_CHARACTERS = 60
_MAX_MEMBERS = 5


def result_lines(
    result: Result, cells: int, best: int, confidence: float | None, traced: bool
) -> list[str]:
    """Show each plane's heaviest `cells` cells, and then the `best` likeliest whole syllables.

    With a `confidence`, each plane's answer at that confidence is shown too. With `traced`, the
    steps of the reasoning come first. In total conflict, the tests at fault replace the result.
    """
    lines = []
    if traced:
        for number, step in enumerate(trace(result), 1):
            lines += _step_lines(number, step, cells)
        lines.append("  the joint of all planes, with their constraints")
    if result.conflicting_tests:
        tests = in_prose(quoted(result.conflicting_tests))
        return [*lines, f"  total conflict: together, {tests} rule out everything"]

    for plane, lattice in result.lattice.items():
        lines.append(f"  {plane}")
        lines += _cell_lines(lattice, cells, "    ")
    if result.conflict is not None:
        lines.append(f"  conflict {result.conflict:.3f}")
    if confidence is not None:
        answers = result.answer(confidence)
        rows = [(plane, f"{cell.mass:.3f}", cell.name) for plane, cell in answers.items()]
        lines.append(f"  with confidence {confidence:g}")
        lines += table(rows, "    ")
    hypotheses = []
    for parts, mass in result.best(best):
        members = [f"{plane}: {member or EMPTY}" for plane, member in parts.items()]
        hypotheses.append([f"{mass:.3f}", *members])
    return [*lines, "  best", *table(hypotheses, "    ")]


def _cell_lines(cells: list[Cell], most: int, indent: str) -> list[str]:
    lines = table([_cell_row(cell) for cell in cells[:most]], indent)
    if rest := cells[most:]:
        mass = sum(cell.mass for cell in rest)
        lines.append(f"{indent}{mass:.3f}  in {len(rest)} more")
    return lines


def _cell_row(cell: Cell) -> list[str]:
    bar = "█" * round(cell.mass * _BAR_CHARACTERS)
    row = [
        f"{cell.mass:.3f}",
        bar.ljust(_BAR_CHARACTERS, "·"),
        shortened(cell.name, _MAX_NAME_CHARACTERS),
    ]
    if cell.belief is not None:
        row.append(f"belief {cell.belief:.3f}, plausibility {cell.plausibility:.3f}")
    row.append(_member_list(cell))
    return row


def _member_list(cell: Cell) -> str:
    shortest_first = sorted(cell.members, key=lambda member: (member.count(" "), member))
    listing = ", ".join(member or EMPTY for member in shortest_first[:_MAX_MEMBERS])
    if len(shortest_first) > _MAX_MEMBERS:
        listing += f" and {len(shortest_first) - _MAX_MEMBERS} more"
    return listing


def _step_lines(number: int, step: Step, most: int) -> list[str]:
    place = step.site if step.domain == step.site else f"{step.site}, within {step.domain}"
    lines = [f"  step {number}: {place}"]
    for test, classes in groupby(step.evidence, key=lambda evidence: evidence.test):
        rows = []
        for evidence in sorted(classes, key=lambda evidence: -evidence.mass)[:most]:
            row = [evidence.name, f"{evidence.mass:.3f}"]
            # Only Dempster's rule has a conflict, and it uses no prior.
            if step.conflict is None:
                row += [f"prior {evidence.prior:.3f}", f"× {evidence.ratio:.3g}"]
            rows.append(row)
        lines.append(f"    {test} says")
        lines += table(rows, "      ")
    for site, cells in step.after.items():
        lines.append(f"    {site} is now")
        lines += _cell_lines(cells, most, "      ")
    if step.conflict is not None:
        conflict = step.conflict or 0  # -0.0 would be shown with its sign
        lines.append(f"    conflict so far {conflict:.3f}")
    return lines
