"""Commands on a spec alone."""

from pathlib import Path

import click

import sylkdsl
from sylkdsl.cli.options import (
    PATH,
    SPEC,
    alphabet_option,
    data_options,
    json_option,
    overwrite_option,
    together,
)
from sylkdsl.cli.printing import note, say, say_json, show_diagnostics
from sylkdsl.support.diagnostics import Diagnostic, Source, Span
from sylkdsl.support.errors import SylkError
from sylkdsl.support.messages import for_command
from sylkdsl.support.wording import counted
from sylkdsl.views.diagnostics import tally
lazy from sylkdsl.authoring.show import describe_pattern
lazy from sylkdsl.demo import run_demo
lazy from sylkdsl.views.summaries import files_summary, spec_summary


@click.command()
@click.option("-o", "--output", type=PATH, default="sylk-demo", metavar="DIR")
@overwrite_option
def demo(output: Path, overwrite: bool) -> None:
    """Compile English, train it on synthetic speech, and explain a recording.

    \b
    Example: sylk demo -o tour
    """
    for section in run_demo(output, data_options(), overwrite=overwrite):
        say([*section, ""])


@click.command()
@click.argument("spec", type=SPEC)
@json_option
def check(spec: str, as_json: bool) -> None:
    """Report every error and warning in a spec.

    \b
    Example: sylk check my-language.sylk
    """
    try:
        checked = sylkdsl.check(spec)
    except SylkError as error:
        if not as_json:
            raise
        nowhere = Span(Source(spec, ""), 0, 0)
        unreadable = Diagnostic("error", "unreadable", for_command(error), nowhere)
        say_json({"diagnostics": [unreadable.as_json()]})
        raise click.exceptions.Exit(1) from None
    if as_json:
        say_json({"diagnostics": [found.as_json() for found in checked.diagnostics]})
    else:
        show_diagnostics(checked.diagnostics, err=False)
        say([f"{spec}: {tally(checked.diagnostics)}"])
        if checked.spec:
            say([spec_summary(checked.spec)])
    if not checked.spec:
        raise click.exceptions.Exit(1)


@click.command("compile")
@click.argument("spec", type=SPEC)
@click.option("-o", "--output", type=PATH, default="build", metavar="DIR")
@together(alphabet_option, overwrite_option, json_option)
def compile_spec(
    spec: str, output: Path, alphabet: str | None, overwrite: bool, as_json: bool
) -> None:
    """Write network.json, and question sets for six toolkits.

    They are for HTK, HTS, Merlin (and nnmnkwii), Kaldi, SphinxTrain and MFA.

    \b
    Example: sylk compile english --alphabet arpabet -o build
    """
    checked = sylkdsl.check(spec)
    compiled = checked.require()
    show_diagnostics(checked.diagnostics)
    files, notes = sylkdsl.compile_to(compiled, output, alphabet, overwrite=overwrite)
    if as_json:
        say_json({"files": list(files), "notes": [for_command(text) for text in notes]})
    else:
        say([f"{spec}: {spec_summary(compiled)}", f"wrote {output}", *files_summary(files)])
        for text in notes:
            note(text)


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("pattern")
@click.option("--describe", is_flag=True, help="Say instead which features pick out these phones.")
@alphabet_option
@json_option
def show(spec: str, pattern: str, describe: bool, alphabet: str | None, as_json: bool) -> None:
    """List the members of a class, a node or any pattern.

    \b
    Example: sylk show english "onset & /s/ [stop] ..."
    """
    if describe:
        description = describe_pattern(spec, pattern, alphabet)
        if as_json:
            say_json({"description": description.exact, **description._asdict()})
        else:
            say([description.exact])
        return
    members = sylkdsl.show(spec, pattern, alphabet)
    if as_json:
        say_json({"members": members})
    else:
        say(member or "(empty)" for member in members)
        say([counted(len(members), "member")], err=True)
