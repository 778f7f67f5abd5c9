"""From a set of phones to its description by features."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sylkdsl import bits
from sylkdsl.model.inventory import written
from sylkdsl.model.spec import Spec

_MOST_CLASSES = 50_000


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


class NaturalClasses:
    """Every set of phones that a few feature values or declared classes have in common."""

    def __init__(
        self, spec: Spec, among: Collection[str], most_terms: int, *, negations: bool = False
    ) -> None:
        inventory = spec.inventory
        self._phones = [phone for phone in inventory.phones if phone in among]
        terms: dict[str, Collection[str]] = {}
        for (feature, value), phones in inventory.holders.items():
            shared = len(inventory.features_by_value[value]) > 1
            terms[f"[{feature}={value}]" if shared else f"[{value}]"] = phones
        for (_, value), phones in inventory.holders.items() if negations else ():
            if value[0] not in "+-" and len(inventory.features_by_value[value]) == 1:
                terms[f"[-{value}]"] = inventory.phones.keys() - phones
        for name, strings in spec.classes.items():
            if all(len(string) == 1 for string in strings):
                terms[name] = {phone for (phone,) in strings}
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
                for name, term in terms.items() if len(found) < _MOST_CLASSES else ():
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
