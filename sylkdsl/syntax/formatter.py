"""Laying a spec out. It keeps the author's line breaks and comments, and changes only the
spaces."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from attrs import Factory, define

from sylkdsl.support.diagnostics import Source
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import width
from sylkdsl.syntax.parser import Lexeme, lexemes

_INDENT, _COMMENT_GAP = 2, 4
_LAST_COLUMN = 72
"""A longer line does not push its neighbours' comments out with its own."""
_OPENING, _CLOSING = "([{", ")]}"
_TIGHT_BEFORE = {",", "?", ":", ")", "]"}
_WITH_CALLS = {"process", "label", "with"}


@define
class _Line:
    lexemes: list[Lexeme]
    comment: str
    continues: bool
    """Whether it carries on the declaration or entry above it."""
    depth: int
    cells: list[str] = Factory(list)
    text: str = ""


class _Open(NamedTuple):
    """Where the lines that continue a declaration may line up."""

    after_equals: int | None
    brackets: list[int]


def formatted(source: Source) -> str:
    """Raises SpecError if the text cannot be parsed."""
    read = lexemes(source)
    lines = list(_lines(source, read))
    _join(lines)
    paragraphs = [
        [*run] for filled, run in groupby(lines, lambda e: bool(e.cells or e.comment)) if filled
    ]
    for paragraph in paragraphs:
        _align(paragraph)
    _indent_continuations(lines)
    text = "\n".join(map(_with_comments, paragraphs))
    if _said(lexemes(Source(source.name, text))) != _said(read):
        raise SylkError(f"formatting would change what {source.name} says, so it is left as it is")
    return text


def _said(read: list[Lexeme]) -> list[list[tuple[str, str]]]:
    """The words, with the breaks between declarations; and the comments."""
    words = [(each.kind, each.text) for each in read if each.kind != "comment"]
    return [
        words[words[:1] == [("break", "")] :],
        [("", e.text) for e in read if e.kind == "comment"],
    ]


def _lines(source: Source, read: list[Lexeme]) -> Iterator[_Line]:
    by_line = {n: [*run] for n, run in groupby(read, lambda each: source.position(each.start)[0])}
    depth, continues = 0, False
    for number in range(1, len(source.lines) + 1):
        found = by_line.get(number, [])
        words = [each for each in found if each.kind not in ("comment", "break")]
        comment = "".join(each.text for each in found if each.kind == "comment")
        closes = bool(words) and words[0][:2] == ("block", "}")
        yield _Line(words, comment, continues and not closes, depth - closes)
        depth += sum({"{": 1, "}": -1}[each.text] for each in words if each.kind == "block")
        if last := [each for each in found if each.kind != "comment"][-1:]:
            continues = last[0].kind != "break"


def _join(lines: list[_Line]) -> None:
    """Give each line its cells: the pieces of text that line up with those of its neighbours."""
    calls = False
    for line in (each for each in lines if each.lexemes):
        first = line.lexemes[0]
        calls &= line.continues or line.depth > 0
        heading = next((e.text for e in line.lexemes if e[:2] != ("keyword", "replace")), "")
        is_phone, cells, previous = heading == "phone" and first.kind == "keyword", [""], None
        for each in line.lexemes:
            calls |= each.kind == "keyword" and each.text in _WITH_CALLS
            new_cell = (
                not line.continues
                and previous is not None
                and (
                    (
                        is_phone
                        and (
                            (each.kind == "value" and previous.kind == "value")
                            or each[:2] == ("mark", "[")
                        )
                    )
                    or (
                        len(cells) == 1
                        and each[:2] == ("mark", "=")
                        and not any(b in cells[0] for b in _OPENING)
                    )
                    or (len(cells) == 1 and heading == "feature" and each.kind == "block")
                )
            )
            cells += [""] * new_cell
            spaced = previous is not None and not new_cell and _spaced(previous, each, calls)
            cells[-1], previous = cells[-1] + " " * spaced + each.text, each
        line.cells = cells


def _spaced(before: Lexeme, after: Lexeme, calls: bool) -> bool:
    if before.kind == "opening" or after.kind == "closing":
        return False
    if after.kind == "mark" and after.text in _TIGHT_BEFORE:
        return False
    if before.kind == "mark" and before.text in "([":
        return False
    return not (calls and after[:2] == ("mark", "(") and before.kind == "word")


def _align(paragraph: list[_Line]) -> None:
    def family(line: _Line) -> object:
        first = line.lexemes[0]
        return line.depth, first.text if first.kind == "keyword" else "", len(line.cells) > 1

    starts = [line for line in paragraph if line.cells and not line.continues]
    for _, run in groupby(starts, family):
        rows, widths = [*run], dict[int, int]()
        for at, cell in (pair for row in rows for pair in enumerate(row.cells[:-1])):
            widths[at] = max(widths.get(at, 0), width(cell))
        for row in rows:
            padded = (c + " " * (widths[at] - width(c)) for at, c in enumerate(row.cells[:-1]))
            row.text = " " * _INDENT * row.depth + " ".join([*padded, row.cells[-1]])


def _indent_continuations(lines: list[_Line]) -> None:
    """An operator stands under the `=`, and anything else after it or after an open bracket."""
    state = _Open(None, [])
    for line in lines:
        margin = _INDENT * line.depth
        if line.continues:
            first = line.lexemes[0] if line.lexemes else Lexeme("word", "", 0)
            if first.kind == "keyword" or not (state.brackets or state.after_equals):
                margin += _INDENT * (1 if first.kind == "keyword" else 2)
            elif state.brackets:
                margin = state.brackets[-1] - (first.kind != "word" and first.text in _CLOSING)
            else:
                margin = (state.after_equals or 0) - 2 * (
                    first.kind == "mark" and first.text in "|&-"
                )
            line.text = " " * margin + "".join(line.cells)
        elif line.lexemes:
            state = _Open(None, [])
        else:
            line.text = " " * margin
        state = _after(line, state)


def _after(line: _Line, state: _Open) -> _Open:
    at, (after_equals, brackets) = 0, state
    for each, following in pairwise([*line.lexemes, None]):
        assert each
        at = line.text.index(each.text, at) + len(each.text)
        column = width(line.text[:at])
        if each.kind in ("mark", "opening") and each.text in _OPENING:
            brackets = [*brackets, column if following else _INDENT * (line.depth + 2)]
        elif each.kind in ("mark", "closing") and each.text in _CLOSING:
            brackets = brackets[:-1]
        elif each[:2] == ("mark", "=") and following and not after_equals:
            after_equals = column + 1
    return _Open(after_equals, brackets)


def _with_comments(paragraph: list[_Line]) -> str:
    rows = []
    # A comment line, or a change of depth, starts a new column.
    for _, run in groupby(paragraph, lambda line: (bool(line.cells), line.depth)):
        lines = [*run]
        column = max(
            (w for e in lines if e.comment and (w := width(e.text)) <= _LAST_COLUMN), default=0
        )
        for line in lines:
            gap = " " * (max(column - width(line.text), 0) + _COMMENT_GAP) if line.cells else ""
            rows.append(line.text + gap * bool(line.comment) + line.comment + "\n")
    return "".join(rows)
