"""The page that `sylk explain` writes."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from sylkdsl.acoustics.audio import flac
from sylkdsl.acoustics.front_end import FRAME_RATE, RATE
from sylkdsl.acoustics.spectra import Track, frames
from sylkdsl.classifier.explain import Division, Explanation, divisions
from sylkdsl.classifier.results import part_times
from sylkdsl.views.pages import render

# These affect only how the page looks. Unless it says otherwise, each is a judgement, not measured.
_PIXELS_PER_SECOND = 400
_PRE_EMPHASIS = 0.97
"""The default of HTK and Kaldi."""
_WINDOW = np.hanning(128)
"""8 ms, for a wide-band spectrogram, in which formants show."""
_FFT_SIZE = 384
"""The window is padded to this, which makes the picture 193 pixels high."""
_MIN_MAGNITUDE = 1e-7
"""Keeps the logarithm of digital silence finite."""
_BLACK_PERCENTILE = 99.8
"""The level that is drawn black. It is under the maximum, so that a click does not set it."""
_MIN_BLACK_DB = -60
"""Keeps a silent recording pale."""
_DYNAMIC_RANGE_DB = 55
"""From black to white."""
_LAST_COLOUR = 5
"""The arcs from this rank on share one colour of the page's style sheet."""
_MIN_DRAWN_SHARE = 0.01


class BarSegment(NamedTuple):
    """One arc's part of a stacked bar."""

    name: str
    share: float
    """Of the bar's length, from 0 to 1."""
    colour: int


def explanation_page(explanation: Explanation) -> str:
    """Return a self-contained HTML page of each syllable's evidence, with a user's text escaped.

    If the explanation has samples, the page also holds the recording and its spectrogram.
    """
    samples = explanation.samples
    return render(
        "explanation.html",
        **explanation._asdict(),
        sound=None if samples is None else flac(samples),
        spectrogram=None if samples is None else _spectrogram(samples),
        times=[] if samples is None else part_times(explanation.syllables, explanation.end),
        scale=_PIXELS_PER_SECOND,
        divisions=divisions,
        bar_segments=_bar_segments,
    )


def _spectrogram(samples: Track) -> bytes:
    """Return a grey JPEG, with time running to the right and frequency upwards."""
    emphasised = np.append(samples[:1], samples[1:] - _PRE_EMPHASIS * samples[:-1])
    # `frames` steps by rate / FRAME_RATE samples, so this rate gives one frame for each pixel.
    nominal_rate = RATE * FRAME_RATE / _PIXELS_PER_SECOND
    windowed = frames(emphasised, len(_WINDOW), nominal_rate) * _WINDOW
    magnitudes = np.abs(np.fft.rfft(windowed, _FFT_SIZE))
    levels = 20 * np.log10(magnitudes + _MIN_MAGNITUDE)
    black = max(np.percentile(levels, _BLACK_PERCENTILE), _MIN_BLACK_DB)
    brightness = ((black - levels) / _DYNAMIC_RANGE_DB).clip(0, 1)
    pixels = (brightness.T[::-1] * 255).astype(np.uint8)
    picture = io.BytesIO()
    Image.fromarray(pixels).save(picture, "JPEG")
    return picture.getvalue()


def _bar_segments(division: Division, shares: list[float]) -> list[BarSegment]:
    """Order and colour the arcs by their mass in the final result, so that all bars agree."""
    order = sorted(range(len(shares)), key=lambda arc: -division.shares[arc])
    return [
        BarSegment(division.arcs[arc], shares[arc], colour=min(rank, _LAST_COLOUR))
        for rank, arc in enumerate(order)
        if shares[arc] >= _MIN_DRAWN_SHARE
    ]
