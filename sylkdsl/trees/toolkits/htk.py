"""Trees as HHEd would leave them: a trees file, a tied list and the tied models."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from sylkdsl.questions.language import Values
from sylkdsl.questions.patterns import MAX_PATTERNS, Patterns, punctuation
from sylkdsl.questions.symbols import Renaming
from sylkdsl.questions.toolkits import hed
from sylkdsl.questions.toolkits.export import Export
from sylkdsl.support.arrays import Floats
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import lines
from sylkdsl.support.wording import unique_names
from sylkdsl.trees.forest import NONE, Forest, TreeQuestion
from sylkdsl.trees.hmm import STAY
from sylkdsl.trees.schema import EDGE, STATE
from sylkdsl.trees.statistics import gaussians

Tied = tuple[Sequence[str], tuple[int, ...]]
"""A context's values, and the leaf of each state."""

_FIRST_STATE = 2
_MAX_NODES = 100_000
_RELATIVE_FLOOR = 0.01
"""Of the variance of all the data, as `HCompV -f 0.01` sets it."""


def htk_files(forest: Forest, tied: Sequence[Tied]) -> Export:
    schema, export = forest.schema, Export({}, [])
    if schema.outcomes:
        raise SylkError("HTK needs Gaussians, and these trees are of discrete labels")
    before, after = schema.delimiters[schema.centre - 1 : schema.centre + 1]
    if before not in ("", "-") or after not in ("", "+") or schema.delimiters.count("-") > 1:
        raise SylkError("HHEd finds the centre phone between `-` and `+`, and this label has not")
    renaming = Renaming(hed.rewriter(punctuation(schema.delimiters), "htk"), schema.phones)

    def safe(value: str) -> str:
        return value if value == EDGE or value not in schema.phones else renaming.safe(value)

    spelled = {v: safe(v) for column in schema.columns[1:] for v in column.values}
    physical: dict[tuple[str, tuple[int, ...]], str] = {}
    listing = []
    for values, leaves in tied:
        name = schema.written([spelled[value] for value in values])
        first = physical.setdefault((values[schema.centre - 1], leaves), name)
        listing.append(name if first == name else f"{name} {first}")
    export.files["trees"] = _TreesFile(forest, spelled).text()
    export.files["tiedlist"] = lines(listing)
    export.files["hmmdefs"] = lines([*_models(forest, physical)])
    export.list_renamed(renaming, "renamed.txt")
    return export


