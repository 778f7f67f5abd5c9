"""Phones and their features."""

from collections import defaultdict
from functools import cached_property

from attrs import field, frozen

from sylkdsl.spec.immutable import frozen_copy

type String = tuple[str, ...]
"""A string of phones."""


@frozen
class Phone:
    """One phone, declared in a `phone` line or made by a `derive` line."""

    name: str
    features: frozendict[str, str] = field(converter=frozen_copy)
    """Each feature's value: `{"place": "labial", "voice": "-voice"}`."""
    origin: tuple[str, str] | None = None
    """For a derived phone, its base and its diacritic, written `...ʲ` or `ⁿ...`."""


@frozen
class Inventory:
    """The phones and pauses of a language, and the features that describe the phones."""

    features: frozendict[str, tuple[str, ...]] = field(converter=frozen_copy)
    """The values of each feature, in the order of their declaration."""
    phones: frozendict[str, Phone] = field(converter=frozen_copy)
    silences: tuple[str, ...]
    noises: tuple[str, ...]
    aliases: frozendict[str, str] = field(converter=frozen_copy)
    """The phone or pause that each alias stands for."""

    @cached_property
    def pauses(self) -> frozenset[str]:
        """Silences and noises: they have labels, but are in no syllable."""
        return frozenset(self.silences + self.noises)

    @cached_property
    def sounds(self) -> tuple[str, ...]:
        """The names of the silences, then the noises, then the phones."""
        return (*self.silences, *self.noises, *self.phones)

    @cached_property
    def holders(self) -> frozendict[tuple[str, str], frozenset[str]]:
        """The phones that have each value of each feature, under the key `(feature, value)`."""
        phones_with = defaultdict(list)
        for phone in self.phones.values():
            for feature_value in phone.features.items():
                phones_with[feature_value].append(phone.name)
        return frozendict(
            ((feature, value), frozenset(phones_with[feature, value]))
            for feature, values in self.features.items()
            for value in values
        )

    @cached_property
    def features_by_value(self) -> frozendict[str, tuple[str, ...]]:
        """The features that have a value of each name. With several, the name is ambiguous."""
        features_with = defaultdict(list)
        for feature, value in self.holders:
            features_with[value].append(feature)
        return frozendict((value, tuple(features)) for value, features in features_with.items())


def slashed(string: String) -> str:
    """Write a string as a spec does: `/s t/`, or `empty`."""
    if not string:
        return "empty"
    return f"/{' '.join(map(written, string))}/"


def written(phone: str) -> str:
    """Write a phone as a spec does, in quotes if it could be taken for punctuation."""
    if phone[0] != "#" and set(phone).isdisjoint('{}[]/,="'):
        return phone
    return '"' + phone.replace('"', '""') + '"'
