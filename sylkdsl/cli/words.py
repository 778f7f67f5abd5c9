"""Commands on lexicons and TextGrids."""

from functools import partial
from pathlib import Path

import click

import sylkdsl
from sylkdsl.cli.options import (
    PATH,
    SPEC,
    all_option,
    alphabet_option,
    data_options,
    grouped,
    json_option,
    overwrite_option,
    tier_options,
    together,
)
from sylkdsl.cli.printing import note, progress_bar, say, say_json
lazy from sylkdsl.corpus.options import DataOptions
lazy from sylkdsl.views.summaries import coverage_summary

_FAULTS_SHOWN = 15


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("-o", "--output", type=PATH, help="A file, or for TextGrids a folder.")
@together(alphabet_option, tier_options, overwrite_option)
@grouped(options=data_options)
def syllabify(
    spec: str, source: Path, output: Path | None, overwrite: bool, options: DataOptions
) -> None:
    """Mark the syllables in a lexicon, a TextGrid or a folder of TextGrids.

    \b
    Example: sylk syllabify english aligned/ -o syllables/
    """
    parsed = sylkdsl.syllabify(
        spec,
        source,
        output or partial(click.echo, nl=False),
        options.alphabet,
        options.tiers,
        overwrite=overwrite,
        progress=progress_bar,
        note=note,
    )
    say(coverage_summary(parsed, _FAULTS_SHOWN), err=True)


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("source", metavar="INPUT", type=PATH)
@together(alphabet_option, tier_options, all_option, json_option)
@grouped(options=data_options)
def coverage(spec: str, source: Path, in_full: bool, as_json: bool, options: DataOptions) -> None:
    """Count the words that a spec parses, and say what stops the rest.

    \b
    Example: sylk coverage english cmudict.dict
    """
    parsed = sylkdsl.coverage(spec, source, options.alphabet, options.tiers, note=note)
    if as_json:
        say_json(parsed.as_json())
    else:
        say(coverage_summary(parsed, None if in_full else _FAULTS_SHOWN))
