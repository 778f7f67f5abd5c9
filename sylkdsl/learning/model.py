"""A trained model."""

from collections.abc import Mapping
from typing import Literal

from attrs import frozen

from sylkdsl.acoustics.spectra import Track
from sylkdsl.learning.panel import Panel
from sylkdsl.learning.perceptron import Layers
from sylkdsl.model.network import Network
from sylkdsl.model.spec import Spec, SpecText

Given = Literal["segments", "nuclei", "audio"]
TABLE = "table"


@frozen(eq=False)
class Model:
    texts: tuple[SpecText, ...]
    """The spec's files, the main one first."""
    spec: Spec
    network: Network
    """The spec's network, with counted priors."""
    panels: Mapping[str, Panel]
    """For `segments` and `nuclei`, or for a table."""
    first_pass: Layers
    nucleus: str
    """The plane whose middle is a syllable's nucleus."""
    syllables: int
    speakers: int
    rate: int
    """The lowest sampling rate that it was trained on."""
    narrowest: Mapping[str, Track]
    """For each measurement that is set against its speaker, the least spread of a usual one."""
