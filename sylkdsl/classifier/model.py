"""A trained model."""

from collections.abc import Mapping
from typing import Literal

from attrs import frozen

from sylkdsl.acoustics.excerpt import Instruments
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.ensemble import Ensemble
from sylkdsl.classifier.limits import Limits
from sylkdsl.classifier.perceptron import Layers
from sylkdsl.spec.network import Network
from sylkdsl.spec.spec import RuntimeSpec, SpecText

Given = Literal["segments", "nuclei", "audio"]
TABLE = "table"


@frozen(eq=False, kw_only=True)
class Model:
    """All that classifying needs, as data. None of it is compiled again."""

    texts: tuple[SpecText, ...]
    """The spec's files, the main one first, for `diff` and `suggest`."""
    spec: RuntimeSpec
    """As it was compiled for training, with counted priors."""
    panels: Mapping[str, Ensemble]
    """For `segments` and `nuclei`, or for a table."""
    instruments: Instruments
    first_pass: Layers
    nucleus: str
    """The plane whose middle is a syllable's nucleus."""
    syllables: int
    speakers: int
    rate: int
    """The lowest sampling rate that it was trained on."""
    narrowest: Mapping[str, Track]
    """For each measurement that is set against its speaker, the least spread of a usual one."""
    limits: Mapping[str, Limits]
    """For each measurement that has a unit. Both are keyed as `RuntimeSpec.measurements` is."""

    @property
    def network(self) -> Network:
        return self.spec.network

    @property
    def trained_tests(self) -> frozenset[str]:
        """The names of the tests that learned something."""
        return frozenset(test for panel in self.panels.values() for test in panel.tests)

    @property
    def confusions(self) -> Mapping[str, list[tuple[str, str, int]]]:
        """For each plane, the commonest mistakes on held-out data: member, answer and count."""
        return next(iter(self.panels.values())).confusions
