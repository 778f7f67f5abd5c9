"""Phones that do not sound like their features, or like their class.

A phone's *profile* is its mean feature vector in each HMM state, in standard deviations. It is
predicted from the phone's feature values, by ridge regression over the other phones, and is also
compared with the mean profile of each class that it is in (see docs/suggestions.md). The *misfit*
of a prediction is its squared distance, averaged over the states:

>>> misfit(np.array([[3.0, 4.0], [1.0, 0.0]]), np.zeros((2, 2)))
13.0
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sylkdsl.questions.natural import class_terms, describe, value_text
from sylkdsl.spec.inventory import Inventory, slashed, written
from sylkdsl.spec.spec import Spec
from sylkdsl.suggestions.classes import labels_by_phone
from sylkdsl.suggestions.edits import Edit, Suggestion
from sylkdsl.suggestions.study import PER_FRAME
from sylkdsl.support.arrays import Floats
from sylkdsl.trees.schema import STATE
from sylkdsl.trees.statistics import Statistics, gaussians

# Each of these is a judgement, not measured.
_MIN_FRAMES = 30
"""A phone with fewer in any state has no profile."""
_RIDGE = 0.5
_MAX_MISFIT_RATIO = 0.6
"""A phone is named when another value leaves at most this share of its misfit."""


class _Correction(NamedTuple):
    reason: str
    edit: Edit
    before: Floats
    after: Floats
    """The phone's predicted profile without the edit, and with it."""


def misplaced_phones(spec: Spec, training: Statistics, held: Statistics) -> Iterator[Suggestion]:
    """Edits that the training speakers suggest and the held-out speakers confirm.

    Sound alone cannot settle phonology, so none of them is `sure`.
    """
    profiles = _profiles(spec, training, scale=training)
    held_profiles = _profiles(spec, held, scale=training)
    for phone, profile in profiles.items():
        if phone not in held_profiles:
            continue
        others = {other: profiles[other] for other in profiles if other != phone}
        corrections = [
            *_better_feature_value(spec.inventory, phone, profile, others),
            *_removals_from_classes(spec, phone, profile, others),
        ]
        for correction in corrections:
            before = misfit(held_profiles[phone], correction.before)
            after = misfit(held_profiles[phone], correction.after)
            # Under a Gaussian of unit variance, the log likelihood falls by half the misfit.
            gain = (before - after) / 2
            if gain > 0:
                unit = f"{PER_FRAME} of it"
                yield Suggestion(
                    "phone", correction.reason, gain, unit, correction.edit, sure=False
                )


def misfit(profile: Floats, predicted: Floats) -> float:
    """The squared distance between two profiles, each states × dimensions, for a mean state."""
    return float(((profile - predicted) ** 2).sum(axis=1).mean())


def _profiles(spec: Spec, statistics: Statistics, scale: Statistics) -> dict[str, Floats]:
    """Each phone's profile, in the standard deviations of all the frames of `scale`."""
    schema = statistics.schema
    contexts = statistics.contexts
    _, variances = gaussians(scale.moments.sum(axis=0, keepdims=True), schema.floor)
    deviations = np.sqrt(variances)
    profiles = {}
    for phone, labels in labels_by_phone(spec, statistics).items():
        of_phone = np.isin(contexts[:, schema.centre], list(map(schema.require_phone, labels)))
        rows_by_state = [of_phone & (contexts[:, STATE] == state) for state in range(schema.states)]
        moments = np.array([statistics.moments[rows].sum(axis=0) for rows in rows_by_state])
        frame_counts = moments[:, 0]
        if frame_counts.min() >= _MIN_FRAMES:
            means, _ = gaussians(moments, schema.floor)
            profiles[phone] = means / deviations
    return profiles


class _FeatureRegression:
    """What each of some (feature, value) pairs adds to a profile, learned from some phones."""

    def __init__(
        self, inventory: Inventory, pairs: list[tuple[str, str]], profiles: Mapping[str, Floats]
    ) -> None:
        self._pairs = pairs
        rows = [[phone in inventory.holders[pair] for pair in pairs] for phone in profiles]
        design = np.array(rows, float)
        self._mean_row = design.mean(axis=0)
        design -= self._mean_row
        stacked = np.array(list(profiles.values()))
        self._mean_profile = stacked.mean(axis=0)
        targets = (stacked - self._mean_profile).reshape(len(profiles), -1)
        gram = design.T @ design + _RIDGE * np.eye(len(pairs))
        self._effects = np.linalg.solve(gram, design.T @ targets)

    def predict(self, features: Mapping[str, str]) -> Floats:
        """The profile of a phone with these feature values."""
        row = np.array([features.get(feature) == value for feature, value in self._pairs])
        shift = (row - self._mean_row) @ self._effects
        return np.asarray(self._mean_profile + shift.reshape(self._mean_profile.shape))


def _better_feature_value(
    inventory: Inventory, phone: str, profile: Floats, others: Mapping[str, Floats]
) -> Iterator[_Correction]:
    """The one change of a feature's value that fits best, if it fits clearly better."""
    declared = inventory.phones[phone].features
    pairs = [pair for pair, holders in inventory.holders.items() if holders & others.keys()]
    if not declared or not set(declared.items()) <= set(pairs):
        return
    regression = _FeatureRegression(inventory, pairs, others)
    predictions = {
        (feature, value): regression.predict({**declared, feature: value})
        for feature, value in pairs
        if feature in declared
    }
    feature, value = min(predictions, key=lambda pair: misfit(profile, predictions[pair]))
    before = regression.predict(declared)
    after = predictions[feature, value]
    if misfit(profile, after) < _MAX_MISFIT_RATIO * misfit(profile, before):
        corrected = {**declared, feature: value}
        values = " ".join(value_text(inventory, *pair) for pair in corrected.items())
        edit = Edit(f"phone {written(phone)} [{values}]", f"phone {phone}")
        reason = f"{slashed((phone,))} sounds more like [{value}] than [{declared[feature]}]"
        yield _Correction(reason, edit, before, after)


def _removals_from_classes(
    spec: Spec, phone: str, profile: Floats, others: Mapping[str, Floats]
) -> Iterator[_Correction]:
    """The classes that no feature ties the phone to, and whose members it sounds unlike.

    It must be clearly further from their mean than any other member is, and not clearly nearer
    than the median outsider.
    """
    for name, members in class_terms(spec).items():
        inside = [others[other] for other in others if other in members]
        outside = [others[other] for other in others if other not in members]
        if phone not in members or len(inside) < 2 or len(outside) < 2:
            continue
        centre = np.mean(inside, axis=0)
        worst_inside = max(misfit(member, centre) for member in inside)
        median_outside = np.median([misfit(outsider, centre) for outsider in outside])
        threshold = max(worst_inside / _MAX_MISFIT_RATIO, median_outside * _MAX_MISFIT_RATIO)
        if misfit(profile, centre) > threshold and phone in describe(spec, members).extra:
            edit = Edit(f"class {name} = {name} - {slashed((phone,))}", f"class {name}")
            reason = f"{slashed((phone,))} does not sound like the rest of `{name}`"
            yield _Correction(reason, edit, centre, np.mean(outside, axis=0))
