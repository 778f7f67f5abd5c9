"""Gaussian classifiers: linear discriminant analysis, then Gaussians of full covariance.

A class has one Gaussian or a mixture. Each covariance is shrunk towards the pooled one, as in
regularised discriminant analysis (Friedman 1989), so that a rare class can still be fitted.

>>> values = np.array([[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]], np.float32)
>>> classes = np.array([0, 0, 0, 1, 1, 1])
>>> gaussians = fit_gaussians(values, classes, keys=classes, copies=1)
>>> gaussians.log_likelihoods(np.array([[3.0], [9.0]], np.float32)).argmax(axis=1).tolist()
[0, 1]
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self, override

import numpy as np
from attrs import frozen

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.perceptron import half_precision
from sylkdsl.support.arrays import Arrays, Floats, Ints, Segments

# These are among the training settings, which were chosen on the development data of
# benchmarks/README.md.
_COVARIANCE_PRIOR = 4
"""A covariance is shrunk to the pooled one as if by this many examples for each dimension."""
_MEAN_PRIOR = 2
"""A rare Gaussian's mean is shrunk to the overall one as if by this many examples."""
_COMPONENT_EXAMPLES = 40
"""A member with fewer examples is rare, and gets no Gaussian of its own."""
_MAX_COMPONENTS = 6
"""The most members of one class that get a Gaussian of their own."""
_MAX_DIMENSIONS = 20
_EXTRA_DIMENSIONS = 3
"""Where dimensions are dropped, this many more are kept than there are Gaussians."""
_MIN_RIDGE = 1e-3
_RIDGE_FOR_SPARSITY = 0.3
"""The pooled variances are raised by `_MIN_RIDGE`, and by this much of columns ÷ examples."""

_STORED_NAMES = frozendict(
    centre="centre",
    scale="spread",
    projection="projection",
    means="means",
    whiteners="whiteners",
    log_weights="log_shares",
    classes="owners",
)
"""Each field's name in a model file, in the order in which they are written."""


@frozen(eq=False, kw_only=True)
class Gaussians:
    """A fitted mixture for each class of one test. The Gaussians are sorted by class."""

    centre: Track
    """The mean of each input column."""
    scale: Track
    """The standard deviation of each input column."""
    projection: Track
    """Columns × dimensions: the linear discriminants."""
    means: Track
    """Gaussians × dimensions."""
    whiteners: Track
    """Gaussians × dimensions × dimensions: each covariance's inverse Cholesky factor."""
    log_weights: Track
    """Each Gaussian's weight in the mixture of its class."""
    classes: Track
    """Each Gaussian's class, as a float, because a model file stores it so."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `to_arrays`. Shapes are not checked."""
        return cls(**{field: arrays[name] for field, name in _STORED_NAMES.items()})

    def to_arrays(self) -> Arrays:
        """The parameters, under the names by which a model file and the cache hold them."""
        return {name: getattr(self, field) for field, name in _STORED_NAMES.items()}

    def project(self, values: Track) -> Track:
        """Takes syllables × columns to syllables × dimensions, where the Gaussians are."""
        return ((values - self.centre) / self.scale) @ self.projection

    def log_likelihoods(self, values: Track, weight_shifts: Floats | float = 0.0) -> Floats:
        """Syllables × classes, up to a constant, from syllables × columns.

        `weight_shifts` is Gaussians × syllables, and is added to the log weights.
        """
        whitened = (self.project(values) - self.means[:, None]) @ self.whiteners
        log_determinants = np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        constants = log_determinants + self.log_weights
        log_densities = constants[:, None] - 0.5 * np.vecdot(whitened, whitened)
        scores: Floats = log_densities.astype(float) + weight_shifts
        class_starts = np.flatnonzero(np.diff(self.classes, prepend=-1))
        if len(class_starts) < len(scores):
            scores = np.logaddexp.reduceat(scores, class_starts)
        return scores.T


