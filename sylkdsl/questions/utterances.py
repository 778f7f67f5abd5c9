"""An aligned utterance as words and pauses, with the time of each sound."""

from collections.abc import Sequence

from sylkdsl.corpus.syllabify import Coverage, sound_times
from sylkdsl.corpus.tiers import Stretch
from sylkdsl.corpus.transcripts import LabelledWord
from sylkdsl.corpus.words import Parse
from sylkdsl.questions.contexts import ContextMaker

_SHORTEST_PAUSE = 0.005


def timed_words(
    maker: ContextMaker,
    words: Sequence[tuple[LabelledWord, Stretch]],
    seconds: float,
    coverage: Coverage,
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
