"""Pronouncing dictionaries in the styles of CMUdict, Kaldi, HTK, MFA and WikiPron.

An entry is a word, any probabilities, and its phones. Tabs divide a line into columns, of which
only the last holds phones. Whatever is not a phone is kept exactly as it was written.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from sylkdsl.errors import SylkError
from sylkdsl.htk_strings import unquoted
from sylkdsl.spelling import normalise

SYLLABLE_MARK = "."
_COMMENT = re.compile(r"(?:^\s*(?:;;;|#(?![^\s#]))|\s#(?!\S)).*")
_NOT_A_PHONE = re.compile(r"[01]|\d*\.\d+|\d*\.?\d+[eE][+-]?\d+|\[\S*\]")
_PROBABILITIES = re.compile(r"(?:\s(?:0?\.\d+|1\.0+)(?:\s+\d*\.\d+){0,3})$")
_TRANSCRIPTION = re.compile(r"/[^/\s]+/,?")


class Line(NamedTuple):
    """One line, in pieces that join to give it back. A comment or blank line has no labels."""

    word: str
    head: str
    """Everything before the phones."""
    labels: list[str]
    tail: str
    """Any spaces and comment after them."""
    originals: dict[str, str] | None = None
    """How the labels were written, if any is decomposed or has HTK's escapes."""

    def with_phones(self, phones: str) -> str:
        """The line with other text, such as its own labels and dots, in place of its phones."""
        if self.originals:
            phones = " ".join(self.originals.get(label, label) for label in phones.split())
        return self.head + phones + self.tail


def parse(text: str, name: str, is_label: Callable[[str], bool]) -> list[Line]:
    """`is_label` keeps a phone such as `2` or `#` from being taken for a probability or comment."""
    hash_is_phone = is_label("#")
    rows = [_without_tail(row, hash_is_phone) for row in text.removesuffix("\n").split("\n")]
    # Some files have a tab wherever others have a space, and then a phone is a column of its own.
    has_phone_column = "\t" in text and any(_has_spaced_column(entry) for entry, _ in rows)
    keeps_marks = is_label(SYLLABLE_MARK)

    @cache
    def as_label(field: str) -> str:
        label = normalise(field)
        return label if is_label(label) else unquoted(label)

    lines = []
    for number, (entry, tail) in enumerate(rows, 1):
        if not entry:
            lines.append(Line("", "", [], tail))
            continue
        word, head, fields = _divided(entry, has_phone_column, is_label)
        _require_phones(word, fields, f"{name}:{number}", is_label)
        if SYLLABLE_MARK in fields and not keeps_marks:
            fields = [field for field in fields if field != SYLLABLE_MARK]
        if entry.isascii() and "\\" not in entry and '"' not in entry:
            lines.append(Line(word, head, fields, tail))
            continue
        labels = [*map(as_label, fields)]
        originals = None if labels == fields else dict(zip(labels, fields, strict=True))
        lines.append(Line(word, head, labels, tail, originals))
    return lines


def _without_tail(row: str, hash_is_phone: bool) -> tuple[str, str]:
    comment = _COMMENT.search(row) if "#" in row or ";;;" in row else None
    if comment and not (hash_is_phone and comment.start()):
        entry = row[: comment.start()].rstrip()
    else:
        entry = row.rstrip()
    return entry, row[len(entry) :]


def _has_spaced_column(entry: str) -> bool:
    return any(len(column.split()) > 1 for column in entry.lstrip().split("\t")[1:])


def _divided(
    entry: str, has_phone_column: bool, is_label: Callable[[str], bool]
) -> tuple[str, str, list[str]]:
    """The word, all the text before the phones, and the phones."""
    if "\t" in entry and "\t" in entry.lstrip():
        first_column, _, rest = entry.lstrip().partition("\t")
        word = _PROBABILITIES.sub("", first_column.rstrip())
        fields = (rest.rpartition("\t")[2] if has_phone_column else rest).split()
    else:
        word, *fields = entry.split()
    while fields and fields[0][0] in "0123456789.[":
        if not _NOT_A_PHONE.fullmatch(fields[0]) or is_label(fields[0]):
            break
        del fields[0]
    before = entry.rsplit(None, len(fields))[0]
    phones = entry[len(before) :].lstrip()
    return word, entry.removesuffix(phones), fields


def _require_phones(
    word: str, fields: list[str], place: str, is_label: Callable[[str], bool]
) -> None:
    form = "A line is a word and then its phones, with spaces between them"
    if not fields:
        raise SylkError(f"{place}: `{word:.40}` has no phones. {form}")
    if fields[0][0] == "/" and _TRANSCRIPTION.fullmatch(fields[0]) and not is_label(fields[0]):
        raise SylkError(f"{place}: the phones of `{word:.40}` are run together. {form}")
