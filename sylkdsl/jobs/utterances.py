"""An aligned utterance as words and pauses, with the time of each sound."""

from collections.abc import Sequence

from sylkdsl.formats.tiers import Stretch
from sylkdsl.jobs.contexts import ContextMaker
from sylkdsl.jobs.syllabify import Coverage, sound_times
from sylkdsl.jobs.transcripts import Word
from sylkdsl.jobs.words import Parse

_SHORTEST_PAUSE = 0.005


def timed_words(
    maker: ContextMaker, words: Sequence[tuple[Word, Stretch]], seconds: float, coverage: Coverage
) -> tuple[list[Parse], list[tuple[float, float]]]:
    """A stretch without a label is the spec's first silence, if it has one."""
    parses: list[Parse] = []
    times: list[tuple[float, float]] = []

    def pause_until(time: float) -> None:
        reached = times[-1][1] if times else 0.0
        if maker.pause and time - reached > _SHORTEST_PAUSE:
            parses.append(maker.pause)
            times.append((reached, time))

    for word, stretch in words:
        pause_until(stretch.intervals[0].start)
        parses.append(maker.parser.parse(word.labels))
        coverage.count(word, parses[-1])
        times += sound_times(parses[-1], stretch)
    pause_until(seconds)
    return parses, times