@frozen(eq=False, kw_only=True)
class TiedGaussians(Gaussians):
    """Gaussians that are the leaves of decision trees over the members of other planes."""

    roots: Track
    """Each leaf's tree, as a float."""
    contexts: Track
    """Leaves × the members of each context plane in turn: 1 where the member leads to the leaf."""

    @classmethod
    @override
    def from_arrays(cls, arrays: Arrays) -> Self:
        untied = {field: arrays[name] for field, name in _STORED_NAMES.items()}
        return cls(**untied, roots=arrays["roots"], contexts=arrays["contexts"])

    @override
    def to_arrays(self) -> Arrays:
        return super().to_arrays() | {"roots": self.roots, "contexts": self.contexts}

    def weight_shifts(self, masses: Sequence[Floats], priors: Sequence[Floats]) -> Floats:
        """Leaves × syllables: how each leaf's log weight moves, given the context planes' masses.

        For each plane, `masses` has members × syllables and `priors` has a value for each member.
        The leaves of one tree keep their total, so context changes how a class sounds and never how
        likely it is. Masses that equal the priors move nothing.
        """
        plane_ends = np.cumsum([len(prior) for prior in priors])
        by_plane = np.hsplit(self.contexts, plane_ends[:-1])
        plane_ratios = [
            (admitted @ mass + 1e-12) / (admitted @ prior + 1e-12)[:, None]
            for admitted, mass, prior in zip(by_plane, masses, priors, strict=True)
        ]
        ratios = np.prod(plane_ratios, axis=0)
        trees = Segments(self.roots.astype(int))
        weights = np.exp(self.log_weights)[:, None]
        mean_ratios = trees.reduce(np.add, weights * ratios) / trees.reduce(np.add, weights)
        return np.asarray(np.log(ratios / trees.broadcast(mean_ratios)))


def fit_gaussians(
    values: Track, classes: Ints, keys: Ints, copies: int, max_dimensions: int = _MAX_DIMENSIONS
) -> Gaussians:
    """Fits a Gaussian to the rows of `values` that share a key.

    `classes` and `keys` have an entry for each row, and keys must sort by class. Each syllable
    stands in `copies` rows, which count as one example together.
    """
    _, first_rows, components = np.unique(keys, return_index=True, return_inverse=True)
    counts = np.bincount(components) / copies
    order = np.argsort(components, kind="stable")
    edges = np.searchsorted(components[order], range(len(counts) + 1))
    groups = [order[start:end] for start, end in pairwise(edges)]

    centre = values.mean(axis=0)
    scale = values.std(axis=0) + 1e-6
    standardised = (values - centre) / scale
    projection = _discriminants(standardised, groups, counts, max_dimensions)
    points = standardised @ projection

    dimensions = projection.shape[1]
    prior_count = _COVARIANCE_PRIOR * dimensions
    means = []
    whiteners = []
    for rows, count in zip(groups, counts, strict=True):
        mean = points[rows].mean(axis=0)
        # Two arrays, since NumPy rounds differently when it multiplies one by its own transpose.
        scatter = (points[rows] - mean).T @ (points[rows] - mean) / copies
        covariance = (scatter + prior_count * np.eye(dimensions)) / (count + prior_count)
        whiteners.append(np.linalg.inv(np.linalg.cholesky(covariance)).T)
        shrinkage = _MEAN_PRIOR if count < _COMPONENT_EXAMPLES else 0
        means.append(mean * count / (count + shrinkage))

    component_classes = classes[first_rows]
    class_counts = np.bincount(component_classes, counts)
    return Gaussians(
        centre=centre,
        scale=scale,
        projection=projection,
        means=half_precision(np.array(means)),
        whiteners=half_precision(np.array(whiteners)),
        log_weights=half_precision(np.log(counts / class_counts[component_classes])),
        classes=component_classes.astype(np.float32),
    )


def _discriminants(
    standardised: Track, groups: list[Ints], counts: Floats, max_dimensions: int
) -> Track:
    """Columns × dimensions: makes the pooled covariance white, and keeps what parts the groups."""
    columns = standardised.shape[1]
    means = np.array([standardised[rows].mean(axis=0) for rows in groups], float)
    between = means.T @ (means * (counts / counts.sum())[:, None])
    within = (standardised.T @ standardised) / len(standardised) - between
    ridge = _MIN_RIDGE + _RIDGE_FOR_SPARSITY * columns / counts.sum()
    variances, axes = np.linalg.eigh(within)
    whitening = axes / np.sqrt(np.maximum(variances, 0) + ridge)
    _, directions = np.linalg.eigh(whitening.T @ between @ whitening)
    best_first = directions[:, ::-1]
    kept = columns
    if columns > max_dimensions:
        kept = min(max_dimensions, len(counts) + _EXTRA_DIMENSIONS)
    return half_precision(whitening @ best_first[:, :kept])


def mixture_keys(classes: Ints, members: Ints, copies: int) -> Ints:
    """Each row's key for `fit_gaussians`, from its class and its member.

    A broad class such as `plosive` is not one Gaussian. So each of its common members gets a key,
    and the rest share one.
    """
    counts = np.bincount(members)
    ranks = np.full(len(counts), _MAX_COMPONENTS)
    for number in np.unique(classes):
        in_class = np.unique(members[classes == number])
        commonest = in_class[np.argsort(-counts[in_class], kind="stable")][:_MAX_COMPONENTS]
        common = commonest[counts[commonest] >= _COMPONENT_EXAMPLES * copies]
        ranks[common] = np.arange(len(common))
    keys: Ints = classes * (_MAX_COMPONENTS + 1) + ranks[members]
    return keys
