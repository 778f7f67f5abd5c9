"""What model files of format version 1 took for granted, and later versions hold as data.

These are facts about a past release, so none of them ever changes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sylkdsl.acoustics.version_1 import FRONT_END
from sylkdsl.classifier.ensemble import Ensemble
from sylkdsl.classifier.limits import Limits, limits_between
from sylkdsl.spec.spec import RuntimeSpec


def with_later_keys(data: Mapping[str, Any]) -> dict[str, Any]:
    """A `model.json` of version 1, with the keys that version 2 added."""
    return {**data, "front_end": FRONT_END, "checkpoints": {}, "limits": {}, "compiled": None}


def table_limits(spec: RuntimeSpec, ensemble: Ensemble) -> dict[str, Limits]:
    """Estimates the limits of a table's measurements, since version 1 kept no ranges.

    Each range is taken to be that of a uniform distribution of the same mean and variance.
    """
    limits = {}
    for classifier in ensemble.classifiers:
        first = 0
        for process in classifier.processes:
            for key, measurement in spec.measurements(process).items():
                width = len(measurement.arguments)
                mean = classifier.fitted.centre[first : first + width]
                deviation = classifier.fitted.scale[first : first + width]
                first += width
                if len(mean) == width:
                    half_range = np.sqrt(3) * deviation
                    limits[key] = limits_between(mean - half_range, mean + half_range, deviation)
    return limits