class _TreesFile:
    """HTK has a tree for each phone and state, so questions about those two are answered here."""

    def __init__(self, forest: Forest, spelled: dict[str, str]) -> None:
        self._forest = forest
        fields = {
            c.name: Values([*map(spelled.__getitem__, c.values)]) for c in forest.schema.columns[1:]
        }
        self._matching = Patterns(forest.schema.delimiters, fields).matching
        self._spelled = spelled
        self._names = unique_names(
            hed.hhed_name(ask.name(forest.schema)) for ask in forest.questions
        )
        self._parts: dict[TreeQuestion, list[str]] = {}
        self._header: list[str] = []

    def text(self) -> str:
        starts = np.argwhere(self._forest.roots != NONE).tolist()
        body = [row for phone, state in starts for row in self._tree(phone, state)]
        # `LT` needs at least one question.
        return lines([*(self._header or ["QS 'any' { \"*\" }"]), "", *body])

    def _tree(self, phone: int, state: int) -> list[str]:
        forest, schema = self._forest, self._forest.schema
        known = {schema.centre: schema.phones[phone], STATE: schema.columns[STATE].values[state]}
        waiting: list[tuple[int, list[str]]] = []

        def refer(node: int, parts: list[str] | None = None) -> str:
            while not parts and (asked := forest.asked[node]) != NONE:
                topic, conditions = forest.questions[asked]
                holds = all(known[at] in values for at, values in conditions if at in known)
                rest = tuple(each for each in conditions if each[0] not in known)
                if holds and rest:
                    parts = self._parts_of(TreeQuestion(topic, rest), self._names[asked])
                else:
                    node = forest.following[node] + (not holds)
            if not parts:
                return _leaf(forest.following[node])
            waiting.append((node, parts))
            return str(1 - len(waiting))

        title = f"{self._spelled[schema.phones[phone]]}[{state + _FIRST_STATE}]"
        first, rows = refer(forest.roots[phone, state]), []
        for number, (node, (part, *more)) in enumerate(waiting):
            if number > _MAX_NODES:
                raise SylkError("questions too long for HHEd make too large a tree")
            yes = forest.following[node]
            no = refer(node, more) if more else refer(yes + 1)
            rows.append(f"  {-number} '{part}' {no} {refer(yes)}")
        return [title, *(["{", *rows, "}"] if rows else [f"  {first}"]), ""]

    def _patterns(self, ask: TreeQuestion) -> list[str]:
        schema, places = self._forest.schema, tuple(at - 1 for at, _ in ask.conditions)
        choices = [sorted(values & {*schema.columns[at].values}) for at, values in ask.conditions]
        if prod(map(len, choices)) > MAX_PATTERNS or any(EDGE in each for each in choices):
            raise SylkError(f"HTK's patterns cannot ask `{ask.name(schema)}`")
        spelled = [[self._spelled[value] for value in each] for each in choices]
        return [self._matching(places, each) for each in product(*spelled)]

    def _parts_of(self, ask: TreeQuestion, name: str) -> list[str]:
        """A question too long for HHEd is asked in parts, each with the same answer for yes."""
        if ask not in self._parts:
            patterns = self._patterns(ask)
            pieces = [*hed.within(patterns, hed.PATTERN_BYTES["htk"])]
            self._parts[ask] = (
                [name] if len(pieces) == 1 else [f"{name}_part{n}" for n in range(len(pieces))]
            )
            for title, piece in zip(self._parts[ask], pieces, strict=True):
                quoted = ",".join(f'"{pattern}"' for pattern in piece)
                self._header.append(f"QS '{title}' {{ {quoted} }}")
        return self._parts[ask]


def _leaf(number: int) -> str:
    return f'"leaf_{number}"'


def _numbers(tag: str, rows: Floats) -> str:
    form = " %.6e" * rows.shape[-1] + "\n"
    return f"<{tag}> {rows.shape[-1]}\n{form * (rows.size // rows.shape[-1])}"[:-1] % (*rows.flat,)


def _models(forest: Forest, physical: dict[tuple[str, tuple[int, ...]], str]) -> Iterator[str]:
    schema, size = forest.schema, forest.moments.shape[1] // 2
    options = schema.features if schema.transitions else f"<VECSIZE> {size} <USER>"
    yield f"~o <STREAMINFO> 1 {size} {options} <NULLD> <DIAGC>"
    floors = _RELATIVE_FLOOR * gaussians(forest.moments.sum(axis=0)[None], schema.floor)[1][0]
    yield f'~v "varFloor1"\n{_numbers("VARIANCE", floors)}'
    means, variances = gaussians(forest.models, schema.floor)
    for number, (mean, variance) in enumerate(
        zip(means, np.maximum(variances, floors), strict=True)
    ):
        yield f"~s {_leaf(number)}\n{_numbers('MEAN', mean)}\n{_numbers('VARIANCE', variance)}"
    centres = {phone: number for number, phone in enumerate(dict.fromkeys(p for p, _ in physical))}
    for phone, number in centres.items():
        matrix = np.array(schema.transitions.get(phone) or _in_a_row(forest.states_of(phone)))
        yield f'~t "T_{number}"\n{_numbers("TRANSP", matrix)}'
    for (phone, leaves), name in physical.items():
        yield f'~h "{name}"\n<BEGINHMM>\n<NUMSTATES> {len(leaves) + 2}'
        yield from (f"<STATE> {at} ~s {_leaf(n)}" for at, n in enumerate(leaves, _FIRST_STATE))
        yield f'~t "T_{centres[phone]}"\n<ENDHMM>'


def _in_a_row(states: int) -> Floats:
    stays = np.array([0, *[STAY] * states, 0])
    return np.asarray(np.diag(stays) + np.diag(1 - stays[:-1], 1))
