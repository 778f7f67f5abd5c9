"""Questions found by clustering the phones, to set beside the declared ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from sylkdsl.support.wording import in_prose
from sylkdsl.trees import kernels
from sylkdsl.trees.forest import Root, TreeQuestion
from sylkdsl.trees.schema import STATE
from sylkdsl.trees.statistics import Statistics, totals


def clustered_asks(
    statistics: Statistics, declared: Sequence[TreeQuestion], roots: Sequence[Root]
) -> list[TreeQuestion]:
    """The labels of one root stay together, under the name of the first. Each set is named after
    the declared one that it is most like, with the differences."""
    asks, labels = [], {root.phones[0]: root.phones for root in roots}
    for at, column in enumerate(statistics.schema.columns):
        if column.offset is not None:
            sets = list(dict.fromkeys(_clusters(statistics, at, roots)))
            seen = frozenset[str]().union(*sets)
            known = {
                ask.topic: values & seen
                for ask in declared
                for place, values in ask.conditions
                if place == at and len(ask.conditions) == 1 and len(values & seen) > 1
            }
            sets.sort(key=len, reverse=True)
            asks += [
                TreeQuestion(
                    _name(each, known), ((at, frozenset(x for n in each for x in labels[n])),)
                )
                for each in sets
                if each != seen
            ]
    return asks


def _clusters(statistics: Statistics, at: int, roots: Sequence[Root]) -> Iterator[frozenset[str]]:
    """A neighbour is judged by its own sound at the near end and the middle; with discrete
    labels, by its effect."""
    schema, contexts = statistics.schema, statistics.contexts
    homes = np.full(len(schema.phones) + 1, -1)
    for root in roots:
        homes[[*map(schema.require_phone, root.phones)]] = schema.require_phone(root.phones[0])
    phones = homes[contexts[:, at if schema.outcomes else schema.centre]]
    kind = kernels.INFORMATION if schema.outcomes else kernels.LIKELIHOOD
    last = np.zeros(len(schema.phones) + 1, int)
    np.maximum.at(last, phones, contexts[:, STATE])
    offset = schema.columns[at].offset or 0
    facing = last[phones] if offset < 0 else 0
    for states in (facing, last[phones] // 2):
        groups = np.where(contexts[:, STATE] == states, phones + 1, 0)
        moments = totals(statistics.moments, groups, len(schema.phones) + 1)[1:]
        sets = [frozenset([phone]) for phone in schema.phones]
        yield from (sets[phone] for phone in np.flatnonzero(moments[:, 0]))
        for kept, joined, _ in kernels.agglomerate(moments, kind, float(schema.floor), np.inf):
            sets[kept] |= sets[joined]
            yield sets[kept]


def _name(found: frozenset[str], known: dict[str, frozenset[str]]) -> str:
    if len(found) == 1:
        return min(found)
    nearest = min(known, key=lambda name: len(known[name] ^ found), default=None)
    if nearest is None or len(known[nearest] ^ found) >= len(found):
        return f"{{{in_prose(sorted(found), most=6)}}}"
    changes = (("with", found - known[nearest]), ("without", known[nearest] - found))
    return " ".join(
        [nearest, *(f"{word} {in_prose(sorted(e), most=4)}" for word, e in changes if e)]
    )
