"""Formants by Burg's linear prediction, with the settings of Praat's `To Formant (burg)`."""

import numpy as np
import soxr
from numpy.typing import NDArray

from sylkdsl.acoustics.spectra import RATE, Track, frames

FORMANTS = 4
_ORDER = 10
_WINDOW_SECONDS = 0.05
_EDGE_HERTZ = 50


def formants(samples: Track, ceiling: float = 5500) -> Track:
    """The lowest four, in hertz, with NaN where one is not found."""
    rate = 2 * ceiling
    signal = soxr.resample(samples, RATE, rate)
    signal[1:] -= np.exp(-2 * np.pi * _EDGE_HERTZ / rate) * signal[:-1]
    length = int(_WINDOW_SECONDS * rate)
    window = np.exp(-48 * np.linspace(-0.5, 0.5, length) ** 2).astype(np.float32)
    coefficients = _burg(frames(signal, length, rate) * window)
    companions = np.tile(np.eye(_ORDER, k=-1), (len(coefficients), 1, 1))
    companions[:, 0] = -coefficients[:, 1:]
    hertz = np.angle(np.linalg.eigvals(companions)) * rate / (2 * np.pi)
    hertz[(hertz < _EDGE_HERTZ) | (hertz > ceiling - _EDGE_HERTZ)] = np.nan
    return np.sort(hertz, axis=1)[:, :FORMANTS].astype(np.float32)


def _burg(windowed: Track) -> NDArray[np.float64]:
    """Each row's prediction polynomial, by the least forward and backward error."""
    forward = backward = windowed
    polynomial = np.zeros((len(windowed), _ORDER + 1))
    polynomial[:, 0] = 1
    for order in range(1, _ORDER + 1):
        forward, backward = forward[:, 1:], backward[:, :-1]
        energy = np.vecdot(forward, forward) + np.vecdot(backward, backward)
        reflection = (-2 * np.vecdot(forward, backward) / np.maximum(energy, 1e-30))[:, None]
        forward, backward = forward + reflection * backward, backward + reflection * forward
        polynomial[:, : order + 1] += reflection * polynomial[:, order::-1]
    return polynomial
