"""What a test measures."""

from typing import Literal, NamedTuple

from attrs import frozen

Edge = Literal["over", "before", "after", "around"]


@frozen
class Window:
    """A part of the syllable, or some seconds before it, after it or on each side of its middle."""

    edge: Edge
    part: str
    seconds: float = 0.0


class Encoder(NamedTuple):
    name: str
    """A folder, or a model on Hugging Face."""
    layer: int


@frozen
class Measurement:
    """One call in a process, such as `mfcc(13, over: onset, parts: 3)`."""

    function: str
    arguments: tuple[float | str, ...] = ()
    options: tuple[tuple[str, float | str], ...] = ()
    window: Window | None = None
    parts: int = 1
    """The window is divided into this many, and each gives its mean."""
    curve: int = 0
    """Or the trajectory through the window is given as this many cosine coefficients."""
    log: bool = False
    by_speaker: Literal["", "centred", "normalised"] = ""

    @property
    def is_column(self) -> bool:
        return self.function == "column"

    @property
    def encoder(self) -> Encoder | None:
        if self.function != "encoder":
            return None
        return Encoder(str(self.arguments[0]), int(dict(self.options)["layer"]))
