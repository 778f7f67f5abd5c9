"""Commands on question files and full-context labels."""

from pathlib import Path
from typing import Any

import click

from sylkdsl.cli.common import (
    PATH,
    SPEC,
    InOrder,
    all_option,
    alphabet_option,
    data_options,
    json_option,
    note,
    output_file,
    overwrite,
    phone_tier,
    say,
    say_json,
    together,
    word_tier,
)
lazy from sylkdsl.questions import match as question_files
lazy from sylkdsl.questions.audit import pipeline as audit_pipeline

labels_option = click.option("--labels", type=PATH, help="Sample labels, which show the layout.")


@click.group(cls=InOrder)
def questions() -> None:
    """Check or run an HTK, HTS, Merlin or NNSVS question file.

    \b
    Example: sylk questions audit questions.hed
    """


def _show(findings: Any, file: Path, every: bool, as_json: bool) -> None:
    from sylkdsl.views.findings import finding_lines

    if as_json:
        say_json({"findings": [each._asdict() | {"severity": each.severity} for each in findings]})
    else:
        say(finding_lines(findings, file, every))


@questions.command()
@click.argument("hed", type=PATH)
@click.option("--spec", type=SPEC, help="Also check the phones and classes against this spec.")
@together(labels_option, alphabet_option, all_option, json_option)
def audit(hed: Path, every: bool, as_json: bool, **flags: Any) -> None:
    """Find what is wrong in a question file, the worst first.

    \b
    Example: sylk questions audit questions.hed --labels labels/ --spec english
    """

    _show(audit_pipeline.audit(hed, note=note, **flags), hed, every, as_json)


@questions.command()
@click.argument("hed", type=PATH)
@click.argument("labels", type=PATH, nargs=-1, required=True)
@click.option(
    "-o", "--output", type=PATH, required=True, help="One .npy file, or a folder/ of them."
)
@click.option("--dialect", type=click.Choice(["hts", "merlin", "nnmnkwii"]), help="Whose reading.")
@click.option(
    "--level",
    type=click.Choice(["phone", "state"]),
    default="phone",
    help="What gets a row, in labels that end in a state.",
)
@together(overwrite, json_option)
def match(hed: Path, labels: tuple[Path, ...], output: Path, as_json: bool, **flags: Any) -> None:
    """Compute the matrix of labels × questions.

    \b
    Example: sylk questions match questions.hed labels/ --dialect nnmnkwii -o answers.npy
    """

    if output.suffix:
        output_file(output, question_files.ANSWERS, flags)
    answers = question_files.match(hed, labels, flags["dialect"], flags["level"], note)
    answers.save(output, overwrite=flags["overwrite"])
    if as_json:
        rows = {str(path): [each.start, each.stop] for path, each in answers.rows.items()}
        say_json({"dialect": answers.dialect, "questions": answers.names, "rows": rows})
    else:
        shape = "{:,} labels × {:,} questions".format(*answers.matrix.shape)
        say([f"wrote {output}: {shape}, as {answers.dialect} reads them"])


@click.command("import")
@click.argument("file", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="SPEC")
@click.option("--inventory", metavar="ID", help="Which of a PHOIBLE table's inventories.")
@click.option("--phones", metavar="LIST", help="Only these rows of a feature table.")
@together(labels_option, all_option, overwrite, json_option)
def import_file(file: Path, output: Path, every: bool, as_json: bool, **flags: Any) -> None:
    """Make a spec from a question file, MFA's phone groups or a feature table.

    \b
    Example: sylk import questions.hed --labels labels/ -o voice.sylk
    """
    from sylkdsl.authoring.importing import import_spec

    spec = output_file(output, "spec", flags, file)
    phones = flags["phones"] and flags["phones"].replace(",", " ").split()
    text, findings = import_spec(file, flags["labels"], flags["inventory"], phones, note)
    spec.write(text)
    if findings or as_json:
        _show(findings, file, every, as_json)
    say([f"wrote {output}"], err=as_json)


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("corpus", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR")
@click.option("--label", "form", metavar="NAME", help="Which of the spec's labels.")
@click.option(
    "--dialect", type=click.Choice(["hts", "merlin"]), default="hts", help="Who reads them."
)
@together(alphabet_option, phone_tier, word_tier, overwrite)
def labels(spec: str, corpus: Path, output: Path, form: str | None, **flags: Any) -> None:
    """Write full-context labels from aligned TextGrids.

    \b
    Example: sylk labels english-hts aligned/ -o labels/
    """
    from sylkdsl.compiler.loader import load
    from sylkdsl.questions.write_labels import write_labels
    from sylkdsl.views.summaries import coverage_summary

    how = {key: flags[key] for key in ("dialect", "overwrite")}
    say(
        coverage_summary(
            write_labels(load(spec), corpus, output, form, data_options(flags), **how), 5
        )
    )
    say([f"wrote {output}"])
