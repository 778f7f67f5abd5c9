"""A model as one file: a zip of JSON and NumPy arrays. Loading it runs no code."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from sylkdsl.errors import SylkError
from sylkdsl.evidence.dependence import Dependence, Fitted
from sylkdsl.formats import network_json
from sylkdsl.formats.archive import Archive, Kind, reading, writing
from sylkdsl.formats.spec_file import check_texts
from sylkdsl.learning.model import Model
from sylkdsl.learning.panel import Classifier, Head, Panel
from sylkdsl.model.spec import SpecText
from sylkdsl.resources import bundled_models
from sylkdsl.spelling import listed

MODEL = Kind("model", 1, "sylk train", zipfile.ZIP_DEFLATED)
_IN_A_FOLDER = "model.sylkmodel"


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
    data = archive.data

    def get(entry: str) -> Any:
        array = archive.get(entry)
        return array.astype(np.float32) if array.dtype == np.float16 else array

    def panel(stored: dict[str, Any]) -> Panel:
        classifiers = [
            Classifier(
                tuple(each["processes"]),
                {key: get(entry) for key, entry in each["arrays"].items()},
                {
                    test: Head(first, tuple(classes))
                    for test, (first, classes) in each["heads"].items()
                },
            )
            for each in stored["classifiers"]
        ]
        groups = [Fitted(np.array(t), np.array(r), get(entry)) for t, r, entry in stored["groups"]]
        dependence = Dependence(groups, np.array(stored["weights"]), get(stored["ratios"]))
        return Panel(classifiers, dependence, np.array(stored["skills"]), stored["confusions"])

    texts = tuple(SpecText(**text) for text in data["spec"])
    spec = check_texts(texts).require()
    network = network_json.loads(archive.get_text("network.json"), name)
    panels = {given: panel(stored) for given, stored in data["panels"].items()}
    if network.tests != spec.network.tests or any(
        set(p.tests) - network.tests.keys() for p in panels.values()
    ):
        raise ValueError("its tests are not those of its spec")
    layers = [get(entry) for entry in data["first_pass"]]
    return Model(
        texts,
        spec,
        network,
        panels,
        layers,
        data["nucleus"],
        data["syllables"],
        data["speakers"],
        data["rate"],
        {key: get(entry) for key, entry in data["narrowest"].items()},
    )
