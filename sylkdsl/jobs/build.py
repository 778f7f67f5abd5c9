"""Compiling a spec into a folder."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sylkdsl.errors import SylkError
from sylkdsl.formats import hed, network_json, phone_sets
from sylkdsl.formats.files import (
    locked,
    read_text,
    refuse_to_replace,
    require_version,
    write_file,
    write_together,
)
from sylkdsl.model.spec import Spec

EXPORTS = {
    "htk": hed.htk,
    "hts": hed.hts,
    "merlin": hed.merlin,
    "kaldi": phone_sets.kaldi,
    "sphinx": phone_sets.sphinx,
    "mfa": phone_sets.mfa,
}
_MANIFEST, _VERSION = ".sylk-files.json", 1


class Build(NamedTuple):
    files: dict[str, str]
    """The text of each file, by its path in the folder."""
    notes: list[str]


def build(spec: Spec, alphabet: str | None = None) -> Build:
    """The network and every export, in memory."""
    spelling = spec.alphabet(alphabet)
    made = Build({"network.json": network_json.dumps(spec.network.respelled(spelling.spell))}, [])
    for tool, export in EXPORTS.items():
        files, notes = export(spec, spelling)
        made.files.update({f"{tool}/{name}": text for name, text in files.items()})
        made.notes.extend(f"{tool}: {note}" for note in notes)
    return made


def compile_to(
    spec: Spec, folder: str | Path, alphabet: str | None = None, *, overwrite: bool = False
) -> Build:
    """Write a build, and remove whatever an earlier one wrote there that this one does not."""
    made, folder = build(spec, alphabet), Path(folder)
    with locked(folder):
        earlier = _listed_files(folder)
        if not overwrite:
            unlisted = [folder / name for name in made.files if name not in earlier]
            refuse_to_replace(unlisted, [], f'"format": "{network_json.FORMAT}"')
        # The list is written first, so that the next run can clear up after an interrupted one.
        _list_files(folder, earlier | made.files.keys())
        texts = {folder / name: text for name, text in made.files.items()}
        write_together(texts, map(folder.joinpath, earlier - made.files.keys()))
        _list_files(folder, made.files)
    return made


def _list_files(folder: Path, names: Iterable[str]) -> None:
    listing = {"format": "sylk-files", "version": _VERSION, "files": sorted(names)}
    write_file(folder / _MANIFEST, json.dumps(listing, indent=1) + "\n")


def _listed_files(folder: Path) -> set[str]:
    manifest = folder / _MANIFEST
    if not manifest.is_file():
        return set()
    try:
        listing = json.loads(read_text(manifest))
        require_version(listing["version"], _VERSION, manifest)
        listed = set(listing["files"])
    except ValueError, LookupError, TypeError, RecursionError:
        raise SylkError(f"{manifest} is damaged. Delete it, or choose another folder") from None
    ours = [folder / "network.json", *(path for t in EXPORTS for path in (folder / t).glob("*"))]
    return listed & {path.relative_to(folder).as_posix() for path in ours if path.is_file()}
