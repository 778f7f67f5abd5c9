"""A model as one file: a zip of JSON and NumPy arrays. Loading it runs no code."""

import os
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from attrs import asdict, frozen
from msgspec import Meta

from sylkdsl.acoustics.encoders import Checkpoint
from sylkdsl.acoustics.excerpt import Instruments
from sylkdsl.acoustics.front_end import FrontEnd
from sylkdsl.acoustics.version_1 import FRONT_END as VERSION_1_FRONT_END
from sylkdsl.classifier import first_pass, version_1
from sylkdsl.classifier.classifiers import LAYERS
from sylkdsl.classifier.ensemble import Classifier, Ensemble, Head
from sylkdsl.classifier.limits import Limits
from sylkdsl.classifier.model import TABLE, Model
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.evidence import network_json
from sylkdsl.evidence.dependence import Dependence, Fitted
from sylkdsl.spec.alphabet import Affix, Alphabet
from sylkdsl.spec.inventory import Inventory, String
from sylkdsl.spec.network import Network
from sylkdsl.spec.processes import Measurement
from sylkdsl.spec.spec import RuntimeSpec, SpecText
from sylkdsl.support.archive import Archive, Kind, reading, writing
from sylkdsl.support.arrays import Arrays
from sylkdsl.support.decoding import converted, require
from sylkdsl.support.diagnostics import SpecError
from sylkdsl.support.errors import SylkError
from sylkdsl.support.outputs import OutputFile
from sylkdsl.support.resources import bundled_models
from sylkdsl.support.wording import in_prose
lazy from sylkdsl.compiler.loader import held_sources
lazy from sylkdsl.compiler.pipeline import around_network

MODEL = Kind("model", 2, "sylk train", zipfile.ZIP_DEFLATED)
_IN_A_FOLDER = "model.sylkmodel"

type ModelSource = Model | str | Path
"""A model that is already loaded, a path or a bundled name."""
_Labels = Annotated[tuple[str, ...], Meta(min_length=1)]
_TestNumbers = list[Annotated[int, Meta(ge=0, le=1_000_000)]]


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
    """But for its network, which is in `network.json`."""

    inventory: Inventory
    alphabets: dict[str, _StoredAlphabet]
    processes: dict[str, Annotated[tuple[Measurement, ...], Meta(min_length=1)]]


@frozen
class _StoredClassifier:
    processes: tuple[str, ...]
    arrays: dict[str, str]
    heads: dict[str, Head]


@frozen
class _StoredPanel:
    classifiers: list[_StoredClassifier]
    groups: list[tuple[_TestNumbers, _TestNumbers, str]]
    weights: list[float]
    ratios: str
    skills: list[float]
    confusions: dict[str, list[tuple[str, str, int]]]


@frozen
class _StoredModel:
    """What `model.json` holds. An array stands as the name of its entry."""

    spec: Annotated[list[_StoredText], Meta(min_length=1)]
    first_pass: list[str]
    narrowest: dict[str, str]
    panels: dict[str, _StoredPanel]
    nucleus: str
    syllables: int
    speakers: int
    rate: int
    front_end: FrontEnd
    checkpoints: dict[str, Checkpoint]
    limits: dict[str, str]
    compiled: _StoredSpec | None
    """Version 1 has only the spec's text."""


def save_model(model: Model, path: str | Path, *, overwrite: bool = False) -> None:
    """To a file, or into a folder. Without `overwrite`, only an unchanged model is replaced."""
    with writing(model_output(path, overwrite=overwrite), MODEL) as archive:
        _store(model, archive)


def model_output(path: str | Path, *, overwrite: bool) -> OutputFile:
    """Raises SylkError if `save_model` would refuse this path."""
    return OutputFile(_located(Path(path)), MODEL.name, overwrite=overwrite)


