"""Which unit the times of a label file are in.

No label file says, and people write seconds, samples and milliseconds where HTK has 100 ns. But the
units are far apart, so the lengths of the phones and of the recording nearly always allow just one.
"""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple, Protocol

from sylkdsl.support.errors import SylkError

HTK_UNITS = 10_000_000
"""In a second."""
_TIMIT_RATE = 16_000
_POSSIBLE_PHONE = 0.01, 20.0
"""Seconds, for the median label. The format's own unit is believed unless it falls outside."""
_USUAL_PHONE = 0.02, 2.0
"""Seconds, for the median label. Another unit is believed only if it falls inside."""
_SLACK_SECONDS = 0.05
"""Aligners round the last time up to a whole frame or two."""


class SoundLength(Protocol):
    """What the labels are set against."""

    @property
    def rate(self) -> int: ...

    @property
    def seconds(self) -> float: ...


class TimeUnit(NamedTuple):
    per_second: int
    remark: str = ""
    """What the user must be told, if this is not the unit that the format has."""


def htk_unit(
    times: Sequence[tuple[float, float]], has_points: bool, sound: SoundLength | None, name: str
) -> TimeUnit:
    """For a `.lab` file or an MLF's entry, given each label's start and end as they are written.

    `has_points` says whether any time has a decimal point. Raises SylkError if no unit fits.
    """
    durations = [end - start for start, end in times if end > start]
    if not durations:
        return TimeUnit(HTK_UNITS)
    typical = median(durations)
    last = max(end for _, end in times)

    def giving(limits: tuple[float, float], units: list[TimeUnit]) -> list[TimeUnit]:
        return [unit for unit in units if limits[0] <= typical / unit.per_second <= limits[1]]

    own = [TimeUnit(HTK_UNITS), TimeUnit(1)] if has_points else [TimeUnit(HTK_UNITS)]
    choices = giving(_POSSIBLE_PHONE, own)
    if sound:
        others = [
            TimeUnit(per_second, f"with times read as {unit}, which fits the recording")
            for unit, per_second in (("samples", sound.rate), ("milliseconds", 1_000))
        ]
        limit = sound.seconds + _SLACK_SECONDS
        for unit in own + giving(_USUAL_PHONE, others):
            if sound.seconds / 2 <= last / unit.per_second <= limit:
                return unit
    if choices:
        return choices[0]
    problem = f"{name}: the times, which end at {last:.10g}, are not HTK's 100 ns or seconds"
    if sound:
        raise SylkError(f"{problem}, and no other unit fits a recording of {sound.seconds:g} s")
    raise SylkError(f"{problem}. If they are samples or milliseconds, put the recording beside it")


def timit_unit(last: float, sound: SoundLength | None) -> TimeUnit:
    """For a `.phn` file whose last label ends at this sample."""
    if sound is None:
        return TimeUnit(_TIMIT_RATE, "with no recording, so samples are taken to be at 16 kHz")
    own_misfit, timit_misfit = (abs(last / r - sound.seconds) for r in (sound.rate, _TIMIT_RATE))
    # TIMIT's labels stop a few samples short of the end. They fit still if it has been resampled.
    if timit_misfit <= max(_SLACK_SECONDS, sound.seconds / 20) < own_misfit:
        return TimeUnit(_TIMIT_RATE, "with samples read as at 16 kHz, which fits the recording")
    if last / sound.rate < sound.seconds / 2:
        return TimeUnit(
            sound.rate, "whose samples, at the recording's rate, cover under half of it"
        )
    return TimeUnit(sound.rate)
