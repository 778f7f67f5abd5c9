"""Commands on decision trees."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sylkdsl.cli.common import (
    PATH,
    SPEC,
    InOrder,
    alphabet_option,
    channel_option,
    data_options,
    json_option,
    note,
    output_file,
    overwrite,
    phone_tier,
    refuse_flags,
    running,
    say,
    say_json,
    together,
    word_tier,
)
from sylkdsl.support.wording import in_prose, normalise, quoted

if TYPE_CHECKING:
    from sylkdsl.trees.statistics import Statistics

_QUESTIONS_SHOWN = 10
trees_argument = click.argument("trees", type=PATH)
statistics_argument = click.argument(
    "sources", metavar="STATS...", type=PATH, nargs=-1, required=True
)
kaldi_options = together(
    click.option("--phones", type=PATH, help="Kaldi's phones.txt, if not beside the statistics."),
    click.option("--centre", type=click.IntRange(0), help="Kaldi's central position, from 0."),
)
choosing = together(
    click.argument("phones", nargs=-1),
    click.option("--state", type=click.IntRange(1), help="Only this state, from 1."),
    alphabet_option,
)


@click.group(cls=InOrder)
def tree() -> None:
    """Grow phonetic decision trees, and use them.

    STATS are files from `sylk tree accumulate`, Kaldi's treeacc, or HTK's text models with their
    stats file. Several are added up.

    \b
    Example: sylk tree accumulate english corpus/ -o stats
    Example: sylk tree build stats -o trees
    """


def _statistics(sources: tuple[Path, ...], flags: dict[str, Any]) -> Statistics:
    from sylkdsl.trees.planning import load_statistics

    statistics = load_statistics(*sources, phones=flags["phones"], centre=flags["centre"])
    numbers_phones = statistics.schema.is_from_kaldi or flags.get("questions") or flags.get("roots")
    if flags["phones"] and not numbers_phones:
        raise click.UsageError("--phones has no effect, since no file here has phones by number")
    return statistics


def _report(statistics: Statistics, output: Path | None, as_json: bool, overwrite: bool) -> None:
    from sylkdsl.trees.statistics import sparsity
    from sylkdsl.trees.storage import save_statistics
    from sylkdsl.views.trees import sparsity_line

    if output:
        save_statistics(statistics, output, overwrite=overwrite)
    if as_json:
        say_json(sparsity(statistics)._asdict())
    else:
        say([sparsity_line(sparsity(statistics), statistics.schema)])


@tree.command()
@click.argument("spec", type=SPEC)
@click.argument("corpus", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="STATS")
@click.option(
    "--label", "form", metavar="NAME", help="Which of the spec's labels.  [default: triphone]"
)
@click.option("--states", type=click.IntRange(1, 20), default=3, help="Of each phone.")
@click.option("--outcomes", metavar="TIER", help="Count this tier's labels, and read no sound.")
@together(alphabet_option, phone_tier, word_tier, *running, overwrite, json_option)
def accumulate(
    spec: str, corpus: Path, output: Path, form: str | None, as_json: bool, **flags: Any
) -> None:
    """Gather statistics for each context and state.

    \b
    Example: sylk tree accumulate english corpus/ --label syllabic -o stats
    """
    from sylkdsl.trees.accumulate import accumulate as job

    output_file(output, "statistics", flags, spec, corpus)
    if flags["outcomes"]:
        refuse_flags("with --outcomes, which counts whole phones", "states")
    counting = {key: flags[key] for key in ("states", "outcomes")}
    _report(
        job(spec, corpus, form, data_options(flags), **counting),
        output,
        as_json,
        flags["overwrite"],
    )


@tree.command()
@statistics_argument
@click.option("-o", "--output", type=PATH, metavar="STATS", help="Write their sum.")
@together(kaldi_options, overwrite, json_option)
def stats(sources: tuple[Path, ...], output: Path | None, as_json: bool, **flags: Any) -> None:
    """Count the seen, rare and unseen contexts.

    \b
    Example: sylk tree stats 1.treeacc 2.treeacc -o sum
    """
    if output:
        output_file(output, "statistics", flags, *sources)
    _report(_statistics(sources, flags), output, as_json, flags["overwrite"])


@tree.command()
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
@together(kaldi_options, alphabet_option, overwrite, json_option)
def build(sources: tuple[Path, ...], output: Path, as_json: bool, **flags: Any) -> None:
    """Grow trees, best split first.

    If no way of stopping is given, it is --mdl 1 with --min-count 20.

    \b
    Example: sylk tree build stats -o trees
    Example: sylk tree build treeacc --questions questions.int --roots roots.int -o trees
    """
    from concurrent.futures import ThreadPoolExecutor

    from sylkdsl.trees.planning import plan_trees
    from sylkdsl.trees.storage import save_trees
    from sylkdsl.views.trees import earnings_lines

    if flags["shared"] and flags["roots"]:
        raise click.UsageError("the file of --roots says which are shared, so leave out --shared")
    output_file(output, "trees", flags)
    # Starting numba takes as long as reading 500 MB, so the two are done together.
    # The reader needs the interpreter often and briefly, and must not wait 5 ms each time.
    click.get_current_context().call_on_close(
        partial(sys.setswitchinterval, sys.getswitchinterval())
    )
    sys.setswitchinterval(2e-4)
    with ThreadPoolExecutor(1) as reader:
        statistics = reader.submit(_statistics, sources, flags)
        from sylkdsl.trees import kernels
        from sylkdsl.trees.growth import Growth, grow

        kernels.load()

    keys = "spec", "question_set", "alphabet", "questions", "roots", "phones", "shared", "ask"
    plan = plan_trees(statistics.result(), note, **{key: flags[key] for key in keys})
    limits = "criterion", "max_leaves", "min_gain", "min_count", "mdl", "merge", "prune_on"
    flags["prune_on"] = _statistics(flags["prune_on"], flags) if flags["prune_on"] else None
    forest = grow(*plan, Growth(**{key: flags[key] for key in limits}))
    save_trees(forest, output, overwrite=flags["overwrite"])
    if empty := forest.phones_without_data():
        note(f"no data for {in_prose(quoted(empty))}, so their leaves are the mean of everything")
    if as_json:
        say_json({"leaves": forest.leaves, "gain_per_frame": forest.gain_per_frame})
    else:
        gain = f"{forest.gain_per_frame:.4f} a {'token' if forest.schema.outcomes else 'frame'}"
        say([f"wrote {output}: {forest.leaves:,} leaves, which gain {gain}"])
        say(earnings_lines(forest, _QUESTIONS_SHOWN))


@tree.command()
@together(trees_argument, json_option)
def questions(trees: Path, as_json: bool) -> None:
    """List the questions by the gain that they earned.

    \b
    Example: sylk tree questions trees
    """
    from sylkdsl.trees.storage import load_trees
    from sylkdsl.views.trees import earnings_lines

    forest = load_trees(trees)
    if not as_json:
        say(earnings_lines(forest, None))
        return
    earned = {ask: (uses, share) for ask, uses, share in forest.earnings()}
    used = [{"name": a.name(forest.schema), "splits": n, "gain": g} for a, (n, g) in earned.items()]
    say_json(
        {
            "used": used,
            "unused": [a.name(forest.schema) for a in forest.questions if a not in earned],
        }
    )


@tree.command()
@trees_argument
@click.argument("items", metavar="CONTEXT...|WORD...", nargs=-1, required=True)
@click.option("--lexicon", type=PATH, help="The words' pronunciations.")
@json_option
def lookup(trees: Path, items: tuple[str, ...], lexicon: Path | None, as_json: bool) -> None:
    """Show a context's path, or the chain of tied models for some words.

    \b
    Example: sylk tree lookup trees M-IH1+T
    Example: sylk tree lookup trees fish and chips --lexicon cmudict.dict
    """
    from sylkdsl.trees.schema import EDGE
    from sylkdsl.trees.storage import load_trees
    from sylkdsl.views.text import table
    from sylkdsl.views.trees import lookup_lines

    forest, texts = load_trees(trees), normalise(" ".join(items)).split()
    if lexicon:
        from sylkdsl.trees.chains import Chainer

        chain = Chainer(forest, lexicon).chain(texts)
        rows = [("" if e.word is None else texts[e.word], e.label, e.leaves) for e in chain]
        if as_json:
            say_json({"chain": [{"word": w, "context": c, "leaves": n} for w, c, n in rows]})
        else:
            say(table([(word, label, " ".join(map(str, each))) for word, label, each in rows]))
        return
    for label in texts:
        for column, value in zip(forest.schema.columns[1:], forest.schema.read(label), strict=True):
            if label not in forest.independent and (value == EDGE or value not in column.index):
                what = "missing" if value == EDGE else f"`{value}`, which was never seen"
                note(f"in {label}, {column.name} is {what}")
        if as_json:
            found = forest.lookup(label)
            paths = [[(ask.name(forest.schema), yes) for ask, yes in path] for path, _ in found]
            say_json({"context": label, "leaves": [leaf for _, leaf in found], "paths": paths})
        else:
            say([*lookup_lines(forest, label)])


@tree.command()
@trees_argument
@click.argument("recording", type=PATH)
@click.argument("words", nargs=-1, required=True)
@click.option("--lexicon", type=PATH, required=True, help="The words' pronunciations.")
@click.option("-o", "--output", type=PATH, metavar="TEXTGRID")
@together(channel_option, overwrite, json_option)
def align(
    trees: Path, recording: Path, words: tuple[str, ...], output: Path | None, **flags: Any
) -> None:
    """Score and align a recording against its words.

    \b
    Example: sylk tree align trees a.wav fish and chips --lexicon cmudict.dict -o a.TextGrid
    """
    from sylkdsl.corpus import textgrid
    from sylkdsl.trees.chains import Chainer
    from sylkdsl.trees.storage import load_trees
    from sylkdsl.views.text import table

    alignment = output_file(output, "alignment", flags) if output else None
    chainer = Chainer(load_trees(trees), flags["lexicon"])
    total, frames, grid = chainer.align(" ".join(words).split(), recording, data_options(flags))
    if alignment:
        alignment.write(textgrid.dumps(grid))
    if flags["as_json"]:
        tiers = {tier.name: tier.items for tier in grid.tiers}
        say_json({"log_likelihood": total, "frames": frames, **tiers})
    else:
        say(table([(f"{a:.2f}", f"{b:.2f}", word) for a, b, word in grid.tiers[0].items if word]))
        say([f"log likelihood {total:.1f}, or {total / frames:.3f} a frame"])


@tree.command()
@trees_argument
@statistics_argument
@click.option(
    "--against",
    type=PATH,
    multiple=True,
    metavar="STATS",
    help="Training statistics, for untied models to compare. Give several, to interpolate.",
)
@together(kaldi_options, json_option)
def score(trees: Path, sources: tuple[Path, ...], as_json: bool, **flags: Any) -> None:
    """Give the log likelihood of held-out statistics, for each frame or token.

    \b
    Example: sylk tree score trees dev.stats --against a.stats --against b.stats
    """
    from sylkdsl.trees.baselines import baselines
    from sylkdsl.trees.storage import load_trees
    from sylkdsl.views.text import table

    held_out, blocks = (
        _statistics(sources, flags),
        [_statistics((e,), flags) for e in flags["against"]],
    )
    forest = load_trees(trees)
    tied = forest.score(held_out)
    scores = baselines(blocks, held_out, forest) if blocks else {}
    scores["trees"] = tied
    if as_json:
        say_json(scores)
    else:
        say(table([(name, f"{value:.4f}") for name, value in scores.items()]))


@tree.command()
@together(trees_argument, choosing)
def rules(trees: Path, phones: tuple[str, ...], state: int | None, alphabet: str | None) -> None:
    """Print the leaves as phonological rules.

    \b
    Example: sylk tree rules trees ɪ --state 2 --alphabet ipa
    """
    from sylkdsl.trees.planning import respelling
    from sylkdsl.trees.storage import load_trees
    from sylkdsl.views.trees import rule_lines, trees_of

    spelled = respelling((forest := load_trees(trees)).schema, alphabet)
    say(rule_lines(forest, trees_of(forest, phones, state, spelled), spelled))


@tree.command()
@together(trees_argument, choosing)
@click.option("-o", "--output", type=PATH, default="trees.svg", metavar="SVG")
@overwrite
def draw(
    trees: Path, phones: tuple[str, ...], state: int | None, output: Path, **flags: Any
) -> None:
    """Draw the trees of some phones, or of all.

    \b
    Example: sylk tree draw trees IH -o ih.svg
    """
    from sylkdsl.trees.planning import respelling
    from sylkdsl.trees.storage import load_trees
    from sylkdsl.views.trees import tree_picture, trees_of

    if output.suffix.lower() != ".svg":
        raise click.UsageError("the picture is an SVG, so its name must end in .svg")
    picture = output_file(output, "figure", flags)
    spelled = respelling((forest := load_trees(trees)).schema, flags["alphabet"])
    picture.write(tree_picture(forest, trees_of(forest, phones, state, spelled), spelled))
    say([f"wrote {output}"])


@tree.command()
@trees_argument
@click.option("--to", type=click.Choice(["kaldi", "htk", "table"]), required=True)
@click.option("-o", "--output", type=PATH, required=True, help="A file, or for HTK a folder.")
@click.option("--contexts", type=PATH, multiple=True, metavar="STATS", help="List only these.")
@together(kaldi_options, overwrite)
def export(trees: Path, to: Any, output: Path, contexts: tuple[Path, ...], **flags: Any) -> None:
    """Write a Kaldi tree; HTK's trees, tied list and models; or a table of every context.

    \b
    Example: sylk tree export trees --to kaldi -o tree
    """
    from sylkdsl.trees.export import export_trees
    from sylkdsl.trees.storage import load_trees

    if to == "kaldi" or not contexts:
        refuse_flags("without Kaldi statistics to read", "centre")
    if to == "kaldi":
        refuse_flags("on a Kaldi tree, which answers for every context", "contexts")
    chosen = _statistics(contexts, flags) if contexts else None
    phones = None if contexts else flags["phones"]
    forest = load_trees(trees)
    for each in export_trees(
        forest, to, output, chosen, phones=phones, overwrite=flags["overwrite"]
    ):
        note(each)
    say([f"wrote {output}"])
