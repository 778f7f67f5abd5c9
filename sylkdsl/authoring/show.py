"""Listing what a pattern stands for."""

from collections.abc import Collection

from sylkdsl.compiler.loader import SpecSource, load, open_sources
from sylkdsl.compiler.query import members_of
from sylkdsl.questions import natural
from sylkdsl.questions.natural import Description


def show(spec: SpecSource, pattern: str, alphabet: str | None = None) -> list[str]:
    """The members of a pattern, shortest first, each as its phones joined by spaces."""
    model, strings = members_of(pattern, *open_sources(spec), alphabet)
    spelling, sounds = model.alphabet(alphabet), model.inventory.sounds
    # A prosody's values are no phones, and are the same in every alphabet.
    return [" ".join(spelling.spell(p) if p in sounds else p for p in each) for each in strings]


def describe(spec: SpecSource, phones: Collection[str]) -> Description:
    """The fewest feature values that pick out just these phones, or else the nearest class."""
    return natural.describe(load(spec), phones)


def describe_pattern(spec: SpecSource, pattern: str, alphabet: str | None = None) -> Description:
    model, strings = members_of(pattern, *open_sources(spec), alphabet)
    return describe(model, [" ".join(each) or "empty" for each in strings])
