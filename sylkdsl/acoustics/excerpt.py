"""A stretch of sound, whose tracks are computed only when a measurement needs them."""

from collections.abc import Callable, Hashable, Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sylkdsl.acoustics import encoders, spectra
from sylkdsl.acoustics.encoders import Checkpoint
from sylkdsl.acoustics.formants import formants
from sylkdsl.acoustics.front_end import FRAME_RATE, RATE, FrontEnd
from sylkdsl.acoustics.pitch import pitch
from sylkdsl.acoustics.spectra import Track
from sylkdsl.spec.processes import Encoder, Measurement, Window
from sylkdsl.support.errors import SylkError

Floats = NDArray[np.float64]
Keep = Callable[[Hashable, Callable[[], Track]], Track]
"""Gives the track stored under a key, or computes and stores it."""

PLUGINS = "sylkdsl.processes"


class Placement(NamedTuple):
    """Where some syllables are in an excerpt, in frames."""

    spans: Mapping[str, Floats]
    """For each plane and unit: syllables × (start, end)."""
    gaps: Floats
    """Syllables × (to the nucleus before, to the nucleus after)."""

    def only(self, rows: NDArray[Any]) -> Placement:
        return Placement({part: spans[rows] for part, spans in self.spans.items()}, self.gaps[rows])


class Instruments(NamedTuple):
    """All that measuring depends on, besides the sound."""

    front_end: FrontEnd
    checkpoints: Mapping[str, Checkpoint]
    """For the name of each encoder."""

    def encoder_key(self, encoder: Encoder | None) -> Hashable:
        """Changes whenever the encoder's output could."""
        return encoder and encoders.cache_key(encoder, self.checkpoints[encoder.name])


class Excerpt:
    def __init__(
        self,
        read: Callable[[], Track],
        keep: Keep,
        instruments: Instruments,
        listen: Callable[[Excerpt], tuple[Track, Track]] | None = None,
        warp: float = 0.0,
    ) -> None:
        """`listen` is the first pass. `warp` makes the mel spectrum that of another speaker."""
        self.samples = read
        self._keep = keep
        self._instruments = instruments
        self.front_end = instruments.front_end
        self._listen = listen
        self._warp = warp
        self._made: dict[object, Any] = {}

    def _once(self, key: object, make: Callable[[], Any]) -> Any:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def _signal_track(
        self, compute: Callable[..., Track], *arguments: Any, **options: Any
    ) -> Track:
        key = compute.__name__, arguments, tuple(options.items())
        track: Track = self._once(
            key, lambda: self._keep(key, lambda: compute(self.samples(), *arguments, **options))
        )
        return track

    def mel(self) -> Track:
        mel = self._signal_track(spectra.log_mel, self.front_end.spectrum)
        return mel @ spectra.vtlp_matrix(self._warp, mel.shape[1]) if self._warp else mel

    def encoded(self, encoder: Encoder) -> Track:
        """At the encoder's own rate."""
        checkpoint = self._instruments.checkpoints[encoder.name]

        def encode() -> Track:
            return encoders.encode(self.samples(), encoder, checkpoint, self.front_end)

        key = self._instruments.encoder_key(encoder), self.front_end
        track: Track = self._once(encoder, lambda: self._keep(key, encode))
        return track

    def heard(self) -> tuple[Track, Track]:
        """The first pass's chance of each phone, and of each third of a nucleus."""
        listen = self._listen
        assert listen
        found: tuple[Track, Track] = self._once("heard", lambda: listen(self))
        return found

    def track(self, measurement: Measurement) -> Track:
        if measurement.encoder:
            return self.encoded(measurement.encoder).repeat(encoders.STRIDE, axis=0)
        numbers, options = [int(each) for each in measurement.arguments], dict(measurement.options)
        front_end = self.front_end
        match measurement.function:
            case "mfcc":
                return self.mel() @ spectra.dct_matrix(front_end.spectrum.mel_bands, numbers[0])
            case "bands":
                return self._signal_track(spectra.band_energies, front_end.spectrum, tuple(numbers))
            case "moments":
                return self._signal_track(spectra.moments, front_end.spectrum)
            case "formants":
                return self._signal_track(formants, front_end.formants, **options)[:, : numbers[0]]
            case "pitch":
                return self._signal_track(pitch, front_end.pitch, **options)
            case "voicing":
                return np.isfinite(self._signal_track(pitch, front_end.pitch, **options)).astype(
                    np.float32
                )
        # The square root spreads out the small chances, which say most about confusions.
        return np.sqrt(self.heard()[0])

    def measure(self, measurement: Measurement, placement: Placement) -> Track:
        """A row for each syllable, with NaN for a value that is not there."""
        if measurement.window is None:
            gaps = np.clip(placement.gaps, 1, self.front_end.first_pass.furthest_neighbour)
            return np.log(gaps / FRAME_RATE, dtype=np.float32)
        start, end = _bounds(measurement.window, placement)
        if measurement.function == "duration":
            return np.log((end - start + 1) / FRAME_RATE, dtype=np.float32)[:, None]
        if measurement.function == "plugin":
            return logged(self._plugin_values(measurement, start, end), measurement)
        key = measurement.function, measurement.arguments, measurement.options, measurement.log
        sums = self._once(key, lambda: _Sums(logged(self.track(measurement), measurement)))
        points = self.front_end.curve_points
        means: Track = sums.means(start, end, points if measurement.curve else measurement.parts)
        if measurement.curve:
            means = spectra.dct_matrix(points, measurement.curve).T @ means
        return means.reshape(len(start), means.shape[1] * means.shape[2])

    def _plugin_values(self, measurement: Measurement, start: Floats, end: Floats) -> Track:
        name, samples = str(measurement.arguments[0]), self.samples()
        function = _plugin(name)
        cuts = (np.column_stack([start, end]).clip(0) * RATE / FRAME_RATE).astype(int)
        try:
            rows = [
                function(samples[a:b].copy(), RATE, **dict(measurement.options)) for a, b in cuts
            ]
            return np.array(rows, np.float32).reshape(len(rows), -1)
        except Exception as error:
            raise SylkError(f"the plugin `{name}` failed: {error!r}") from error


