"""Every label that a layout can hold, as a nondeterministic finite automaton over characters.

A set of states is the bits of an integer. States are numbered from left to right, so all that a
`*` can reach is the lowest state and those above it. Steps are remembered, since most patterns
start alike.

>>> labels = LabelAutomaton(["", "-", ""], [FieldValues(["a", "b"]), FieldValues(["c"])])
>>> labels.can_finish(START, "*-c"), labels.can_finish(START, "c-*")
(True, False)
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sylkdsl.spec.questions import Run
from sylkdsl.support import bits

START = 1
"""The set that holds only the first state, where every label begins."""

_BEYOND_ASCII = "é"
"""Stands for any such character in a run."""

type _FinalMove = tuple[int, str]
"""A state, and a character that ends a field's value from there."""


class FieldValues(NamedTuple):
    """What one field can hold: the listed words, and any value of the run, such as any number."""

    words: Collection[str]
    run: Run | None = None


class LabelAutomaton:
    """Accepts just the labels with these delimiters, which are one more than the fields."""

    def __init__(self, delimiters: Sequence[str], fields: Sequence[FieldValues]) -> None:
        self._moves: list[dict[str, int]] = []
        self._steps: dict[tuple[int, str], int] = {}
        self.before_delimiter: list[int] = []
        """The number of the state before each delimiter."""
        self.after_delimiter: list[int] = []
        """The number of the state after each, so that the last is the end of a label."""
        final_moves: list[_FinalMove] = []
        for index, delimiter in enumerate(delimiters):
            state = self._add_state()
            self.before_delimiter.append(state)
            for source, character in final_moves:
                self._moves[source][character] |= 1 << state
            for character in delimiter:
                state = self._add_move(state, character)
            self.after_delimiter.append(state)
            if index < len(fields):
                final_moves = self._add_field(state, fields[index])

    def _add_state(self) -> int:
        self._moves.append(defaultdict(int))
        return len(self._moves) - 1

    def _add_move(self, state: int, character: str) -> int:
        target = self._add_state()
        self._moves[state][character] |= 1 << target
        return target

    def _add_field(self, start: int, values: FieldValues) -> list[_FinalMove]:
        """Add a trie of the values, and give the moves that can end one."""
        trie = {"": start}

        def state_after(text: str) -> int:
            for end in range(1, len(text) + 1):
                if text[:end] not in trie:
                    trie[text[:end]] = self._add_move(trie[text[: end - 1]], text[end - 1])
            return trie[text]

        final_moves = [(state_after(word[:-1]), word[-1]) for word in values.words]
        if values.run:
            sources = [state_after(prefix) for prefix in values.run.prefixes]
            loop = self._add_state()
            for source in [*sources, loop]:
                for character in values.run.characters:
                    self._moves[source][character] |= 1 << loop
                    final_moves.append((source, character))
        return final_moves

    def _step(self, states: int, character: str) -> int:
        if (states, character) not in self._steps:
            keys = [character] if character.isascii() else [character, _BEYOND_ASCII]
            self._steps[states, character] = bits.union(
                self._moves[state].get(key, 0) for state in bits.indices(states) for key in keys
            )
        return self._steps[states, character]

    def follow(self, states: int, pattern: str) -> int:
        """The states that a pattern can lead to from these. In it, `*` is any text."""
        for character in pattern:
            if not states:
                break
            if character == "*":
                lowest = states & -states
                states = (1 << len(self._moves)) - lowest
            else:
                states = self._step(states, character)
        return states

    def follow_run(self, states: int, run: Run) -> int:
        """The states that any value of the run can lead to from these."""
        reached = 0
        frontier = bits.union(self.follow(states, prefix) for prefix in run.prefixes)
        while frontier:
            following = bits.union(self._step(frontier, character) for character in run.characters)
            frontier = following & ~reached
            reached |= frontier
        return reached

    def can_finish(self, states: int, pattern: str) -> bool:
        """Whether the pattern can match the rest of a label from one of these states."""
        return bool(self.follow(states, pattern) >> self.after_delimiter[-1])

    def field_at(self, state: int) -> int:
        """The field that a state is in, or whose closing delimiter it is in or has just left."""
        return max(0, bisect_right(self.after_delimiter, state - 1) - 1)
