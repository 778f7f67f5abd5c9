"""The fixtures that these tests share with others."""

from tests.helpers.speech import bundled, train_vowels

__all__ = ["bundled", "train_vowels"]
