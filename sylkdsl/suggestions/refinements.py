"""Refinements for the nodes whose members are confused, and tests that add nothing.

Both are greedy selections by held-out log loss: forward for refinements, and backward for tests.
"""

from collections.abc import Iterator
from typing import NamedTuple

from sylkdsl.classifier import scoring
from sylkdsl.spec.inventory import slashed
from sylkdsl.spec.network import Plane, Test
from sylkdsl.spec.spec import Spec
from sylkdsl.suggestions.edits import Edit, Suggestion, Version, heading
from sylkdsl.suggestions.study import PER_SYLLABLE, HeldOutResults, Study
from sylkdsl.support import bits
from sylkdsl.support.arrays import Floats, Ints, to_booleans
from sylkdsl.syntax import tree

# Each of these is a judgement, not measured.
_MIN_GAIN = 0.004
"""What a refinement must gain, in nats a held-out syllable."""
_MAX_LOSS = 0.001
"""What a test may be worth, in the same unit, and still be said to add nothing."""
_MAX_NODES_TRIED = 3
"""In each plane. The whole plane holds every mistake, so it counts as one of them."""


class _ConfusedNode(NamedTuple):
    name: str
    members: int
    reason: str


class _RefinementCandidate(NamedTuple):
    reason: str
    tests: list[Test]
    """The new tests that the refinement brings."""


def new_refinements(study: Study, results: HeldOutResults) -> Iterator[Suggestion]:
    """Refinements that lower a plane's log loss, given the `results` of the spec's own tests.

    All the candidates are trained together, once.
    """
    candidates = _candidates(study, results)
    if not candidates:
        return
    with_all = study.version.edited(*candidates)
    if not with_all.spec:
        return
    trial = study.run_tests(with_all)
    for plane in study.spec.network.spoken:
        yield from _select(study.spec, plane, candidates, trial)


def _candidates(study: Study, results: HeldOutResults) -> dict[Edit, _RefinementCandidate]:
    """Each way to divide a confused node that makes a distinction which no test yet makes."""
    spec = study.spec
    masses = results.masses(spec.network.tests)
    distinctions = {_distinction(test) for test in spec.network.tests.values() if test.processes}
    candidates = {}
    for name in spec.network.spoken:
        plane = spec.network.planes[name]
        confused = _confused_nodes(plane, masses[name], results.truth[name])
        for node in confused[:_MAX_NODES_TRIED]:
            for split in _splits(spec, plane, node.members):
                edit, tests = _refinement_with_tests(study.version, spec, plane, node.name, split)
                if not distinctions.issuperset(map(_distinction, tests)):
                    distinctions.update(map(_distinction, tests))
                    candidates[edit] = _RefinementCandidate(node.reason, tests)
    return candidates


def _select(
    spec: Spec, plane: str, candidates: dict[Edit, _RefinementCandidate], trial: HeldOutResults
) -> Iterator[Suggestion]:
    """The plane's strongest candidate first, and then each that still adds to those before it."""
    in_use = [test.name for test in spec.network.tests_at.get(plane, ())]
    new_tests = {
        edit: [test.name for test in candidate.tests]
        for edit, candidate in candidates.items()
        if candidate.tests[0].site == plane
    }
    loss_alone = {edit: trial.loss(in_use + names, [plane]) for edit, names in new_tests.items()}
    best_loss = trial.loss(in_use, [plane])
    promising = [edit for edit in new_tests if best_loss - loss_alone[edit] > _MIN_GAIN]
    for edit in sorted(promising, key=loss_alone.__getitem__):
        loss = trial.loss(in_use + new_tests[edit], [plane])
        gain = best_loss - loss
        if gain > _MIN_GAIN:
            in_use += new_tests[edit]
            best_loss = loss
            yield Suggestion("refinement", candidates[edit].reason, gain, PER_SYLLABLE, edit)


