"""Models, classified syllables and evaluations as terminal text."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from sylkdsl.classifier.model import Model
from sylkdsl.classifier.results import Syllable
from sylkdsl.support.wording import counted
from sylkdsl.views.text import EMPTY, inert, table

_MIN_SHOWN = 0.005
_ROWS_ALIGNED = 200
_FEW = 5


def model_summary(model: Model) -> str:
    tests = len(model.trained_tests)
    data = f"{counted(model.syllables, 'syllable')} by {counted(model.speakers, 'speaker')}"
    return f"{counted(tests, 'test')}, trained on {data}"


def syllable_lines(
    syllables: Iterable[Syllable], count: int, confidence: float | None
) -> Iterator[str]:
    for file, of_file in groupby(syllables, lambda each: each.file):
        yield inert(f"{file}\n")
        while some := list(islice(of_file, _ROWS_ALIGNED)):
            header = ["line" if some[0].line else "time", "best", *some[0].result.engine.namers]
            rows = table([header, *(_row(each, count, confidence) for each in some)], "  ")
            yield inert("\n".join([*rows, ""]))


def _row(syllable: Syllable, count: int, confidence: float | None) -> list[str]:
    result = syllable.result
    if confidence is None:
        planes = [syllable.leaders(plane, count) for plane in result.engine.namers]
    else:
        planes = [
            [(cell.name if len(cell.members) > 1 else cell.members[0], cell.mass)]
            for cell in result.answer(confidence).values()
        ]
    best = [(syllable.phones, result.best(1)[0].mass)]
    return [str(syllable.line or f"{syllable.time:.2f}"), *map(_ranked, [best, *planes])]


def _ranked(members: list[tuple[str, float]]) -> str:
    shown = members[:1] + [each for each in members[1:] if each[1] >= _MIN_SHOWN]
    return ", ".join(f"{member or EMPTY} {mass:.0%}" for member, mass in shown)


def report_lines(report: dict[str, Any], every: bool) -> list[str]:
    most = None if every else _FEW
    planes = [_plane_row(report, plane) for plane in report["error"]]
    header = "plane", "error", "in top 3", "in top 5", "calibration", "backed off to 90%"
    rows = [counted(report["syllables"], "syllable"), *table([header, *planes], "  ")]
    if "nuclei" in report:
        found = "nuclei: F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}"
        rows.append(found.format(**report["nuclei"]))
    if report["phone_error_rate"] is not None:
        rows.append(f"phone errors: {report['phone_error_rate']:.1%}")
    if report["syllables"] and report["cost"] < 0.995:
        rows.append(f"cost of the tests run: {report['cost']:.0%} of all")
    confusions = [
        (plane, ", ".join(map(_confusion, pairs[:most])))
        for plane, pairs in report["confusions"].items()
        if pairs
    ]
    nodes = sorted(report["nodes"].items(), key=lambda e: -e[1]["error"] * e[1]["syllables"])
    node_rows = [(name, f"{n['error']:.1%}", f"{n['syllables']:,}") for name, n in nodes[:most]]
    tests = sorted(report["tests"].items(), key=lambda each: -each[1]["log_loss_without"])
    test_rows = [
        (name, f"{t['weight']:.2f}", f"{t['log_loss_without']:+.3f}", f"{t['error_without']:+.1%}")
        for name, t in tests[:most]
    ]
    for heading, body in (
        (("confused", "true → answer"), confusions),
        (("refinement", "error", "syllables"), node_rows),
        (("test", "weight", "log loss without it", "error without it"), test_rows),
    ):
        rows += ["", *table([heading, *body], "  ")] if body else []
    return rows + ["", "Add --all for every refinement and test."] * (not every)


def _plane_row(report: dict[str, Any], plane: str) -> tuple[str, ...]:
    shares = [report["error"][plane], *(report["recall"][plane][top] for top in "35")]
    row = plane, *(f"{share:.1%}" for share in shares)
    if plane not in report["calibration"]:  # every nucleus was missed
        return *row, "", ""
    backed_off = "{right:.1%} right, {single_member:.0%} one member"
    return (
        *row,
        f"{report['calibration'][plane]['error']:.3f}",
        backed_off.format(**report["backed_off"][plane]),
    )


def _confusion(pair: dict[str, Any]) -> str:
    return f"{pair['true'] or EMPTY} → {pair['answer'] or EMPTY} ×{pair['count']}"
