"""What statistics and trees are about: the columns of a context, and what was observed in it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from sylkdsl.acoustics.front_end import FrontEnd
from sylkdsl.spec.spec import SpecText
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import suggestion

Codes = NDArray[np.int32]
"""Contexts × columns: each value's place in its column, or ABSENT."""

STATE = 0
"""The first column of every context is the state, counted from 0."""
EDGE = "<eps>"
"""The first value of every column of phones: beyond the utterance, as Kaldi has it."""
ABSENT = -1
"""In the context of a phone that is modelled without any, such as a pause."""
MAX_VALUES = 100_000
WORD_POSITION = re.compile(r"_[BEIS]$")
"""Kaldi's ending for a phone at a word's beginning, at its end, inside it, or on its own."""


def is_phone(symbol: str) -> bool:
    """Whether a value of a column of phones is one, and not the edge or a gap in Kaldi's table."""
    return symbol != EDGE and not re.fullmatch(r"#\d+", symbol)


@frozen
class Column:
    name: str
    values: tuple[str, ...]
    offset: int | None = None
    """For a column of phones, how far it is from the centre."""

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {value: at for at, value in enumerate(self.values)}


@frozen
class ContextSchema:
    columns: tuple[Column, ...]
    delimiters: tuple[str, ...]
    """The text of a label before each column but the state, and after the last."""
    features: str
    """What the vectors are: statistics with different ones cannot be added or compared."""
    floor: float = 0.0
    """The least variance."""
    outcomes: tuple[str, ...] = ()
    """For discrete statistics, the labels that were counted."""
    transitions: Mapping[str, list[list[float]]] = field(factory=dict)
    """Each phone's matrix, where the statistics came with one."""
    texts: tuple[SpecText, ...] = ()
    alphabet: str = ""
    label: str = ""
    """The label of that spec from which the contexts were made, if they were."""
    front_end: FrontEnd | None = None
    """How the features were measured, if sylk measured them."""

    @cached_property
    def centre(self) -> int:
        return [column.offset for column in self.columns].index(0)

    @property
    def phones(self) -> tuple[str, ...]:
        return self.columns[self.centre].values

    @property
    def states(self) -> int:
        return len(self.columns[STATE].values)

    @property
    def is_from_kaldi(self) -> bool:
        """Whether each phone's place among the values is its number in some Kaldi recipe."""
        return self.features.endswith("from Kaldi")

    @property
    def has_only_numbers(self) -> bool:
        """Whether the phones came from Kaldi without their names."""
        return self.is_from_kaldi and all(p == str(n) for n, p in enumerate(self.phones) if n)

    def with_phones(self, phones: Iterable[str]) -> ContextSchema:
        values = tuple(dict.fromkeys([*self.phones, *phones]))
        columns = (c if c.offset is None else evolve(c, values=values) for c in self.columns)
        return evolve(self, columns=tuple(columns))

    def written(self, values: Sequence[str]) -> str:
        """A context's label. As in HTK, a neighbour that is not there goes with its delimiter."""
        centre, text = self.centre - 1, self.delimiters[0]
        for at, value in enumerate(values):
            if value != EDGE:
                text += self.delimiters[at] * (at > centre) + value
                text += self.delimiters[at + 1] * (at < centre)
        return text + self.delimiters[-1]

    def read(self, label: str) -> list[str]:
        """The value of each column but the state."""
        found = self._pattern.fullmatch(label)
        if not found:
            form = self.written([column.name for column in self.columns[1:]])
            raise SylkError(f"`{label}` is not a context of the form {form}")
        return [value or EDGE for value in found.groups()]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        marks = [re.escape(each) for each in self.delimiters]
        # A known phone may hold a delimiter, as TIMIT's `ax-h` does.
        odd = [p for p in self.phones if any(d and d in p for d in self.delimiters)]
        plain = f"[^{re.escape(''.join(d[:1] for d in self.delimiters if not d[:1].isalnum()))} ]+"
        value = f"({'|'.join([*map(re.escape, odd), plain])})"
        pieces = [f"(?:{value}{marks[at]})?" for at in range(1, self.centre)]
        pieces += [value, *(f"(?:{mark}{value})?" for mark in marks[self.centre : -1])]
        return re.compile(marks[0] + "".join(pieces) + marks[-1])

    def require_phone(self, phone: str) -> int:
        if phone not in self.columns[self.centre].index:
            advice = suggestion(phone, self.phones[1:])
            spelling = f", in the alphabet `{self.alphabet}`" * bool(self.alphabet)
            raise SylkError(f"the trees have no phone `{phone}`{spelling}. {advice}".strip())
        return self.columns[self.centre].index[phone]


def states_column(count: int) -> Column:
    return Column("state", tuple(str(state + 1) for state in range(count)))


def window(offsets: range, phones: Sequence[str], states: int, features: str) -> ContextSchema:
    """Neighbouring phones and nothing else, written `LL^L-C+R=RR`."""
    names = ["L" * -offset or "R" * offset or "C" for offset in offsets]
    columns = [Column(n, tuple(phones), offset) for n, offset in zip(names, offsets, strict=True)]
    between = ["^" if at < 0 else "-+="[min(at, 2)] for at in offsets[1:]]
    return ContextSchema((states_column(states), *columns), ("", *between, ""), features)
