"""Constraints that a corpus contradicts, and new ones that it supports.

A `forbid` is contradicted by the words that it keeps from parsing. A `rare` is supported where two
arcs meet far less often than they would if they were independent: its weight is the ratio of the
two counts. docs/suggestions.md says how the gains are measured.
"""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from attrs import evolve

from sylkdsl.classifier.priors import with_units
from sylkdsl.corpus.recordings import read_references
from sylkdsl.evidence.joint import factor_tree, priors
from sylkdsl.spec.inventory import slashed
from sylkdsl.spec.network import Network, Plane
from sylkdsl.suggestions.edits import Edit, Suggestion, Version, heading
from sylkdsl.suggestions.study import PER_SYLLABLE, Study
from sylkdsl.support.arrays import Bools, Ints, to_booleans
from sylkdsl.syntax import tree

# Each of these is a judgement, not measured.
_MIN_GAIN = 0.01
"""In nats a held-out syllable."""
_MIN_EXPECTED_COUNT = 20
_MAX_SHARE_OF_EXPECTED = 0.1
"""A pair of arcs is rare if it has less than this share of its expected count."""
_MAX_ARCS = 8
"""The arcs of a refinement that has more are not paired."""
_MAX_PAIRS_TRIED = 10
_WEIGHTS_TRIED = (0.5, 0.1, 0.02, 0.002)

_PROBABILITY_FLOOR = 1e-300
"""Keeps the logarithm finite for a member that a version rules out."""


class ConstraintChoice(NamedTuple):
    """Edits to one constraint, of which at most one will be suggested."""

    reason: str
    edits: list[Edit]


def contradicted_bans(study: Study) -> Iterator[Suggestion]:
    """The removal of each `forbid` without which more words parse.

    Nothing is fitted here, so the whole corpus counts.
    """
    failures = study.coverage.failures
    if not failures:
        return
    for ban in study.version.declarations(tree.Constraint, "forbid"):
        edit = Edit(old=heading(ban))
        spec = study.version.edited(edit).spec
        if not spec:
            continue
        copies = [evolve(recording) for recording in study.recordings]
        _, coverage = read_references(spec, copies, study.quiet_options)
        still_failing = {tuple(failure.word.labels) for failure in coverage.failures}
        freed = [failure for failure in failures if tuple(failure.word.labels) not in still_failing]
        if freed:
            example = freed[0].word.text or freed[0].cluster
            reason = f"`{edit.old}` bars {len(freed):,} of the words, such as {example}"
            share = len(freed) / study.coverage.total
            yield Suggestion("constraint", reason, share, "of the words parse", edit)


def rare_constraints(study: Study) -> Iterator[Suggestion]:
    """Better weights for the spec's `rare` constraints, and then new ones.

    Each gain is on top of those before it. It is in the spec's own prior, which is all that an
    unseen member has.
    """
    version = study.version
    training = study.members[~study.held]
    held = study.members[study.held]
    choices = [_reweighting(rare) for rare in version.declarations(tree.Constraint, "rare")]
    choices += rare_pairs(study.spec.network, training)
    for reason, edits in choices:
        edited = {edit: version.edited(edit) for edit in edits}
        best = max(edits, key=lambda edit: _mean_log_prior(edited[edit], training))
        gain = _mean_log_prior(edited[best], held) - _mean_log_prior(version, held)
        if gain > _MIN_GAIN:
            version = edited[best]
            yield Suggestion("constraint", reason, gain, PER_SYLLABLE, best)


def _reweighting(rare: tree.Constraint) -> ConstraintChoice:
    old = heading(rare)
    edits = [Edit(old=old)]
    edits += [Edit(f"{old} with weight: {weight}", old) for weight in _WEIGHTS_TRIED]
    return ConstraintChoice(f"The corpus calls for another weight in `{old}`, or none", edits)


def _mean_log_prior(version: Version, members: Ints) -> float:
    """In nats a syllable, for `members` of syllables × planes; or -∞ if the spec is broken."""
    if not version.spec:
        return -np.inf
    network = version.spec.network
    truth = with_units(network, dict(zip(network.planes, members.T, strict=True)))
    root = factor_tree(network)
    declared = priors(network, root)
    total = 0.0
    for factor in root.downward():
        prior = declared[factor.name]
        states = factor.states.labels
        items = truth[factor.name]
        items = items[items >= 0]
        state_totals = np.bincount(states, prior)
        given_state = prior[items] / state_totals[states[items]]
        total += np.log(given_state + _PROBABILITY_FLOOR).sum()
    return total / len(members)


def rare_pairs(network: Network, members: Ints) -> list[ConstraintChoice]:
    """A new `rare` for each pair of arcs that seldom meet, those most expected to meet first.

    `members` is syllables × planes. A plane is left out if any syllable's member is unknown.
    """
    arcs = {
        name: _top_arcs(plane, column)
        for (name, plane), column in zip(network.planes.items(), members.T, strict=True)
        if column.min() >= 0
    }
    ranked = []
    for first_plane, second_plane in combinations(arcs, 2):
        for first_arc, second_arc in product(arcs[first_plane], arcs[second_plane]):
            in_first = arcs[first_plane][first_arc]
            in_second = arcs[second_plane][second_arc]
            observed = int((in_first & in_second).sum())
            expected = in_first.sum() * in_second.mean()
            if expected >= _MIN_EXPECTED_COUNT and observed < _MAX_SHARE_OF_EXPECTED * expected:
                pair = f"({first_plane}: {first_arc}, {second_plane}: {second_arc})"
                weight = (observed + 1) / expected  # adding one keeps it above zero
                edit = Edit(f"rare {pair} with weight: {weight:.1g}")
                reason = f"These meet {observed:,} times, where chance would give {expected:,.0f}"
                ranked.append((-expected, ConstraintChoice(reason, [edit])))
    return [choice for _, choice in sorted(ranked)[:_MAX_PAIRS_TRIED]]


def _top_arcs(plane: Plane, members: Ints) -> dict[str, Bools]:
    """Which syllables are in each arc just below the whole plane, by the arc's pattern.

    An arc that is only a single member has no name, and is written as its phones.
    """
    names = {node.members: f"{plane.name}.{node.name}" for node in plane.nodes}
    arcs = {}
    for refinement in plane.refinements:
        if refinement.node == plane.whole and 1 < len(refinement.arcs) <= _MAX_ARCS:
            for arc in refinement.arcs:
                pattern = names.get(arc.members) or slashed(plane.strings(arc.members)[0])
                arcs[pattern] = to_booleans(arc.members, plane.size)[members]
    return arcs
