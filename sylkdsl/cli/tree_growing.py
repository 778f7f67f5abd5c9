"""Commands that gather statistics and grow decision trees."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
lazy from concurrent.futures import ThreadPoolExecutor

import click

import sylkdsl
from sylkdsl.cli.options import (
    PATH,
    SPEC,
    alphabet_option,
    data_options,
    grouped,
    json_option,
    measuring_options,
    overwrite_option,
    refuse_flags,
    tier_options,
    together,
)
from sylkdsl.cli.printing import note, say, say_json
from sylkdsl.cli.tree_statistics import KaldiOptions, kaldi_options, statistics_argument
from sylkdsl.support.wording import in_prose, quoted
lazy from sylkdsl.corpus.options import DataOptions
lazy from sylkdsl.support.outputs import require_replaceable
lazy from sylkdsl.trees import kernels
lazy from sylkdsl.trees.forest import Forest
lazy from sylkdsl.trees.statistics import Statistics, sparsity
lazy from sylkdsl.views.trees import question_gain_lines, sparsity_line

if TYPE_CHECKING:  # and not lazy, since a NamedTuple resolves its annotations as it is defined
    from sylkdsl.trees.growth import Criterion
    from sylkdsl.trees.planning import QuestionSource

_QUESTIONS_SHOWN = 10
_SWITCH_INTERVAL = 2e-4
"""Seconds. A reading thread needs the interpreter often and briefly; by default it waits 5 ms."""


class _Planning(NamedTuple):
    """Where the questions and the roots come from."""

    spec: str | None
    question_set: str | None
    alphabet: str | None
    questions: Path | None
    roots: Path | None
    shared: bool
    ask: QuestionSource


class _Stopping(NamedTuple):
    """How splits are scored, and when they end."""

    criterion: Criterion | None
    max_leaves: int | None
    min_gain: float | None
    min_count: float | None
    mdl: float | None
    merge: bool


def _save_and_summarise(
    statistics: Statistics, output: Path | None, overwrite: bool, as_json: bool
) -> None:
    if output:
        sylkdsl.save_statistics(statistics, output, overwrite=overwrite)
    counts = sparsity(statistics)
    if as_json:
        say_json(counts._asdict())
    else:
        say([sparsity_line(counts, statistics.schema)])


def _while_numba_starts(read: Callable[[], Statistics]) -> Statistics:
    """Starting numba takes as long as reading 500 MB, so the two are done together."""
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        with ThreadPoolExecutor(1) as reader:
            statistics = reader.submit(read)
            kernels.load()
    finally:
        sys.setswitchinterval(usual_interval)
    return statistics.result()


def _summarise_trees(forest: Forest, output: Path, as_json: bool) -> None:
    empty = forest.phones_without_data()
    if empty:
        note(f"no data for {in_prose(quoted(empty))}, so their leaves are the mean of everything")
    if as_json:
        say_json({"leaves": forest.leaves, "gain_per_frame": forest.gain_per_frame})
    else:
        unit = "token" if forest.schema.outcomes else "frame"
        gain = f"{forest.gain_per_frame:.4f} a {unit}"
        say([f"wrote {output}: {forest.leaves:,} leaves, which gain {gain}"])
        say(question_gain_lines(forest, _QUESTIONS_SHOWN))


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("corpus", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="STATS")
@click.option(
    "--label", "form", metavar="NAME", help="Which of the spec's labels.  [default: triphone]"
)
@click.option("--states", type=click.IntRange(1, 20), default=3, help="Of each phone.")
@click.option("--outcomes", metavar="TIER", help="Count this tier's labels, and read no sound.")
@together(alphabet_option, tier_options, measuring_options, overwrite_option, json_option)
@grouped(options=data_options)
def accumulate(
    spec: str,
    corpus: Path,
    output: Path,
    form: str | None,
    states: int,
    outcomes: str | None,
    overwrite: bool,
    as_json: bool,
    options: DataOptions,
) -> None:
    """Gather statistics for each context and state.

    \b
    Example: sylk tree accumulate english corpus/ --label syllabic -o stats
    """
    require_replaceable(output, "statistics", overwrite=overwrite, inputs=[spec, corpus])
    if outcomes:
        refuse_flags("with --outcomes, which counts whole phones", "states")
    statistics = sylkdsl.accumulate(spec, corpus, form, options, states=states, outcomes=outcomes)
    _save_and_summarise(statistics, output, overwrite, as_json)


@click.command()
@statistics_argument
@click.option("-o", "--output", type=PATH, metavar="STATS", help="Write their sum.")
@together(kaldi_options, overwrite_option, json_option)
@grouped(kaldi=KaldiOptions)
def stats(
    sources: tuple[Path, ...],
    output: Path | None,
    overwrite: bool,
    as_json: bool,
    kaldi: KaldiOptions,
) -> None:
    """Count the seen, rare and unseen contexts.

    \b
    Example: sylk tree stats 1.treeacc 2.treeacc -o sum
    """
    if output:
        require_replaceable(output, "statistics", overwrite=overwrite, inputs=sources)
    _save_and_summarise(kaldi.load(sources), output, overwrite, as_json)


@click.command()
@statistics_argument
@click.option("-o", "--output", type=PATH, required=True, metavar="TREES")
@click.option("--spec", type=SPEC, help="Take questions and roots from this spec.")
@click.option("--set", "question_set", metavar="NAME", help="Which of the spec's question sets.")
@click.option("--questions", type=PATH, help="Kaldi's questions, or an HTK question file.")
@click.option("--roots", type=PATH, help="Kaldi's roots.")
@click.option("--shared", is_flag=True, help="One root for all of a phone's states.")
@click.option(
    "--ask",
    type=click.Choice(["declared", "clustered", "both"]),
    default="declared",
    help="Or find questions by clustering the phones.",
)
@click.option(
    "--criterion",
    type=click.Choice(["likelihood", "information", "gain-ratio", "bayesian", "maximum-entropy"]),
    help="By default likelihood, or information for discrete labels.",
)
@click.option("--max-leaves", type=click.IntRange(1), help="In all trees, before merging.")
@click.option("--min-gain", type=click.FloatRange(0), help="What a split must score more than.")
@click.option(
    "--min-count", type=click.FloatRange(0), help="The fewest frames or tokens in a leaf."
)
@click.option("--mdl", type=click.FloatRange(0), help="Stop by description length, times this.")
@click.option("--prune-on", type=PATH, multiple=True, metavar="STATS", help="Held-out statistics.")
@click.option("--merge/--no-merge", default=True, help="Pool leaves that are alike.")
@together(kaldi_options, alphabet_option, overwrite_option, json_option)
@grouped(kaldi=KaldiOptions, planning=_Planning, stopping=_Stopping)
def build(
    sources: tuple[Path, ...],
    output: Path,
    prune_on: tuple[Path, ...],
    overwrite: bool,
    as_json: bool,
    kaldi: KaldiOptions,
    planning: _Planning,
    stopping: _Stopping,
) -> None:
    """Grow trees, best split first.

    If no way of stopping is given, it is --mdl 1 with --min-count 20.

    \b
    Example: sylk tree build stats -o trees
    Example: sylk tree build treeacc --questions questions.int --roots roots.int -o trees
    """
    if planning.shared and planning.roots:
        raise click.UsageError("the file of --roots says which are shared, so leave out --shared")
    require_replaceable(output, "trees", overwrite=overwrite)
    load = partial(kaldi.load, phones_used_elsewhere=bool(planning.questions or planning.roots))
    statistics = _while_numba_starts(lambda: load(sources))
    plan = sylkdsl.plan_trees(statistics, note, phones=kaldi.phones, **planning._asdict())
    held_out = load(prune_on) if prune_on else None
    growth = sylkdsl.Growth(prune_on=held_out, **stopping._asdict())
    forest = sylkdsl.grow(*plan, growth)
    sylkdsl.save_trees(forest, output, overwrite=overwrite)
    _summarise_trees(forest, output, as_json)
