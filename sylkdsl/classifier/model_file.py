"""A model as one file: a zip of JSON and NumPy arrays. Loading it runs no code.

Both kinds of model have the same keys in `model.json`. A table's has one ensemble, called `table`,
and placeholders for what concerns sound. `ensemble_file.py` stores the ensembles.
"""

import os
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from attrs import asdict, frozen
from msgspec import Meta

from sylkdsl.acoustics import front_end
from sylkdsl.acoustics.encoders import Checkpoint
from sylkdsl.acoustics.excerpt import MeasurementSetup
from sylkdsl.acoustics.front_end import FrontEnd
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier import first_pass, version_1
from sylkdsl.classifier.ensemble import Ensemble
from sylkdsl.classifier.ensemble_file import (
    StoredEnsemble,
    get_ensemble,
    get_floats,
    get_layers,
    put_ensemble,
    put_floats,
)
from sylkdsl.classifier.limits import Limits
from sylkdsl.classifier.model import TRAINED_GIVENS, Model, SpeechModel, TableModel
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.evidence import network_json
from sylkdsl.spec.alphabet import Affix, Alphabet
from sylkdsl.spec.immutable import as_plain_data
from sylkdsl.spec.inventory import Inventory, String
from sylkdsl.spec.network import Network
from sylkdsl.spec.processes import Measurement
from sylkdsl.spec.spec import RuntimeSpec, SpecText
from sylkdsl.support.archive import Archive, Kind, reading, writing
from sylkdsl.support.decoding import converted, require
from sylkdsl.support.diagnostics import SpecError
from sylkdsl.support.errors import SylkError
from sylkdsl.support.outputs import OutputFile
from sylkdsl.support.resources import bundled_models
from sylkdsl.support.wording import in_prose
lazy from sylkdsl.compiler.loader import stored_sources
lazy from sylkdsl.compiler.pipeline import runtime_spec

MODEL = Kind("model", 2, "sylk train", zipfile.ZIP_DEFLATED)
_NAME_IN_FOLDER = "model.sylkmodel"
_TABLE = "table"

type ModelSource = Model | str | Path
"""A model that is already loaded, a path or a bundled name."""
_Labels = Annotated[tuple[str, ...], Meta(min_length=1)]


@frozen
class _StoredText:
    name: str
    text: str
    imports: dict[str, int]


@frozen
class _StoredAlphabet:
    spellings: list[tuple[String, tuple[_Labels, ...]]]
    affixes: tuple[Affix, ...]
    aliases: list[str]


@frozen
class _StoredSpec:
    """The compiled spec without its network, which is in `network.json`."""

    inventory: Inventory
    alphabets: dict[str, _StoredAlphabet]
    processes: dict[str, Annotated[tuple[Measurement, ...], Meta(min_length=1)]]


@frozen
class _StoredModel:
    """What `model.json` holds. An array stands as the name of its entry."""

    spec: Annotated[list[_StoredText], Meta(min_length=1)]
    first_pass: list[str]
    narrowest: dict[str, str]
    panels: dict[str, StoredEnsemble]
    nucleus: str
    syllables: int
    speakers: int
    rate: int
    front_end: FrontEnd
    checkpoints: dict[str, Checkpoint]
    limits: dict[str, str]
    compiled: _StoredSpec | None
    """Version 1 has only the spec's text."""


class _KindFields(NamedTuple):
    """What is written differently for the two kinds of model."""

    ensembles: Mapping[str, Ensemble]
    measurement_setup: MeasurementSetup
    first_pass: Layers
    nucleus: str
    rate: int


def save_model(model: Model, path: str | Path, *, overwrite: bool = False) -> None:
    """Writes a model to a file, or as `model.sylkmodel` in a folder.

    Without `overwrite`, it raises SylkError rather than replace anything but an unchanged model.
    """
    with writing(model_output(path, overwrite=overwrite), MODEL) as archive:
        _put_model(archive, model)


def model_output(path: str | Path, *, overwrite: bool) -> OutputFile:
    """The file that `save_model` would write. Raises SylkError if it would refuse this path."""
    return OutputFile(_file_path(Path(path)), MODEL.name, overwrite=overwrite)


def load_model(source: ModelSource) -> Model:
    """Reads a model file of any version, or failing that, the bundled model of that name.

    Raises SylkError if there is neither, or if the file is damaged.
    """
    if isinstance(source, Model):
        return source
    if not isinstance(source, str | os.PathLike):
        raise SylkError("a model comes from `train(...).model`, or from a path or a bundled name")
    path = _file_path(Path(source))
    if not path.is_file():
        if str(source) not in bundled_models():
            names = in_prose(list(bundled_models()))
            raise SylkError(
                f"there is no model `{source}`. Train one with `sylk train`, or use {names}"
            )
        path = bundled_models()[str(source)]
    with reading(path, MODEL) as archive:
        return _get_model(archive, str(path))


def _file_path(path: Path) -> Path:
    return path / _NAME_IN_FOLDER if path.is_dir() else path


def _put_model(archive: Archive, model: Model) -> None:
    """Entries are numbered as they are put, so this order decides the file's bytes."""
    fields = _kind_fields(model)
    archive.data = {
        "spec": [text._asdict() for text in model.texts],
        "first_pass": [put_floats(archive, layer) for layer in fields.first_pass],
        "narrowest": {key: put_floats(archive, array) for key, array in model.narrowest.items()},
        "panels": {
            name: put_ensemble(archive, ensemble) for name, ensemble in fields.ensembles.items()
        },
        "nucleus": fields.nucleus,
        "syllables": model.syllables,
        "speakers": model.speakers,
        "rate": fields.rate,
        "front_end": asdict(fields.measurement_setup.front_end),
        "checkpoints": dict(fields.measurement_setup.checkpoints),
        "limits": {
            key: put_floats(archive, np.array(limits)) for key, limits in model.limits.items()
        },
        "compiled": as_plain_data(_stored_spec(model.spec)),
    }
    archive.put_text("network.json", network_json.dumps(model.network))


