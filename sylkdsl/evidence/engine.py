"""Running a rule over a batch. What depends only on which tests ran is worked out once."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from attrs import frozen

from sylkdsl.evidence.constrained import WavePlan
from sylkdsl.evidence.frames import FramePlan
from sylkdsl.evidence.groups import Grouper
from sylkdsl.evidence.inputs import Evidence, EvidenceLayout
from sylkdsl.evidence.joint import Joint, factor_tree, priors
from sylkdsl.evidence.lattice import Namer, Partition, discriminated_sets
from sylkdsl.spec.network import Network
from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.support.errors import SylkError

# Not a `type` statement, so that `get_args` lists the rules.
Rule = Literal["constrained", "dempster", "bayes"]

# These sizes affect only speed and memory. They are judgements.
_CACHED_PLANS = 256
_CACHED_FRAME_PLANS = 32
_VALUES_PER_BATCH = 60_000
"""Few enough that a step's arrays stay in the processor's cache."""
_VALUES_PER_DEMPSTER_BATCH = 240_000
_MIN_BATCH_SIZE = 16


@frozen(eq=False)
class Solution:
    """The outcome of a rule for some syllables. Only Dempster's rule sets the last three fields."""

    evidence: Evidence
    joint: Joint
    in_total_conflict: Bools
    """A flag for each syllable."""
    frames: FramePlan | None = None
    log_focal: list[Floats] | None = None
    """For each frame, the log masses as focal sets × syllables."""
    conflict: Floats | None = None
    """For each syllable, the mass that fell on the empty set."""


class Engine:
    """One rule on one network. Raises SylkError if there is no such rule.

    `priors` holds π for each site, and `namers` a `Namer` for each plane. These calls are cached:

    - `layout(names)` gives the `EvidenceLayout` of a tuple of tests' names.
    - `plan(layout)` gives the `WavePlan` of the constrained rule or of Bayes's.
    - `partitions(names)` gives each plane's `Partition` once those tests have run.
    - `partition(plane, cuts)` gives one plane's `Partition` by a frozenset of sets.
    """

    def __init__(self, network: Network, rule: Rule) -> None:
        if rule not in get_args(Rule):
            raise SylkError(f"there is no rule `{rule}`; choose {', '.join(get_args(Rule))}")
        self.network = network
        self.rule = rule
        self.root = factor_tree(network)
        self.priors = priors(network, self.root)
        self.grouper = Grouper(network, self.root)
        self.namers = {name: Namer(plane) for name, plane in network.planes.items()}
        self._item_count = sum(site.size for site in network.sites.values())
        cached = lru_cache(_CACHED_PLANS)
        self.layout = cached(self._layout)
        self.plan = cached(self._plan)
        self.partitions = cached(self._partitions)
        self.partition = cached(self._partition)
        self._frame_plan = lru_cache(_CACHED_FRAME_PLANS)(lambda layout: FramePlan(network, layout))

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the network and the rule, without the caches."""
        return Engine, (self.network, self.rule)

    def _layout(self, names: tuple[str, ...]) -> EvidenceLayout:
        return EvidenceLayout(self.network, self.priors, names)

    def _plan(self, layout: EvidenceLayout) -> WavePlan:
        groups = self.grouper.groups(layout.tests)
        return WavePlan(groups, layout, self.priors, rescale=self.rule == "constrained")

    def _partition(self, plane: str, cuts: frozenset[int] | None) -> Partition:
        return Partition(self.namers[plane], cuts)

    def _partitions(self, names: tuple[str, ...]) -> dict[str, Partition]:
        tests = [self.network.tests[name] for name in names]
        partitions = {}
        for plane in self.network.planes:
            cuts = None if self.rule == "bayes" else discriminated_sets(self.network, plane, tests)
            partitions[plane] = self.partition(plane, cuts)
        return partitions

    def batch_size(self, layout: EvidenceLayout) -> int:
        """Return how many syllables to pass to `solve` at a time, for speed."""
        values_per_syllable = self._item_count + len(layout.priors)
        return max(_MIN_BATCH_SIZE, _VALUES_PER_BATCH // values_per_syllable)

    def solve(self, evidence: Evidence) -> Iterator[tuple[Ints, Solution]]:
        """Yield solutions that together cover the batch, each after the syllables that it is for.

        The constrained rule and Bayes's yield exactly one. Dempster's rule raises SylkError if the
        tests pass one of its limits.
        """
        if self.rule != "dempster":
            yield np.arange(evidence.syllables), self._solve_by_waves(evidence)
            return
        # Under Dempster's rule a test that did not run must be left out altogether.
        for tests, syllables in _syllables_by_tests_run(evidence).items():
            layout = self.layout(tests)
            frames = self._frame_plan(layout)
            size = max(1, _VALUES_PER_DEMPSTER_BATCH // max(frames.width, 1))
            for start in range(0, len(syllables), size):
                columns = np.array(syllables[start : start + size])
                is_whole = layout is evidence.layout and len(columns) == evidence.syllables
                batch = evidence if is_whole else evidence.part(layout, columns)
                yield columns, self._solve_by_frames(frames, batch)

    def solve_part(self, evidence: Evidence, tests: list[str], syllable: int) -> Solution:
        """Solve one syllable of a batch, from only the named tests."""
        layout = self.layout(tuple(sorted(tests)))
        _, solution = next(self.solve(evidence.part(layout, [syllable])))
        return solution

    @np.errstate(divide="ignore")
    def _solve_by_waves(self, evidence: Evidence) -> Solution:
        updates, emptied = self.plan(evidence.layout).updates(evidence)
        joint = Joint(self.root, updates, evidence.syllables)
        return Solution(evidence, joint, emptied | joint.is_void)

    @np.errstate(divide="ignore")
    def _solve_by_frames(self, frames: FramePlan, evidence: Evidence) -> Solution:
        densities, log_focal, conflict = frames.combine(evidence)
        joint = Joint(frames.root, densities, evidence.syllables)
        return Solution(evidence, joint, joint.is_void, frames, log_focal, conflict)


def _syllables_by_tests_run(evidence: Evidence) -> dict[tuple[str, ...], list[int]]:
    if evidence.ran.all():
        return {tuple(evidence.layout.rows): list(range(evidence.syllables))}
    syllables: dict[tuple[str, ...], list[int]] = {}
    for syllable in range(evidence.syllables):
        syllables.setdefault(evidence.tests_run(syllable), []).append(syllable)
    return syllables
