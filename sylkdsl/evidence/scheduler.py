"""Choosing which tests to run, syllable by syllable.

A test's worth is the information that it can be expected to give, for its cost: the mass in its
domain, times the present doubt among its classes, times the share of such doubt that it removed on
held-out speakers, times how much of it the tests that already ran do not explain.
"""

from collections.abc import Callable, Mapping
from numbers import Real

import numpy as np
from attrs import frozen

from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.inputs import EvidenceLayout
from sylkdsl.support.arrays import Bools, Floats, flags
from sylkdsl.support.errors import SylkError

_OPEN_MASS = 0.05
"""A node with less is not opened."""
_MIN_INFORMATION = 0.02
"""Nats."""


@frozen
class Schedule:
    confidence: float = 0.95
    """A plane is left alone once one member has this much mass."""
    budget: float = 0.5
    """The most to spend on one syllable, as a share of the cost of all the tests."""

    def __attrs_post_init__(self) -> None:
        for name, share in (("confidence", self.confidence), ("budget", self.budget)):
            if not isinstance(share, Real) or not 0 <= float(share) <= 1:
                raise SylkError(f"a schedule's {name} is a share from 0 to 1, not {share!r}")


class Scheduler:
    def __init__(
        self,
        engine: Engine,
        layout: EvidenceLayout,
        skills: Floats,
        novelty: Callable[[Bools], Floats],
    ) -> None:
        self._network = network = engine.network
        self._tests = layout.tests
        self._skills = skills[:, None]
        self._novelty = novelty
        self.costs = np.array([test.cost for test in layout.tests])[:, None]
        sites = np.array([test.site for test in layout.tests])
        self._at_sites = [np.flatnonzero(sites == site) for site in np.unique(sites)]
        self._classes = [
            np.array(
                [flags(arc.members, network.sites[test.site].size) for arc in test.classes], float
            )
            for test in layout.tests
        ]

    def choose(
        self, masses: Mapping[str, Floats], ran: Bools, tried: Bools, schedule: Schedule
    ) -> Bools:
        """Tests × syllables: the next test at each site. `tried` includes those that abstained."""
        unsure = {
            name: masses[name].max(axis=0) < schedule.confidence for name in self._network.planes
        }
        information = np.zeros(ran.shape)
        for at, (test, classes) in enumerate(zip(self._tests, self._classes, strict=True)):
            held = classes @ masses[test.site]
            total = held.sum(axis=0)
            doubt = -(held * np.log(np.maximum(held, 1e-300) / np.maximum(total, 1e-300))).sum(
                axis=0
            )
            wanted = np.any([unsure[plane] for plane in self._network.planes_in[test.site]], axis=0)
            information[at] = doubt * (total >= _OPEN_MASS) * wanted
        information *= self._skills * self._novelty(ran)
        left = schedule.budget * self.costs.sum() - (self.costs * tried).sum(axis=0)
        possible = ~tried & (information > _MIN_INFORMATION) & (self.costs <= left + 1e-9)
        worth = np.where(possible, information / np.maximum(self.costs, 1e-9), 0)
        chosen, syllables = np.zeros_like(ran), np.arange(ran.shape[1])
        for tests in self._at_sites:
            chosen[tests[worth[tests].argmax(axis=0)], syllables] = True
        chosen &= possible
        order = np.argsort(-worth, axis=0, kind="stable")
        spent = np.take_along_axis(self.costs * chosen, order, 0).cumsum(axis=0)
        chosen[order, syllables] &= spent <= left + 1e-9
        return chosen
