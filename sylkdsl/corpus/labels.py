"""Reading time-aligned labels of any format into a TextGrid, with times in seconds.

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

from attrs import evolve, frozen

from sylkdsl.corpus import textgrid
from sylkdsl.corpus.htk_labels import Segment, names_in, phones_and_words
from sylkdsl.corpus.textgrid import Interval, TextGrid, Tier
from sylkdsl.corpus.time_units import SoundLength, htk_unit, timit_unit
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_bytes, read_rows
from sylkdsl.support.htk_strings import split_fields, unquoted
from sylkdsl.support.word_positions import BEGINNING, SINGLE, split_position

ROUNDING = 1e-4
"""Seconds. A shorter gap or overlap is taken for rounding. A judgement, not measured."""
_TIME_DECIMALS = 7
"""Seconds are rounded to HTK's 100 ns, the finest unit of these formats."""


class Labels(NamedTuple):
    """One utterance's labels. Each interval has a length, and overlaps no other of its tier."""

    grid: TextGrid
    remarks: list[str]
    """What was assumed or left out, each worded to follow "3 utterances"."""


type Row = tuple[int, list[str]]
"""The number of a line, and its fields."""
type SoundFinder = Callable[[], SoundLength | None]
"""Gives the rate and length of an utterance's recording, or None if it has none."""
type Reader = Callable[[SoundFinder], Labels]
"""Reads one utterance, and asks for its recording only if the times need it."""


@frozen(eq=False)
class LabelSource:
    """Where one utterance's labels are, and how to read them."""

    file: Path
    stem: Path
    """The utterance's path without a suffix. Outputs are named after it."""
    read: Reader
    channel: str = ""
    """As a CTM writes it. Empty in any other format."""


class ListEntry(NamedTuple):
    """One of the utterances that an MLF or a CTM lists."""

    parts: tuple[str, ...]
    """The folders that it names, if any, and its name without a suffix."""
    channel: str
    """As a CTM writes it. Empty in an MLF."""
    read: Reader


def read_textgrid(path: Path, _find_sound: SoundFinder, data: bytes | None = None) -> Labels:
    """Read a TextGrid, long or short. Give its content as `data` if it can be read only once."""
    grid = textgrid.from_bytes(data or read_bytes(path), str(path))
    return _checked(grid, path)


def _checked(grid: TextGrid, path: Path, remarks: Iterable[str] = ()) -> Labels:
    """Check the intervals of every tier. Labels of every format pass through here.

    An overlap raises SylkError. An interval of no length, such as an `sp` that HVite skipped, is
    left out, since Praat would drop the one after it.
    """
    all_remarks = [remark for remark in remarks if remark]
    tiers = []
    for tier in grid.tiers:
        if not tier.points:
            kept = [item for item in tier.items if item.end > item.start]
            if any(item.text.strip() for item in tier.items if item.end == item.start):
                all_remarks.append("with labels of no length, which are left out")
            _require_no_overlap(kept, tier.name, path)
            tier = evolve(tier, items=kept)
        tiers.append(tier)
    return Labels(evolve(grid, tiers=tiers), all_remarks)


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
    """Make a tier of the phones, and one of the words if there are any. Times are in seconds."""
    end = max((interval.end for interval in phones + words), default=0.0)
    empty = TextGrid(0.0, end, [])
    tiers: list[Tier] = []
    if words:
        tiers.append(textgrid.filled_tier("words", empty, words))
    tiers.append(textgrid.filled_tier("phones", empty, phones))
    return _checked(TextGrid(0.0, end, tiers), path, remarks)


def _parse_interval(path: Path, line: int, fields: list[str], form: str) -> Interval:
    """Read a start, an end and a label. `form` says in an error what the line should hold."""
    try:
        interval = Interval(float(fields[0]), float(fields[1]), fields[2])
        if isfinite(interval.end) and 0 <= interval.start <= interval.end:
            return interval
    except ValueError, IndexError:
        pass
    raise SylkError(f"{path}:{line}: expected {form}, with times that run forward")


def _in_seconds(intervals: list[Interval], per_second: int) -> list[Interval]:
    return [
        Interval(
            round(start / per_second, _TIME_DECIMALS), round(end / per_second, _TIME_DECIMALS), text
        )
        for start, end, text in intervals
    ]


def read_timit(path: Path, words_path: Path | None, find_sound: SoundFinder) -> Labels:
    """Read a TIMIT `.phn` file, and its `.wrd` if it has one. A faulty line raises SylkError."""
    phones = _timit_intervals(path)
    words = _timit_intervals(words_path) if words_path else []
    # Two words may share a phone. It goes to the second.
    trimmed = [word._replace(end=min(word.end, after.start)) for word, after in pairwise(words)]
    words = [word for word in trimmed if word.end > word.start] + words[-1:]
    last_sample = max((phone.end for phone in phones), default=0)
    rate, remark = timit_unit(last_sample, find_sound())
    return _as_labels(path, _in_seconds(phones, rate), _in_seconds(words, rate), [remark])


def _timit_intervals(path: Path) -> list[Interval]:
    form = "a first sample, a last and a label"
    return [_parse_interval(path, line, fields, form) for line, fields in read_rows(path)]


