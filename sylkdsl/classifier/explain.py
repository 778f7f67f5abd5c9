"""The grounds of a classification: each node's masses, beside those that each test gave it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.classify import Classifier
from sylkdsl.classifier.results import Syllable
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.evidence.result import Result
from sylkdsl.spec.network import Arc, Plane, Test, Unit
from sylkdsl.support.arrays import to_booleans
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.messages import Setting, advice

# How much one page holds. Each is a judgement of what stays readable.
MAX_SECONDS = 40
MAX_ROWS = 200


class TestOutput(NamedTuple):
    """What one test gave the arcs of a division."""

    test: str
    masses: list[float] | None
    """For each arc. None if the test was skipped or abstained."""
    weight: float
    """Its fitted weight for this syllable, times the one that the spec gives it."""


class Division(NamedTuple):
    """A node, divided into arcs in one way, with the tests that divide it so."""

    node: str
    name: str
    """That of the refinement, or failing that, of the first test."""
    mass: float
    """The node's mass in the result."""
    arcs: list[str]
    priors: list[float]
    """Each arc's share of the node's prior."""
    shares: list[float]
    """Each arc's share of the node's mass."""
    test_outputs: list[TestOutput]
    below: list[Division]
    """The divisions of its arcs."""


class Explanation(NamedTuple):
    """The classified syllables that fit on one page."""

    file: Path
    given: str
    """The starting point, or "a table"."""
    syllables: list[Syllable]
    samples: Track | None
    """The sound from `start` to `end`. None for a table."""
    start: float
    """In seconds, or a line of a table."""
    end: float
    """In seconds. For a table, the first line that did not fit, or 0 if all did."""


def explain(
    classifier: Classifier, source: str | Path, start: float = 0, options: DataOptions = DEFAULTS
) -> Explanation:
    """Classifies a page's worth of one recording from second `start`, or of a table from that line.

    `options.note` is told if more follows. Raises SylkError for a folder, or a start after the end.
    """
    path = Path(source)
    if path.is_dir():
        raise SylkError(f"{path} is a folder, and a page explains one recording")
    if classifier.reads_tables:
        return _explain_table(classifier, path, start, options)
    return _explain_recording(classifier, path, start, options)


def _explain_table(
    classifier: Classifier, path: Path, start: float, options: DataOptions
) -> Explanation:
    rows = [row for row in classifier.classify(path, options) if (row.line or 0) >= start]
    end: float = 0.0
    if len(rows) > MAX_ROWS:
        end = rows[MAX_ROWS].line or 0
        _note_full_page(end, options.note)
    return Explanation(path, "a table", rows[:MAX_ROWS], None, start, end)


def _explain_recording(
    classifier: Classifier, path: Path, start: float, options: DataOptions
) -> Explanation:
    recording = classifier.find_recordings(path, options)[0]
    length = recording.header.seconds
    if start >= length:
        raise SylkError(f"{path} ends at {length:g} s")
    end = min(length, start + MAX_SECONDS)
    clips = [clip for clip in classifier.clips(recording) if clip.last > start and clip.first < end]
    batches = classifier.classify_clips(clips, options)
    in_clips = (syllable for batch in batches for syllable in batch.syllables())
    before_end = takewhile(lambda syllable: (syllable.time or 0) < end, in_clips)
    syllables = [syllable for syllable in before_end if (syllable.time or 0) >= start]
    samples = recording.read(start, end)
    if end < length:
        _note_full_page(end, options.note)
    return Explanation(path, classifier.given, syllables, samples, start, end)


def _note_full_page(end: float, note: Note) -> None:
    next_start = Setting(f"--start {end:g}", f"start={end:g}")
    note(advice(t"the page is full. For what follows, add {next_start}"))


class _TestedArcs(NamedTuple):
    """One way to divide a node, and the tests that have these arcs as their classes."""

    name: str
    arcs: tuple[Arc, ...]
    tests: list[Test]


def divisions(result: Result, site: Plane | Unit) -> list[Division]:
    """The tested divisions of a site, as trees, the largest node first.

    A node with several parents is shown under the first.
    """
    unshown = _tested_arcs_by_node(result, site)
    node_names = {node.members: node.name for node in site.nodes} | {site.whole: site.name}
    masses = result.solution.joint.marginals[site.name][:, result.column]
    prior = result.engine.priors[site.name]

    def divisions_of(node: int) -> Iterator[Division]:
        for name, arcs, tests in unshown.pop(node, ()):
            membership = [to_booleans(arc.members, site.size) for arc in arcs]
            arc_masses = [float(masses[in_arc].sum()) for in_arc in membership]
            arc_priors = [float(prior[in_arc].sum()) for in_arc in membership]
            node_mass = sum(arc_masses)
            yield Division(
                node=node_names.get(node, f"part of {site.name}"),
                name=name,
                mass=node_mass,
                arcs=[tests[0].classes[number].name for number in _class_numbers(arcs, tests[0])],
                priors=[arc_prior / sum(arc_priors) for arc_prior in arc_priors],
                shares=[arc_mass / max(node_mass, 1e-300) for arc_mass in arc_masses],
                test_outputs=[_test_output(result, test, arcs) for test in tests],
                below=[division for arc in arcs for division in divisions_of(arc.members)],
            )

    largest_first = sorted(unshown, key=int.bit_count)[::-1]
    return [division for node in largest_first for division in divisions_of(node)]


def _tested_arcs_by_node(result: Result, site: Plane | Unit) -> dict[int, list[_TestedArcs]]:
    """Keyed by the bit mask of a node's members. Refinements come before other tests' classes."""
    by_masks: dict[frozenset[int], _TestedArcs] = {}
    for refinement in site.refinements:
        masks = frozenset(arc.members for arc in refinement.arcs)
        by_masks.setdefault(masks, _TestedArcs(refinement.name, refinement.arcs, []))
    for test in result.solution.evidence.layout.tests:
        if test.site == site.name:
            masks = frozenset(arc.members for arc in test.classes)
            by_masks.setdefault(masks, _TestedArcs(test.name, test.classes, []))
            by_masks[masks].tests.append(test)

    by_node = defaultdict(list)
    for masks, tested in by_masks.items():
        if tested.tests:
            node = sum(masks)  # their union, since arcs share no member
            by_node[node].append(tested)
    return by_node


def _class_numbers(arcs: tuple[Arc, ...], test: Test) -> list[int]:
    """Each arc's place among the test's classes, which may be in another order."""
    numbers = {arc.members: number for number, arc in enumerate(test.classes)}
    return [numbers[arc.members] for arc in arcs]


def _test_output(result: Result, test: Test, arcs: tuple[Arc, ...]) -> TestOutput:
    evidence = result.solution.evidence
    masses = None
    if test.name in result.tests:
        class_masses = evidence.masses[evidence.layout.rows[test.name], result.column]
        masses = class_masses[_class_numbers(arcs, test)].tolist()
    fitted_weight = 1.0
    if evidence.weights is not None:
        fitted_weight = float(evidence.weights[evidence.layout.numbers[test.name], result.column])
    return TestOutput(test.name, masses, fitted_weight * test.weight)
