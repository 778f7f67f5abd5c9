"""Classes of phones that the trees keep building from several questions.

Trees are grown on the training speakers. Where a path asks twice or more about one neighbour, the
phones that are left form a class that no question names. If several trees reach the same class,
the trees are grown again with a question for it, and it is proposed if the held-out speakers'
likelihood rises.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np

from sylkdsl.questions.natural import describe
from sylkdsl.questions.symbols import Symbols
from sylkdsl.spec.spec import Spec
from sylkdsl.suggestions.edits import Edit, Suggestion
from sylkdsl.suggestions.study import PER_FRAME
from sylkdsl.trees.forest import Forest, TreeQuestion
from sylkdsl.trees.growth import Growth, grow
from sylkdsl.trees.planning import plan_trees
from sylkdsl.trees.statistics import Statistics

# Each of these is a judgement, not measured.
_MIN_TREES = 3
_MAX_CLASSES_TRIED = 6
_MIN_GAIN = 0.0005
"""In nats a held-out frame."""

type _Phones = tuple[str, ...]


def rebuilt_classes(spec: Spec, training: Statistics, held: Statistics) -> Iterator[Suggestion]:
    """New classes, the most often built first. Each gain is on top of those before it."""
    statistics, questions, roots = plan_trees(training, lambda _: None)
    labels = labels_by_phone(spec, training)
    forest = grow(statistics, questions, roots, Growth())
    neighbours = [index for index, column in enumerate(statistics.schema.columns) if column.offset]
    existing = {
        _phones_of(labels, values) for question in questions for _, values in question.conditions
    }
    tree_counts = _count_built_classes(forest, labels)
    candidates = [phones for phones in tree_counts if phones not in existing and len(phones) > 1]
    candidates.sort(key=lambda phones: (-tree_counts[phones], phones))
    names = _unused_names(spec)
    best_score = forest.score(held)
    for phones in candidates[:_MAX_CLASSES_TRIED]:
        if tree_counts[phones] < _MIN_TREES:
            break
        values = frozenset(label for phone in phones for label in labels[phone])
        added = [TreeQuestion("new", ((column, values),)) for column in neighbours]
        extended = [*questions, *added]
        gain = grow(statistics, extended, roots, Growth()).score(held) - best_score
        if gain > _MIN_GAIN:
            questions = extended
            best_score += gain
            reason = f"{tree_counts[phones]} trees build this class from several questions"
            edit = Edit(f"class {next(names)} = {describe(spec, phones).exact}")
            yield Suggestion("class", reason, gain, PER_FRAME, edit)


def labels_by_phone(spec: Spec, statistics: Statistics) -> dict[str, list[str]]:
    """Each of the spec's phones, with all its labels in the alphabet of the statistics."""
    symbols = Symbols(spec, spec.alphabet(statistics.schema.alphabet), str)
    return {phone: symbols.of([phone]) for phone in spec.inventory.phones}


def _unused_names(spec: Spec) -> Iterator[str]:
    for number in count(1):
        name = f"found_{number}"
        if name not in spec.classes:
            yield name


def _phones_of(labels: Mapping[str, list[str]], values: frozenset[str]) -> _Phones:
    return tuple(phone for phone, spellings in labels.items() if not values.isdisjoint(spellings))


def _count_built_classes(forest: Forest, labels: Mapping[str, list[str]]) -> dict[_Phones, int]:
    """What two or more answers about one neighbour leave, and in how many trees."""
    roots_by_class = defaultdict(set)
    for root in np.unique(forest.roots[forest.roots >= 0]).tolist():
        for _, path in forest.paths(root):
            values = _values_left(forest, path)
            if values is not None:
                roots_by_class[_phones_of(labels, values)].add(root)
    return {phones: len(roots) for phones, roots in roots_by_class.items()}


def _values_left(
    forest: Forest, path: Sequence[tuple[TreeQuestion, bool]]
) -> frozenset[str] | None:
    """The values that a path allows at the position that its last simple question asks about.

    None unless that position is a neighbour, and the path asks about it twice or more.
    """
    simple = [
        (question.conditions[0], yes) for question, yes in path if len(question.conditions) == 1
    ]
    if not simple:
        return None
    (last_index, _), _ = simple[-1]
    answers = [(values, yes) for (index, values), yes in simple if index == last_index]
    column = forest.schema.columns[last_index]
    if len(answers) < 2 or not column.offset:
        return None
    left = frozenset(column.values)
    for values, yes in answers:
        left = left & values if yes else left - values
    return left
