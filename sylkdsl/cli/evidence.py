"""The command that reasons."""

import sys
from pathlib import Path

import click

import sylkdsl
from sylkdsl.cli.options import (
    PATH,
    SPEC,
    alphabet_option,
    best_option,
    confidence_option,
    json_option,
)
from sylkdsl.cli.printing import say
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import decode, read_text
from sylkdsl.support.wording import in_prose
lazy from sylkdsl.compiler.networks import Reasoner, reason_over
lazy from sylkdsl.evidence.engine import Rule
lazy from sylkdsl.evidence.json_lines import result_line
lazy from sylkdsl.views.results import result_lines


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
    reasoner = Reasoner(sylkdsl.load_network(spec, alphabet), rule, likelihoods=likelihoods)
    if str(evidence) == "-":
        name = "<stdin>"
        text = decode(sys.stdin.buffer.read(), name)
    else:
        name = str(evidence)
        text = read_text(evidence)
    conflicts = []
    for line, result in reason_over(reasoner, text, name):
        if result.conflicting_tests:
            conflicts.append(str(line))
        if as_json:
            sys.stdout.write(result_line(result, best, confidence, trace))
        else:
            say([f"line {line}", *result_lines(result, cells, best, confidence, trace), ""])
    if conflicts:
        noun = "lines" if len(conflicts) > 1 else "line"
        raise SylkError(f"{name}: total conflict on {noun} {in_prose(conflicts)}")
