"""Finding nuclei, and the consonants around them, in the posteriors of the first pass.

A nucleus is a peak that a dip sets apart from its neighbours, as in Mermelstein (1975). Here the
curve is a posterior and not loudness.

>>> from sylkdsl.acoustics.front_end import CURRENT
>>> roles = np.zeros((30, 4), np.float32)
>>> roles[[5, 6, 7, 20, 21, 22], MIDDLE_THIRD] = 1
>>> detect_nuclei(roles, CURRENT.first_pass).tolist()
[6.5, 21.5]
"""

from math import ceil

import numpy as np

from sylkdsl.acoustics.front_end import FirstPassSettings
from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.frame_labels import FIRST_THIRD, LAST_THIRD, MIDDLE_THIRD, OUTSIDE, SILENCE
from sylkdsl.support.arrays import Floats, Ints

_SMOOTHING_DEVIATIONS = 3
"""The Gaussian is cut off here, as is usual. Stored models depend on it."""
_BACKWARDS = -1
_FORWARDS = 1


def detect_nuclei(roles: Track, settings: FirstPassSettings) -> Floats:
    """The middle of each nucleus, in frames, from the posteriors of frames × roles."""
    reach = ceil(_SMOOTHING_DEVIATIONS * settings.smoothing)
    deviations = np.arange(-reach, reach + 1) / settings.smoothing
    gaussian = np.exp(-0.5 * deviations**2) / (settings.smoothing * np.sqrt(2 * np.pi))
    # An extra frame at each end lets the first and last frames be peaks.
    extended = np.convolve(np.pad(roles[:, MIDDLE_THIRD], reach + 1), gaussian, "valid")
    curve = extended[1:-1]
    is_peak = (curve > extended[:-2]) & (curve >= extended[2:]) & (curve > settings.least_peak)

    peaks: list[int] = []
    for frame in np.flatnonzero(is_peak).tolist():
        if not peaks:
            peaks.append(frame)
            continue
        previous = peaks[-1]
        lower_peak = min(curve[previous], curve[frame])
        if curve[previous:frame].min() < lower_peak - settings.least_dip:
            peaks.append(frame)
        elif curve[frame] > curve[previous]:
            peaks[-1] = frame
    return np.array([peak + 0.5 for peak in peaks])


def estimate_bounds(
    posteriors: tuple[Track, Track], nuclei: Floats, gaps: Floats, settings: FirstPassSettings
) -> Floats:
    """Syllables × 4, in frames: the edges of the consonants and the nucleus of each syllable.

    The columns are where the consonants before the nucleus start, where the nucleus starts and
    ends, and where the consonants after it end. Neighbours share the consonants between them.
    `posteriors` are those of `frame_posteriors`, and `gaps` is syllables × the frames to the
    nucleus on each side.
    """
    to_start, to_onset = _consonant_stretch(posteriors, nuclei, gaps[:, 0], _BACKWARDS, settings)
    to_end, to_coda = _consonant_stretch(posteriors, nuclei, gaps[:, 1], _FORWARDS, settings)
    offsets = np.column_stack([-to_onset, -to_start, to_end, to_coda])
    return np.asarray(np.rint(nuclei)[:, None] + offsets)


def _consonant_stretch(
    posteriors: tuple[Track, Track],
    nuclei: Floats,
    gaps: Floats,
    direction: int,
    settings: FirstPassSettings,
) -> tuple[Ints, Ints]:
    """Going out from each nucleus: the frames to each edge of the least vowel-like stretch.

    The near edge comes first. Every two-dimensional array here is syllables × steps outwards.
    """
    phones, all_roles = posteriors
    steps = np.arange(settings.furthest_neighbour)
    frames = np.rint(nuclei).astype(int)[:, None] + direction * steps
    if direction == _BACKWARDS:
        frames -= 1
    in_clip = (frames >= 0) & (frames < len(all_roles))
    frames = frames.clip(0, len(all_roles) - 1)
    before_neighbour = steps < gaps[:, None]
    roles = all_roles[frames]

    def running_sum(values: Floats) -> Floats:
        return np.pad(np.cumsum(values * before_neighbour, axis=1), ((0, 0), (1, 0)))

    # This rises through a nucleus and falls outside one. The consonants are its deepest fall.
    vocalic = running_sum(np.where(in_clip, 0.5 - roles[..., OUTSIDE], -0.5))
    lowest_beyond = np.minimum.accumulate(vocalic[:, ::-1], axis=1)[:, ::-1]
    near = (vocalic - lowest_beyond).argmax(axis=1)
    is_beyond_near = np.arange(vocalic.shape[1]) >= near[:, None]
    far = np.where(is_beyond_near, vocalic, np.inf).argmin(axis=1)

    # Where two nuclei meet, the boundary is where the end of one gives way to the next.
    ending = direction * (roles[..., LAST_THIRD] - roles[..., FIRST_THIRD])
    meeting = running_sum(ending).argmax(axis=1)
    is_hiatus = far == near
    near = np.where(is_hiatus, meeting, near)
    far = np.where(is_hiatus, meeting, far)

    # A pause cuts the consonants short.
    is_silent = (phones[frames, SILENCE] > settings.pause_chance) | ~in_clip
    is_silent &= (steps >= near[:, None]) & (steps < far[:, None])
    has_pause = is_silent.sum(axis=1) >= settings.shortest_pause
    return near, np.where(has_pause, is_silent.argmax(axis=1), far)
