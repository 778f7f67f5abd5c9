"""How a model file holds an ensemble. Reading checks every shape and number that is relied on.

In the file, an ensemble is one of the `panels`, and its information gains are its `skills`.
"""

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from attrs import frozen
from msgspec import Meta
from numpy.typing import NDArray

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.ensemble import Ensemble, Head, TrainedClassifier
from sylkdsl.classifier.gaussians import Gaussians, TiedGaussians
from sylkdsl.classifier.perceptron import MAX_HALF_FLOAT, Layers
from sylkdsl.classifier.perceptron_classifier import LAYER_NAMES, FittedPerceptron
from sylkdsl.evidence.dependence import Dependence, FittedGroup
from sylkdsl.spec.network import Network, Test
from sylkdsl.support.archive import Archive
from sylkdsl.support.arrays import Arrays
from sylkdsl.support.decoding import require

# No real model comes near these bounds. They keep a damaged file from causing overflows.
_TestNumbers = list[Annotated[int, Meta(ge=0, le=1_000_000)]]
_MAX_WEIGHT = 1e6


@frozen
class _StoredClassifier:
    processes: tuple[str, ...]
    arrays: dict[str, str]
    heads: dict[str, Head]


@frozen
class StoredEnsemble:
    """An ensemble in `model.json`. An array stands as the name of its entry in the zip."""

    classifiers: list[_StoredClassifier]
    groups: list[tuple[_TestNumbers, _TestNumbers, str]]
    weights: list[float]
    ratios: str
    skills: list[float]
    confusions: dict[str, list[tuple[str, str, int]]]


def put_floats(archive: Archive, array: NDArray[np.floating]) -> str:
    """Adds an array, as half floats if that loses nothing, and gives the name of its entry."""
    if array.dtype == np.float32 and abs(array).max() < MAX_HALF_FLOAT:
        halves = array.astype(np.float16)
        if np.array_equal(halves, array):
            return archive.put(halves)
    return archive.put(array)


def get_floats(archive: Archive, entry: str, *shape: int | None) -> NDArray[Any]:
    """The inverse of `put_floats`. The array must have this shape, in which None is any length."""
    array: NDArray[Any] = archive.get(entry, "f", *shape)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def get_layers(archive: Archive, entries: Iterable[str], inputs: int | None) -> Layers:
    """A perceptron's layers, which must fit together and take this many inputs, if not None."""
    layers = []
    for entry in entries:
        rows = inputs + 1 if inputs else inputs
        layer = get_floats(archive, entry, rows, None)
        layers.append(layer)
        inputs = layer.shape[1]
    require(layers, "layers")
    return layers


def put_ensemble(archive: Archive, ensemble: Ensemble) -> dict[str, object]:
    """Adds an ensemble's arrays to the archive, and gives the JSON of its `StoredEnsemble`."""
    dependence = ensemble.dependence
    return {
        "classifiers": [_put_classifier(archive, trained) for trained in ensemble.classifiers],
        "groups": [
            [group.tests.tolist(), group.related.tolist(), put_floats(archive, group.covariance)]
            for group in dependence.groups
        ],
        "weights": dependence.full_weights.tolist(),
        "ratios": put_floats(archive, dependence.ratios),
        "skills": ensemble.information_gain.tolist(),
        "confusions": ensemble.confusions,
    }


def _put_classifier(archive: Archive, classifier: TrainedClassifier) -> dict[str, object]:
    arrays = classifier.fitted.to_arrays()
    return {
        "processes": classifier.processes,
        "arrays": {name: put_floats(archive, array) for name, array in arrays.items()},
        "heads": classifier.heads,
    }


def get_ensemble(archive: Archive, stored: StoredEnsemble, network: Network) -> Ensemble:
    """The inverse of `put_ensemble`. Raises Damaged if its parts do not fit the network."""
    classifiers = [_get_classifier(archive, entry, network) for entry in stored.classifiers]
    tests = [test for classifier in classifiers for test in classifier.heads]
    count = len(tests)
    require(count and count == len(set(tests)), "tests")
    groups = _get_groups(archive, stored, count)
    weights = np.array(stored.weights)
    information_gain = np.array(stored.skills)
    require(len(weights) == len(information_gain) == count, "weights")
    require(np.isfinite(information_gain).all(), "weights")
    require(((weights >= 0) & (weights < _MAX_WEIGHT)).all(), "weights")
    ratios = get_floats(archive, stored.ratios, count, count)
    dependence = Dependence(groups, weights, ratios)
    return Ensemble(classifiers, dependence, information_gain, stored.confusions)


