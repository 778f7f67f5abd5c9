"""What a trained test is. Each gives the log likelihood of its classes, up to a constant."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier import perceptron
from sylkdsl.classifier.perceptron import Hyperparameters, stored
from sylkdsl.support.arrays import Arrays, Floats, Ints, Segments

LAYERS = "layer0", "layer1"

_COVARIANCE_PRIOR = 4
"""A covariance is shrunk to the pooled one as if by this many examples for each dimension."""
_MEAN_PRIOR = 2
_COMPONENT_EXAMPLES, _MAX_COMPONENTS = 40, 6
_DROPOUT = 0.1


def fit_gaussians(
    values: Track, classes: Ints, keys: Ints, copies: int, dimensions: int = 20
) -> Arrays:
    """A Gaussian for each key, and keys sort by class. Many measurements are first cut down by
    linear discriminants."""
    _, firsts, components = np.unique(keys, return_index=True, return_inverse=True)
    counts = np.bincount(components) / copies
    centre, spread = values.mean(axis=0), values.std(axis=0) + 1e-6
    scaled = (values - centre) / spread
    order = np.argsort(components, kind="stable")
    groups = [
        order[a:b] for a, b in pairwise(np.searchsorted(components[order], range(len(counts) + 1)))
    ]
    means = np.array([scaled[rows].mean(axis=0) for rows in groups], float)
    between = means.T @ (means * (counts / counts.sum())[:, None])
    within = (scaled.T @ scaled) / len(scaled) - between
    ridge = 1e-3 + 0.3 * len(within) / counts.sum()
    variances, axes = np.linalg.eigh(within)
    projection = axes / np.sqrt(np.maximum(variances, 0) + ridge)
    discriminants = np.linalg.eigh(projection.T @ between @ projection)[1][:, ::-1]
    kept = len(within) if len(within) <= dimensions else min(dimensions, len(counts) + 3)
    projection = stored(projection @ discriminants[:, :kept])
    points = scaled @ projection
    centres, whiteners = [], []
    for rows, count in zip(groups, counts, strict=True):
        mean = points[rows].mean(axis=0)
        scatter = (points[rows] - mean).T @ (points[rows] - mean) / copies
        prior = _COVARIANCE_PRIOR * kept
        covariance = (scatter + prior * np.eye(kept)) / (count + prior)
        centres.append(mean * count / (count + _MEAN_PRIOR * (count < _COMPONENT_EXAMPLES)))
        whiteners.append(np.linalg.inv(np.linalg.cholesky(covariance)).T)
    owners = classes[firsts]
    return {
        "centre": centre,
        "spread": spread,
        "projection": projection,
        "means": stored(np.array(centres)),
        "whiteners": stored(np.array(whiteners)),
        "log_shares": stored(np.log(counts / np.bincount(owners, counts)[owners])),
        "owners": owners.astype(np.float32),
    }


def mixture_keys(classes: Ints, members: Ints, copies: int) -> Ints:
    """A broad class such as `plosive` is not one Gaussian, so its common members get a key each
    and the rest one between them."""
    counts = np.bincount(members)
    ranks = np.full(len(counts), _MAX_COMPONENTS)
    for each in np.unique(classes):
        held = np.unique(members[classes == each])
        common = held[np.argsort(-counts[held], kind="stable")][:_MAX_COMPONENTS]
        common = common[counts[common] >= _COMPONENT_EXAMPLES * copies]
        ranks[common] = np.arange(len(common))
    keys: Ints = classes * (_MAX_COMPONENTS + 1) + ranks[members]
    return keys


def projected(arrays: Arrays, values: Track) -> Track:
    return ((values - arrays["centre"]) / arrays["spread"]) @ arrays["projection"]


def context_shifts(arrays: Arrays, masses: Sequence[Floats], priors: Sequence[Floats]) -> Floats:
    """Leaves × syllables: how the log of each leaf's share moves, given the other planes' masses.

    The leaves of one tree keep their total, so context changes how a class sounds and never how
    likely it is. Masses that are just the priors move nothing.
    """
    admitted = np.hsplit(arrays["contexts"], np.cumsum([len(each) for each in priors])[:-1])
    ratios = np.prod(
        [
            (each @ mass + 1e-12) / (each @ prior + 1e-12)[:, None]
            for each, mass, prior in zip(admitted, masses, priors, strict=True)
        ],
        axis=0,
    )
    trees, shares = Segments(arrays["roots"].astype(int)), np.exp(arrays["log_shares"])[:, None]
    means = trees.reduce(np.add, shares * ratios) / trees.reduce(np.add, shares)
    return np.asarray(np.log(ratios / trees.spread(means)))


def gaussian_likelihoods(arrays: Arrays, values: Track, shifts: Floats | float = 0.0) -> Floats:
    """Syllables × the classes that had examples, in order."""
    points = projected(arrays, values)
    whiteners = arrays["whiteners"]
    whitened = (points - arrays["means"][:, None]) @ whiteners
    scales = np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1) + arrays["log_shares"]
    logs = (scales[:, None] - 0.5 * np.vecdot(whitened, whitened)).astype(float) + shifts
    starts = np.flatnonzero(np.diff(arrays["owners"], prepend=-1))
    found: Floats = (logs if len(starts) == len(logs) else np.logaddexp.reduceat(logs, starts)).T
    return found


def recipe_for(hidden: int, examples: int) -> Hyperparameters:
    if not hidden:
        return Hyperparameters((), int(np.clip(examples // 25, 600, 2_400)), 256, 2e-2, decay=0.02)
    # Strong decay generalises to other speakers better than strong dropout does.
    return Hyperparameters(
        (hidden,), int(np.clip(examples // 13, 600, 4_000)), 256, 3e-3, _DROPOUT, 1.5
    )


def fit_perceptron(
    values: Track, targets: Ints, widths: Sequence[int], hidden: int, on_step: Callable[[], None]
) -> Arrays:
    """One network for several tests, so that each helps the others to learn what to listen for.

    `targets` has a column of classes for each. `widths` divides the values among their
    measurements.
    """
    # In blocks, since `std` copies what it is given.
    blocks = np.array_split(values, 1 + values.shape[1] // 256, axis=1)
    centre, spread = values.mean(axis=0), np.concatenate([each.std(axis=0) for each in blocks])
    for start, end in pairwise([0, *np.cumsum(widths)]):
        # A column that hardly varies, such as a rare phone's posterior, must not be blown up.
        spread[start:end] = np.maximum(
            spread[start:end], np.percentile(spread[start:end], 75) * (end - start > 16)
        )
    spread += 1e-6
    noise = _DROPOUT * min(1, values.shape[1] / 200)

    def draw(random: Generator, count: int) -> tuple[Track, Ints]:
        rows = random.integers(0, len(values), count)
        return perceptron.dropped((values[rows] - centre) / spread, noise, random), targets[rows]

    heads = (targets.max(axis=0) + 1).tolist()
    layers = perceptron.fit(draw, values.shape[1], heads, recipe_for(hidden, len(values)), on_step)
    counts = [np.bincount(column[column >= 0]) for column in targets.T]
    # A head gives posteriors. Taking out the frequencies that it learned leaves likelihoods.
    layers[-1][-1] = stored(layers[-1][-1] - np.log(np.concatenate(counts) / len(values)))
    return {"centre": centre, "spread": spread} | dict(zip(LAYERS, layers, strict=False))


def perceptron_likelihoods(arrays: Arrays, values: Track) -> Floats:
    """Syllables × the classes of every head, side by side."""
    layers = [arrays[name] for name in LAYERS if name in arrays]
    return perceptron.logits(layers, (values - arrays["centre"]) / arrays["spread"]).astype(float)
