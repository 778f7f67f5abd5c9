"""A trained model. There are two kinds: one of recordings, and one of a table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal, override

from attrs import frozen

from sylkdsl.acoustics.excerpt import MeasurementSetup
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.ensemble import Confusions, Ensemble
from sylkdsl.classifier.limits import Limits
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.spec.network import Network
from sylkdsl.spec.spec import RuntimeSpec, SpecText

Given = Literal["segments", "nuclei", "audio"]
"""The starting point: what the labels supply. docs/training.md describes each."""
TRAINED_GIVENS = ("segments", "nuclei")
"""The starting points that have tests of their own."""


def trained_given(given: Given) -> str:
    """The starting point whose tests serve this one. From bare audio, nuclei are detected first."""
    return "segments" if given == "segments" else "nuclei"


@frozen(eq=False, kw_only=True)
class Model(ABC):
    """All that classifying needs, as data. Every model is a `SpeechModel` or a `TableModel`."""

    texts: tuple[SpecText, ...]
    """The spec's files, the main one first, for `diff` and `suggest`."""
    spec: RuntimeSpec
    """The spec as it was compiled for training, with counted priors. It is not compiled again."""
    syllables: int
    """How many syllables the training data had."""
    speakers: int
    """How many speakers the training data had."""
    narrowest: Mapping[str, Track]
    """For each measurement that is normalised by speaker, a narrow speaker's standard deviation."""
    limits: Mapping[str, Limits]
    """For each measurement that has a unit. Both are keyed as `RuntimeSpec.measurements` is."""

    @property
    def network(self) -> Network:
        """The spec's network, with the priors that were counted in training."""
        return self.spec.network

    @property
    @abstractmethod
    def trained_tests(self) -> frozenset[str]:
        """The names of the tests that learned something."""

    @property
    @abstractmethod
    def confusions(self) -> Confusions:
        """For each plane, the commonest mistakes on held-out data: member, answer and count."""

    @abstractmethod
    def ensemble_for(self, given: Given) -> Ensemble:
        """The trained tests to use from this starting point."""


@frozen(eq=False, kw_only=True)
class TableModel(Model):
    """A model whose tests read the columns of a table. The starting point makes no difference."""

    ensemble: Ensemble

    @property
    @override
    def trained_tests(self) -> frozenset[str]:
        return frozenset(self.ensemble.tests)

    @property
    @override
    def confusions(self) -> Confusions:
        return self.ensemble.confusions

    @override
    def ensemble_for(self, given: Given) -> Ensemble:
        return self.ensemble


@frozen(eq=False, kw_only=True)
class SpeechModel(Model):
    """A model whose tests measure recordings."""

    ensembles: Mapping[str, Ensemble]
    """For each of `TRAINED_GIVENS`. Cross-validation trains only the one that it needs."""
    measurement_setup: MeasurementSetup
    """The front end and the encoders by which the training data was measured."""
    first_pass: Layers
    """The network that scores each frame; see `first_pass.py`."""
    nucleus: str
    """The plane whose middle is a syllable's nucleus."""
    rate: int
    """The lowest sampling rate that it was trained on, in hertz."""

    @property
    @override
    def trained_tests(self) -> frozenset[str]:
        return frozenset(test for ensemble in self.ensembles.values() for test in ensemble.tests)

    @property
    @override
    def confusions(self) -> Confusions:
        first_ensemble = next(iter(self.ensembles.values()))
        return first_ensemble.confusions

    @override
    def ensemble_for(self, given: Given) -> Ensemble:
        return self.ensembles[trained_given(given)]
