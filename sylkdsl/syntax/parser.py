"""Parsing a file, and carrying on at the next declaration after a mistake."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from attrs import evolve
from lark import Token, Tree, UnexpectedInput
from lark.utils import TextSlice

from sylkdsl.support.diagnostics import Diagnostic, Source, Span, SpecError
from sylkdsl.syntax.builder import Builder
from sylkdsl.syntax.mistakes import KEYWORDS, describe
from sylkdsl.syntax.tables import parser
from sylkdsl.syntax.tree import Module, Pattern, Statement

MAX_NESTING = 30
MAX_SYNTAX_ERRORS = 100
_FILES_KEPT = 32
"""An editor checks the same imports at every keystroke."""

_DECLARATION_START = re.compile(rf"\n[^\S\n]*+(?=(?:{'|'.join(KEYWORDS)})\b[^\S\n]++[^=])")
_LINE_START = re.compile(r"\n(?:(?=(?!using\b|with\b)(\w))|(?=[^\S\n]++\w))")
_MAX_IN_A_BLOCK = 10
_BLANK = re.compile(r"(?:\s|#[^\n]*)*+")
_COMMENT = re.compile(r"#[^\n]*")
_KINDS = dict.fromkeys(["NAME", "PHONE", "QUOTED", "NUMBER"], "word") | {
    "VALUE": "value",
    "NEWLINE": "break",
    "LBRACE": "block",
    "RBRACE": "block",
}
_MAY_HOLD_HASH = {"PHONE", "QUOTED", "NAME", "HEADING"}


class _Attempt:
    """One run of the parser over a stretch of the text, up to its end or the first mistake."""

    def __init__(self, source: Source, start: int, end: int, rule: str = "start") -> None:
        self.builder = Builder(source, start)
        self.tokens: list[Token] = []
        self.mistake: Diagnostic | None = None
        self._stretch = Span(source, start, end)
        self._parser = parser().parse_interactive(
            TextSlice.cast_from(self._stretch.text + "\n"), rule
        )
        self.values: list[object] = self._parser.parser_state.value_stack
        try:
            self._run()
        except UnexpectedInput as error:
            self.mistake = describe(error, self._parser.accepts(), self.tokens, self._stretch)

    def _run(self) -> None:
        depth = 0
        for token in self._parser.lexer_thread.lex(self._parser.parser_state):
            self._parser.feed_token(token)
            self.tokens.append(token)
            depth += (token.type == "_OPEN") - (token.type == "RPAR")
            if depth > MAX_NESTING:
                message = f"parentheses are nested more than {MAX_NESTING} deep"
                hint = "Give an inner part a name with `class`."
                self.mistake = Diagnostic("error", "limit", message, self.builder.span(token), hint)
                return
        self.values = [self._parser.feed_eof(self.tokens[-1] if self.tokens else None)]

    def statements(self) -> Iterator[Statement]:
        """The statements that were read to their end."""
        starts = {token.start_pos: at for at, token in enumerate(self.tokens)}
        first = 0
        for value, following in pairwise([*self._top_level(), None]):
            if isinstance(value, Token):
                first = starts[value.start_pos] + 1
            elif isinstance(value, Tree) and isinstance(following, Token):
                span = self.builder.span(
                    self.tokens[first], self.tokens[starts[following.start_pos] - 1]
                )
                yield Statement(tuple(self.builder.build(value)), value.data == "replacement", span)

    def _top_level(self) -> Iterator[object]:
        """Statements and line ends. After a mistake they are still on the parser's stack."""
        for value in self.values:
            if isinstance(value, Tree) and value.data.startswith(
                ("start", "__start", "_statement")
            ):
                yield from value.children
            elif isinstance(value, Token) and value.type == "NEWLINE":
                yield value
            else:
                return

    def comments(self, end: int) -> Iterator[Span]:
        source, position = self._stretch.source, self._stretch.start
        literal = [
            self.builder.span(token)
            for token in self.tokens
            if "#" in token and token.type in _MAY_HOLD_HASH
        ]
        for span in [*literal, Span(source, end, end)]:
            for comment in _COMMENT.finditer(source.text, position, min(span.start, end)):
                yield Span(source, *comment.span())
            position = span.end


