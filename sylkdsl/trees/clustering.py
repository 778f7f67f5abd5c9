"""Questions found by clustering the phones, to set beside the declared ones.

Like Kaldi's `cluster-phones`, this needs no phonetic knowledge. Phones are merged bottom-up, the
cheapest pair first, and every cluster on the way is a question.

>>> from sylkdsl import gather
>>> means = {"m": 0, "n": 1, "t": 30}
>>> statistics = gather((phone, 1, [[x - 1], [x + 1]]) for phone, x in means.items())
>>> roots = [Root((phone,)) for phone in means]
>>> [question.topic for question in clustered_questions(statistics, [], roots)]
['{m and n}', 'm', 'n', 't']
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sylkdsl.support.wording import in_prose
from sylkdsl.trees.forest import Root, TreeQuestion
from sylkdsl.trees.schema import STATE
from sylkdsl.trees.statistics import Statistics, totals
from sylkdsl.trees.trimming import cheapest_merges

_MEMBERS_NAMED = 6
_DIFFERENCES_NAMED = 4
"""How many phones a question's name lists before it counts the rest. Both are judgements."""


def clustered_questions(
    statistics: Statistics, declared: Sequence[TreeQuestion], roots: Sequence[Root]
) -> list[TreeQuestion]:
    """Return a question for each cluster in each column of phones, the largest clusters first.

    The phones of one root stay together, under the name of the first. A cluster is named after the
    declared class that it is most like, with the differences: `nasal with l`.
    """
    root_phones = {root.phones[0]: root.phones for root in roots}
    questions = []
    for at, column in enumerate(statistics.schema.columns):
        if column.offset is None:
            continue
        clusters = list(dict.fromkeys(_clusters(statistics, at, roots)))
        seen = frozenset[str]().union(*clusters)
        classes = _declared_classes(declared, at, seen)
        for cluster in sorted(clusters, key=len, reverse=True):
            if cluster != seen:
                phones = frozenset(phone for first in cluster for phone in root_phones[first])
                name = cluster_name(cluster, classes)
                questions.append(TreeQuestion.from_topic(name, ((at, phones),)))
    return questions


def _declared_classes(
    declared: Sequence[TreeQuestion], column: int, seen: frozenset[str]
) -> dict[str, frozenset[str]]:
    """Return the seen phones of each question about this column alone, if it has two or more."""
    classes = {}
    for question in declared:
        if len(question.conditions) == 1:
            at, values = question.conditions[0]
            if at == column and len(values & seen) > 1:
                classes[question.topic] = values & seen
    return classes


def _clusters(statistics: Statistics, at: int, roots: Sequence[Root]) -> Iterator[frozenset[str]]:
    """Yield the clusters for one column, some of them twice.

    With vectors, a neighbour is clustered by its own sound: once by the state that faces the centre
    phone, and once by its middle state. With discrete labels, it is clustered by its effect on the
    centre phone's outcomes.
    """
    schema = statistics.schema
    states = statistics.contexts[:, STATE]
    # For each phone, the first phone of its root. The extra entry is the one that ABSENT selects.
    first_of_root = np.full(len(schema.phones) + 1, -1)
    for root in roots:
        codes = [schema.require_phone(phone) for phone in root.phones]
        first_of_root[codes] = codes[0]
    column = at if schema.outcomes else schema.centre
    phones = first_of_root[statistics.contexts[:, column]]

    last_states = np.zeros(len(schema.phones) + 1, int)
    np.maximum.at(last_states, phones, states)
    is_on_left = (schema.columns[at].offset or 0) < 0
    facing_state = last_states[phones] if is_on_left else 0
    middle_state = last_states[phones] // 2

    for wanted in (facing_state, middle_state):
        groups = np.where(states == wanted, phones + 1, 0)  # group 0 is thrown away
        moments = totals(statistics.moments, groups, len(schema.phones) + 1)[1:]
        clusters = [frozenset([phone]) for phone in schema.phones]
        for phone in np.flatnonzero(moments[:, 0]):
            yield clusters[phone]
        for kept, joined, _ in cheapest_merges(schema, moments):
            clusters[kept] |= clusters[joined]
            yield clusters[kept]


def cluster_name(cluster: frozenset[str], classes: dict[str, frozenset[str]]) -> str:
    """Name a cluster by its differences from the nearest class, or by its phones if no more."""
    if len(cluster) == 1:
        return min(cluster)
    nearest = min(classes, key=lambda name: len(classes[name] ^ cluster), default=None)
    if nearest is None or len(classes[nearest] ^ cluster) >= len(cluster):
        return f"{{{in_prose(sorted(cluster), most=_MEMBERS_NAMED)}}}"
    name = nearest
    if added := cluster - classes[nearest]:
        name += f" with {in_prose(sorted(added), most=_DIFFERENCES_NAMED)}"
    if removed := classes[nearest] - cluster:
        name += f" without {in_prose(sorted(removed), most=_DIFFERENCES_NAMED)}"
    return name
