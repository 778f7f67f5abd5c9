"""Phones and their features."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from attrs import frozen

String = tuple[str, ...]
"""A string of phones."""


@frozen
class Phone:
    name: str
    features: Mapping[str, str]
    """Each feature's value: `{"place": "labial", "voice": "-voice"}`."""
    origin: tuple[str, str] | None = None
    """For a derived phone, its base and its diacritic, written `...ʲ` or `ⁿ...`."""


@frozen
class Inventory:
    features: Mapping[str, tuple[str, ...]]
    phones: Mapping[str, Phone]
    silences: tuple[str, ...]
    noises: tuple[str, ...]
    aliases: Mapping[str, str]

    @cached_property
    def pauses(self) -> frozenset[str]:
        """Silences and noises: they have labels, but are in no syllable."""
        return frozenset(self.silences + self.noises)

    @cached_property
    def sounds(self) -> tuple[str, ...]:
        return (*self.silences, *self.noises, *self.phones)

    @cached_property
    def holders(self) -> Mapping[tuple[str, str], frozenset[str]]:
        """The phones that have each value of each feature."""
        found = defaultdict(list)
        for phone in self.phones.values():
            for pair in phone.features.items():
                found[pair].append(phone.name)
        return {
            (feature, value): frozenset(found[feature, value])
            for feature, values in self.features.items()
            for value in values
        }

    @cached_property
    def features_by_value(self) -> Mapping[str, list[str]]:
        found = defaultdict(list)
        for feature, value in self.holders:
            found[value].append(feature)
        return dict(found)


def slashed(string: String) -> str:
    """A string as a spec writes it."""
    return f"/{' '.join(map(written, string))}/" if string else "empty"


def written(phone: str) -> str:
    plain = phone[0] != "#" and set(phone).isdisjoint('{}[]/,="')
    return phone if plain else '"' + phone.replace('"', '""') + '"'
