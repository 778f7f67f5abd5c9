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
from sylkdsl.syntax.mistakes import KEYWORDS, syntax_diagnostic
from sylkdsl.syntax.tables import parser
from sylkdsl.syntax.tree import Module, Pattern, Statement

# These limits are judgements, not measured.
MAX_NESTING = 30
"""Of parentheses. It keeps whatever walks a pattern within Python's limit on recursion."""
MAX_SYNTAX_ERRORS = 100
"""After this many, the rest of a file is skipped."""
_MAX_ERRORS_IN_BLOCK = 10
_CACHED_FILES = 32
"""An editor checks the same imports at every keystroke."""

_DECLARATION_START = re.compile(rf"\n[^\S\n]*+(?=(?:{'|'.join(KEYWORDS)})\b[^\S\n]++[^=])")
"""The break before a line that opens with a keyword, unless `=` shows that it is used as a name."""
_LINE_START = re.compile(r"\n(?:(?=(?!using\b|with\b)(?P<at_margin>\w))|(?=[^\S\n]++\w))")
"""The break before a line that opens with a word, other than `using` or `with` at the margin."""
_SPACE_AND_COMMENTS = re.compile(r"(?:\s|#[^\n]*)*+")
_COMMENT = re.compile(r"#[^\n]*")

_LEXEME_KINDS = frozendict(
    NAME="word",
    PHONE="word",
    QUOTED="word",
    NUMBER="word",
    VALUE="value",
    NEWLINE="break",
    LBRACE="block",
    RBRACE="block",
)
"""By the type of a token. The others are keywords and marks."""
_MAY_HOLD_HASH = frozenset({"PHONE", "QUOTED", "NAME", "HEADING"})
"""The types of token in which `#` starts no comment."""
_STATEMENT_LIST_RULES = ("start", "__start", "_statement")
"""How Lark's names begin for the nodes that hold statements."""


class _Attempt:
    """One run of the parser over a stretch of the text, up to its end or the first mistake."""

    def __init__(self, source: Source, start: int, end: int, rule: str = "start") -> None:
        self.builder = Builder(source, start)
        self.tokens: list[Token] = []
        self.mistake: Diagnostic | None = None
        self._stretch = Span(source, start, end)
        text = TextSlice.cast_from(self._stretch.text + "\n")
        self._parser = parser().parse_interactive(text, rule)
        self._stack: list[object] = self._parser.parser_state.value_stack
        try:
            self._run()
        except UnexpectedInput as error:
            self.mistake = syntax_diagnostic(
                error, self._parser.accepts(), self.tokens, self._stretch
            )

    def _run(self) -> None:
        depth = 0
        for token in self._parser.lexer_thread.lex(self._parser.parser_state):
            self._parser.feed_token(token)
            self.tokens.append(token)
            if token.type == "_OPEN":
                depth += 1
            elif token.type == "RPAR":
                depth -= 1
            if depth > MAX_NESTING:
                message = f"parentheses are nested more than {MAX_NESTING} deep"
                hint = "Give an inner part a name with `class`."
                self.mistake = Diagnostic("error", "limit", message, self.builder.span(token), hint)
                return
        last_token = self.tokens[-1] if self.tokens else None
        self._stack = [self._parser.feed_eof(last_token)]

    def parse_tree(self) -> Tree[Token]:
        """Return Lark's tree of the whole stretch, which must have had no mistake."""
        root = self._stack[0]
        assert isinstance(root, Tree)
        return root

    def statements(self) -> Iterator[Statement]:
        """Yield the statements that were read to their end."""
        index_at = {token.start_pos: index for index, token in enumerate(self.tokens)}
        first = 0
        for value, following in pairwise([*self._top_level(), None]):
            if isinstance(value, Token):
                first = index_at[value.start_pos] + 1
            elif isinstance(value, Tree) and isinstance(following, Token):
                last = index_at[following.start_pos] - 1
                span = self.builder.span(self.tokens[first], self.tokens[last])
                declarations = tuple(self.builder.build(value))
                yield Statement(declarations, replaces=value.data == "replacement", span=span)

    def _top_level(self) -> Iterator[object]:
        """Statements and line ends. After a mistake they are still on the parser's stack."""
        for value in self._stack:
            if isinstance(value, Tree) and value.data.startswith(_STATEMENT_LIST_RULES):
                yield from value.children
            elif isinstance(value, Token) and value.type == "NEWLINE":
                yield value
            else:
                return

    def comments(self, end: int) -> Iterator[Span]:
        """Yield the comments up to the offset `end`. The lexer drops them, so they are sought."""
        source = self._stretch.source
        position = self._stretch.start
        words_with_hash = [
            self.builder.span(token)
            for token in self.tokens
            if "#" in token and token.type in _MAY_HOLD_HASH
        ]
        for span in [*words_with_hash, Span(source, end, end)]:
            for comment in _COMMENT.finditer(source.text, position, min(span.start, end)):
                yield Span(source, *comment.span())
            position = span.end


