"""One syllable's result. Each view of it is made when it is first asked for."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sylkdsl.evidence.engine import Engine, Solution
from sylkdsl.evidence.lattice import Cell, Ranking
from sylkdsl.support.arrays import Floats, tidy
from sylkdsl.support.display import Displayed
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import in_prose, quoted

MAX_BEST = 10_000


class Hypothesis(NamedTuple):
    """A whole syllable: a member of each plane."""

    parts: dict[str, str]
    mass: float


class TotalConflict(SylkError):
    """Masses were asked of a syllable whose tests rule out everything."""


class Lattice(dict[str, list[Cell]], Displayed):
    """For each plane, its cells by falling mass."""


class Result(Displayed):
    def __init__(self, engine: Engine, solution: Solution, column: int) -> None:
        self.engine = engine
        self.solution = solution
        self.column = column

    @cached_property
    def tests(self) -> tuple[str, ...]:
        """The tests that ran."""
        return self.solution.evidence.tests_run(self.column)

    @cached_property
    def conflicting_tests(self) -> tuple[str, ...]:
        """In total conflict, tests that cause it, none of which could be spared. Else empty."""
        if not self.solution.in_total_conflict[self.column]:
            return ()
        evidence = self.solution.evidence
        masses = evidence.masses[:, self.column]
        involved = [name for name in self.tests if not masses[evidence.layout.rows[name]].all()]
        # Narrow tests are spared first, since the rule may never have reached them.
        for name in sorted(
            involved, key=lambda name: self.engine.network.tests[name].domain.bit_count()
        ):
            others = [other for other in involved if other != name]
            if self.engine.solve_part(evidence, others, self.column).in_total_conflict[0]:
                involved = others
        return tuple(involved)

    @property
    def conflict(self) -> float | None:
        """Under Dempster's rule, the mass that fell on the empty set."""
        conflict = self.solution.conflict
        return None if conflict is None else round(float(conflict[self.column]), 12) + 0.0

    def masses(self, plane: str) -> Floats:
        """The mass of each member, in the order of `network.planes[plane].members`."""
        self._require_mass()
        return self.solution.joint.marginals[plane][:, self.column]

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice({plane: ranking.cells() for plane, ranking in self.rankings.items()})

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        return {
            plane: partition.ranked(self.masses(plane), self._bounds(plane, partition.cells))
            for plane, partition in self.engine.partitions(self.tests).items()
        }

    def answer(self, confidence: float) -> dict[str, Cell]:
        """For each plane, the most specific cell or node that holds this much mass."""
        if not 0 <= confidence <= 1:
            raise SylkError(f"a confidence is from 0 to 1, not {confidence}")
        partitions = self.engine.partitions(self.tests)
        return {
            name: each.answer(self.masses(name), confidence) for name, each in partitions.items()
        }

    def best(self, count: int = 5) -> list[Hypothesis]:
        """The likeliest whole syllables. None has a mass of zero."""
        if not 1 <= count <= MAX_BEST:
            raise SylkError(f"from 1 to {MAX_BEST:,} syllables can be listed, not {count}")
        self._require_mass()
        items, masses = self.solution.joint.best(count)
        chosen = {
            plane: [namer.members[at] for at in items[plane][self.column].tolist()]
            for plane, namer in self.engine.namers.items()
        }
        return [
            Hypothesis({plane: members[rank] for plane, members in chosen.items()}, mass)
            for rank, mass in enumerate(masses[self.column].tolist())
            if mass > 0
        ]

    def focal_sets(self, plane: str) -> list[Cell]:
        """Under Dempster's rule, the mass function that the result casts on a plane."""
        self._require_mass()
        sets, masses = self._cast(plane)
        cells = [
            Cell(*self.engine.namers[plane].describe(members), mass)
            for members, mass in zip(sets, tidy(masses).tolist(), strict=True)
            if mass > 0
        ]
        return sorted(cells, key=lambda cell: (-cell.mass, cell.name))

    def _cast(self, plane: str) -> tuple[list[int], Floats]:
        frames, log_focal = self.solution.frames, self.solution.log_focal
        if frames is None or log_focal is None:
            raise SylkError("only the `dempster` rule has focal sets")
        at = frames.frame_of[plane]
        sets, numbers = frames.frames[at].projections[plane]
        return sets, np.bincount(numbers, np.exp(log_focal[at][:, self.column])).astype(float)

    def _bounds(self, plane: str, cells: list[int]) -> tuple[Floats, Floats] | None:
        """Each cell's belief and plausibility."""
        if self.solution.frames is None:
            return None
        return self.solution.frames.bounds(plane, cells, self._cast(plane)[1])

    def _require_mass(self) -> None:
        if self.conflicting_tests:
            raise TotalConflict(f"total conflict among {in_prose(quoted(self.conflicting_tests))}")
