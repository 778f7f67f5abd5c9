"""What tests are trained on, whether it came from recordings or from a table."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from sylkdsl.acoustics.spectra import Track
from sylkdsl.support.arrays import Arrays, Bools, Ints


class Measured(NamedTuple):
    """The values of one process on the training syllables."""

    values: Track
    """Copies × syllables × columns. Copy 0 is as recorded, and any others are augmented."""
    widths: tuple[int, ...]
    """How many of the columns each of its measurements has."""
    key: str
    """A digest of the values, for the cache."""


class Examples(NamedTuple):
    """The labels and measurements of the training syllables, and how they are held out."""

    truth: Mapping[str, Ints]
    """For each site, each syllable's item there, or -1."""
    measured: Mapping[str, Measured]
    """For each process that the data can supply."""
    folds: list[Bools]
    """For each fold, which syllables are held out."""

    def truth_of(self, syllables: Ints) -> dict[str, Ints]:
        """`truth`, for only these syllables."""
        return {site: items[syllables] for site, items in self.truth.items()}


class TrainingContext(Protocol):
    """What training needs from outside: a cache, a progress bar and somewhere to send notes."""

    def keep(self, key: object, make: Callable[[], Arrays]) -> Arrays:
        """What is cached under a key, or else the result of `make`, which is then cached."""

    def progress(self, title: str, steps: int) -> AbstractContextManager[Callable[[], None]]:
        """Shows progress while it is open. It gives a function to call after each step."""

    def note(self, text: str) -> None:
        """Tells the user of something that was left out or assumed."""
