"""Training a panel: classifiers first, then their weights on speakers that they have not heard."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier import scoring
from sylkdsl.classifier.classifiers import fit_gaussians, fit_perceptron, mixture_keys, recipe_for
from sylkdsl.classifier.ensemble import Classifier, Decoder, Ensemble, Head, TestScores
from sylkdsl.evidence.dependence import fit_dependence
from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.inputs import Evidence
from sylkdsl.spec.classifiers import ClassifierKind, Gaussian, Perceptron
from sylkdsl.spec.network import Test
from sylkdsl.support.arrays import Arrays, Bools, Floats, Ints, labels_of
from sylkdsl.support.errors import SylkError
from sylkdsl.support.parallel import in_parallel

MIN_EXAMPLES = 3
"""A class with fewer keeps its prior, and a test with fewer than two other classes abstains."""
_CONFUSIONS = 200
_MIN_WEIGHT = 0.15
_REFIT_UP_TO = 8_000
"""Syllables. A corpus this small cannot spare its held-out speakers, and is quick to fit again."""


class TrainingContext(Protocol):
    """What training needs from outside."""

    def keep(self, key: object, make: Callable[[], Arrays]) -> Arrays:
        """What is stored under a key, or else the result of making and storing it."""

    def progress(self, title: str, steps: int) -> AbstractContextManager[Callable[[], None]]: ...

    def note(self, text: str) -> None: ...


class Measured(NamedTuple):
    values: Track
    """Copies × syllables × columns. Copy 0 is as recorded; any others are varied on purpose."""
    widths: tuple[int, ...]
    key: str
    """Changes whenever the values would."""


class Examples(NamedTuple):
    truth: Mapping[str, Ints]
    """Each syllable's item at each site, or -1."""
    measured: Mapping[str, Measured]
    folds: list[Bools]
    """The syllables held out in each fold."""


def train_panel(
    engine: Engine, examples: Examples, workshop: TrainingContext, title: str
) -> Ensemble:
    trainer = _Trainer(engine, examples, workshop, title)
    classifiers, evidence, heard = trainer.held_out()
    if len(examples.folds) > 1 or len(examples.folds[0]) <= _REFIT_UP_TO:
        classifiers = trainer.classifiers(np.ones_like(examples.folds[0]))
    evidence = evidence.part(
        engine.layout(tuple(sorted(t for c in classifiers for t in c.heads))), range(len(heard))
    )
    if not evidence.layout.tests:
        raise SylkError(
            f"no test has all its values for {MIN_EXAMPLES} syllables in each of two classes"
        )
    truth = {site: items[heard] for site, items in examples.truth.items()}
    skills = [
        _skill(evidence, t.name, trainer.classes[t.name][heard]) for t in evidence.layout.tests
    ]
    for test in sorted(trainer.classes.keys() - evidence.layout.rows.keys()):
        workshop.note(
            f"the test `{test}` abstains: it needs {MIN_EXAMPLES} examples in each of two classes"
        )
    dependence = fit_dependence(engine, evidence, truth)
    sites = np.array([test.site for test in evidence.layout.tests])
    for plane in (each for each in engine.network.planes if each in sites):
        if dependence.full[sites == plane].sum() < _MIN_WEIGHT:
            workshop.note(f"on held-out speech{title}, the tests of `{plane}` told little")
    panel, confusions = Ensemble(classifiers, dependence, np.array(skills)), {}
    marginals = Decoder(engine, panel).solve(evidence.masses, evidence.ran).joint.marginals
    for plane, namer in engine.namers.items():
        known = truth[plane] >= 0
        pairs = scoring.confusions(marginals[plane][:, known], truth[plane][known]).most_common(
            _CONFUSIONS
        )
        confusions[plane] = [(namer.members[a], namer.members[b], count) for (a, b), count in pairs]
    return evolve(panel, confusions=confusions)