def _store(model: Model, archive: Archive) -> None:
    def put(array: Any) -> str:
        """Stored as half floats where that loses nothing."""
        fits = array.dtype == np.float32 and abs(array).max() < 6e4
        small = array.astype(np.float16) if fits else array
        return archive.put(small if np.array_equal(small, array) else array)

    def panel_json(panel: Ensemble) -> dict[str, object]:
        groups, full, ratios = panel.dependence
        return {
            "classifiers": [
                {
                    "processes": each.processes,
                    "arrays": {name: put(array) for name, array in each.arrays.items()},
                    "heads": each.heads,
                }
                for each in panel.classifiers
            ],
            "groups": [[g.tests.tolist(), g.related.tolist(), put(g.covariance)] for g in groups],
            "weights": full.tolist(),
            "ratios": put(ratios),
            "skills": panel.skills.tolist(),
            "confusions": panel.confusions,
        }

    archive.data = {
        "spec": [text._asdict() for text in model.texts],
        "first_pass": [put(layer) for layer in model.first_pass],
        "narrowest": {key: put(array) for key, array in model.narrowest.items()},
        "panels": {given: panel_json(panel) for given, panel in model.panels.items()},
        **{key: getattr(model, key) for key in ("nucleus", "syllables", "speakers", "rate")},
        "front_end": asdict(model.instruments.front_end),
        "checkpoints": dict(model.instruments.checkpoints),
        "limits": {key: put(np.array(limits)) for key, limits in model.limits.items()},
        "compiled": asdict(_stored_spec(model.spec)),
    }
    archive.put_text("network.json", network_json.dumps(model.network))


def _stored_spec(spec: RuntimeSpec) -> _StoredSpec:
    alphabets = {
        name: _StoredAlphabet([*each.spellings.items()], each.affixes, sorted(each.aliases))
        for name, each in spec.alphabets.items()
    }
    return _StoredSpec(spec.inventory, alphabets, dict(spec.used_processes))


def _located(path: Path) -> Path:
    return path / _IN_A_FOLDER if path.is_dir() else path


def load_model(source: ModelSource) -> Model:
    """A model file of any version, or failing that, the bundled model of that name."""
    if isinstance(source, Model):
        return source
    if not isinstance(source, str | os.PathLike):
        raise SylkError("a model comes from `train(...).model`, or from a path or a bundled name")
    path = _located(Path(source))
    if not path.is_file():
        if str(source) not in bundled_models():
            names = in_prose(list(bundled_models()))
            raise SylkError(
                f"there is no model `{source}`. Train one with `sylk train`, or use {names}"
            )
        path = bundled_models()[str(source)]
    with reading(path, MODEL) as archive:
        return _model(archive, str(path))


def _model(archive: Archive, name: str) -> Model:
    is_version_1 = archive.data["version"] == 1
    lacking = {"front_end": VERSION_1_FRONT_END, "checkpoints": {}, "limits": {}, "compiled": None}
    stored = converted(archive.data | lacking if is_version_1 else archive.data, _StoredModel)
    stored.front_end.require_supported(name)
    texts = tuple(SpecText(each.name, each.text, each.imports) for each in stored.spec)
    network = network_json.loads(archive.get_text("network.json"), name)
    spec = _spec(stored.compiled, network) if stored.compiled else _compiled(texts, network, name)
    _verify_measurable(spec)
    panels = {given: _panel(archive, each, network) for given, each in stored.panels.items()}
    for classifier in (each for panel in panels.values() for each in panel.classifiers):
        used = (m for process in classifier.processes for m in spec.processes[process])
        require({m.is_column for m in used} == {TABLE in panels}, "tests and processes")
    layers = []
    if TABLE not in panels:
        require(panels.keys() == {"segments", "nuclei"}, "starting points")
        require(stored.nucleus in network.spoken, "planes")
        inputs, outputs = first_pass.widths(len(spec.inventory.phones), stored.front_end)
        layers = _layers(archive, stored.first_pass, None if spec.encoder else inputs)
        require(layers[-1].shape[1] == outputs, "phones")
    limits: Mapping[str, Limits] = {
        key: Limits(*_floats(archive, entry, len(Limits._fields), None))
        for key, entry in stored.limits.items()
    }
    if is_version_1 and TABLE in panels:
        limits = version_1.table_limits(spec, panels[TABLE])
    return Model(
        texts=texts,
        spec=spec,
        panels=panels,
        instruments=Instruments(stored.front_end, stored.checkpoints),
        first_pass=layers,
        nucleus=stored.nucleus,
        syllables=stored.syllables,
        speakers=stored.speakers,
        rate=stored.rate,
        narrowest={key: _floats(archive, entry, None) for key, entry in stored.narrowest.items()},
        limits=limits,
    )


def _spec(stored: _StoredSpec, network: Network) -> RuntimeSpec:
    alphabets = {
        name: Alphabet(name, dict(each.spellings), each.affixes, frozenset(each.aliases))
        for name, each in stored.alphabets.items()
    }
    return RuntimeSpec(stored.inventory, alphabets, network, stored.processes)


