"""Statistics for contexts that are named as HTK names them: `a`, `a+t`, `m-a+t` or `s^m-a+t=s`.

>>> statistics = gather([("m-a+t", 1, [[9], [11]])])
>>> statistics.schema.form, statistics.moments.tolist()
('L-C+R', [[2.0, 20.0, 202.0]])
"""

from collections.abc import Iterable, Sequence

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike

from sylkdsl.support.arrays import Floats
from sylkdsl.support.errors import SylkError
from sylkdsl.trees.schema import ABSENT, EDGE, window
from sylkdsl.trees.statistics import VARIANCE_FLOOR, Statistics


def gather(
    observed: Iterable[tuple[str, int, ArrayLike]], floor: float = VARIANCE_FLOOR
) -> Statistics:
    """Gather statistics from your own features, with `floor` as the least variance.

    Each item is a context's name, a state from 1, and frames × dimensions. Raises SylkError if the
    frames differ in size, are not finite, or are none at all.
    """
    names = []
    states = []
    moments = []
    for name, state, values in observed:
        frames = np.array(values, float, ndmin=2)
        names.append(name)
        states.append(state - 1)
        moments.append(np.hstack([len(frames), frames.sum(axis=0), (frames**2).sum(axis=0)]))
    widths = {len(row) for row in moments}
    if len(widths) != 1 or min(states) < 0 or not floor > 0:
        raise SylkError("frames must be of one size, states count from 1, and the floor is above 0")
    features = f"{len(moments[0]) // 2} dimensions"
    return from_names(names, states, np.array(moments), features, floor).pooled()


def from_names(
    names: Sequence[str], states: Sequence[int], moments: Floats, features: str, floor: float
) -> Statistics:
    """Make statistics from a context's name, a state from 0 and a row of moments for each item.

    The window is as wide as the names need. A phone that never has a neighbour is taken to be
    context-independent. Rows with no occupancy are dropped, and the rest are not pooled.
    """
    has_frames = moments[:, 0] > 0
    if not np.isfinite(moments.sum()) or not has_frames.any():
        raise SylkError("the statistics hold no frames, or a number that is not finite")
    distinct_names = list(dict.fromkeys(names))
    text = " ".join(distinct_names)
    left = _neighbour_count(text, near="-", far="^")
    right = _neighbour_count(text, near="+", far="=")
    schema = window(range(-left, right + 1), [EDGE], max(states) + 1, features)
    contexts = {name: schema.read(name) for name in distinct_names}
    phones = {phone for context in contexts.values() for phone in context}
    schema = schema.with_phones(sorted(phones))

    dependent = {
        context[left] for context in contexts.values() if context.count(EDGE) < len(context) - 1
    }
    index = schema.columns[schema.centre].index
    codes = {}
    for name, context in contexts.items():
        missing = index[EDGE] if context[left] in dependent else ABSENT
        codes[name] = [missing if phone == EDGE else index[phone] for phone in context]
    rows = np.column_stack([states, [codes[name] for name in names]]).astype(np.int32)
    return Statistics(evolve(schema, floor=floor), rows[has_frames], moments[has_frames])


def _neighbour_count(text: str, near: str, far: str) -> int:
    """Return how many neighbours some names have on one side, given that side's delimiters."""
    if far in text:
        return 2
    return 1 if near in text else 0
