"""From a set of phones to its description by features.

A *term* is a feature value, such as `[nasal]`, or the name of a class. A *natural class* is the
set of phones that some terms have in common.

>>> terms = {"[stop]": {"p", "b", "t", "d"}, "[+voice]": {"b", "d", "m"}}
>>> classes = NaturalClasses(terms, ["p", "b", "t", "d", "m"], max_terms=2)
>>> classes.nearest({"b", "d"}).exact
'[stop +voice]'
>>> classes.nearest({"p", "t", "d"}).exact
'[stop] - {b}'
"""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sylkdsl.spec.inventory import Inventory, written
from sylkdsl.spec.spec import Spec
from sylkdsl.support import bits
from sylkdsl.support.errors import SylkError

type Terms = dict[str, Collection[str]]
"""The phones of each term, by its text in a spec."""

_MAX_CLASSES = 50_000
"""The search for natural classes stops at about this many. A judgement, not measured."""
_MAX_TERMS_IF_INEXACT = 3
"""A longer description that still needs exceptions is hard to read. A judgement, not measured."""
_SIGNED_TERM = re.compile(r"\[(.*=)?[+-]")


class Description(NamedTuple):
    """A natural class, and how a set of phones differs from it."""

    pattern: str
    missing: list[str]
    """The phones of the natural class that the set lacks."""
    extra: list[str]
    """The phones of the set that the natural class lacks."""

    @property
    def exact(self) -> str:
        """The pattern with its exceptions, which gives just the set."""
        text = self.pattern
        if self.missing:
            text += f" - {{{' '.join(map(written, self.missing))}}}"
        if self.extra:
            text += f" | {{{' '.join(map(written, self.extra))}}}"
        return text


def feature_terms(inventory: Inventory) -> Terms:
    """A term for each feature value. It names its feature only if another has the same value."""
    terms: Terms = {}
    for (feature, value), phones in inventory.holders.items():
        terms[f"[{value_text(inventory, feature, value)}]"] = phones
    return terms


def value_text(inventory: Inventory, feature: str, value: str) -> str:
    """A feature's value as a spec must write it: `labial`, or `place=labial` if it is ambiguous."""
    is_ambiguous = len(inventory.features_by_value[value]) > 1
    return f"{feature}={value}" if is_ambiguous else value


def class_terms(spec: Spec) -> Terms:
    """A term for each of the spec's classes whose members are all single phones."""
    terms: Terms = {}
    for name, strings in spec.classes.items():
        if all(len(string) == 1 for string in strings):
            terms[name] = {phone for (phone,) in strings}
    return terms


def describe(spec: Spec, phones: Collection[str]) -> Description:
    """The fewest feature values that pick out just these phones, or else the nearest class.

    Raises `SylkError` for anything that is not one of the spec's phones.
    """
    all_phones = spec.inventory.phones.keys()
    wanted = set(phones)
    if unknown := sorted(wanted - all_phones):
        raise SylkError(f"only single phones can be described by features, and not `{unknown[0]}`")
    terms = feature_terms(spec.inventory)
    negations = {
        f"[-{term[1:]}": all_phones - set(holders)
        for term, holders in terms.items()
        if not _SIGNED_TERM.match(term)
    }
    shared = {
        term: holders for term, holders in (terms | negations).items() if wanted.issubset(holders)
    }
    narrowest = NaturalClasses(shared, all_phones, len(shared)).nearest(phones)
    if not narrowest.missing:
        return narrowest
    return NaturalClasses(terms, all_phones, _MAX_TERMS_IF_INEXACT).nearest(phones)


class NaturalClasses:
    """Every set of the phones `among` that up to `max_terms` of some terms have in common."""

    def __init__(self, terms: Terms, among: Collection[str], max_terms: int) -> None:
        self._phones = sorted(among)
        masks = {term: self._mask(phones) for term, phones in terms.items()}
        self._classes = self._intersections(masks, max_terms)

    def _mask(self, phones: Collection[str]) -> int:
        return bits.of(index for index, phone in enumerate(self._phones) if phone in phones)

    def _phones_in(self, mask: int) -> list[str]:
        return [self._phones[index] for index in bits.indices(mask)]

    def _intersections(
        self, term_masks: Mapping[str, int], max_terms: int
    ) -> dict[int, tuple[str, ...]]:
        """Breadth first, so that each set keeps its shortest description."""
        classes: dict[int, tuple[str, ...]] = {bits.full(len(self._phones)): ()}
        frontier = list(classes)
        for _ in range(max_terms):
            known = len(classes)
            for mask in frontier:
                if len(classes) >= _MAX_CLASSES:
                    return classes
                for term, term_mask in term_masks.items():
                    common = mask & term_mask
                    if common and common not in classes:
                        classes[common] = (*classes[mask], term)
            frontier = list(classes)[known:]
        return classes

    def nearest(self, phones: Collection[str]) -> Description:
        """The class that differs by the fewest phones; in a tie, the one with the fewest terms."""
        wanted = self._mask(phones)
        best = min(self._classes, key=lambda mask: (mask ^ wanted).bit_count())
        terms = self._classes[best]
        parts = [term for term in terms if not term.startswith("[")]
        values = " ".join(term[1:-1] for term in terms if term.startswith("["))
        if values:
            parts.append(f"[{values}]")
        return Description(
            pattern=" & ".join(parts) or "any",
            missing=self._phones_in(best & ~wanted),
            extra=self._phones_in(wanted & ~best),
        )
