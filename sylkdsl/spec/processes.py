"""What a test measures. A *process* is a named list of measurements of a syllable.

    process spectrum = mfcc(13, over: onset, parts: 3), duration(onset)

To add a kind of measurement:

1. The grammar needs no change. Its `process` rule (grammar/sylk.lark) takes any call, and the
   parser makes a `tree.Call` of it.
2. Add a `Signature` here. Put it in `TRACKS` if the measurement has a value at every frame, and
   otherwise in `SIGNATURES`. Put any rule that a signature cannot state in
   `Measurement.is_well_formed`, which also guards the measurements in a model file.
3. `compiler/network/processes.py` then checks calls against the signature and makes a
   `Measurement` of each. It needs no change.
4. For a track, write a function from samples to frames × columns, like `spectra.moments`. In
   `acoustics/excerpt.py`, add a case to `Excerpt.track` that calls it through `_signal_track`.
   Any other measurement gets its case under `Excerpt.measure`.
5. Try it with `sylk train my.sylk sylkdsl/demo/synthetic -o my.model`.
6. Describe it under "Processes" in docs/language.md.
"""

from typing import Literal, NamedTuple

from attrs import frozen

type Edge = Literal["over", "before", "after", "around"]
type Range = tuple[float, float]
"""The lowest and the highest value, both included."""


class Signature(NamedTuple):
    """The arguments that one kind of measurement takes."""

    example: str
    """A correct call, which is shown when a call is wrong."""
    min_arguments: int = 0
    max_arguments: int = 0
    """These two count the arguments that have no name, apart from a window."""
    argument_range: Range | None = None
    """The range of those arguments if they are whole numbers, or None if they are text."""
    options: frozendict[str, Range] | None = frozendict()
    """The named arguments, which are whole numbers. None allows any name and any value."""
    window: Literal["over", "unnamed"] | None = "over"
    """Whether the window is written as `over: peak`, as an argument without a name, or not."""
    allows_log: bool = False
    """Whether the values can be taken to be above zero, so that `log(...)` applies."""


# The limits in this module only refuse senseless calls. They are judgements, not measured.
# Frequencies are in Hz.
_PITCH_OPTIONS = frozendict[str, Range](floor=(30, 500), ceiling=(100, 2000))

TRACKS = frozendict(
    mfcc=Signature(
        "mfcc(13, over: onset, parts: 3)", min_arguments=1, max_arguments=1, argument_range=(1, 32)
    ),
    bands=Signature(
        "bands(0, 500, 2000, 8000, over: coda)",
        min_arguments=2,
        max_arguments=65,
        argument_range=(0, 8000),
    ),
    moments=Signature("moments(over: onset)"),
    formants=Signature(
        "formants(3, over: peak, curve: 3)",
        min_arguments=1,
        max_arguments=1,
        argument_range=(1, 4),
        options=frozendict(ceiling=(3000, 8000)),
        allows_log=True,
    ),
    pitch=Signature("pitch(over: peak, parts: 2)", options=_PITCH_OPTIONS, allows_log=True),
    voicing=Signature("voicing(over: before(peak, 50))", options=_PITCH_OPTIONS),
    posteriors=Signature("posteriors(over: coda, parts: 3)"),
    encoder=Signature(
        'encoder("a/name", layer: 7, over: peak)',
        min_arguments=1,
        max_arguments=1,
        options=frozendict(layer=(0, 99)),
    ),
)
"""The measurements that have a value at every frame, which `parts:` or `curve:` then pools."""

SIGNATURES = TRACKS | frozendict(
    duration=Signature("duration(peak)", window="unnamed"),
    spacing=Signature("spacing", window=None),
    column=Signature(
        'column("f1", "f2")', min_arguments=1, max_arguments=9_999, window=None, allows_log=True
    ),
    plugin=Signature(
        'plugin("jitter", over: peak)',
        min_arguments=1,
        max_arguments=1,
        options=None,
        allows_log=True,
    ),
)
"""Every kind of measurement, under the name by which a spec calls it."""

MAX_PARTS = 50
MAX_CURVE_COEFFICIENTS = 8
MAX_WINDOW_MS = 1000
POOLING = frozendict[str, Range](parts=(1, MAX_PARTS), curve=(1, MAX_CURVE_COEFFICIENTS))
"""The options that say how a track's frames are summarised. A call takes at most one."""


@frozen
class Window:
    """A part of the syllable, or some seconds before it, after it or on each side of its middle."""

    edge: Edge
    part: str
    seconds: float = 0.0


class Encoder(NamedTuple):
    """One layer of a pretrained speech encoder."""

    name: str
    """A folder, or a model on Hugging Face."""
    layer: int


@frozen
class Measurement:
    """One call in a process, such as `mfcc(13, over: onset, parts: 3)`."""

    function: str
    """A key of `SIGNATURES`."""
    arguments: tuple[float | str, ...] = ()
    options: tuple[tuple[str, float | str], ...] = ()
    """The named arguments, sorted by name, apart from the window and the pooling."""
    window: Window | None = None
    parts: int = 1
    """The window is divided into this many parts, and each gives its mean."""
    curve: int = 0
    """If above zero, the trajectory is given as this many cosine coefficients instead."""
    log: bool = False
    by_speaker: Literal["", "centred", "normalised"] = ""
    """How the values are adjusted to the speaker, if they are."""

    @property
    def is_well_formed(self) -> bool:
        """Whether its function exists, and takes these arguments, options and window."""
        signature = SIGNATURES.get(self.function)
        return (
            signature is not None
            and self._window_fits(signature)
            and self._arguments_fit(signature)
            and self._options_fit(signature)
            and 1 <= self.parts <= MAX_PARTS
            and 0 <= self.curve <= MAX_CURVE_COEFFICIENTS
        )

    def _window_fits(self, signature: Signature) -> bool:
        if self.window is None:
            return signature.window is None
        return signature.window is not None and 0 <= self.window.seconds * 1000 <= MAX_WINDOW_MS

    def _arguments_fit(self, signature: Signature) -> bool:
        if not signature.min_arguments <= len(self.arguments) <= signature.max_arguments:
            return False
        if not all(is_within(argument, signature.argument_range) for argument in self.arguments):
            return False
        if self.function == "bands":
            # The edges of the bands must rise.
            return list(self.arguments) == sorted(set(self.arguments))
        return True

    def _options_fit(self, signature: Signature) -> bool:
        ranges = signature.options
        if ranges is None:
            return True
        if self.function == "encoder" and "layer" not in dict(self.options):
            return False
        return all(key in ranges and is_within(value, ranges[key]) for key, value in self.options)

    @property
    def is_column(self) -> bool:
        """Whether its values are read from a table, and not measured from sound."""
        return self.function == "column"

    @property
    def encoder(self) -> Encoder | None:
        """The encoder that it reads, or None if it is another kind of measurement."""
        if self.function != "encoder":
            return None
        layer = dict(self.options)["layer"]
        return Encoder(str(self.arguments[0]), int(layer))


def is_within(value: float | str | None, limits: Range | None) -> bool:
    """Whether a value is a whole number within the limits. Without limits, it must be text."""
    if limits is None:
        return isinstance(value, str)
    low, high = limits
    return isinstance(value, float) and value.is_integer() and low <= value <= high
