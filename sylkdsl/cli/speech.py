"""Commands on recordings and tables of measurements."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
lazy from zipfile import is_zipfile

import click

import sylkdsl
from sylkdsl.cli.options import (
    MODEL,
    PATH,
    SPEC,
    SPEC_OR_MODEL,
    Decorator,
    alphabet_option,
    best_option,
    channel_option,
    confidence_option,
    data_options,
    grouped,
    json_option,
    measuring_options,
    overwrite_option,
    refuse_flags,
    tier_options,
    together,
)
from sylkdsl.cli.printing import say, say_json
from sylkdsl.support.resources import bundled_models, bundled_specs
from sylkdsl.support.wording import counted, in_prose
lazy from sylkdsl.classifier.classify import Classifier
lazy from sylkdsl.classifier.explain import explain as explanation_of
lazy from sylkdsl.classifier.model_file import model_output
lazy from sylkdsl.classifier.recording_files import RESULTS, write_for_each
lazy from sylkdsl.classifier.results import csv_lines
lazy from sylkdsl.corpus.options import DataOptions
lazy from sylkdsl.evidence.json_lines import result_line
lazy from sylkdsl.suggestions import advice
lazy from sylkdsl.support.outputs import OutputFile
lazy from sylkdsl.views.explanation import explanation_page
lazy from sylkdsl.views.speech import model_summary, report_lines, syllable_lines
lazy from sylkdsl.views.summaries import coverage_summary

if TYPE_CHECKING:  # and not lazy, since a NamedTuple resolves its annotations as it is defined
    from sylkdsl.classifier.ensemble import Weighing
    from sylkdsl.classifier.model import Given
    from sylkdsl.evidence.scheduler import Schedule

_FAULTS_SHOWN = 5
_OPTIONS_UNUSED_BY = frozendict(
    text=("best", "as_json"),
    json=("members",),
    csv=("best", "as_json"),
    textgrid=("best", "members", "confidence", "as_json"),
    slf=("best", "confidence", "as_json"),
)
_FORMAT_OF_SUFFIX = frozendict(
    {
        ".txt": "text",
        ".json": "json",
        ".jsonl": "json",
        ".csv": "csv",
        ".textgrid": "textgrid",
        ".slf": "slf",
    }
)

_reading_options = together(
    click.option("--label", metavar="COLUMN", help="In a table, the column of phones."),
    click.option("--speaker", metavar="COLUMN", help="In a table, the column of speakers."),
    alphabet_option,
    tier_options,
)


def _method_options(given: str) -> Decorator:
    return together(
        click.option(
            "--given",
            type=click.Choice(["segments", "nuclei", "audio"]),
            default=given,
            help="What the labels may tell: each part's span, each nucleus, or nothing.",
        ),
        click.option(
            "--dependence",
            type=click.Choice(["fitted", "determinant", "independent"]),
            default="fitted",
            help="How tests that share evidence are weighted.",
        ),
        click.option("--schedule", is_flag=True, help="Run only the tests worth their cost."),
        click.option(
            "--budget",
            type=click.FloatRange(0, 1),
            help="Schedule with this share of all the tests' cost, and not 0.5.",
        ),
        click.option(
            "--stop-at",
            type=click.FloatRange(0, 1),
            help="Schedule until a member has this much mass, and not 0.95.",
        ),
    )


class _Method(NamedTuple):
    """How a model is to classify."""

    given: Given
    weighing: Weighing
    schedule: Schedule | None


def _method(
    given: Given, dependence: Weighing, schedule: bool, budget: float | None, stop_at: float | None
) -> _Method:
    """Either limit of a schedule implies that there is one."""
    limits = {}
    if budget is not None:
        limits["budget"] = budget
    if stop_at is not None:
        limits["confidence"] = stop_at
    return _Method(given, dependence, sylkdsl.Schedule(**limits) if schedule or limits else None)


def _classifier(model: str, method: _Method, options: DataOptions) -> Classifier:
    classifier = Classifier(
        model,
        method.given,
        alphabet=options.alphabet,
        weighing=method.weighing,
        schedule=method.schedule,
    )
    if classifier.reads_tables:
        refuse_flags("on the rows of a table", "given", "cluster")
    return classifier


def _result_format(to: str | None, as_json: bool, output: Path | None) -> str:
    """The format that is asked for, which must not contradict the output's suffix."""
    asked = to or ("json" if as_json else None)
    if output is None:
        return asked or "text"
    by_suffix = _FORMAT_OF_SUFFIX.get(output.suffix.lower())
    chosen = asked or by_suffix
    if chosen is None or by_suffix not in (None, chosen):
        endings = in_prose(list(_FORMAT_OF_SUFFIX), last="or")
        raise click.UsageError(f"give {output} the ending {endings}, or a --to that suits it")
    return chosen


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("data", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="MODEL")
@together(_reading_options, measuring_options, overwrite_option, json_option)
@grouped(options=data_options)
def train(
    spec: str, data: Path, output: Path, overwrite: bool, as_json: bool, options: DataOptions
) -> None:
    """Train a spec's tests on labelled recordings, or on a table.

    DATA is a folder with a subfolder for each speaker, or a CSV or TSV file.

    \b
    Example: sylk train english corpus/ -o my.model
    """
    model_output(output, overwrite=overwrite)  # a refusal should come before the long work
    model, coverage = sylkdsl.train(spec, data, options)
    sylkdsl.save_model(model, output, overwrite=overwrite)
    if as_json:
        counts = {"syllables": model.syllables, "speakers": model.speakers}
        say_json({**counts, "coverage": coverage.as_json()})
    else:
        say(coverage_summary(coverage, _FAULTS_SHOWN))
        say([f"wrote {output}: {model_summary(model)}"])


