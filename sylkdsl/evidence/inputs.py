"""Evidence as it comes in, checked and laid out as one array."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from numbers import Real

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from sylkdsl.spec.network import Network
from sylkdsl.support.arrays import Bools, Floats, Segments, flags
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import suggestion

SUM_TOLERANCE = 0.02
"""Rounded masses such as .33 .33 .33 are taken as meant, and rescaled."""

Record = Mapping[str, Mapping[str, float]]
"""One syllable's evidence: for each test that ran, the mass of each class."""


class EvidenceError(SylkError):
    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


class EvidenceLayout:
    """Some tests, with a row for each class of each."""

    def __init__(
        self, network: Network, priors: Mapping[str, Floats], names: Iterable[str]
    ) -> None:
        self.tests = [network.tests[name] for name in names]
        self.segments = Segments([n for n, test in enumerate(self.tests) for _ in test.classes])
        self.rows: dict[str, slice] = {}
        self.class_rows: dict[str, dict[str, int]] = {}
        shares: list[float] = []
        for test in self.tests:
            prior = priors[test.site]
            held = [prior[flags(arc.members, len(prior))].sum() for arc in test.classes]
            self.rows[test.name] = slice(len(shares), len(shares) + len(held))
            self.class_rows[test.name] = {
                a.name: n for n, a in enumerate(test.classes, len(shares))
            }
            shares += list(np.divide(held, sum(held)))
        self.priors: Floats = np.array(shares).reshape(-1, 1)
        """π(class | domain)"""
        self.numbers = {test.name: number for number, test in enumerate(self.tests)}
        self.reliabilities = self._each_class([test.reliability for test in self.tests])
        self.weights = self._each_class([test.weight for test in self.tests])

    def _each_class(self, values: list[float]) -> Floats | None:
        """None stands for all ones, which spares a pass over the batch."""
        return np.array(values)[self.segments.labels, None] if set(values) - {1} else None

    def from_records(self, records: Sequence[Record], likelihoods: bool) -> Evidence:
        columns = []
        ran = []
        for row, record in enumerate(records):
            column: list[float] = [0.0] * len(self.priors)
            for test, masses in record.items():
                rows = self.class_rows[test]
                try:
                    for name, mass in masses.items():
                        column[rows[name]] = mass
                except KeyError:
                    message = f"`{test}` has no class `{name}`. {suggestion(str(name), rows)}"
                    raise EvidenceError(row, message.strip()) from None
                except AttributeError:
                    example = f'{{"{test}": {{"{next(iter(rows))}": 1}}}}'
                    raise EvidenceError(row, f"give each class its mass, as in {example}") from None
            if not {float}.issuperset(map(type, column)):
                _verify_numbers(record, row)
            columns.append(column)
            ran.append([name in record for name in self.rows])
        shape = len(records), len(self.tests)
        masses_read = np.array(columns, float).reshape(len(records), len(self.priors))
        return self._checked(masses_read.T, np.array(ran, bool).reshape(shape).T, likelihoods)

    def from_arrays(self, arrays: Mapping[str, Floats], rows: slice, likelihoods: bool) -> Evidence:
        masses = np.concatenate([arrays[name][rows].T for name in self.rows])
        ran = np.ones((len(self.tests), masses.shape[1]), bool)
        if np.isnan(masses.sum()):
            ran = ~np.isnan(self.segments.reduce(np.fmax, masses))
            masses[~ran[self.segments.labels]] = 0.0
        return self._checked(masses, ran, likelihoods, rows.start)

    def _checked(self, masses: Floats, ran: Bools, likelihoods: bool, first: int = 0) -> Evidence:
        if not self.tests:
            return Evidence(self, masses, ran)
        weighed = masses * self.priors if likelihoods else masses
        sums = self.segments.reduce(np.add, weighed)
        fits = (
            (sums > 0) & (sums < np.inf) if likelihoods else abs(sums - 1) <= SUM_TOLERANCE + 1e-9
        )
        if (fits != ran).any() or masses.min(initial=0.0) < 0:
            lowest = self.segments.reduce(np.minimum, masses)
            row, test = np.argwhere(((fits != ran) | (lowest < 0)).T)[0]
            raise EvidenceError(
                first + int(row), _fault(self.tests[test].name, sums[test, row], lowest[test, row])
            )
        if ran.all():
            return Evidence(self, weighed / self.segments.spread(sums), ran)
        # A test that did not run says what the prior says, which changes nothing.
        scaled = weighed / self.segments.spread(np.where(ran, sums, 1.0))
        return Evidence(self, np.where(ran[self.segments.labels], scaled, self.priors), ran)


@frozen(eq=False)
class Evidence:
    layout: EvidenceLayout
    masses: Floats
    """Classes × syllables"""
    ran: Bools
    """Tests × syllables"""
    weights: Floats | None = None
    """Tests × syllables: what each counts for, given the others that ran. None is all ones."""

    @property
    def syllables(self) -> int:
        return int(self.masses.shape[1])

    def tests_run(self, syllable: int) -> tuple[str, ...]:
        return tuple(compress(self.layout.rows, self.ran[:, syllable].tolist()))

    def part(self, layout: EvidenceLayout, syllables: ArrayLike) -> Evidence:
        """Only some tests, for only some syllables."""
        rows = [row for name in layout.rows for row in self.layout.class_rows[name].values()]
        tests = [self.layout.numbers[name] for name in layout.rows]
        columns = np.asarray(syllables)
        weights = None if self.weights is None else self.weights[:, columns][tests]
        return Evidence(layout, self.masses[:, columns][rows], self.ran[:, columns][tests], weights)

    def log_ratios(self) -> Floats:
        """The weighted log of m(class) / π(class | domain), and a last row of zeros."""
        layout = self.layout
        logs = np.zeros((len(self.masses) + 1, self.syllables))
        ratios = np.divide(self.masses, layout.priors, out=logs[:-1])
        if layout.reliabilities is not None:
            ratios *= layout.reliabilities
            ratios += 1 - layout.reliabilities
        np.log(ratios, out=ratios)
        if layout.weights is not None:
            ratios *= layout.weights
        if self.weights is not None:
            ratios *= self.weights[layout.segments.labels]
        return logs


def _verify_numbers(record: Record, row: int) -> None:
    for test, masses in record.items():
        for name, mass in masses.items():
            if isinstance(mass, bool) or not isinstance(mass, Real) or abs(mass) > 1e308:
                message = f"the mass of `{name}` in `{test}` must be a number, not {mass!r:.40}"
                raise EvidenceError(row, message)


def _fault(test: str, total: float, lowest: float) -> str:
    if not np.isfinite(total):
        return f"`{test}` has a mass that is not a finite number"
    if lowest < 0:
        return f"`{test}` has a negative mass, {lowest:g}"
    return f"the masses of `{test}` sum to {total:g}, and must sum to 1"
