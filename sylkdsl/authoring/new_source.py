"""Reading the labels and words from which a first spec is made, before any phone is known."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from sylkdsl.authoring.ipa import features_of
from sylkdsl.authoring.spec_writing import is_pause
from sylkdsl.corpus import lexicon
from sylkdsl.corpus.options import DataOptions
from sylkdsl.corpus.transcripts import AlignedCorpus, index_or_text
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import normalise

_MARKED_LABEL = re.compile(r"(?P<stress>[ˈˌ]?)(?P<phone>.*?)(?P<tone>(?<=\D)\d|[˥˦˧˨˩]*)")
_COMMENT_OR_COMMA = re.compile(r"(?m)(^|\s)(#|;;;).*|,")
_KALDI_FIRST_ROW = ["<eps>", "0"]
"""How Kaldi's phones.txt starts."""
_MAX_REPEATED_SHARE = 0.2
"""The share of a phone list that may be repeats, made by mistake. A lexicon has far more.
A judgement, not measured."""
_MAX_PHONE_LETTERS = 3
"""The length of a phone's label in the usual alphabets that are not IPA. A judgement."""


class MarkedLabel(NamedTuple):
    """A label in three parts, any of which may be empty."""

    stress: str
    """The IPA stress mark before the phone."""
    phone: str
    tone: str
    """The digit or the tone letters after the phone."""


def split_marks(label: str) -> MarkedLabel:
    """Separate a label's phone from its marks of stress and tone.

    >>> split_marks("AH0")
    MarkedLabel(stress='', phone='AH', tone='0')
    """
    found = _MARKED_LABEL.fullmatch(label)
    if not found:
        return MarkedLabel("", label, "")
    return MarkedLabel(found["stress"], found["phone"], found["tone"])


def read_source(path: Path, options: DataOptions) -> tuple[list[str], list[list[str]]]:
    """Return every label in a file or folder, with repeats, and the labels of each word.

    A list of phones has no words. Raises SylkError for a lexicon without spaces between its phones.
    """
    found = index_or_text(path, options)
    if not isinstance(found, str):
        words = [word.labels for word in AlignedCorpus(found, options).words()]
    elif (phones := _listed_phones(found, path, options)) is not None:
        return phones, []
    else:
        words = _lexicon_words(found, path)
    return [label for word in words for label in word], words


def _listed_phones(text: str, path: Path, options: DataOptions) -> list[str] | None:
    """Return the phones of a list of phones, or None if the text is a lexicon."""
    lines = _COMMENT_OR_COMMA.sub(" ", normalise(text)).split("\n")
    rows = [row for row in map(str.split, lines) if row]
    if rows and rows[0] == _KALDI_FIRST_ROW:
        return [row[0] for row in rows[1:]]
    if not _is_phone_list(rows):
        return None
    if len(rows) > 1 and any(len(row) > 1 for row in rows):
        options.note(f"{path} is read as a list of phones, since its lines start with no words")
    return [phone for row in rows for phone in row]


def _lexicon_words(text: str, path: Path) -> list[list[str]]:
    entries = [entry for entry in lexicon.parse(text, str(path), lambda _: False) if entry.labels]
    unspaced = [
        entry
        for entry in entries
        if len(entry.labels) == 1 and _is_word(entry.labels[0], _MAX_PHONE_LETTERS)
    ]
    if 2 * len(unspaced) > len(entries):
        raise SylkError(
            f"{path}: the phones of `{unspaced[0].word}` and the others are run together, as "
            f"in `{unspaced[0].labels[0]}`. Put spaces between them"
        )
    return [entry.labels for entry in entries]


def _is_phone_list(rows: list[list[str]]) -> bool:
    """Tell a list from a lexicon, whose lines start with words or repeat the same few phones."""
    later_fields = [field for row in rows for field in row[1:]]
    if not later_fields:
        return True
    if any(re.fullmatch("/.+/", field) for field in later_fields):
        return False

    phones = set(later_fields)
    if all(_is_ipa(phone) for phone in phones):
        phone_letters = 1
    else:
        longest = max(len(split_marks(phone).phone) for phone in phones)
        phone_letters = min(longest, _MAX_PHONE_LETTERS)
    headwords = sum(row[0] not in phones and _is_word(row[0], phone_letters) for row in rows)
    if 2 * headwords > len(rows):
        return False

    repeats = len(later_fields) - len(phones)
    has_many_repeats = repeats > max(1, _MAX_REPEATED_SHARE * len(later_fields))
    could_be_entries = len(rows) > 1 and all(len(row) > 1 for row in rows)
    return not (has_many_repeats and could_be_entries)


def _is_word(field: str, phone_letters: int) -> bool:
    """Whether a field is not IPA, and is too long for a phone or is in a script without case."""
    is_caseless = unicodedata.category(field[0]) == "Lo"
    is_long = len(split_marks(field).phone) > phone_letters
    return (is_long or is_caseless) and not _is_ipa(field)


def _is_ipa(label: str) -> bool:
    return is_pause(label) or features_of(split_marks(label).phone) is not None
