"""Commands on a spec alone."""

from pathlib import Path

import click

from sylkdsl.cli.common import (
    PATH,
    SPEC,
    alphabet_option,
    json_option,
    note,
    overwrite,
    progress_bar,
    say,
    say_json,
    show_diagnostics,
    together,
)
from sylkdsl.support.diagnostics import Diagnostic, Source, Span
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import json_text
from sylkdsl.views.diagnostics import tally


@click.command()
@click.option("-o", "--output", type=PATH, default="sylk-demo", metavar="DIR")
@overwrite
def demo(output: Path, overwrite: bool) -> None:
    """Compile English, train it on synthetic speech, and explain a recording.

    \b
    Example: sylk demo -o tour
    """
    from sylkdsl.corpus.options import DataOptions
    from sylkdsl.demo import run_demo

    for section in run_demo(
        output, DataOptions(progress=progress_bar, note=note), overwrite=overwrite
    ):
        say([*section, ""])


@click.command()
@click.argument("spec", type=SPEC)
@json_option
def check(spec: str, as_json: bool) -> None:
    """Report every error and warning in a spec.

    \b
    Example: sylk check my-language.sylk
    """
    from sylkdsl.compiler import loader
    from sylkdsl.compiler.pipeline import Checked
    from sylkdsl.views.summaries import spec_summary

    try:
        checked = loader.check(spec)
    except SylkError as error:
        if not as_json:
            raise
        unread = Diagnostic("error", "unreadable", str(error), Span(Source(spec, ""), 0, 0))
        checked = Checked(None, (unread,))
    if as_json:
        say_json({"diagnostics": [found.as_json() for found in checked.diagnostics]})
    else:
        show_diagnostics(checked.diagnostics, err=False)
        say([f"{spec}: {tally(checked.diagnostics)}"])
        say([spec_summary(checked.spec)] if checked.spec else [])
    raise click.exceptions.Exit(0 if checked.spec else 1)


@click.command("compile")
@click.argument("spec", type=SPEC)
@click.option("-o", "--output", type=PATH, default="build", metavar="DIR")
@together(alphabet_option, overwrite, json_option)
def compile_spec(
    spec: str, output: Path, alphabet: str | None, overwrite: bool, as_json: bool
) -> None:
    """Write network.json, and question sets for six toolkits.

    They are for HTK, HTS, Merlin (and nnmnkwii), Kaldi, SphinxTrain and MFA.

    \b
    Example: sylk compile english --alphabet arpabet -o build
    """
    from sylkdsl.authoring.build import compile_to
    from sylkdsl.compiler import loader
    from sylkdsl.views.summaries import files_summary, spec_summary

    checked = loader.check(spec)
    model = checked.require()
    show_diagnostics(checked.diagnostics)
    files, notes = compile_to(model, output, alphabet, overwrite=overwrite)
    if as_json:
        say_json({"files": [*files], "notes": notes})
    else:
        say([f"{spec}: {spec_summary(model)}", f"wrote {output}", *files_summary(files)])
        for each in notes:
            note(each)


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
    from sylkdsl.authoring.show import describe_pattern
    from sylkdsl.authoring.show import show as members_of
    from sylkdsl.support.wording import counted

    if describe:
        found = describe_pattern(spec, pattern, alphabet)
        say(
            [json_text({"description": found.exact, **found._asdict()}) if as_json else found.exact]
        )
        return
    members = members_of(spec, pattern, alphabet)
    if as_json:
        say_json({"members": members})
    else:
        say(member or "(empty)" for member in members)
        say([counted(len(members), "member")], err=True)
