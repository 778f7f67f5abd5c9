"""Parsing labelled words into syllables."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sylkdsl.spec.alphabet import Alphabet, Reading, Sound
from sylkdsl.spec.spec import RuntimeSpec
from sylkdsl.spec.syllabifier import Failure, Parts, Syllabifier
lazy from sylkdsl.compiler.loader import load

UNKNOWN_LABEL = "unknown label"


class Piece(NamedTuple):
    """A syllable, a pause, or a run of sounds that does not parse."""

    start: int
    end: int
    """Among the word's sounds."""
    parts: Parts | None
    """For a syllable, the member of each plane."""
    is_pause: bool


class Parse(NamedTuple):
    labels: Sequence[str]
    reading: Reading
    ends: list[int]
    """Where each piece ends among the sounds. A piece is a syllable unless it is in `others`."""
    others: dict[int, Failure | None]
    """By their ends: runs of sounds that do not parse, and None for each pause."""
    failure: tuple[str, str] | None
    """The first fault: its reason, and the labels at fault."""

    @property
    def is_word(self) -> bool:
        """Whether it is more than pauses."""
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
        reading = self._alphabet.read(labels)
        sounds, _, unknown = reading
        if unknown:
            return Parse(labels, reading, [], {}, (UNKNOWN_LABEL, labels[unknown[0]]))
        if (whole := self._syllabifier.divide(sounds)) is not None:
            return Parse(labels, reading, whole, {}, None)
        ends: list[int] = []
        others: dict[int, Failure | None] = {}
        fault = None
        pauses = [at for at, sound in enumerate(sounds) if sound.phone in self._pauses]
        for pause, end in pairwise([-1, *pauses, len(sounds)]):
            start = pause + 1
            if start:
                others[start] = None
                ends.append(start)
            inner = self._syllabifier.divide(sounds[start:end])
            ends += [end] if inner is None else [start + at for at in inner]
            if inner is None:
                others[end] = failure = self._syllabifier.failure(sounds[start:end])
                cluster = self._written(labels, reading, start + failure.start, start + failure.end)
                fault = fault or (failure.reason, cluster)
        return Parse(labels, reading, ends, others, fault)

    def parts(self, parse: Parse, start: int, end: int) -> Parts:
        """The member of each plane in one syllable."""
        return self._syllabifier.parts(parse.reading.sounds[start:end])

    def pieces(self, parse: Parse) -> Iterator[Piece]:
        """In order. They cover every sound, unless a label was unknown, and then there are none."""
        for start, end in pairwise([0, *parse.ends]):
            if end in parse.others:
                yield Piece(start, end, None, is_pause=parse.others[end] is None)
            else:
                yield Piece(start, end, self.parts(parse, start, end), is_pause=False)

    def marked(self, parse: Parse, mark: str = ".") -> str:
        """The word in its own labels, with a mark between its pieces."""
        if parse.reading.extents is None:
            labels = list(parse.labels)
            for end in parse.ends[-2::-1]:
                labels.insert(end, mark)
            return " ".join(labels)
        pieces = [self.written(parse, *piece) for piece in pairwise([0, *parse.ends])]
        return f" {mark} ".join(pieces) or " ".join(parse.labels)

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
        return self._alphabet.spell(sound.phone, sound.marks)
