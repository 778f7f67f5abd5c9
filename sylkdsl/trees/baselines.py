"""What trees are an alternative to: monophones, back-off and deleted interpolation.

The models form *levels*, from the most general to the most specific: all the data, then the phone
and state, then with the left neighbour, then with both, and so on outwards. Back-off takes the most
specific level that has enough data. Deleted interpolation mixes the levels, with weights chosen on
blocks of the training data that are left out in turn.

>>> from sylkdsl import gather
>>> training = gather([("p-a", 1, [[-1], [1]] * 50), ("t-a", 1, [[9], [11]] * 50)])
>>> scores = baselines([training], gather([("p-a", 1, [[0]])]))
>>> {name: round(score, 2) for name, score in scores.items()}
{'monophones': -3.03, 'back-off': -0.92}
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sylkdsl.support.arrays import Floats, Ints
from sylkdsl.support.word_positions import split_position
from sylkdsl.trees.forest import NONE, Forest
from sylkdsl.trees.schema import STATE, ContextSchema
from sylkdsl.trees.statistics import (
    Statistics,
    add,
    common_schema,
    log_likelihoods,
    sort_keys,
    totals,
)

# These four are judgements, not measured.
_THRESHOLDS = (1, 2, 5, 10, 20, 30, 50, 75, 100, 150, 200, 400, 800)
"""The occupancies that are tried as the one below which to back off."""
_DEFAULT_THRESHOLD = 100
"""Used where there is only one block, and so nothing to choose on."""
_WEIGHTS = np.linspace(0, 0.98, 15)
"""The weights that are tried for the more specific of two levels."""
_BUCKETS = 12
"""Models share a weight if their occupancies are in one octave. The last bucket has no end."""

_TINY = 1e-9
"""Stands for an occupancy of 0 in a division, whose result then gets no weight."""

type Levels = list[Floats]
"""For each level and each row of some data, the training moments that share its context."""


def baselines(
    blocks: Sequence[Statistics], held_out: Statistics, trees: Forest | None = None
) -> dict[str, float]:
    """Return the log likelihood of `held_out` under untied models, in nats a frame or token.

    The keys are "monophones", "back-off" and, with several blocks of training data, "deleted
    interpolation". Each block is then deleted in turn, to choose the occupancy below which to back
    off and the weights of interpolation. One monophone serves all the labels that share a root in
    the `trees`, or without those, all of a phone's positions in the word.
    """
    schema = common_schema([statistics.schema for statistics in (*blocks, held_out)])
    blocks = [block.recoded(schema) for block in blocks]
    held_out = held_out.recoded(schema)
    monophones = _monophones(schema, trees)
    levels = _levels(add(blocks), held_out, monophones)

    def score(models: Floats, data: Floats = held_out.moments) -> float:
        return float(log_likelihoods(schema, models, data).sum() / data[:, 0].sum())

    scores = {"monophones": score(_backed_off(levels[:2], 1))}
    if len(blocks) == 1:
        scores["back-off"] = score(_backed_off(levels, _DEFAULT_THRESHOLD))
        return scores

    deleted = np.vstack([block.moments for block in blocks])
    retained = _retained_levels(blocks, monophones)
    threshold = max(_THRESHOLDS, key=lambda count: score(_backed_off(retained, count), deleted))
    scores["back-off"] = score(_backed_off(levels, threshold))

    smoothed = levels[0]
    for level, weights in zip(levels[1:], _best_weights(schema, retained, deleted), strict=True):
        smoothed = interpolated(level, smoothed, weights[occupancy_buckets(level)])
    scores["deleted interpolation"] = score(smoothed)
    return scores


def _monophones(schema: ContextSchema, trees: Forest | None) -> Ints:
    """Return for each label a number that it shares with the others of its monophone."""
    keys: list[object]
    if trees:
        roots = dict(zip(trees.schema.phones, trees.roots[:, 0].tolist(), strict=True))
        keys = [roots.get(phone, NONE) for phone in schema.phones]
    else:
        keys = [split_position(phone)[0] for phone in schema.phones]
    numbers = {key: number for number, key in enumerate(keys)}
    return np.array([numbers[key] for key in keys])


def _levels(training: Statistics, data: Statistics, monophones: Ints) -> Levels:
    schema = training.schema
    contexts = np.vstack([training.contexts, data.contexts])
    offsets = {
        at: column.offset for at, column in enumerate(schema.columns) if column.offset is not None
    }
    outwards = sorted(offsets, key=lambda at: (abs(offsets[at]), offsets[at]))

    # For each level but the first, the part of each context that its models depend on.
    centres = monophones[contexts[:, schema.centre]]
    keys = [np.column_stack([contexts[:, STATE], centres]).astype(np.int32)]
    keys += [contexts[:, [STATE, *outwards[:width]]] for width in range(2, len(outwards) + 1)]

    levels = [np.broadcast_to(training.moments.sum(axis=0), data.moments.shape)]
    for key in keys:
        _, groups = np.unique(sort_keys(key), return_inverse=True)
        training_groups, data_groups = np.split(groups, [len(training.contexts)])
        models = totals(training.moments, training_groups, int(groups.max()) + 1)
        levels.append(models[data_groups])
    return levels


def _retained_levels(blocks: list[Statistics], monophones: Ints) -> Levels:
    """Return the levels for the rows of every block, each trained on all the other blocks."""
    by_block = []
    for at, block in enumerate(blocks):
        others = add(blocks[:at] + blocks[at + 1 :])
        by_block.append(_levels(others, block, monophones))
    return [np.vstack(level) for level in zip(*by_block, strict=True)]


def _backed_off(levels: Levels, threshold: float) -> Floats:
    """Return each row's most specific model with enough occupancy. A monophone needs only 1."""
    everything, monophones, *specific = levels
    models = np.where(monophones[:, :1] >= 1, monophones, everything)
    for level in specific:
        models = np.where(level[:, :1] >= threshold, level, models)
    return models


def occupancy_buckets(moments: Floats) -> Ints:
    """Return each row's bucket, which is log2(occupancy + 1) rounded down, up to the last."""
    return np.asarray(np.log2(moments[:, 0] + 1), np.intp).clip(0, _BUCKETS - 1)


def interpolated(specific: Floats, general: Floats, weights: Floats) -> Floats:
    """Return the moments of a mixture of two models, row by row, with the general occupancy.

    `weights` are those of the specific models. One that has no data gets no weight.
    """
    share = np.where(specific[:, 0] > 0, weights, 0.0)[:, None]
    scale = general[:, :1] / np.maximum(specific[:, :1], _TINY)
    return np.asarray(share * specific * scale + (1 - share) * general)


def _best_weights(schema: ContextSchema, retained: Levels, deleted: Floats) -> Iterator[Floats]:
    """Yield, for each level but the first, the weight in each bucket that best fits `deleted`."""
    smoothed = retained[0]
    for level in retained[1:]:
        buckets = occupancy_buckets(level)
        fits = []
        for weight in _WEIGHTS:
            models = interpolated(level, smoothed, np.full(len(level), weight))
            fits.append(np.bincount(buckets, log_likelihoods(schema, models, deleted), _BUCKETS))
        # More data never earns a model less weight.
        weights = np.maximum.accumulate(_WEIGHTS[np.argmax(fits, axis=0)])
        smoothed = interpolated(level, smoothed, weights[buckets])
        yield weights
