"""Grown trees, and finding a context's leaf."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from sylkdsl.spec.topics import notation_of
from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.support.display import Displayed
from sylkdsl.support.errors import SylkError
from sylkdsl.trees.schema import STATE, Codes, ContextSchema
from sylkdsl.trees.statistics import Statistics, common_schema, log_likelihoods, totals

NONE = -1
"""In an array of nodes or of questions: there is none."""


class TreeQuestion(NamedTuple):
    """A question. It is true where each of its columns holds one of the values listed for it."""

    topic: str
    """Its name without its columns, such as `nasal`."""
    conditions: tuple[tuple[int, frozenset[str]], ...]
    """Pairs of a column's place in the schema and the values that answer yes."""
    notation: str = ""
    """The topic as a phonologist writes it: `stop -voice` for `stop_minus_voice`."""

    @classmethod
    def from_topic(
        cls, topic: str, conditions: tuple[tuple[int, frozenset[str]], ...]
    ) -> TreeQuestion:
        """Return a question of which only the name is known, as in a toolkit's file."""
        return cls(topic, conditions, notation_of(topic))

    def name(self, schema: ContextSchema) -> str:
        """Return the topic with its columns in front, such as `L-nasal`."""
        columns = "_".join(schema.columns[at].name for at, _ in self.conditions)
        return f"{columns}-{self.topic}"

    def answers(self, schema: ContextSchema, contexts: Codes) -> Bools:
        """Return the answer for each row of contexts. An ABSENT value answers no."""
        answers = np.ones(len(contexts), bool)
        for at, values in self.conditions:
            column = schema.columns[at]
            # The extra entry at the end is the one that ABSENT selects.
            is_yes = np.zeros(len(column.values) + 1, bool)
            is_yes[column.codes_of(values)] = True
            answers &= is_yes[contexts[:, at]]
        return answers


class Root(NamedTuple):
    """Phones whose data starts in one node, as on a line of Kaldi's file of roots."""

    phones: tuple[str, ...]
    shared: bool = False
    """Whether all their states share one tree. Otherwise each state has its own."""
    split: bool = True
    """Whether those trees may grow."""


type QuestionPath = tuple[tuple[TreeQuestion, bool], ...]
"""The questions from a root down to a node, each with its answer."""


