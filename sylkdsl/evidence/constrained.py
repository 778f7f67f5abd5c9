"""The constrained Dempster's rule (Boucher and Green 1990), and Bayes's beside it.

Start from the prior. For each group of tests with one domain, multiply every member by its
classes' ratios m(k) / π(k | domain), then rescale so that the domain's total is what it was.
Bayes's rule is the same without the rescaling. This is the paper's Ma5, over members a, b, c, d:

>>> import sylkdsl
>>> reasoner = sylkdsl.Reasoner(sylkdsl.load("abcd").network)
>>> evidence = {"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}, "ma3": {"AC": 0.5, "BD": 0.5}}
>>> reasoner.reason(evidence).masses("x").round(9).tolist()
[0.3, 0.3, 0.2, 0.2]

Groups whose domains do not meet cannot affect each other, so they run together as one *wave*.
A tree of any width then costs one step for each level.
"""

from collections.abc import Mapping

import numpy as np

from sylkdsl.evidence.groups import Group
from sylkdsl.evidence.inputs import Evidence, EvidenceLayout, class_of_items
from sylkdsl.support.arrays import Bools, Floats, Segments, to_booleans

_MIN_WIDE_BATCH = 32
"""From this many syllables, adding tests one by one beats gathering them all at once. The exact
value is a judgement."""


class Wave:
    """Groups of tests at one site whose domains are disjoint, applied in a single step."""

    def __init__(
        self, groups: list[Group], layout: EvidenceLayout, prior: Floats, rescale: bool
    ) -> None:
        size = len(prior)
        domains = [np.flatnonzero(to_booleans(group.domain, size)) for group in groups]
        items = np.concatenate(domains)
        self._items = slice(None) if np.array_equal(items, np.arange(size)) else items
        self._domains = Segments([n for n, domain in enumerate(domains) for _ in domain])
        # Rescaling everything by one number is left to the joint.
        self._rescales = rescale and len(domains[0]) < np.count_nonzero(prior)
        self._log_prior = np.log(prior[items])[:, None]
        # Layer n holds each item's class in the nth test of its group; -1 is the row of zeros.
        layer_count = max(len(group.tests) for group in groups)
        self._layers = np.full((layer_count, len(items)), -1)
        for number, (group, domain) in enumerate(zip(groups, domains, strict=True)):
            for layer, test in zip(self._layers, group.tests, strict=False):
                classes = class_of_items(test, size)[domain]
                layer[self._domains.labels == number] = layout.rows[test.name].start + classes

    def apply(self, update: Floats, log_ratios: Floats, conflict: Bools) -> None:
        """Add this wave's step to `update`, which holds log λ as items × syllables.

        `log_ratios` comes from `Evidence.log_ratios`. `conflict` has a flag for each syllable,
        which is set if the step takes away all the mass of a domain that had some.
        """
        if log_ratios.shape[1] < _MIN_WIDE_BATCH:
            step = log_ratios[self._layers].sum(axis=0)
        else:
            step = log_ratios[self._layers[0]]
            for layer in self._layers[1:]:
                step += log_ratios[layer]
        if self._rescales:
            log_masses = update[self._items] + self._log_prior
            totals_before = self._domains.log_totals(log_masses)
            totals_after = self._domains.log_totals(log_masses + step)
            emptied = np.isneginf(totals_after)
            if emptied.any():
                conflict |= (emptied & np.isfinite(totals_before)).any(axis=0)
                totals_before[emptied] = 0.0
                totals_after[emptied] = 0.0
            step += self._domains.broadcast(totals_before - totals_after)
        update[self._items] += step


class WavePlan:
    """The waves of every site, for one set of tests. Without `rescale` it is Bayes's rule."""

    def __init__(
        self,
        groups: Mapping[str, list[Group]],
        layout: EvidenceLayout,
        priors: Mapping[str, Floats],
        rescale: bool,
    ) -> None:
        self._sites: dict[str, tuple[int, list[Wave]]] = {}
        for site, site_groups in groups.items():
            prior = priors[site]
            waves = [Wave(wave, layout, prior, rescale) for wave in _into_waves(site_groups)]
            self._sites[site] = len(prior), waves

    def updates(self, evidence: Evidence) -> tuple[dict[str, Floats], Bools]:
        """Return log λ at each tested site, as items × syllables, and a flag for each syllable.

        The flag is set where a step left a domain with no mass.
        """
        log_ratios = evidence.log_ratios()
        conflict = np.zeros(evidence.syllables, bool)
        updates = {}
        for site, (size, waves) in self._sites.items():
            updates[site] = np.zeros((size, evidence.syllables))
            for wave in waves:
                wave.apply(updates[site], log_ratios, conflict)
        return updates, conflict


def _into_waves(groups: list[Group]) -> list[list[Group]]:
    """Each group joins the first wave after the last one that it meets."""
    waves: list[list[Group]] = []
    covered: list[int] = []
    for group in groups:
        at = len(waves)
        while at and not covered[at - 1] & group.domain:
            at -= 1
        if at == len(waves):
            waves.append([])
            covered.append(0)
        waves[at].append(group)
        covered[at] |= group.domain
    return waves