@lru_cache(_CACHED_FILES)
def parse(source: Source) -> tuple[Module, list[Diagnostic]]:
    """Return all that can be read, and at least one diagnostic for each declaration that cannot.

    Results are cached, so the caller must not change the list.
    """
    text = source.text
    statements: list[Statement] = []
    comments: list[Span] = []
    skipped: list[Span] = []
    mistakes: list[Diagnostic] = []
    position = 0
    while position < len(text):
        attempt = _Attempt(source, position, len(text))
        complete = list(attempt.statements())
        statements += complete
        if not attempt.mistake:
            comments += attempt.comments(len(text))
            break
        if complete:
            position = complete[-1].span.end
        bad_start = _skip_space(text, position)
        comments += attempt.comments(bad_start)
        position = _end_of_declaration(text, bad_start)
        mistakes += _mistakes_in(source, bad_start, position) or [attempt.mistake]
        if len(mistakes) >= MAX_SYNTAX_ERRORS:
            position = len(text)
        skipped.append(Span(source, bad_start, position))
    return Module(tuple(statements), tuple(comments), tuple(skipped)), mistakes


def _skip_space(text: str, position: int) -> int:
    space = _SPACE_AND_COMMENTS.match(text, position)
    assert space  # It matches the empty string too.
    return space.end()


def _end_of_declaration(text: str, start: int) -> int:
    """The next line that opens with a keyword or, outside a block, with any word at the margin."""
    for line in _LINE_START.finditer(text, start):
        end = line.start()
        if _DECLARATION_START.match(text, end):
            return end
        in_block = text.rfind("{", start, end) > text.rfind("}", start, end)
        if line["at_margin"] and not in_block:
            return end
    return len(text)


def _mistakes_in(source: Source, start: int, end: int) -> list[Diagnostic]:
    """Read alone, an unfinished declaration fails at its own end and not somewhere in the next.

    Inside a block, each bad line is blanked in turn so that the lines after it are read too.
    """
    mistakes: list[Diagnostic] = []
    text = source.text[start:end]
    while len(mistakes) < _MAX_ERRORS_IN_BLOCK:
        mistake = _Attempt(Source(source.name, text), 0, len(text)).mistake
        if not mistake:
            break
        if mistakes and mistake.code != "syntax":
            break
        span = Span(source, start + mistake.span.start, start + mistake.span.end)
        mistakes.append(evolve(mistake, span=span))
        line_start = text.rfind("\n", 0, mistake.span.start) + 1
        line_end = text.find("\n", mistake.span.start)
        is_last_line = line_end < 0
        if is_last_line or "{" not in text[:line_start]:
            break
        text = text[:line_start] + " " * (line_end - line_start) + text[line_end:]
    return mistakes


def parse_pattern(source: Source) -> Pattern:
    """Parse a text that is one pattern. Raises SpecError at its first mistake."""
    attempt = _Attempt(source, 0, len(source.text), "expression")
    if attempt.mistake:
        raise SpecError([attempt.mistake])
    pattern: Pattern = attempt.builder.build(attempt.parse_tree())
    return pattern


class Lexeme(NamedTuple):
    """A token or a comment, as the formatter sees it."""

    kind: str
    """`keyword`, `word`, `value`, `mark`, `comment` or `break`; `block` for a block's brace; and
    `opening` or `closing` around phones."""
    text: str
    start: int
    """Its offset in the source."""


def lexemes(source: Source) -> list[Lexeme]:
    """Return all of a text but its spaces, in order. Raises SpecError if it cannot be parsed."""
    attempt = _Attempt(source, 0, len(source.text))
    if attempt.mistake:
        _, mistakes = parse(source)
        raise SpecError(mistakes)
    # Only the tree tells the braces around phones from those of a block.
    delimiter_kinds: dict[int, str] = {}
    for node in attempt.parse_tree().iter_subtrees():
        if node.data in ("listing", "literal"):
            delimiter_kinds[id(node.children[0])] = "opening"
            delimiter_kinds[id(node.children[-1])] = "closing"
    comments = [
        Lexeme("comment", comment.text.rstrip(), comment.start)
        for comment in attempt.comments(len(source.text))
    ]
    code = [_lexeme(token, delimiter_kinds.get(id(token))) for token in attempt.tokens]
    return sorted([*comments, *code], key=lambda lexeme: lexeme.start)


def _lexeme(token: Token, delimiter_kind: str | None) -> Lexeme:
    kind = delimiter_kind or _LEXEME_KINDS.get(token.type)
    text = token.value
    start = token.start_pos or 0
    if kind == "break":
        return Lexeme(kind, "", start)
    if kind is not None:
        return Lexeme(kind, text, start)
    if token.type == "HEADING":
        return Lexeme("word", " ".join(text.split()), start)
    if text[0].isalpha():
        return Lexeme("keyword", " ".join(text.split()), start)
    if token.type in ("COMPARISON", "ANYTHING"):
        return Lexeme("mark", text, start)
    # Any other mark is one character, but its token may include the space and comments after it.
    return Lexeme("mark", text[0], start)
