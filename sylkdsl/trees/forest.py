"""Grown trees, and finding a context's leaf."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.support.display import Displayed
from sylkdsl.support.errors import SylkError
from sylkdsl.trees.schema import STATE, Codes, ContextSchema
from sylkdsl.trees.statistics import Statistics, common_schema, log_likelihoods, totals

NONE = -1


class TreeQuestion(NamedTuple):
    """A question. It is true where each of its columns holds one of the values listed for it."""

    topic: str
    conditions: tuple[tuple[int, frozenset[str]], ...]

    def name(self, schema: ContextSchema) -> str:
        return f"{'_'.join(schema.columns[at].name for at, _ in self.conditions)}-{self.topic}"

    def answers(self, schema: ContextSchema, contexts: Codes) -> Bools:
        found = np.ones(len(contexts), bool)
        for at, values in self.conditions:
            index = schema.columns[at].index
            holds = np.zeros(len(index) + 1, bool)
            holds[[index[value] for value in values if value in index]] = True
            found &= holds[contexts[:, at]]
        return found


class Root(NamedTuple):
    """Phones that start in one tree, or in one for each state."""

    phones: tuple[str, ...]
    shared: bool = False
    split: bool = True


Path = tuple[tuple[TreeQuestion, bool], ...]
"""Questions, and their answers."""


@frozen(eq=False)
class Forest(Displayed):
    schema: ContextSchema
    questions: Sequence[TreeQuestion]
    """All that were on offer, used or not."""
    roots: Ints
    """Phones × states: the node at which each starts, or NONE."""
    asked: Ints
    """Each node's question, or NONE. A node comes before its children."""
    following: Ints
    """The child for yes, which the child for no comes right after; or a leaf's number."""
    gains: Floats
    """The log likelihood that each node's split gained."""
    counts: Floats
    """Of each node."""
    moments: Floats
    """Of each leaf."""
    gain: float
    """In all, after merging."""
    independent: tuple[str, ...]
    """The phones that have no context."""
    edges: bool
    """Whether any context reached beyond its utterance."""

    @property
    def leaves(self) -> int:
        return len(self.moments)

    @property
    def gain_per_frame(self) -> float:
        return self.gain / float(self.moments[:, 0].sum())

    @cached_property
    def models(self) -> Floats:
        """What each leaf is estimated from: its own moments, or if it has none, everything."""
        everything = self.moments.sum(axis=0)
        return np.where(self.moments[:, :1] > 0, self.moments, everything / everything[0])

    def states_of(self, phone: str) -> int:
        return int((self.roots[self.schema.require_phone(phone)] != NONE).sum())

    def phones_without_data(self) -> list[str]:
        """The first of each such root."""
        empty = (self.roots[:, 0] != NONE) & ~(self.counts[self.roots] * (self.roots != NONE)).any(
            axis=1
        )
        firsts = np.unique(self.roots[:, 0], return_index=True)[1]
        return [self.schema.phones[at] for at in sorted(firsts) if empty[at]]

    def visits(self, contexts: Codes) -> Iterator[tuple[int, Ints]]:
        """Each node that some contexts reach, parents first, with those contexts' rows."""
        starts = self.roots[contexts[:, self.schema.centre], contexts[:, STATE]]
        for row in np.flatnonzero(starts == NONE)[:1]:
            phone, state = self.schema.phones[contexts[row, self.schema.centre]], contexts[row, 0]
            raise SylkError(f"no tree is for state {state + 1} of `{phone}`")
        order = np.argsort(starts, kind="stable")
        nodes, firsts = np.unique(starts[order], return_index=True)
        waiting = list(zip(nodes.tolist(), np.split(order, firsts[1:]), strict=False))
        while waiting:
            yield (visit := waiting.pop())
            node, rows = visit
            if self.asked[node] != NONE:
                yes = self.questions[self.asked[node]].answers(self.schema, contexts[rows])
                children = enumerate((rows[yes], rows[~yes]), self.following[node])
                waiting += [(child, some) for child, some in children if len(some)]

    def leaves_of(self, contexts: Codes) -> Ints:
        found = np.empty(len(contexts), np.intp)
        for node, rows in self.visits(contexts):
            if self.asked[node] == NONE:
                found[rows] = self.following[node]
        return found

    def _coded(self, contexts: Sequence[Sequence[str]]) -> tuple[Forest, Codes, Ints]:
        """Trees that can read some contexts, a row for each state of each, and how many
        each has."""
        columns, codes = [self.schema.columns[STATE]], []
        for column, values in zip(
            self.schema.columns[1:], zip(*contexts, strict=True), strict=True
        ):
            new = [value for value in dict.fromkeys(values) if value not in column.index]
            if new and column.offset is not None:
                self.schema.require_phone(new[0])
            columns.append(evolve(column, values=(*column.values, *new)))
            codes.append(np.array([*map(columns[-1].index.__getitem__, values)]))
        counts = np.maximum((self.roots[codes[self.schema.centre - 1]] != NONE).sum(axis=1), 1)
        states = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        rows = np.column_stack([states, *(each.repeat(counts) for each in codes)]).astype(np.int32)
        return evolve(self, schema=evolve(self.schema, columns=tuple(columns))), rows, counts

    def tied(self, contexts: Sequence[Sequence[str]]) -> list[tuple[int, ...]]:
        """The leaf of each state of each context, which is a value for each column but the
        state."""
        forest, rows, counts = self._coded(contexts)
        leaves, ends = forest.leaves_of(rows).tolist(), np.cumsum(counts).tolist()
        return [tuple(leaves[start:end]) for start, end in pairwise([0, *ends])]

    def lookup(self, label: str) -> list[tuple[Path, int]]:
        """For each state of a context such as `m-ih+t`: the path, and the leaf that it ends in."""
        forest, rows, _ = self._coded([self.schema.read(label)])
        found = []
        for row in rows:
            nodes = [node for node, _ in forest.visits(row[None])]
            path = tuple(
                (self.questions[self.asked[node]], bool(child == self.following[node]))
                for node, child in pairwise(nodes)
            )
            found.append((path, int(self.following[nodes[-1]])))
        return found

    def paths(self, root: int) -> Iterator[tuple[int, Path]]:
        """Every node under a root, depth first and yes before no."""
        waiting: list[tuple[int, Path]] = [(root, ())]
        while waiting:
            node, path = waiting.pop()
            yield node, path
            if self.asked[node] != NONE:
                ask, yes = self.questions[self.asked[node]], int(self.following[node])
                waiting += [(yes + 1, (*path, (ask, False))), (yes, (*path, (ask, True)))]

    def able_to_read(self, statistics: Statistics) -> tuple[Forest, Statistics]:
        """Both in one scheme. The statistics may hold values and labels that were never seen."""
        schema = evolve(common_schema([self.schema, statistics.schema]), floor=self.schema.floor)
        more = len(schema.phones) - len(self.roots), schema.states - self.schema.states
        roots = np.pad(self.roots, [(0, each) for each in more], constant_values=NONE)
        moments = np.pad(
            self.moments, [(0, 0), (0, len(schema.outcomes) - len(self.schema.outcomes))]
        )
        return evolve(self, schema=schema, roots=roots, moments=moments), statistics.recoded(schema)

    def score(self, statistics: Statistics) -> float:
        """The log likelihood of each frame or token."""
        forest, data = self.able_to_read(statistics)
        held = totals(data.moments, forest.leaves_of(data.contexts), self.leaves)
        return float(log_likelihoods(forest.schema, forest.models, held).sum() / data.count)

    def earnings(self) -> list[tuple[TreeQuestion, int, float]]:
        """Each question that was used, how often, and its share of the gain, the best first."""
        used, gains = self.asked[self.asked != NONE], self.gains[self.asked != NONE]
        uses, earned = np.bincount(used), np.bincount(used, gains)
        order = np.argsort(-earned, kind="stable")[: np.count_nonzero(uses)]
        return [
            (self.questions[at], int(uses[at]), float(earned[at] / gains.sum())) for at in order
        ]
