"""A diagnostic with its source line underlined."""

from collections.abc import Sequence

from click import style

from sylkdsl.support.diagnostics import Diagnostic, Span
from sylkdsl.support.wording import counted, width
from sylkdsl.views.text import escape_controls

_COLOURS = frozendict(error="red", warning="yellow")
_CONTEXT = 90
"""Characters shown on each side of the place in a very long line. A judgement, not measured."""


def rendered(diagnostic: Diagnostic) -> str:
    """Return a diagnostic's message, its underlined places and its hint, ending in a line feed.

    The text holds ANSI colours, which `click.echo` drops unless it writes to a terminal.
    """
    colour = _COLOURS[diagnostic.severity]
    title = style(f"{diagnostic.severity}[{diagnostic.code}]", fg=colour, bold=True)
    spans = [diagnostic.span, *(span for span, _ in diagnostic.related)]
    margin = max(len(str(span.position[0])) for span in spans)

    lines = [f"{title}: {style(escape_controls(diagnostic.message), bold=True)}"]
    lines += _underlined(diagnostic.span, margin, mark="^", colour=colour, caption="")
    for span, caption in diagnostic.related:
        lines += _underlined(span, margin, mark="-", colour="blue", caption=caption)
    if diagnostic.hint:
        lines.append(f"{' ' * margin} = {escape_controls(diagnostic.hint)}")
    return "\n".join(lines) + "\n"


def _underlined(span: Span, margin: int, *, mark: str, colour: str, caption: str) -> list[str]:
    line, column = span.position
    before, inside, after = _excerpt(span)
    text = (before + inside + after).rstrip()
    marks = mark * max(width(inside), 1)
    underline = style(f"{marks} {caption}".rstrip(), fg=colour, bold=True)
    gutter = " " * margin
    return [
        f"{gutter}--> {escape_controls(span.source.name)}:{line}:{column}",
        f"{line:>{margin}} | {text}",
        f"{gutter} | {' ' * width(before)}{underline}",
    ]


def _excerpt(span: Span) -> tuple[str, str, str]:
    """Return what is shown of the span's first line: before the span, inside it, and after it."""
    line, column = span.position
    text = span.source.lines[line - 1]
    start = column - 1
    end = start + min(span.end - span.start, 2 * _CONTEXT)
    before = f"…{text[start - _CONTEXT : start]}" if start > _CONTEXT else text[:start]
    return _printable(before), _printable(text[start:end]), _printable(text[end : end + _CONTEXT])


def _printable(text: str) -> str:
    return escape_controls(text).replace("\t", "    ")


def tally(diagnostics: Sequence[Diagnostic]) -> str:
    """Count the diagnostics in words, as in `1 error, 2 warnings`."""
    errors = sum(diagnostic.severity == "error" for diagnostic in diagnostics)
    warnings = len(diagnostics) - errors
    return f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