@lru_cache(_FILES_KEPT)
def parse(source: Source) -> tuple[Module, list[Diagnostic]]:
    """Everything that can be read, and one diagnostic for each declaration that cannot."""
    text = source.text
    statements: list[Statement] = []
    comments: list[Span] = []
    skipped: list[Span] = []
    mistakes: list[Diagnostic] = []
    position = 0
    while position < len(text):
        attempt = _Attempt(source, position, len(text))
        read = list(attempt.statements())
        statements += read
        if not attempt.mistake:
            comments += attempt.comments(len(text))
            break
        blank = _BLANK.match(text, read[-1].span.end if read else position)
        assert blank
        start = blank.end()
        comments += attempt.comments(start)
        position = _end_of_declaration(text, start)
        mistakes += _mistakes_in(source, start, position) or [attempt.mistake]
        if len(mistakes) >= MAX_SYNTAX_ERRORS:
            position = len(text)
        skipped.append(Span(source, start, position))
    return Module(tuple(statements), tuple(comments), tuple(skipped)), mistakes


def _end_of_declaration(text: str, start: int) -> int:
    """The next line that opens with a keyword or, outside a block, with any word at the margin."""
    for line in _LINE_START.finditer(text, start):
        in_block = text.rfind("{", start, line.start()) > text.rfind("}", start, line.start())
        if _DECLARATION_START.match(text, line.start()) or (line[1] is not None and not in_block):
            return line.start()
    return len(text)


def _mistakes_in(source: Source, start: int, end: int) -> list[Diagnostic]:
    """Read alone, an unfinished declaration fails at its own end and not somewhere in the next.

    Inside a block, each bad line is blanked in turn so that the lines after it are read too.
    """
    mistakes: list[Diagnostic] = []
    text = source.text[start:end]
    while mistake := _Attempt(Source(source.name, text), 0, len(text)).mistake:
        if mistakes and mistake.code != "syntax":
            break
        at = mistake.span.start
        mistakes.append(evolve(mistake, span=Span(source, start + at, start + mistake.span.end)))
        first, last = text.rfind("\n", 0, at) + 1, text.find("\n", at)
        if not first or last < 0 or "{" not in text[:first] or len(mistakes) == _MAX_IN_A_BLOCK:
            break
        text = text[:first] + " " * (last - first) + text[last:]
    return mistakes


def parse_pattern(source: Source) -> Pattern:
    attempt = _Attempt(source, 0, len(source.text), "expression")
    if attempt.mistake:
        raise SpecError([attempt.mistake])
    assert isinstance(attempt.values[0], Tree)
    pattern: Pattern = attempt.builder.build(attempt.values[0])
    return pattern


class Lexeme(NamedTuple):
    kind: str
    """`keyword`, `word`, `value`, `mark`, `comment` or `break`; `block` for a block's brace; and
    `opening` or `closing` around phones."""
    text: str
    start: int


def lexemes(source: Source) -> list[Lexeme]:
    """All of a text but its spaces. Raises SpecError if it cannot be parsed."""
    attempt = _Attempt(source, 0, len(source.text))
    if attempt.mistake:
        raise SpecError(parse(source)[1])
    assert isinstance(attempt.values[0], Tree)
    kinds: dict[int, str] = {}
    for node in attempt.values[0].iter_subtrees():
        if node.data in ("listing", "literal"):
            kinds |= {id(node.children[0]): "opening", id(node.children[-1]): "closing"}
    found = [
        Lexeme("comment", s.text.rstrip(), s.start) for s in attempt.comments(len(source.text))
    ]
    for token in attempt.tokens:
        text, kind = token.value, kinds.get(id(token)) or _KINDS.get(token.type)
        if kind == "break":
            text = ""
        elif token.type == "HEADING":
            kind, text = "word", " ".join(text.split())
        elif kind is None and text[0].isalpha():
            kind, text = "keyword", " ".join(text.split())
        elif kind is None:
            kind, text = "mark", text if token.type in ("COMPARISON", "ANYTHING") else text[0]
        found.append(Lexeme(kind, text, token.start_pos or 0))
    return sorted(found, key=lambda each: each.start)