@click.command()
@click.argument("model", type=MODEL)
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("-o", "--output", type=PATH, help="A file, or a folder for TextGrids and lattices.")
@click.option(
    "--to",
    type=click.Choice(["text", "json", "csv", "textgrid", "slf"], case_sensitive=False),
    help="The format, if the output's name does not say.",
)
@click.option(
    "--members", type=click.IntRange(1), default=3, help="How many of each plane; JSON has all."
)
@together(
    _method_options("audio"), best_option, confidence_option, _reading_options, measuring_options
)
@together(overwrite_option, json_option)
@grouped(method=_method, options=data_options)
def classify(
    model: str,
    source: Path,
    output: Path | None,
    to: str | None,
    members: int,
    best: int,
    confidence: float | None,
    overwrite: bool,
    as_json: bool,
    method: _Method,
    options: DataOptions,
) -> None:
    """Rank the onsets, peaks and codas of each syllable.

    MODEL is a file from `sylk train`, or `english`. INPUT is a recording, a folder or a table.

    \b
    Example: sylk classify english recording.wav -o recording.TextGrid
    """
    form = _result_format(to, as_json, output)
    refuse_flags(f"on {form}", *_OPTIONS_UNUSED_BY[form])
    classifier = _classifier(model, method, options)
    if form in ("textgrid", "slf"):
        target = output or sys.stdout.write
        write_for_each(
            classifier, source, target, form, options, members=members, overwrite=overwrite
        )
        return
    file = OutputFile(output, RESULTS, overwrite=overwrite, inputs=[source]) if output else None
    syllables = classifier.classify(source, options)
    lines: Iterable[str]
    if form == "json":
        lines = (
            result_line(syllable.result, best, confidence, False, syllable.place)
            for syllable in syllables
        )
    elif form == "csv":
        lines = csv_lines(syllables, members, confidence)
    else:
        lines = syllable_lines(syllables, members, confidence)
    if file:
        file.write(lines)
    else:
        sys.stdout.writelines(lines)


