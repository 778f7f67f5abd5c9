"""Dividing a test's Gaussians by their context, with a decision tree for each.

This is tree-based tying (Young, Odell and Woodland 1994), with the arcs of other planes as the
questions. `TiedGaussians` then weights the leaves by the masses of those planes. The trees come
from `sylkdsl.trees`, which imports numba, so import this module lazily.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import asdict

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.gaussians import TiedGaussians, fit_gaussians
from sylkdsl.spec.network import Plane
from sylkdsl.support import bits
from sylkdsl.support.arrays import Bools, Ints
from sylkdsl.trees.forest import NONE, Forest, Root, TreeQuestion
from sylkdsl.trees.growth import Growth, grow
from sylkdsl.trees.schema import Column, ContextSchema, states_column
from sylkdsl.trees.statistics import Statistics

# These are among the training settings, which were chosen on the development data of
# benchmarks/README.md.
_MIN_LEAF_SYLLABLES = 25
_MAX_NEW_LEAVES = 120
"""The most splits in all the trees of one test."""
_MAX_DIMENSIONS = 36
"""More than for untied Gaussians, since there are more of them to tell apart."""
_MDL = 0.15
"""The weight of the description length, which a split's gain must exceed."""
_VARIANCE_FLOOR = 0.05

_FIRST_PLANE = 2
"""The first plane's place among a context's columns, after the state and the root."""


class _Leaves(NamedTuple):
    of_rows: Ints
    """Each row's leaf."""
    roots: Ints
    """Each leaf's tree."""
    contexts: Bools
    """Leaves × the members of each plane in turn: which members lead to the leaf."""


def fit_tied(
    values: Track, classes: Ints, keys: Ints, planes: Sequence[Plane], members: Ints, copies: int
) -> TiedGaussians:
    """Grows a tree for each key, and fits a Gaussian to each leaf.

    `members` is rows × `planes`. The other arguments are as for `fit_gaussians`. The trees grow in
    the space that tells the classes apart. The discriminants are then found again for the leaves,
    so that they also show what each context does.
    """
    points = fit_gaussians(values, classes, keys, copies).project(values)
    _, roots = np.unique(keys, return_inverse=True)
    leaves = _grow_leaves(points, roots, planes, members, copies)
    gaussians = fit_gaussians(values, classes, leaves.of_rows, copies, _MAX_DIMENSIONS)
    return TiedGaussians(
        **asdict(gaussians, recurse=False),
        roots=leaves.roots.astype(np.float32),
        contexts=leaves.contexts.astype(np.float32),
    )


def _grow_leaves(
    points: Track, roots: Ints, planes: Sequence[Plane], members: Ints, copies: int
) -> _Leaves:
    root_names = _numerals(int(roots.max()) + 1)
    plane_columns = [Column(plane.name, _numerals(plane.size)) for plane in planes]
    columns = (states_column(1), Column("root", root_names, 0), *plane_columns)
    schema = ContextSchema(columns, (), "points", _VARIANCE_FLOOR)
    contexts = np.column_stack([np.zeros_like(roots), roots, members]).astype(np.int32)
    moments = np.column_stack([np.ones(len(points)), points, points**2]) / copies
    statistics = Statistics(schema, contexts, moments).pooled()
    growth = Growth(
        max_leaves=len(root_names) + _MAX_NEW_LEAVES,
        min_count=_MIN_LEAF_SYLLABLES,
        mdl=_MDL,
        merge=False,
    )
    forest = grow(statistics, _questions(planes), [Root((name,)) for name in root_names], growth)
    leaf_roots, leaf_contexts = _leaf_contexts(forest, schema, planes)
    return _Leaves(forest.leaves_of(contexts), leaf_roots, leaf_contexts)


def _numerals(count: int) -> tuple[str, ...]:
    """Trees take names, so roots and members are named by their numbers."""
    return tuple(map(str, range(count)))


def _questions(planes: Sequence[Plane]) -> list[TreeQuestion]:
    """One question for each distinct arc of each plane."""
    questions = []
    for column, plane in enumerate(planes, _FIRST_PLANE):
        arcs = {arc.members for refinement in plane.refinements for arc in refinement.arcs}
        for arc in sorted(arcs):
            names = frozenset(map(str, bits.indices(arc)))
            questions.append(TreeQuestion("", ((column, names),)))
    return questions


def _leaf_contexts(
    forest: Forest, schema: ContextSchema, planes: Sequence[Plane]
) -> tuple[Ints, Bools]:
    """The `roots` and `contexts` of `_Leaves`, from the answers on the path to each leaf."""
    leaf_roots = np.empty(forest.leaves, np.intp)
    admitted = [np.ones((forest.leaves, plane.size), bool) for plane in planes]
    for root, top in enumerate(forest.roots[:, 0].tolist()):
        for node, path in forest.paths(top):
            if forest.asked[node] != NONE:
                continue
            leaf = forest.following[node]
            leaf_roots[leaf] = root
            for question, answer in path:
                ((column, names),) = question.conditions
                answers = np.array([name in names for name in schema.columns[column].values])
                admitted[column - _FIRST_PLANE][leaf] &= answers == answer
    return leaf_roots, np.hstack(admitted)
