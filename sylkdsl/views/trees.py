"""Trees as rules, paths and pictures."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import counted, normalise, width
from sylkdsl.trees.forest import NONE, Forest, Path, TreeQuestion
from sylkdsl.trees.schema import STATE, ContextSchema
from sylkdsl.trees.statistics import Sparsity
from sylkdsl.views.text import table

Answers = list[tuple[TreeQuestion, bool]]

_SIGNS = {"plus": "+", "minus": "-"}
_RULE_WIDTH = 52
_GAP = 44


def sparsity_line(found: Sparsity, schema: ContextSchema) -> str:
    unit = "token" if schema.outcomes else "frame"
    return (
        f"{counted(round(found.total), unit)} in {counted(found.seen, 'context')}; "
        f"{found.rare:,} are rare (under {found.least} {unit}s), and {found.unseen:,} more "
        "are unseen"
    )


def earnings_lines(forest: Forest, most: int | None) -> list[str]:
    earned = forest.earnings()
    rows = [(f"{share:.1%}", str(uses), ask.name(forest.schema)) for ask, uses, share in earned]
    heading = f"{len(rows):,} of {counted(len(forest.questions), 'question')} were used"
    return [heading, *(table([("gain", "splits", "question"), *rows[:most]], "  ") if rows else ())]


def lookup_lines(forest: Forest, label: str) -> Iterator[str]:
    yield label
    for state, (path, leaf) in enumerate(forest.lookup(label), 1):
        steps = [f"{ask.name(forest.schema)}? {'yes' if yes else 'no'}" for ask, yes in path]
        start = f"state {state}: " * (forest.schema.states > 1)
        yield f"  {start}{' → '.join([*steps, _leaf_text(forest, leaf)])}"


def _leaf_text(forest: Forest, leaf: int) -> str:
    count, *labels = forest.moments[leaf]
    if not forest.schema.outcomes or not count:
        return (
            f"leaf {leaf}, {counted(round(count), 'token' if forest.schema.outcomes else 'frame')}"
        )
    best = int(np.argmax(labels))
    return f"leaf {leaf}, {forest.schema.outcomes[best]} in {labels[best]:g} of {count:g}"


class Tree(NamedTuple):
    root: int
    phones: list[str]
    states: list[str]


def trees_of(
    forest: Forest, phones: Sequence[str], state: int | None, spelled: Mapping[str, str]
) -> list[Tree]:
    """Those of some phones, or all that have data."""
    schema, labels = forest.schema, {new: old for old, new in [*spelled.items()][::-1]}
    if state and state > schema.states:
        raise SylkError(f"the trees have {counted(schema.states, 'state')}")
    wanted = forest.roots[[schema.require_phone(labels.get(p, p)) for p in map(normalise, phones)]]
    roots = (wanted if phones else forest.roots)[:, slice(state and state - 1, state)]
    found = []
    for root in np.unique(roots[roots != NONE]).tolist():
        rows, states = (forest.roots == root).any(axis=1), (forest.roots == root).any(axis=0)
        if phones or forest.counts[root]:
            names = [schema.phones[at] for at in np.flatnonzero(rows)]
            found.append(Tree(root, names, [str(at + 1) for at in np.flatnonzero(states)]))
    return found


def rule_lines(forest: Forest, trees: list[Tree], spelled: Mapping[str, str]) -> Iterator[str]:
    """A merged leaf has a rule for each way to it."""
    for tree in trees:
        for node, path in forest.paths(tree.root):
            if forest.asked[node] == NONE:
                yield _rule(forest, tree, path, int(forest.following[node]), spelled)


def _rule(forest: Forest, tree: Tree, path: Path, leaf: int, spelled: Mapping[str, str]) -> str:
    schema, asked, others = forest.schema, defaultdict(list), []
    for ask, yes in path:
        if len(ask.conditions) == 1:
            asked[ask.conditions[0][0]].append((ask, yes))
        else:
            others.append(ask.topic if yes else f"not {ask.topic}")
    target = _named(_remaining(tree.phones, asked.pop(schema.centre, [])), spelled)
    state = f"state {' '.join(_remaining(tree.states, asked.pop(STATE, [])))}, "
    if schema.outcomes and forest.moments[leaf, 0]:
        target += f" → {schema.outcomes[forest.moments[leaf, 1:].argmax()]}"
    around = {0: "_"}
    for at, answers in sorted(asked.items()):
        column = schema.columns[at]
        needed = _needed(column.values, answers)
        if column.offset:
            around[column.offset] = _matrix(needed, spelled)
        else:
            others += [_comparison(column.name, ask, yes) for ask, yes in needed]
    environment = " ".join(around.get(n, "X") for n in range(min(around), max(around) + 1))
    rule = ", ".join([f"{target} / {environment}", *others])
    padding = " " * (_RULE_WIDTH - width(rule))
    return f"{rule}{padding}  {state * (schema.states > 1)}{_leaf_text(forest, leaf)}"


def _remaining(values: Sequence[str], answers: Answers) -> list[str]:
    return [v for v in values if all((v in ask.conditions[0][1]) == yes for ask, yes in answers)]


def _named(labels: list[str], spelled: Mapping[str, str]) -> str:
    """A phone with all its marks is written bare."""
    names = sorted({spelled.get(label, label) for label in labels}, key=len)
    return (
        names[0] if names and all(names[0] in each for each in names) else f"{{{' '.join(names)}}}"
    )


def _needed(values: Sequence[str], answers: Answers) -> Answers:
    """The answers about one column, less those that the others imply; the yeses first."""
    left, needed = _remaining(values, answers), list(answers)
    for each in answers:
        fewer = [other for other in needed if other is not each]
        if fewer and _remaining(values, fewer) == left:
            needed = fewer
    return sorted(needed, key=lambda each: not each[1])


def _matrix(answers: Answers, spelled: Mapping[str, str]) -> str:
    """A neighbour as a phone, or as features in brackets."""
    terms = []
    for ask, yes in answers:
        term = _topic(ask, spelled)
        if yes and len(answers) == 1 and _phone(ask):
            return term
        plain = re.fullmatch(r"\{.*\}|[^-+ ]+", term)
        terms.append(term if yes else f"-{term}" if plain else f"not({term})")
    return f"[{' '.join(terms)}]"


def _comparison(name: str, ask: TreeQuestion, yes: bool) -> str:
    if ask.topic.startswith("up_to_"):
        return f"{name} {'≤' if yes else '>'} {ask.topic.removeprefix('up_to_')}"
    return f"{name} {'=' if yes else '≠'} {_topic(ask, {})}"


def _phone(ask: TreeQuestion) -> str | None:
    """The value that a question is named after, if it is. The class V does not hold the phone V."""
    name = ask.topic.removeprefix("is_")
    return name if name in ask.conditions[0][1] else None


def _topic(ask: TreeQuestion, spelled: Mapping[str, str]) -> str:
    if phone := _phone(ask):
        return spelled.get(phone, phone)
    signed = re.sub(r"_?(plus|minus)_([^\W_]+)_?", lambda m: f" {_SIGNS[m[1]]}{m[2]} ", ask.topic)
    return " ".join(signed.replace(". ", ".").split())


def tree_picture(forest: Forest, trees: list[Tree], spelled: Mapping[str, str]) -> str:
    """Each tree grows to the right, with yes on the same row and no further down."""
    from sylkdsl.views.svg import ROW, SvgCanvas

    scene, y = SvgCanvas(), ROW / 2
    for root, phones, states in trees:
        state = f", state {' '.join(states)}" * (forest.schema.states > 1)
        scene.text(8, y, _named(phones, spelled) + state, "title")
        above: list[tuple[float, float, float]] = []
        y += ROW
        for node, path in forest.paths(root):
            del above[len(path) :]
            x, is_leaf = 8.0, forest.asked[node] == NONE
            if path:
                (left, right, top), yes = above[-1], path[-1][1]
                x = (right if yes else left) + _GAP
                scene.line(*([(right, y)] if yes else [(left + 12, top), (left + 12, y)]), (x, y))
                scene.text(x - 7, y - 8, "yes" if yes else "no", "quiet", "end")
            text = _node_text(forest, node, spelled)
            above.append((x, scene.box(x, y, text, "leaf" if is_leaf else "node"), y))
            y += ROW * is_leaf
        y += ROW / 2
    return scene.svg()


def _node_text(forest: Forest, node: int, spelled: Mapping[str, str]) -> str:
    if forest.asked[node] == NONE:
        return _leaf_text(forest, int(forest.following[node]))
    ask = forest.questions[forest.asked[node]]
    column = forest.schema.columns[ask.conditions[0][0]]
    if len(ask.conditions) > 1:
        return f"{ask.topic}?"
    if column.offset is None:
        return f"{_comparison(column.name, ask, True)}?"
    return f"{column.name}: {_topic(ask, spelled)}?"
