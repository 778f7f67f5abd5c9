"""Commands on lexicons and TextGrids."""

from pathlib import Path

import click

from sylkdsl.cli.common import (
    PATH,
    SPEC,
    all_option,
    alphabet_option,
    json_option,
    note,
    overwrite,
    phone_tier,
    progress_bar,
    say,
    say_json,
    together,
    word_tier,
)

_FAULTS_SHOWN = 15


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("-o", "--output", type=PATH, help="A file, or for TextGrids a folder.")
@together(alphabet_option, phone_tier, word_tier, overwrite)
def syllabify(
    spec: str,
    source: Path,
    output: Path | None,
    overwrite: bool,
    alphabet: str | None,
    phone_tier: str | None,
    word_tier: str | None,
) -> None:
    """Mark the syllables in a lexicon, a TextGrid or a folder of TextGrids.

    \b
    Example: sylk syllabify english aligned/ -o syllables/
    """
    from sylkdsl.corpus import syllabify as job
    from sylkdsl.corpus.tiers import TierChoice
    from sylkdsl.views.summaries import coverage_summary

    tiers = TierChoice(phone_tier, word_tier)
    target = output or (lambda text: click.echo(text, nl=False))
    found = job.syllabify(
        spec, source, target, alphabet, tiers, overwrite=overwrite, progress=progress_bar, note=note
    )
    say(coverage_summary(found, _FAULTS_SHOWN), err=True)


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("source", metavar="INPUT", type=PATH)
@together(alphabet_option, phone_tier, word_tier, all_option, json_option)
def coverage(
    spec: str,
    source: Path,
    every: bool,
    alphabet: str | None,
    phone_tier: str | None,
    word_tier: str | None,
    as_json: bool,
) -> None:
    """Count the words that a spec parses, and say what stops the rest.

    \b
    Example: sylk coverage english cmudict.dict
    """
    from sylkdsl.corpus import syllabify as job
    from sylkdsl.corpus.tiers import TierChoice
    from sylkdsl.views.summaries import coverage_summary

    found = job.coverage(spec, source, alphabet, TierChoice(phone_tier, word_tier), note=note)
    if as_json:
        say_json(found.as_json())
    else:
        say(coverage_summary(found, None if every else _FAULTS_SHOWN))