def _kind_fields(model: Model) -> _KindFields:
    if isinstance(model, SpeechModel):
        return _KindFields(
            model.ensembles, model.measurement_setup, model.first_pass, model.nucleus, model.rate
        )
    assert isinstance(model, TableModel)
    return _KindFields(
        ensembles={_TABLE: model.ensemble},
        measurement_setup=MeasurementSetup(front_end.CURRENT, {}),
        first_pass=[],
        nucleus="",
        rate=0,
    )


def _stored_spec(spec: RuntimeSpec) -> _StoredSpec:
    alphabets = {
        name: _StoredAlphabet(
            list(alphabet.spellings.items()), alphabet.affixes, sorted(alphabet.aliases)
        )
        for name, alphabet in spec.alphabets.items()
    }
    return _StoredSpec(spec.inventory, alphabets, dict(spec.used_processes))


def _get_model(archive: Archive, file_name: str) -> Model:
    is_version_1 = archive.data["version"] == 1
    data = version_1.with_later_keys(archive.data) if is_version_1 else archive.data
    stored = converted(data, _StoredModel)
    stored.front_end.require_supported(file_name)
    texts = tuple(SpecText(file.name, file.text, file.imports) for file in stored.spec)
    network = network_json.loads(archive.get_text("network.json"), file_name)
    if stored.compiled:
        spec = _runtime_spec(stored.compiled, network)
    else:
        spec = _compiled_spec(texts, network, file_name)
    _verify_measurable(spec)

    ensembles = {
        name: get_ensemble(archive, ensemble, network) for name, ensemble in stored.panels.items()
    }
    is_table = _TABLE in ensembles
    _verify_inputs(ensembles.values(), spec, is_table)
    if is_table:
        limits = _get_limits(archive, stored)
        if is_version_1:
            limits = version_1.table_limits(spec, ensembles[_TABLE])
        return TableModel(
            texts=texts,
            spec=spec,
            syllables=stored.syllables,
            speakers=stored.speakers,
            limits=limits,
            narrowest=_get_narrowest(archive, stored),
            ensemble=ensembles[_TABLE],
        )

    require(ensembles.keys() == set(TRAINED_GIVENS), "starting points")
    require(stored.nucleus in network.spoken, "planes")
    return SpeechModel(
        texts=texts,
        spec=spec,
        syllables=stored.syllables,
        speakers=stored.speakers,
        ensembles=ensembles,
        measurement_setup=MeasurementSetup(stored.front_end, stored.checkpoints),
        first_pass=_get_first_pass(archive, stored, spec),
        nucleus=stored.nucleus,
        rate=stored.rate,
        limits=_get_limits(archive, stored),
        narrowest=_get_narrowest(archive, stored),
    )


def _get_first_pass(archive: Archive, stored: _StoredModel, spec: RuntimeSpec) -> Layers:
    mel_inputs, outputs = first_pass.widths(len(spec.inventory.phones), stored.front_end)
    # An encoder's width is not known until it is loaded.
    layers = get_layers(archive, stored.first_pass, None if spec.encoder else mel_inputs)
    require(layers[-1].shape[1] == outputs, "phones")
    return layers


def _get_limits(archive: Archive, stored: _StoredModel) -> dict[str, Limits]:
    return {
        key: Limits(*get_floats(archive, entry, len(Limits._fields), None))
        for key, entry in stored.limits.items()
    }


def _get_narrowest(archive: Archive, stored: _StoredModel) -> dict[str, Track]:
    return {key: get_floats(archive, entry, None) for key, entry in stored.narrowest.items()}


def _runtime_spec(stored: _StoredSpec, network: Network) -> RuntimeSpec:
    alphabets = {
        name: Alphabet(
            name, dict(alphabet.spellings), alphabet.affixes, frozenset(alphabet.aliases)
        )
        for name, alphabet in stored.alphabets.items()
    }
    return RuntimeSpec(stored.inventory, alphabets, network, stored.processes)


def _compiled_spec(texts: tuple[SpecText, ...], network: Network, file_name: str) -> RuntimeSpec:
    """For version 1: the phones, alphabets and processes are compiled from the spec's text."""
    try:
        return runtime_spec(network, *stored_sources(texts))
    except SpecError as error:
        first = error.diagnostics[0]
        raise SylkError(
            f"{file_name} holds a spec that this sylk cannot read ({first.place}: {first.message})"
        ) from None


def _verify_measurable(spec: RuntimeSpec) -> None:
    """Every process that a test names must exist, and each window must be on a site with a span."""
    network = spec.network
    used = {process for test in network.tests.values() for process in test.processes}
    require(used <= spec.processes.keys(), "tests and processes")
    spoken = set(network.spoken)
    with_spans = {site for site, planes in network.planes_in.items() if spoken & set(planes)}
    for process in used:
        for measurement in spec.processes[process]:
            require(measurement.is_well_formed, "processes")
            if measurement.window:
                require(measurement.window.part in with_spans, "processes and planes")


def _verify_inputs(ensembles: Iterable[Ensemble], spec: RuntimeSpec, is_table: bool) -> None:
    """A table's classifiers must read only columns, and any others only sound."""
    classifiers = [classifier for ensemble in ensembles for classifier in ensemble.classifiers]
    for classifier in classifiers:
        reads_columns = {
            measurement.is_column
            for process in classifier.processes
            for measurement in spec.processes[process]
        }
        require(reads_columns == {is_table}, "tests and processes")
