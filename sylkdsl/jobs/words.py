"""Parsing labelled words into syllables."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sylkdsl.model.alphabet import Alphabet, Reading, Sound
from sylkdsl.model.spec import Spec
from sylkdsl.model.syllabifier import Failure, Syllabifier, Syllable


class Parse(NamedTuple):
    labels: Sequence[str]
    reading: Reading
    pieces: list[Syllable | Failure | None]
    """In order: syllables, runs of sounds that do not parse, and None for each pause."""
    ends: list[int]
    """Where each piece ends among the sounds."""
    failure: tuple[str, str] | None
    """The first fault: its reason, and the labels at fault."""


class WordParser:
    """Divides words that are written in one alphabet. A pause inside a word ends a syllable."""

    def __init__(self, spec: Spec, alphabet: Alphabet) -> None:
        self._alphabet = alphabet
        self._pauses = spec.inventory.pauses
        self._syllabifier = Syllabifier(spec.network, alphabet.defaults)

    def parse(self, labels: Sequence[str]) -> Parse:
        reading = self._alphabet.read(labels)
        if reading.unknown:
            return Parse(labels, reading, [], [], ("unknown label", labels[reading.unknown[0]]))
        sounds = reading.sounds
        pieces: list[Syllable | Failure | None] = []
        ends: list[int] = []
        fault = None
        pauses = [at for at, sound in enumerate(sounds) if sound.phone in self._pauses]
        for pause, end in pairwise([-1, *pauses, len(sounds)]):
            at = pause + 1
            if pause >= 0:
                pieces.append(None)
                ends.append(at)
            syllables = self._syllabifier.syllabify(sounds[at:end])
            if syllables is None:
                failure = self._syllabifier.failure(sounds[at:end])
                pieces.append(failure)
                ends.append(end)
                cluster = self._written(labels, reading, at + failure.start, at + failure.end)
                fault = fault or (failure.reason, cluster)
            for syllable in syllables or ():
                pieces.append(syllable)
                ends.append(at := at + syllable.length)
        return Parse(labels, reading, pieces, ends, fault)

    def syllables(self, parse: Parse) -> list[str]:
        """Each piece of a word, in the word's own labels."""
        return [self.written(parse, start, end) for start, end in pairwise([0, *parse.ends])]

    def written(self, parse: Parse, start: int, end: int) -> str:
        return self._written(parse.labels, parse.reading, start, end)

    def _written(self, labels: Sequence[str], reading: Reading, start: int, end: int) -> str:
        extents = reading.extents
        if extents is None:
            return " ".join(labels[start:end])
        if any(
            0 < cut < len(extents) and extents[cut - 1][0] == extents[cut][0]
            for cut in (start, end)
        ):
            # One label, such as TIMIT's `el`, stands on both sides of the cut.
            return " ".join(map(self._spelled, reading.sounds[start:end]))
        first = extents[start - 1][1] if start else 0
        return " ".join(labels[first : extents[end - 1][1] if end < len(extents) else len(labels)])

    def _spelled(self, sound: Sound) -> str:
        return self._alphabet.spell(*sound)
