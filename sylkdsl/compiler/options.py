"""The numerical options of a declaration, as in `with weight: 0.1`."""

from collections.abc import Mapping

from sylkdsl.compiler.report import Report
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree


def check_options(
    options: tuple[tree.Argument, ...], ranges: Mapping[str, tuple[float, float]], report: Report
) -> dict[str, float]:
    """The value of each valid option. The others are reported and left out.

    `ranges` gives each allowed option its lowest and highest value, both inclusive.
    """
    values: dict[str, float] = {}
    first_spans: dict[str, Span] = {}
    for option in options:
        key = option.key
        if key is None:
            report.error("bad-option", option.value.span, "an option is written `name: value`")
        elif key.text not in ranges:
            report.unknown("option here called", key.text, key.span, ranges)
        elif key.text in first_spans:
            report.duplicate(f"`{key.text}`", key.span, first_spans[key.text])
        else:
            first_spans[key.text] = key.span
            low, high = ranges[key.text]
            if isinstance(option.value, tree.Number) and low <= option.value.value <= high:
                values[key.text] = option.value.value
            else:
                message = f"`{key.text}` must be a number from {low:g} to {high:g}"
                report.error("bad-option", option.value.span, message)
    return values
