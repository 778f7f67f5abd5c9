"""Tracks made from short-time spectra."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sylkdsl.acoustics.front_end import FRAME_RATE, RATE, SpectrumSettings

Track = NDArray[np.float32]


def frames(samples: Track, length: int, rate: float = RATE) -> Track:
    """One row for each 10 ms, centred on its middle, with silence beyond the ends."""
    count = max(1, int(np.ceil(len(samples) * FRAME_RATE / rate)))
    padded = np.pad(samples, (length // 2, length + int(rate) // FRAME_RATE))
    middles = ((np.arange(count) + 0.5) * rate / FRAME_RATE).astype(int)
    return np.asarray(sliding_window_view(padded, length)[middles])


def power(samples: Track, settings: SpectrumSettings, emphasis: float = 0.0) -> Track:
    """Frames × frequencies."""
    tilted = samples.copy()
    tilted[1:] -= np.float32(emphasis) * samples[:-1]
    cut = frames(tilted, settings.window)
    windowed = np.zeros((len(cut), settings.fft_size), np.float32)
    window = np.hamming(settings.window).astype(np.float32)
    np.multiply(cut, window, out=windowed[:, : settings.window])
    # With this scaling NumPy keeps the transform in single precision, which is twice as fast.
    spectrum = np.fft.rfft(windowed, norm="ortho")
    return np.asarray(spectrum.real**2 + spectrum.imag**2, np.float32)


def _hertz(settings: SpectrumSettings) -> NDArray[np.floating]:
    return np.fft.rfftfreq(settings.fft_size, 1 / RATE)


@cache
def _mel_filters(settings: SpectrumSettings) -> Track:
    mels = 1127 * np.log1p(np.array([settings.lowest, settings.highest, *_hertz(settings)]) / 700)
    centres, step = np.linspace(mels[0], mels[1], settings.mel_bands + 2, retstep=True)
    return np.asarray(np.maximum(0, 1 - abs(mels[2:, None] - centres[1:-1]) / step), np.float32)


def log_mel(samples: Track, settings: SpectrumSettings) -> Track:
    """Log mel energies, less the mean of the speech, so that level and channel drop out."""
    loudest = np.abs(samples).max(initial=0) or 1
    energies = power(samples / loudest, settings, settings.emphasis) @ _mel_filters(settings)
    logs = np.log(energies + np.float32(settings.floor))
    levels = logs.mean(axis=1)
    loud = np.percentile(levels, settings.loud_percentile)
    logs = np.maximum(logs, loud - settings.kept_range)
    speech = logs[levels >= loud - settings.speech_range]
    # The mean of one word is that word, so a short recording is drawn towards a flat spectrum.
    prior = settings.prior_frames
    mean = (speech.sum(axis=0) + prior * speech.mean()) / (len(speech) + prior)
    return np.asarray((logs - mean) / settings.usual_spread, np.float32)


def cepstra_with_deltas(samples: Track, settings: SpectrumSettings) -> NDArray[np.float64]:
    """The usual 39 for a Gaussian HMM: 13 cepstra, and their regressions over 5 frames, twice."""
    tracks = [10 * log_mel(samples, settings).astype(float) @ dct_matrix(settings.mel_bands, 13)]
    for _ in range(2):
        around = sliding_window_view(np.pad(tracks[-1], ((2, 2), (0, 0)), "edge"), 5, axis=0)
        tracks.append(around @ (np.arange(-2, 3) / 10))
    return np.hstack(tracks)


def vtlp_matrix(bands: float, mel_bands: int) -> Track:
    """A matrix that moves a mel spectrum by some bands, as another length of vocal tract would."""
    at = np.arange(mel_bands)
    shift = bands * np.minimum(1, np.minimum((at + 2) / 14, (mel_bands - 1 - at) / 5))
    moved = np.clip(at + shift, 0, mel_bands - 1)
    return np.asarray(np.maximum(0, 1 - abs(at[:, None] - moved)), np.float32)


def dct_matrix(length: int, count: int) -> Track:
    """The first columns of the orthonormal cosine transform."""
    basis = np.cos(np.pi * np.outer(np.arange(length) + 0.5, np.arange(count)) / length)
    return np.asarray(basis / np.linalg.norm(basis, axis=0), np.float32)


def band_energies(samples: Track, settings: SpectrumSettings, edges: Sequence[float]) -> Track:
    """Decibels between each pair of edges, relative to the recording's loud frames."""
    spectra = power(samples, settings)
    hertz = _hertz(settings)[:, None]
    inside = (hertz >= edges[:-1]) & (hertz < edges[1:])
    loud = np.maximum(np.percentile(spectra.sum(axis=1), settings.loud_percentile), settings.floor)
    shares = spectra @ inside.astype(np.float32) / loud
    return np.asarray(10 * np.log10(shares + settings.floor), np.float32)


def moments(samples: Track, settings: SpectrumSettings) -> Track:
    """The power spectrum's centre of gravity and spread in hertz, its skewness and its kurtosis."""
    weights = power(samples, settings).astype(float) + settings.floor**2
    powers_of_hertz = _hertz(settings)[:, None] ** np.arange(1, 5)
    raw = (weights / weights.sum(axis=1, keepdims=True)) @ powers_of_hertz
    mean, second, third, fourth = raw.T
    variance = np.maximum(second - mean**2, 1.0)
    skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2 - 3
    return np.stack([mean, np.sqrt(variance), skewness, kurtosis], axis=1).astype(np.float32)
