"""Commands on question files and full-context labels."""

from collections.abc import Sequence
from pathlib import Path

import click

import sylkdsl
from sylkdsl.cli.groups import InOrder
from sylkdsl.cli.options import (
    PATH,
    SPEC,
    all_option,
    alphabet_option,
    data_options,
    grouped,
    json_option,
    overwrite_option,
    split_list,
    tier_options,
    together,
)
from sylkdsl.cli.printing import note, say, say_json
lazy from sylkdsl.corpus.options import DataOptions
lazy from sylkdsl.questions.audit.findings import Finding
lazy from sylkdsl.questions.dialects import Dialect
lazy from sylkdsl.questions.label_files import Level
lazy from sylkdsl.questions.match import ANSWERS
lazy from sylkdsl.support.outputs import OutputFile, require_replaceable
lazy from sylkdsl.views.findings import finding_lines
lazy from sylkdsl.views.summaries import coverage_summary

_FAULTS_SHOWN = 5
_labels_option = click.option("--labels", type=PATH, help="Sample labels, which show the layout.")


@click.group(cls=InOrder)
def questions() -> None:
    """Check or run an HTK, HTS, Merlin or NNSVS question file.

    \b
    Example: sylk questions audit questions.hed
    """


def _show(findings: Sequence[Finding], file: Path, in_full: bool, as_json: bool) -> None:
    if as_json:
        rows = [finding._asdict() | {"severity": finding.severity} for finding in findings]
        say_json({"findings": rows})
    else:
        say(finding_lines(findings, file, in_full))


@questions.command()
@click.argument("hed", type=PATH)
@click.option("--spec", type=SPEC, help="Also check the phones and classes against this spec.")
@together(_labels_option, alphabet_option, all_option, json_option)
def audit(
    hed: Path,
    spec: str | None,
    labels: Path | None,
    alphabet: str | None,
    in_full: bool,
    as_json: bool,
) -> None:
    """Find what is wrong in a question file, the worst first.

    \b
    Example: sylk questions audit questions.hed --labels labels/ --spec english
    """
    findings = sylkdsl.audit(hed, labels, spec, alphabet, note)
    _show(findings, hed, in_full, as_json)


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
@together(overwrite_option, json_option)
def match(
    hed: Path,
    labels: tuple[Path, ...],
    output: Path,
    dialect: Dialect | None,
    level: Level,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Compute the matrix of labels × questions.

    \b
    Example: sylk questions match questions.hed labels/ --dialect nnmnkwii -o answers.npy
    """
    if output.suffix:
        require_replaceable(output, ANSWERS, overwrite=overwrite)
    answers = sylkdsl.match(hed, labels, dialect, level, note)
    answers.save(output, overwrite=overwrite)
    if as_json:
        rows = {str(path): [span.start, span.stop] for path, span in answers.rows.items()}
        say_json({"dialect": answers.dialect, "questions": answers.names, "rows": rows})
    else:
        shape = "{:,} labels × {:,} questions".format(*answers.matrix.shape)
        say([f"wrote {output}: {shape}, as {answers.dialect} reads them"])


@click.command("import")
@click.argument("file", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="SPEC")
@click.option("--inventory", metavar="ID", help="Which of a PHOIBLE table's inventories.")
@click.option("--phones", metavar="LIST", help="Only these rows of a feature table.")
@together(_labels_option, all_option, overwrite_option, json_option)
def import_file(
    file: Path,
    output: Path,
    inventory: str | None,
    phones: str | None,
    labels: Path | None,
    in_full: bool,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Make a spec from a question file, MFA's phone groups or a feature table.

    \b
    Example: sylk import questions.hed --labels labels/ -o voice.sylk
    """
    spec = OutputFile(output, "spec", overwrite=overwrite, inputs=[file])
    wanted = split_list(phones) if phones else None
    text, findings = sylkdsl.import_spec(file, labels, inventory, wanted, note)
    spec.write(text)
    if findings or as_json:
        _show(findings, file, in_full, as_json)
    say([f"wrote {output}"], err=as_json)


@click.command()
@click.argument("spec", type=SPEC)
@click.argument("corpus", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR")
@click.option("--label", "form", metavar="NAME", help="Which of the spec's labels.")
@click.option(
    "--dialect", type=click.Choice(["hts", "merlin"]), default="hts", help="Who reads them."
)
@together(alphabet_option, tier_options, overwrite_option)
@grouped(options=data_options)
def labels(
    spec: str,
    corpus: Path,
    output: Path,
    form: str | None,
    dialect: str,
    overwrite: bool,
    options: DataOptions,
) -> None:
    """Write full-context labels from aligned TextGrids.

    \b
    Example: sylk labels english-hts aligned/ -o labels/
    """
    coverage = sylkdsl.write_labels(
        spec, corpus, output, form, options, dialect=dialect, overwrite=overwrite
    )
    say(coverage_summary(coverage, _FAULTS_SHOWN))
    say([f"wrote {output}"])
