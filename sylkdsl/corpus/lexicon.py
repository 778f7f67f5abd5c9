"""Pronouncing dictionaries in the styles of CMUdict, Kaldi, HTK, MFA and WikiPron.

An entry is a word, any probabilities, and its phones. Tabs divide a line into columns, of which
only the last holds phones. Whatever is not a phone is kept exactly as it was written.

>>> [line] = parse("cat 0.5 K AE1 T # a pet", "a.dict", is_label=str.isupper)
>>> line.word, line.labels
('cat', ['K', 'AE1', 'T'])
>>> line.with_phones("k æ t")
'cat 0.5 k æ t # a pet'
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
"""From `;;;` or `#` at the start of a line, or a lone `#` later. `#hash` is a word."""
_NOT_A_PHONE = re.compile(r"[01]|\d*\.\d+|\d*\.?\d+[eE][+-]?\d+|\[\S*\]")
"""A probability, or HTK's output symbol in square brackets."""
_TRAILING_PROBABILITIES = re.compile(r"(?:\s(?:0?\.\d+|1\.0+)(?:\s+\d*\.\d+){0,3})$")
"""Up to four probabilities, as MFA has, at the end of the word's column."""
_QUOTED_COLUMN = re.compile(r'\t"[^"\t]+"$')
_SLASHED_TRANSCRIPTION = re.compile(r"/[^/\s]+/,?")

type LabelTest = Callable[[str], bool]
"""Says whether some text is a label of an alphabet in use."""


class Line(NamedTuple):
    """One line, in pieces that join to give it back. A comment or blank line has no labels."""

    word: str
    head: str
    """Everything before the phones."""
    labels: list[str]
    tail: str
    """Any spaces and comment after them."""
    originals: dict[str, str] | None = None
    """How each label was written, if any is in decomposed Unicode or has HTK's escapes."""

    def with_phones(self, phones: str) -> str:
        """The line with other text, such as its labels and dots, in place of its phones."""
        if self.originals:
            phones = " ".join(self.originals.get(label, label) for label in phones.split())
        return self.head + phones + self.tail


def parse(text: str, name: str, is_label: LabelTest) -> list[Line]:
    """A `Line` for each line of the text of the file `name`. Dots between syllables are dropped.

    `is_label` keeps a phone such as `2`, `#` or `.` from being taken for a probability, a comment
    or such a dot. Raises SylkError, with the line, if a word has no phones or they run together.
    """
    hash_is_phone = is_label("#")
    dot_is_phone = is_label(SYLLABLE_MARK)
    rows = [_split_tail(row, hash_is_phone) for row in text.removesuffix("\n").split("\n")]
    usual_tabs = _usual_tabs(entry for entry, _ in rows) if "\t" in text else None

    @cache
    def as_label(field: str) -> str:
        label = normalise(field)
        return label if is_label(label) else unquoted(label)

    lines = []
    for number, (entry, tail) in enumerate(rows, 1):
        if not entry:
            lines.append(Line("", "", [], tail))
            continue
        opening_quote = ""
        if entry[-1] == '"' and _QUOTED_COLUMN.search(entry) and not is_label(entry.split()[-1]):
            # R puts quotes around the column of phones. They go to the head and the tail.
            before, _, phones = entry.removesuffix('"').rpartition('\t"')
            entry = f"{before}\t{phones}"
            opening_quote = '"'
            tail = f'"{tail}'
        word, head, fields = _split_entry(entry, usual_tabs, is_label)
        head += opening_quote
        _require_phones(word, fields, f"{name}:{number}", is_label)
        if SYLLABLE_MARK in fields and not dot_is_phone:
            fields = [field for field in fields if field != SYLLABLE_MARK]
        is_plain = entry.isascii() and "\\" not in entry and '"' not in entry
        if is_plain:  # no field needs normalising or unquoting
            lines.append(Line(word, head, fields, tail))
            continue
        labels = [*map(as_label, fields)]
        originals = None if labels == fields else dict(zip(labels, fields, strict=True))
        lines.append(Line(word, head, labels, tail, originals))
    return lines


def _split_tail(row: str, hash_is_phone: bool) -> tuple[str, str]:
    """The entry, and the spaces and comment after it. If `#` is a phone, comments start a line."""
    comment = _COMMENT.search(row) if "#" in row or ";;;" in row else None
    if comment and (comment.start() == 0 or not hash_is_phone):
        entry = row[: comment.start()].rstrip()
    else:
        entry = row.rstrip()
    return entry, row[len(entry) :]


def _usual_tabs(entries: Iterable[str]) -> int | None:
    """The commonest number of tabs in an entry whose last column has several phones.

    None if there is no such entry, as when each phone has a column to itself.
    """
    tab_counts = []
    for entry in entries:
        before, tab, last_column = entry.lstrip().rpartition("\t")
        if tab and len(last_column.split()) > 1:
            tab_counts.append(before.count("\t") + 1)
    if not tab_counts:
        return None
    commonest, _ = Counter(tab_counts).most_common(1)[0]
    return commonest


def _split_entry(
    entry: str, usual_tabs: int | None, is_label: LabelTest
) -> tuple[str, str, list[str]]:
    """The word, all the text before the phones, and the phones as they are written."""
    if "\t" in entry and "\t" in entry.lstrip():
        first, *middle, last = entry.lstrip().split("\t")
        word = _TRAILING_PROBABILITIES.sub("", first.rstrip())
        fields = last.split()
        # A line that has more tabs than the others may have them between its phones.
        extra_columns = middle[usual_tabs - 1 :] if usual_tabs else middle
        extra = " ".join(extra_columns).split()
        if not usual_tabs or all(is_label(text) or _NOT_A_PHONE.fullmatch(text) for text in extra):
            fields = extra + fields
    else:
        word, *fields = entry.split()
    # The first character is tested only because that is much quicker than the pattern.
    while fields and fields[0][0] in "0123456789.[":
        if not _NOT_A_PHONE.fullmatch(fields[0]) or is_label(fields[0]):
            break
        del fields[0]
    before = entry.rsplit(None, len(fields))[0]
    phones = entry[len(before) :].lstrip()
    return word, entry.removesuffix(phones), fields


def _require_phones(word: str, fields: list[str], place: str, is_label: LabelTest) -> None:
    form = "A line is a word and then its phones, with spaces between them"
    if not fields:
        raise SylkError(f"{place}: `{word:.40}` has no phones. {form}")
    first = fields[0]
    if first[0] == "/" and _SLASHED_TRANSCRIPTION.fullmatch(first) and not is_label(first):
        raise SylkError(f"{place}: the phones of `{word:.40}` are run together. {form}")
