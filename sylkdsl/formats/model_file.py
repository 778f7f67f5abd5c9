"""A model as one file: a zip of JSON and NumPy arrays. Loading it runs no code."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen
from msgspec import convert

from sylkdsl.errors import SylkError
from sylkdsl.evidence.dependence import Dependence, Fitted
from sylkdsl.formats import network_json
from sylkdsl.formats.archive import Archive, Kind, reading, require, writing
from sylkdsl.formats.spec_file import check_texts
from sylkdsl.learning import first_pass
from sylkdsl.learning.classifiers import LAYERS, Arrays
from sylkdsl.learning.model import TABLE, Model
from sylkdsl.learning.panel import Classifier, Head, Panel
from sylkdsl.learning.perceptron import Layers
from sylkdsl.model.network import Network
from sylkdsl.model.spec import SpecText
from sylkdsl.resources import bundled_models
from sylkdsl.spelling import listed

MODEL = Kind("model", 1, "sylk train", zipfile.ZIP_DEFLATED)
_IN_A_FOLDER = "model.sylkmodel"


@frozen
class _StoredClassifier:
    processes: tuple[str, ...]
    arrays: dict[str, str]
    heads: dict[str, Head]


@frozen
class _StoredPanel:
    classifiers: list[_StoredClassifier]
    groups: list[tuple[list[int], list[int], str]]
    weights: list[float]
    ratios: str
    skills: list[float]
    confusions: dict[str, list[tuple[str, str, int]]]


@frozen
class _StoredModel:
    """What `model.json` holds. An array stands as the name of its entry."""

    spec: list[dict[str, Any]]
    first_pass: list[str]
    narrowest: dict[str, str]
    panels: dict[str, _StoredPanel]
    nucleus: str
    syllables: int
    speakers: int
    rate: int


def save_model(model: Model, path: str | Path) -> None:
    with writing(_located(Path(path)), MODEL) as archive:
        _store(model, archive)


def _store(model: Model, archive: Archive) -> None:
    def put(array: Any) -> str:
        """Stored as half floats where that loses nothing."""
        fits = array.dtype == np.float32 and abs(array).max() < 6e4
        small = array.astype(np.float16) if fits else array
        return archive.put(small if np.array_equal(small, array) else array)

    def panel_json(panel: Panel) -> dict[str, object]:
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
    }
    archive.put_text("network.json", network_json.dumps(model.network))


def _located(path: Path) -> Path:
    return path / _IN_A_FOLDER if path.is_dir() else path


def load_model(source: str | Path) -> Model:
    """A model file, or failing that, the bundled model of that name."""
    path = _located(Path(source))
    if not path.is_file():
        if str(source) not in bundled_models():
            names = listed(list(bundled_models()))
            raise SylkError(
                f"there is no model `{source}`. Train one with `sylk train`, or use {names}"
            )
        path = bundled_models()[str(source)]
    with reading(path, MODEL) as archive:
        return _model(archive, str(path))


def _model(archive: Archive, name: str) -> Model:
    stored = convert(archive.data, _StoredModel)
    texts = convert([SpecText(**each) for each in stored.spec], tuple[SpecText, ...])
    spec = check_texts(texts).require()
    network = network_json.loads(archive.get_text("network.json"), name)
    require(network.tests == spec.network.tests, "tests")
    require(_outline(network) == _outline(spec.network), "planes")
    panels = {given: _panel(archive, each, network) for given, each in stored.panels.items()}
    layers = []
    if TABLE not in panels:
        require(panels.keys() == {"segments", "nuclei"}, "starting points")
        require(stored.nucleus in network.spoken, "planes")
        inputs, outputs = first_pass.widths(len(spec.inventory.phones))
        layers = _layers(archive, stored.first_pass, None if spec.encoder else inputs)
        require(layers[-1].shape[1] == outputs, "phones")
    narrowest = {key: _floats(archive, entry, None) for key, entry in stored.narrowest.items()}
    counts = stored.syllables, stored.speakers, stored.rate
    return Model(texts, spec, network, panels, layers, stored.nucleus, *counts, narrowest)


def _outline(network: Network) -> object:
    """All but the priors."""
    return [evolve(site, weights=()) for site in network.sites.values()]


def _floats(archive: Archive, entry: str, *shape: int | None) -> Any:
    array = archive.get(entry, "f", *shape)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _layers(archive: Archive, entries: Iterable[str], inputs: int | None) -> Layers:
    layers = []
    for entry in entries:
        layers.append(_floats(archive, entry, inputs and inputs + 1, None))
        inputs = layers[-1].shape[1]
    return layers


def _panel(archive: Archive, stored: _StoredPanel, network: Network) -> Panel:
    classifiers = [_classifier(archive, each, network) for each in stored.classifiers]
    names = [test for each in classifiers for test in each.heads]
    count = len(names)
    groups = [
        Fitted(np.array(own), np.array(related), _floats(archive, entry, *[len(related)] * 2))
        for own, related, entry in stored.groups
    ]
    require(sorted(n for each in groups for n in each.tests) == [*range(len({*names}))], "groups")
    for own, related, covariance in groups:
        require(np.array_equal(np.intersect1d(related, range(count)), related), "groups")
        require(len(own) and np.isin(own, related).all(), "groups")
        np.linalg.cholesky(covariance)  # it refuses what is no covariance
    weights, skills = np.array(stored.weights), np.array(stored.skills)
    require(len(weights) == len(skills) == count and np.isfinite(skills).all(), "weights")
    require(((weights >= 0) & (weights < 1e6)).all(), "weights")
    dependence = Dependence(groups, weights, _floats(archive, stored.ratios, count, count))
    return Panel(classifiers, dependence, skills, stored.confusions)


def _classifier(archive: Archive, stored: _StoredClassifier, network: Network) -> Classifier:
    arrays: Arrays = {}

    def get(name: str, *shape: int | None) -> Any:
        return arrays.setdefault(name, _floats(archive, stored.arrays[name], *shape))

    tests, inputs = [network.tests[name] for name in stored.heads], len(get("centre", None))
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
