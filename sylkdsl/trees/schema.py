"""What statistics and trees are about: the columns of a context, and what was observed in it.

>>> triphones = window(range(-1, 2), [EDGE, "a", "m", "t"], states=3, features="")
>>> [column.name for column in triphones.columns]
['state', 'L', 'C', 'R']
>>> triphones.read("a+t")
['<eps>', 'a', 't']
>>> triphones.written(["m", "a", "t"])
'm-a+t'
"""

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

type Codes = NDArray[np.int32]
"""Contexts × columns: each value's place in its column, or ABSENT."""

STATE = 0
"""The first column of every context is the state, counted from 0."""
EDGE = "<eps>"
"""The first value of every column of phones: beyond the utterance, as Kaldi has it."""
ABSENT = -1
"""The code in the context of a phone that is modelled without any, such as a pause."""
MAX_VALUES = 100_000
"""Phones' numbers are below this, so that a damaged file cannot claim a huge table. A judgement."""


def is_disambiguation_symbol(symbol: str) -> bool:
    """Return whether a symbol is like Kaldi's `#1`. Gaps in a table of phones are named so too."""
    return re.fullmatch(r"#\d+", symbol) is not None


def is_phone(symbol: str) -> bool:
    """Return whether a value of a column of phones is neither EDGE nor a gap in Kaldi's table."""
    return symbol != EDGE and not is_disambiguation_symbol(symbol)


@frozen
class Column:
    """One field of a context, with the values that it can have. A value's code is its place."""

    name: str
    values: tuple[str, ...]
    offset: int | None = None
    """For a column of phones, how far it is from the centre: -1 is the left neighbour."""

    @cached_property
    def index(self) -> Mapping[str, int]:
        """The code of each value."""
        return {value: code for code, value in enumerate(self.values)}

    def codes_of(self, values: Iterable[str]) -> list[int]:
        """Return the codes of some values, leaving out those that the column lacks."""
        index = self.index
        return [index[value] for value in values if value in index]


