"""From a set of phones to its description by features."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sylkdsl.spec.inventory import Inventory, written
from sylkdsl.spec.spec import Spec
from sylkdsl.support import bits
from sylkdsl.support.errors import SylkError

Terms = dict[str, Collection[str]]

_MAX_CLASSES = 50_000


class Description(NamedTuple):
    pattern: str
    missing: list[str]
    """The phones of the natural class that the set lacks."""
    extra: list[str]

    @property
    def exact(self) -> str:
        """The pattern with its exceptions."""
        less, more = (" ".join(map(written, each)) for each in (self.missing, self.extra))
        return self.pattern + f" - {{{less}}}" * bool(less) + f" | {{{more}}}" * bool(more)


def feature_terms(inventory: Inventory) -> Terms:
    return {
        f"[{feature}={value}]"
        if len(inventory.features_by_value[value]) > 1
        else f"[{value}]": phones
        for (feature, value), phones in inventory.holders.items()
    }


def class_terms(spec: Spec) -> Terms:
    singles = {
        n: each for n, each in spec.classes.items() if all(len(string) == 1 for string in each)
    }
    return {name: {phone for (phone,) in strings} for name, strings in singles.items()}


def describe(spec: Spec, phones: Collection[str]) -> Description:
    """The fewest feature values that pick out just these phones, or else the nearest class."""
    everything, terms = spec.inventory.phones.keys(), feature_terms(spec.inventory)
    if strays := sorted(set(phones) - everything):
        raise SylkError(f"only single phones can be described by features, and not `{strays[0]}`")
    negations = {
        f"[-{t[1:]}": everything - set(terms[t]) for t in terms if not re.match(r"\[(.*=)?[+-]", t)
    }
    holding = {term: each for term, each in (terms | negations).items() if set(phones) <= set(each)}
    exact = NaturalClasses(holding, everything, len(holding)).nearest(phones)
    return NaturalClasses(terms, everything, 3).nearest(phones) if exact.missing else exact


class NaturalClasses:
    """Every set of phones that a few of some terms have in common."""

    def __init__(self, terms: Terms, among: Collection[str], most_terms: int) -> None:
        self._phones = sorted(among)
        self._classes = self._meets(
            {name: self._mask(each) for name, each in terms.items()}, most_terms
        )

    def _mask(self, phones: Collection[str]) -> int:
        return bits.of(at for at, phone in enumerate(self._phones) if phone in phones)

    def _meets(self, terms: Mapping[str, int], most_terms: int) -> dict[int, tuple[str, ...]]:
        """Breadth first, so that each set keeps its shortest description."""
        found: dict[int, tuple[str, ...]] = {bits.full(len(self._phones)): ()}
        latest = list(found)
        for _ in range(most_terms):
            known = len(found)
            for mask in latest:
                for name, term in terms.items() if len(found) < _MAX_CLASSES else ():
                    if mask & term and mask & term not in found:
                        found[mask & term] = (*found[mask], name)
            latest = list(found)[known:]
        return found

    def nearest(self, phones: Collection[str]) -> Description:
        wanted = self._mask(phones)
        best = min(self._classes, key=lambda mask: (mask ^ wanted).bit_count())
        values = " ".join(term[1:-1] for term in self._classes[best] if term[0] == "[")
        parts = [term for term in self._classes[best] if term[0] != "["] + [f"[{values}]"] * bool(
            values
        )
        missing, extra = (
            [self._phones[at] for at in bits.indices(m)] for m in (best & ~wanted, wanted & ~best)
        )
        return Description(" & ".join(parts) or "any", missing, extra)
