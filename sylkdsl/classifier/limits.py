"""How far from its training data a measurement may be, and still be evidence.

A classifier always favours some class, and the further out a value is, the surer it gets. But a
value that is far out is nearly always in another unit, or a 0 that stands for "not measured".

>>> hertz = np.array([[280.0], [310.0], [720.0]])
>>> limits = limits_between(hertz.min(axis=0), hertz.max(axis=0), hertz.std(axis=0))
>>> limits.excludes(np.array([[0.72], [200.0], [1200.0], [7200.0]])).ravel().tolist()
[True, False, False, True]
"""

from typing import NamedTuple

import numpy as np

from sylkdsl.acoustics.spectra import Track
from sylkdsl.spec.processes import Measurement
from sylkdsl.support.arrays import Bools

_WIDTHS = 2
"""How far the limits are beyond the training range, in widths of that range. A child's formants are
within one width of a man's, and a change of unit moves a logarithm by three or more."""
_RATIO = 3
"""A quantity that is never near 0 is also far out at this many times less than its least value."""
_CLEAR_OF_ZERO = 0.5
"""It is never near 0 if its least value is above this many standard deviations."""
_UNBOUNDED = 1e30


class Limits(NamedTuple):
    """For each column of a measurement."""

    low: Track
    high: Track
    never_zero: Track
    """1 where a value is never near 0 as it is measured, before it is set against its speaker."""

    def excludes(self, values: Track) -> Bools:
        """Rows × columns. A missing value is not outside."""
        return (values < self.low) | (values > self.high)


def needs_limits(measurement: Measurement) -> bool:
    """Cepstra, posteriors and encoders are set against the recording, and so have no unit."""
    return measurement.function not in ("mfcc", "posteriors", "encoder")


def limits_between(least: Track, greatest: Track, deviation: Track) -> Limits:
    """From each column's range and standard deviation in training."""
    reach = _WIDTHS * (greatest - least) + 1e-4 * np.maximum(abs(least), abs(greatest))
    never_zero = least > _CLEAR_OF_ZERO * deviation
    low = np.where(never_zero, np.maximum(least - reach, least / _RATIO), least - reach)
    return Limits(*np.array([low, greatest + reach, never_zero], np.float32))


def learned_limits(values: Track, unnormalised: Track | None = None) -> Limits:
    """From rows × columns, and from the same before they were set against their speakers."""
    known = np.ma.masked_invalid(values.astype(float))
    least = known.min(axis=0).filled(-_UNBOUNDED)
    greatest = known.max(axis=0).filled(_UNBOUNDED)
    limits = limits_between(least, greatest, known.std(axis=0).filled(0))
    if unnormalised is None:
        return limits
    return limits._replace(never_zero=learned_limits(unnormalised).never_zero)
