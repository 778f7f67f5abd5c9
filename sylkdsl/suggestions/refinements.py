"""Refinements for the nodes whose members are confused, and tests that add nothing."""

from collections.abc import Iterator
from itertools import islice

from sylkdsl.classifier import scoring
from sylkdsl.spec.inventory import slashed
from sylkdsl.spec.network import Plane, Test
from sylkdsl.spec.spec import Spec
from sylkdsl.suggestions.edits import Edit, Suggestion, Version, heading
from sylkdsl.suggestions.study import PER_SYLLABLE, Heard, Study
from sylkdsl.support import bits
from sylkdsl.support.arrays import Floats, Ints, flags
from sylkdsl.syntax import tree

_MIN_GAIN = 0.004
_MAX_LOSS = 0.001
"""What a test may be worth, and still be said to add nothing."""
_NODES_TRIED = 2


def new_refinements(study: Study, heard: Heard) -> Iterator[Suggestion]:
    spec, masses = study.spec, heard.masses(study.spec.network.tests)
    reasons: dict[Edit, str] = {}
    tests: dict[Edit, list[Test]] = {}
    asked = {_question(test) for test in spec.network.tests.values() if test.processes}
    for plane in (spec.network.planes[name] for name in spec.network.spoken):
        confused = _confused(plane, masses[plane.name], heard.truth[plane.name])
        for node, members, reason in islice(confused, 1 + _NODES_TRIED):
            for split in _splits(spec, plane, members):
                edit, new = _with_tests(study.version, spec, plane, node, split)
                if not asked.issuperset(map(_question, new)):
                    asked.update(map(_question, new))
                    reasons[edit], tests[edit] = reason, new
    if not tests or not (everything := study.version.edited(*tests)).spec:
        return
    trial = study.hear(everything)
    for name in spec.network.spoken:
        in_use = [test.name for test in spec.network.tests_at.get(name, ())]
        mine = {e: [t.name for t in new] for e, new in tests.items() if new[0].site == name}
        alone = {edit: trial.loss(in_use + names, [name]) for edit, names in mine.items()}
        first = best = trial.loss(in_use, [name])
        # The strongest first, and then each that still adds to those before it.
        for edit in sorted(
            (e for e in mine if first - alone[e] > _MIN_GAIN), key=alone.__getitem__
        ):
            if (gain := best - (loss := trial.loss(in_use + mine[edit], [name]))) > _MIN_GAIN:
                in_use, best = in_use + mine[edit], loss
                yield Suggestion("refinement", reasons[edit], gain, PER_SYLLABLE, edit)


def idle_tests(study: Study, heard: Heard) -> Iterator[Suggestion]:
    """One after another, so that only one of two twins is found idle."""
    version, planes = study.version, study.spec.network.planes
    loss = heard.loss(study.spec.network.tests, planes)
    for declaration in (each for each in version.declarations(tree.Test) if each.processes):
        without = version.edited(edit := Edit(old=heading(declaration)))
        if not (without.spec and without.spec.used_processes):
            continue
        if (new := heard.loss(without.spec.network.tests, planes)) - loss < _MAX_LOSS:
            reason = f"The other tests tell all that `{edit.old}` does"
            yield Suggestion("test", reason, loss - new, PER_SYLLABLE, edit)
            version, loss = without, new


def _question(test: Test) -> object:
    return test.site, frozenset(arc.members for arc in test.classes)


def _confused(plane: Plane, masses: Floats, truth: Ints) -> Iterator[tuple[str, int, str]]:
    """The plane and the arcs just below it, by how many mistakes stay inside each."""
    nodes = {plane.whole: plane.name} | {
        node.members: f"{plane.name}.{node.name}"
        for node in plane.nodes
        if any(
            node.members == arc.members
            for r in plane.refinements
            if r.node == plane.whole
            for arc in r.arcs
        )
    }
    mistakes, found = scoring.confusions(masses, truth).most_common(), []
    for members, name in nodes.items():
        inside = flags(members, plane.size)
        if pairs := [(pair, count) for pair, count in mistakes if inside[list(pair)].all()]:
            said, taken = (slashed(plane.members[at]) for at in pairs[0][0])
            total = sum(count for _, count in pairs)
            reason = f"`{name}` holds {total:,} mistakes, such as {said} taken for {taken}"
            found.append((-total, name, members, reason))
    return (each[1:] for each in sorted(found))


def _splits(spec: Spec, plane: Plane, node: int) -> Iterator[str]:
    strings, phones = [each for each in plane.strings(node) if each], spec.inventory.phones
    clusters = max(map(len, strings)) > 1
    for edge, at in {"first ": 0, "last ": -1}.items() if clusters else [("", 0)]:
        for feature in spec.inventory.features:
            values = {phones[each[at]].features.get(feature) for each in strings}
            if len(values) > 1 and None not in values:
                yield edge + feature
    yield from ["length", "first phone", "last phone"] * clusters
    yield from ["member"] * bits.within(plane.whole, node)


def _with_tests(
    version: Version, spec: Spec, plane: Plane, node: str, split: str
) -> tuple[Edit, list[Test]]:
    """A refinement and the tests that it brings: a family's, or else one of its own."""
    refine, name = (
        f"refine {node} by {split}",
        "_".join(f"{node} {split}".replace(".", " ").split()),
    )
    using = sorted({p for t in spec.network.tests_at.get(plane.name, ()) for p in t.processes})
    test = f"test {name} at {node} by {split} using {', '.join(using or spec.used_processes)}"
    for edit in Edit(refine), Edit(f"{refine}\n{test}"):
        changed = version.edited(edit).spec
        tests = changed.network.tests.values() if changed else ()
        if new := [t for t in tests if t.processes and t.name not in spec.network.tests]:
            return edit, new
    return edit, []
