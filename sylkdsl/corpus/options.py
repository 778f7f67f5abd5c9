"""What the jobs on speech share: how to read the data, and where to say how they are going."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from attrs import frozen

from sylkdsl.corpus.tiers import TierChoice
from sylkdsl.support.errors import Note, SylkError

_CHOSEN_BY = {
    "tiers": "tier",
    "label": "column of labels",
    "speaker": "column of speakers",
    "channel": "channel",
}

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a title and a number of steps, gives a function to call after each."""


@contextmanager
def no_progress(_title: str, _steps: int) -> Iterator[Callable[[], None]]:
    yield lambda: None


@frozen(kw_only=True)
class DataOptions:
    alphabet: str | None = None
    tiers: TierChoice = TierChoice()  # noqa: RUF009 - it is immutable
    label: str | None = None
    """For a table, the column of phones."""
    speaker: str | None = None
    channel: int | None = None
    """The channel to hear, from 1. Without it, channels are mixed only if they agree."""
    cache: bool = True
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers see the files at the same paths."""
    progress: Progress = no_progress
    note: Note = warnings.warn
    """Told of whatever is left out, assumed or falls short."""

    def refuse(self, what: str, *settings: str) -> None:
        """Raises SylkError if any of these settings is given, since `what` cannot use it."""
        for setting in settings:
            if getattr(self, setting) != getattr(DEFAULTS, setting):
                raise SylkError(f"{what}, so it has no {_CHOSEN_BY[setting]} to choose")


DEFAULTS = DataOptions()
