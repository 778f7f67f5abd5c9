"""Classes that the trees keep rebuilding, and phones that do not sound like their class."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from sylkdsl.questions.natural import class_terms, describe
from sylkdsl.questions.symbols import Symbols
from sylkdsl.spec.inventory import slashed, written
from sylkdsl.spec.spec import Spec
from sylkdsl.suggestions.edits import Edit, Suggestion
from sylkdsl.suggestions.study import PER_FRAME
from sylkdsl.support.arrays import Floats
from sylkdsl.trees.forest import Forest, TreeQuestion
from sylkdsl.trees.growth import Growth, grow
from sylkdsl.trees.planning import plan_trees
from sylkdsl.trees.schema import STATE
from sylkdsl.trees.statistics import Statistics, gaussians

_MIN_TREES, _MAX_TRIED = 3, 6
_MIN_TREE_GAIN = 0.0005
_MIN_FRAMES = 30
_RIDGE = 0.5
_CLEARLY = 0.6
"""A phone is named when another value leaves at most this share of its misfit."""


def rebuilt_classes(spec: Spec, learn: Statistics, held: Statistics) -> Iterator[Suggestion]:
    statistics, asks, roots = plan_trees(learn, lambda _: None)
    labels, forest = _labels(spec, learn), grow(statistics, asks, roots, Growth())
    beside = [at for at, column in enumerate(statistics.schema.columns) if column.offset]
    asked = {_phones(labels, values) for ask in asks for _, values in ask.conditions}
    rebuilt = {p: n for p, n in _rebuilt(forest, labels).items() if p not in asked and len(p) > 1}
    names = (name for number in count(1) if (name := f"found_{number}") not in spec.classes)
    best = forest.score(held)
    for phones in sorted(rebuilt, key=lambda each: (-rebuilt[each], each))[:_MAX_TRIED]:
        values = frozenset(label for phone in phones for label in labels[phone])
        more = [*asks, *(TreeQuestion("new", ((at, values),)) for at in beside)]
        gain = grow(statistics, more, roots, Growth()).score(held) - best
        if rebuilt[phones] >= _MIN_TREES and gain > _MIN_TREE_GAIN:
            asks, best = more, best + gain
            reason = f"{rebuilt[phones]} trees build this class from several questions"
            edit = Edit(f"class {next(names)} = {describe(spec, phones).exact}")
            yield Suggestion("class", reason, gain, PER_FRAME, edit)


def _labels(spec: Spec, statistics: Statistics) -> dict[str, list[str]]:
    symbols = Symbols(spec, spec.alphabet(statistics.schema.alphabet), str)
    return {phone: symbols.of([phone]) for phone in spec.inventory.phones}


def _phones(labels: dict[str, list[str]], values: frozenset[str]) -> tuple[str, ...]:
    return tuple(phone for phone, each in labels.items() if not values.isdisjoint(each))


def _rebuilt(forest: Forest, labels: dict[str, list[str]]) -> dict[tuple[str, ...], int]:
    """What two or more answers about one neighbour leave, and in how many trees."""
    trees = defaultdict(set)
    for root in np.unique(forest.roots[forest.roots >= 0]).tolist():
        for _, path in forest.paths(root):
            simple = [(*ask.conditions[0], yes) for ask, yes in path if len(ask.conditions) == 1]
            answers = [each for each in simple if each[0] == simple[-1][0]]
            if len(answers) > 1 and (column := forest.schema.columns[answers[0][0]]).offset:
                left = (v for v in column.values if all((v in s) == yes for _, s, yes in answers))
                trees[_phones(labels, frozenset(left))].add(root)
    return {phones: len(roots) for phones, roots in trees.items()}


def misplaced_phones(spec: Spec, learn: Statistics, held: Statistics) -> Iterator[Suggestion]:
    """Sound alone cannot settle phonology, so these are never applied."""
    sounds, unseen = _sounds(spec, learn, learn), _sounds(spec, held, learn)
    for phone in (phone for phone in sounds if phone in unseen):
        others = {other: sound for other, sound in sounds.items() if other != phone}
        for reason, edit, was, better in (
            *_other_values(spec, phone, others, sounds[phone]),
            *_odd_one_out(spec, phone, others, sounds[phone]),
        ):
            gain = (_misfit(unseen[phone], was) - _misfit(unseen[phone], better)) / 2
            if gain > 0:
                yield Suggestion("phone", reason, gain, f"{PER_FRAME} of it", edit, sure=False)


def _sounds(spec: Spec, statistics: Statistics, scale: Statistics) -> dict[str, Floats]:
    """Each phone's mean in each state, in standard deviations."""
    schema, contexts = statistics.schema, statistics.contexts
    deviations = np.sqrt(gaussians(scale.moments.sum(axis=0, keepdims=True), schema.floor)[1])
    found = {}
    for phone, labels in _labels(spec, statistics).items():
        rows = np.isin(contexts[:, schema.centre], [*map(schema.require_phone, labels)])
        states = (rows & (contexts[:, STATE] == state) for state in range(schema.states))
        moments = np.array([statistics.moments[each].sum(axis=0) for each in states])
        if moments[:, 0].min() >= _MIN_FRAMES:
            found[phone] = gaussians(moments, schema.floor)[0] / deviations
    return found


