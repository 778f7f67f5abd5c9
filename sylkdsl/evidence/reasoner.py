"""The way in: evidence to results, for one syllable or a batch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sylkdsl.evidence.engine import Engine, Rule, Solution
from sylkdsl.evidence.inputs import Evidence, EvidenceError, EvidenceLayout, Record
from sylkdsl.evidence.result import Result
from sylkdsl.spec.network import Network
from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.support.wording import suggestion


class Results:
    """A batch's results, as arrays or, by iterating, as a `Result` for each syllable in order."""

    def __init__(self, engine: Engine, batches: Iterable[Evidence]) -> None:
        self._engine = engine
        self._solved: list[tuple[Ints, Solution]] = []
        self._length = 0
        for evidence in batches:
            for rows, solution in engine.solve(evidence):
                self._solved.append((rows + self._length, solution))
            self._length += evidence.syllables

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Result]:
        places = {
            row: (solution, column)
            for rows, solution in self._solved
            for column, row in enumerate(rows.tolist())
        }
        return (Result(self._engine, *places[row]) for row in range(self._length))

    def masses(self, plane: str) -> Floats:
        """Return a plane's masses as syllables × members. Total conflict gives a row of NaN."""
        masses = np.empty((self._length, self._engine.network.planes[plane].size))
        for rows, solution in self._solved:
            masses[rows] = solution.joint.marginals[plane].T
        masses[self.in_total_conflict] = np.nan
        return masses

    @property
    def in_total_conflict(self) -> Bools:
        """For each syllable, whether its tests rule out everything."""
        conflicted = np.zeros(self._length, bool)
        for rows, solution in self._solved:
            conflicted[rows] = solution.in_total_conflict
        return conflicted


class NetworkReasoner:
    """Combines tests' evidence over a network. Make it once: it keeps what it has worked out.

    With `likelihoods`, the evidence is each class's likelihood, on any scale, and not its mass.
    Each method raises EvidenceError for an unknown test or class, or numbers that are not valid.
    """

    def __init__(
        self, network: Network, rule: Rule = "constrained", *, likelihoods: bool = False
    ) -> None:
        self.network = network
        self._engine = Engine(network, rule)
        self._likelihoods = likelihoods

    def reason(self, evidence: Record) -> Result:
        """Combine one syllable's evidence, such as `{"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}}`.

        A class that is left out has mass 0, and a test that is left out did not run.
        """
        batch = self._layout([evidence]).from_records([evidence], self._likelihoods)
        _, solution = next(self._engine.solve(batch))
        return Result(self._engine, solution, 0)

    def reason_many(self, records: Sequence[Record]) -> Results:
        """Do as `reason` for each record, in batches. Different tests may have run for each."""
        layout = self._layout(records)
        size = self._engine.batch_size(layout)

        def batches() -> Iterator[Evidence]:
            for start in range(0, len(records), size):
                try:
                    yield layout.from_records(records[start : start + size], self._likelihoods)
                except EvidenceError as error:
                    raise EvidenceError(start + error.row, str(error)) from None

        return Results(self._engine, batches())

    def reason_arrays(self, evidence: Mapping[str, ArrayLike]) -> Results:
        """Combine a batch that is given as an array of syllables × classes for each test.

        Columns follow the test's `classes`. A row of NaN means that the test did not run.
        """
        layout = self._layout([evidence])
        arrays = {name: np.asarray(masses, float) for name, masses in evidence.items()}
        length = max((len(array) for array in arrays.values() if array.ndim), default=0)
        for test in layout.tests:
            expected = length, len(test.classes)
            actual = arrays[test.name].shape
            if actual != expected:
                message = f"`{test.name}` needs an array of shape {expected}, not {actual}"
                raise EvidenceError(0, message)
        size = self._engine.batch_size(layout)
        batches = (
            layout.from_arrays(arrays, slice(start, start + size), self._likelihoods)
            for start in range(0, length, size)
        )
        return Results(self._engine, batches)

    def _layout(self, records: Sequence[Mapping[str, object]]) -> EvidenceLayout:
        """The layout of every test that some record names."""
        names = set[str]().union(*records)
        if not names <= self.network.tests.keys():
            self._verify_test_names(records)
        return self._engine.layout(tuple(sorted(names)))

    def _verify_test_names(self, records: Sequence[Mapping[str, object]]) -> None:
        tests = self.network.tests
        for row, record in enumerate(records):
            for name in record:
                if name not in tests:
                    message = f"there is no test `{name}`. {suggestion(name, tests)}"
                    raise EvidenceError(row, message.strip())
