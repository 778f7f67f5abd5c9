"""What a test measures."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from attrs import frozen

Edge = Literal["over", "before", "after", "around"]
Range = tuple[float, float]


class Form(NamedTuple):
    example: str
    counts: range
    """How many arguments it takes without a name."""
    within: Range | None = None
    """Their range, if they are numbers."""
    options: Mapping[str, Range] | None = None


_NONE, _ONE = range(1), range(1, 2)
_PITCH_RANGE = {"floor": (30.0, 500.0), "ceiling": (100.0, 2000.0)}
TRACKS = {
    "mfcc": Form("mfcc(13, over: onset, parts: 3)", _ONE, (1, 32)),
    "bands": Form("bands(0, 500, 2000, 8000, over: coda)", range(2, 66), (0, 8000)),
    "moments": Form("moments(over: onset)", _NONE),
    "formants": Form("formants(3, over: peak, curve: 3)", _ONE, (1, 4), {"ceiling": (3000, 8000)}),
    "pitch": Form("pitch(over: peak, parts: 2)", _NONE, None, _PITCH_RANGE),
    "voicing": Form("voicing(over: before(peak, 50))", _NONE, None, _PITCH_RANGE),
    "posteriors": Form("posteriors(over: coda, parts: 3)", _NONE),
    "encoder": Form('encoder("a/name", layer: 7, over: peak)', _ONE, None, {"layer": (0, 99)}),
}
FORMS = TRACKS | {
    "duration": Form("duration(peak)", _ONE),
    "spacing": Form("spacing", _NONE),
    "column": Form('column("f1", "f2")', range(1, 10_000)),
    "plugin": Form('plugin("jitter", over: peak)', _ONE),
}
POOLING = {"parts": (1.0, 50.0), "curve": (1.0, 8.0)}
LONGEST_WINDOW_MS = 1000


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
    def is_well_formed(self) -> bool:
        """Whether its function exists, and takes these arguments."""
        if self.function not in FORMS:
            return False
        form = FORMS[self.function]
        has_window = self.function not in ("spacing", "column")
        count = len(self.arguments) + (self.function == "duration")
        if (self.window is not None) != has_window or count not in form.counts:
            return False
        if not all(is_within(argument, form.within) for argument in self.arguments):
            return False
        if self.function == "bands" and [*self.arguments] != sorted({*self.arguments}):
            return False
        if self.function == "encoder" and "layer" not in dict(self.options):
            return False
        ranges = form.options or {}
        return (
            1 <= self.parts <= POOLING["parts"][1]
            and 0 <= self.curve <= POOLING["curve"][1]
            and (self.window is None or 0 <= self.window.seconds * 1000 <= LONGEST_WINDOW_MS)
            and all(
                self.function == "plugin" or (key in ranges and is_within(value, ranges[key]))
                for key, value in self.options
            )
        )

    @property
    def is_column(self) -> bool:
        return self.function == "column"

    @property
    def encoder(self) -> Encoder | None:
        if self.function != "encoder":
            return None
        return Encoder(str(self.arguments[0]), int(dict(self.options)["layer"]))


def is_within(value: float | str | None, limits: Range | None) -> bool:
    """Whether it is a whole number within the limits, or without limits, text."""
    if limits is None:
        return isinstance(value, str)
    return isinstance(value, float) and value.is_integer() and limits[0] <= value <= limits[1]
