"""Laying a spec out. It keeps the author's line breaks and comments, and changes only the spaces.

Each line is cut into *cells*, the pieces of text that line up with those of its neighbours. Lines
that continue a declaration are then indented, and comments are put in a column.

>>> print(formatted(Source("spec", "class C=[ stop ]|{p t}\\nclass Long = V  V")), end="")
class C    = [stop] | {p t}
class Long = V V
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from attrs import Factory, define

from sylkdsl.support.diagnostics import Source
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import width
from sylkdsl.syntax.parser import Lexeme, lexemes

# These three widths, in columns, are a matter of taste.
_INDENT = 2
_COMMENT_GAP = 4
_MAX_ALIGNED_WIDTH = 72
"""A longer line does not push its neighbours' comments out with its own."""

_OPENING_BRACKETS = frozenset("([{")
_CLOSING_BRACKETS = frozenset(")]}")
_OPERATORS = frozenset("|&-")
_NO_SPACE_BEFORE = frozenset(",?:)]")
_NO_SPACE_AFTER = frozenset("([")
_KEYWORDS_BEFORE_CALLS = frozenset({"process", "label", "with"})
"""After these, `name (` is a call and loses its space. Elsewhere it is a sequence of patterns."""


@define
class _Line:
    lexemes: list[Lexeme]
    """Without the comment and the break."""
    comment: str
    continues: bool
    """Whether it carries on the declaration or entry above it."""
    depth: int
    """How many blocks it is inside."""
    cells: list[str] = Factory(list)
    text: str = ""
    """The line as it is laid out, without its comment."""


class _Anchors(NamedTuple):
    """The columns at which the lines that continue a declaration may line up."""

    after_equals: int | None = None
    brackets: tuple[int, ...] = ()
    """One for each bracket that is still open."""


def formatted(source: Source) -> str:
    """Return a spec's text in the standard layout.

    Raises SpecError if it cannot be parsed. The result is parsed again as a safeguard, and
    SylkError is raised if any word or comment would have changed.
    """
    original = lexemes(source)
    lines = list(_lines(source, original))
    _fill_cells(lines)
    paragraphs = [list(run) for is_blank, run in groupby(lines, _is_blank) if not is_blank]
    for paragraph in paragraphs:
        _align(paragraph)
    _indent_continuations(lines)
    text = "\n".join(map(_with_comments, paragraphs))
    reparsed = lexemes(Source(source.name, text))
    if _content(reparsed) != _content(original):
        raise SylkError(f"formatting would change what {source.name} says, so it is left as it is")
    return text


def _is_blank(line: _Line) -> bool:
    return not line.cells and not line.comment


def _is(lexeme: Lexeme, kind: str, text: str) -> bool:
    return lexeme.kind == kind and lexeme.text == text


def _content(all_lexemes: list[Lexeme]) -> tuple[list[tuple[str, str]], list[str]]:
    """The words, with the breaks between declarations; and the comments."""
    words = [(lexeme.kind, lexeme.text) for lexeme in all_lexemes if lexeme.kind != "comment"]
    if words and words[0] == ("break", ""):
        del words[0]  # Blank lines at the top are dropped.
    comments = [lexeme.text for lexeme in all_lexemes if lexeme.kind == "comment"]
    return words, comments


def _lines(source: Source, all_lexemes: list[Lexeme]) -> Iterator[_Line]:
    def line_number(lexeme: Lexeme) -> int:
        return source.position(lexeme.start)[0]

    by_line = {number: list(run) for number, run in groupby(all_lexemes, line_number)}
    depth = 0
    continues = False
    for number in range(1, len(source.lines) + 1):
        on_line = by_line.get(number, [])
        comment = "".join(lexeme.text for lexeme in on_line if lexeme.kind == "comment")
        code = [lexeme for lexeme in on_line if lexeme.kind != "comment"]
        words = [lexeme for lexeme in code if lexeme.kind != "break"]
        if words and _is(words[0], "block", "}"):
            yield _Line(words, comment, continues=False, depth=depth - 1)
        else:
            yield _Line(words, comment, continues, depth)
        braces = [lexeme.text for lexeme in words if lexeme.kind == "block"]
        depth += braces.count("{") - braces.count("}")
        if code:
            continues = code[-1].kind != "break"


def _fill_cells(lines: list[_Line]) -> None:
    """Join each line's lexemes into its cells."""
    in_calls = False
    for line in lines:
        if not line.lexemes:
            continue
        starts_declaration = not line.continues and line.depth <= 0
        if starts_declaration:
            in_calls = False
        previous = None
        for lexeme in line.lexemes:
            if lexeme.kind == "keyword" and lexeme.text in _KEYWORDS_BEFORE_CALLS:
                in_calls = True
            if previous is None or _starts_cell(line, previous, lexeme):
                line.cells.append(lexeme.text)
            elif _needs_space(previous, lexeme, in_calls):
                line.cells[-1] += " " + lexeme.text
            else:
                line.cells[-1] += lexeme.text
            previous = lexeme


