"""The differences between two specs, as terminal text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from sylkdsl.authoring.diff import Change
from sylkdsl.support.wording import in_prose

_FEW = 8


def change_lines(changes: Sequence[Change], every: bool) -> Iterator[str]:
    most = 10**9 if every else _FEW
    for (kind, is_stale), run in groupby(changes, lambda each: (each.kind, each.state == "stale")):
        alike = list(run)
        if is_stale:
            yield f"stale, until trained again: {in_prose([each.name for each in alike], most)}"
            continue
        for _, name, state, entered, left in alike[:most]:
            if kind == "word":
                said = f"{left[0]}  →  {entered[0]}"
            elif state == "changed" and entered + left:
                sides = ("gains", entered), ("loses", left)
                said = "; ".join(f"{verb} {in_prose(each, most)}" for verb, each in sides if each)
            else:
                said = state
            yield f"{kind} {name}: {said}"
        if len(alike) > most:
            yield f"  and {len(alike) - most:,} more; --all lists them"
    if not changes:
        yield "they mean the same"
