"""Pronouncing dictionaries in the styles of CMUdict, Kaldi, HTK, MFA and WikiPron.

An entry is a word, any probabilities, and its phones. Tabs divide a line into columns, of which
only the last holds phones. Whatever is not a phone is kept exactly as it was written.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from sylkdsl.support.errors import SylkError
from sylkdsl.support.htk_strings import unquoted
from sylkdsl.support.wording import normalise

SYLLABLE_MARK = "."
_COMMENT = re.compile(r"(?:^\s*(?:;;;|#(?![^\s#]))|\s#(?!\S)).*")
_NOT_A_PHONE = re.compile(r"[01]|\d*\.\d+|\d*\.?\d+[eE][+-]?\d+|\[\S*\]")
_PROBABILITIES = re.compile(r"(?:\s(?:0?\.\d+|1\.0+)(?:\s+\d*\.\d+){0,3})$")
_QUOTED_COLUMN = re.compile(r'\t"[^"\t]+"$')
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
    columns = _usual_columns(entry for entry, _ in rows) if "\t" in text else None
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
        opening = ""
        if entry[-1] == '"' and _QUOTED_COLUMN.search(entry) and not is_label(entry.split()[-1]):
            before, _, phones = entry.rpartition('\t"')  # as R writes a table
            entry, opening, tail = f"{before}\t{phones[:-1]}", '"', f'"{tail}'
        word, head, fields = _divided(entry, columns, is_label)
        head += opening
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


def _usual_columns(entries: Iterable[str]) -> int | None:
    """How many stand before a column of several phones. None if each phone has its own."""
    tabbed = (entry.lstrip() for entry in entries if "\t" in entry)
    counts = Counter(e.count("\t") for e in tabbed if len(e.rpartition("\t")[2].split()) > 1)
    del counts[0]
    return max(counts, key=counts.__getitem__, default=None)


def _divided(
    entry: str, columns: int | None, is_label: Callable[[str], bool]
) -> tuple[str, str, list[str]]:
    """The word, all the text before the phones, and the phones."""
    if "\t" in entry and "\t" in entry.lstrip():
        first, *middle, last = entry.lstrip().split("\t")
        word = _PROBABILITIES.sub("", first.rstrip())
        fields = last.split()
        # A line that has more tabs than the others may have them between its phones.
        spare = " ".join(middle[columns - 1 :] if columns else middle).split()
        if not columns or all(is_label(f) or _NOT_A_PHONE.fullmatch(f) for f in spare):
            fields = spare + fields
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