def _first_word(line: _Line) -> str:
    """What the line starts with, after any `replace`."""
    for lexeme in line.lexemes:
        if not _is(lexeme, "keyword", "replace"):
            return lexeme.text
    return ""


def _starts_cell(line: _Line, previous: Lexeme, lexeme: Lexeme) -> bool:
    """Cells start at a line's first `=`, at a feature's values, and at each value of a phone."""
    if line.continues:
        return False
    in_first_cell = len(line.cells) == 1
    if _is(lexeme, "mark", "="):
        return in_first_cell and _OPENING_BRACKETS.isdisjoint(line.cells[0])
    if lexeme.kind == "block":
        return in_first_cell and _first_word(line) == "feature"
    follows_value = lexeme.kind == "value" and previous.kind == "value"
    if follows_value or _is(lexeme, "mark", "["):
        return line.lexemes[0].kind == "keyword" and _first_word(line) == "phone"
    return False


def _needs_space(before: Lexeme, after: Lexeme, in_calls: bool) -> bool:
    if before.kind == "opening" or after.kind == "closing":
        return False
    if after.kind == "mark" and after.text in _NO_SPACE_BEFORE:
        return False
    if before.kind == "mark" and before.text in _NO_SPACE_AFTER:
        return False
    opens_call = in_calls and before.kind == "word" and _is(after, "mark", "(")
    return not opens_call


def _align(paragraph: list[_Line]) -> None:
    """Set the text of each line that starts something. Neighbours of one kind share columns."""
    first_lines = [line for line in paragraph if line.cells and not line.continues]
    for _, run in groupby(first_lines, _alignment_key):
        lines = list(run)
        widths: dict[int, int] = {}
        for line in lines:
            for at, cell in enumerate(line.cells[:-1]):
                widths[at] = max(widths.get(at, 0), width(cell))
        for line in lines:
            *leading, last = line.cells
            padded = [_padded(cell, widths[at]) for at, cell in enumerate(leading)]
            line.text = " " * _INDENT * line.depth + " ".join([*padded, last])


def _alignment_key(line: _Line) -> tuple[int, str, bool]:
    first = line.lexemes[0]
    keyword = first.text if first.kind == "keyword" else ""
    return line.depth, keyword, len(line.cells) > 1


def _padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def _indent_continuations(lines: list[_Line]) -> None:
    """Set the text of the lines that `_align` left: those that continue another, or are empty."""
    anchors = _Anchors()
    for line in lines:
        if line.continues:
            line.text = " " * _continuation_margin(line, anchors) + "".join(line.cells)
        elif line.lexemes:
            anchors = _Anchors()
        else:
            line.text = " " * _INDENT * line.depth
        anchors = _anchors_after(line, anchors)


def _continuation_margin(line: _Line, anchors: _Anchors) -> int:
    """An operator stands under the `=`, and anything else after it or after an open bracket."""
    first = line.lexemes[0] if line.lexemes else Lexeme("word", "", 0)
    if first.kind == "keyword":
        return _INDENT * (line.depth + 1)
    if anchors.brackets:
        if first.kind != "word" and first.text in _CLOSING_BRACKETS:
            return anchors.brackets[-1] - 1
        return anchors.brackets[-1]
    if anchors.after_equals:
        if first.kind == "mark" and first.text in _OPERATORS:
            return anchors.after_equals - len("= ")
        return anchors.after_equals
    return _INDENT * (line.depth + 2)


def _anchors_after(line: _Line, anchors: _Anchors) -> _Anchors:
    after_equals, brackets = anchors
    end = 0
    for count, lexeme in enumerate(line.lexemes, 1):
        ends_line = count == len(line.lexemes)
        end = line.text.index(lexeme.text, end) + len(lexeme.text)
        column = width(line.text[:end])
        if lexeme.kind in ("mark", "opening") and lexeme.text in _OPENING_BRACKETS:
            anchor = _INDENT * (line.depth + 2) if ends_line else column
            brackets = (*brackets, anchor)
        elif lexeme.kind in ("mark", "closing") and lexeme.text in _CLOSING_BRACKETS:
            brackets = brackets[:-1]
        elif _is(lexeme, "mark", "=") and not ends_line and not after_equals:
            after_equals = column + 1
    return _Anchors(after_equals, brackets)


def _with_comments(paragraph: list[_Line]) -> str:
    rows = []
    # A comment line, or a change of depth, starts a new column.
    for _, run in groupby(paragraph, lambda line: (bool(line.cells), line.depth)):
        lines = list(run)
        widths = [width(line.text) for line in lines if line.comment]
        column = max((columns for columns in widths if columns <= _MAX_ALIGNED_WIDTH), default=0)
        for line in lines:
            code = line.text
            if line.cells and line.comment:
                code = _padded(code, column) + " " * _COMMENT_GAP
            rows.append(code + line.comment + "\n")
    return "".join(rows)