@frozen
class ContextSchema:
    """The columns of a context, how its label is written, and what was observed in it.

    The first column is the state. All the columns of phones have the same values.
    """

    columns: tuple[Column, ...]
    delimiters: tuple[str, ...]
    """The text of a label before each column but the state, and after the last."""
    features: str
    """What the vectors are: statistics with different ones cannot be added or compared."""
    floor: float = 0.0
    """The variance floor."""
    outcomes: tuple[str, ...] = ()
    """For discrete statistics, the labels that were counted."""
    transitions: Mapping[str, list[list[float]]] = field(factory=dict)
    """Each phone's transition matrix, where the statistics came with one."""
    texts: tuple[SpecText, ...] = ()
    """The source of the spec that the statistics or trees were made with, if any."""
    alphabet: str = ""
    """The alphabet of that spec in which the phones are written."""
    label: str = ""
    """The label of that spec from which the contexts were made, if they were."""
    front_end: FrontEnd | None = None
    """How the features were measured, if sylk measured them."""

    @cached_property
    def centre(self) -> int:
        """The centre phone's place among the columns, of which the state is number 0."""
        return [column.offset for column in self.columns].index(0)

    @property
    def phones(self) -> tuple[str, ...]:
        """The values of each column of phones, starting with EDGE."""
        return self.columns[self.centre].values

    @property
    def states(self) -> int:
        """The most emitting states that any phone has."""
        return len(self.columns[STATE].values)

    @property
    def form(self) -> str:
        """A label with the columns' names for values, such as `L-C+R`."""
        return self.written([column.name for column in self.columns[1:]])

    @property
    def is_from_kaldi(self) -> bool:
        """Whether each phone's place among the values is its number in some Kaldi recipe."""
        return self.features.endswith("from Kaldi")

    @property
    def has_only_numbers(self) -> bool:
        """Whether the phones came from Kaldi without their names."""
        numbered = enumerate(self.phones[1:], start=1)
        return self.is_from_kaldi and all(phone == str(number) for number, phone in numbered)

    def with_phones(self, phones: Iterable[str]) -> ContextSchema:
        """Return a copy with any new phones added at the end, so that no code changes."""
        return self.with_phone_table(dict.fromkeys([*self.phones, *phones]))

    def with_phone_table(self, phones: Iterable[str]) -> ContextSchema:
        """Return a copy in which every column of phones has just these values."""
        values = tuple(phones)
        columns = [
            column if column.offset is None else evolve(column, values=values)
            for column in self.columns
        ]
        return evolve(self, columns=tuple(columns))

    def written(self, values: Sequence[str]) -> str:
        """Return the label of a context, given a value for each column but the state.

        As in HTK, a neighbour that is EDGE is left out, with the delimiter on its inner side.
        """
        centre = self.centre - 1
        text = self.delimiters[0]
        for at, value in enumerate(values):
            if value == EDGE:
                continue
            if at > centre:
                text += self.delimiters[at]
            text += value
            if at < centre:
                text += self.delimiters[at + 1]
        return text + self.delimiters[-1]

    def read(self, label: str) -> list[str]:
        """Return a label's value for each column but the state, with EDGE for any left out.

        Raises SylkError if the label is not of the schema's form. Its values may be new ones.
        """
        found = self._label_pattern.fullmatch(label)
        if not found:
            raise SylkError(f"`{label}` is not a context of the form {self.form}")
        return [value or EDGE for value in found.groups()]

    @cached_property
    def _label_pattern(self) -> re.Pattern[str]:
        delimiters = [delimiter for delimiter in self.delimiters if delimiter]
        # A known phone may hold a delimiter, as TIMIT's `ax-h` does.
        awkward_phones = [
            re.escape(phone)
            for phone in self.phones
            if any(delimiter in phone for delimiter in delimiters)
        ]
        stops = "".join(delimiter[0] for delimiter in delimiters if not delimiter[0].isalnum())
        plain_value = f"[^{re.escape(stops)} ]+"
        value = f"({'|'.join([*awkward_phones, plain_value])})"

        escaped = [re.escape(delimiter) for delimiter in self.delimiters]
        left = [f"(?:{value}{delimiter})?" for delimiter in escaped[1 : self.centre]]
        right = [f"(?:{delimiter}{value})?" for delimiter in escaped[self.centre : -1]]
        return re.compile("".join([escaped[0], *left, value, *right, escaped[-1]]))

    def require_phone(self, phone: str) -> int:
        """Return a phone's code. Raises SylkError, with a suggestion, if it is not known."""
        index = self.columns[self.centre].index
        if phone not in index:
            hint = suggestion(phone, self.phones[1:])
            spelling = f", in the alphabet `{self.alphabet}`" if self.alphabet else ""
            raise SylkError(f"the trees have no phone `{phone}`{spelling}. {hint}".strip())
        return index[phone]


def states_column(count: int) -> Column:
    """Return the first column of a schema. Its values count from "1", and their codes from 0."""
    return Column("state", tuple(str(state + 1) for state in range(count)))


def window(offsets: range, phones: Sequence[str], states: int, features: str) -> ContextSchema:
    """Return a schema of neighbouring phones and nothing else, written `LL^L-C+R=RR`."""
    columns = [Column(_column_name(offset), tuple(phones), offset) for offset in offsets]
    between = [_delimiter_before(offset) for offset in offsets[1:]]
    return ContextSchema((states_column(states), *columns), ("", *between, ""), features)


def _column_name(offset: int) -> str:
    if offset == 0:
        return "C"
    side = "L" if offset < 0 else "R"
    return side * abs(offset)


def _delimiter_before(offset: int) -> str:
    if offset < 0:
        return "^"
    if offset == 0:
        return "-"
    return "+" if offset == 1 else "="