@frozen(eq=False, kw_only=True)
class Forest(Displayed):
    """Decision trees, which send each state of each context to a leaf: a tied model.

    The nodes of all the trees are numbered together, and a node comes before its children. Leaves
    have numbers of their own, and after merging several nodes may share one.
    """

    schema: ContextSchema
    questions: Sequence[TreeQuestion]
    """All that were on offer, used or not."""
    roots: Ints
    """Phones × states: the node at which each starts, or NONE."""
    asked: Ints
    """Each node's question, or NONE at a leaf."""
    following: Ints
    """Each node's child for yes, which the child for no comes right after; or a leaf's number."""
    gains: Floats
    """The likelihood gain of each node's split."""
    counts: Floats
    """Each node's occupancy."""
    moments: Floats
    """Leaves × moments."""
    gain: float
    """The likelihood gain of all the trees, less what merging lost."""
    independent: tuple[str, ...]
    """The context-independent phones."""
    edges: bool
    """Whether any context reached beyond its utterance."""

    @property
    def leaves(self) -> int:
        """The number of tied models."""
        return len(self.moments)

    @property
    def gain_per_frame(self) -> float:
        """The likelihood gain over the unsplit roots, in nats for each training frame or token."""
        return self.gain / float(self.moments[:, 0].sum())

    @cached_property
    def models(self) -> Floats:
        """The moments to estimate each leaf from. One with no data gets the mean of all data."""
        total = self.moments.sum(axis=0)
        return np.where(self.moments[:, :1] > 0, self.moments, total / total[0])

    def states_of(self, phone: str) -> int:
        """Return how many states of a phone have a tree. Raises SylkError for an unknown phone."""
        return int((self.roots[self.schema.require_phone(phone)] != NONE).sum())

    def phones_without_data(self) -> list[str]:
        """Return the first phone of each root that has no data in any state."""
        has_tree = self.roots != NONE
        has_data = (has_tree & (self.counts[self.roots] != 0)).any(axis=1)
        is_empty = has_tree[:, 0] & ~has_data
        _, first_phones = np.unique(self.roots[:, 0], return_index=True)
        return [self.schema.phones[at] for at in sorted(first_phones) if is_empty[at]]

    def visits(self, contexts: Codes) -> Iterator[tuple[int, Ints]]:
        """Yield each node that some contexts reach, parents first, with those contexts' rows.

        Raises SylkError if a context's phone and state have no tree.
        """
        starts = self.roots[contexts[:, self.schema.centre], contexts[:, STATE]]
        rootless = np.flatnonzero(starts == NONE)
        if len(rootless):
            context = contexts[rootless[0]]
            phone = self.schema.phones[context[self.schema.centre]]
            raise SylkError(f"no tree is for state {context[STATE] + 1} of `{phone}`")
        order = np.argsort(starts, kind="stable")
        nodes, firsts = np.unique(starts[order], return_index=True)
        waiting = list(zip(nodes.tolist(), np.split(order, firsts[1:]), strict=False))
        while waiting:
            node, rows = waiting.pop()
            yield node, rows
            if self.asked[node] == NONE:
                continue
            answers = self.questions[self.asked[node]].answers(self.schema, contexts[rows])
            yes = int(self.following[node])
            for child, child_rows in ((yes, rows[answers]), (yes + 1, rows[~answers])):
                if len(child_rows):
                    waiting.append((child, child_rows))

    def leaves_of(self, contexts: Codes) -> Ints:
        """Return the leaf of each row of contexts, which must be coded in this forest's schema."""
        leaves = np.empty(len(contexts), np.intp)
        for node, rows in self.visits(contexts):
            if self.asked[node] == NONE:
                leaves[rows] = self.following[node]
        return leaves

    def _coded(self, contexts: Sequence[Sequence[str]]) -> tuple[Forest, Codes, Ints]:
        """Code some contexts, which may hold new values in any column but those of phones.

        Returns a forest that knows those values, a row for each state of each context, and each
        context's number of states.
        """
        columns = [self.schema.columns[STATE]]
        codes = []
        values_by_column = zip(*contexts, strict=True)
        for column, values in zip(self.schema.columns[1:], values_by_column, strict=True):
            unseen = [value for value in dict.fromkeys(values) if value not in column.index]
            if unseen and column.offset is not None:
                self.schema.require_phone(unseen[0])
            extended = evolve(column, values=(*column.values, *unseen))
            columns.append(extended)
            codes.append(np.array(extended.codes_of(values)))

        centres = codes[self.schema.centre - 1]
        # A phone without a tree still gets a row, for `visits` to refuse.
        state_counts = np.maximum((self.roots[centres] != NONE).sum(axis=1), 1)
        first_rows = np.cumsum(state_counts) - state_counts
        states = np.arange(state_counts.sum()) - np.repeat(first_rows, state_counts)
        repeated = [column_codes.repeat(state_counts) for column_codes in codes]
        rows = np.column_stack([states, *repeated]).astype(np.int32)
        schema = evolve(self.schema, columns=tuple(columns))
        return evolve(self, schema=schema), rows, state_counts

    def tied(self, contexts: Sequence[Sequence[str]]) -> list[tuple[int, ...]]:
        """Return the leaf of each state of each context.

        A context is a value for each column but the state. Raises SylkError for an unknown phone.
        Any other value that was never seen answers no to every question.
        """
        forest, rows, state_counts = self._coded(contexts)
        leaves = forest.leaves_of(rows).tolist()
        ends = np.cumsum(state_counts).tolist()
        return [tuple(leaves[start:end]) for start, end in pairwise([0, *ends])]

    def lookup(self, label: str) -> list[tuple[QuestionPath, int]]:
        """Return the path and the leaf for each state of a context such as `m-ih+t`.

        Raises SylkError if the label is of another form, or has an unknown phone.
        """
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

    def paths(self, root: int) -> Iterator[tuple[int, QuestionPath]]:
        """Yield a root and every node under it, with its path: depth first, and yes before no."""
        waiting: list[tuple[int, QuestionPath]] = [(root, ())]
        while waiting:
            node, path = waiting.pop()
            yield node, path
            if self.asked[node] != NONE:
                question = self.questions[self.asked[node]]
                yes = int(self.following[node])
                waiting.append((yes + 1, (*path, (question, False))))
                waiting.append((yes, (*path, (question, True))))

    def in_common_schema(self, statistics: Statistics) -> tuple[Forest, Statistics]:
        """Return the forest and the statistics in one schema, so that their codes agree.

        The statistics may hold values and outcomes that the trees never saw. Raises SylkError if
        they are of other contexts or features.
        """
        schema = common_schema([self.schema, statistics.schema])
        schema = evolve(schema, floor=self.schema.floor)
        new_phones = len(schema.phones) - len(self.roots)
        new_states = schema.states - self.schema.states
        new_outcomes = len(schema.outcomes) - len(self.schema.outcomes)
        roots = np.pad(self.roots, [(0, new_phones), (0, new_states)], constant_values=NONE)
        moments = np.pad(self.moments, [(0, 0), (0, new_outcomes)])
        return evolve(self, schema=schema, roots=roots, moments=moments), statistics.recoded(schema)

    def score(self, statistics: Statistics) -> float:
        """Return the log likelihood of some statistics, in nats for each frame or token."""
        forest, data = self.in_common_schema(statistics)
        by_leaf = totals(data.moments, forest.leaves_of(data.contexts), self.leaves)
        return float(log_likelihoods(forest.schema, forest.models, by_leaf).sum() / data.count)

    def question_gains(self) -> list[tuple[TreeQuestion, int, float]]:
        """Return each question that was used, its number of splits, and its share of their gain.

        The question with the greatest share comes first.
        """
        is_split = self.asked != NONE
        used = self.asked[is_split]
        gains = self.gains[is_split]
        uses = np.bincount(used)
        earned = np.bincount(used, gains)
        order = np.argsort(-earned, kind="stable")[: np.count_nonzero(uses)]
        return [
            (self.questions[at], int(uses[at]), float(earned[at] / gains.sum())) for at in order
        ]
