"""Trees as HHEd would leave them: a trees file, a tied list and the tied models."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from sylkdsl.errors import SylkError
from sylkdsl.evidence.arrays import Floats
from sylkdsl.files import lines
from sylkdsl.formats import hed
from sylkdsl.formats.export import Export
from sylkdsl.questions.language import Values
from sylkdsl.questions.patterns import MOST_PATTERNS, Patterns, punctuation
from sylkdsl.questions.symbols import Renaming
from sylkdsl.spelling import unique_names
from sylkdsl.trees.forest import NONE, Ask, Forest
from sylkdsl.trees.hmm import STAY
from sylkdsl.trees.scheme import EDGE, STATE
from sylkdsl.trees.statistics import gaussians

Tied = tuple[Sequence[str], tuple[int, ...]]
"""A context's values, and the leaf of each state."""

_FIRST_STATE = 2
_MOST_NODES = 100_000
_RELATIVE_FLOOR = 0.01
"""Of the variance of all the data, as `HCompV -f 0.01` sets it."""


def htk_files(forest: Forest, tied: Sequence[Tied]) -> Export:
    scheme, export = forest.scheme, Export({}, [])
    if scheme.outcomes:
        raise SylkError("HTK needs Gaussians, and these trees are of discrete labels")
    before, after = scheme.delimiters[scheme.centre - 1 : scheme.centre + 1]
    if before not in ("", "-") or after not in ("", "+") or scheme.delimiters.count("-") > 1:
        raise SylkError("HHEd finds the centre phone between `-` and `+`, and this label has not")
    renaming = Renaming(hed.rewriter(punctuation(scheme.delimiters), "htk"), scheme.phones)

    def safe(value: str) -> str:
        return value if value == EDGE or value not in scheme.phones else renaming.safe(value)

    spelled = {v: safe(v) for column in scheme.columns[1:] for v in column.values}
    physical: dict[tuple[str, tuple[int, ...]], str] = {}
    listing = []
    for values, leaves in tied:
        name = scheme.written([spelled[value] for value in values])
        first = physical.setdefault((values[scheme.centre - 1], leaves), name)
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
            c.name: Values([*map(spelled.__getitem__, c.values)]) for c in forest.scheme.columns[1:]
        }
        self._matching = Patterns(forest.scheme.delimiters, fields).matching
        self._spelled = spelled
        self._names = unique_names(hed.hhed_name(ask.name(forest.scheme)) for ask in forest.asks)
        self._parts: dict[Ask, list[str]] = {}
        self._header: list[str] = []

    def text(self) -> str:
        starts = np.argwhere(self._forest.roots != NONE).tolist()
        body = [row for phone, state in starts for row in self._tree(phone, state)]
        # `LT` needs at least one question.
        return lines([*(self._header or ["QS 'any' { \"*\" }"]), "", *body])

    def _tree(self, phone: int, state: int) -> list[str]:
        forest, scheme = self._forest, self._forest.scheme
        known = {scheme.centre: scheme.phones[phone], STATE: scheme.columns[STATE].values[state]}
        waiting: list[tuple[int, list[str]]] = []

        def refer(node: int, parts: list[str] | None = None) -> str:
            while not parts and (asked := forest.asked[node]) != NONE:
                topic, conditions = forest.asks[asked]
                holds = all(known[at] in values for at, values in conditions if at in known)
                rest = tuple(each for each in conditions if each[0] not in known)
                if holds and rest:
                    parts = self._parts_of(Ask(topic, rest), self._names[asked])
                else:
                    node = forest.following[node] + (not holds)
            if not parts:
                return _leaf(forest.following[node])
            waiting.append((node, parts))
            return str(1 - len(waiting))

        title = f"{self._spelled[scheme.phones[phone]]}[{state + _FIRST_STATE}]"
        first, rows = refer(forest.roots[phone, state]), []
        for number, (node, (part, *more)) in enumerate(waiting):
            if number > _MOST_NODES:
                raise SylkError("questions too long for HHEd make too large a tree")
            yes = forest.following[node]
            no = refer(node, more) if more else refer(yes + 1)
            rows.append(f"  {-number} '{part}' {no} {refer(yes)}")
        return [title, *(["{", *rows, "}"] if rows else [f"  {first}"]), ""]

    def _patterns(self, ask: Ask) -> list[str]:
        scheme, places = self._forest.scheme, tuple(at - 1 for at, _ in ask.conditions)
        choices = [sorted(values & {*scheme.columns[at].values}) for at, values in ask.conditions]
        if prod(map(len, choices)) > MOST_PATTERNS or any(EDGE in each for each in choices):
            raise SylkError(f"HTK's patterns cannot ask `{ask.name(scheme)}`")
        spelled = [[self._spelled[value] for value in each] for each in choices]
        return [self._matching(places, each) for each in product(*spelled)]

    def _parts_of(self, ask: Ask, name: str) -> list[str]:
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
    scheme, size = forest.scheme, forest.moments.shape[1] // 2
    options = scheme.features if scheme.transitions else f"<VECSIZE> {size} <USER>"
    yield f"~o <STREAMINFO> 1 {size} {options} <NULLD> <DIAGC>"
    floors = _RELATIVE_FLOOR * gaussians(forest.moments.sum(axis=0)[None], scheme.floor)[1][0]
    yield f'~v "varFloor1"\n{_numbers("VARIANCE", floors)}'
    means, variances = gaussians(forest.models, scheme.floor)
    for number, (mean, variance) in enumerate(
        zip(means, np.maximum(variances, floors), strict=True)
    ):
        yield f"~s {_leaf(number)}\n{_numbers('MEAN', mean)}\n{_numbers('VARIANCE', variance)}"
    centres = {phone: number for number, phone in enumerate(dict.fromkeys(p for p, _ in physical))}
    for phone, number in centres.items():
        matrix = np.array(scheme.transitions.get(phone) or _in_a_row(forest.states_of(phone)))
        yield f'~t "T_{number}"\n{_numbers("TRANSP", matrix)}'
    for (phone, leaves), name in physical.items():
        yield f'~h "{name}"\n<BEGINHMM>\n<NUMSTATES> {len(leaves) + 2}'
        yield from (f"<STATE> {at} ~s {_leaf(n)}" for at, n in enumerate(leaves, _FIRST_STATE))
        yield f'~t "T_{centres[phone]}"\n<ENDHMM>'


def _in_a_row(states: int) -> Floats:
    stays = np.array([0, *[STAY] * states, 0])
    return np.asarray(np.diag(stays) + np.diag(1 - stays[:-1], 1))
