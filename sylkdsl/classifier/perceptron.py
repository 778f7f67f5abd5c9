"""A multilayer perceptron with several softmax heads, or with no hidden layer, logistic regression.

Hidden units are rectified. It is trained by AdamW (Loshchilov and Hutter 2019).

>>> def draw(random, count):
...     inputs = random.standard_normal((count, 1), np.float32)
...     return inputs, (inputs > 0).astype(int)
>>> settings = Hyperparameters(hidden=(), steps=50, batch=32, rate=0.1)
>>> layers = fit(draw, 1, [2], settings, on_step=lambda: None)
>>> logits(layers, np.array([[-1.0], [1.0]], np.float32)).argmax(axis=1).tolist()
[0, 1]
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sylkdsl.acoustics.spectra import Track
from sylkdsl.support.arrays import Ints
from sylkdsl.support.parallel import workers

type Layers = list[Track]
"""Each layer's weights, as inputs × outputs, with its biases as a last row."""
type Draw = Callable[[Generator, int], tuple[Track, Ints]]
"""Gives that many examples, and each one's class in each head, or -1 where it has none."""

MAX_HALF_FLOAT = 6e4
"""A round number just below the largest 16-bit float, 65,504."""

_BETA1 = 0.9
"""The decay of Adam's mean gradient: the paper's default."""
# The next three are among the training settings, which were chosen on the development data of
# benchmarks/README.md.
_BETA2 = 0.99
"""The decay of Adam's mean squared gradient."""
_WARM_UP = 0.05
"""The share of the steps over which the learning rate rises."""
_OUTPUT_GAIN = 0.1
"""The last layer starts this much smaller, so that the first posteriors are nearly even."""

_SHARDS = 2
"""Each batch is divided into this many parts on any number of cores, so results never differ."""
_MIN_WEIGHTS_FOR_THREADS = 50_000
"""A smaller network is trained on one thread. A judgement, which changes no result."""
_MAX_LOGIT = 40
"""Keeps the exponentials, and their sums, well inside the range of a 32-bit float."""
_MIN_ERROR = 1e-12
"""Smaller errors are taken as 0, since subnormal numbers slow every product a hundredfold."""


class Hyperparameters(NamedTuple):
    """The shape of a network, and how it is trained."""

    hidden: tuple[int, ...]
    """The number of units in each hidden layer."""
    steps: int
    batch: int
    """The examples in each step."""
    rate: float
    """The learning rate at its peak."""
    dropout: float = 0.0
    """The share of the hidden units that is dropped."""
    decay: float = 0.1
    """AdamW's weight decay."""


def half_precision(array: NDArray[np.floating]) -> Track:
    """Rounds values as a model file will hold them, so that what is calibrated is what is kept."""
    clipped = np.clip(array, -MAX_HALF_FLOAT, MAX_HALF_FLOAT)
    return np.asarray(clipped.astype(np.float16), np.float32)


def logits(layers: Layers, inputs: Track) -> Track:
    """Rows × the outputs of every head, before softmax, from rows × inputs."""
    for layer in layers[:-1]:
        inputs = _affine(layer, inputs)
        np.maximum(inputs, 0, out=inputs)
    return _affine(layers[-1], inputs)


def softmax(scores: Track) -> Track:
    """Turns each row of logits into posteriors that sum to 1."""
    posteriors: Track = np.exp(scores - scores.max(axis=1, keepdims=True))
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    return posteriors


def apply_dropout(inputs: Track, share: float, random: Generator) -> Track:
    """Zeroes a share of the inputs and scales up the rest, in place, and returns them."""
    kept = random.integers(0, 256, inputs.shape, np.uint8) >= share * 256
    inputs *= kept
    inputs *= np.float32(1 / (1 - share))
    return inputs


def fit(
    draw: Draw,
    inputs: int,
    head_sizes: Sequence[int],
    hyperparameters: Hyperparameters,
    on_step: Callable[[], None],
) -> Layers:
    """Trains a network on drawn examples, and calls `on_step` after each step.

    The seed is fixed, so the same examples give the same layers. They are rounded to half floats.
    """
    randoms = np.random.default_rng(0).spawn(_SHARDS)
    layers = _initial_layers([inputs, *hyperparameters.hidden, sum(head_sizes)], randoms[0])
    optimiser = _AdamW(layers, hyperparameters.decay)
    gradients = partial(_gradients, layers, draw, np.array(head_sizes), hyperparameters)
    is_large = sum(layer.size for layer in layers) > _MIN_WEIGHTS_FOR_THREADS
    with workers() as pool:
        run = pool.map if is_large else map
        for step in range(1, hyperparameters.steps + 1):
            shards = list(run(gradients, randoms))
            rate = _learning_rate(step, hyperparameters)
            update = partial(optimiser.update, shards=shards, rate=rate)
            list(run(update, range(len(layers))))
            on_step()
    return [half_precision(layer) for layer in layers]


