"""What files of format version 1 took for granted, and later versions hold as data.

These are facts about a past release, so none of them ever changes.
"""

from collections.abc import Mapping

import numpy as np

from sylkdsl.spec.spec import RuntimeSpec
lazy from sylkdsl.classifier.ensemble import Ensemble
lazy from sylkdsl.classifier.limits import Limits, limits_between


def table_limits(spec: RuntimeSpec, panel: Ensemble) -> Mapping[str, Limits]:
    """Version 1 kept no ranges. Each is taken to be that of an even spread of the same variance."""
    limits = {}
    for classifier in panel.classifiers:
        first = 0
        for process in classifier.processes:
            for key, measurement in spec.measurements(process).items():
                columns = slice(first, first + len(measurement.arguments))
                first = columns.stop
                mean, deviation = (classifier.arrays[n][columns] for n in ("centre", "spread"))
                reach = np.sqrt(3) * deviation
                if len(mean) == len(measurement.arguments):
                    limits[key] = limits_between(mean - reach, mean + reach, deviation)
    return limits
