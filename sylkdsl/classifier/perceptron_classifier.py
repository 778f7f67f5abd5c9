"""One perceptron for all the tests that share their measurements, with a head for each test.

A head gives posteriors. Dividing them by the frequencies of the classes in training leaves scaled
likelihoods, as in a hybrid recogniser (Bourlard and Morgan 1994).

>>> values = np.array([[0.0], [1.0], [10.0], [11.0]], np.float32)
>>> targets = np.array([[0], [0], [1], [1]])
>>> fitted = fit_perceptron(values, targets, widths=[1], hidden_units=0, on_step=lambda: None)
>>> fitted.log_likelihoods(np.array([[2.0], [9.0]], np.float32)).argmax(axis=1).tolist()
[0, 1]
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from attrs import frozen
from numpy.random import Generator

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier import perceptron
from sylkdsl.classifier.perceptron import Hyperparameters, Layers, half_precision
from sylkdsl.support.arrays import Arrays, Floats, Ints

LAYER_NAMES = ("layer0", "layer1")
"""The names of the layers in a model file. Logistic regression has only the first."""

# These, and the numbers in `hyperparameters_for`, are among the training settings, which were
# chosen on the development data of benchmarks/README.md.
_DROPOUT = 0.1
_FULL_DROPOUT_COLUMNS = 200
"""With fewer input columns, proportionately fewer of them are dropped."""
_WIDE_MEASUREMENT = 16
_SCALE_FLOOR_PERCENTILE = 75
"""In a measurement with more columns than `_WIDE_MEASUREMENT`, no scale is below this one."""

_COLUMNS_AT_ONCE = 256
"""This only limits memory, since `std` copies what it is given."""


@frozen(eq=False, kw_only=True)
class FittedPerceptron:
    """A fitted network, with the standardisation of its inputs."""

    centre: Track
    """The mean of each input column."""
    scale: Track
    """What each input column is divided by."""
    layers: Layers

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`. Shapes are not checked."""
        layers = [arrays[name] for name in LAYER_NAMES if name in arrays]
        return cls(centre=arrays["centre"], scale=arrays["spread"], layers=layers)

    def to_arrays(self) -> Arrays:
        """The parameters, under the names by which a model file and the cache hold them."""
        layers = dict(zip(LAYER_NAMES, self.layers, strict=False))
        return {"centre": self.centre, "spread": self.scale} | layers

    def log_likelihoods(self, values: Track) -> Floats:
        """Syllables × the classes of every head, side by side, up to a constant for each head."""
        return perceptron.logits(self.layers, (values - self.centre) / self.scale).astype(float)


def hyperparameters_for(hidden_units: int, examples: int) -> Hyperparameters:
    """How to train on this many rows. With no hidden units it is logistic regression."""
    if not hidden_units:
        steps = int(np.clip(examples // 25, 600, 2_400))
        return Hyperparameters(hidden=(), steps=steps, batch=256, rate=2e-2, decay=0.02)
    steps = int(np.clip(examples // 13, 600, 4_000))
    # Strong decay generalises to other speakers better than strong dropout does.
    return Hyperparameters(
        hidden=(hidden_units,), steps=steps, batch=256, rate=3e-3, dropout=_DROPOUT, decay=1.5
    )


def fit_perceptron(
    values: Track,
    targets: Ints,
    widths: Sequence[int],
    hidden_units: int,
    on_step: Callable[[], None],
) -> FittedPerceptron:
    """Fits one network for several tests, so that they share the features that it learns.

    `values` is rows × columns, and `widths` divides the columns among their measurements.
    `targets` is rows × tests, and holds a class, or -1 where the test does not apply.
    """
    columns = values.shape[1]
    centre = values.mean(axis=0)
    scale = _scales(values, widths)
    input_dropout = _DROPOUT * min(1, columns / _FULL_DROPOUT_COLUMNS)

    def draw(random: Generator, count: int) -> tuple[Track, Ints]:
        rows = random.integers(0, len(values), count)
        inputs = (values[rows] - centre) / scale
        return perceptron.apply_dropout(inputs, input_dropout, random), targets[rows]

    head_sizes = (targets.max(axis=0) + 1).tolist()
    hyperparameters = hyperparameters_for(hidden_units, len(values))
    layers = perceptron.fit(draw, columns, head_sizes, hyperparameters, on_step)

    counts = [np.bincount(classes[classes >= 0]) for classes in targets.T]
    log_frequencies = np.log(np.concatenate(counts) / len(values))
    output_biases = layers[-1][-1]
    output_biases[:] = half_precision(output_biases - log_frequencies)
    return FittedPerceptron(centre=centre, scale=scale, layers=layers)


def _scales(values: Track, widths: Sequence[int]) -> Track:
    """Each column's standard deviation, with a floor in wide measurements."""
    blocks = np.array_split(values, 1 + values.shape[1] // _COLUMNS_AT_ONCE, axis=1)
    scales = np.concatenate([block.std(axis=0) for block in blocks])
    for start, end in pairwise([0, *np.cumsum(widths)]):
        # A column that hardly varies, such as a rare phone's posterior, must not be blown up.
        if end - start > _WIDE_MEASUREMENT:
            floor = np.percentile(scales[start:end], _SCALE_FLOOR_PERCENTILE)
            scales[start:end] = np.maximum(scales[start:end], floor)
    scales += 1e-6
    return scales
