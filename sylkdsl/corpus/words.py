"""Parsing labelled words into syllables.

A *label* is a symbol as the data writes it. A *sound* is the phone that it stands for, with any
marks such as stress. One label may give two sounds, so positions here count sounds, from 0.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sylkdsl.spec.alphabet import Alphabet, Reading
from sylkdsl.spec.spec import RuntimeSpec
from sylkdsl.spec.syllabifier import Failure, Parts, Syllabifier
lazy from sylkdsl.compiler.loader import load

UNKNOWN_LABEL = "unknown label"
"""The reason in `Parse.failure` when the alphabet cannot read a label."""


class Piece(NamedTuple):
    """A syllable, a pause, or a run of sounds that does not parse."""

    start: int
    end: int
    """It covers the word's sounds from `start` up to, but not including, `end`."""
    parts: Parts | None
    """For a syllable, the member of each plane. None for any other piece."""
    is_pause: bool


class Parse(NamedTuple):
    """How one word divides into pieces: syllables, pauses, and runs that do not parse."""

    labels: Sequence[str]
    reading: Reading
    """The sounds that the labels stand for."""
    ends: list[int]
    """Where each piece ends among the sounds. A piece is a syllable unless it is in `others`."""
    others: dict[int, Failure | None]
    """For the end of each piece that is no syllable: why it does not parse, or None for a pause."""
    failure: tuple[str, str] | None
    """The first fault, as its reason and the labels at fault. None if the whole word parses."""

    @property
    def is_word(self) -> bool:
        """Whether it holds anything but pauses."""
        return len(self.ends) > len(self.others) or self.failure is not None


class WordParser:
    """Divides words that are written in one alphabet. A pause inside a word ends a syllable."""

    def __init__(
        self, spec: RuntimeSpec | str | Path, alphabet: Alphabet | str | None = None
    ) -> None:
        spec = spec if isinstance(spec, RuntimeSpec) else load(spec)
        alphabet = alphabet if isinstance(alphabet, Alphabet) else spec.alphabet(alphabet)
        self._alphabet = alphabet
        self._pauses = spec.inventory.pauses
        self._syllabifier = Syllabifier(spec.network, alphabet.defaults)

    def parse(self, labels: Sequence[str]) -> Parse:
        """Divide one word. A word that does not parse raises nothing: see `Parse.failure`."""
        reading = self._alphabet.read(labels)
        sounds, _, unknown = reading
        if unknown:
            return Parse(labels, reading, [], {}, (UNKNOWN_LABEL, labels[unknown[0]]))
        ends = self._syllabifier.divide(sounds)
        if ends is None:
            return self._parse_between_pauses(labels, reading)
        return Parse(labels, reading, ends, {}, None)

    def _parse_between_pauses(self, labels: Sequence[str], reading: Reading) -> Parse:
        """Divide each run of sounds between two pauses as if it were a word."""
        sounds = reading.sounds
        ends: list[int] = []
        others: dict[int, Failure | None] = {}
        first_fault = None
        pauses = [at for at, sound in enumerate(sounds) if sound.phone in self._pauses]
        for pause, end in pairwise([-1, *pauses, len(sounds)]):
            start = pause + 1
            if pause >= 0:
                others[start] = None
                ends.append(start)
            run = sounds[start:end]
            syllable_ends = self._syllabifier.divide(run)
            if syllable_ends is not None:
                ends += [start + at for at in syllable_ends]
                continue
            failure = self._syllabifier.failure(run)
            others[end] = failure
            ends.append(end)
            if first_fault is None:
                cluster = self._written(labels, reading, start + failure.start, start + failure.end)
                first_fault = (failure.reason, cluster)
        return Parse(labels, reading, ends, others, first_fault)

    def parts(self, parse: Parse, start: int, end: int) -> Parts:
        """The member of each plane in the syllable whose sounds run from `start` up to `end`."""
        return self._syllabifier.parts(parse.reading.sounds[start:end])

    def pieces(self, parse: Parse) -> Iterator[Piece]:
        """The pieces in order. They cover every sound, but an unknown label leaves none at all."""
        for start, end in pairwise([0, *parse.ends]):
            if end in parse.others:
                yield Piece(start, end, None, is_pause=parse.others[end] is None)
            else:
                yield Piece(start, end, self.parts(parse, start, end), is_pause=False)

    def marked(self, parse: Parse, mark: str = ".") -> str:
        """The word's labels with `mark` between its pieces, as in `EH1 K . S T R AH0`."""
        if parse.reading.extents is None:
            labels = list(parse.labels)
            for end in reversed(parse.ends[:-1]):
                labels.insert(end, mark)
            return " ".join(labels)
        pieces = [self.written(parse, start, end) for start, end in pairwise([0, *parse.ends])]
        return f" {mark} ".join(pieces) or " ".join(parse.labels)

    def written(self, parse: Parse, start: int, end: int) -> str:
        """The labels of the sounds from `start` up to `end`, with spaces between them.

        If either edge falls inside a label, such as TIMIT's `el`, the sounds are spelled one by
        one in the alphabet instead.
        """
        return self._written(parse.labels, parse.reading, start, end)

    def _written(self, labels: Sequence[str], reading: Reading, start: int, end: int) -> str:
        extents = reading.extents
        if extents is None:
            return " ".join(labels[start:end])
        if _splits_a_label(extents, start) or _splits_a_label(extents, end):
            sounds = reading.sounds[start:end]
            return " ".join(self._alphabet.spell(sound.phone, sound.marks) for sound in sounds)
        first_label = extents[start - 1][1] if start else 0
        end_label = extents[end - 1][1] if end < len(extents) else len(labels)
        return " ".join(labels[first_label:end_label])


def _splits_a_label(extents: list[tuple[int, int]], boundary: int) -> bool:
    """Whether the sounds on both sides of a boundary come from one label."""
    return 0 < boundary < len(extents) and extents[boundary - 1][0] == extents[boundary][0]