def _compiled(texts: tuple[SpecText, ...], network: Network, name: str) -> RuntimeSpec:
    try:
        return around_network(network, *held_sources(texts))
    except SpecError as error:
        first = error.diagnostics[0]
        raise SylkError(
            f"{name} holds a spec that this sylk cannot read ({first.place}: {first.message})"
        ) from None


def _verify_measurable(spec: RuntimeSpec) -> None:
    network = spec.network
    named = {name for test in network.tests.values() for name in test.processes}
    require(named <= spec.processes.keys(), "tests and processes")
    spans = {site for site, inside in network.planes_in.items() if {*inside} & {*network.spoken}}
    for measurement in (each for name in named for each in spec.processes[name]):
        require(measurement.is_well_formed, "processes")
        require(not measurement.window or measurement.window.part in spans, "processes and planes")


def _floats(archive: Archive, entry: str, *shape: int | None) -> Any:
    array = archive.get(entry, "f", *shape)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _layers(archive: Archive, entries: Iterable[str], inputs: int | None) -> Layers:
    layers = []
    for entry in entries:
        layers.append(_floats(archive, entry, inputs and inputs + 1, None))
        inputs = layers[-1].shape[1]
    require(layers, "layers")
    return layers


def _panel(archive: Archive, stored: _StoredPanel, network: Network) -> Ensemble:
    classifiers = [_classifier(archive, each, network) for each in stored.classifiers]
    names = [test for each in classifiers for test in each.heads]
    count = len(names)
    require(count and count == len({*names}), "tests")
    groups = [
        Fitted(np.array(own), np.array(related), _floats(archive, entry, *[len(related)] * 2))
        for own, related, entry in stored.groups
    ]
    require(sorted(n for each in groups for n in each.tests) == [*range(len({*names}))], "groups")
    for own, related, covariance in groups:
        require(np.array_equal(np.intersect1d(related, range(count)), related), "groups")
        require(len(own) and np.isin(own, related).all(), "groups")
        require(np.linalg.eigvalsh(covariance).min() > 0, "covariances")
    weights, skills = np.array(stored.weights), np.array(stored.skills)
    require(len(weights) == len(skills) == count and np.isfinite(skills).all(), "weights")
    require(((weights >= 0) & (weights < 1e6)).all(), "weights")
    dependence = Dependence(groups, weights, _floats(archive, stored.ratios, count, count))
    return Ensemble(classifiers, dependence, skills, stored.confusions)


def _classifier(archive: Archive, stored: _StoredClassifier, network: Network) -> Classifier:
    arrays: Arrays = {}

    def get(name: str, *shape: int | None) -> Any:
        require(name in stored.arrays, "classifiers")
        return arrays.setdefault(name, _floats(archive, stored.arrays[name], *shape))

    require(stored.processes and network.tests.keys() >= stored.heads.keys(), "tests")
    tests = [network.tests[name] for name in stored.heads]
    inputs = len(get("centre", None))
    require(tests and get("spread", inputs).min() > 0, "spreads")
    if "means" in stored.arrays:
        count, size = get("means", None, get("projection", inputs, None).shape[1]).shape
        get("whiteners", count, size, size)
        get("log_shares", count)
        outputs = _groups(get("owners", count))
        if planes := network.context_of(tests[0]):
            get("contexts", count, sum(plane.size for plane in planes))
            require(_groups(get("roots", count)) and len(tests) == 1, "trees")
    else:
        entries = {name: stored.arrays[name] for name in LAYERS if name in stored.arrays}
        layers = _layers(archive, entries.values(), inputs)
        arrays |= zip(entries, layers, strict=True)
        outputs = layers[-1].shape[1]
    reached = 0
    for test, (first, classes) in zip(tests, stored.heads.values(), strict=True):
        require(
            classes and [*classes] == sorted({*classes} & {*range(len(test.classes))}), "classes"
        )
        require(first == reached and {*test.processes} == {*stored.processes}, "tests")
        reached += len(classes)
    require(reached == outputs, "classes")
    return Classifier(stored.processes, arrays, stored.heads)


def _groups(numbers: Any) -> int:
    """How many there are, of groups that must be numbered from 0 without a gap."""
    found = np.unique(numbers)
    require(np.array_equal(found, np.arange(len(found))), "Gaussians")
    return len(found)