@click.command()
@click.argument("model", type=SPEC_OR_MODEL, metavar="MODEL|SPEC")
@click.argument("data", type=PATH)
@click.option(
    "--folds", type=click.IntRange(2), help="Train SPEC this many times, leaving out speakers."
)
@click.option("--all", "in_full", is_flag=True, help="Also show each node and each test.")
@together(_method_options("segments"), _reading_options, measuring_options, json_option)
@grouped(method=_method, options=data_options)
def evaluate(
    model: str,
    data: Path,
    folds: int | None,
    in_full: bool,
    as_json: bool,
    method: _Method,
    options: DataOptions,
) -> None:
    """Measure errors, calibration and what each test contributes.

    \b
    Example: sylk evaluate english corpus/ --given nuclei
    Example: sylk evaluate vowels h95.csv --label vowel --speaker speaker --folds 5
    """
    wrong_call = click.UsageError("evaluate a MODEL without --folds, or a SPEC with it")
    if folds:
        if is_zipfile(model):
            raise wrong_call
        evaluation = sylkdsl.cross_validate(
            model,
            data,
            folds,
            method.given,
            options,
            weighing=method.weighing,
            schedule=method.schedule,
        )
    else:
        is_spec = model.endswith(".sylk") or model in bundled_specs()
        if is_spec and model not in bundled_models():
            raise wrong_call
        evaluation = sylkdsl.evaluate(_classifier(model, method, options), data, options)
    if as_json:
        say_json(evaluation)
    else:
        say(report_lines(evaluation, in_full))


@click.command()
@click.argument("model", type=MODEL)
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("-o", "--output", type=PATH, default="explanation.html", metavar="PAGE")
@click.option(
    "--start", type=click.FloatRange(0), default=0, help="The first second, or line of a table."
)
@together(_method_options("audio"), _reading_options, channel_option, overwrite_option)
@grouped(method=_method, options=data_options)
def explain(
    model: str,
    source: Path,
    output: Path,
    start: float,
    overwrite: bool,
    method: _Method,
    options: DataOptions,
) -> None:
    """Write a page that shows why each syllable came out as it did.

    A page holds up to 40 seconds of one recording, or 200 rows of a table.

    \b
    Example: sylk explain english recording.wav -o why.html
    """
    page = OutputFile(output, "explanation", overwrite=overwrite)
    explanation = explanation_of(_classifier(model, method, options), source, start, options)
    page.write(explanation_page(explanation))
    say([f"wrote {output}"])


@click.command()
@click.argument("model", type=MODEL)
@click.argument("corpus", type=PATH)
@click.option(
    "--only",
    multiple=True,
    type=click.Choice(["refinement", "test", "constraint", "class", "phone"]),
    help="Look for this kind of edit alone. It can be repeated.",
)
@click.option(
    "--apply", "spec", type=PATH, metavar="SPEC", help="Also change the model's spec file."
)
@together(alphabet_option, tier_options, measuring_options, json_option)
@grouped(options=data_options)
def suggest(
    model: str,
    corpus: Path,
    only: tuple[str, ...],
    spec: Path | None,
    as_json: bool,
    options: DataOptions,
) -> None:
    """Propose edits to a model's spec, as a patch with the gain of each.

    \b
    Example: sylk suggest my.model corpus/
    Example: sylk suggest my.model corpus/ --only refinement --apply my.sylk
    """
    trained = sylkdsl.load_model(model)
    if spec:
        advice.require_unchanged(spec, trained.texts[0])
    found = sylkdsl.suggest(trained, corpus, options, only or advice.KINDS)
    if as_json:
        rows = [
            suggestion._asdict() | {"edit": suggestion.edit.line}
            for suggestion in found.suggestions
        ]
        say_json({"suggestions": rows, "patch": found.patch})
    else:
        say(found.patch.split("\n")[:-1])
    summary = counted(len(found.suggestions), "suggestion")
    if spec and found.suggestions:
        found.apply(spec)
        summary += f"; changed {spec}, so train it again"
    say([summary], err=True)
