"""Generated specs. Each keeps its own account of what it means, with every combination listed."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import count, product

from hypothesis import strategies as st

import sylkdsl

STRINGS = ["a", "b", "c", "d", "a b", "b a", "c d a"]


@dataclass
class Trial:
    """A test: `classes` maps each name to its items, which are tuples with a member per plane."""

    name: str
    site: str
    classes: dict
    reliability: Fraction = Fraction(1)
    weight: int = 1

    @property
    def domain(self):
        return frozenset().union(*self.classes.values())


@dataclass
class World:
    lines: list = field(default_factory=lambda: ["phone a b c d"])
    members: dict = field(default_factory=dict)
    inside: dict = field(default_factory=dict)
    """The planes in each site."""
    weights: dict = field(default_factory=dict)
    """The unnormalised prior of each permitted whole combination."""
    tests: list = field(default_factory=list)
    named: dict = field(default_factory=dict)
    """For each unit, the (plane, members) that its patterns name."""

    def __repr__(self):
        return "\n".join(["", *self.lines, ""])

    @cached_property
    def network(self):
        return sylkdsl.check_text("\n".join(self.lines)).require().network

    def project(self, whole, site):
        return tuple(
            m for plane, m in zip(self.members, whole, strict=True) if plane in self.inside[site]
        )

    def items(self, site):
        return sorted({self.project(whole, site) for whole in self.weights})


def written(members):
    return " | ".join(f"/{member}/" if member else "empty" for member in sorted(members))


class Maker:
    def __init__(self, random, options):
        self.random = random
        self.options = options
        self.world = World()
        self.numbers = count()

    def make(self):
        world = self.world
        self.unit(self.random.randint(1, 4))
        world.weights = dict.fromkeys(product(*world.members.values()), Fraction(1))
        units = [site for site in world.inside if site not in world.members]
        for _ in range(self.random.randint(0, 3)):
            self.constrain(self.random.choice(units))
        for site in world.inside:
            nodes = [(site, world.items(site))]
            for _ in range(self.random.randint(0, 4 if site in world.members else 3)):
                nodes += self.refine(site, *self.random.choice(nodes))
        return world

    def unit(self, planes):
        parts, held = [], []
        while planes:
            size = self.random.randint(1, max(1, planes - (not parts)))
            planes -= size
            if size == 1:
                name, optional = f"p{next(self.numbers)}", self.random.random() < 0.3
                members = self.random.sample(STRINGS, self.random.randint(2, 4))
                self.world.lines.append(f"constituent {name} = {written(members)}")
                self.world.members[name] = sorted(members + [""] * optional)
                self.world.inside[name] = [name]
            else:
                name, optional = self.unit(size), False
            parts.append(name + "?" * optional)
            held += self.world.inside[name]
        name = f"u{next(self.numbers)}"
        self.world.lines.append(f"unit {name} = {' '.join(parts)}")
        self.world.inside[name] = held
        self.world.named[name] = []
        return name

    def box(self, unit, fewest=1):
        planes = self.world.inside[unit]
        chosen = self.random.sample(planes, self.random.randint(fewest, len(planes)))
        members = self.world.members
        sets = {
            p: set(self.random.sample(members[p], self.random.randint(1, len(members[p]) - 1)))
            for p in chosen
        }
        text = f"({', '.join(f'{plane}: {written(each)}' for plane, each in sets.items())})"

        def holds(item):
            return all(m in sets.get(plane, [m]) for plane, m in zip(planes, item, strict=True))

        return text, holds, sets

    def constrain(self, unit):
        world = self.world
        if len(world.inside[unit]) < 2:
            return
        text, holds, sets = self.box(unit, fewest=2)
        factor = self.random.choice([0, 0, Fraction(1, 4)])
        weights = {
            c: w * (factor if holds(world.project(c, unit)) else 1)
            for c, w in world.weights.items()
        }
        weights = {c: w for c, w in weights.items() if w}
        kept = [sorted({whole[at] for whole in weights}) for at in range(len(world.members))]
        line = f"rare {text} with weight: 0.25" if factor else f"forbid {text}"
        if kept == list(world.members.values()) and line not in world.lines:
            world.weights = weights
            world.lines.append(line)
            holders = [u for u in world.named if sets.keys() <= set(world.inside[u])]
            world.named[min(holders, key=lambda u: len(world.inside[u]))] += sets.items()

    def refine(self, site, path, items):
        name, arcs, texts = f"r{next(self.numbers)}", {}, []
        if site in self.world.members:
            for item in items:
                arcs.setdefault(f"{name}_{self.random.randint(0, 2)}", set()).add(item)
            texts = [f"{arc} = {written(m for (m,) in held)}" for arc, held in arcs.items()]
        else:
            text, holds, sets = self.box(site)
            arcs = {f"{name}_in": set(filter(holds, items))}
            arcs[f"{name}_out"] = set(items) - arcs[f"{name}_in"]
            texts = [f"{name}_in = {text}", f"{name}_out = else"]
        if len(arcs) < 2 or not all(arcs.values()):
            return []
        if site not in self.world.members:
            self.world.named[site] += sets.items()
        self.world.lines.append(f"refine {path} by {name} {{ {', '.join(texts)} }}")
        for _ in range(self.random.choice([0, 1, 1, 2])):
            test = Trial(f"t{next(self.numbers)}", site, arcs)
            if self.options:
                test.reliability = self.random.choice([Fraction(1), Fraction(1), Fraction(3, 4)])
                test.weight = self.random.choice([1, 1, 2])
            options = f"with reliability: {float(test.reliability)}, weight: {test.weight}"
            self.world.lines.append(f"test {test.name} at {path} by {name} {options}")
            self.world.tests.append(test)
        return [(f"{path}.{arc}", sorted(held)) for arc, held in arcs.items()]


def evidence_for(world, random, zeros=False):
    record = {}
    for test in world.tests:
        if random.random() < 0.75:
            counts = [
                random.choice([0, 1, 1, 5] if zeros else [1, 2, 3, 7, 50]) for _ in test.classes
            ]
            counts[random.randrange(len(counts))] += 1
            record[test.name] = {
                k: Fraction(n, sum(counts)) for k, n in zip(test.classes, counts, strict=True)
            }
    return record


# A seeded generator gives larger, more varied specs than drawing each choice from Hypothesis does.
randoms = st.randoms(use_true_random=True)


def worlds(options=True):
    return randoms.map(lambda random: Maker(random, options).make())
