"""A trained model."""

from collections.abc import Mapping
from typing import Literal

from attrs import frozen

from sylkdsl.acoustics.excerpt import Instruments
from sylkdsl.acoustics.spectra import Track
from sylkdsl.learning.limits import Limits
from sylkdsl.learning.panel import Panel
from sylkdsl.learning.perceptron import Layers
from sylkdsl.model.network import Network
from sylkdsl.model.spec import RuntimeSpec, SpecText

Given = Literal["segments", "nuclei", "audio"]
TABLE = "table"


@frozen(eq=False, kw_only=True)
class Model:
    """All that classifying needs, as data. None of it is compiled again."""

    texts: tuple[SpecText, ...]
    """The spec's files, the main one first, for `diff` and `suggest`."""
    spec: RuntimeSpec
    """As it was compiled for training, with counted priors."""
    panels: Mapping[str, Panel]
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
