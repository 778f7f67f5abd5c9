"""What every job on a corpus is given: how to read the data, and where to report progress."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from attrs import frozen

from sylkdsl.corpus.tiers import TierChoice
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.messages import Setting

# The options as messages name them. Those for tiers are beside `TierChoice`.
CHANNEL = Setting("--channel", "channel")

_CHOSEN_BY = frozendict(
    tiers="tier",
    label="column of labels",
    speaker="column of speakers",
    channel="channel",
)
"""What each field of `DataOptions` chooses."""

type Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Takes a title and a number of steps. Its context gives a function to call after each step."""


@contextmanager
def no_progress(_title: str, _steps: int) -> Iterator[Callable[[], None]]:
    """A `Progress` that shows nothing."""
    yield lambda: None


@frozen(kw_only=True)
class DataOptions:
    """How to read a lexicon, a table or a corpus, and how to run a job on it."""

    alphabet: str | None = None
    """The name of one of the spec's alphabets. Without it, the one that fits best is used."""
    tiers: TierChoice = TierChoice()  # noqa: RUF009 - it is immutable
    label: str | None = None
    """For a table, the column of phones."""
    speaker: str | None = None
    """For a table, the column of speakers."""
    channel: int | None = None
    """The channel to read, from 1. Without it, channels are mixed only if they agree."""
    cache: bool = True
    """Whether measurements are kept on disk between runs."""
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers see the files at the same paths."""
    progress: Progress = no_progress
    note: Note = warnings.warn
    """Called with a sentence about anything that is left out, assumed or falls short."""

    def refuse(self, what: str, *settings: str) -> None:
        """Raise SylkError if any of the fields named in `settings` is not at its default.

        `what` is a clause that says why they cannot apply, such as "a.wav is no table".
        """
        given = [name for name in settings if getattr(self, name) != getattr(DEFAULTS, name)]
        if given:
            raise SylkError(f"{what}, so it has no {_CHOSEN_BY[given[0]]} to choose")


DEFAULTS = DataOptions()
