"""Classified syllables, and their text as CSV, TextGrid tiers and HTK lattices."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sylkdsl.corpus import textgrid
from sylkdsl.corpus.tables import csv_text
from sylkdsl.corpus.textgrid import Interval, TextGrid, Tier
from sylkdsl.corpus.tiers import NUCLEUS_TIER
from sylkdsl.evidence.result import Result
from sylkdsl.support.files import joined_lines
from sylkdsl.support.htk_strings import escaped
from sylkdsl.support.wording import unique_names

_NULL_WORD = "!NULL"
"""HTK's word for a node that has none."""
_MIN_SECONDS = 0.01
"""A constituent that has phones is given at least one frame."""
_DECIMALS = 6


class Syllable(NamedTuple):
    """One classified syllable of a recording, or one row of a table."""

    file: Path
    time: float | None
    """Of its nucleus, in seconds; None in a table."""
    line: int | None
    """Its line in a table; None in a recording."""
    spans: Mapping[str, tuple[float, float]]
    """Each plane's seconds. Unless segments were given they are estimates, which may overlap."""
    result: Result

    @property
    def place(self) -> dict[str, object]:
        """Where it is, for JSON: `file`, and either `line` or `time` and `spans`."""
        if self.line:
            return {"file": str(self.file), "line": self.line}
        return {"file": str(self.file), "time": self.time, "spans": self.spans}

    @property
    def phones(self) -> str:
        """The phones of the likeliest whole syllable, with spaces between them."""
        parts = self.result.best(1)[0].parts
        return " ".join(parts[plane] for plane in self.result.engine.network.spoken if parts[plane])

    def leaders(self, plane: str, count: int) -> list[tuple[str, float]]:
        """A plane's `count` likeliest members with their masses, the likeliest first."""
        masses = self.result.masses(plane)
        names = self.result.engine.namers[plane].members
        order = np.argsort(-masses, kind="stable")[:count]
        return [(names[member], masses.item(member)) for member in order.tolist()]


def csv_lines(syllables: Iterable[Syllable], count: int, confidence: float | None) -> Iterator[str]:
    """A header and a row for each syllable, with each plane's `count` likeliest members.

    With a `confidence`, each plane also has its backed-off answer. No syllables give no header.
    """
    rows = (_csv_row(syllable, count, confidence) for syllable in syllables)
    first = next(rows, None)
    if first:
        yield from csv_text(first, (row.values() for row in chain([first], rows)))


def _csv_row(syllable: Syllable, count: int, confidence: float | None) -> dict[str, object]:
    result = syllable.result
    row = {key: value for key, value in syllable.place.items() if key != "spans"}
    row["best"] = syllable.phones
    row["best_mass"] = round(result.best(1)[0].mass, _DECIMALS)
    answers = {} if confidence is None else result.answer(confidence)
    for plane in result.engine.network.planes:
        if plane in syllable.spans:
            row[f"{plane}_start"], row[f"{plane}_end"] = syllable.spans[plane]
        for rank, (member, mass) in enumerate(syllable.leaders(plane, count), 1):
            row[f"{plane}_{rank}"] = member
            row[f"{plane}_{rank}_mass"] = round(mass, _DECIMALS)
        if answers:
            row[f"{plane}_answer"] = answers[plane].name
    return row


class _TimedPart(NamedTuple):
    syllable: int
    plane: str
    interval: Interval


def part_times(syllables: Sequence[Syllable], seconds: float) -> list[dict[str, Interval]]:
    """For each syllable, an interval for each constituent of its best whole that has phones.

    No two overlap, and all are within a recording of `seconds`. A coda and the next onset are
    estimated as one stretch, which they share by their numbers of phones.
    """
    intervals: list[dict[str, Interval]] = [{} for _ in syllables]
    for parts in _overlapping_parts(syllables, seconds):
        spans = [part.interval for part in parts]
        claims = [(span.end - span.start) * len(span.text.split()) for span in spans]
        running_claims = np.cumsum([0, *claims])
        first = spans[0].start
        last = max(span.end for span in spans)
        edges = first + (last - first) * running_claims / running_claims[-1]
        for part, (start, end) in zip(
            parts, pairwise(edges.round(_DECIMALS).tolist()), strict=True
        ):
            intervals[part.syllable][part.plane] = Interval(start, end, part.interval.text)
    return intervals


