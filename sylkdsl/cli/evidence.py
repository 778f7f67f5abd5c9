"""The command that reasons."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sylkdsl.cli.common import (
    PATH,
    SPEC,
    alphabet_option,
    best_option,
    confidence_option,
    json_option,
    say,
)
from sylkdsl.support.errors import SylkError

if TYPE_CHECKING:
    from sylkdsl.evidence.engine import Rule


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("evidence", type=PATH)
@click.option(
    "--rule",
    type=click.Choice(["constrained", "dempster", "bayes"]),
    default="constrained",
)
@best_option
@click.option(
    "--cells",
    type=click.IntRange(1),
    default=8,
    help="Cells to show; JSON has all.",
)
@confidence_option
@click.option("--trace", is_flag=True, help="Show each step.")
@click.option("--likelihoods", is_flag=True, help="The evidence is class likelihoods, not masses.")
@alphabet_option
@json_option
def reason(
    spec: str,
    evidence: Path,
    rule: Rule,
    best: int,
    cells: int,
    confidence: float | None,
    trace: bool,
    likelihoods: bool,
    alphabet: str | None,
    as_json: bool,
) -> None:
    """Combine tests' evidence into a lattice for each plane.

    SPEC may also be a network.json. EVIDENCE has one syllable a line, or is - for standard input.

    \b
    Example: sylk reason abcd evidence.jsonl --trace
    A line:  {"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}}
    """
    from sylkdsl.compiler.networks import load_network, reason_over
    from sylkdsl.evidence.json_lines import result_line
    from sylkdsl.evidence.reasoner import Reasoner
    from sylkdsl.support.files import decode, read_text
    from sylkdsl.support.wording import in_prose
    from sylkdsl.views.results import result_lines

    reasoner = Reasoner(load_network(spec, alphabet), rule, likelihoods=likelihoods)
    name = "<stdin>" if str(evidence) == "-" else str(evidence)
    text = decode(sys.stdin.buffer.read(), name) if str(evidence) == "-" else read_text(evidence)
    conflicts = []
    for line, result in reason_over(reasoner, text, name):
        conflicts += [str(line)] * bool(result.conflicting_tests)
        if as_json:
            sys.stdout.write(result_line(result, best, confidence, trace))
        else:
            say([f"line {line}", *result_lines(result, cells, best, confidence, trace), ""])
    if conflicts:
        raise SylkError(
            f"{name}: total conflict on line{'s' * (len(conflicts) > 1)} {in_prose(conflicts)}"
        )
