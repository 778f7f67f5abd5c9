"""The means of a track over many spans at once, each by one subtraction of cumulative sums.

A span may start or end inside a frame, which then counts in proportion. NaN is left out.

>>> sums = RunningSums(np.array([[1], [3], [np.nan], [7]], np.float32))
>>> sums.means(start=np.array([0.0]), end=np.array([4.0]), parts=2).tolist()
[[[2.0], [7.0]]]
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sylkdsl.acoustics.spectra import Track
from sylkdsl.support.arrays import Floats

_MIN_SPAN_FRAMES = 0.01
"""An empty span is widened to this arbitrary small width, so that it takes its frame's value."""
_MIN_KNOWN_FRAMES = 1e-6
"""A smaller count of known frames is only rounding error, and the mean is missing."""


class RunningSums:
    """The cumulative sums of a track of frames × columns."""

    def __init__(self, track: Track) -> None:
        known = np.isfinite(track)
        self._values = _cumulative(np.where(known, track, 0))
        self._counts = None if known.all() else _cumulative(known)

    def means(self, start: Floats, end: Floats, parts: int) -> Track:
        """Spans × parts × columns: the mean over each equal part of each span, given in frames.

        Spans are clipped to the track. A part that holds no known value gives NaN.
        """
        edges = start[:, None] + (end - start)[:, None] * np.linspace(0, 1, parts + 1)
        frame_count = len(self._values) - 1
        lows = np.clip(edges[:, :-1], 0, frame_count - _MIN_SPAN_FRAMES)
        highs = np.clip(edges[:, 1:], lows + _MIN_SPAN_FRAMES, frame_count)
        totals = _interpolated(self._values, highs) - _interpolated(self._values, lows)
        if self._counts is None:
            return (totals / (highs - lows)[..., None]).astype(np.float32)
        counts = _interpolated(self._counts, highs) - _interpolated(self._counts, lows)
        return (totals / np.where(counts > _MIN_KNOWN_FRAMES, counts, np.nan)).astype(np.float32)


def _cumulative(track: NDArray[Any]) -> Floats:
    """(Frames + 1) × columns, in which row n is the sum of the first n frames."""
    sums = np.zeros((len(track) + 1, track.shape[1]))
    np.cumsum(track, axis=0, dtype=float, out=sums[1:])
    return sums


def _interpolated(sums: Floats, times: Floats) -> Floats:
    """The sums up to times that need not be whole frames, with a last axis for the columns."""
    whole = np.minimum(times.astype(int), len(sums) - 2)
    below = sums[whole]
    fraction = (times - whole)[..., None]
    interpolated: Floats = below + (sums[whole + 1] - below) * fraction
    return interpolated
