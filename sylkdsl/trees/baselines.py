"""What trees are an alternative to: monophones, back-off and deleted interpolation.

The models form a chain from the most general to the most specific: the phone and state, then with
the left neighbour, then with both, and so on outwards.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.trees.forest import NONE, Forest
from sylkdsl.trees.schema import STATE, WORD_POSITION, ContextSchema
from sylkdsl.trees.statistics import (
    Statistics,
    add,
    common_schema,
    log_likelihoods,
    sort_keys,
    totals,
)

_MIN_COUNTS = (1, 2, 5, 10, 20, 30, 50, 75, 100, 150, 200, 400, 800)
_USUAL_LEAST_COUNT = 100
_WEIGHTS = np.linspace(0, 0.98, 15)
_BUCKETS = 12

Levels = list[Floats]
"""For each row of some data, the training moments that share ever more of its context."""


def baselines(
    blocks: Sequence[Statistics], held_out: Statistics, trees: Forest | None = None
) -> dict[str, float]:
    """Held-out log likelihood for each frame or token.

    With several blocks of training data, each is deleted in turn to choose the count below which to
    back off, and the weights of interpolation. One monophone serves all the labels that share a
    root in the `trees`, or without those, all of a phone's positions in the word.
    """
    schema = common_schema([each.schema for each in (*blocks, held_out)])
    blocks, data = [each.recoded(schema) for each in blocks], held_out.recoded(schema)
    monophones = _monophones(schema, trees)
    levels = _levels(add(blocks), data, monophones)

    def score(models: Floats, moments: Floats = data.moments) -> float:
        return float(log_likelihoods(schema, models, moments).sum() / moments[:, 0].sum())

    scores = {"monophones": score(_backed_off(levels[:2], 1))}
    if len(blocks) == 1:
        return scores | {"back-off": score(_backed_off(levels, _USUAL_LEAST_COUNT))}
    rests = (
        _levels(add(blocks[:at] + blocks[at + 1 :]), b, monophones) for at, b in enumerate(blocks)
    )
    rest = [np.vstack(level) for level in zip(*rests, strict=True)]
    deleted = np.vstack([each.moments for each in blocks])
    least = max(_MIN_COUNTS, key=lambda count: score(_backed_off(rest, count), deleted))
    smoothed = levels[0]
    for level, weights in zip(levels[1:], _weights(schema, rest, deleted), strict=True):
        smoothed = _mixed(level, smoothed, weights[_buckets(level)])
    return scores | {
        "back-off": score(_backed_off(levels, least)),
        "deleted interpolation": score(smoothed),
    }


def _monophones(schema: ContextSchema, trees: Forest | None) -> Ints:
    """For each label, a number that it shares with the others of its monophone."""
    names: list[object] = [WORD_POSITION.sub("", phone) for phone in schema.phones]
    if trees:
        roots = dict(zip(trees.schema.phones, trees.roots[:, 0].tolist(), strict=True))
        names = [roots.get(phone, NONE) for phone in schema.phones]
    numbers = {name: number for number, name in enumerate(names)}
    return np.array([numbers[name] for name in names])


def _levels(training: Statistics, data: Statistics, monophones: Ints) -> Levels:
    schema, both = training.schema, np.vstack([training.contexts, data.contexts])
    offsets = {at: c.offset for at, c in enumerate(schema.columns) if c.offset is not None}
    outwards = sorted(offsets, key=lambda at: (abs(offsets[at]), offsets[at]))
    levels = [np.broadcast_to(training.moments.sum(axis=0), data.moments.shape)]
    kept = [both[:, [STATE, *outwards[:count]]] for count in range(1, len(outwards) + 1)]
    kept[0] = np.column_stack([both[:, STATE], monophones[both[:, schema.centre]]]).astype(np.int32)
    for columns in kept:
        groups = np.unique(sort_keys(columns), return_inverse=True)[1]
        own, theirs = np.split(groups, [len(training.contexts)])
        levels.append(totals(training.moments, own, int(groups.max()) + 1)[theirs])
    return levels


def _backed_off(levels: Levels, least: float) -> Floats:
    models = levels[0]
    for number, level in enumerate(levels[1:]):
        models = np.where(level[:, :1] >= (least if number else 1), level, models)
    return models


def _buckets(level: Floats) -> Ints:
    return np.asarray(np.log2(level[:, 0] + 1), np.intp).clip(0, _BUCKETS - 1)


def _mixed(specific: Floats, general: Floats, weights: Floats) -> Floats:
    """The moments of a mixture of the two, on the scale of the general one."""
    share = (weights * (specific[:, 0] > 0))[:, None]
    scale = general[:, :1] / np.maximum(specific[:, :1], 1e-9)
    return share * specific * scale + (1 - share) * general


def _weights(schema: ContextSchema, rest: Levels, deleted: Floats) -> Iterator[Floats]:
    """For each level, the best weight in each bucket of counts."""
    smoothed = rest[0]
    for level in rest[1:]:
        buckets = _buckets(level)
        tries = (_mixed(level, smoothed, np.full(len(level), weight)) for weight in _WEIGHTS)
        fits = [np.bincount(buckets, log_likelihoods(schema, t, deleted), _BUCKETS) for t in tries]
        weights = np.maximum.accumulate(_WEIGHTS[np.argmax(fits, axis=0)])
        smoothed = _mixed(level, smoothed, weights[buckets])
        yield weights
