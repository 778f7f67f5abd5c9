"""Formants by Burg's linear prediction, with the settings of Praat's `To Formant (burg)`.

The sound is resampled to twice the ceiling, pre-emphasised, and cut into Gaussian windows. The
formants are the angles of the roots of each frame's prediction polynomial. Here noise is given one
sharp resonance, at 500 Hz:

>>> from sylkdsl.acoustics.front_end import CURRENT
>>> time = np.arange(800) / RATE
>>> resonance = np.exp(-100 * time) * np.sin(2 * np.pi * 500 * time)
>>> noise = np.random.default_rng(0).normal(size=RATE)
>>> track = formants(np.convolve(noise, resonance, "same").astype(np.float32), CURRENT.formants)
>>> track.shape, round(float(np.median(track[:, 0])), -2)
((100, 4), 500.0)
"""

from math import gcd

import numpy as np
import soxr

from sylkdsl.acoustics.front_end import RATE, FormantSettings
from sylkdsl.acoustics.spectra import Track, frames
from sylkdsl.support.arrays import Floats

FORMANTS = 4
"""How many formants are kept."""
_PADDING = 2_000
"""Samples of silence, as in Praat, so that the end of a sound does not ring into its start."""
_GAUSSIAN_DECAY = 48
"""As in Praat, the window is exp(-48 x²) for x from -½ to ½, which ends at exp(-12)."""
_MIN_ENERGY = 1e-30
"""It only keeps a silent frame from dividing by zero."""


def formants(samples: Track, settings: FormantSettings, ceiling: float | None = None) -> Track:
    """Frames × 4: F1 to F4 of 16 kHz samples, in hertz, with NaN where one is not found.

    `ceiling` is the highest frequency to search, in hertz. It defaults to that of `settings`.
    """
    ceiling = ceiling or settings.ceiling
    rate = round(2 * ceiling)
    if settings.resampler == "fft":
        signal = _resampled_by_fft(samples, rate)
    else:
        signal = soxr.resample(samples, RATE, rate)
    emphasis = np.exp(-2 * np.pi * settings.edge / rate)
    signal[1:] -= emphasis * signal[:-1]
    length = int(settings.window_seconds * rate)
    window = np.exp(-_GAUSSIAN_DECAY * np.linspace(-0.5, 0.5, length) ** 2).astype(np.float32)
    polynomials = _burg(frames(signal, length, rate) * window, settings.order)
    hertz = _root_angles(polynomials) * rate / (2 * np.pi)
    hertz[(hertz < settings.edge) | (hertz > ceiling - settings.edge)] = np.nan
    return np.sort(hertz, axis=1)[:, :FORMANTS].astype(np.float32)  # NaN sorts last


def _resampled_by_fft(samples: Track, rate: int) -> Track:
    """Resample by cutting off the spectrum, which leaves all below the new limit as it was.

    The new samples are centred in the sound, as Praat's are. Half a sample moves F3 by 10 Hz.
    """
    count = max(1, round(len(samples) * rate / RATE))
    delay_seconds = ((len(samples) - 1) / RATE - (count - 1) / rate) / 2
    # In each such block both rates have a whole number of samples.
    block = RATE // gcd(RATE, rate)
    blocks_needed = (len(samples) + _PADDING) // block
    fft_size = block << blocks_needed.bit_length()
    spectrum = np.fft.rfft(samples, fft_size, norm="forward")
    spectrum *= np.exp(2j * np.pi * delay_seconds * np.fft.rfftfreq(fft_size, 1 / RATE))
    signal = np.fft.irfft(spectrum, fft_size * rate // RATE, norm="forward")
    return np.asarray(signal[:count], np.float32)


def _burg(windowed: Track, highest_order: int) -> Floats:
    """Frames × (order + 1): the prediction polynomials with the least forward and backward error.

    The first coefficient of each is 1.
    """
    forward = windowed
    backward = windowed
    polynomials = np.zeros((len(windowed), highest_order + 1))
    polynomials[:, 0] = 1
    for order in range(1, highest_order + 1):
        forward = forward[:, 1:]
        backward = backward[:, :-1]
        energy = np.vecdot(forward, forward) + np.vecdot(backward, backward)
        reflection = (-2 * np.vecdot(forward, backward) / np.maximum(energy, _MIN_ENERGY))[:, None]
        next_forward = forward + reflection * backward
        backward = backward + reflection * forward
        forward = next_forward
        polynomials[:, : order + 1] += reflection * polynomials[:, order::-1]
    return polynomials


def _root_angles(polynomials: Floats) -> Floats:
    """Frames × order, in radians. The roots are the eigenvalues of the companion matrices."""
    order = polynomials.shape[1] - 1
    companions = np.tile(np.eye(order, k=-1), (len(polynomials), 1, 1))
    companions[:, 0] = -polynomials[:, 1:]
    angles: Floats = np.angle(np.linalg.eigvals(companions))
    return angles
