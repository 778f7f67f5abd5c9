"""Time-aligned labels in any format, each as the TextGrid that it would be.

TIMIT `.phn` and `.wrd` count samples. HTK `.lab` files and MLFs count 100 ns, and may name a word
after its first phone. Festival `.lab` files give end times, after a header that ends in `#`. A CTM
gives utterance, channel, start and duration in seconds.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from math import isfinite
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from sylkdsl.corpus import textgrid
from sylkdsl.corpus.htk_labels import Segment, names_in, phones_and_words
from sylkdsl.corpus.textgrid import Interval, TextGrid, Tier
from sylkdsl.corpus.time_units import SoundLength, htk_unit, timit_unit
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_bytes, read_rows
from sylkdsl.support.htk_strings import split_fields, unquoted

ROUNDING = 1e-4
"""Seconds. A gap or an overlap shorter than this is only the rounding of times."""
_WORD_POSITION = re.compile(r"(.+)_([BEIS])")


class Labels(NamedTuple):
    """One utterance's labels. Every interval lasts, and none overlaps another of its tier."""

    grid: TextGrid
    remarks: list[str]
    """What was assumed or left out, each worded to follow "3 utterances"."""


type Row = tuple[int, list[str]]
type SoundFinder = Callable[[], SoundLength | None]
type Reader = Callable[[SoundFinder], Labels]
"""Reads one utterance, and asks for its recording only if the times need it."""


class ListEntry(NamedTuple):
    """One of the utterances that an MLF or a CTM lists."""

    parts: tuple[str, ...]
    """The folders that it names, if any, and its name without a suffix."""
    channel: str
    read: Reader


def read_textgrid(path: Path, _find_sound: SoundFinder, data: bytes | None = None) -> Labels:
    """A TextGrid, long or short. `data` is its content, where that can be read only once."""
    return checked(textgrid.from_bytes(data or read_bytes(path), str(path)), path)


def checked(grid: TextGrid, path: Path, remarks: Iterable[str] = ()) -> Labels:
    """The one check of intervals, for every format.

    An overlap is refused. An interval of no length, such as an `sp` that HVite skipped, is left
    out, since Praat would drop the one after it.
    """
    said = [remark for remark in remarks if remark]
    tiers = []
    for tier in grid.tiers:
        if not tier.points:
            lasting = [item for item in tier.items if item.end > item.start]
            if any(item.text.strip() for item in tier.items if item.end == item.start):
                said.append("with labels of no length, which are left out")
            _require_no_overlap(lasting, tier.name, path)
            tier = evolve(tier, items=lasting)
        tiers.append(tier)
    return Labels(evolve(grid, tiers=tiers), said)


def _require_no_overlap(intervals: list[Interval], tier: str, path: Path) -> None:
    for before, after in pairwise(intervals):
        if after.start < before.end - ROUNDING:
            raise SylkError(
                f"{path}: in the tier `{tier}`, `{before.text:.40}` and `{after.text:.40}` overlap "
                f"at {after.start:g} s"
            )


def _as_labels(
    path: Path, phones: list[Interval], words: list[Interval], remarks: Iterable[str] = ()
) -> Labels:
    end = max((interval.end for interval in phones + words), default=0.0)
    whole = TextGrid(0.0, end, [])
    tiers: list[Tier] = [textgrid.filled_tier("words", whole, words)] if words else []
    tiers.append(textgrid.filled_tier("phones", whole, phones))
    return checked(TextGrid(0.0, end, tiers), path, remarks)


def _timed(path: Path, line: int, fields: list[str], form: str) -> Interval:
    """From a start, an end and a label. `form` says what the line should have held."""
    try:
        interval = Interval(float(fields[0]), float(fields[1]), fields[2])
        if isfinite(interval.end) and 0 <= interval.start <= interval.end:
            return interval
    except ValueError, IndexError:
        pass
    raise SylkError(f"{path}:{line}: expected {form}, with times that run forward")


def _in_seconds(intervals: list[Interval], per_second: int) -> list[Interval]:
    return [
        Interval(round(start / per_second, 7), round(end / per_second, 7), text)
        for start, end, text in intervals
    ]


def read_timit(path: Path, words_path: Path | None, find_sound: SoundFinder) -> Labels:
    """A `.phn` file, and its `.wrd` if it has one."""

    def intervals(source: Path) -> list[Interval]:
        form = "a first sample, a last and a label"
        return [_timed(source, line, fields, form) for line, fields in read_rows(source)]

    phones = intervals(path)
    words = intervals(words_path) if words_path else []
    # Two words may share a phone. It goes to the second.
    trimmed = [word._replace(end=min(word.end, after.start)) for word, after in pairwise(words)]
    words = [word for word in trimmed if word.end > word.start] + words[-1:]
    rate, remark = timit_unit(max((phone.end for phone in phones), default=0), find_sound())
    return _as_labels(path, _in_seconds(phones, rate), _in_seconds(words, rate), [remark])


