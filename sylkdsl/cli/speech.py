"""Commands on recordings and tables of measurements."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sylkdsl.cli.common import (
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
    json_option,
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
from sylkdsl.support.wording import counted, in_prose

if TYPE_CHECKING:
    from sylkdsl.classifier.classify import Classifier

_FAULTS_SHOWN = 5
_UNUSED_BY = {
    "text": ("best",),
    "json": ("members",),
    "csv": ("best",),
    "textgrid": ("best", "members", "confidence"),
    "slf": ("best", "confidence"),
}
_FORMS = {
    ".txt": "text",
    ".json": "json",
    ".jsonl": "json",
    ".csv": "csv",
    ".textgrid": "textgrid",
    ".slf": "slf",
}


reading = together(
    click.option("--label", metavar="COLUMN", help="In a table, the column of phones."),
    click.option("--speaker", metavar="COLUMN", help="In a table, the column of speakers."),
    alphabet_option,
    phone_tier,
    word_tier,
)


def judging(given: str) -> Decorator:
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


def _method(flags: dict[str, Any]) -> dict[str, Any]:
    from sylkdsl.evidence.scheduler import Schedule

    limits = {"budget": flags["budget"], "confidence": flags["stop_at"]}
    chosen = {key: value for key, value in limits.items() if value is not None}
    schedule = Schedule(**chosen) if chosen or flags["schedule"] else None
    return {"given": flags["given"], "weighing": flags["dependence"], "schedule": schedule}


def _classifier(model: str, flags: dict[str, Any]) -> Classifier:
    from sylkdsl.classifier.classify import Classifier

    classifier = Classifier(model, alphabet=flags["alphabet"], **_method(flags))
    if classifier.reads_tables:
        refuse_flags("on the rows of a table", "given", "cluster")
    return classifier


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("data", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="MODEL")
@together(reading, *running, overwrite, json_option)
def train(spec: str, data: Path, output: Path, as_json: bool, **flags: Any) -> None:
    """Train a spec's tests on labelled recordings, or on a table.

    DATA is a folder with a subfolder for each speaker, or a CSV or TSV file.

    \b
    Example: sylk train english corpus/ -o my.model
    """
    from sylkdsl.classifier import train as job
    from sylkdsl.classifier.model_file import model_output, save_model
    from sylkdsl.views.speech import model_summary
    from sylkdsl.views.summaries import coverage_summary

    model_output(output, overwrite=flags["overwrite"])
    model, coverage = job.train(spec, data, data_options(flags))
    save_model(model, output, overwrite=flags["overwrite"])
    if as_json:
        counts = {"syllables": model.syllables, "speakers": model.speakers}
        say_json({**counts, "coverage": coverage.as_json()})
    else:
        say([*coverage_summary(coverage, _FAULTS_SHOWN), f"wrote {output}: {model_summary(model)}"])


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
@together(judging("audio"), best_option, confidence_option, reading, *running)
@together(overwrite, json_option)
def classify(
    model: str,
    source: Path,
    output: Path | None,
    to: Any,
    members: int,
    best: int,
    confidence: float | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Rank the onsets, peaks and codas of each syllable.

    MODEL is a file from `sylk train`, or `english`. INPUT is a recording, a folder or a table.

    \b
    Example: sylk classify english recording.wav -o recording.TextGrid
    """
    from sylkdsl.classifier.recording_files import RESULTS, write_for_each
    from sylkdsl.classifier.results import csv_lines
    from sylkdsl.evidence.json_lines import result_line
    from sylkdsl.views.speech import syllable_lines

    named = _FORMS.get(output.suffix.lower()) if output else None
    form: Any = to or ("json" if as_json else named if output else "text")
    if not form or (named or form) != form:
        endings = in_prose([*_FORMS], last="or")
        raise click.UsageError(f"give {output} the ending {endings}, or a --to that suits it")
    refuse_flags(f"on {form}", *_UNUSED_BY[form], "as_json" if form != "json" else "")
    classifier, options = _classifier(model, flags), data_options(flags)
    if form in ("textgrid", "slf"):
        target = output or sys.stdout.write
        write_for_each(
            classifier, source, target, form, options, members=members, overwrite=flags["overwrite"]
        )
        return
    write = output_file(output, RESULTS, flags, source).write if output else sys.stdout.writelines
    syllables = classifier.classify(source, options)
    lines: Iterable[str]
    if form == "json":
        lines = (
            result_line(each.result, best, confidence, False, each.place) for each in syllables
        )
    else:
        lines = (csv_lines if form == "csv" else syllable_lines)(syllables, members, confidence)
    write(lines)