def held_out_evidence(
    engine: Engine, examples: Examples, workshop: TrainingContext
) -> tuple[Evidence, Ints]:
    """What the tests say of syllables that they were not trained on, and which those are."""
    return _Trainer(engine, examples, workshop, "").held_out()[1:]


def _held_out(examples: Examples, held: Ints, process: str, rows: Ints) -> Track:
    values: Track = examples.measured[process].values[0, held[rows]]
    return values


def distinct(tests: Mapping[str, Test]) -> dict[str, str]:
    """For each test with a process, the first that is the same test under any name."""
    firsts: dict[object, str] = {}
    return {
        name: firsts.setdefault(
            (t.site, frozenset(a.members for a in t.classes), frozenset(t.processes), t.classifier),
            name,
        )
        for name, t in tests.items()
        if t.processes
    }


class _Trainer:
    def __init__(
        self, engine: Engine, examples: Examples, workshop: TrainingContext, title: str
    ) -> None:
        self._examples = examples
        self._workshop = workshop
        self._title = title
        self._engine = engine
        network = engine.network
        tests = [network.tests[name] for name in sorted(set(distinct(network.tests).values()))]
        # By what they ask and not by name, so that renaming a test changes nothing that is learned.
        tests.sort(key=lambda test: (test.site, sorted(arc.members for arc in test.classes)))
        self._tests = [test for test in tests if examples.measured.keys() >= set(test.processes)]
        self.classes: dict[str, Ints] = {}
        for test in self._tests:
            labels = labels_of([arc.members for arc in test.classes], network.sites[test.site].size)
            self.classes[test.name] = np.append(labels, -1)[examples.truth[test.site]]

    def held_out(self) -> tuple[list[Classifier], Evidence, Ints]:
        """The last fold's classifiers; and the evidence on held-out syllables, with their rows."""
        examples, engine = self._examples, self._engine
        layout = engine.layout(tuple(sorted(self.classes)))
        hearings, rows = list[TestScores](), [np.flatnonzero(held) for held in examples.folds]
        for held, some in zip(examples.folds, rows, strict=True):
            classifiers = self.classifiers(~held)
            measure = partial(_held_out, examples, some)
            hearings.append(TestScores(classifiers, layout, measure, len(some)))
            hearings[-1].run(~hearings[-1].tried)

        def evidence() -> Evidence:
            masses, ran = zip(*((each.masses, each.ran) for each in hearings), strict=True)
            return Evidence(layout, np.hstack(masses), np.hstack(ran))

        heard = np.concatenate(rows)
        if any(each.is_tied for each in classifiers):
            truth = {site: items[heard] for site, items in examples.truth.items()}
            dependence = fit_dependence(engine, evidence(), truth)
            for hearing in hearings:
                weights = dependence.weights(hearing.ran)
                first = Evidence(layout, hearing.masses, hearing.ran, weights)
                hearing.in_context(engine, next(engine.solve(first))[1].joint.marginals)
        return classifiers, evidence(), heard

    def classifiers(self, used: Bools) -> list[Classifier]:
        families: dict[tuple[ClassifierKind, tuple[str, ...]], list[Test]] = defaultdict(list)
        for test in self._tests:
            families[test.classifier, tuple(sorted(set(test.processes)))].append(test)
        made: list[Classifier] = []
        for (kind, processes), tests in families.items():
            family = _Family([self._examples.measured[name] for name in processes], used)
            targets = {
                t.name: found for t in tests if (found := family.targets(self.classes[t.name]))
            }
            if not isinstance(kind, Perceptron):
                made += self._gaussians(
                    kind, processes, family, [t for t in tests if t.name in targets], targets
                )
            elif targets:
                made.append(self._perceptron(kind, processes, family, targets))
        return made

    def _gaussians(
        self,
        kind: ClassifierKind,
        processes: tuple[str, ...],
        family: _Family,
        tests: list[Test],
        targets: Mapping[str, tuple[Ints, Ints]],
    ) -> Iterator[Classifier]:
        def one(test: Test) -> Classifier:
            seen, classes = targets[test.name]
            truth, planes = self._examples.truth, self._engine.network.context_of(test)
            members = classes if isinstance(kind, Gaussian) else truth[test.site]
            contexts = [truth[plane.name] for plane in planes]

            def fit() -> Arrays:
                values, rows = family.rows(classes >= 0)
                keys = mixture_keys(classes[rows], members[rows], family.copies)
                if not planes:
                    return fit_gaussians(values, classes[rows], keys, family.copies)
                from sylkdsl.classifier.tying import fit_tied  # it takes numba

                around = np.column_stack(contexts)[rows]
                return fit_tied(values, classes[rows], keys, planes, around, family.copies)

            ranks = np.unique(members, return_inverse=True)[1]
            questions = [(plane.size, repr(plane.refinements)) for plane in planes]
            key = kind, family.key, classes, ranks, contexts, questions
            arrays = self._workshop.keep(key, fit)
            return Classifier(processes, arrays, {test.name: Head(0, tuple(seen.tolist()))})

        return in_parallel(one, tests)

    def _perceptron(
        self,
        kind: Perceptron,
        processes: tuple[str, ...],
        family: _Family,
        targets: Mapping[str, tuple[Ints, Ints]],
    ) -> Classifier:
        hidden = kind.hidden_units
        classes = np.column_stack([each for _, each in targets.values()])

        def fit() -> Arrays:
            values, rows = family.rows(classes.max(axis=1) >= 0)
            steps = recipe_for(hidden, len(values)).steps
            with self._workshop.progress(f"Training tests{self._title}", steps) as step:
                return fit_perceptron(values, classes[rows], family.widths, hidden, step)

        heads, first = {}, 0
        for name, (seen, _) in targets.items():
            heads[name] = Head(first, tuple(seen.tolist()))
            first += len(seen)
        return Classifier(processes, self._workshop.keep((kind, family.key, classes), fit), heads)


