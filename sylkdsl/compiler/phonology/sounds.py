"""Reading phones and feature values where a spec mentions them."""

from collections.abc import Collection
from typing import NamedTuple

from sylkdsl.compiler.report import Report
from sylkdsl.spec.inventory import Inventory
from sylkdsl.support.diagnostics import Fix, NewDeclaration, Respelling, respellings
from sylkdsl.support.wording import contrast, in_prose, look_alike, quoted, run_together
from sylkdsl.syntax import tree


class BundleValue(NamedTuple):
    """One word in square brackets. `-labial` is `labial` negated, but `-voice` is a value."""

    feature: str
    value: str
    negated: bool


def check_phone(word: tree.Word, inventory: Inventory, report: Report) -> str | None:
    """Return the phone or pause that a word or alias stands for, or report it and return None."""
    name = inventory.aliases.get(word.text, word.text)
    if name in inventory.phones or name in inventory.pauses:
        return name
    if name in report.failed_names or report.lost_file:
        return None
    if twin := look_alike(name, inventory.sounds):
        alias = f"alias {twin} = {name}"
        hint = f"Write `{twin}`, or declare `{alias}`."
        fixes: list[Fix] = [Respelling(name, twin), NewDeclaration(alias)]
        report.error("look-alike", word.span, contrast(name, twin), hint, fixes=fixes)
    elif pieces := run_together(name, {*inventory.sounds, *inventory.aliases}):
        spaced = " ".join(pieces)
        hint = f"Phones are separated by spaces: `{spaced}`."
        fixes = [Respelling(name, spaced)]
        report.error("missing-space", word.span, f"there is no phone `{name}`", hint, fixes=fixes)
    else:
        report.unknown("phone", name, word.span, inventory.sounds)
    return None


def check_values(
    bundle: tree.Bundle, inventory: Inventory, report: Report
) -> list[BundleValue] | None:
    """Return the meaning of each word in the brackets, in order.

    Returns None if a word is unknown or ambiguous, or if one feature is given two values.
    """
    checked = [_check_value(word, inventory, report) for word in bundle.values]
    values = [value for value in checked if value]
    is_valid = len(values) == len(checked)
    first_by_feature: dict[str, tuple[tree.Word, str]] = {}
    for word, found in zip(bundle.values, checked, strict=True):
        if found is None or found.negated:
            continue
        first, first_value = first_by_feature.setdefault(found.feature, (word, found.value))
        if first_value != found.value:
            is_valid = False
            message = f"`{first.text}` and `{word.text}` are two values of `{found.feature}`"
            hint = f"A phone has one of them. For either, write `[{first.text}] | [{word.text}]`."
            report.error("conflicting-values", word.span, message, hint)
    return values if is_valid else None


def _check_value(word: tree.Word, inventory: Inventory, report: Report) -> BundleValue | None:
    """The meaning of a word such as `labial`, `-labial`, `+voice` or `-place=labial`."""
    signed_feature, _, value = word.text.replace(" ", "").rpartition("=")
    negated = signed_feature.startswith("-")
    feature = signed_feature.lstrip("+-")
    if feature and feature not in inventory.features:
        report.unknown("feature", feature, word.span, inventory.features)
        return None

    known: Collection[str] = inventory.features[feature] if feature else inventory.features_by_value
    if value not in known and value[0] in "+-" and value[1:] in known:
        if value[0] == "-":
            negated = not negated
        value = value[1:]
    if value not in known:
        hint, fixes = _help_for(value, inventory)
        report.unknown("feature value", value, word.span, known, hint, fixes=fixes)
        return None

    features = (feature,) if feature else inventory.features_by_value[value]
    if len(features) > 1:
        choices = [f"{name}={value}" for name in features]
        message = f"`{value}` is a value of {in_prose(quoted(features))}"
        hint = f"Write {in_prose(quoted(choices), last='or')}."
        report.error("ambiguous", word.span, message, hint, fixes=respellings(value, choices))
        return None
    return BundleValue(features[0], value, negated)


def _help_for(unknown_value: str, inventory: Inventory) -> tuple[str, tuple[Fix, ...]]:
    """The hint and the fixes for a feature or a phone that stands where a value should."""
    if values := inventory.features.get(unknown_value.lstrip("+-")):
        hint = f"That is a feature. Its values are {in_prose(quoted(values))}."
        return hint, respellings(unknown_value, values)
    if unknown_value in inventory.phones:
        return f"Square brackets hold features. For phones, write `{{{unknown_value}}}`.", ()
    return "", ()
