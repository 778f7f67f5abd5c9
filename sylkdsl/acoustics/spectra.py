"""Tracks made from short-time spectra."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Track = NDArray[np.float32]

RATE = 16_000
FRAME_RATE = 100
MEL_BANDS = 32

_WINDOW = np.hamming(400).astype(np.float32)
_FFT_SIZE = 512
_HERTZ = np.fft.rfftfreq(_FFT_SIZE, 1 / RATE)
_FLOOR = 1e-9
_SPEECH_RANGE, _KEPT_RANGE = 6.0, 10.0
"""In natural log units below the loud frames: what counts as speech, and what is floored."""
_USUAL_SPREAD = 2.5
_PRIOR_FRAMES = 50


def frames(samples: Track, length: int, rate: float = RATE) -> Track:
    """One row for each 10 ms, centred on its middle, with silence beyond the ends."""
    count = max(1, int(np.ceil(len(samples) * FRAME_RATE / rate)))
    padded = np.pad(samples, (length // 2, length + int(rate) // FRAME_RATE))
    middles = ((np.arange(count) + 0.5) * rate / FRAME_RATE).astype(int)
    return np.asarray(sliding_window_view(padded, length)[middles])


def power(samples: Track, emphasis: float = 0.0) -> Track:
    tilted = samples.copy()
    tilted[1:] -= np.float32(emphasis) * samples[:-1]
    cut = frames(tilted, len(_WINDOW))
    windowed = np.zeros((len(cut), _FFT_SIZE), np.float32)
    np.multiply(cut, _WINDOW, out=windowed[:, : len(_WINDOW)])
    # With this scaling NumPy keeps the transform in single precision, which is twice as fast.
    spectrum = np.fft.rfft(windowed, norm="ortho")
    return np.asarray(spectrum.real**2 + spectrum.imag**2, np.float32)


@cache
def _mel_filters() -> Track:
    mels = 1127 * np.log1p(np.array([60, 7600, *_HERTZ]) / 700)
    centres, step = np.linspace(mels[0], mels[1], MEL_BANDS + 2, retstep=True)
    return np.asarray(np.maximum(0, 1 - abs(mels[2:, None] - centres[1:-1]) / step), np.float32)


def log_mel(samples: Track) -> Track:
    """Log mel energies, less the mean of the speech, so that level and channel drop out."""
    loudest = np.abs(samples).max(initial=0) or 1
    logs = np.log(power(samples / loudest, emphasis=0.97) @ _mel_filters() + np.float32(_FLOOR))
    levels = logs.mean(axis=1)
    loud = np.percentile(levels, 95)
    logs = np.maximum(logs, loud - _KEPT_RANGE)
    speech = logs[levels >= loud - _SPEECH_RANGE]
    # The mean of one word is that word, so a short recording is drawn towards a flat spectrum.
    mean = (speech.sum(axis=0) + _PRIOR_FRAMES * speech.mean()) / (len(speech) + _PRIOR_FRAMES)
    return np.asarray((logs - mean) / _USUAL_SPREAD, np.float32)


def cepstra_with_slopes(samples: Track) -> NDArray[np.float64]:
    """The usual 39 for a Gaussian HMM: 13 cepstra, and their regressions over 5 frames, twice."""
    tracks = [10 * log_mel(samples).astype(float) @ cosines(MEL_BANDS, 13)]
    for _ in range(2):
        around = sliding_window_view(np.pad(tracks[-1], ((2, 2), (0, 0)), "edge"), 5, axis=0)
        tracks.append(around @ (np.arange(-2, 3) / 10))
    return np.hstack(tracks)


def warping(bands: float) -> Track:
    """A matrix that moves a mel spectrum by some bands, as another length of vocal tract would."""
    at = np.arange(MEL_BANDS)
    shift = bands * np.minimum(1, np.minimum((at + 2) / 14, (MEL_BANDS - 1 - at) / 5))
    return np.maximum(0, 1 - abs(at[:, None] - np.clip(at + shift, 0, MEL_BANDS - 1))).astype(
        np.float32
    )


def cosines(length: int, count: int) -> Track:
    """The first columns of the orthonormal cosine transform."""
    basis = np.cos(np.pi * np.outer(np.arange(length) + 0.5, np.arange(count)) / length)
    return np.asarray(basis / np.linalg.norm(basis, axis=0), np.float32)


def band_energies(samples: Track, edges: Sequence[float]) -> Track:
    """Decibels between each pair of edges, relative to the recording's loud frames."""
    spectra = power(samples)
    inside = (_HERTZ[:, None] >= edges[:-1]) & (_HERTZ[:, None] < edges[1:])
    loud = np.maximum(np.percentile(spectra.sum(axis=1), 95), _FLOOR)
    return np.asarray(
        10 * np.log10(spectra @ inside.astype(np.float32) / loud + _FLOOR), np.float32
    )


def moments(samples: Track) -> Track:
    """The power spectrum's centre of gravity and spread in hertz, its skewness and its kurtosis."""
    weights = power(samples).astype(float) + _FLOOR**2
    raw = (weights / weights.sum(axis=1, keepdims=True)) @ _HERTZ[:, None] ** np.arange(1, 5)
    mean, second, third, fourth = raw.T
    variance = np.maximum(second - mean**2, 1.0)
    skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2 - 3
    return np.stack([mean, np.sqrt(variance), skewness, kurtosis], axis=1).astype(np.float32)
