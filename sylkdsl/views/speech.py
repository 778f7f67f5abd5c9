"""Models, classified syllables and evaluations as terminal text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched, groupby
from typing import Any

from sylkdsl.classifier.model import Model
from sylkdsl.classifier.results import Syllable
from sylkdsl.support.wording import counted
from sylkdsl.views.text import EMPTY, escape_controls, table

_MIN_MASS_SHOWN = 0.005
"""A runner-up with less would be shown as 0%."""
_FULL_COST = 0.995
"""A share of the tests' cost from here up would be shown as 100%."""
_ROWS_PER_TABLE = 200
"""A long file is printed in tables of this many syllables, as they come. A judgement."""
_MAX_ROWS_SHOWN = 5
"""Of an evaluation's refinements, of its tests, and of each plane's confusions. A judgement."""


def model_summary(model: Model) -> str:
    """Say in one line how many tests a model has, and how much speech they were trained on."""
    tests = len(model.trained_tests)
    data = f"{counted(model.syllables, 'syllable')} by {counted(model.speakers, 'speaker')}"
    return f"{counted(tests, 'test')}, trained on {data}"


def syllable_lines(
    syllables: Iterable[Syllable], count: int, confidence: float | None
) -> Iterator[str]:
    """Yield each file's name, and then tables with a row for each of its syllables.

    Each text ends in a line feed, and its control characters are made visible. A plane's column
    has its `count` likeliest members or, with a `confidence`, its answer at that confidence.
    """
    for file, of_file in groupby(syllables, lambda syllable: syllable.file):
        yield escape_controls(f"{file}\n")
        for batch in batched(of_file, _ROWS_PER_TABLE, strict=False):
            first = batch[0]
            header = ["line" if first.line else "time", "best", *first.result.engine.namers]
            rows = [_syllable_row(syllable, count, confidence) for syllable in batch]
            lines = table([header, *rows], "  ")
            yield escape_controls("\n".join(lines) + "\n")


def _syllable_row(syllable: Syllable, count: int, confidence: float | None) -> list[str]:
    result = syllable.result
    if confidence is None:
        planes = [_ranking(syllable.leaders(plane, count)) for plane in result.engine.namers]
    else:
        planes = []
        for cell in result.answer(confidence).values():
            name = cell.name if len(cell.members) > 1 else cell.members[0]
            planes.append(_with_mass(name, cell.mass))
    place = str(syllable.line) if syllable.line else f"{syllable.time:.2f}"
    best = _with_mass(syllable.phones, result.best(1)[0].mass)
    return [place, best, *planes]


def _ranking(members: list[tuple[str, float]]) -> str:
    return ", ".join(
        _with_mass(member, mass)
        for rank, (member, mass) in enumerate(members)
        if rank == 0 or mass >= _MIN_MASS_SHOWN
    )


def _with_mass(member: str, mass: float) -> str:
    return f"{member or EMPTY} {mass:.0%}"


def report_lines(report: Mapping[str, Any], every: bool) -> list[str]:
    """Show the report of `evaluate`: each plane's errors, then confusions, refinements and tests.

    Unless `every` is set, each of the last three is cut to the few that matter most.
    """
    header = "plane", "error", "in top 3", "in top 5", "calibration", "backed off to 90%"
    planes = [_plane_row(report, plane) for plane in report["error"]]
    lines = [counted(report["syllables"], "syllable"), *table([header, *planes], "  ")]
    if "nuclei" in report:
        scores = "nuclei: F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}"
        lines.append(scores.format(**report["nuclei"]))
    if report["phone_error_rate"] is not None:
        lines.append(f"phone errors: {report['phone_error_rate']:.1%}")
    if report["syllables"] and report["cost"] < _FULL_COST:
        lines.append(f"cost of the tests run: {report['cost']:.0%} of all")

    most = None if every else _MAX_ROWS_SHOWN
    lines += _confusion_section(report["confusions"], most)
    lines += _refinement_section(report["nodes"], most)
    lines += _test_section(report["tests"], most)
    if not every:
        lines += ["", "Add --all for every refinement and test."]
    return lines


def _plane_row(report: Mapping[str, Any], plane: str) -> list[str]:
    recall = report["recall"][plane]
    row = [plane, f"{report['error'][plane]:.1%}", f"{recall['3']:.1%}", f"{recall['5']:.1%}"]
    if plane not in report["calibration"]:  # every nucleus was missed
        return [*row, "", ""]
    calibration_error = report["calibration"][plane]["error"]
    backed_off = report["backed_off"][plane]
    return [
        *row,
        f"{calibration_error:.3f}",
        f"{backed_off['right']:.1%} right, {backed_off['single_member']:.0%} one member",
    ]


def _confusion_section(confusions: Mapping[str, Any], most: int | None) -> list[str]:
    rows = [
        (plane, ", ".join(map(_confusion, pairs[:most])))
        for plane, pairs in confusions.items()
        if pairs
    ]
    return _section(("confused", "true → answer"), rows)


def _confusion(pair: Mapping[str, Any]) -> str:
    return f"{pair['true'] or EMPTY} → {pair['answer'] or EMPTY} ×{pair['count']}"


def _refinement_section(nodes: Mapping[str, Any], most: int | None) -> list[str]:
    """List first the refinements that get the most syllables wrong."""
    ranked = sorted(nodes, key=lambda name: -nodes[name]["error"] * nodes[name]["syllables"])
    rows = [
        (name, f"{nodes[name]['error']:.1%}", f"{nodes[name]['syllables']:,}")
        for name in ranked[:most]
    ]
    return _section(("refinement", "error", "syllables"), rows)


def _test_section(tests: Mapping[str, Any], most: int | None) -> list[str]:
    """List first the tests without which the log loss would rise most."""
    ranked = sorted(tests, key=lambda name: -tests[name]["log_loss_without"])
    rows = []
    for name in ranked[:most]:
        test = tests[name]
        weight = f"{test['weight']:.2f}"
        log_loss = f"{test['log_loss_without']:+.3f}"
        error = f"{test['error_without']:+.1%}"
        rows.append((name, weight, log_loss, error))
    return _section(("test", "weight", "log loss without it", "error without it"), rows)


def _section(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    if not rows:
        return []
    return ["", *table([header, *rows], "  ")]
