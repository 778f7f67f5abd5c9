"""Decision trees as summaries, paths, phonological rules and pictures.

Where a function takes `spelled`, it maps a tree's phone labels to the symbols to show. A label that
it lacks is shown as it is.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import counted, normalise
from sylkdsl.trees.forest import NONE, Forest, QuestionPath, TreeQuestion
from sylkdsl.trees.schema import STATE, ContextSchema
from sylkdsl.trees.statistics import Sparsity
from sylkdsl.views.text import padded, table
lazy from sylkdsl.views.svg import MARGIN, ROW, SvgCanvas

type ColumnAnswers = list[tuple[TreeQuestion, bool]]
"""The questions on a path that are about one column, each with its answer."""

_RULE_COLUMNS = 52
"""Rules are padded to this width, so that most of their leaves line up. A judgement."""
_EDGE_PIXELS = 44
"""The length of the line that leads to a child, which has room for `yes`. A judgement."""
_SINGLE_TERM = re.compile(r"\{.*\}|[^-+ ]+")
"""A set or one unsigned name, which a minus sign can negate without brackets."""


def sparsity_line(found: Sparsity, schema: ContextSchema) -> str:
    """Say in one line how much data there is, and how many contexts are rare or unseen."""
    unit = _unit_of_data(schema)
    return (
        f"{counted(round(found.total), unit)} in {counted(found.seen, 'context')}; "
        f"{found.rare:,} are rare (under {found.least} {unit}s), and {found.unseen:,} more "
        "are unseen"
    )


def _unit_of_data(schema: ContextSchema) -> str:
    return "token" if schema.outcomes else "frame"


def question_gain_lines(forest: Forest, most: int | None) -> list[str]:
    """Say how many questions were used, and list the `most` that gained most, or with None all."""
    rows = [
        (f"{share:.1%}", str(splits), question.name(forest.schema))
        for question, splits, share in forest.question_gains()
    ]
    lines = [f"{len(rows):,} of {counted(len(forest.questions), 'question')} were used"]
    if rows:
        lines += table([("gain", "splits", "question"), *rows[:most]], "  ")
    return lines


def lookup_lines(forest: Forest, label: str) -> Iterator[str]:
    """Yield a context's label, and for each state the answers that lead to its leaf."""
    yield label
    for state, (path, leaf) in enumerate(forest.lookup(label), 1):
        steps = [f"{question.name(forest.schema)}? {_yes_or_no(yes)}" for question, yes in path]
        route = " → ".join([*steps, _leaf_text(forest, leaf)])
        if forest.schema.states > 1:
            yield f"  state {state}: {route}"
        else:
            yield f"  {route}"


def _yes_or_no(answer: bool) -> str:
    return "yes" if answer else "no"


def _leaf_text(forest: Forest, leaf: int) -> str:
    count, *outcome_counts = forest.moments[leaf]
    if not forest.schema.outcomes or not count:
        return f"leaf {leaf}, {counted(round(count), _unit_of_data(forest.schema))}"
    best = int(np.argmax(outcome_counts))
    return f"leaf {leaf}, {forest.schema.outcomes[best]} in {outcome_counts[best]:g} of {count:g}"


class TreeRoot(NamedTuple):
    """One tree of a forest: its first node, and the phones and states that start there."""

    root: int
    phones: list[str]
    states: list[str]
    """Numbered from 1, and as text, which is how questions hold them."""


