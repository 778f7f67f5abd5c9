"""Choosing which tests to run, syllable by syllable (docs/method.md, "The scheduler").

A test's worth is the information that it can be expected to give, divided by its cost. That
information is the product of four things: the mass in its domain, the present entropy of its
classes, the share of such entropy that it removed on held-out speakers, and the share of its
variance that the tests which already ran do not explain.

With four members equally likely, the test of three classes is worth more than that of two:

>>> import sylkdsl
>>> engine = Engine(sylkdsl.load("abcd").network, "constrained")
>>> layout = engine.layout(("ma1", "ma3"))
>>> scheduler = Scheduler(engine, layout, np.ones(2), lambda ran: np.ones(ran.shape))
>>> none = np.zeros((2, 1), bool)
>>> scheduler.choose({"x": np.full((4, 1), 0.25)}, none, none, Schedule()).tolist()
[[True], [False]]
"""

from collections.abc import Callable, Mapping
from numbers import Real

import numpy as np
from attrs import frozen

from sylkdsl.evidence.engine import Engine
from sylkdsl.evidence.inputs import EvidenceLayout
from sylkdsl.evidence.numerics import TINY
from sylkdsl.support.arrays import Bools, Floats, to_booleans
from sylkdsl.support.errors import SylkError

# These thresholds are judgements, not measured.
_MIN_DOMAIN_MASS = 0.05
"""A test whose domain holds less mass is not run."""
_MIN_INFORMATION = 0.02
"""In nats. A test that is expected to give no more than this is not run."""

_NEGLIGIBLE_COST = 1e-9
"""The rounding error that a budget allows, and what a free test is taken to cost."""


@frozen
class Schedule:
    """When to stop running tests. Raises SylkError unless both values are from 0 to 1."""

    confidence: float = 0.95
    """A plane is left alone once one member has this much mass."""
    budget: float = 0.5
    """The most to spend on one syllable, as a share of the cost of all the tests."""

    def __attrs_post_init__(self) -> None:
        _verify_share("confidence", self.confidence)
        _verify_share("budget", self.budget)


def _verify_share(name: str, share: object) -> None:
    if not isinstance(share, Real) or not 0 <= float(share) <= 1:
        raise SylkError(f"a schedule's {name} is a share from 0 to 1, not {share!r}")


class Scheduler:
    """Chooses among the tests of a layout. `costs` holds their costs, as tests × 1.

    `information_gains` gives, for each test, the share of the prior's log loss that it removed
    on held-out speakers. `novelty` is a function such as `Dependence.novelty`.
    """

    def __init__(
        self,
        engine: Engine,
        layout: EvidenceLayout,
        information_gains: Floats,
        novelty: Callable[[Bools], Floats],
    ) -> None:
        self._network = engine.network
        self._tests = layout.tests
        self._information_gains = information_gains[:, None]
        self._novelty = novelty
        self.costs = np.array([test.cost for test in layout.tests])[:, None]
        sites = np.array([test.site for test in layout.tests])
        self._tests_by_site = [np.flatnonzero(sites == site) for site in np.unique(sites)]
        self._memberships = []  # for each test, classes × items
        for test in layout.tests:
            size = self._network.sites[test.site].size
            rows = [to_booleans(arc.members, size) for arc in test.classes]
            self._memberships.append(np.array(rows, float))

    def choose(
        self, masses: Mapping[str, Floats], ran: Bools, tried: Bools, schedule: Schedule
    ) -> Bools:
        """Return the tests to run next: at most one at each site, and all within the budget.

        `masses` holds each site's present masses, as items × syllables. `ran`, `tried` and the
        result are tests × syllables. `tried` adds to `ran` the tests that abstained.
        """
        information = self._entropies(masses, schedule.confidence, syllables=ran.shape[1])
        information *= self._information_gains * self._novelty(ran)
        spent = (self.costs * tried).sum(axis=0)
        remaining = schedule.budget * self.costs.sum() - spent + _NEGLIGIBLE_COST
        eligible = ~tried & (information > _MIN_INFORMATION) & (self.costs <= remaining)
        worth = np.where(eligible, information / np.maximum(self.costs, _NEGLIGIBLE_COST), 0)

        chosen = np.zeros_like(ran)
        syllables = np.arange(ran.shape[1])
        for tests in self._tests_by_site:
            best = tests[worth[tests].argmax(axis=0)]
            chosen[best, syllables] = True
        chosen &= eligible

        # The budget goes to the sites' choices in order of worth.
        order = np.argsort(-worth, axis=0, kind="stable")
        running_cost = np.take_along_axis(self.costs * chosen, order, 0).cumsum(axis=0)
        chosen[order, syllables] &= running_cost <= remaining
        return chosen

    def _entropies(self, masses: Mapping[str, Floats], confidence: float, syllables: int) -> Floats:
        """Tests × syllables: the entropy of each test's classes, times the mass of its domain.

        It is 0 where the domain has too little mass, or all the test's planes are decided.
        """
        undecided = {name: masses[name].max(axis=0) < confidence for name in self._network.planes}
        entropies = np.zeros((len(self._tests), syllables))
        for at, (test, membership) in enumerate(zip(self._tests, self._memberships, strict=True)):
            class_masses = membership @ masses[test.site]
            domain_mass = class_masses.sum(axis=0)
            shares = np.maximum(class_masses, TINY) / np.maximum(domain_mass, TINY)
            entropy = -(class_masses * np.log(shares)).sum(axis=0)
            planes = self._network.planes_in[test.site]
            is_needed = np.any([undecided[plane] for plane in planes], axis=0)
            entropies[at] = entropy * (domain_mass >= _MIN_DOMAIN_MASS) * is_needed
        return entropies