def read_lab(path: Path, find_sound: SoundFinder) -> Labels:
    """A `.lab` file in HTK's form or Festival's."""
    rows = read_rows(path, split_fields)
    header = _position(rows, "#")
    if header is None:
        return _read_htk(path, rows, str(path), find_sound)
    phones: list[Interval] = []
    for line, fields in rows[header + 1 :]:
        start = str(phones[-1].end if phones else 0)
        form = "an end time, a colour and a label"
        phones.append(_timed(path, line, [start, fields[0], *fields[2:3]], form))
    return _as_labels(path, _in_seconds(phones, 1), [])


def _position(rows: list[Row], mark: str) -> int | None:
    return next((at for at, (_, fields) in enumerate(rows) if fields == [mark]), None)


def _read_htk(path: Path, rows: list[Row], place: str, find_sound: SoundFinder) -> Labels:
    alternatives = _position(rows, "///")
    rows = rows[:alternatives]
    segments = []
    for line, fields in rows:
        start, end, _ = _timed(path, line, fields, "a start, an end and a label")
        segments.append(Segment(start, end, names_in(fields[2:])))
    phones, words = phones_and_words(segments)
    has_points = any("." in fields[0] + fields[1] for _, fields in rows)
    per_second, remark = htk_unit([phone[:2] for phone in phones], has_points, find_sound(), place)
    remarks = [remark]
    if alternatives is not None:
        remarks.append("with alternatives after `///`, of which only the first is read")
    return _as_labels(
        path, _in_seconds(phones, per_second), _in_seconds(words, per_second), remarks
    )


def mlf_entries(path: Path) -> Iterator[ListEntry]:
    """The utterances of a master label file."""
    parts: tuple[str, ...] = ()
    rows: list[Row] = []
    place = ""
    for line, fields in read_rows(path, split_fields):
        if not parts and fields != ["#!MLF!#"]:
            parts = _pattern_parts(fields, f"{path}:{line}")
            place = f"{path}:{line}"
            rows = []
        elif parts and fields == ["."]:
            yield ListEntry(parts, "", partial(_read_htk, path, rows, place))
            parts = ()
        else:
            rows.append((line, fields))
    if parts:
        raise SylkError(f"{path} ends inside the entry for `{parts[-1]}`")


def _pattern_parts(fields: list[str], place: str) -> tuple[str, ...]:
    pattern = unquoted(fields[0])
    parts = _path_parts(pattern.rpartition(".")[0])
    if not parts or len(fields) > 1 or pattern == fields[0]:
        raise SylkError(f'{place}: expected an entry\'s name, such as "*/one.lab"')
    return parts


def _path_parts(text: str) -> tuple[str, ...]:
    """Without wildcards, drives and dots, so that no name can lead out of an output folder."""
    parts = re.split(r"[/\\]", text.replace("\0", ""))
    return tuple(part for part in parts if part.strip(".*") and not part.endswith(":"))


def ctm_entries(path: Path) -> Iterator[ListEntry]:
    """The utterances of a CTM, with each channel apart."""
    form = "an utterance, a channel, a start, a duration and a label"
    utterances = defaultdict(list)
    for line, fields in read_rows(path):
        if not fields[0].startswith(";;"):
            start = _timed(path, line, ["0", *fields[2:3], "-"], form).end
            _, duration, label = _timed(path, line, ["0", *fields[3:5]], form)
            utterances[fields[0], fields[1]].append(Interval(start, start + duration, label))
    for (name, channel), phones in utterances.items():
        read = partial(_read_ctm, path, sorted(_in_seconds(phones, 1)))
        yield ListEntry(_path_parts(name) or ("-",), "".join(_path_parts(channel)), read)


def _read_ctm(path: Path, marked: list[Interval], _find_sound: SoundFinder) -> Labels:
    """Kaldi's endings `_B`, `_I`, `_E` and `_S` say where the words are."""
    phones: list[Interval] = []
    words: list[Interval] = []
    for phone in marked:
        found = _WORD_POSITION.fullmatch(phone.text)
        phones.append(phone._replace(text=found[1]) if found else phone)
        if found and (found[2] in "BS" or not words):
            words.append(phone._replace(text=f"word {len(words) + 1}"))
        elif found:
            words[-1] = words[-1]._replace(end=phone.end)
    return _as_labels(path, phones, words)
