"""Collecting diagnostics, so that one run reports each independent mistake once.

Checking goes on after an error. The report remembers what the error has made unknown, so that
later stages can leave out the errors that only follow from it.
"""

import re
from collections.abc import Collection, Iterable

from sylkdsl.spec.inventory import String, slashed
from sylkdsl.support.diagnostics import Diagnostic, Fix, Source, Span, respellings
from sylkdsl.support.wording import in_prose, likely_meant, normalise, suggestion

MAX_ERRORS = 100
"""Checking stops at this many errors. It is a judgement, not measured."""

_WORD = re.compile(r"[^\s{}\[\]/,=\"():|&?.]+")


class TooManyErrors(Exception):
    """The report holds `MAX_ERRORS` errors, and checking must stop."""


class Report:
    """The diagnostics of one run of the compiler, and what its errors have left unknown.

    Every method that adds an error raises TooManyErrors once there are `MAX_ERRORS`.
    """

    def __init__(self) -> None:
        self.errors = 0
        """How many errors there are so far."""
        self.failed_names: set[str] = set()
        """Names whose declarations failed. A use of one is not reported."""
        self.failed_phones: set[str] = set()
        """Phones whose features failed. They are not given as counter-examples."""
        self.incomplete = False
        """Whether a phone, part or ban was lost, so that any set may be wrong."""
        self.lost_file = False
        """Whether a whole file was lost. Any name might be declared there."""
        self.inherited: set[Source] = set()
        """The files of a language that this spec extends."""
        self._diagnostics: dict[tuple[Span, str, str], Diagnostic] = {}

    def add(self, diagnostic: Diagnostic) -> None:
        """Record a diagnostic, unless there is one with the same span, code and message."""
        key = diagnostic.span, diagnostic.code, diagnostic.message
        if key in self._diagnostics:
            return
        self._diagnostics[key] = diagnostic
        if diagnostic.severity == "error":
            self.errors += 1
        if self.errors == MAX_ERRORS:
            message = f"checking stopped after {MAX_ERRORS} errors"
            notice = Diagnostic("warning", "limit", message, diagnostic.span)
            self._diagnostics[diagnostic.span, "limit", ""] = notice
            raise TooManyErrors

    def error(
        self,
        code: str,
        span: Span,
        message: str,
        hint: str = "",
        *related: tuple[Span, str],
        fixes: Iterable[Fix] = (),
    ) -> None:
        """Record an error. If the hint says what to write instead, pass that as `fixes` too."""
        self.add(Diagnostic("error", code, message, span, hint, related, tuple(fixes)))

    def warn(
        self, code: str, span: Span, message: str, hint: str = "", *related: tuple[Span, str]
    ) -> None:
        """Record a warning, which does not stop the spec from compiling."""
        self.add(Diagnostic("warning", code, message, span, hint, related))

    def unknown(
        self,
        what: str,
        word: str,
        span: Span,
        known: Collection[str],
        hint: str = "",
        *,
        fixes: Iterable[Fix] = (),
    ) -> None:
        """Record "there is no `what` `word`", unless an earlier error may be the cause.

        Without a `hint`, the hint and the fixes offer the likeliest of the `known` words.
        """
        if word in self.failed_names or self.lost_file:
            return
        if not hint:
            hint, fixes = spelling_help(word, known)
        code = "unknown-phone" if what == "phone" else "unknown-name"
        self.error(code, span, f"there is no {what} `{word}`", hint, fixes=fixes)

    def duplicate(
        self, what: str, span: Span, first: Span, hint: str = "", *, fixes: Iterable[Fix] = ()
    ) -> None:
        """Record that `what` is declared at `span`, having been declared at `first` already."""
        message = f"{what} is declared twice"
        self.error("duplicate", span, message, hint, (first, "first here"), fixes=fixes)

    def skip(self, span: Span) -> None:
        """Allow for a declaration that could not be parsed: it may declare any word in it."""
        words = _WORD.findall(normalise(span.text))
        for word in words:
            self.failed_names.update((word, f"+{word}", f"-{word}"))
        # The keyword is the second word if the first is `replace` or `remove`.
        if any(word in ("phone", "derive", "forbid") for word in words[:2]):
            self.incomplete = True
        if words and words[0] in ("import", "extend"):
            self.lost_file = True

    def reliable(self, strings: Iterable[String]) -> list[String]:
        """The strings, sorted, without those that hold a phone whose features failed."""
        return sorted(string for string in strings if self.failed_phones.isdisjoint(string))

    @property
    def emptiness_is_reliable(self) -> bool:
        """Whether an empty set is the author's doing, and cannot follow from an earlier error."""
        return not (self.failed_phones or self.incomplete or self.lost_file)

    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """All the errors and warnings so far, sorted by file name and then by position."""
        return tuple(sorted(self._diagnostics.values(), key=_reading_order))


def _reading_order(diagnostic: Diagnostic) -> tuple[str, int]:
    return diagnostic.span.source.name, diagnostic.span.start


def spelling_help(word: str, known: Collection[str]) -> tuple[str, tuple[Fix, ...]]:
    """The hint and the fixes for a word that is not among the known ones. Both may be empty."""
    choices = likely_meant(word, known)
    return suggestion(word, choices), respellings(word, choices)


def strings_listed(strings: Iterable[String]) -> str:
    """Strings of phones for a message, sorted, and cut short if there are many.

    >>> strings_listed([("t",), ("s", "p")])
    '/s p/ and /t/'
    """
    return in_prose([slashed(string) for string in sorted(strings)])
