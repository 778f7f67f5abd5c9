"""Classified syllables as CSV, TextGrid tiers and HTK lattices."""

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
from sylkdsl.support.files import lines
from sylkdsl.support.htk_strings import escaped
from sylkdsl.support.wording import unique_names

_NO_WORD = "!NULL"
_SHORTEST = 0.01


class Syllable(NamedTuple):
    file: Path
    time: float | None
    """Of its nucleus, in seconds; None in a table."""
    line: int | None
    """Its line in a table."""
    spans: Mapping[str, tuple[float, float]]
    """Each plane's seconds. Unless segments were given they are estimates, which may overlap."""
    result: Result

    @property
    def place(self) -> dict[str, object]:
        where = {"line": self.line} if self.line else {"time": self.time, "spans": self.spans}
        return {"file": str(self.file), **where}

    @property
    def phones(self) -> str:
        """Those of the likeliest whole syllable."""
        parts = self.result.best(1)[0].parts
        return " ".join(filter(None, (parts[each] for each in self.result.engine.network.spoken)))

    def leaders(self, plane: str, count: int) -> list[tuple[str, float]]:
        """A plane's likeliest members."""
        masses, members = self.result.masses(plane), self.result.engine.namers[plane].members
        order = np.argsort(-masses, kind="stable")[:count]
        return [(members[at], masses.item(at)) for at in order.tolist()]


def csv_lines(syllables: Iterable[Syllable], count: int, confidence: float | None) -> Iterator[str]:
    rows = (_csv_row(syllable, count, confidence) for syllable in syllables)
    if first := next(rows, None):
        yield from csv_text(first, (row.values() for row in chain([first], rows)))


def _csv_row(syllable: Syllable, count: int, confidence: float | None) -> dict[str, object]:
    result = syllable.result
    row = [(key, value) for key, value in syllable.place.items() if key != "spans"]
    row += [("best", syllable.phones), ("best_mass", round(result.best(1)[0].mass, 6))]
    answers = {} if confidence is None else result.answer(confidence)
    for plane in result.engine.network.planes:
        row += zip((f"{plane}_start", f"{plane}_end"), syllable.spans.get(plane, ()), strict=False)
        for rank, (member, mass) in enumerate(syllable.leaders(plane, count), 1):
            row += [(f"{plane}_{rank}", member), (f"{plane}_{rank}_mass", round(mass, 6))]
        row += [(f"{plane}_answer", answers[plane].name)] if answers else []
    return dict(row)


def part_times(syllables: Sequence[Syllable], seconds: float) -> list[dict[str, Interval]]:
    """The parts of each best syllable that hold phones, each with a time of its own.

    A coda and the next onset are found as one stretch, which they share by their numbers of phones.
    """
    runs: list[list[tuple[int, str, Interval]]] = []
    reached = -1.0
    for number, syllable in enumerate(syllables):
        parts = syllable.result.best(1)[0].parts
        for plane, (start, end) in syllable.spans.items():
            if parts[plane]:
                start = max(0.0, min(start, end - _SHORTEST))
                end = min(seconds, max(end, start + _SHORTEST))
                runs += [[]] if start > reached - 1e-6 else []
                runs[-1].append((number, plane, Interval(start, end, parts[plane])))
                reached = max(reached, end)
    timed: list[dict[str, Interval]] = [{} for _ in syllables]
    for run in runs:
        spans = [span for _, _, span in run]
        shares = np.cumsum([0, *((end - start) * len(text.split()) for start, end, text in spans)])
        first, last = spans[0].start, max(span.end for span in spans)
        edges = (first + (last - first) * shares / shares[-1]).round(6).tolist()
        for (number, plane, span), (start, end) in zip(run, pairwise(edges), strict=True):
            timed[number][plane] = Interval(start, end, span.text)
    return timed


def textgrid_text(syllables: Sequence[Syllable], planes: Iterable[str], seconds: float) -> str:
    wholes: list[Interval] = []
    tiers: dict[str, list[Interval]] = {plane: [] for plane in planes}
    for syllable, parts in zip(syllables, part_times(syllables, seconds), strict=True):
        spans, best = [*parts.values()], syllable.result.best(1)[0]
        wholes.append(Interval(spans[0].start, spans[-1].end, syllable.phones))
        for plane, member in best.parts.items():
            if member:
                tiers[plane].append(parts.get(plane, wholes[-1])._replace(text=member))
    points = [
        Interval(each.time or 0.0, each.time or 0.0, f"{each.result.best(1)[0].mass:.2f}")
        for each in syllables
    ]
    grid, names = TextGrid(0.0, seconds, []), unique_names([NUCLEUS_TIER, "syllables", *tiers])
    filled = [
        textgrid.filled_tier(name, grid, intervals)
        for name, intervals in zip(names[1:], [wholes, *tiers.values()], strict=True)
    ]
    grid.tiers.extend([*filled, Tier(NUCLEUS_TIER, 0.0, seconds, points, points=True)])
    return textgrid.dumps(grid)


def slf_text(syllables: Sequence[Syllable], name: str, seconds: float, count: int) -> str:
    """A chain of constituents, each with its likeliest members side by side.

    HTK allows a node one word. So each member has a node of its own, and a `!NULL` node joins them.
    The link into a member's node has its log mass.
    """
    steps: list[tuple[float, list[tuple[str, float]]]] = []
    reached = 0.0
    for syllable, parts in zip(syllables, part_times(syllables, seconds), strict=True):
        start = next(iter(parts.values())).start
        if start > reached:
            reached = start
            steps.append((reached, []))
        for plane in syllable.spans:
            reached = parts[plane].end if plane in parts else reached
            steps.append((reached, [pair for pair in syllable.leaders(plane, count) if pair[1]]))
    steps.append((seconds, []))
    nodes = [(0.0, _NO_WORD)]
    links: list[tuple[int, int, float]] = []
    for time, members in steps:
        before = len(nodes) - 1
        after = len(nodes) + len(members)
        for node, (member, mass) in enumerate(members, len(nodes)):
            nodes.append((time, escaped(member.replace(" ", "_")) or _NO_WORD))
            links += [(before, node, log(mass)), (node, after, 0.0)]
        if not members:
            links.append((before, after, 0.0))
        nodes.append((time, _NO_WORD))
    return lines(
        [
            "VERSION=1.0",
            f"UTTERANCE={escaped(name)}",
            f"N={len(nodes)} L={len(links)}",
            *(f"I={n} t={time:.3f} W={word}" for n, (time, word) in enumerate(nodes)),
            *(f"J={n} S={s} E={e} a={score:.4f}" for n, (s, e, score) in enumerate(links)),
        ]
    )
