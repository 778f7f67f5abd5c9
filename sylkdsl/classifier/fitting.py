"""Fitting the classifier that each test asks for, on some of the examples."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.ensemble import Head, TrainedClassifier
from sylkdsl.classifier.examples import Examples, Measured, TrainingContext
from sylkdsl.classifier.gaussians import Gaussians, TiedGaussians, fit_gaussians, mixture_keys
from sylkdsl.classifier.perceptron_classifier import (
    FittedPerceptron,
    fit_perceptron,
    hyperparameters_for,
)
from sylkdsl.spec.classifiers import ClassifierKind, Gaussian, Perceptron
from sylkdsl.spec.network import Network, Test
from sylkdsl.support.arrays import Arrays, Bools, Ints, labels_of
from sylkdsl.support.parallel import in_parallel
lazy from sylkdsl.classifier.tying import fit_tied

MIN_EXAMPLES = 3
"""A class with fewer keeps its prior. A test needs two classes with this many. A judgement."""


def original_tests(tests: Mapping[str, Test]) -> dict[str, str]:
    """For each test with a process, the name of the first that is the same test under any name."""
    first_names: dict[object, str] = {}
    originals = {}
    for name, test in tests.items():
        if test.processes:
            classes = frozenset(arc.members for arc in test.classes)
            identity = (test.site, classes, frozenset(test.processes), test.classifier)
            originals[name] = first_names.setdefault(identity, name)
    return originals


class _Targets(NamedTuple):
    """What one test is to learn."""

    test: Test
    classes: tuple[int, ...]
    """The test's classes that have enough examples."""
    labels: Ints
    """Each syllable's place among those classes, or -1."""


class _SharedInputs:
    """The values of the processes that some tests share, on the syllables that may be used."""

    def __init__(self, processes: tuple[str, ...], examples: Examples, used: Bools) -> None:
        self.processes = processes
        self._measured: list[Measured] = [examples.measured[name] for name in processes]
        self.key = [(measured.key, measured.widths) for measured in self._measured]
        self.widths = [width for measured in self._measured for width in measured.widths]
        self.copies = len(self._measured[0].values)
        is_finite = [np.isfinite(measured.values).all(axis=2) for measured in self._measured]
        self._is_usable: Bools = used & np.all(is_finite, axis=0)
        """Copies × syllables."""

    def targets(self, test: Test, true_classes: Ints) -> _Targets | None:
        """None if fewer than two of the test's classes have enough usable examples."""
        usable = np.where(self._is_usable[0], true_classes, -1)
        classes = np.flatnonzero(np.bincount(usable[usable >= 0]) >= MIN_EXAMPLES)
        if len(classes) < 2:
            return None
        labels = np.where(np.isin(usable, classes), np.searchsorted(classes, usable), -1)
        return _Targets(test, tuple(classes.tolist()), labels)

    def rows(self, wanted: Bools) -> tuple[Track, Ints]:
        """A row for every usable copy of the wanted syllables, and which syllable each row is."""
        copies, syllables = np.nonzero(self._is_usable & wanted)
        parts = [measured.values[copies, syllables] for measured in self._measured]
        return np.concatenate(parts, axis=1, dtype=np.float32), syllables


class ClassifierFitter:
    """Fits classifiers for the tests whose processes were measured, through the context's cache.

    `title` ends the title of a progress bar, as in " given nuclei".
    """

    def __init__(
        self, network: Network, examples: Examples, context: TrainingContext, title: str = ""
    ) -> None:
        self._network = network
        self._examples = examples
        self._context = context
        self._title = title
        names = sorted(set(original_tests(network.tests).values()))
        tests = [network.tests[name] for name in names]
        # By what they ask and not by name, so that renaming a test changes nothing that is learned.
        tests.sort(key=lambda test: (test.site, sorted(arc.members for arc in test.classes)))
        self._tests = [test for test in tests if examples.measured.keys() >= set(test.processes)]
        self.true_classes = {test.name: self._true_classes(test) for test in self._tests}
        """For each test, each syllable's class, or -1 if it is in none."""

    def _true_classes(self, test: Test) -> Ints:
        site = self._network.sites[test.site]
        class_of_item = labels_of([arc.members for arc in test.classes], site.size)
        # An unknown item, -1, takes the entry that is appended.
        classes: Ints = np.append(class_of_item, -1)[self._examples.truth[test.site]]
        return classes

    def fit(self, used: Bools) -> list[TrainedClassifier]:
        """Fits to the syllables that are marked. A test with too few examples is left out."""
        groups: dict[tuple[ClassifierKind, tuple[str, ...]], list[Test]] = defaultdict(list)
        for test in self._tests:
            processes = tuple(sorted(set(test.processes)))
            groups[test.classifier, processes].append(test)

        classifiers: list[TrainedClassifier] = []
        for (kind, processes), tests in groups.items():
            inputs = _SharedInputs(processes, self._examples, used)
            candidates = [inputs.targets(test, self.true_classes[test.name]) for test in tests]
            learnable = [targets for targets in candidates if targets is not None]
            if not learnable:
                continue
            if isinstance(kind, Perceptron):
                classifiers.append(self._fit_perceptron(kind, inputs, learnable))
            else:
                classifiers += in_parallel(partial(self._fit_gaussians, inputs), learnable)
        return classifiers

    def _fit_gaussians(self, inputs: _SharedInputs, targets: _Targets) -> TrainedClassifier:
        test, classes, labels = targets
        truth = self._examples.truth
        planes = self._network.context_of(test)
        contexts = [truth[plane.name] for plane in planes]
        # If each class counts as one member, it gets one Gaussian.
        members = labels if isinstance(test.classifier, Gaussian) else truth[test.site]

        def fit() -> Arrays:
            values, rows = inputs.rows(labels >= 0)
            keys = mixture_keys(labels[rows], members[rows], inputs.copies)
            if not planes:
                return fit_gaussians(values, labels[rows], keys, inputs.copies).to_arrays()
            row_contexts = np.column_stack(contexts)[rows]
            tied = fit_tied(values, labels[rows], keys, planes, row_contexts, inputs.copies)
            return tied.to_arrays()

        _, member_ranks = np.unique(members, return_inverse=True)
        questions = [(plane.size, repr(plane.refinements)) for plane in planes]
        key = (test.classifier, inputs.key, labels, member_ranks, contexts, questions)
        arrays = self._context.keep(key, fit)
        fitted = TiedGaussians.from_arrays(arrays) if planes else Gaussians.from_arrays(arrays)
        return TrainedClassifier(inputs.processes, fitted, {test.name: Head(0, classes)})

    def _fit_perceptron(
        self, kind: Perceptron, inputs: _SharedInputs, all_targets: list[_Targets]
    ) -> TrainedClassifier:
        labels = np.column_stack([targets.labels for targets in all_targets])

        def fit() -> Arrays:
            values, rows = inputs.rows(labels.max(axis=1) >= 0)
            steps = hyperparameters_for(kind.hidden_units, len(values)).steps
            with self._context.progress(f"Training tests{self._title}", steps) as step:
                fitted = fit_perceptron(
                    values, labels[rows], inputs.widths, kind.hidden_units, step
                )
            return fitted.to_arrays()

        heads = {}
        first_output = 0
        for targets in all_targets:
            heads[targets.test.name] = Head(first_output, targets.classes)
            first_output += len(targets.classes)
        arrays = self._context.keep((kind, inputs.key, labels), fit)
        return TrainedClassifier(inputs.processes, FittedPerceptron.from_arrays(arrays), heads)
