"""Finite stand-ins for zero and its logarithm, near the limits of a 64-bit float."""

TINY = 1e-300
"""Takes the place of a mass of 0 that is divided by, or whose logarithm must be finite."""
LOG_FLOOR = -1e300
"""Takes the place of a logarithm of −∞ that is subtracted, since −∞ − (−∞) is NaN."""
