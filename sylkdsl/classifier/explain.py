"""The grounds of a classification: each node's masses, beside what each test said of it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.classify import Classifier
from sylkdsl.classifier.model import TABLE
from sylkdsl.classifier.results import Syllable
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.evidence.result import Result
from sylkdsl.spec.network import Arc, Plane, Test, Unit
from sylkdsl.support.arrays import flags
from sylkdsl.support.errors import SylkError

MAX_SECONDS, MAX_ROWS = 40, 200


class TestOutput(NamedTuple):
    test: str
    masses: list[float] | None
    """For each arc. None if the test was skipped or abstained."""
    weight: float


class Division(NamedTuple):
    """A node, divided one way."""

    node: str
    name: str
    mass: float
    arcs: list[str]
    priors: list[float]
    shares: list[float]
    """Of the node's mass, in the result."""
    testimonies: list[TestOutput]
    below: list[Division]


class Explanation(NamedTuple):
    file: Path
    given: str
    syllables: list[Syllable]
    samples: Track | None
    start: float
    end: float


def explain(
    classifier: Classifier, source: str | Path, start: float = 0, options: DataOptions = DEFAULTS
) -> Explanation:
    source, samples = Path(source), None
    if source.is_dir():
        raise SylkError(f"{source} is a folder, and a page explains one recording")
    if TABLE in classifier.model.panels:
        rows = [each for each in classifier.classify(source, options) if (each.line or 0) >= start]
        syllables, given = rows[:MAX_ROWS], "a table"
        end = (rows[MAX_ROWS].line or 0) if len(rows) > MAX_ROWS else 0.0
        length = end + 1 if end else 0.0
    else:
        recordings = classifier.recordings(source, options)
        length, given = recordings[0].header.seconds, classifier.given
        end = min(length, start + MAX_SECONDS)
        if start >= length:
            raise SylkError(f"{source} ends at {length:g} s")
        clips = [
            clip
            for clip in classifier.clips(recordings[0])
            if clip.last > start and clip.first < end
        ]
        found = (each for b in classifier.of_clips(clips, options) for each in b.syllables())
        reached = takewhile(lambda each: (each.time or 0) < end, found)
        syllables = [each for each in reached if (each.time or 0) >= start]
        samples = recordings[0].read(start, end)
    if end < length:
        options.note(f"the page is full. For what follows, add --start {end:g}")
    return Explanation(source, given, syllables, samples, start, end)


def divisions(result: Result, site: Plane | Unit) -> list[Division]:
    """The site's network from its root. A node with several parents is shown under the first."""
    ways: dict[frozenset[int], tuple[str, tuple[Arc, ...], list[Test]]] = {}
    for each in site.refinements:
        ways.setdefault(frozenset(arc.members for arc in each.arcs), (each.name, each.arcs, []))
    for test in result.solution.evidence.layout.tests:
        if test.site == site.name:
            key = frozenset(arc.members for arc in test.classes)
            ways.setdefault(key, (test.name, test.classes, []))[2].append(test)
    at_node = defaultdict(list)
    for key, way in ways.items():
        if way[2]:
            at_node[sum(key)].append(way)
    names = {node.members: node.name for node in site.nodes} | {site.whole: site.name}
    masses = result.solution.joint.marginals[site.name][:, result.column]
    prior = result.engine.priors[site.name]

    def below(node: int) -> Iterator[Division]:
        for name, arcs, tests in at_node.pop(node, ()):
            inside = [flags(arc.members, site.size) for arc in arcs]
            held, expected = ([float(m[f].sum()) for f in inside] for m in (masses, prior))
            yield Division(
                names.get(node, f"part of {site.name}"),
                name,
                sum(held),
                [tests[0].classes[at].name for at in _places(arcs, tests[0])],
                [share / sum(expected) for share in expected],
                [share / max(sum(held), 1e-300) for share in held],
                [_testimony(result, test, arcs) for test in tests],
                [division for arc in arcs for division in below(arc.members)],
            )

    return [each for node in sorted(at_node, key=int.bit_count)[::-1] for each in below(node)]


def _places(arcs: tuple[Arc, ...], test: Test) -> list[int]:
    places = {each.members: at for at, each in enumerate(test.classes)}
    return [places[arc.members] for arc in arcs]


def _testimony(result: Result, test: Test, arcs: tuple[Arc, ...]) -> TestOutput:
    evidence, column = result.solution.evidence, result.column
    number, rows = evidence.layout.numbers[test.name], evidence.layout.rows[test.name]
    masses = evidence.masses[rows, column][_places(arcs, test)].tolist()
    weight = 1.0 if evidence.weights is None else float(evidence.weights[number, column])
    return TestOutput(
        test.name, masses if test.name in result.tests else None, weight * test.weight
    )