def trees_of(
    forest: Forest, phones: Sequence[str], state: int | None, spelled: Mapping[str, str]
) -> list[TreeRoot]:
    """Find the trees of some phones or, if none are given, all the trees that have data.

    A phone may be given by its label or its spelling. `state` counts from 1, and None is any.
    Raises SylkError for a phone or a state that the forest lacks.
    """
    schema = forest.schema
    if state and state > schema.states:
        raise SylkError(f"the trees have {counted(schema.states, 'state')}")
    roots = forest.roots
    if phones:
        label_of: dict[str, str] = {}
        for label, symbol in spelled.items():
            label_of.setdefault(symbol, label)
        labels = [label_of.get(phone, phone) for phone in map(normalise, phones)]
        roots = roots[[schema.require_phone(label) for label in labels]]
    if state is not None:
        roots = roots[:, state - 1 : state]

    trees = []
    for root in np.unique(roots[roots != NONE]).tolist():
        if phones or forest.counts[root]:
            starts_here = forest.roots == root
            its_phones = [schema.phones[row] for row in np.flatnonzero(starts_here.any(axis=1))]
            its_states = [str(column + 1) for column in np.flatnonzero(starts_here.any(axis=0))]
            trees.append(TreeRoot(root, its_phones, its_states))
    return trees


def rule_lines(forest: Forest, trees: list[TreeRoot], spelled: Mapping[str, str]) -> Iterator[str]:
    """Yield each path to a leaf as a rule, such as `t / [+voice] _ a`, followed by its leaf.

    A leaf that was merged with others has a rule for each path to it.
    """
    for tree in trees:
        for node, path in forest.paths(tree.root):
            if forest.asked[node] == NONE:
                yield _rule(forest, tree, path, int(forest.following[node]), spelled)


def _rule(
    forest: Forest, tree: TreeRoot, path: QuestionPath, leaf: int, spelled: Mapping[str, str]
) -> str:
    schema = forest.schema
    by_column: dict[int, ColumnAnswers] = defaultdict(list)
    other_conditions = []
    for question, yes in path:
        if len(question.conditions) == 1:
            by_column[_column_of(question)].append((question, yes))
        else:
            other_conditions.append(question.topic if yes else f"not {question.topic}")

    phones = _consistent_values(tree.phones, by_column.pop(schema.centre, []))
    states = _consistent_values(tree.states, by_column.pop(STATE, []))
    target = _phones_text(phones, spelled)
    if schema.outcomes and forest.moments[leaf, 0]:
        target += f" → {schema.outcomes[forest.moments[leaf, 1:].argmax()]}"

    by_offset = {0: "_"}
    for index, answers in sorted(by_column.items()):
        column = schema.columns[index]
        needed = _without_implied(column.values, answers)
        if column.offset:
            by_offset[column.offset] = _neighbour_text(needed, spelled)
        else:
            for question, yes in needed:
                other_conditions.append(_comparison(column.name, question, yes))
    offsets = range(min(by_offset), max(by_offset) + 1)
    environment = " ".join(by_offset.get(offset, "X") for offset in offsets)

    rule = ", ".join([f"{target} / {environment}", *other_conditions])
    destination = _leaf_text(forest, leaf)
    if schema.states > 1:
        destination = f"state {' '.join(states)}, {destination}"
    return f"{padded(rule, _RULE_COLUMNS)}  {destination}"


def _column_of(question: TreeQuestion) -> int:
    column, _ = question.conditions[0]
    return column


def _values_of(question: TreeQuestion) -> frozenset[str]:
    _, values = question.conditions[0]
    return values


def _consistent_values(values: Sequence[str], answers: ColumnAnswers) -> list[str]:
    """Keep those of a column's values that would give all these answers."""
    consistent = list(values)
    for question, yes in answers:
        accepted = _values_of(question)
        consistent = [value for value in consistent if (value in accepted) == yes]
    return consistent


def _phones_text(labels: list[str], spelled: Mapping[str, str]) -> str:
    """Write phones as a set, unless all contain the shortest: `AH`, `AH0` and `AH1` give `AH`."""
    names = sorted({spelled.get(label, label) for label in labels}, key=len)
    if names and all(names[0] in name for name in names):
        return names[0]
    return "{" + " ".join(names) + "}"


def _without_implied(values: Sequence[str], answers: ColumnAnswers) -> ColumnAnswers:
    """Drop the answers about one column that the others imply, and put the yeses first."""
    consistent = _consistent_values(values, answers)
    needed = answers
    for answer in answers:
        others = [other for other in needed if other is not answer]
        if others and _consistent_values(values, others) == consistent:
            needed = others
    return sorted(needed, key=lambda answer: not answer[1])


