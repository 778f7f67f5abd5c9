"""Reading phones and feature values where a spec mentions them."""

from collections.abc import Collection

from sylkdsl.compiler.report import Report
from sylkdsl.spec.inventory import Inventory
from sylkdsl.support.wording import contrast, in_prose, look_alike, quoted, run_together
from sylkdsl.syntax import tree


def check_phone(word: tree.Word, inventory: Inventory, report: Report) -> str | None:
    name = inventory.aliases.get(word.text, word.text)
    if name in inventory.phones or name in inventory.pauses:
        return name
    if name in report.unsettled or report.lost_file:
        return None
    known = {*inventory.sounds, *inventory.aliases}
    if twin := look_alike(name, inventory.sounds):
        hint = f"Write `{twin}`, or declare `alias {twin} = {name}`."
        report.error("look-alike", word.span, contrast(name, twin), hint)
    elif pieces := run_together(name, known):
        hint = f"Phones are separated by spaces: `{' '.join(pieces)}`."
        report.error("missing-space", word.span, f"there is no phone `{name}`", hint)
    else:
        report.unknown("phone", name, word.span, inventory.sounds)
    return None


def check_values(
    bundle: tree.Bundle, inventory: Inventory, report: Report
) -> list[tuple[str, str, bool]] | None:
    """Each feature and value in the brackets, and whether the value is negated."""
    checked = [_check_value(word, inventory, report) for word in bundle.values]
    firsts: dict[str, tuple[tree.Word, str]] = {}
    clash = False
    for word, found in zip(bundle.values, checked, strict=True):
        if found and not found[2]:
            first, value = firsts.setdefault(found[0], (word, found[1]))
            if value != found[1]:
                clash = True
                message = f"`{first.text}` and `{word.text}` are two values of `{found[0]}`"
                hint = (
                    f"A phone has one of them. For either, write `[{first.text}] | [{word.text}]`."
                )
                report.error("conflicting-values", word.span, message, hint)
    return None if clash or None in checked else list(filter(None, checked))


def _check_value(
    word: tree.Word, inventory: Inventory, report: Report
) -> tuple[str, str, bool] | None:
    feature, _, value = word.text.replace(" ", "").rpartition("=")
    negated = feature.startswith("-")
    feature = feature.lstrip("+-")
    if feature and feature not in inventory.features:
        report.unknown("feature", feature, word.span, inventory.features)
        return None
    known: Collection[str] = inventory.features[feature] if feature else inventory.features_by_value
    if value not in known and value[0] in "+-" and value[1:] in known:
        negated, value = negated != (value[0] == "-"), value[1:]
    if value not in known:
        hint = ""
        if choices := inventory.features.get(value.lstrip("+-")):
            hint = f"That is a feature. Its values are {in_prose(quoted(choices))}."
        elif value in inventory.phones:
            hint = f"Square brackets hold features. For phones, write `{{{value}}}`."
        report.unknown("feature value", value, word.span, known, hint)
        return None
    owners = [feature] if feature else inventory.features_by_value[value]
    if len(owners) > 1:
        message = f"`{value}` is a value of {in_prose(quoted(owners))}"
        hint = f"Write {in_prose(quoted(f'{owner}={value}' for owner in owners), last='or')}."
        report.error("ambiguous", word.span, message, hint)
        return None
    return owners[0], value, negated
