"""Taking a spec's measurements of syllables, from tracks that are computed when first needed."""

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
from sylkdsl.acoustics.running_sums import RunningSums
from sylkdsl.acoustics.spectra import Track
from sylkdsl.spec.processes import Encoder, Measurement, Window
from sylkdsl.support.arrays import Floats
from sylkdsl.support.errors import SylkError

type TrackCache = Callable[[Hashable, Callable[[], Track]], Track]
"""Gives the track stored under a key, or computes and stores it."""

PLUGINS = "sylkdsl.processes"
"""The group of entry points in which `plugin(...)` looks for a function."""


class Placement(NamedTuple):
    """Where some syllables are in an excerpt, in frames, which need not be whole."""

    spans: Mapping[str, Floats]
    """For each plane and unit: syllables × (start, end)."""
    gaps: Floats
    """Syllables × 2: the distances to the nucleus before and to the nucleus after."""

    def only(self, rows: NDArray[Any]) -> Placement:
        """The syllables that `rows` picks, as indices or as a mask."""
        spans = {part: edges[rows] for part, edges in self.spans.items()}
        return Placement(spans, self.gaps[rows])


class MeasurementSetup(NamedTuple):
    """All that measuring depends on, besides the sound."""

    front_end: FrontEnd
    checkpoints: Mapping[str, Checkpoint]
    """The weights of each encoder, by its name."""

    def encoder_key(self, encoder: Encoder | None) -> Hashable:
        """A cache key that changes whenever the encoder's output could. None for no encoder."""
        if encoder is None:
            return None
        return encoders.cache_key(encoder, self.checkpoints[encoder.name])


