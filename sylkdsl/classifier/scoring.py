"""Figures of merit. `masses` is always members × syllables, and `truth` each syllable's member.

The calibration error is the expected one of Naeini, Cooper and Hauskrecht (2015).

>>> masses = np.array([[0.75, 0.75], [0.25, 0.25]])
>>> truth = np.array([0, 1])
>>> ranks(masses, truth).tolist(), calibration_error(masses, truth)
([0, 1], 0.25)
"""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from sylkdsl.spec.network import Plane
from sylkdsl.support.arrays import Floats, Ints, labels_of, to_booleans

_BINS = 10
"""The usual number for a reliability diagram."""


def ranks(masses: Floats, truth: Ints) -> Ints:
    """For each syllable, how many members rank above the true one. Ties go by their order."""
    order = np.argsort(-masses, axis=0, kind="stable")
    found: Ints = (order == truth).argmax(axis=0)
    return found


def log_loss(masses: Floats, truth: Ints) -> float:
    """The mean negative log mass of the true member, in nats. It is finite for a mass of 0."""
    true_masses = masses[truth, np.arange(len(truth))]
    return float(-np.log(true_masses + 1e-300).mean())


def reliability_bins(masses: Floats, truth: Ints) -> list[tuple[int, float, float]]:
    """For each tenth of confidence in the top member: syllables, mean confidence and accuracy.

    A tenth without syllables is left out.
    """
    confidence = masses.max(axis=0)
    is_right = masses.argmax(axis=0) == truth
    bin_numbers = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    bins = []
    for number in np.unique(bin_numbers):
        in_bin = bin_numbers == number
        accuracy = float(is_right[in_bin].mean())
        bins.append((int(in_bin.sum()), float(confidence[in_bin].mean()), accuracy))
    return bins


def calibration_error(masses: Floats, truth: Ints) -> float:
    """The gap between confidence and accuracy in a syllable's bin, averaged over the syllables."""
    bins = reliability_bins(masses, truth)
    total = sum(count * abs(confidence - accuracy) for count, confidence, accuracy in bins)
    return total / len(truth)


def confusions(masses: Floats, truth: Ints) -> Counter[tuple[int, int]]:
    """How often each pair of a true member and a wrong top member occurs."""
    answers = masses.argmax(axis=0)
    is_wrong = answers != truth
    return Counter(zip(truth[is_wrong].tolist(), answers[is_wrong].tolist(), strict=True))


def node_errors(plane: Plane, masses: Floats, truth: Ints) -> dict[str, tuple[int, float]]:
    """For each refinement: how many syllables its node has, and how often the top arc is wrong.

    A key reads as "onset.plosive by voice". A refinement with one arc or no syllables has none.
    """
    node_names = {node.members: node.name for node in plane.nodes}
    errors = {}
    for refinement in plane.refinements:
        arcs = [arc.members for arc in refinement.arcs]
        true_arcs = labels_of(arcs, plane.size)[truth]
        in_node = true_arcs >= 0
        if len(arcs) < 2 or not in_node.any():
            continue
        membership = np.array([to_booleans(arc, plane.size) for arc in arcs], float)
        arc_masses = membership @ masses[:, in_node]
        error = float((arc_masses.argmax(axis=0) != true_arcs[in_node]).mean())
        node = plane.name
        if refinement.node != plane.whole:
            node += f".{node_names[refinement.node]}"
        errors[f"{node} by {refinement.name}"] = (int(in_node.sum()), error)
    return errors


def edit_distance(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> int:
    """The fewest substitutions, insertions and deletions that turn one sequence into the other."""
    numbers = {symbol: number for number, symbol in enumerate(hypothesis)}
    symbols = np.array([numbers[symbol] for symbol in hypothesis], np.intp)
    positions = np.arange(len(hypothesis) + 1)
    row = positions
    for symbol in reference:
        by_deletion = row[1:] + 1
        by_substitution = row[:-1] + (symbols != numbers.get(symbol, -1))
        without_insertion = np.append(row[0] + 1, np.minimum(by_deletion, by_substitution))
        # Insertions chain along the row, which a running minimum takes in one step.
        row = np.minimum.accumulate(without_insertion - positions) + positions
    return int(row[-1])


def hits(nuclei: Floats, spans: Floats) -> Ints:
    """For each detected nucleus, the number of the span that it is the first to fall in, or -1.

    `spans` has rows of (start, end). Both are in order of time.
    """
    last_started = np.searchsorted(spans[:, 0], nuclei, "right") - 1
    # A nucleus before every span has -1, and so takes the end that is appended.
    ends = np.append(spans[:, 1], -np.inf)[last_started]
    containing = np.where(nuclei <= ends, last_started, -1)
    is_repeat = np.diff(containing, prepend=-1) == 0
    return np.where(is_repeat, -1, containing)
