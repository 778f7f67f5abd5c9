"""Evidence as it comes in, checked and laid out as one array."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from numbers import Real

import numpy as np
from attrs import evolve, frozen
from numpy.typing import ArrayLike

from sylkdsl.spec.network import Network, Test
from sylkdsl.support.arrays import Bools, Floats, Ints, Segments, labels_of, to_booleans
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import suggestion

SUM_TOLERANCE = 0.02
"""Rounded masses such as .33 .33 .33 are taken as meant, and rescaled. This is a judgement."""
_ROUNDING_SLACK = 1e-9
"""Lets a sum of exactly 0.98 pass, whatever its binary form."""
_MAX_NUMBER = 1e308
"""An integer much larger than this does not fit in a float."""

type Record = Mapping[str, Mapping[str, float]]
"""One syllable's evidence: for each test that ran, the mass of each class."""


class EvidenceError(SylkError):
    """Evidence that cannot be used. `row` is the syllable's index in its batch."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


def class_of_items(test: Test, size: int) -> Ints:
    """Return the test's class for each of its site's `size` items, or -1 outside its domain."""
    return labels_of([arc.members for arc in test.classes], size)


class EvidenceLayout:
    """The rows of an array of evidence: one for each class of each of the named tests."""

    def __init__(
        self, network: Network, priors: Mapping[str, Floats], names: Iterable[str]
    ) -> None:
        self.tests = [network.tests[name] for name in names]
        self.numbers = {test.name: number for number, test in enumerate(self.tests)}
        """Each test's index in `tests`."""
        self.segments = Segments([n for n, test in enumerate(self.tests) for _ in test.classes])
        """The test that each row belongs to."""
        self.rows: dict[str, slice] = {}
        """Each test's rows."""
        self.class_rows: dict[str, dict[str, int]] = {}
        """For each test, the row of each class."""
        class_priors: list[float] = []
        for test in self.tests:
            start = len(class_priors)
            self.rows[test.name] = slice(start, start + len(test.classes))
            self.class_rows[test.name] = {
                arc.name: row for row, arc in enumerate(test.classes, start)
            }
            prior = priors[test.site]
            masses = [prior[to_booleans(arc.members, len(prior))].sum() for arc in test.classes]
            class_priors += list(np.divide(masses, sum(masses)))
        self.priors: Floats = np.array(class_priors).reshape(-1, 1)
        """π(class | domain), as classes × 1."""
        self.reliabilities = self._per_class([test.reliability for test in self.tests])
        self.weights = self._per_class([test.weight for test in self.tests])

    def _per_class(self, values: list[float]) -> Floats | None:
        """Tests' values as classes × 1. None stands for all ones, which spares a pass."""
        if all(value == 1 for value in values):
            return None
        return np.array(values)[self.segments.labels, None]

    def from_records(self, records: Sequence[Record], likelihoods: bool) -> Evidence:
        """Check and lay out one record for each syllable. They may name only this layout's tests.

        With `likelihoods`, masses are made in proportion to prior times likelihood. Raises
        EvidenceError for an unknown class, or numbers that are not valid.
        """
        columns = []
        ran_flags = []
        for row, record in enumerate(records):
            columns.append(self._column(record, row))
            ran_flags.append([name in record for name in self.rows])
        masses = np.array(columns, float).reshape(len(records), len(self.priors))
        ran = np.array(ran_flags, bool).reshape(len(records), len(self.tests))
        return self._normalised(masses.T, ran.T, likelihoods)

    def _column(self, record: Record, row: int) -> list[float]:
        column: list[float] = [0.0] * len(self.priors)
        for test, masses in record.items():
            class_rows = self.class_rows[test]
            try:
                for name, mass in masses.items():
                    column[class_rows[name]] = mass
            except KeyError:
                message = f"`{test}` has no class `{name}`. {suggestion(str(name), class_rows)}"
                raise EvidenceError(row, message.strip()) from None
            except AttributeError:
                first_class = next(iter(class_rows))
                example = f'{{"{test}": {{"{first_class}": 1}}}}'
                raise EvidenceError(row, f"give each class its mass, as in {example}") from None
        all_floats = {float}.issuperset(map(type, column))
        if not all_floats:
            _verify_numbers(record, row)
        return column

    def from_arrays(self, arrays: Mapping[str, Floats], rows: slice, likelihoods: bool) -> Evidence:
        """Do as `from_records` for some `rows` of each test's array of syllables × classes.

        A row of NaN means that the test did not run.
        """
        masses = np.concatenate([arrays[name][rows].T for name in self.rows])
        ran = np.ones((len(self.tests), masses.shape[1]), bool)
        if np.isnan(masses.sum()):
            ran = ~np.isnan(self.segments.reduce(np.fmax, masses))
            masses[~ran[self.segments.labels]] = 0.0
        return self._normalised(masses, ran, likelihoods, rows.start)

    def _normalised(
        self, values: Floats, ran: Bools, likelihoods: bool, first_row: int = 0
    ) -> Evidence:
        """`values` is classes × syllables, with zeros for a test that did not run."""
        if not self.tests:
            return Evidence(self, values, ran)
        masses = values * self.priors if likelihoods else values
        sums = self.segments.reduce(np.add, masses)
        if likelihoods:
            has_valid_sum = (sums > 0) & (sums < np.inf)
        else:
            has_valid_sum = abs(sums - 1) <= SUM_TOLERANCE + _ROUNDING_SLACK
        bad_sums = has_valid_sum != ran
        if bad_sums.any() or values.min(initial=0.0) < 0:
            lowest = self.segments.reduce(np.minimum, values)
            is_faulty = bad_sums | (lowest < 0)
            row, test = np.argwhere(is_faulty.T)[0]
            message = _describe_fault(self.tests[test].name, sums[test, row], lowest[test, row])
            raise EvidenceError(first_row + int(row), message)
        if ran.all():
            return Evidence(self, masses / self.segments.broadcast(sums), ran)
        # A test that did not run is given the prior's masses, which change nothing.
        scaled = masses / self.segments.broadcast(np.where(ran, sums, 1.0))
        return Evidence(self, np.where(ran[self.segments.labels], scaled, self.priors), ran)