def _get_groups(archive: Archive, stored: StoredEnsemble, test_count: int) -> list[FittedGroup]:
    groups = []
    for tests, related, entry in stored.groups:
        covariance = get_floats(archive, entry, len(related), len(related))
        groups.append(FittedGroup(np.array(tests), np.array(related), covariance))
    grouped_tests = sorted(test for group in groups for test in group.tests)
    require(grouped_tests == list(range(test_count)), "groups")
    for group in groups:
        sorted_and_in_range = np.intersect1d(group.related, range(test_count))
        require(np.array_equal(sorted_and_in_range, group.related), "groups")
        require(len(group.tests) and np.isin(group.tests, group.related).all(), "groups")
        require(np.linalg.eigvalsh(group.covariance).min() > 0, "covariances")
    return groups


def _get_classifier(
    archive: Archive, stored: _StoredClassifier, network: Network
) -> TrainedClassifier:
    require(stored.processes and network.tests.keys() >= stored.heads.keys(), "tests")
    tests = [network.tests[name] for name in stored.heads]
    centre = _get_named(archive, stored, "centre", None)
    scale = _get_named(archive, stored, "spread", len(centre))
    require(tests and scale.min() > 0, "spreads")

    # The file does not name a classifier's kind. Only Gaussians have means.
    fitted: Gaussians | FittedPerceptron
    if "means" in stored.arrays:
        fitted = _get_gaussians(archive, stored, network, centre, scale)
        outputs = len(np.unique(fitted.classes))
    else:
        entries = [stored.arrays[name] for name in LAYER_NAMES if name in stored.arrays]
        layers = get_layers(archive, entries, len(centre))
        fitted = FittedPerceptron(centre=centre, scale=scale, layers=layers)
        outputs = layers[-1].shape[1]
    _verify_heads(stored, tests, outputs)
    return TrainedClassifier(stored.processes, fitted, stored.heads)


def _get_gaussians(
    archive: Archive, stored: _StoredClassifier, network: Network, centre: Track, scale: Track
) -> Gaussians:
    arrays: Arrays = {"centre": centre, "spread": scale}

    def read(name: str, *shape: int | None) -> Track:
        array = _get_named(archive, stored, name, *shape)
        arrays[name] = array
        return array

    dimensions = read("projection", len(centre), None).shape[1]
    count = len(read("means", None, dimensions))
    read("whiteners", count, dimensions, dimensions)
    read("log_shares", count)
    require(_counts_from_zero(read("owners", count)), "Gaussians")

    first_test = network.tests[next(iter(stored.heads))]
    planes = network.context_of(first_test)
    if not planes:
        return Gaussians.from_arrays(arrays)
    read("contexts", count, sum(plane.size for plane in planes))
    require(_counts_from_zero(read("roots", count)), "Gaussians")
    require(count and len(stored.heads) == 1, "trees")
    return TiedGaussians.from_arrays(arrays)


def _get_named(archive: Archive, stored: _StoredClassifier, name: str, *shape: int | None) -> Track:
    require(name in stored.arrays, "classifiers")
    return get_floats(archive, stored.arrays[name], *shape)


def _counts_from_zero(numbers: Track) -> bool:
    """Whether the distinct numbers are 0, 1, 2 and so on, without a gap."""
    distinct = np.unique(numbers)
    return np.array_equal(distinct, np.arange(len(distinct)))


def _verify_heads(stored: _StoredClassifier, tests: list[Test], outputs: int) -> None:
    """The heads must take the outputs in turn, and each must fit its test."""
    next_output = 0
    for test, head in zip(tests, stored.heads.values(), strict=True):
        sorted_and_in_range = sorted(set(head.classes) & set(range(len(test.classes))))
        require(head.classes and list(head.classes) == sorted_and_in_range, "classes")
        require(head.first == next_output, "tests")
        require(set(test.processes) == set(stored.processes), "tests")
        next_output += len(head.classes)
    require(next_output == outputs, "classes")
