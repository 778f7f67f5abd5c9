"""Compiling a spec into a folder."""

from pathlib import Path
from typing import NamedTuple

from sylkdsl.compiler.loader import SpecSource, load
from sylkdsl.evidence import network_json
from sylkdsl.questions.toolkits import hed, kaldi, mfa, sphinx
from sylkdsl.support.outputs import BUILD, OutputFolder

EXPORTS = {
    "htk": hed.htk,
    "hts": hed.hts,
    "merlin": hed.merlin,
    "kaldi": kaldi.kaldi,
    "sphinx": sphinx.sphinx,
    "mfa": mfa.mfa,
}


class Build(NamedTuple):
    files: dict[str, str]
    """The text of each file, by its path in the folder."""
    notes: list[str]


def build(spec: SpecSource, alphabet: str | None = None) -> Build:
    """The network and every export, in memory."""
    spec = load(spec)
    spelling = spec.alphabet(alphabet)
    made = Build({"network.json": network_json.dumps(spec.network.respelled(spelling.spell))}, [])
    for tool, export in EXPORTS.items():
        files, notes = export(spec, spelling)
        made.files.update({f"{tool}/{name}": text for name, text in files.items()})
        made.notes.extend(f"{tool}: {note}" for note in notes)
    return made


def compile_to(
    spec: SpecSource, folder: str | Path, alphabet: str | None = None, *, overwrite: bool = False
) -> Build:
    """Write a build, and delete the unedited files of an earlier one that this one lacks."""
    made = build(spec, alphabet)
    kept = OutputFolder(Path(folder), BUILD, overwrite=overwrite).write_set(made.files)
    return Build(made.files, made.notes + kept)