def _neighbour_text(answers: ColumnAnswers, spelled: Mapping[str, str]) -> str:
    """Write what is known of a neighbour as one phone, or else as a matrix in brackets."""
    terms = []
    for question, yes in answers:
        term = _topic_text(question, spelled)
        if yes and len(answers) == 1 and _value_named(question):
            return term
        if yes:
            terms.append(term)
        elif _SINGLE_TERM.fullmatch(term):
            terms.append(f"-{term}")
        else:
            terms.append(f"not({term})")
    return f"[{' '.join(terms)}]"


def _comparison(column_name: str, question: TreeQuestion, yes: bool) -> str:
    if question.topic.startswith("up_to_"):
        operator = "≤" if yes else ">"
        operand = question.topic.removeprefix("up_to_")
    else:
        operator = "=" if yes else "≠"
        operand = _topic_text(question, spelled={})
    return f"{column_name} {operator} {operand}"


def _value_named(question: TreeQuestion) -> str | None:
    """Return the value that a question is named after, if it accepts that value.

    So a question about the class V, which does not hold the phone V, is named after no value.
    """
    name = question.topic.removeprefix("is_")
    return name if name in _values_of(question) else None


def _topic_text(question: TreeQuestion, spelled: Mapping[str, str]) -> str:
    if phone := _value_named(question):
        return spelled.get(phone, phone)
    return question.notation


class _NodeBox(NamedTuple):
    left: float
    right: float
    y: float


def tree_picture(forest: Forest, trees: list[TreeRoot], spelled: Mapping[str, str]) -> str:
    """Return the SVG of some trees, one under another.

    Each grows to the right. A node's child for yes is on its own row, and that for no is below.
    """
    canvas = SvgCanvas()
    y = ROW / 2
    for tree in trees:
        title = _phones_text(tree.phones, spelled)
        if forest.schema.states > 1:
            title += f", state {' '.join(tree.states)}"
        canvas.text(MARGIN, y, title, "title")
        y = _draw_tree(canvas, forest, tree.root, y + ROW, spelled)
        y += ROW / 2
    return canvas.svg()


def _draw_tree(
    canvas: SvgCanvas, forest: Forest, root: int, y: float, spelled: Mapping[str, str]
) -> float:
    """Draw a tree with one row for each leaf, and return the `y` of the next free row."""
    ancestors: list[_NodeBox] = []
    for node, path in forest.paths(root):
        del ancestors[len(path) :]
        if path:
            _, yes = path[-1]
            left = _draw_edge(canvas, ancestors[-1], yes, y)
        else:
            left = float(MARGIN)
        is_leaf = forest.asked[node] == NONE
        text = _node_text(forest, node, spelled)
        right = canvas.box(left, y, text, "leaf" if is_leaf else "node")
        ancestors.append(_NodeBox(left, right, y))
        if is_leaf:
            y += ROW
    return y


def _draw_edge(canvas: SvgCanvas, parent: _NodeBox, yes: bool, y: float) -> float:
    """Draw the labelled line from a node to its child on row `y`, and return where it ends."""
    if yes:
        end = parent.right + _EDGE_PIXELS
        canvas.line((parent.right, y), (end, y))
    else:
        end = parent.left + _EDGE_PIXELS
        stem = parent.left + 12
        canvas.line((stem, parent.y), (stem, y), (end, y))
    canvas.text(end - 7, y - 8, _yes_or_no(yes), "quiet", "end")
    return end


def _node_text(forest: Forest, node: int, spelled: Mapping[str, str]) -> str:
    if forest.asked[node] == NONE:
        return _leaf_text(forest, int(forest.following[node]))
    question = forest.questions[forest.asked[node]]
    if len(question.conditions) > 1:
        return f"{question.topic}?"
    column = forest.schema.columns[_column_of(question)]
    if column.offset is None:
        return f"{_comparison(column.name, question, yes=True)}?"
    return f"{column.name}: {_topic_text(question, spelled)}?"