@frozen(eq=False)
class Evidence:
    """The masses that some tests gave for a batch of syllables."""

    layout: EvidenceLayout
    masses: Floats
    """Classes × syllables. Each test's sum to 1, and equal its prior where it did not run."""
    ran: Bools
    """Tests × syllables"""
    weights: Floats | None = None
    """Tests × syllables: what each counts for, given the others that ran. None is all ones."""

    @property
    def syllables(self) -> int:
        """The number of syllables in the batch."""
        return int(self.masses.shape[1])

    def tests_run(self, syllable: int) -> tuple[str, ...]:
        """Return the names of the tests that ran for one syllable, in the layout's order."""
        return tuple(compress(self.layout.rows, self.ran[:, syllable].tolist()))

    def part(self, layout: EvidenceLayout, syllables: ArrayLike) -> Evidence:
        """Return the evidence of only the tests in `layout`, for the syllables at these indices."""
        rows = [row for name in layout.rows for row in self.layout.class_rows[name].values()]
        tests = [self.layout.numbers[name] for name in layout.rows]
        columns = np.asarray(syllables)
        weights = None if self.weights is None else self.weights[:, columns][tests]
        return Evidence(layout, self.masses[:, columns][rows], self.ran[:, columns][tests], weights)

    def with_weights(self, weights: Floats) -> Evidence:
        """Return the evidence with one weight for each test, the same in every syllable."""
        return evolve(self, weights=np.repeat(weights[:, None], self.syllables, axis=1))

    def log_ratios(self) -> Floats:
        """Return w log(α r + 1 − α) as classes × syllables, with one more row of zeros at the end.

        Here r is m(class) / π(class | domain), α is the test's reliability, and w is its declared
        weight times its entry in `weights`.
        """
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
            if isinstance(mass, bool) or not isinstance(mass, Real) or abs(mass) > _MAX_NUMBER:
                message = f"the mass of `{name}` in `{test}` must be a number, not {mass!r:.40}"
                raise EvidenceError(row, message)


def _describe_fault(test: str, total: float, lowest: float) -> str:
    if not np.isfinite(total):
        return f"`{test}` has a mass that is not a finite number"
    if lowest < 0:
        return f"`{test}` has a negative mass, {lowest:g}"
    return f"the masses of `{test}` sum to {total:g}, and must sum to 1"
