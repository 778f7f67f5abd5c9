"""Commands that read grown decision trees."""

from collections.abc import Sequence
from pathlib import Path

import click

import sylkdsl
from sylkdsl.cli.options import (
    PATH,
    alphabet_option,
    channel_option,
    data_options,
    grouped,
    json_option,
    overwrite_option,
    refuse_flags,
    together,
)
from sylkdsl.cli.printing import note, say, say_json
from sylkdsl.cli.tree_statistics import KaldiOptions, kaldi_options, statistics_argument
from sylkdsl.support.wording import normalise
from sylkdsl.views.text import table
lazy from sylkdsl.corpus import textgrid
lazy from sylkdsl.corpus.options import DataOptions
lazy from sylkdsl.support.outputs import OutputFile
lazy from sylkdsl.trees.export import ExportTarget
lazy from sylkdsl.trees.forest import Forest
lazy from sylkdsl.trees.planning import respelling
lazy from sylkdsl.trees.schema import EDGE
lazy from sylkdsl.views.trees import (
    lookup_lines,
    question_gain_lines,
    rule_lines,
    tree_picture,
    trees_of,
)

_trees_argument = click.argument("trees", type=PATH)
_choosing_options = together(
    click.argument("phones", nargs=-1),
    click.option("--state", type=click.IntRange(1), help="Only this state, from 1."),
    alphabet_option,
)


def _show_chain(forest: Forest, words: Sequence[str], lexicon: Path, as_json: bool) -> None:
    links = []
    rows = []
    for link in sylkdsl.Chainer(forest, lexicon).chain(words):
        word = "" if link.word is None else words[link.word]
        links.append({"word": word, "context": link.label, "leaves": link.leaves})
        rows.append((word, link.label, " ".join(str(leaf) for leaf in link.leaves)))
    if as_json:
        say_json({"chain": links})
    else:
        say(table(rows))


def _note_unseen_values(forest: Forest, label: str) -> None:
    values = forest.schema.read(label)
    if label in forest.independent:
        return
    for column, value in zip(forest.schema.columns[1:], values, strict=True):
        if value == EDGE:
            note(f"in {label}, {column.name} is missing")
        elif value not in column.index:
            note(f"in {label}, {column.name} is `{value}`, which was never seen")


def _show_paths(forest: Forest, label: str, as_json: bool) -> None:
    if not as_json:
        say(lookup_lines(forest, label))
        return
    paths = []
    leaves = []
    for path, leaf in forest.lookup(label):
        paths.append([(question.name(forest.schema), answer) for question, answer in path])
        leaves.append(leaf)
    say_json({"context": label, "leaves": leaves, "paths": paths})


@click.command()
@together(_trees_argument, json_option)
def questions(trees: Path, as_json: bool) -> None:
    """List the questions by the gain that they earned.

    \b
    Example: sylk tree questions trees
    """
    forest = sylkdsl.load_trees(trees)
    if not as_json:
        say(question_gain_lines(forest, None))
        return
    used = {
        question: {"name": question.name(forest.schema), "splits": splits, "gain": gain}
        for question, splits, gain in forest.question_gains()
    }
    unused = [question.name(forest.schema) for question in forest.questions if question not in used]
    say_json({"used": list(used.values()), "unused": unused})


@click.command()
@_trees_argument
@click.argument("items", metavar="CONTEXT...|WORD...", nargs=-1, required=True)
@click.option("--lexicon", type=PATH, help="The words' pronunciations.")
@json_option
def lookup(trees: Path, items: tuple[str, ...], lexicon: Path | None, as_json: bool) -> None:
    """Show a context's path, or the chain of tied models for some words.

    \b
    Example: sylk tree lookup trees M-IH1+T
    Example: sylk tree lookup trees fish and chips --lexicon cmudict.dict
    """
    forest = sylkdsl.load_trees(trees)
    texts = normalise(" ".join(items)).split()
    if lexicon:
        _show_chain(forest, texts, lexicon, as_json)
        return
    for label in texts:
        _note_unseen_values(forest, label)
        _show_paths(forest, label, as_json)


