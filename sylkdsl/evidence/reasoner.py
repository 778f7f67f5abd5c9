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
    """A batch's results, as arrays or one by one."""

    def __init__(self, engine: Engine, batches: Iterable[Evidence]) -> None:
        self._engine = engine
        self._solved: list[tuple[Ints, Solution]] = []
        self._length = 0
        for evidence in batches:
            self._solved += [(rows + self._length, each) for rows, each in engine.solve(evidence)]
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
        """Syllables × members. A syllable in total conflict has a row of NaN."""
        masses = np.empty((self._length, self._engine.network.planes[plane].size))
        for rows, solution in self._solved:
            masses[rows] = solution.joint.marginals[plane].T
        masses[self.in_total_conflict] = np.nan
        return masses

    @property
    def in_total_conflict(self) -> Bools:
        found = np.zeros(self._length, bool)
        for rows, solution in self._solved:
            found[rows] = solution.in_total_conflict
        return found


class Reasoner:
    """Combines tests' evidence over a network. Make it once: it keeps what it has worked out.

    With `likelihoods`, the evidence is each class's likelihood, on any scale, and not its mass.
    """

    def __init__(
        self, network: Network, rule: Rule = "constrained", *, likelihoods: bool = False
    ) -> None:
        self.network = network
        self._engine = Engine(network, rule)
        self._likelihoods = likelihoods

    def reason(self, evidence: Record) -> Result:
        """One syllable: `{"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}}`. A class left out has mass 0."""
        read = self._layout([evidence]).from_records([evidence], self._likelihoods)
        return Result(self._engine, next(self._engine.solve(read))[1], 0)

    def reason_many(self, records: Sequence[Record]) -> Results:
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
        """For each test, syllables × classes. A row of NaN means that the test did not run."""
        layout = self._layout([evidence])
        arrays = {name: np.asarray(each, float) for name, each in evidence.items()}
        length = max((len(each) for each in arrays.values() if each.ndim), default=0)
        for test in layout.tests:
            if arrays[test.name].shape != (shape := (length, len(test.classes))):
                message = f"`{test.name}` needs an array of shape {shape}"
                raise EvidenceError(0, f"{message}, not {arrays[test.name].shape}")
        size = self._engine.batch_size(layout)
        stretches = (slice(start, start + size) for start in range(0, length, size))
        return Results(
            self._engine,
            (layout.from_arrays(arrays, rows, self._likelihoods) for rows in stretches),
        )

    def _layout(self, records: Sequence[Mapping[str, object]]) -> EvidenceLayout:
        names, tests = set[str]().union(*records), self.network.tests
        if not names <= tests.keys():
            row, name = next(
                (n, t) for n, each in enumerate(records) for t in each if t not in tests
            )
            raise EvidenceError(
                row, f"there is no test `{name}`. {suggestion(name, tests)}".strip()
            )
        return self._engine.layout(tuple(sorted(names)))
