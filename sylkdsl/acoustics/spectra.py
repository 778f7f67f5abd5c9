"""Tracks made from short-time spectra: mel spectra, cepstra, band energies and moments.

The mel scale and the formula for deltas are those of the HTK Book's chapter on speech input. The
normalisation in `log_mel` is this project's. `samples` is always one channel at 16 kHz.

>>> from sylkdsl.acoustics.front_end import CURRENT
>>> tone = np.sin(2 * np.pi * 1000 * np.arange(8000) / RATE).astype(np.float32)
>>> log_mel(tone, CURRENT.spectrum).shape
(50, 32)
>>> round(float(moments(tone, CURRENT.spectrum)[25, 0]), -1)
1000.0
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sylkdsl.acoustics.front_end import FRAME_RATE, RATE, SpectrumSettings
from sylkdsl.support.arrays import Floats

Track = NDArray[np.float32]
"""Single-precision values: usually frames × columns, but also samples and other tables."""

_HMM_CEPSTRA = 13
"""The usual number for a Gaussian HMM, counting the zeroth."""
_HMM_CEPSTRUM_SCALE = 10
"""A judgement, not measured. Stored statistics and trees are in these units."""
_DELTA_REACH = 2
"""Frames on each side of a delta's regression, as in HTK's default DELTAWINDOW."""

# The shape of the warp in `vtlp_matrix`, in mel bands. It is a judgement, not measured.
_WARP_ORIGIN = -2
"""The band, below the lowest, at which the shift would be zero."""
_WARP_RISE = 14
"""From that origin, the shift reaches its full size over this many bands."""
_WARP_FALL = 5
"""It falls to zero again over this many bands at the top."""

_MIN_VARIANCE = 1.0
"""Hertz squared. It keeps skewness and kurtosis finite for a spectrum of one line."""


def frames(samples: Track, length: int, rate: float = RATE) -> Track:
    """Cut a signal of `rate` samples a second into frames × `length` samples.

    There is a frame for each 10 ms that the signal starts, and at least one. Frame n is centred
    on (n + ½) × 10 ms. Beyond the ends of the signal there is silence.
    """
    count = max(1, int(np.ceil(len(samples) * FRAME_RATE / rate)))
    padded = np.pad(samples, (length // 2, length + int(rate) // FRAME_RATE))
    centres = ((np.arange(count) + 0.5) * rate / FRAME_RATE).astype(int)
    return np.asarray(sliding_window_view(padded, length)[centres])


def _power_spectra(samples: Track, settings: SpectrumSettings, emphasis: float = 0.0) -> Track:
    """Frames × (fft_size / 2 + 1), after pre-emphasis and a Hamming window."""
    emphasised = samples.copy()
    emphasised[1:] -= np.float32(emphasis) * samples[:-1]
    framed = frames(emphasised, settings.window)
    windowed = np.zeros((len(framed), settings.fft_size), np.float32)
    window = np.hamming(settings.window).astype(np.float32)
    np.multiply(framed, window, out=windowed[:, : settings.window])
    # With this scaling NumPy keeps the transform in single precision, which is twice as fast.
    spectrum = np.fft.rfft(windowed, norm="ortho")
    return np.asarray(spectrum.real**2 + spectrum.imag**2, np.float32)


def _bin_frequencies(settings: SpectrumSettings) -> NDArray[np.floating]:
    """Hertz, for each column of a power spectrum."""
    return np.fft.rfftfreq(settings.fft_size, 1 / RATE)


def _mel(hertz: NDArray[np.floating]) -> NDArray[np.floating]:
    return 1127 * np.log1p(hertz / 700)


@cache
def _mel_filters(settings: SpectrumSettings) -> Track:
    """FFT bins × mel bands: triangles of height 1, evenly spaced in mels."""
    lowest, highest = _mel(np.array([settings.lowest, settings.highest], float))
    bin_mels = _mel(_bin_frequencies(settings))
    corners, step = np.linspace(lowest, highest, settings.mel_bands + 2, retstep=True)
    distances = abs(bin_mels[:, None] - corners[1:-1])
    return np.asarray(np.maximum(0, 1 - distances / step), np.float32)


def log_mel(samples: Track, settings: SpectrumSettings) -> Track:
    """Frames × mel bands: normalised log energies, which vary by about 1.

    The mean spectrum of the frames that hold speech is subtracted, so that the level and the
    channel drop out. A frame's values therefore depend on all of `samples`.
    """
    peak = np.abs(samples).max(initial=0) or 1
    spectra = _power_spectra(samples / peak, settings, settings.emphasis)
    energies = spectra @ _mel_filters(settings)
    log_energies = np.log(energies + np.float32(settings.floor))
    levels = log_energies.mean(axis=1)
    loud_level = np.percentile(levels, settings.loud_percentile)
    log_energies = np.maximum(log_energies, loud_level - settings.kept_range)
    speech = log_energies[levels >= loud_level - settings.speech_range]
    # Subtracting the mean of a single word would erase the word, so the mean of a short recording
    # is drawn towards a flat spectrum.
    prior_frames = settings.prior_frames
    mean = (speech.sum(axis=0) + prior_frames * speech.mean()) / (len(speech) + prior_frames)
    return np.asarray((log_energies - mean) / settings.usual_spread, np.float32)


def cepstra_with_deltas(samples: Track, settings: SpectrumSettings) -> Floats:
    """Frames × 39, for a Gaussian HMM: 13 mel cepstra, their deltas and their delta-deltas."""
    scaled = _HMM_CEPSTRUM_SCALE * log_mel(samples, settings).astype(float)
    cepstra = scaled @ dct_matrix(settings.mel_bands, _HMM_CEPSTRA)
    deltas = _deltas(cepstra)
    return np.hstack([cepstra, deltas, _deltas(deltas)])


def _deltas(track: Floats) -> Floats:
    """The change in each column for each frame, by regression. The end frames are repeated."""
    offsets = np.arange(-_DELTA_REACH, _DELTA_REACH + 1)
    weights = offsets / (offsets**2).sum()
    padded = np.pad(track, ((_DELTA_REACH, _DELTA_REACH), (0, 0)), "edge")
    deltas: Floats = sliding_window_view(padded, len(offsets), axis=0) @ weights
    return deltas


def vtlp_matrix(bands: float, mel_bands: int) -> Track:
    """Mel bands × mel bands, for vocal tract length perturbation: `mel @ vtlp_matrix(...)`.

    Each band of the result is interpolated from up to `bands` higher, so a positive number lowers
    the spectrum, as a longer vocal tract would. The shift tapers off at both ends.
    """
    band = np.arange(mel_bands)
    rise = (band - _WARP_ORIGIN) / _WARP_RISE
    fall = (mel_bands - 1 - band) / _WARP_FALL
    shift = bands * np.minimum(1, np.minimum(rise, fall))
    source = np.clip(band + shift, 0, mel_bands - 1)
    return np.asarray(np.maximum(0, 1 - abs(band[:, None] - source)), np.float32)


def dct_matrix(length: int, count: int) -> Track:
    """`length` × `count`: the first basis vectors of the orthonormal DCT-II, as columns."""
    basis = np.cos(np.pi * np.outer(np.arange(length) + 0.5, np.arange(count)) / length)
    return np.asarray(basis / np.linalg.norm(basis, axis=0), np.float32)


def band_energies(samples: Track, settings: SpectrumSettings, edges: Sequence[float]) -> Track:
    """Frames × bands: the energy between each two neighbouring `edges`, which are in hertz.

    It is in decibels, relative to the whole energy of one of the recording's loud frames.
    """
    spectra = _power_spectra(samples, settings)
    hertz = _bin_frequencies(settings)[:, None]
    in_band = (hertz >= edges[:-1]) & (hertz < edges[1:])
    loud_energy = np.percentile(spectra.sum(axis=1), settings.loud_percentile)
    reference = np.maximum(loud_energy, settings.floor)
    ratios = spectra @ in_band.astype(np.float32) / reference
    return np.asarray(10 * np.log10(ratios + settings.floor), np.float32)


def moments(samples: Track, settings: SpectrumSettings) -> Track:
    """Frames × 4: the moments of the power spectrum, taken as a distribution over frequency.

    They are the centre of gravity and the standard deviation, in hertz, then the skewness and the
    excess kurtosis.
    """
    weights = _power_spectra(samples, settings).astype(float) + settings.floor**2
    powers_of_hertz = _bin_frequencies(settings)[:, None] ** np.arange(1, 5)
    raw_moments = (weights / weights.sum(axis=1, keepdims=True)) @ powers_of_hertz
    mean, second, third, fourth = raw_moments.T
    variance = np.maximum(second - mean**2, _MIN_VARIANCE)
    skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2 - 3
    return np.stack([mean, np.sqrt(variance), skewness, kurtosis], axis=1).astype(np.float32)
