"""Statistics for contexts that are named as HTK names them: `a`, `a+t`, `m-a+t` or `s^m-a+t=s`."""

from collections.abc import Iterable, Sequence

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike

from sylkdsl.support.arrays import Floats
from sylkdsl.support.errors import SylkError
from sylkdsl.trees.schema import ABSENT, EDGE, window
from sylkdsl.trees.statistics import Statistics


def gather(observed: Iterable[tuple[str, int, ArrayLike]], floor: float = 0.01) -> Statistics:
    """From your own features. Each item is a context, a state from 1, and frames × dimensions."""
    names, states, moments = [], [], []
    for name, state, values in observed:
        frames = np.array(values, float, ndmin=2)
        names.append(name)
        states.append(state - 1)
        moments.append(np.hstack([len(frames), frames.sum(axis=0), (frames**2).sum(axis=0)]))
    if len({*map(len, moments)}) != 1 or min(states) < 0 or not floor > 0:
        raise SylkError("frames must be of one size, states count from 1, and the floor is above 0")
    features = f"{len(moments[0]) // 2} dimensions"
    return from_names(names, states, np.array(moments), features, floor).pooled()


def from_names(
    names: Sequence[str], states: Sequence[int], moments: Floats, features: str, floor: float
) -> Statistics:
    """A phone that never has a neighbour is taken to need none."""
    if not np.isfinite(moments.sum()) or not (counted := moments[:, 0] > 0).any():
        raise SylkError("the statistics hold no frames, or a number that is not finite")
    text = " ".join(dict.fromkeys(names))
    left, right = (2 if far in text else int(near in text) for far, near in ("^-", "=+"))
    schema = window(range(-left, right + 1), [EDGE], max(states) + 1, features)
    contexts = {name: schema.read(name) for name in dict.fromkeys(names)}
    schema = schema.with_phones(sorted({phone for each in contexts.values() for phone in each}))
    dependent = {each[left] for each in contexts.values() if each.count(EDGE) < len(each) - 1}
    index = schema.columns[schema.centre].index
    codes = {
        name: [index[p] if p != EDGE or each[left] in dependent else ABSENT for p in each]
        for name, each in contexts.items()
    }
    rows = np.column_stack([states, [codes[name] for name in names]]).astype(np.int32)
    return Statistics(evolve(schema, floor=floor), rows[counted], moments[counted])