@click.command()
@_trees_argument
@click.argument("recording", type=PATH)
@click.argument("words", nargs=-1, required=True)
@click.option("--lexicon", type=PATH, required=True, help="The words' pronunciations.")
@click.option("-o", "--output", type=PATH, metavar="TEXTGRID")
@together(channel_option, overwrite_option, json_option)
@grouped(options=data_options)
def align(
    trees: Path,
    recording: Path,
    words: tuple[str, ...],
    lexicon: Path,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
    options: DataOptions,
) -> None:
    """Score and align a recording against its words.

    \b
    Example: sylk tree align trees a.wav fish and chips --lexicon cmudict.dict -o a.TextGrid
    """
    file = OutputFile(output, "alignment", overwrite=overwrite) if output else None
    chainer = sylkdsl.Chainer(sylkdsl.load_trees(trees), lexicon)
    log_likelihood, frames, grid = chainer.align(" ".join(words).split(), recording, options)
    if file:
        file.write(textgrid.dumps(grid))
    if as_json:
        tiers = {tier.name: tier.items for tier in grid.tiers}
        say_json({"log_likelihood": log_likelihood, "frames": frames, **tiers})
    else:
        intervals = grid.tiers[0].items
        say(table([(f"{start:.2f}", f"{end:.2f}", word) for start, end, word in intervals if word]))
        say([f"log likelihood {log_likelihood:.1f}, or {log_likelihood / frames:.3f} a frame"])


@click.command()
@_trees_argument
@statistics_argument
@click.option(
    "--against",
    type=PATH,
    multiple=True,
    metavar="STATS",
    help="Training statistics, for untied models to compare. Give several, to interpolate.",
)
@together(kaldi_options, json_option)
@grouped(kaldi=KaldiOptions)
def score(
    trees: Path,
    sources: tuple[Path, ...],
    against: tuple[Path, ...],
    as_json: bool,
    kaldi: KaldiOptions,
) -> None:
    """Give the log likelihood of held-out statistics, for each frame or token.

    \b
    Example: sylk tree score trees dev.stats --against a.stats --against b.stats
    """
    held_out = kaldi.load(sources)
    blocks = [kaldi.load([path]) for path in against]
    forest = sylkdsl.load_trees(trees)
    tied = forest.score(held_out)
    scores = sylkdsl.baselines(blocks, held_out, forest) if blocks else {}
    scores["trees"] = tied
    if as_json:
        say_json(scores)
    else:
        say(table([(name, f"{value:.4f}") for name, value in scores.items()]))


@click.command()
@together(_trees_argument, _choosing_options)
def rules(trees: Path, phones: tuple[str, ...], state: int | None, alphabet: str | None) -> None:
    """Print the leaves as phonological rules.

    \b
    Example: sylk tree rules trees ɪ --state 2 --alphabet ipa
    """
    forest = sylkdsl.load_trees(trees)
    spelling = respelling(forest.schema, alphabet)
    chosen = trees_of(forest, phones, state, spelling)
    say(rule_lines(forest, chosen, spelling))


@click.command()
@together(_trees_argument, _choosing_options)
@click.option("-o", "--output", type=PATH, default="trees.svg", metavar="SVG")
@overwrite_option
def draw(
    trees: Path,
    phones: tuple[str, ...],
    state: int | None,
    alphabet: str | None,
    output: Path,
    overwrite: bool,
) -> None:
    """Draw the trees of some phones, or of all.

    \b
    Example: sylk tree draw trees IH -o ih.svg
    """
    if output.suffix.lower() != ".svg":
        raise click.UsageError("the picture is an SVG, so its name must end in .svg")
    picture = OutputFile(output, "figure", overwrite=overwrite)
    forest = sylkdsl.load_trees(trees)
    spelling = respelling(forest.schema, alphabet)
    chosen = trees_of(forest, phones, state, spelling)
    picture.write(tree_picture(forest, chosen, spelling))
    say([f"wrote {output}"])


@click.command()
@_trees_argument
@click.option("--to", type=click.Choice(["kaldi", "htk", "table"]), required=True)
@click.option("-o", "--output", type=PATH, required=True, help="A file, or for HTK a folder.")
@click.option("--contexts", type=PATH, multiple=True, metavar="STATS", help="List only these.")
@together(kaldi_options, overwrite_option)
@grouped(kaldi=KaldiOptions)
def export(
    trees: Path,
    to: ExportTarget,
    output: Path,
    contexts: tuple[Path, ...],
    overwrite: bool,
    kaldi: KaldiOptions,
) -> None:
    """Write a Kaldi tree; HTK's trees, tied list and models; or a table of every context.

    \b
    Example: sylk tree export trees --to kaldi -o tree
    """
    if to == "kaldi" or not contexts:
        refuse_flags("without Kaldi statistics to read", "centre")
    if to == "kaldi":
        refuse_flags("on a Kaldi tree, which answers for every context", "contexts")
    statistics = kaldi.load(contexts) if contexts else None
    phones = None if contexts else kaldi.phones
    forest = sylkdsl.load_trees(trees)
    notes = sylkdsl.export_trees(forest, to, output, statistics, phones=phones, overwrite=overwrite)
    for text in notes:
        note(text)
    say([f"wrote {output}"])