def read_lab(path: Path, find_sound: SoundFinder) -> Labels:
    """Read a `.lab` file in HTK's form or Festival's. A faulty line raises SylkError."""
    rows = read_rows(path, split_fields)
    header_end = _index_of_line(rows, "#")
    if header_end is None:
        return _read_htk(path, rows, str(path), find_sound)
    return _read_festival(path, rows[header_end + 1 :])


def _index_of_line(rows: list[Row], mark: str) -> int | None:
    """The index of the first row that holds only `mark`."""
    return next((at for at, (_, fields) in enumerate(rows) if fields == [mark]), None)


def _read_festival(path: Path, rows: list[Row]) -> Labels:
    form = "an end time, a colour and a label"
    phones: list[Interval] = []
    for line, fields in rows:
        start = str(phones[-1].end if phones else 0)
        phones.append(_parse_interval(path, line, [start, fields[0], *fields[2:3]], form))
    return _as_labels(path, _in_seconds(phones, 1), [])


def _read_htk(path: Path, rows: list[Row], place: str, find_sound: SoundFinder) -> Labels:
    """Read the rows of a `.lab` file or of an MLF's entry. `place` names them in an error."""
    alternatives_at = _index_of_line(rows, "///")
    rows = rows[:alternatives_at]
    segments = []
    for line, fields in rows:
        start, end, _ = _parse_interval(path, line, fields, "a start, an end and a label")
        segments.append(Segment(start, end, names_in(fields[2:])))
    phones, words = phones_and_words(segments)
    times = [(phone.start, phone.end) for phone in phones]
    has_points = any("." in fields[0] + fields[1] for _, fields in rows)
    per_second, remark = htk_unit(times, has_points, find_sound(), place)
    remarks = [remark]
    if alternatives_at is not None:
        remarks.append("with alternatives after `///`, of which only the first is read")
    return _as_labels(
        path, _in_seconds(phones, per_second), _in_seconds(words, per_second), remarks
    )


def mlf_entries(path: Path) -> Iterator[ListEntry]:
    """The utterances of an HTK master label file, in order.

    Raises SylkError if an entry has no name or no end. Its labels are checked when it is read.
    """
    parts: tuple[str, ...] = ()  # empty between entries
    rows: list[Row] = []
    place = ""
    for line, fields in read_rows(path, split_fields):
        if not parts and fields != ["#!MLF!#"]:
            place = f"{path}:{line}"
            parts = _pattern_parts(fields, place)
            rows = []
        elif parts and fields == ["."]:
            yield ListEntry(parts, "", partial(_read_htk, path, rows, place))
            parts = ()
        else:
            rows.append((line, fields))
    if parts:
        raise SylkError(f"{path} ends inside the entry for `{parts[-1]}`")


def _pattern_parts(fields: list[str], place: str) -> tuple[str, ...]:
    """The folders and the name in the line that starts an MLF's entry."""
    pattern = unquoted(fields[0])
    is_quoted = pattern != fields[0]
    without_suffix, _, _ = pattern.rpartition(".")
    parts = _path_parts(without_suffix)
    if not parts or len(fields) > 1 or not is_quoted:
        raise SylkError(f'{place}: expected an entry\'s name, such as "*/one.lab"')
    return parts


def _path_parts(text: str) -> tuple[str, ...]:
    """Split a path, without the wildcards, drives and dots that could leave an output folder."""
    parts = re.split(r"[/\\]", text.replace("\0", ""))
    return tuple(part for part in parts if part.strip(".*") and not part.endswith(":"))


def ctm_entries(path: Path) -> Iterator[ListEntry]:
    """An entry for each channel of each utterance of a CTM. A faulty line raises SylkError."""
    form = "an utterance, a channel, a start, a duration and a label"
    utterances = defaultdict(list)
    for line, fields in read_rows(path):
        if fields[0].startswith(";;"):
            continue
        # The start and the duration are each checked as the end of an interval from 0.
        start = _parse_interval(path, line, ["0", *fields[2:3], "-"], form).end
        _, duration, label = _parse_interval(path, line, ["0", *fields[3:5]], form)
        name, channel = fields[:2]
        utterances[name, channel].append(Interval(start, start + duration, label))
    for (name, channel), phones in utterances.items():
        read = partial(_read_ctm, path, sorted(_in_seconds(phones, 1)))
        safe_parts = _path_parts(name) or ("-",)
        safe_channel = "".join(_path_parts(channel))
        yield ListEntry(safe_parts, safe_channel, read)


def _read_ctm(path: Path, intervals: list[Interval], _find_sound: SoundFinder) -> Labels:
    """Take Kaldi's word-position suffixes off the phones, and make a word tier from them."""
    phones: list[Interval] = []
    words: list[Interval] = []
    for interval in intervals:
        phone, position = split_position(interval.text)
        if not (phone and position):
            phones.append(interval)
            continue
        phones.append(interval._replace(text=phone))
        if position in (BEGINNING, SINGLE) or not words:
            words.append(interval._replace(text=f"word {len(words) + 1}"))
        else:
            words[-1] = words[-1]._replace(end=interval.end)
    return _as_labels(path, phones, words)
