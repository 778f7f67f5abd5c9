"""Places in a spec, the errors and warnings about them, and the fixes that those offer.

>>> source = Source("my.sylk", "phone p\\nclass A = [stpo]")
>>> span = Span(source, 19, 23)
>>> fix = Respelling("stpo", "stop")
>>> Diagnostic("error", "unknown-name", "no such value", span, fixes=(fix,)).place
'my.sylk:2:12'
>>> fix.applied_to(span.text)
'stop'
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Literal

from attrs import field, frozen

from sylkdsl.support.errors import SylkError

type Severity = Literal["error", "warning"]


@frozen(eq=False)
class Source:
    """The text of one file, with `\\n` line ends. Sources are compared by identity."""

    name: str
    text: str = field(repr=False)

    @cached_property
    def lines(self) -> list[str]:
        """The lines without their ends. A final line end is followed by an empty line."""
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        lengths = (len(line) + 1 for line in self.lines[:-1])
        return list(accumulate(lengths, initial=0))

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset in the text, both counted from 1, in code points."""
        line = bisect_right(self._line_starts, offset)
        column = offset - self._line_starts[line - 1] + 1
        return line, column


@frozen
class Span:
    """The characters of a source from offset `start` up to, but not including, `end`."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        """The characters as they were typed, without Unicode normalisation."""
        return self.source.text[self.start : self.end]

    @property
    def position(self) -> tuple[int, int]:
        """The line and column of the first character, both counted from 1."""
        return self.source.position(self.start)

    def to(self, last: Span) -> Span:
        """The span from the start of this one to the end of `last`, in the same source."""
        return Span(self.source, self.start, last.end)


@frozen
class Respelling:
    """A fix that writes `new` instead of `old`, inside the span of its diagnostic."""

    old: str
    new: str

    def applied_to(self, text: str) -> str:
        """The text with its last `old` changed. Text that lacks `old` is replaced as a whole."""
        if not self.old or self.old not in text:
            return self.new
        before, _, after = text.rpartition(self.old)
        return before + self.new + after


@frozen
class NewDeclaration:
    """A fix that adds a line, such as `alias ɡ = g`, to the end of its diagnostic's file."""

    line: str


type Fix = Respelling | NewDeclaration


def respellings(old: str, choices: Iterable[str]) -> tuple[Fix, ...]:
    """One fix for each choice of what to write instead of `old`, in the order given."""
    return tuple(Respelling(old, choice) for choice in choices)


@frozen
class Diagnostic:
    """An error or a warning about one place in a spec. docs/diagnostics.md lists the codes."""

    severity: Severity
    code: str
    message: str
    span: Span
    hint: str = ""
    related: tuple[tuple[Span, str], ...] = ()
    """Other places that the message is about, each with its caption."""
    fixes: tuple[Fix, ...] = ()
    """The changes that the hint suggests. They are candidates: none has been tried."""

    @property
    def place(self) -> str:
        """The start of the span, written `file:line:column`."""
        line, column = self.span.position
        return f"{self.span.source.name}:{line}:{column}"

    def as_json(self) -> dict[str, object]:
        """The record that `sylk check` prints as JSON. It leaves out the fixes."""
        related = [{"message": caption, **_json_place(span)} for span, caption in self.related]
        return {
            "severity": self.severity,
            "code": self.code,
            "message": self.message,
            **_json_place(self.span),
            "hint": self.hint,
            "related": related,
        }


def _json_place(span: Span) -> dict[str, object]:
    line, column = span.position
    return {"file": span.source.name, "line": line, "column": column}


def errors_among(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics without the warnings, in the same order."""
    return [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]


class SpecError(SylkError):
    """A spec has errors. `diagnostics` holds them all, and the message has a line for each."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        lines = [f"{diagnostic.place}: {diagnostic.message}" for diagnostic in diagnostics]
        super().__init__("\n".join(lines))
        self.diagnostics = tuple(diagnostics)
