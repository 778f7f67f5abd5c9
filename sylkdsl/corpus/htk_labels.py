"""The lines of an HTK label file as phones and words, with their times still as written.

A line is `start end name [score] {name [score]}`. Each further name starts a unit of the next level
up: a word after a phone, or a phone and then a word after a state.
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
    start: float
    end: float
    names: list[str]
    """Its own, and then those of the larger units that start with it."""


def names_in(fields: Sequence[str]) -> list[str]:
    """The names among the fields that follow a line's times."""
    names = []
    follows_a_name = False
    for field in fields:
        is_score = follows_a_name and _SCORE.fullmatch(field)
        if not is_score:
            names.append(unquoted(field))
        follows_a_name = not is_score
    return names


def phones_and_words(segments: list[Segment]) -> tuple[list[Interval], list[Interval]]:
    """States are joined into their phone, and a context such as `k-a+t` is its centre."""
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
    """HTS and Merlin write `a[2]`, `a[3]`. HVite writes `s2 a`, `s3`, or `a[2] a`, `a[3]`."""
    if not segments:
        return []
    first_state, *above_first = segments[0].names
    numbered = _NUMBERED_STATE.fullmatch(first_state)
    are_hvites = above_first and all(_HVITE_STATE.fullmatch(each.names[0]) for each in segments)
    if not are_hvites and not (numbered and above_first[:1] == [numbered[1]]):
        return _joined_by_number(segments)
    phones: list[Segment] = []
    for start, end, (_, *above) in segments:
        if above:
            phones.append(Segment(start, end, above))
        else:
            phones[-1] = phones[-1]._replace(end=end)
    return phones


def _joined_by_number(segments: list[Segment]) -> list[Segment]:
    """A phone starts where the name changes, or the number of the state does not rise."""
    phones: list[Segment] = []
    previous = None
    for segment in segments:
        state = _NUMBERED_STATE.fullmatch(segment.names[0])
        if state and previous and state[1] == previous[1] and int(state[2]) > int(previous[2]):
            phones[-1] = phones[-1]._replace(end=segment.end)
        else:
            phones.append(
                segment._replace(names=[state[1], *segment.names[1:]]) if state else segment
            )
        previous = state
    return phones


def _centres(names: list[str]) -> list[str]:
    """A name such as TIMIT's `ax-h` is a biphone only where the names around it are contexts."""
    has_contexts = (
        any(map(_TRIPHONE.fullmatch, names))
        or sum(_names_its_neighbour(*pair) for pair in pairwise(names)) > 1
    )
    return [*map(_centre, names)] if has_contexts else names


def _centre(name: str) -> str:
    if found := _TRIPHONE.fullmatch(name):
        return found[1]
    if found := _LEFT_BIPHONE.fullmatch(name):
        return found[2]
    if found := _RIGHT_BIPHONE.fullmatch(name):
        return found[1]
    return name


def _names_its_neighbour(first: str, second: str) -> int:
    """How many of two names in a row have the other's centre as their context."""
    return first.endswith(f"+{_centre(second)}") + second.startswith(f"{_centre(first)}-")
