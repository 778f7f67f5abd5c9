"""Figures of merit, from masses (members × syllables) and the true members."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from sylkdsl.spec.network import Plane
from sylkdsl.support.arrays import Floats, Ints, flags, labels_of

_BINS = 10


def ranks(masses: Floats, truth: Ints) -> Ints:
    """How many members come before the true one."""
    order = np.argsort(-masses, axis=0, kind="stable")
    found: Ints = (order == truth).argmax(axis=0)
    return found


def log_loss(masses: Floats, truth: Ints) -> float:
    return float(-np.log(masses[truth, np.arange(len(truth))] + 1e-300).mean())


def reliability_bins(masses: Floats, truth: Ints) -> list[tuple[int, float, float]]:
    """For each tenth of confidence in the top member: syllables, mean confidence, share right."""
    confidence, right = masses.max(axis=0), masses.argmax(axis=0) == truth
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    held = [bins == each for each in np.unique(bins)]
    return [(int(h.sum()), float(confidence[h].mean()), float(right[h].mean())) for h in held]


def calibration_error(masses: Floats, truth: Ints) -> float:
    bins = reliability_bins(masses, truth)
    return sum(count * abs(confidence - right) for count, confidence, right in bins) / len(truth)


def confusions(masses: Floats, truth: Ints) -> Counter[tuple[int, int]]:
    answers = masses.argmax(axis=0)
    return Counter(
        zip(truth[answers != truth].tolist(), answers[answers != truth].tolist(), strict=True)
    )


def node_errors(plane: Plane, masses: Floats, truth: Ints) -> dict[str, tuple[int, float]]:
    """For each refinement: its node's syllables, and how often the heaviest arc is wrong."""
    names, found = {node.members: node.name for node in plane.nodes}, {}
    for refinement in plane.refinements:
        arcs = [arc.members for arc in refinement.arcs]
        classes = labels_of(arcs, plane.size)[truth]
        if len(arcs) > 1 and (inside := classes >= 0).any():
            held = np.array([flags(arc, plane.size) for arc in arcs], float) @ masses[:, inside]
            node = "" if refinement.node == plane.whole else f".{names[refinement.node]}"
            error = float((held.argmax(axis=0) != classes[inside]).mean())
            found[f"{plane.name}{node} by {refinement.name}"] = int(inside.sum()), error
    return found


def edit_distance(reference: Sequence[Hashable], found: Sequence[Hashable]) -> int:
    numbers: dict[Hashable, int] = {}
    targets = np.array([numbers.setdefault(each, len(numbers)) for each in found], np.intp)
    steps = row = np.arange(len(found) + 1)
    for each in reference:
        best = np.minimum(row[1:] + 1, row[:-1] + (targets != numbers.get(each, -1)))
        # Insertions chain along the row, which a running minimum takes in one step.
        row = np.minimum.accumulate(np.append(row[0] + 1, best) - steps) + steps
    return int(row[-1])


def hits(nuclei: Floats, spans: Floats) -> Ints:
    """For each detection, the span that it is the first to fall in, or -1."""
    at = np.searchsorted(spans[:, 0], nuclei, "right") - 1
    inside = np.where(nuclei <= np.append(spans[:, 1], -np.inf)[at], at, -1)
    return np.where(np.diff(inside, prepend=-1) == 0, -1, inside)
