"""Normalising measurements by speaker: `centred` subtracts the mean, and `normalised` z-scores.

On formants, these are the usual vowel normalisations; z-scores are that of Lobanov (1971).

>>> hertz = np.array([[300.0], [500.0], [700.0], [400.0], [650.0], [900.0]], np.float32)
>>> centred = Measurement("column", by_speaker="centred")
>>> normalise_by_speaker(hertz, centred, list("aaabbb")).ravel().tolist()
[-200.0, 0.0, 200.0, -250.0, 0.0, 250.0]
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sylkdsl.acoustics.spectra import Track
from sylkdsl.classifier.limits import require_trained_columns
from sylkdsl.spec.processes import Measurement
from sylkdsl.support.arrays import Ints
from sylkdsl.support.errors import Note
from sylkdsl.support.wording import in_prose

# Each of these is a judgement, not measured.
_MIN_SYLLABLES = 3
"""With fewer, a speaker has no mean to speak of, and their normalised values are missing."""
_NARROWEST_PERCENTILE = 10
"""The training speaker at this percentile of deviation stands for the narrowest usual one."""
_TOO_NARROW = 0.7
"""A column is too narrow if it deviates by less than this share of that speaker's deviation."""
_MAX_NARROW_COLUMNS = 0.25
"""A speaker's sample is too narrow if this share of the columns is."""


class SpeakerNorms(NamedTuple):
    """For each column of a measurement, what to subtract from a speaker's values and divide by."""

    mean: Track
    """NaN where the speaker's sample is too small or too narrow."""
    scale: Track

    def apply(self, values: Track) -> Track:
        """Normalises syllables × columns."""
        return (values - self.mean) / self.scale


def speaker_norms(values: Track, measurement: Measurement, narrowest: Track | None) -> SpeakerNorms:
    """The norms of one speaker, from all of their syllables × columns.

    The mean of a few like sounds, such as the front vowels, is not the speaker's. So if the values
    vary much less than `narrowest`, which comes from training, every mean is missing.
    """
    mean, deviation = _mean_and_deviation(values)
    if narrowest is not None:
        require_trained_columns(values, narrowest)
        is_narrow = deviation < _TOO_NARROW * narrowest
        if is_narrow.mean() >= _MAX_NARROW_COLUMNS:
            mean[:] = np.nan
    if measurement.by_speaker == "normalised":
        return SpeakerNorms(mean, deviation)
    return SpeakerNorms(mean, np.ones_like(deviation))


def normalise_by_speaker(
    values: Track, measurement: Measurement, speakers: Sequence[str], narrowest: Track | None = None
) -> Track:
    """Normalises syllables × columns as the measurement asks, if at all. `values` is unchanged."""
    if not measurement.by_speaker:
        return values
    normalised = values.copy()
    for rows in _rows_by_speaker(speakers):
        normalised[rows] = speaker_norms(values[rows], measurement, narrowest).apply(values[rows])
    return normalised


def narrowest_deviation(values: Track, speakers: Sequence[str]) -> Track:
    """For each column, the standard deviation that all but a few of the speakers exceed."""
    deviations = [_mean_and_deviation(values[rows])[1] for rows in _rows_by_speaker(speakers)]
    narrowest = np.percentile(np.nan_to_num(deviations), _NARROWEST_PERCENTILE, axis=0)
    return np.asarray(narrowest, np.float32)


def note_narrow(speakers: Iterable[str], note: Note) -> None:
    """Tells the user of these speakers, if there are any, whose norms could not be taken."""
    names = [f"`{speaker}`" for speaker in dict.fromkeys(speakers)]
    if names:
        note(
            f"the sounds of {in_prose(names, most=3)} are too few or too alike to set against "
            "their speaker, so the tests that do so abstain"
        )


def _mean_and_deviation(values: Track) -> tuple[Track, Track]:
    """Of each column's known values, or NaN where they are too few."""
    is_known = np.isfinite(values)
    counts = is_known.sum(axis=0).astype(np.float32)
    counts[counts < _MIN_SYLLABLES] = np.nan
    mean = np.where(is_known, values, 0).sum(axis=0) / counts
    variance = np.where(is_known, (values - mean) ** 2, 0).sum(axis=0) / counts
    return mean, np.sqrt(variance) + 1e-6


def _rows_by_speaker(speakers: Sequence[str]) -> list[Ints]:
    rows = defaultdict(list)
    for row, speaker in enumerate(speakers):
        rows[speaker].append(row)
    return [np.array(numbers) for numbers in rows.values()]
