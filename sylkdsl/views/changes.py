"""The differences between two specs, as terminal text."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby

from sylkdsl.authoring.diff import Change
from sylkdsl.support.wording import in_prose

_MAX_SHOWN = 8
"""Of the changes of one kind, and of the members in one change. A judgement, not measured."""


def change_lines(changes: Sequence[Change], every: bool) -> Iterator[str]:
    """Yield a line for each change, and one for all stale tests. `every` cuts no list short."""
    if not changes:
        yield "they mean the same"
    most = sys.maxsize if every else _MAX_SHOWN
    runs = groupby(changes, lambda change: (change.kind, change.state == "stale"))
    for (kind, is_stale), run in runs:
        alike = list(run)
        if is_stale:
            names = [change.name for change in alike]
            yield f"stale, until trained again: {in_prose(names, most)}"
            continue
        for change in alike[:most]:
            yield f"{kind} {change.name}: {_description(change, most)}"
        if len(alike) > most:
            yield f"  and {len(alike) - most:,} more; --all lists them"


def _description(change: Change, most: int) -> str:
    if change.kind == "word":
        return f"{change.left[0]}  →  {change.entered[0]}"
    if change.state != "changed":
        return change.state
    clauses = []
    if change.entered:
        clauses.append(f"gains {in_prose(change.entered, most)}")
    if change.left:
        clauses.append(f"loses {in_prose(change.left, most)}")
    return "; ".join(clauses) or change.state
