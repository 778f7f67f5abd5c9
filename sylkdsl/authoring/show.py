"""Listing what a pattern stands for, and finding a pattern for some phones."""

from collections.abc import Collection

from sylkdsl.compiler.loader import SpecSource, load, open_sources
from sylkdsl.compiler.query import members_of
from sylkdsl.questions import natural
from sylkdsl.questions.natural import Description


def show(spec: SpecSource, pattern: str, alphabet: str | None = None) -> list[str]:
    """Return the members of a pattern, shortest first, each as its phones joined by spaces.

    The phones are spelled in `alphabet`. Raises SylkError if the spec or the pattern is invalid.
    """
    compiled, strings = members_of(pattern, *open_sources(spec), alphabet)
    spelling = compiled.alphabet(alphabet)
    sounds = compiled.inventory.sounds

    def spelled(symbol: str) -> str:
        # A prosody's values are not phones, and are the same in every alphabet.
        return spelling.spell(symbol) if symbol in sounds else symbol

    return [" ".join(map(spelled, string)) for string in strings]


def describe(spec: SpecSource, phones: Collection[str]) -> Description:
    """Find the fewest feature values that pick out just these phones, or else the nearest class."""
    return natural.describe(load(spec), phones)


def describe_pattern(spec: SpecSource, pattern: str, alphabet: str | None = None) -> Description:
    """Do as `describe` for the members of a pattern, each of which must be a single phone."""
    compiled, strings = members_of(pattern, *open_sources(spec), alphabet)
    return describe(compiled, [" ".join(string) or "empty" for string in strings])
