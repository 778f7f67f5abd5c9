"""The rules as docs/reasoning.md states them: slow, over every combination, in exact fractions.

Each gives the joint over whole combinations, or None for total conflict.
"""

from collections import defaultdict
from fractions import Fraction
from math import prod


def normalised(masses):
    total = sum(masses.values())
    return {key: mass / total for key, mass in masses.items()} if total else None


def marginal(world, joint, site):
    masses = defaultdict(Fraction)
    for whole, mass in joint.items():
        masses[world.project(whole, site)] += mass
    return dict(masses)


def prior(world, site):
    return marginal(world, normalised(world.weights), site)


def class_priors(world, test):
    pi = prior(world, test.site)
    return normalised(
        {name: sum(pi[item] for item in items) for name, items in test.classes.items()}
    )


def steps(world, record, site, rescale=True):
    """The site's masses after each group, with the group's domain."""
    masses = prior(world, site)
    tests = [test for test in world.tests if test.site == site and test.name in record]
    for domain in sorted({test.domain for test in tests}, key=lambda d: (-len(d), sorted(d))):
        masses = dict(masses)
        before = sum(masses[item] for item in domain)
        for test in (test for test in tests if test.domain == domain):
            for name, share in class_priors(world, test).items():
                mass = test.reliability * record[test.name][name] + (1 - test.reliability) * share
                for item in test.classes[name]:
                    masses[item] *= (mass / share) ** test.weight
        after = sum(masses[item] for item in domain)
        if rescale and before:
            if not after:
                yield domain, None
                return
            masses.update({item: masses[item] * before / after for item in domain})
        yield domain, masses


def constrained(world, record, rescale=True):
    factors = {}
    for site in world.inside:
        pi = prior(world, site)
        result = [pi, *(masses for _, masses in steps(world, record, site, rescale))][-1]
        if result is None:
            return None
        factors[site] = {item: result[item] / pi[item] for item in pi}
    return normalised(
        {
            whole: weight * prod(factors[site][world.project(whole, site)] for site in factors)
            for whole, weight in world.weights.items()
        }
    )


def bayes(world, record):
    return constrained(world, record, rescale=False)


def shafer(world, record):
    """The unnormalised masses of the non-empty focal sets."""
    frame = frozenset(world.weights)
    focal = {frame: Fraction(1)}
    for test in (test for test in world.tests if test.name in record):
        source = [(frame, 1 - test.reliability)]
        for name, items in test.classes.items():
            others = test.domain - items
            kept = frozenset(c for c in frame if world.project(c, test.site) not in others)
            source.append((kept, test.reliability * record[test.name][name]))
        combined = defaultdict(Fraction)
        for old, first in focal.items():
            for new, second in source:
                if old & new and second:
                    combined[old & new] += first * second
        focal = combined
    return focal


def dempster(world, record):
    joint = dict.fromkeys(world.weights, Fraction(0))
    for focal, mass in shafer(world, record).items():
        for whole in focal:
            joint[whole] += mass / len(focal)
    return normalised(joint)


def cells(world, record, plane):
    """The coarsest partition of a plane that the evidence has discriminated."""
    ran = [test for test in world.tests if test.name in record]
    cuts = [{m for (m,) in items} for t in ran if t.site == plane for items in t.classes.values()]
    for unit, named in world.named.items():
        below = [s for s in world.inside if set(world.inside[s]) <= set(world.inside[unit])]
        order = list(world.inside)
        if any(t.site in below and order.index(t.site) <= order.index(unit) for t in ran):
            cuts += [members for name, members in named if name == plane]
    groups = defaultdict(set)
    for member in world.members[plane]:
        groups[tuple(member in cut for cut in cuts)].add(member)
    return sorted(map(sorted, groups.values()))
