"""Pronouncing dictionaries in the styles of CMUdict, Kaldi, HTK and MFA.

An entry is a word, any probabilities, and its phones. A tab ends a word that holds spaces.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from sylkdsl.errors import SylkError
from sylkdsl.spelling import normalise

SYLLABLE_MARK = "."
_COMMENT = re.compile(r"(?:^\s*(?:;;;|#(?![^\s#]))|\s#(?!\S)).*")
_NOT_A_PHONE = re.compile(r"[01]|\d*\.\d+|\d*\.?\d+[eE][+-]?\d+|\[\S*\]")


class Line(NamedTuple):
    """One line, in pieces that join to give it back. A comment or blank line has no labels."""

    word: str
    head: str
    """Everything before the phones."""
    labels: list[str]
    comment: str


def parse(text: str, name: str, is_label: Callable[[str], bool]) -> list[Line]:
    """`is_label` keeps a phone such as `2` or `#` from being taken for a probability or comment."""
    rows = normalise(text).removesuffix("\n").split("\n")
    keep_marks, hash_is_phone = is_label(SYLLABLE_MARK), is_label("#")
    read = []
    for number, row in enumerate(rows, 1):
        comment = ""
        found = _COMMENT.search(row) if "#" in row or ";;;" in row else None
        if found and not (hash_is_phone and found.start()):
            row, comment = row[: found.start()], found[0]
        if not (labels := row.split()):
            read.append(Line("", row, [], comment))
            continue
        skipped = _word_length(row, is_label) if "\t" in row else 1
        word = labels[0] if skipped == 1 else " ".join(labels[:skipped])
        while (
            skipped < len(labels)
            and labels[skipped][0] in "0123456789.["
            and _is_column(labels[skipped], is_label)
        ):
            skipped += 1
        if skipped == len(labels):
            raise SylkError(
                f"{name}:{number}: `{word}` has no phones. "
                "A line is a word and then its phones, with spaces between them"
            )
        head = row[: len(row) - len(row.split(None, skipped)[-1])]
        del labels[:skipped]
        if SYLLABLE_MARK in labels and not keep_marks:
            labels = [label for label in labels if label != SYLLABLE_MARK]
        read.append(Line(word, head, labels, comment))
    return read


def _word_length(row: str, is_label: Callable[[str], bool]) -> int:
    """How many tokens the word has. Tabs may also stand between phones, or only at the ends."""
    first, tab, _ = row.strip().partition("\t")
    words = first.split()
    return len(words) if tab and not all(map(is_label, words[1:])) else 1


def _is_column(token: str, is_label: Callable[[str], bool]) -> bool:
    return bool(_NOT_A_PHONE.fullmatch(token)) and not is_label(token)
