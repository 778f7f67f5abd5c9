"""Dividing a test's Gaussians by their context, with a decision tree for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.classifiers import fit_gaussians, projected
from sylkdsl.spec.network import Plane
from sylkdsl.support import bits
from sylkdsl.support.arrays import Arrays, Bools, Ints
from sylkdsl.trees.forest import NONE, Root, TreeQuestion
from sylkdsl.trees.growth import Growth, grow
from sylkdsl.trees.schema import Column, ContextSchema, states_column
from sylkdsl.trees.statistics import Statistics

_MIN_SYLLABLES = 25
_MAX_NEW_LEAVES = 120
_DIMENSIONS = 36
_MDL = 0.15
_FIRST_PLANE = 2
"""Among a context's columns, after the state and the root."""


class Leaves(NamedTuple):
    of_rows: Ints
    roots: Ints
    contexts: Bools
    """Leaves × the members of each plane in turn: which ones lead there."""


def fit_tied(
    values: Track, classes: Ints, keys: Ints, planes: Sequence[Plane], members: Ints, copies: int
) -> Arrays:
    """Trees grow where the classes are told apart, and that space is then found again for their
    leaves, so that it also shows what each context does."""
    points = projected(fit_gaussians(values, classes, keys, copies), values)
    leaves = _tie(points, np.unique(keys, return_inverse=True)[1], planes, members, copies)
    return fit_gaussians(values, classes, leaves.of_rows, copies, _DIMENSIONS) | {
        "roots": leaves.roots.astype(np.float32),
        "contexts": leaves.contexts.astype(np.float32),
    }


def _tie(points: Track, roots: Ints, planes: Sequence[Plane], members: Ints, copies: int) -> Leaves:
    """The trees may ask about any arc of the planes. `members` is rows × planes."""
    names = tuple(map(str, range(roots.max() + 1)))
    columns = [Column(plane.name, tuple(map(str, range(plane.size)))) for plane in planes]
    schema = ContextSchema(
        (states_column(1), Column("root", names, 0), *columns), (), "points", 0.05
    )
    asks = [
        TreeQuestion("", ((at, frozenset(map(str, bits.indices(arc)))),))
        for at, plane in enumerate(planes, _FIRST_PLANE)
        for arc in sorted({a.members for each in plane.refinements for a in each.arcs})
    ]
    contexts = np.column_stack([np.zeros_like(roots), roots, members]).astype(np.int32)
    moments = np.column_stack([np.ones(len(points)), points, points**2]) / copies
    growth = Growth(
        max_leaves=len(names) + _MAX_NEW_LEAVES, min_count=_MIN_SYLLABLES, mdl=_MDL, merge=False
    )
    statistics = Statistics(schema, contexts, moments).pooled()
    forest = grow(statistics, asks, [Root((name,)) for name in names], growth)

    owners = np.empty(forest.leaves, np.intp)
    admitted = [np.ones((forest.leaves, plane.size), bool) for plane in planes]
    for root, top in enumerate(forest.roots[:, 0].tolist()):
        for node, path in (each for each in forest.paths(top) if forest.asked[each[0]] == NONE):
            owners[leaf := forest.following[node]] = root
            for ask, answer in path:
                ((at, values),) = ask.conditions
                says = np.array([value in values for value in schema.columns[at].values])
                admitted[at - _FIRST_PLANE][leaf] &= says == answer
    return Leaves(forest.leaves_of(contexts), owners, np.hstack(admitted))
