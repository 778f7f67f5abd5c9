"""One syllable's result. Each view of it is made when it is first asked for."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sylkdsl.evidence.engine import Engine, Solution
from sylkdsl.evidence.lattice import Cell, Ranking
from sylkdsl.support.arrays import Floats, rounded_masses
from sylkdsl.support.display import Displayed
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import in_prose, quoted

MAX_BEST = 10_000
"""The most whole syllables that can be listed. This limit on memory is a judgement."""
_CONFLICT_DECIMALS = 12
"""As many as the digits of a mass."""


class Hypothesis(NamedTuple):
    """A whole syllable: a member of each plane."""

    parts: dict[str, str]
    mass: float


class TotalConflict(SylkError):
    """Masses were asked of a syllable whose tests rule out everything."""


class Lattice(dict[str, list[Cell]], Displayed):
    """For each plane, its cells by falling mass."""


class Result(Displayed):
    """The outcome for one syllable, which is one `column` of a batch's solution.

    Whatever gives masses raises TotalConflict if there are `conflicting_tests`.
    """

    def __init__(self, engine: Engine, solution: Solution, column: int) -> None:
        self.engine = engine
        self.solution = solution
        self.column = column

    @cached_property
    def tests(self) -> tuple[str, ...]:
        """The names of the tests that ran."""
        return self.solution.evidence.tests_run(self.column)

    @cached_property
    def conflicting_tests(self) -> tuple[str, ...]:
        """Tests that together cause total conflict, and would not if any were left out.

        It is empty unless the syllable is in total conflict.
        """
        if not self.solution.in_total_conflict[self.column]:
            return ()
        evidence = self.solution.evidence
        masses = evidence.masses[:, self.column]
        # Only a test that gives some class a mass of 0 can rule anything out.
        involved = [name for name in self.tests if not masses[evidence.layout.rows[name]].all()]
        # Narrow tests are left out first, since the rule may never have reached them.
        tests = self.engine.network.tests
        narrowest_first = sorted(involved, key=lambda name: tests[name].domain.bit_count())
        for name in narrowest_first:
            others = [other for other in involved if other != name]
            if self.engine.solve_part(evidence, others, self.column).in_total_conflict[0]:
                involved = others
        return tuple(involved)

    @property
    def conflict(self) -> float | None:
        """Under Dempster's rule, the mass that fell on the empty set. Otherwise None."""
        conflict = self.solution.conflict
        if conflict is None:
            return None
        rounded = round(float(conflict[self.column]), _CONFLICT_DECIMALS)
        return rounded + 0.0  # This turns -0.0 into 0.0.

    def masses(self, plane: str) -> Floats:
        """Return the mass of each member, in the order of `network.planes[plane].members`."""
        self._require_mass()
        return self.solution.joint.marginals[plane][:, self.column]

    @cached_property
    def lattice(self) -> Lattice:
        """For each plane, the cells that the tests have told apart, by falling mass."""
        return Lattice({plane: ranking.cells() for plane, ranking in self.rankings.items()})

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """The same as `lattice`, as arrays, which are quicker to make."""
        return {
            plane: partition.ranked(self.masses(plane), self._bounds(plane, partition.cells))
            for plane, partition in self.engine.partitions(self.tests).items()
        }

    def answer(self, confidence: float) -> dict[str, Cell]:
        """Return, for each plane, the smallest cell or node that holds this much mass.

        Raises SylkError unless `confidence` is from 0 to 1.
        """
        if not 0 <= confidence <= 1:
            raise SylkError(f"a confidence is from 0 to 1, not {confidence}")
        partitions = self.engine.partitions(self.tests)
        return {
            plane: partition.answer(self.masses(plane), confidence)
            for plane, partition in partitions.items()
        }

    def best(self, count: int = 5) -> list[Hypothesis]:
        """Return up to `count` whole syllables by falling mass, leaving out any with mass 0.

        Raises SylkError unless `count` is from 1 to `MAX_BEST`.
        """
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
        """Return the focal sets of Dempster's rule, projected on a plane, by falling mass.

        Raises SylkError under any other rule.
        """
        self._require_mass()
        sets, masses = self._projected(plane)
        cells = [
            Cell(*self.engine.namers[plane].describe(members), mass)
            for members, mass in zip(sets, rounded_masses(masses).tolist(), strict=True)
            if mass > 0
        ]
        return sorted(cells, key=lambda cell: (-cell.mass, cell.name))

    def _projected(self, plane: str) -> tuple[list[int], Floats]:
        """The focal sets' distinct projections on a plane, and the mass of each."""
        frames = self.solution.frames
        log_focal = self.solution.log_focal
        if frames is None or log_focal is None:
            raise SylkError("only the `dempster` rule has focal sets")
        at = frames.frame_of[plane]
        sets, projection_of = frames.frames[at].projections[plane]
        focal_masses = np.exp(log_focal[at][:, self.column])
        return sets, np.bincount(projection_of, focal_masses).astype(float)

    def _bounds(self, plane: str, cells: list[int]) -> tuple[Floats, Floats] | None:
        """Each cell's belief and plausibility."""
        if self.solution.frames is None:
            return None
        _, masses = self._projected(plane)
        return self.solution.frames.bounds(plane, cells, masses)

    def _require_mass(self) -> None:
        if self.conflicting_tests:
            raise TotalConflict(f"total conflict among {in_prose(quoted(self.conflicting_tests))}")
