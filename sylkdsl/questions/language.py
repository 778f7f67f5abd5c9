"""Every label that a layout can hold, as an automaton over characters.

A set of states is an integer. States are numbered from left to right, so all that a `*` can reach
is the lowest state and those above it. Steps are remembered, since most patterns start alike.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sylkdsl.spec.questions import Run
from sylkdsl.support import bits

_BEYOND_ASCII = "é"
"""Stands for any such character in a run."""


class Values(NamedTuple):
    """What one field can hold."""

    words: Collection[str]
    run: Run | None = None


class Language:
    def __init__(self, delimiters: Sequence[str], fields: Sequence[Values]) -> None:
        self._moves: list[dict[str, int]] = []
        self._known: dict[tuple[int, str], int] = {}
        self.entries: list[int] = []
        """The state before each delimiter."""
        self.starts: list[int] = []
        """The state after each, so that the last is the end of a label."""
        ending: list[tuple[int, str]] = []
        for at, delimiter in enumerate(delimiters):
            self.entries.append(state := self._new())
            for source, character in ending:
                self._moves[source][character] |= 1 << state
            for character in delimiter:
                state = self._after(state, character)
            self.starts.append(state)
            ending = self._field(state, fields[at]) if at < len(fields) else []

    def _new(self) -> int:
        self._moves.append(defaultdict(int))
        return len(self._moves) - 1

    def _after(self, state: int, character: str) -> int:
        self._moves[state][character] |= 1 << (following := self._new())
        return following

    def _field(self, start: int, values: Values) -> list[tuple[int, str]]:
        """Add a trie of the values, and give the moves that can end one."""
        nodes = {"": start}

        def node(text: str) -> int:
            for end in range(1, len(text) + 1):
                if text[:end] not in nodes:
                    nodes[text[:end]] = self._after(nodes[text[: end - 1]], text[end - 1])
            return nodes[text]

        ending = [(node(word[:-1]), word[-1]) for word in values.words]
        if values.run:
            sources = [*map(node, values.run.prefixes), loop := self._new()]
            for move in ((source, c) for source in sources for c in values.run.characters):
                self._moves[move[0]][move[1]] |= 1 << loop
                ending.append(move)
        return ending

    def _step(self, states: int, character: str) -> int:
        if (states, character) not in self._known:
            keys = {character, character if character.isascii() else _BEYOND_ASCII}
            moves = map(self._moves.__getitem__, bits.indices(states))
            self._known[states, character] = bits.union(m.get(k, 0) for m in moves for k in keys)
        return self._known[states, character]

    def follow(self, states: int, pattern: str) -> int:
        """Where some text can lead. In it, `*` is any run."""
        for character in pattern:
            if not states:
                break
            if character == "*":
                states = (1 << len(self._moves)) - (states & -states)
            else:
                states = self._step(states, character)
        return states

    def follow_run(self, states: int, run: Run) -> int:
        reached, fresh = 0, bits.union(self.follow(states, prefix) for prefix in run.prefixes)
        while fresh:
            fresh = bits.union(self._step(fresh, c) for c in run.characters) & ~reached
            reached |= fresh
        return reached

    def can_finish(self, states: int, pattern: str) -> bool:
        return bool(self.follow(states, pattern) >> self.starts[-1])

    def field_at(self, state: int) -> int:
        """The field that a state is in, or whose closing delimiter it is in or has just left."""
        return max(0, bisect_right(self.starts, state - 1) - 1)
