"""Pitch by autocorrelation, as in Praat's `To Pitch (ac)` (Boersma 1993).

Each frame's autocorrelation is divided by its window's. The peaks of the result, and "unvoiced",
are the frame's candidates. A Viterbi search finds the path through them that is strongest after
costs for jumps in pitch and for changes of voicing.

>>> from sylkdsl.acoustics.front_end import CURRENT
>>> tone = np.sin(2 * np.pi * 200 * np.arange(8000) / RATE).astype(np.float32)
>>> round(float(pitch(tone, CURRENT.pitch)[25, 0]))
200
"""

import numpy as np

from sylkdsl.acoustics.front_end import RATE, PitchSettings
from sylkdsl.acoustics.spectra import Track, frames
from sylkdsl.support.arrays import Floats

# These only keep a divisor from being zero.
_MIN_ENERGY = 1e-30
_MIN_CURVATURE = 1e-9


def pitch(
    samples: Track,
    settings: PitchSettings,
    floor: float | None = None,
    ceiling: float | None = None,
) -> Track:
    """Frames × 1: the fundamental frequency of 16 kHz samples, in hertz, or NaN where unvoiced.

    `floor` and `ceiling` are the range to search, in hertz. They default to those of `settings`.
    """
    floor = floor or settings.floor
    ceiling = ceiling or settings.ceiling
    length = int(settings.periods * RATE / floor)
    framed = frames(samples, length)
    windowed = framed - framed.mean(axis=1, keepdims=True)
    window = np.hanning(length).astype(np.float32)
    windowed *= window
    lags = int(RATE / floor) + 2  # up to one past the longest period, so that it can be a peak
    correlation = _autocorrelation(windowed, lags) / _autocorrelation(window[None], lags)
    voiced_hertz, voiced_strengths = _voiced_candidates(correlation, settings, floor, ceiling)

    # The first candidate of each frame is the unvoiced one.
    count = len(windowed)
    hertz = np.column_stack([np.full(count, np.nan), voiced_hertz])
    unvoiced_strengths = _unvoiced_strengths(windowed, samples, settings)
    strengths = np.column_stack([unvoiced_strengths, voiced_strengths])
    path = _best_path(np.log2(hertz), strengths, settings)
    return hertz[np.arange(count), path][:, None].astype(np.float32)


def _autocorrelation(rows: Track, lags: int) -> Track:
    """Rows × lags, in samples from 0. Each row is scaled to be 1 at lag 0."""
    fft_size = 1 << (rows.shape[1] + lags).bit_length()
    spectrum = np.fft.rfft(rows, fft_size, norm="ortho")
    power = spectrum.real**2 + spectrum.imag**2
    correlation = np.fft.irfft(power, fft_size, norm="ortho")[:, :lags]
    return np.asarray(correlation / np.maximum(correlation[:, :1], _MIN_ENERGY), np.float32)


def _voiced_candidates(
    correlation: Track, settings: PitchSettings, floor: float, ceiling: float
) -> tuple[Floats, Floats]:
    """The frequencies and the strengths of the best peaks, each as frames × candidates.

    Where a frame has too few peaks, the other strengths are minus infinity.
    """
    before = correlation[:, :-2]
    here = correlation[:, 1:-1]
    after = correlation[:, 2:]
    is_peak = (here > before) & (here >= after) & (here > settings.voicing_threshold / 2)
    # A parabola through the three points places a peak between samples.
    curvature = np.maximum(2 * here - before - after, _MIN_CURVATURE)
    shift = np.where(is_peak, (after - before) / 2 / curvature, 0)
    hertz = RATE / (np.arange(1, here.shape[1] + 1, dtype=np.float32) + shift)
    height = here + shift * (after - before) / 4
    # Dividing by the window's autocorrelation can take a peak above 1. It is reflected back.
    height = np.minimum(height, 2 - height)
    strengths = height - settings.octave_cost * np.log2(ceiling / hertz)
    strengths = np.where(is_peak & (hertz >= floor) & (hertz <= ceiling), strengths, -np.inf)
    best = np.argpartition(-strengths, settings.candidates, axis=1)[:, : settings.candidates]
    return np.take_along_axis(hertz, best, 1), np.take_along_axis(strengths, best, 1)


def _unvoiced_strengths(windowed: Track, samples: Track, settings: PitchSettings) -> Track:
    """For each frame, the voicing threshold, and up to 2 more the nearer it is to silence."""
    length = windowed.shape[1]
    middle_third = windowed[:, length // 3 : -length // 3]
    global_peak = np.abs(samples - samples.mean()).max() or 1
    level = np.abs(middle_third).max(axis=1) / global_peak
    threshold = settings.voicing_threshold
    silence_bonus = np.maximum(0, 2 - level * (1 + threshold) / settings.silence_threshold)
    strengths: Track = threshold + silence_bonus
    return strengths


def _best_path(octaves: Floats, strengths: Floats, settings: PitchSettings) -> list[int]:
    """The candidate to take in each frame, by Viterbi. Both arrays are frames × candidates."""
    # Each step has a matrix of the next frame's candidates × this frame's.
    costs = settings.jump_cost * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])
    costs[:, 0, :] = settings.switch_cost
    costs[:, :, 0] = settings.switch_cost
    costs[:, 0, 0] = 0
    step_scores = strengths[1:, :, None] - costs
    best_scores = strengths[0]
    for scores in step_scores:
        scores += best_scores  # in place, for the backpointers below
        best_scores = scores.max(axis=1)
    backpointers = step_scores.argmax(axis=2).tolist()
    path = [int(best_scores.argmax())]
    for origins in reversed(backpointers):
        path.append(origins[path[-1]])
    return path[::-1]