@click.command()
@click.argument("model", type=SPEC_OR_MODEL, metavar="MODEL|SPEC")
@click.argument("data", type=PATH)
@click.option(
    "--folds", type=click.IntRange(2), help="Train SPEC this many times, leaving out speakers."
)
@click.option("--all", "every", is_flag=True, help="Also show each node and each test.")
@together(judging("segments"), reading, *running, json_option)
def evaluate(
    model: str, data: Path, folds: int | None, every: bool, as_json: bool, **flags: Any
) -> None:
    """Measure errors, calibration and what each test contributes.

    \b
    Example: sylk evaluate english corpus/ --given nuclei
    Example: sylk evaluate vowels h95.csv --label vowel --speaker speaker --folds 5
    """
    from zipfile import is_zipfile

    from sylkdsl.classifier import evaluate as job
    from sylkdsl.support.resources import bundled_models, bundled_specs
    from sylkdsl.views.speech import report_lines

    is_spec = model.endswith(".sylk") or model in bundled_specs()
    if is_zipfile(model) if folds else is_spec and model not in bundled_models():
        raise click.UsageError("evaluate a MODEL without --folds, or a SPEC with it")
    if folds:
        method = _method(flags)
        report = job.cross_validate(model, data, folds, options=data_options(flags), **method)
    else:
        report = job.evaluate(_classifier(model, flags), data, data_options(flags))
    if as_json:
        say_json(report)
    else:
        say(report_lines(report, every))


@click.command()
@click.argument("model", type=MODEL)
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("-o", "--output", type=PATH, default="explanation.html", metavar="PAGE")
@click.option(
    "--start", type=click.FloatRange(0), default=0, help="The first second, or line of a table."
)
@together(judging("audio"), reading, channel_option, overwrite)
def explain(model: str, source: Path, output: Path, start: float, **flags: Any) -> None:
    """Write a page that shows why each syllable came out as it did.

    A page holds up to 40 seconds of one recording, or 200 rows of a table.

    \b
    Example: sylk explain english recording.wav -o why.html
    """
    from sylkdsl.classifier.explain import explain as explanation_of
    from sylkdsl.views.explanation import explanation_page

    page = output_file(output, "explanation", flags)
    explanation = explanation_of(_classifier(model, flags), source, start, data_options(flags))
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
@together(alphabet_option, phone_tier, word_tier, *running, json_option)
def suggest(
    model: str, corpus: Path, only: tuple[str, ...], spec: Path | None, as_json: bool, **flags: Any
) -> None:
    """Propose edits to a model's spec, as a patch with the gain of each.

    \b
    Example: sylk suggest my.model corpus/
    Example: sylk suggest my.model corpus/ --only refinement --apply my.sylk
    """
    from sylkdsl.classifier.model_file import load_model
    from sylkdsl.suggestions import advice

    trained = load_model(model)
    if spec:
        advice.require_unchanged(spec, trained.texts[0])
    found = advice.suggest(trained, corpus, data_options(flags), only or advice.KINDS)
    if as_json:
        rows = [each._asdict() | {"edit": each.edit.line} for each in found.suggestions]
        say_json({"suggestions": rows, "patch": found.patch})
    else:
        say(found.patch.split("\n")[:-1])
    if spec and found.suggestions:
        found.apply(spec)
    done = f"; changed {spec}, so train it again" if spec and found.suggestions else ""
    say([counted(len(found.suggestions), "suggestion") + done], err=True)
