"""Listing what a pattern stands for."""

from pathlib import Path

from sylkdsl.compiler.query import members_of
from sylkdsl.formats.spec_file import SpecFiles
from sylkdsl.questions.natural import Description, describe


def show(spec: str | Path, pattern: str, alphabet: str | None = None) -> list[str]:
    """The members of a pattern, shortest first, each as its phones joined by spaces."""
    files = SpecFiles()
    model, strings = members_of(pattern, files.open(spec), files, alphabet)
    spelling, sounds = model.alphabet(alphabet), model.inventory.sounds
    # A prosody's values are no phones, and are the same in every alphabet.
    return [" ".join(spelling.spell(p) if p in sounds else p for p in each) for each in strings]


def describe_pattern(spec: str | Path, pattern: str, alphabet: str | None = None) -> Description:
    files = SpecFiles()
    model, strings = members_of(pattern, files.open(spec), files, alphabet)
    return describe(model, [" ".join(each) or "empty" for each in strings])
