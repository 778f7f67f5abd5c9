"""Compiling a spec into a folder."""

from pathlib import Path
from typing import NamedTuple

from sylkdsl.compiler.loader import SpecSource, load
from sylkdsl.evidence import network_json
from sylkdsl.questions.toolkits import hed, kaldi, mfa, sphinx
from sylkdsl.support.outputs import BUILD, OutputFolder

EXPORTS = frozendict(
    htk=hed.export_htk,
    hts=hed.export_hts,
    merlin=hed.export_merlin,
    kaldi=kaldi.export_kaldi,
    sphinx=sphinx.export_sphinx,
    mfa=mfa.export_mfa,
)
"""The function that makes each toolkit's files, by the name of their subfolder."""


class Build(NamedTuple):
    """The files that a spec compiles to."""

    files: dict[str, str]
    """The text of each file, by its path in the folder."""
    notes: list[str]
    """Remarks for the user, such as what a toolkit's format cannot express."""


def build(spec: SpecSource, alphabet: str | None = None) -> Build:
    """Make `network.json` and every toolkit's files in memory, with phones spelled in `alphabet`.

    Raises SylkError if the spec is invalid or has no such alphabet.
    """
    spec = load(spec)
    spelling = spec.alphabet(alphabet)
    network = spec.network.respelled(spelling.spell)
    files = {"network.json": network_json.dumps(network)}
    notes: list[str] = []
    for toolkit, export in EXPORTS.items():
        toolkit_files, toolkit_notes = export(spec, spelling)
        for name, text in toolkit_files.items():
            files[f"{toolkit}/{name}"] = text
        notes.extend(f"{toolkit}: {note}" for note in toolkit_notes)
    return Build(files, notes)


def compile_to(
    spec: SpecSource, folder: str | Path, alphabet: str | None = None, *, overwrite: bool = False
) -> Build:
    """Write the files of `build` into a folder, and return them.

    A file of an earlier build that this one lacks is deleted, unless it has been edited.
    """
    files, notes = build(spec, alphabet)
    output = OutputFolder(Path(folder), BUILD, overwrite=overwrite)
    notes_on_kept_files = output.write_set(files)
    return Build(files, notes + notes_on_kept_files)
