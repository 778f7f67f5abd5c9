"""An aligned utterance as words and pauses, with the time of each sound."""

from collections.abc import Sequence

from sylkdsl.corpus.syllabify import Coverage, sound_times
from sylkdsl.corpus.tiers import Stretch
from sylkdsl.corpus.transcripts import LabelledWord
from sylkdsl.corpus.words import Parse
from sylkdsl.questions.contexts import ContextMaker

_MIN_PAUSE_SECONDS = 0.005
"""A gap between words that is no longer than this is no pause. A judgement, not measured."""


def timed_words(
    maker: ContextMaker,
    words: Sequence[tuple[LabelledWord, Stretch]],
    seconds: float,
    coverage: Coverage,
) -> tuple[list[Parse], list[tuple[float, float]]]:
    """Parse an utterance that lasts `seconds`, and count its words in `coverage`.

    Gives the parse of each word and pause, and the start and end of each of their sounds, in
    seconds. A stretch without a label becomes the spec's first silence, if it has one.
    """
    parses: list[Parse] = []
    times: list[tuple[float, float]] = []

    def pause_until(time: float) -> None:
        reached = times[-1][1] if times else 0.0
        if maker.pause and time - reached > _MIN_PAUSE_SECONDS:
            parses.append(maker.pause)
            times.append((reached, time))

    for word, stretch in words:
        pause_until(stretch.intervals[0].start)
        parse = maker.parser.parse(word.labels)
        coverage.count(word, parse)
        parses.append(parse)
        times += sound_times(parse, stretch)
    pause_until(seconds)
    return parses, times