def _overlapping_parts(syllables: Sequence[Syllable], seconds: float) -> list[list[_TimedPart]]:
    """The constituents that have phones, in order, grouped where their spans overlap."""
    groups: list[list[_TimedPart]] = []
    latest_end = -1.0
    for number, syllable in enumerate(syllables):
        phones = syllable.result.best(1)[0].parts
        for plane, (start, end) in syllable.spans.items():
            if not phones[plane]:
                continue
            start = max(0.0, min(start, end - _MIN_SECONDS))
            end = min(seconds, max(end, start + _MIN_SECONDS))
            if start > latest_end - 1e-6:
                groups.append([])
            groups[-1].append(_TimedPart(number, plane, Interval(start, end, phones[plane])))
            latest_end = max(latest_end, end)
    return groups


def textgrid_text(syllables: Sequence[Syllable], planes: Iterable[str], seconds: float) -> str:
    """A TextGrid with a tier of the best syllables, one for each plane, and one of nuclei.

    The nuclei are points, each marked with the mass of its best syllable.
    """
    wholes: list[Interval] = []
    by_plane: dict[str, list[Interval]] = {plane: [] for plane in planes}
    nuclei = []
    for syllable, parts in zip(syllables, part_times(syllables, seconds), strict=True):
        best = syllable.result.best(1)[0]
        spans = list(parts.values())
        whole = Interval(spans[0].start, spans[-1].end, syllable.phones)
        wholes.append(whole)
        for plane, member in best.parts.items():
            if member:
                # A plane without a span of its own, such as tone, covers the syllable.
                by_plane[plane].append(parts.get(plane, whole)._replace(text=member))
        time = syllable.time or 0.0
        nuclei.append(Interval(time, time, f"{best.mass:.2f}"))

    grid = TextGrid(0.0, seconds, [])
    # The tier of nuclei comes first here so that it keeps its name, by which it is read back.
    _, *names = unique_names([NUCLEUS_TIER, "syllables", *by_plane])
    tiers = [
        textgrid.filled_tier(name, grid, intervals)
        for name, intervals in zip(names, [wholes, *by_plane.values()], strict=True)
    ]
    grid.tiers.extend([*tiers, Tier(NUCLEUS_TIER, 0.0, seconds, nuclei, points=True)])
    return textgrid.dumps(grid)


class _LatticeSlot(NamedTuple):
    end: float
    """In seconds."""
    members: list[tuple[str, float]]
    """The alternatives, with their masses. A pause has none."""


def slf_text(syllables: Sequence[Syllable], name: str, seconds: float, count: int) -> str:
    """An HTK lattice: a chain of constituents, each with its `count` likeliest members in parallel.

    HTK allows a node one word. So each member has a node of its own, and a `!NULL` node joins them.
    The link into a member's node has its log mass.
    """
    nodes = [(0.0, _NULL_WORD)]
    links: list[tuple[int, int, float]] = []
    for time, members in _lattice_slots(syllables, seconds, count):
        before = len(nodes) - 1
        after = len(nodes) + len(members)
        for node, (member, mass) in enumerate(members, len(nodes)):
            word = escaped(member.replace(" ", "_")) or _NULL_WORD
            nodes.append((time, word))
            links.append((before, node, log(mass)))
            links.append((node, after, 0.0))
        if not members:
            links.append((before, after, 0.0))
        nodes.append((time, _NULL_WORD))

    text = ["VERSION=1.0", f"UTTERANCE={escaped(name)}", f"N={len(nodes)} L={len(links)}"]
    for number, (time, word) in enumerate(nodes):
        text.append(f"I={number} t={time:.3f} W={word}")
    for number, (start, end, score) in enumerate(links):
        text.append(f"J={number} S={start} E={end} a={score:.4f}")
    return joined_lines(text)


def _lattice_slots(syllables: Sequence[Syllable], seconds: float, count: int) -> list[_LatticeSlot]:
    """A slot for each constituent and each pause, in order. An empty constituent takes no time."""
    slots = []
    time = 0.0
    for syllable, parts in zip(syllables, part_times(syllables, seconds), strict=True):
        start = next(iter(parts.values())).start
        if start > time:
            time = start
            slots.append(_LatticeSlot(time, []))
        for plane in syllable.spans:
            if plane in parts:
                time = parts[plane].end
            possible = [(member, mass) for member, mass in syllable.leaders(plane, count) if mass]
            slots.append(_LatticeSlot(time, possible))
    slots.append(_LatticeSlot(seconds, []))
    return slots
