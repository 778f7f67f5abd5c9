"""The page that `sylk explain` writes."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from sylkdsl.acoustics.audio import flac
from sylkdsl.acoustics.front_end import RATE
from sylkdsl.acoustics.spectra import Track, frames
from sylkdsl.classifier.explain import Division, Explanation, divisions
from sylkdsl.classifier.results import part_times
from sylkdsl.views.pages import render

_PIXELS_A_SECOND = 400
_WINDOW = np.hanning(128)
"""8 ms: a wide-band spectrogram, in which formants show."""
_DECIBELS = 55
_COLOURS = 5
_MIN_DRAWN = 0.01


class Piece(NamedTuple):
    name: str
    share: float
    colour: int


def explanation_page(explanation: Explanation) -> str:
    syllables, samples = explanation.syllables, explanation.samples
    return render(
        "explanation.html",
        **explanation._asdict(),
        sound=None if samples is None else flac(samples),
        spectrogram=None if samples is None else _spectrogram(samples),
        times=part_times(syllables, explanation.end) if samples is not None else [],
        scale=_PIXELS_A_SECOND,
        divisions=divisions,
        pieces=_pieces,
    )


def _spectrogram(samples: Track) -> bytes:
    tilted = np.append(samples[:1], samples[1:] - 0.97 * samples[:-1])
    # Frames come a hundred to a "second", so a lower rate gives one for each pixel.
    cut = frames(tilted, len(_WINDOW), RATE * 100 / _PIXELS_A_SECOND)
    levels = 20 * np.log10(np.abs(np.fft.rfft(cut * _WINDOW, 384)) + 1e-7)
    paleness = (max(np.percentile(levels, 99.8), -60) - levels) / _DECIBELS
    picture = io.BytesIO()
    Image.fromarray((paleness.clip(0, 1).T[::-1] * 255).astype(np.uint8)).save(picture, "JPEG")
    return picture.getvalue()


def _pieces(division: Division, shares: list[float]) -> list[Piece]:
    """A division's arcs have one order and colour in every bar: the result's heaviest first."""
    order = sorted(range(len(shares)), key=lambda at: -division.shares[at])
    return [
        Piece(division.arcs[at], shares[at], min(rank, _COLOURS))
        for rank, at in enumerate(order)
        if shares[at] >= _MIN_DRAWN
    ]
