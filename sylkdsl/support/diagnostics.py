"""Places in a spec, and what is said about them."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Literal

from attrs import field, frozen

from sylkdsl.support.errors import SylkError

Severity = Literal["error", "warning"]


@frozen(eq=False)
class Source:
    """The text of one file, with `\\n` line ends."""

    name: str
    text: str = field(repr=False)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines[:-1]), initial=0))

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, both counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1


@frozen
class Span:
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def position(self) -> tuple[int, int]:
        return self.source.position(self.start)

    def to(self, last: Span) -> Span:
        return Span(self.source, self.start, last.end)


@frozen
class Diagnostic:
    severity: Severity
    code: str
    message: str
    span: Span
    hint: str = ""
    related: tuple[tuple[Span, str], ...] = ()
    """Other places that the message is about, each with its caption."""

    @property
    def place(self) -> str:
        line, column = self.span.position
        return f"{self.span.source.name}:{line}:{column}"

    def as_json(self) -> dict[str, object]:
        return {
            "severity": self.severity,
            "code": self.code,
            "message": self.message,
            **_json_place(self.span),
            "hint": self.hint,
            "related": [{"message": text, **_json_place(span)} for span, text in self.related],
        }


def _json_place(span: Span) -> dict[str, object]:
    line, column = span.position
    return {"file": span.source.name, "line": line, "column": column}


class SpecError(SylkError):
    """A spec has errors; `diagnostics` holds them all."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__("\n".join(f"{found.place}: {found.message}" for found in diagnostics))
        self.diagnostics = tuple(diagnostics)