class Excerpt:
    """A stretch of sound and its tracks, each of which is computed at most once."""

    def __init__(
        self,
        read: Callable[[], Track],
        track_cache: TrackCache,
        measurement_setup: MeasurementSetup,
        first_pass: Callable[[Excerpt], tuple[Track, Track]] | None = None,
        warp: float = 0.0,
    ) -> None:
        """`read` gives the samples at 16 kHz, and is not called for a track in the cache.

        Only `frame_posteriors` needs `first_pass`. `warp` shifts the mel spectrum by that many
        bands, to imitate another speaker in training: see `spectra.vtlp_matrix`.
        """
        self.samples = read
        self.front_end = measurement_setup.front_end
        self._track_cache = track_cache
        self._setup = measurement_setup
        self._first_pass = first_pass
        self._warp = warp
        self._computed: dict[Hashable, Any] = {}

    def _once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """The value that this excerpt holds in memory under a key, computed if it has none."""
        if key not in self._computed:
            self._computed[key] = compute()
        value: T = self._computed[key]
        return value

    def _signal_track(
        self, function: Callable[..., Track], *arguments: Any, **options: Any
    ) -> Track:
        """`function(samples, ...)`, from memory or the cache if it is there."""

        def compute() -> Track:
            return function(self.samples(), *arguments, **options)

        key = (function.__name__, arguments, tuple(options.items()))
        return self._once(key, lambda: self._track_cache(key, compute))

    def mel(self) -> Track:
        """Frames × mel bands: the normalised log mel spectrum, with any warp applied."""
        mel = self._signal_track(spectra.log_mel, self.front_end.spectrum)
        if self._warp:
            return mel @ spectra.vtlp_matrix(self._warp, mel.shape[1])
        return mel

    def encoded(self, encoder: Encoder) -> Track:
        """An encoder's layer as frames × units, in half floats, with a frame for each 20 ms."""
        checkpoint = self._setup.checkpoints[encoder.name]

        def encode() -> Track:
            return encoders.encode(self.samples(), encoder, checkpoint, self.front_end)

        key = (self._setup.encoder_key(encoder), self.front_end)
        return self._once(encoder, lambda: self._track_cache(key, encode))

    def frame_posteriors(self) -> tuple[Track, Track]:
        """The first pass's posteriors in each frame: of each phone, and of a nucleus's thirds."""
        first_pass = self._first_pass
        assert first_pass
        return self._once("posteriors", lambda: first_pass(self))

    def track(self, measurement: Measurement) -> Track:
        """Frames × columns: the values that a measurement averages, with a frame for each 10 ms."""
        if measurement.encoder:
            return self.encoded(measurement.encoder).repeat(encoders.STRIDE, axis=0)
        numbers = [int(argument) for argument in measurement.arguments]
        options = dict(measurement.options)
        front_end = self.front_end
        match measurement.function:
            case "mfcc":
                return self.mel() @ spectra.dct_matrix(front_end.spectrum.mel_bands, numbers[0])
            case "bands":
                return self._signal_track(spectra.band_energies, front_end.spectrum, tuple(numbers))
            case "moments":
                return self._signal_track(spectra.moments, front_end.spectrum)
            case "formants":
                hertz = self._signal_track(formants, front_end.formants, **options)
                return hertz[:, : numbers[0]]
            case "pitch":
                return self._signal_track(pitch, front_end.pitch, **options)
            case "voicing":
                hertz = self._signal_track(pitch, front_end.pitch, **options)
                return np.isfinite(hertz).astype(np.float32)
            case "posteriors":
                phone_posteriors, _ = self.frame_posteriors()
                # The square root enlarges the small posteriors, which say most about confusions.
                return np.sqrt(phone_posteriors)
        raise NotImplementedError(f"`{measurement.function}` is in TRACKS, and has no case here")

    def measure(self, measurement: Measurement, placement: Placement) -> Track:
        """Syllables × values, with NaN for a value that is missing.

        Spacing and duration are in log seconds. A track is averaged over each part of the window,
        or reduced to the first DCT coefficients of its curve, and a row holds all the columns of
        one part or coefficient before those of the next. A plugin that fails raises SylkError.
        """
        if measurement.window is None:  # only `spacing` has none
            gaps = np.clip(placement.gaps, 1, self.front_end.first_pass.furthest_neighbour)
            return np.log(gaps / FRAME_RATE, dtype=np.float32)
        start, end = _window_bounds(measurement.window, placement)
        if measurement.function == "duration":
            # The added frame gives an empty part a finite logarithm.
            return np.log((end - start + 1) / FRAME_RATE, dtype=np.float32)[:, None]
        if measurement.function == "plugin":
            return apply_log(self._plugin_values(measurement, start, end), measurement)
        sums = self._running_sums(measurement)
        if measurement.curve:
            points = self.front_end.curve_points
            curves = sums.means(start, end, points)
            values = spectra.dct_matrix(points, measurement.curve).T @ curves
        else:
            values = sums.means(start, end, measurement.parts)
        syllables, parts, columns = values.shape
        return values.reshape(syllables, parts * columns)

    def _running_sums(self, measurement: Measurement) -> RunningSums:
        """Measurements that differ only in their windows share these."""
        key = (measurement.function, measurement.arguments, measurement.options, measurement.log)
        return self._once(key, lambda: RunningSums(apply_log(self.track(measurement), measurement)))

    def _plugin_values(self, measurement: Measurement, start: Floats, end: Floats) -> Track:
        """Call the plugin with a copy of the samples of each window, which is given in frames."""
        name = str(measurement.arguments[0])
        samples = self.samples()
        function = _plugin(name)
        options = dict(measurement.options)
        windows = np.column_stack([start, end]).clip(0)
        sample_ranges = (windows * RATE / FRAME_RATE).astype(int)
        try:
            rows = [
                function(samples[first:last].copy(), RATE, **options)
                for first, last in sample_ranges
            ]
            return np.array(rows, np.float32).reshape(len(rows), -1)
        except Exception as error:
            raise SylkError(f"the plugin `{name}` failed: {error!r}") from error


def apply_log(values: Track, measurement: Measurement) -> Track:
    """The natural logarithms of the values if the measurement asks for them, or else the values.

    A value that has no logarithm, such as the 0 that some tables hold for "none", becomes NaN.
    """
    if not measurement.log:
        return values
    return np.log(np.where(values > 0, values, np.nan))


@cache
def _plugin(name: str) -> Any:
    """The function that an installed package offers under this name."""
    offered = [*entry_points(group=PLUGINS, name=name)]
    if not offered:
        raise SylkError(
            f"no installed package has the entry point `{name}` in the group `{PLUGINS}`"
        )
    return offered[0].load()


def _window_bounds(window: Window, placement: Placement) -> tuple[Floats, Floats]:
    """The start and the end of a window in each syllable, in frames."""
    start, end = placement.spans[window.part].T
    reach = window.seconds * FRAME_RATE
    middle = (start + end) / 2
    bounds_by_edge = {
        "over": (start, end),
        "before": (start - reach, start),
        "after": (end, end + reach),
        "around": (middle - reach, middle + reach),
    }
    return bounds_by_edge[window.edge]