def redundant_tests(study: Study, results: HeldOutResults) -> Iterator[Suggestion]:
    """The removal of each test or family that adds nothing to the others.

    They are removed one after another, so that of two tests that are alike, one stays.
    """
    version = study.version
    planes = study.spec.network.planes
    loss = results.loss(study.spec.network.tests, planes)
    for declaration in study.version.declarations(tree.TestDeclaration):
        if not declaration.processes:
            continue
        edit = Edit(old=heading(declaration))
        without = version.edited(edit)
        if not (without.spec and without.spec.used_processes):
            continue
        loss_without = results.loss(without.spec.network.tests, planes)
        if loss_without - loss < _MAX_LOSS:
            reason = f"The other tests tell all that `{edit.old}` does"
            yield Suggestion("test", reason, loss - loss_without, PER_SYLLABLE, edit)
            version = without
            loss = loss_without


def _distinction(test: Test) -> tuple[str, frozenset[int]]:
    """The same for two tests that tell the same classes apart."""
    return test.site, frozenset(arc.members for arc in test.classes)


def _confused_nodes(plane: Plane, masses: Floats, truth: Ints) -> list[_ConfusedNode]:
    """The plane and the arcs just below it, by how many mistakes stay inside each."""
    top_arcs = {
        arc.members
        for refinement in plane.refinements
        if refinement.node == plane.whole
        for arc in refinement.arcs
    }
    names = {plane.whole: plane.name}
    for node in plane.nodes:
        if node.members in top_arcs:
            names[node.members] = f"{plane.name}.{node.name}"
    mistakes = scoring.confusions(masses, truth).most_common()
    ranked = []
    for members, name in names.items():
        in_node = to_booleans(members, plane.size)
        inside = [(pair, count) for pair, count in mistakes if in_node[list(pair)].all()]
        if not inside:
            continue
        commonest, _ = inside[0]
        true, chosen = (slashed(plane.members[index]) for index in commonest)
        total = sum(count for _, count in inside)
        reason = f"`{name}` holds {total:,} mistakes, such as {true} taken for {chosen}"
        ranked.append((-total, _ConfusedNode(name, members, reason)))
    return [node for _, node in sorted(ranked)]


def _splits(spec: Spec, plane: Plane, node: int) -> Iterator[str]:
    """What could follow `by` in a refinement of the node."""
    strings = [string for string in plane.strings(node) if string]
    has_clusters = max(map(len, strings)) > 1
    edges = {"first ": 0, "last ": -1} if has_clusters else {"": 0}
    for edge, index in edges.items():
        phones = [spec.inventory.phones[string[index]] for string in strings]
        for feature in spec.inventory.features:
            values = {phone.features.get(feature) for phone in phones}
            if len(values) > 1 and None not in values:
                yield edge + feature
    if has_clusters:
        yield from ("length", "first phone", "last phone")
    if bits.within(plane.whole, node):
        yield "member"


def _refinement_with_tests(
    version: Version, spec: Spec, plane: Plane, node: str, split: str
) -> tuple[Edit, list[Test]]:
    """A refinement and the tests that it brings: a family's, or else one of its own.

    There are no tests if the refinement does not compile.
    """
    refine_line = f"refine {node} by {split}"
    test_name = "_".join(f"{node} {split}".replace(".", " ").split())
    plane_tests = spec.network.tests_at.get(plane.name, ())
    processes = sorted({process for test in plane_tests for process in test.processes})
    using = ", ".join(processes or spec.used_processes)
    test_line = f"test {test_name} at {node} by {split} using {using}"
    for edit in (Edit(refine_line), Edit(f"{refine_line}\n{test_line}")):
        edited = version.edited(edit).spec
        if not edited:
            continue
        new_tests = [
            test
            for test in edited.network.tests.values()
            if test.processes and test.name not in spec.network.tests
        ]
        if new_tests:
            return edit, new_tests
    return edit, []
