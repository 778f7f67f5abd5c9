"""A diagnostic with its source line underlined."""

from collections.abc import Sequence

from click import style

from sylkdsl.support.diagnostics import Diagnostic, Span
from sylkdsl.support.wording import counted, width
from sylkdsl.views.text import inert

_COLOURS = {"error": "red", "warning": "yellow"}
_CONTEXT = 90
"""Characters shown on each side of the place in a very long line."""


def rendered(diagnostic: Diagnostic) -> str:
    """With colours, which `click.echo` drops unless it writes to a terminal."""
    colour = _COLOURS[diagnostic.severity]
    title = style(f"{diagnostic.severity}[{diagnostic.code}]", fg=colour, bold=True)
    rows = [f"{title}: {style(inert(diagnostic.message), bold=True)}"]
    places = [(diagnostic.span, "^", "", colour)]
    places += [(span, "-", caption, "blue") for span, caption in diagnostic.related]
    margin = max(len(str(span.position[0])) for span, *_ in places)
    for span, mark, caption, tint in places:
        line, column = span.position
        text, before, length = _excerpt(span)
        underline = style(f"{mark * length} {caption}".rstrip(), fg=tint, bold=True)
        rows.append(f"{'':{margin}}--> {inert(span.source.name)}:{line}:{column}")
        rows += [f"{line:>{margin}} | {text}", f"{'':{margin}} | {' ' * before}{underline}"]
    if diagnostic.hint:
        rows.append(f"{'':{margin}} = {inert(diagnostic.hint)}")
    return "\n".join(rows) + "\n"


def _excerpt(span: Span) -> tuple[str, int, int]:
    """The line, and the columns before and under the span."""
    line, column = span.position
    text, start = span.source.lines[line - 1], column - 1
    first = max(0, start - _CONTEXT)
    end = min(start + span.end - span.start, start + 2 * _CONTEXT)
    before, inside, after = (
        inert(piece).replace("\t", "    ")
        for piece in (text[first:start], text[start:end], text[end : end + _CONTEXT])
    )
    before = "…" * (first > 0) + before
    return (before + inside + after).rstrip(), width(before), max(width(inside), 1)


def tally(diagnostics: Sequence[Diagnostic]) -> str:
    errors = sum(found.severity == "error" for found in diagnostics)
    return f"{counted(errors, 'error')}, {counted(len(diagnostics) - errors, 'warning')}"
