"""Formants by Burg's linear prediction, with the settings of Praat's `To Formant (burg)`."""

from math import gcd

import numpy as np
import soxr
from numpy.typing import NDArray

from sylkdsl.acoustics.front_end import RATE, FormantSettings
from sylkdsl.acoustics.spectra import Track, frames

FORMANTS = 4
_PADDING = 2_000
"""Samples of silence, as in Praat, so that the end of a sound does not ring into its start."""


def formants(samples: Track, settings: FormantSettings, ceiling: float | None = None) -> Track:
    """The lowest four, in hertz, with NaN where one is not found."""
    ceiling = ceiling or settings.ceiling
    rate = round(2 * ceiling)
    if settings.resampler == "fft":
        signal = _resampled(samples, rate)
    else:
        signal = soxr.resample(samples, RATE, rate)
    signal[1:] -= np.exp(-2 * np.pi * settings.edge / rate) * signal[:-1]
    length = int(settings.window_seconds * rate)
    window = np.exp(-48 * np.linspace(-0.5, 0.5, length) ** 2).astype(np.float32)
    coefficients = _burg(frames(signal, length, rate) * window, settings.order)
    companions = np.tile(np.eye(settings.order, k=-1), (len(coefficients), 1, 1))
    companions[:, 0] = -coefficients[:, 1:]
    hertz = np.angle(np.linalg.eigvals(companions)) * rate / (2 * np.pi)
    hertz[(hertz < settings.edge) | (hertz > ceiling - settings.edge)] = np.nan
    return np.sort(hertz, axis=1)[:, :FORMANTS].astype(np.float32)


def _resampled(samples: Track, rate: int) -> Track:
    """By cutting off the spectrum, which leaves all that is below the new limit as it was.

    The new samples are centred in the sound, as Praat's are. Half a sample moves F3 by 10 Hz.
    """
    count = max(1, round(len(samples) * rate / RATE))
    delay = ((len(samples) - 1) / RATE - (count - 1) / rate) / 2
    # In each such block both rates have a whole number of samples.
    block = RATE // gcd(RATE, rate)
    size = block << ((len(samples) + _PADDING) // block).bit_length()
    spectrum = np.fft.rfft(samples, size, norm="forward")
    spectrum *= np.exp(2j * np.pi * delay * np.fft.rfftfreq(size, 1 / RATE))
    signal = np.fft.irfft(spectrum, size * rate // RATE, norm="forward")
    return np.asarray(signal[:count], np.float32)


def _burg(windowed: Track, highest_order: int) -> NDArray[np.float64]:
    """Each row's prediction polynomial, by the least forward and backward error."""
    forward = backward = windowed
    polynomial = np.zeros((len(windowed), highest_order + 1))
    polynomial[:, 0] = 1
    for order in range(1, highest_order + 1):
        forward, backward = forward[:, 1:], backward[:, :-1]
        energy = np.vecdot(forward, forward) + np.vecdot(backward, backward)
        reflection = (-2 * np.vecdot(forward, backward) / np.maximum(energy, 1e-30))[:, None]
        forward, backward = forward + reflection * backward, backward + reflection * forward
        polynomial[:, : order + 1] += reflection * polynomial[:, order::-1]
    return polynomial
