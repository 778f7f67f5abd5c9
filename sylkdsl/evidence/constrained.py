"""The constrained Dempster's rule (Boucher and Green 1990), and Bayes's beside it.

Start from the prior. For each group of tests with one domain, multiply every member by its
classes' ratios m(k) / π(k | domain), then rescale so that the domain's total is what it was.
With a .3, b .3, {c d} .4 and then {a c} .5, {b d} .5, this gives the paper's Ma5: a, b .3; c, d .2.
Bayes's rule is the same without the rescaling.

Groups whose domains do not meet cannot affect each other, so they run together as one *wave*.
A tree of any width then costs one step for each level.
"""

from collections.abc import Mapping

import numpy as np

from sylkdsl.evidence.groups import Group
from sylkdsl.evidence.inputs import Evidence, EvidenceLayout
from sylkdsl.support.arrays import Bools, Floats, Segments, flags, labels_of

_WIDE = 32
"""From this many syllables, adding tests one by one beats gathering them all at once."""


class Wave:
    def __init__(
        self, groups: list[Group], layout: EvidenceLayout, prior: Floats, rescale: bool
    ) -> None:
        size = len(prior)
        domains = [np.flatnonzero(flags(group.domain, size)) for group in groups]
        items = np.concatenate(domains)
        self._items = slice(None) if np.array_equal(items, np.arange(size)) else items
        self._domains = Segments([n for n, domain in enumerate(domains) for _ in domain])
        # Rescaling everything by one number is left to the joint.
        self._rescales = rescale and len(domains[0]) < np.count_nonzero(prior)
        self._log_prior = np.log(prior[items])[:, None]
        # Layer n holds each item's class in the nth test of its group; -1 is the row of zeros.
        self.layers = np.full((max(len(group.tests) for group in groups), len(items)), -1)
        for number, (group, domain) in enumerate(zip(groups, domains, strict=True)):
            for layer, test in zip(self.layers, group.tests, strict=False):
                classes = labels_of([arc.members for arc in test.classes], size)[domain]
                layer[self._domains.labels == number] = layout.rows[test.name].start + classes

    def apply(self, update: Floats, ratios: Floats, conflict: Bools) -> None:
        """Take the step in `update`, which holds log(result / π), and note any total conflict."""
        if ratios.shape[1] < _WIDE:
            step = ratios[self.layers].sum(axis=0)
        else:
            step = ratios[self.layers[0]]
            for layer in self.layers[1:]:
                step += ratios[layer]
        if self._rescales:
            before = update[self._items] + self._log_prior
            had, has = self._domains.log_totals(before), self._domains.log_totals(before + step)
            emptied = np.isneginf(has)
            if emptied.any():
                conflict |= (emptied & np.isfinite(had)).any(axis=0)
                had[emptied] = has[emptied] = 0.0
            step += self._domains.spread(had - has)
        update[self._items] += step


class Plan:
    """The waves of every site, for one set of tests."""

    def __init__(
        self,
        groups: Mapping[str, list[Group]],
        layout: EvidenceLayout,
        priors: Mapping[str, Floats],
        rescale: bool,
    ) -> None:
        self._sites = {
            site: (
                len(priors[site]),
                [Wave(w, layout, priors[site], rescale) for w in _waves(each)],
            )
            for site, each in groups.items()
        }

    def updates(self, evidence: Evidence) -> tuple[dict[str, Floats], Bools]:
        """Log λ at each tested site, and the syllables in which a step was left with no mass."""
        ratios = evidence.log_ratios()
        conflict = np.zeros(evidence.syllables, bool)
        updates = {}
        for site, (size, waves) in self._sites.items():
            updates[site] = np.zeros((size, evidence.syllables))
            for wave in waves:
                wave.apply(updates[site], ratios, conflict)
        return updates, conflict


def _waves(groups: list[Group]) -> list[list[Group]]:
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
