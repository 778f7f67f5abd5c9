"""Pitch by autocorrelation, with the default costs of Praat's `To Pitch`.

Each frame's autocorrelation is divided by its window's. Its peaks, and silence, are candidates, and
the path through them is chosen that is strongest after costs for jumps and for changes of voicing.
"""

import numpy as np
from numpy.typing import NDArray

from sylkdsl.acoustics.front_end import RATE, PitchSettings
from sylkdsl.acoustics.spectra import Track, frames

Floats = NDArray[np.float64]


def pitch(
    samples: Track,
    settings: PitchSettings,
    floor: float | None = None,
    ceiling: float | None = None,
) -> Track:
    """One column, in hertz, with NaN where there is no voice."""
    floor = floor or settings.floor
    ceiling = ceiling or settings.ceiling
    length = int(settings.periods * RATE / floor)
    cut = frames(samples, length)
    cut = cut - cut.mean(axis=1, keepdims=True)
    window = np.hanning(length).astype(np.float32)
    cut *= window
    longest = int(RATE / floor) + 2
    correlation = _autocorrelation(cut, longest) / _autocorrelation(window[None], longest)
    hertz, strengths = _peaks(correlation, settings, floor, ceiling)
    middle = cut[:, length // 3 : -length // 3]
    level = np.abs(middle).max(axis=1) / (np.abs(samples - samples.mean()).max() or 1)
    voicing = settings.voicing_threshold
    unvoiced = voicing + np.maximum(0, 2 - level * (1 + voicing) / settings.silence_threshold)
    hertz = np.column_stack([np.full(len(cut), np.nan), hertz])
    path = _best_path(np.log2(hertz), np.column_stack([unvoiced, strengths]), settings)
    return hertz[np.arange(len(cut)), path][:, None].astype(np.float32)


def _autocorrelation(rows: Track, lags: int) -> Track:
    size = 1 << (rows.shape[1] + lags).bit_length()
    spectrum = np.fft.rfft(rows, size, norm="ortho")
    found = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size, norm="ortho")[:, :lags]
    return np.asarray(found / np.maximum(found[:, :1], 1e-30), np.float32)


def _peaks(
    correlation: Track, settings: PitchSettings, floor: float, ceiling: float
) -> tuple[Floats, Floats]:
    before, here, after = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    is_peak = (here > before) & (here >= after) & (here > settings.voicing_threshold / 2)
    shift = np.where(is_peak, (after - before) / 2 / np.maximum(2 * here - before - after, 1e-9), 0)
    hertz = RATE / (np.arange(1, here.shape[1] + 1, dtype=np.float32) + shift)
    height = here + shift * (after - before) / 4
    strengths = np.minimum(height, 2 - height) - settings.octave_cost * np.log2(ceiling / hertz)
    strengths = np.where(is_peak & (hertz >= floor) & (hertz <= ceiling), strengths, -np.inf)
    best = np.argpartition(-strengths, settings.candidates, axis=1)[:, : settings.candidates]
    return np.take_along_axis(hertz, best, 1), np.take_along_axis(strengths, best, 1)


def _best_path(octaves: Floats, strengths: Floats, settings: PitchSettings) -> list[int]:
    costs = settings.jump_cost * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])
    costs[:, 0, :] = costs[:, :, 0] = settings.switch_cost
    costs[:, 0, 0] = 0
    gains = strengths[1:, :, None] - costs
    score = strengths[0]
    for gain in gains:
        gain += score
        score = gain.max(axis=1)
    path = [int(score.argmax())]
    for origins in gains.argmax(axis=2)[::-1].tolist():
        path.append(origins[path[-1]])
    return path[::-1]
