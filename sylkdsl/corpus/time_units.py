"""Inferring the unit of the times in a label file.

No label file states its unit, and people write seconds, samples and milliseconds where HTK has
100 ns. But the units are far apart, so the lengths of the phones and of the recording nearly always
allow just one.

>>> htk_unit([(0, 800_000), (800_000, 2_000_000)], False, None, "a.lab").per_second
10000000
>>> htk_unit([(0.0, 0.08), (0.08, 0.2)], True, None, "a.lab").per_second
1
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol
lazy from statistics import median

from sylkdsl.support.errors import SylkError

HTK_UNITS = 10_000_000
"""HTK's units of 100 ns in a second."""
_TIMIT_RATE = 16_000

# The limits below are judgements, not measured.
END_SLACK_SECONDS = 0.05
"""How far labels may run past the sound. Aligners round the last time up by a frame or two."""
_POSSIBLE_PHONE_SECONDS = 0.01, 20.0
"""The format's standard unit is accepted unless it puts the median label outside this range."""
_USUAL_PHONE_SECONDS = 0.02, 2.0
"""Any other unit is accepted only if it puts the median label inside this range."""
_MIN_SHARE_LABELLED = 0.5
"""Labels fit a recording only if they reach at least this far through it."""
_TIMIT_SLACK_DIVISOR = 20
"""TIMIT's labels stop a little short of the end. They may miss it by one part in this many."""


class SoundLength(Protocol):
    """What must be known of a recording to compare its labels with it."""

    @property
    def rate(self) -> int:
        """The file's samples a second."""

    @property
    def seconds(self) -> float:
        """The length of the whole recording."""


class TimeUnit(NamedTuple):
    """A unit of time. Dividing a written time by `per_second` gives seconds."""

    per_second: int
    remark: str = ""
    """A warning for the user, worded to follow "3 utterances". Empty if none is needed."""


def htk_unit(
    times: Sequence[tuple[float, float]], has_points: bool, sound: SoundLength | None, name: str
) -> TimeUnit:
    """The unit of a `.lab` file or an MLF's entry, from each label's start and end as written.

    `has_points` says whether any time has a decimal point, which allows seconds. Samples and
    milliseconds are tried only against a recording. Raises SylkError, which starts with `name`,
    if no unit fits.
    """
    durations = [end - start for start, end in times if end > start]
    if not durations:
        return TimeUnit(HTK_UNITS)
    median_duration = median(durations)
    last = max(end for _, end in times)
    standard = [TimeUnit(HTK_UNITS)]
    if has_points:
        standard.append(TimeUnit(1))
    if sound:
        others = [
            TimeUnit(sound.rate, "with times read as samples, which fits the recording"),
            TimeUnit(1_000, "with times read as milliseconds, which fits the recording"),
        ]
        earliest_end = sound.seconds * _MIN_SHARE_LABELLED
        latest_end = sound.seconds + END_SLACK_SECONDS
        for unit in standard + _plausible(others, median_duration, _USUAL_PHONE_SECONDS):
            if earliest_end <= last / unit.per_second <= latest_end:
                return unit
    if possible := _plausible(standard, median_duration, _POSSIBLE_PHONE_SECONDS):
        return possible[0]
    problem = f"{name}: the times, which end at {last:.10g}, are not HTK's 100 ns or seconds"
    if sound:
        raise SylkError(f"{problem}, and no other unit fits a recording of {sound.seconds:g} s")
    raise SylkError(f"{problem}. If they are samples or milliseconds, put the recording beside it")


def _plausible(
    units: list[TimeUnit], duration: float, range_seconds: tuple[float, float]
) -> list[TimeUnit]:
    """The units in which a written duration falls within a range."""
    shortest, longest = range_seconds
    return [unit for unit in units if shortest <= duration / unit.per_second <= longest]


def timit_unit(last: float, sound: SoundLength | None) -> TimeUnit:
    """The unit of a `.phn` file whose last label ends at the sample `last`.

    It is the recording's sample, unless only TIMIT's 16 kHz fits, as it does after resampling.
    """
    if sound is None:
        return TimeUnit(_TIMIT_RATE, "with no recording, so samples are taken to be at 16 kHz")
    end_at_sound_rate = last / sound.rate
    end_at_timit_rate = last / _TIMIT_RATE
    tolerance = max(END_SLACK_SECONDS, sound.seconds / _TIMIT_SLACK_DIVISOR)
    sound_rate_fits = abs(end_at_sound_rate - sound.seconds) <= tolerance
    timit_rate_fits = abs(end_at_timit_rate - sound.seconds) <= tolerance
    if timit_rate_fits and not sound_rate_fits:
        return TimeUnit(_TIMIT_RATE, "with samples read as at 16 kHz, which fits the recording")
    if end_at_sound_rate < sound.seconds * _MIN_SHARE_LABELLED:
        remark = "whose samples, at the recording's rate, cover under half of it"
        return TimeUnit(sound.rate, remark)
    return TimeUnit(sound.rate)
