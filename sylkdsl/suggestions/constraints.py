"""Constraints that a corpus contradicts, and new ones that it supports."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
from attrs import evolve

from sylkdsl.classifier.priors import with_units
from sylkdsl.corpus.recordings import read_references
from sylkdsl.evidence.joint import factor_tree, priors
from sylkdsl.spec.inventory import slashed
from sylkdsl.spec.network import Network, Plane
from sylkdsl.suggestions.edits import Edit, Suggestion, Version, heading
from sylkdsl.suggestions.study import PER_SYLLABLE, Study
from sylkdsl.support.arrays import Bools, Ints, flags
from sylkdsl.syntax import tree

_MIN_GAIN = 0.01
_MIN_EXPECTED, _RARE = 20, 0.1
_MAX_ARCS, _MAX_TRIED = 8, 10
_WEIGHTS = 0.5, 0.1, 0.02, 0.002


def bans(study: Study) -> Iterator[Suggestion]:
    """Nothing is fitted here, so the whole corpus counts."""
    quiet, failures = evolve(study.options, note=lambda _: None), study.coverage.failures
    for ban in study.version.declarations(tree.Constraint, "forbid") if failures else ():
        if spec := study.version.edited(edit := Edit(old=heading(ban))).spec:
            left = read_references(spec, [*map(evolve, study.recordings)], quiet)[1].failures
            still = {tuple(each.word.labels) for each in left}
            if freed := [each for each in failures if tuple(each.word.labels) not in still]:
                example = freed[0].word.text or freed[0].cluster
                reason = f"`{edit.old}` bars {len(freed):,} of the words, such as {example}"
                share = len(freed) / study.coverage.total
                yield Suggestion("constraint", reason, share, "of the words parse", edit)


def tendencies(study: Study) -> Iterator[Suggestion]:
    """Each gain is in the spec's own prior, which is all that an unseen member has."""
    version, known = study.version, study.members
    learn, held = known[~study.held], known[study.held]
    trials = [
        (
            f"The corpus calls for another weight in `{(old := heading(rare))}`, or none",
            [Edit(old=old), *(Edit(f"{old} with weight: {weight}", old) for weight in _WEIGHTS)],
        )
        for rare in version.declarations(tree.Constraint, "rare")
    ]
    for reason, edits in [*trials, *_gaps(study.spec.network, learn)]:
        tried = {edit: version.edited(edit) for edit in edits}
        edit = max(edits, key=lambda each: _log_prior(tried[each], learn))
        if (gain := _log_prior(tried[edit], held) - _log_prior(version, held)) > _MIN_GAIN:
            version = tried[edit]
            yield Suggestion("constraint", reason, gain, PER_SYLLABLE, edit)


def _log_prior(version: Version, members: Ints) -> float:
    if not version.spec:
        return -np.inf
    network = version.spec.network
    truth = with_units(network, dict(zip(network.planes, members.T, strict=True)))
    declared, total = priors(network, root := factor_tree(network)), 0.0
    for factor in root.downward():
        prior, items, states = declared[factor.name], truth[factor.name], factor.states.labels
        items = items[items >= 0]
        total += np.log(prior[items] / np.bincount(states, prior)[states[items]] + 1e-300).sum()
    return total / len(members)


def _gaps(network: Network, members: Ints) -> list[tuple[str, list[Edit]]]:
    """Pairs of arcs that meet much less often than chance would have them."""
    arcs = {
        name: dict(_top_arcs(plane, column))
        for (name, plane), column in zip(network.planes.items(), members.T, strict=True)
        if column.min() >= 0
    }
    found = []
    for first, second in combinations(arcs, 2):
        for (a, has_a), (b, has_b) in product(arcs[first].items(), arcs[second].items()):
            seen, expected = int((has_a & has_b).sum()), has_a.sum() * has_b.mean()
            if expected >= _MIN_EXPECTED and seen < _RARE * expected:
                line = (
                    f"rare ({first}: {a}, {second}: {b}) with weight: {(seen + 1) / expected:.1g}"
                )
                reason = f"These meet {seen:,} times, where chance would give {expected:,.0f}"
                found.append((-expected, reason, [Edit(line)]))
    return [each[1:] for each in sorted(found)[:_MAX_TRIED]]


def _top_arcs(plane: Plane, members: Ints) -> Iterator[tuple[str, Bools]]:
    """Each as a pattern. One that is known only as a single member has no name."""
    names = {node.members: f"{plane.name}.{node.name}" for node in plane.nodes}
    for refinement in plane.refinements:
        if refinement.node == plane.whole and 1 < len(refinement.arcs) <= _MAX_ARCS:
            for arc in refinement.arcs:
                pattern = names.get(arc.members) or slashed(plane.strings(arc.members)[0])
                yield pattern, flags(arc.members, plane.size)[members]
