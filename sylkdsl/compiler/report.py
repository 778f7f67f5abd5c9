"""Collecting diagnostics, so that one run finds every independent mistake and no echoes of them."""

import re
from collections.abc import Collection, Iterable

from sylkdsl.spec.inventory import String, slashed
from sylkdsl.support.diagnostics import Diagnostic, Source, Span
from sylkdsl.support.wording import in_prose, normalise, suggestion

MAX_ERRORS = 100
_WORD = re.compile(r"[^\s{}\[\]/,=\"():|&?.]+")


class TooManyErrors(Exception):
    pass


class Report:
    def __init__(self) -> None:
        self.errors = 0
        self.unsettled: set[str] = set()
        """Names whose declarations failed. Using one is no further mistake."""
        self.doubtful: set[str] = set()
        """Phones whose features failed. They prove nothing about a set."""
        self.incomplete = False
        """Whether a whole file or phone is missing, which may leave any set short."""
        self.lost_file = False
        self.inherited: set[Source] = set()
        """The files of a language that this spec extends."""
        self._found: dict[tuple[Span, str, str], Diagnostic] = {}

    def add(self, diagnostic: Diagnostic) -> None:
        key = diagnostic.span, diagnostic.code, diagnostic.message
        if key not in self._found:
            self._found[key] = diagnostic
            self.errors += diagnostic.severity == "error"
            if self.errors == MAX_ERRORS:
                message = f"checking stopped after {MAX_ERRORS} errors"
                self._found[diagnostic.span, "limit", ""] = Diagnostic(
                    "warning", "limit", message, diagnostic.span
                )
                raise TooManyErrors

    def error(
        self, code: str, span: Span, message: str, hint: str = "", *related: tuple[Span, str]
    ) -> None:
        self.add(Diagnostic("error", code, message, span, hint, related))

    def warn(
        self, code: str, span: Span, message: str, hint: str = "", *related: tuple[Span, str]
    ) -> None:
        self.add(Diagnostic("warning", code, message, span, hint, related))

    def unknown(
        self, what: str, word: str, span: Span, known: Collection[str], hint: str = ""
    ) -> None:
        if word not in self.unsettled and not self.lost_file:
            code = "unknown-phone" if what == "phone" else "unknown-name"
            self.error(code, span, f"there is no {what} `{word}`", hint or suggestion(word, known))

    def duplicate(self, what: str, span: Span, first: Span, hint: str = "") -> None:
        self.error("duplicate", span, f"{what} is declared twice", hint, (first, "first here"))

    def skip(self, span: Span) -> None:
        """Note a declaration that could not be read."""
        words = _WORD.findall(normalise(span.text))
        self.unsettled.update(words, (sign + word for word in words for sign in "+-"))
        self.incomplete |= not {"phone", "derive", "forbid"}.isdisjoint(words[:2])
        self.lost_file |= not {"import", "extend"}.isdisjoint(words[:1])

    def reliable(self, strings: Iterable[String]) -> list[String]:
        return sorted(string for string in strings if self.doubtful.isdisjoint(string))

    @property
    def emptiness_is_reliable(self) -> bool:
        return not (self.doubtful or self.incomplete or self.lost_file)

    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return tuple(sorted(self._found.values(), key=lambda d: (d.span.source.name, d.span.start)))


def strings_listed(strings: Iterable[String]) -> str:
    return in_prose([slashed(string) for string in sorted(strings)])
