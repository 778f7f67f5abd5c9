"""How far from its training data a measurement may be, and still be evidence.

A classifier always favours some class, and the further out a value is, the surer it gets. But a
value that is far out is nearly always in another unit, or a 0 that stands for "not measured".
The rule is this project's own; docs/training.md describes it.

>>> hertz = np.array([[280.0], [310.0], [720.0]])
>>> limits = limits_between(hertz.min(axis=0), hertz.max(axis=0), hertz.std(axis=0))
>>> outside(np.array([[0.72], [200.0], [1200.0], [7200.0]]), limits).ravel().tolist()
[True, False, False, True]
"""

from typing import NamedTuple

import numpy as np

from sylkdsl.acoustics.spectra import Track
from sylkdsl.spec.processes import Measurement
from sylkdsl.support.arrays import Bools
from sylkdsl.support.errors import SylkError

# Each of these is a judgement.
_WIDTHS = 2
"""How far the limits are beyond the training range, in widths of that range. A child's formants are
within one width of a man's, and a change of unit moves a logarithm by three or more."""
_RATIO = 3
"""A quantity that is never near 0 is also far out at this many times less than its least value."""
_CLEAR_OF_ZERO = 0.5
"""It is never near 0 if its least value is above this many standard deviations."""
_ROUNDING = 1e-4
"""The limits are also this share of the values further out, so a constant column has some room."""

_UNBOUNDED = 1e30
"""Stands for infinity in a column without values, and fits in a 32-bit float."""


class Limits(NamedTuple):
    """The accepted range of each column of a measurement."""

    low: Track
    high: Track
    never_zero: Track
    """1 where a value is never near 0 as it is measured, before it is normalised by speaker."""


def needs_limits(measurement: Measurement) -> bool:
    """False for cepstra, posteriors and encoders, which are relative and so have no unit."""
    return measurement.function not in ("mfcc", "posteriors", "encoder")


def outside(values: Track, limits: Limits | None) -> Bools:
    """Rows × columns: which values are beyond the limits, if any. A missing value never is."""
    if limits is None:
        return np.zeros(values.shape, bool)
    require_trained_columns(values, limits.low)
    return (values < limits.low) | (values > limits.high)


def require_trained_columns(values: Track, learned: Track) -> None:
    """Raises SylkError unless `learned` has one entry for each column of rows × columns."""
    if learned.shape != values.shape[1:]:
        raise SylkError("a measurement has other columns than in training. Train the model again")


def limits_between(least: Track, greatest: Track, deviation: Track) -> Limits:
    """The limits for columns that had these ranges and standard deviations in training."""
    margin = _WIDTHS * (greatest - least) + _ROUNDING * np.maximum(abs(least), abs(greatest))
    never_zero = least > _CLEAR_OF_ZERO * deviation
    low = np.where(never_zero, np.maximum(least - margin, least / _RATIO), least - margin)
    high = greatest + margin
    return Limits(*np.array([low, high, never_zero], np.float32))


def learned_limits(values: Track, unnormalised: Track | None = None) -> Limits:
    """The limits for training rows × columns, in which values may be missing.

    `unnormalised` is the same before it was normalised by speaker, and decides `never_zero`.
    """
    known = np.ma.masked_invalid(values.astype(float))
    least = known.min(axis=0).filled(-_UNBOUNDED)
    greatest = known.max(axis=0).filled(_UNBOUNDED)
    limits = limits_between(least, greatest, known.std(axis=0).filled(0))
    if unnormalised is None:
        return limits
    return limits._replace(never_zero=learned_limits(unnormalised).never_zero)
