"""What follows `with`."""

from collections.abc import Mapping

from sylkdsl.compiler.report import Report
from sylkdsl.syntax import tree


def check_options(
    options: tuple[tree.Argument, ...], ranges: Mapping[str, tuple[float, float]], report: Report
) -> dict[str, float]:
    checked: dict[str, float] = {}
    firsts: dict[str, tree.Word] = {}
    for option in options:
        key, value = option.key, option.value
        if key is None:
            report.error("bad-option", value.span, "an option is written `name: value`")
        elif key.text not in ranges:
            report.unknown("option here called", key.text, key.span, ranges)
        elif firsts.setdefault(key.text, key) is not key:
            report.duplicate(f"`{key.text}`", key.span, firsts[key.text].span)
        else:
            low, high = ranges[key.text]
            if isinstance(value, tree.Number) and low <= value.value <= high:
                checked[key.text] = value.value
            else:
                message = f"`{key.text}` must be a number from {low:g} to {high:g}"
                report.error("bad-option", value.span, message)
    return checked