def _misfit(sound: Floats, expected: Floats) -> float:
    return float(((sound - expected) ** 2).sum(axis=1).mean())


def _other_values(
    spec: Spec, phone: str, others: dict[str, Floats], sound: Floats
) -> Iterator[tuple[str, Edit, Floats, Floats]]:
    """What each feature value adds to a sound is learned from the other phones."""
    inventory, own = spec.inventory, spec.inventory.phones[phone].features
    pairs = [pair for pair, holders in inventory.holders.items() if holders & others.keys()]
    if not own or not set(own.items()) <= set(pairs):
        return
    design = np.array(
        [[other in inventory.holders[pair] for pair in pairs] for other in others], float
    )
    centre, middle = np.mean([*others.values()], axis=0), design.mean(axis=0)
    design -= middle
    targets = (np.array([*others.values()]) - centre).reshape(len(others), -1)
    effects = np.linalg.solve(design.T @ design + _RIDGE * np.eye(len(pairs)), design.T @ targets)

    def expected(feature: str = "", value: str = "") -> Floats:
        has = np.array([{**own, feature: value}.get(f) == v for f, v in pairs])
        return np.asarray(centre + ((has - middle) @ effects).reshape(centre.shape))

    feature, value = min(
        (p for p in pairs if p[0] in own), key=lambda p: _misfit(sound, expected(*p))
    )
    if _misfit(sound, expected(feature, value)) < _CLEARLY * _misfit(sound, expected()):
        values = [
            f"{f}={v}" if len(inventory.features_by_value[v]) > 1 else v
            for f, v in {**own, feature: value}.items()
        ]
        edit = Edit(f"phone {written(phone)} [{' '.join(values)}]", f"phone {phone}")
        reason = f"{slashed((phone,))} sounds more like [{value}] than [{own[feature]}]"
        yield reason, edit, expected(), expected(feature, value)


def _odd_one_out(
    spec: Spec, phone: str, others: dict[str, Floats], sound: Floats
) -> Iterator[tuple[str, Edit, Floats, Floats]]:
    """A member that no feature ties to its class, and that most outsiders are nearer to it than."""
    for name, members in class_terms(spec).items():
        inside = [each for other, each in others.items() if other in members]
        outside = [each for other, each in others.items() if other not in members]
        if phone in members and min(len(inside), len(outside)) > 1:
            centre = np.mean(inside, axis=0)
            usual = max(_misfit(each, centre) for each in inside)
            typical = np.median([_misfit(each, centre) for each in outside])
            if _misfit(sound, centre) > max(usual / _CLEARLY, typical * _CLEARLY) and (
                phone in describe(spec, members).extra
            ):
                edit = Edit(f"class {name} = {name} - {slashed((phone,))}", f"class {name}")
                reason = f"{slashed((phone,))} does not sound like the rest of `{name}`"
                yield reason, edit, centre, np.mean(outside, axis=0)