class _Family:
    """The measurements that some tests share."""

    def __init__(self, measured: list[Measured], used: Bools) -> None:
        self._measured = measured
        self.key = [(each.key, each.widths) for each in measured]
        self.widths = [width for each in measured for width in each.widths]
        self.copies = len(measured[0].values)
        self._whole: Bools = used & np.all(
            [np.isfinite(m.values).all(axis=2) for m in measured], axis=0
        )

    def targets(self, classes: Ints) -> tuple[Ints, Ints] | None:
        """The classes with enough examples, and each syllable's place among them, or -1."""
        classes = np.where(self._whole[0], classes, -1)
        seen = np.flatnonzero(np.bincount(classes[classes >= 0]) >= MIN_EXAMPLES)
        places = np.where(np.isin(classes, seen), np.searchsorted(seen, classes), -1)
        return (seen, places) if len(seen) > 1 else None

    def rows(self, wanted: Bools) -> tuple[Track, NDArray[np.intp]]:
        """Every whole copy of some syllables, and which syllable each row is."""
        copies, syllables = np.nonzero(self._whole & wanted)
        parts = [each.values[copies, syllables] for each in self._measured]
        return np.concatenate(parts, axis=1, dtype=np.float32), syllables


def _skill(evidence: Evidence, test: str, classes: Ints) -> float:
    """At its best power, how much of the prior's log loss the test takes away."""
    rows = np.flatnonzero((classes >= 0) & evidence.ran[evidence.layout.numbers[test]])
    priors = evidence.layout.priors[evidence.layout.rows[test]]
    ratios = evidence.masses[evidence.layout.rows[test]][:, rows] / priors

    def loss(power: float) -> float:
        masses: Floats = priors * ratios**power
        return float(
            -np.log(masses[classes[rows], np.arange(len(rows))] / masses.sum(axis=0)).sum()
        )

    return 1 - min(map(loss, (0, 0.25, 0.5, 0.75, 1))) / loss(0) if len(rows) else 0.0
