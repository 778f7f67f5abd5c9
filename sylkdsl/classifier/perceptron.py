"""A perceptron with several softmax heads. With no hidden layer it is logistic regression."""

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

Layers = list[Track]
"""Each layer's weights, with its biases as a last row."""
Draw = Callable[[Generator, int], tuple[Track, Ints]]
"""Gives some examples, and each one's class in each head, or -1 where it has none."""

_SHARDS = 2
"""Each step's examples are divided for the cores, always alike, so that results never differ."""
_MOMENTUM, _MEMORY = 0.9, 0.99
_WORTH_THREADS = 50_000
"""Weights"""
_WARM_UP = 0.05
_LARGEST_LOGIT = 40


class Hyperparameters(NamedTuple):
    hidden: tuple[int, ...]
    steps: int
    batch: int
    rate: float
    dropout: float = 0.0
    decay: float = 0.1


def stored(array: NDArray[np.floating]) -> Track:
    """As a model file will hold it, so that what is calibrated is what is kept."""
    return np.asarray(np.clip(array, -6e4, 6e4).astype(np.float16), np.float32)


def logits(layers: Layers, inputs: Track) -> Track:
    for layer in layers[:-1]:
        inputs = _affine(layer, inputs)
        np.maximum(inputs, 0, out=inputs)
    return _affine(layers[-1], inputs)


def softmax(scores: Track) -> Track:
    shares: Track = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def dropped(inputs: Track, share: float, random: Generator) -> Track:
    kept = random.integers(0, 256, inputs.shape, np.uint8) >= share * 256
    inputs *= kept
    inputs *= np.float32(1 / (1 - share))
    return inputs


def fit(
    draw: Draw,
    inputs: int,
    heads: Sequence[int],
    recipe: Hyperparameters,
    on_step: Callable[[], None],
) -> Layers:
    """AdamW, with a rate that rises briefly and then falls to nothing."""
    randoms = np.random.default_rng(0).spawn(_SHARDS)
    layers = []
    for below, above in pairwise([inputs, *recipe.hidden, sum(heads)]):
        layer = randoms[0].standard_normal((below + 1, above), np.float32) * np.float32(
            (2 / below) ** 0.5
        )
        layer[-1] = 0
        layers.append(layer)
    layers[-1] *= 0.1
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]
    gradients = partial(_gradients, layers, draw, np.array(heads), recipe)

    def update(at: int, shards: list[Layers], rate: float) -> None:
        layer, (mean, square), gradient = layers[at], moments[at], shards[0][at]
        for shard in shards[1:]:
            gradient += shard[at]
        mean *= _MOMENTUM
        mean += gradient
        square *= _MEMORY
        square += np.square(gradient, out=gradient)
        np.sqrt(square, out=gradient)
        gradient += 1e-6
        np.divide(mean, gradient, out=gradient)
        gradient *= rate * (1 - _MOMENTUM) / (1 - _MEMORY) ** 0.5
        layer *= 1 - rate * recipe.decay
        layer -= gradient

    with workers() as pool:
        each = pool.map if sum(layer.size for layer in layers) > _WORTH_THREADS else map
        for step in range(1, recipe.steps + 1):
            done = step / (recipe.steps + 1)
            unbiased = (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step)
            rate = recipe.rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)) * unbiased
            shards = list(each(gradients, randoms))
            list(each(partial(update, shards=shards, rate=rate), range(len(layers))))
            on_step()
    return [stored(layer) for layer in layers]


def _affine(layer: Track, inputs: Track) -> Track:
    outputs = inputs @ layer[:-1]
    outputs += layer[-1]
    return outputs


def _gradients(
    layers: Layers, draw: Draw, heads: Ints, recipe: Hyperparameters, random: Generator
) -> Layers:
    inputs, classes = draw(random, recipe.batch // _SHARDS)
    activations = [inputs]
    for layer in layers[:-1]:
        hidden = _affine(layer, activations[-1])
        np.maximum(hidden, 0, out=hidden)
        activations.append(dropped(hidden, recipe.dropout, random) if recipe.dropout else hidden)
    errors = _affine(layers[-1], activations[-1])
    np.exp(np.clip(errors, -_LARGEST_LOGIT, _LARGEST_LOGIT, out=errors), out=errors)
    starts = np.cumsum(heads) - heads
    errors *= np.repeat((classes >= 0) / np.add.reduceat(errors, starts, axis=1), heads, axis=1)
    rows, columns = np.nonzero(classes >= 0)
    errors[rows, starts[columns] + classes[rows, columns]] -= 1
    errors[np.abs(errors) < 1e-12] = 0  # subnormal numbers would slow every product a hundredfold
    gradients = []
    for layer, below in zip(layers[::-1], activations[::-1], strict=True):
        gradients.append(np.empty_like(layer))
        np.matmul(below.T, errors, out=gradients[-1][:-1])
        gradients[-1][-1] = errors.sum(axis=0)
        if below is not inputs:
            errors = errors @ layer[:-1].T
            errors *= below > 0
            errors *= np.float32(1 / (1 - recipe.dropout))
    return gradients[::-1]