def _initial_layers(sizes: list[int], random: Generator) -> Layers:
    """Normal weights of variance 2 ÷ inputs (He et al. 2015), and biases of 0."""
    layers = []
    for inputs, outputs in pairwise(sizes):
        deviation = np.float32((2 / inputs) ** 0.5)
        layer = random.standard_normal((inputs + 1, outputs), np.float32) * deviation
        layer[-1] = 0
        layers.append(layer)
    layers[-1] *= _OUTPUT_GAIN
    return layers


def _learning_rate(step: int, hyperparameters: Hyperparameters) -> float:
    """It rises briefly and then falls to 0. Adam's bias correction is included."""
    progress = step / (hyperparameters.steps + 1)
    ramp = min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
    bias_correction: float = (1 - _BETA2**step) ** 0.5 / (1 - _BETA1**step)
    return hyperparameters.rate * ramp * bias_correction


class _AdamW:
    """Updates layers in place. The moments are decayed sums, which each step scales to means."""

    def __init__(self, layers: Layers, decay: float) -> None:
        self._layers = layers
        self._decay = decay
        self._moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]

    def update(self, number: int, shards: list[Layers], rate: float) -> None:
        """Moves one layer, by each shard's gradients. The first shard's are overwritten."""
        first_moment, second_moment = self._moments[number]
        gradient = shards[0][number]
        for shard in shards[1:]:
            gradient += shard[number]
        first_moment *= _BETA1
        first_moment += gradient
        second_moment *= _BETA2
        second_moment += np.square(gradient, out=gradient)

        change = np.sqrt(second_moment, out=gradient)  # the same memory, for speed
        change += 1e-6
        np.divide(first_moment, change, out=change)
        change *= rate * (1 - _BETA1) / (1 - _BETA2) ** 0.5
        layer = self._layers[number]
        layer *= 1 - rate * self._decay
        layer -= change


def _affine(layer: Track, inputs: Track) -> Track:
    outputs = inputs @ layer[:-1]
    outputs += layer[-1]
    return outputs


def _gradients(
    layers: Layers,
    draw: Draw,
    head_sizes: Ints,
    hyperparameters: Hyperparameters,
    random: Generator,
) -> Layers:
    """The gradient of the cross entropy for each layer, summed over one shard of a batch."""
    dropout = hyperparameters.dropout
    inputs, classes = draw(random, hyperparameters.batch // _SHARDS)
    activations = [inputs]
    for layer in layers[:-1]:
        hidden = _affine(layer, activations[-1])
        np.maximum(hidden, 0, out=hidden)
        if dropout:
            apply_dropout(hidden, dropout, random)
        activations.append(hidden)

    errors = _output_errors(_affine(layers[-1], activations[-1]), classes, head_sizes)
    gradients = []
    for layer, below in zip(layers[::-1], activations[::-1], strict=True):
        gradient = np.empty_like(layer)
        np.matmul(below.T, errors, out=gradient[:-1])
        gradient[-1] = errors.sum(axis=0)
        gradients.append(gradient)
        if below is not inputs:
            errors = errors @ layer[:-1].T
            errors *= below > 0
            errors *= np.float32(1 / (1 - dropout))
    return gradients[::-1]


def _output_errors(scores: Track, classes: Ints, head_sizes: Ints) -> Track:
    """Each head's posteriors less its one-hot class, or 0 without a class. Overwrites `scores`."""
    np.clip(scores, -_MAX_LOGIT, _MAX_LOGIT, out=scores)
    errors: Track = np.exp(scores, out=scores)
    head_starts = np.cumsum(head_sizes) - head_sizes
    has_class = classes >= 0
    normalisers = has_class / np.add.reduceat(errors, head_starts, axis=1)
    errors *= np.repeat(normalisers, head_sizes, axis=1)
    rows, heads = np.nonzero(has_class)
    errors[rows, head_starts[heads] + classes[rows, heads]] -= 1
    errors[np.abs(errors) < _MIN_ERROR] = 0
    return errors
