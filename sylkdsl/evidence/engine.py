"""Running a rule over a batch. What depends only on which tests ran is worked out once."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
from attrs import frozen

from sylkdsl.evidence.constrained import Plan
from sylkdsl.evidence.frames import FramePlan
from sylkdsl.evidence.groups import Grouper
from sylkdsl.evidence.inputs import Evidence, EvidenceLayout
from sylkdsl.evidence.joint import Joint, factor_tree, priors
from sylkdsl.evidence.lattice import Namer, Partition, discriminated
from sylkdsl.spec.network import Network
from sylkdsl.support.arrays import Bools, Floats, Ints
from sylkdsl.support.errors import SylkError

Rule = Literal["constrained", "dempster", "bayes"]

_PLANS_KEPT = 256
_NUMBERS_AT_ONCE = 60_000
"""Few enough that a step's arrays stay in the processor's cache."""


@frozen(eq=False)
class Solution:
    """What a rule made of some syllables."""

    evidence: Evidence
    joint: Joint
    in_total_conflict: Bools
    frames: FramePlan | None = None
    log_focal: list[Floats] | None = None
    conflict: Floats | None = None


class Engine:
    def __init__(self, network: Network, rule: Rule) -> None:
        if rule not in get_args(Rule):
            raise SylkError(f"there is no rule `{rule}`; choose {', '.join(get_args(Rule))}")
        self.network = network
        self.rule = rule
        self.root = factor_tree(network)
        self.priors = priors(network, self.root)
        self.grouper = Grouper(network, self.root)
        self.namers = {name: Namer(plane) for name, plane in network.planes.items()}
        self._items = sum(site.size for site in network.sites.values())
        keep = lru_cache(_PLANS_KEPT)
        self.layout = keep(lambda tests: EvidenceLayout(network, self.priors, tests))
        self.plan = keep(self._plan)
        self.partitions = keep(self._partitions)
        self.partition = keep(lambda plane, cuts: Partition(self.namers[plane], cuts))
        self._frames = lru_cache(_PLANS_KEPT // 8)(lambda layout: FramePlan(network, layout))

    def __reduce__(self) -> tuple[object, ...]:
        return Engine, (self.network, self.rule)

    def _plan(self, layout: EvidenceLayout) -> Plan:
        groups = self.grouper.groups(layout.tests)
        return Plan(groups, layout, self.priors, rescale=self.rule == "constrained")

    def _partitions(self, ran: tuple[str, ...]) -> dict[str, Partition]:
        tests = [self.network.tests[name] for name in ran]
        return {
            plane: self.partition(
                plane, None if self.rule == "bayes" else discriminated(self.network, plane, tests)
            )
            for plane in self.network.planes
        }

    def batch_size(self, layout: EvidenceLayout) -> int:
        """How many syllables to take at a time."""
        return max(16, _NUMBERS_AT_ONCE // (self._items + len(layout.priors)))

    def solve(self, evidence: Evidence) -> Iterator[tuple[Ints, Solution]]:
        """Solutions that together cover the batch, each with the syllables that it is for."""
        if self.rule != "dempster":
            yield np.arange(evidence.syllables), self._update(evidence)
            return
        # Under Dempster's rule a test that did not run must be left out altogether.
        alike: dict[tuple[str, ...], list[int]] = {}
        if evidence.ran.all():
            alike[tuple(evidence.layout.rows)] = list(range(evidence.syllables))
        else:
            for syllable in range(evidence.syllables):
                alike.setdefault(evidence.tests_run(syllable), []).append(syllable)
        for tests, syllables in alike.items():
            layout = self.layout(tests)
            frames = self._frames(layout)
            step = max(1, 4 * _NUMBERS_AT_ONCE // max(frames.width, 1))
            for start in range(0, len(syllables), step):
                some = np.array(syllables[start : start + step])
                whole = layout is evidence.layout and len(some) == evidence.syllables
                yield (
                    some,
                    self._combine(frames, evidence if whole else evidence.part(layout, some)),
                )

    def solve_part(self, evidence: Evidence, tests: list[str], syllable: int) -> Solution:
        """One syllable, on only some of its evidence."""
        return next(self.solve(evidence.part(self.layout(tuple(sorted(tests))), [syllable])))[1]

    @np.errstate(divide="ignore")
    def _update(self, evidence: Evidence) -> Solution:
        updates, emptied = self.plan(evidence.layout).updates(evidence)
        joint = Joint(self.root, updates, evidence.syllables)
        return Solution(evidence, joint, emptied | joint.is_void)

    @np.errstate(divide="ignore")
    def _combine(self, frames: FramePlan, evidence: Evidence) -> Solution:
        densities, log_focal, conflict = frames.combine(evidence)
        joint = Joint(frames.root, densities, evidence.syllables)
        return Solution(evidence, joint, joint.is_void, frames, log_focal, conflict)
