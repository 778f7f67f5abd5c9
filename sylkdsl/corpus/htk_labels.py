"""The lines of an HTK label file as phones and words, with their times still as written.

A line is `start end name [score] {name [score]}`. Each further name starts a unit of the next level
up: a word after a phone, or a phone and then a word after a state.

>>> phones, words = phones_and_words([Segment(0, 1, ["sil-a+t", "at"]), Segment(1, 2, ["a-t+sil"])])
>>> [phone.text for phone in phones], words
(['a', 't'], [Interval(start=0, end=2, text='at')])
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sylkdsl.corpus.textgrid import Interval
from sylkdsl.support.htk_strings import unquoted

_SCORE = re.compile(r"[-+]?[\d.]*\d(?:e[-+]?\d+)?")
_NUMBERED_STATE = re.compile(r"(.+)\[(\d{1,3})\]")
_HVITE_STATE = re.compile(r"(?:.+_)?s\d+")
_TRIPHONE = re.compile(r"[^-]+-([^+]+)\+.+")
_LEFT_BIPHONE = re.compile(r"([^-]+)-(.+)")
_RIGHT_BIPHONE = re.compile(r"([^+]+)\+(.+)")


class Segment(NamedTuple):
    """One line of an HTK label file, without its scores."""

    start: float
    end: float
    names: list[str]
    """The name of its state or phone, and then those of the larger units that start with it."""


def names_in(fields: Sequence[str]) -> list[str]:
    """The names among the fields that follow a line's times. A number after a name is a score."""
    names = []
    follows_a_name = False
    for field in fields:
        is_score = follows_a_name and _SCORE.fullmatch(field)
        if not is_score:
            names.append(unquoted(field))
        follows_a_name = not is_score
    return names


def phones_and_words(segments: list[Segment]) -> tuple[list[Interval], list[Interval]]:
    """The phones of some lines, and their words if they name any.

    States are joined into their phone, and a name with context, such as `k-a+t`, gives its centre.
    """
    segments = _joined_states(segments)
    centres = _centres([segment.names[0] for segment in segments])
    phones = []
    words: list[Interval] = []
    for (start, end, names), centre in zip(segments, centres, strict=True):
        phones.append(Interval(start, end, centre))
        if len(names) > 1:
            words.append(Interval(start, end, names[1]))
        elif words:
            words[-1] = words[-1]._replace(end=end)
    return phones, words


def _joined_states(segments: list[Segment]) -> list[Segment]:
    """A segment for each phone, where the file may have one for each state."""
    if segments and _has_phones_above_states(segments):
        return _joined_by_level(segments)
    return _joined_by_number(segments)


def _has_phones_above_states(segments: list[Segment]) -> bool:
    """Whether a phone's name follows that of its first state, as HVite writes them.

    That is either `s2 a`, `s3`, or `a[2] a`, `a[3]`.
    """
    first_state, *above = segments[0].names
    if not above:
        return False
    if all(_HVITE_STATE.fullmatch(segment.names[0]) for segment in segments):
        return True
    numbered = _NUMBERED_STATE.fullmatch(first_state)
    return numbered is not None and numbered[1] == above[0]


def _joined_by_level(segments: list[Segment]) -> list[Segment]:
    """Start a phone at each line that has a name after that of its state."""
    phones: list[Segment] = []
    for start, end, (_, *above) in segments:
        if above:
            phones.append(Segment(start, end, above))
        else:
            phones[-1] = phones[-1]._replace(end=end)
    return phones


def _joined_by_number(segments: list[Segment]) -> list[Segment]:
    """Join states such as `a[2]`, `a[3]`, as HTS and Merlin write them. Other names are kept.

    A phone starts where the name changes, or where the number of the state does not rise.
    """
    phones: list[Segment] = []
    previous = None
    for segment in segments:
        state = _NUMBERED_STATE.fullmatch(segment.names[0])
        if not state:
            phones.append(segment)
        elif previous and state[1] == previous[1] and int(state[2]) > int(previous[2]):
            phones[-1] = phones[-1]._replace(end=segment.end)
        else:
            phones.append(segment._replace(names=[state[1], *segment.names[1:]]))
        previous = state
    return phones


def _centres(names: list[str]) -> list[str]:
    """The names without their contexts, if they have contexts."""
    if _have_contexts(names):
        return [_centre(name) for name in names]
    return names


def _have_contexts(names: list[str]) -> bool:
    """Whether any is a triphone, or at least two contexts agree with the neighbouring names.

    One is not enough, since a phone such as TIMIT's `ax-h` only looks like a biphone.
    """
    if any(_TRIPHONE.fullmatch(name) for name in names):
        return True
    agreements = 0
    for first, second in pairwise(names):
        if first.endswith(f"+{_centre(second)}"):
            agreements += 1
        if second.startswith(f"{_centre(first)}-"):
            agreements += 1
    return agreements > 1


def _centre(name: str) -> str:
    if match := _TRIPHONE.fullmatch(name):
        return match[1]
    if match := _LEFT_BIPHONE.fullmatch(name):
        return match[2]
    if match := _RIGHT_BIPHONE.fullmatch(name):
        return match[1]
    return name