def logged(values: Track, measurement: Measurement) -> Track:
    """What has no logarithm, such as the 0 that some tables hold for no value, is missing."""
    return np.log(np.where(values > 0, values, np.nan)) if measurement.log else values


@cache
def _plugin(name: str) -> Any:
    for found in entry_points(group=PLUGINS, name=name):
        return found.load()
    raise SylkError(f"no installed package has the entry point `{name}` in the group `{PLUGINS}`")


def _bounds(window: Window, placement: Placement) -> tuple[Floats, Floats]:
    start, end = placement.spans[window.part].T
    reach, middle = window.seconds * FRAME_RATE, (start + end) / 2
    return {
        "over": (start, end),
        "before": (start - reach, start),
        "after": (end, end + reach),
        "around": (middle - reach, middle + reach),
    }[window.edge]


class _Sums:
    """Running sums of a track, from which the mean over any stretch is one subtraction."""

    def __init__(self, track: Track) -> None:
        known = np.isfinite(track)
        self._values = _running(np.where(known, track, 0))
        self._counts = None if known.all() else _running(known)

    def means(self, start: Floats, end: Floats, parts: int) -> Track:
        """Syllables × parts × columns. An empty part takes the frame that it stands in."""
        edges = start[:, None] + (end - start)[:, None] * np.linspace(0, 1, parts + 1)
        last = len(self._values) - 1
        lows = np.clip(edges[:, :-1], 0, last - 0.01)
        highs = np.clip(edges[:, 1:], lows + 0.01, last)
        totals = _at(self._values, highs) - _at(self._values, lows)
        if self._counts is None:
            return (totals / (highs - lows)[..., None]).astype(np.float32)
        counts = _at(self._counts, highs) - _at(self._counts, lows)
        return (totals / np.where(counts > 1e-6, counts, np.nan)).astype(np.float32)


def _running(track: NDArray[Any]) -> Floats:
    sums = np.zeros((len(track) + 1, track.shape[1]))
    np.cumsum(track, axis=0, dtype=float, out=sums[1:])
    return sums


def _at(sums: Floats, times: Floats) -> Floats:
    whole = np.minimum(times.astype(int), len(sums) - 2)
    below = sums[whole]
    found: Floats = below + (sums[whole + 1] - below) * (times - whole)[..., None]
    return found
