"""Filling a label's fields for each phone of an utterance."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

from sylkdsl.jobs.words import Parse, WordParser
from sylkdsl.model.questions import Field, Label
from sylkdsl.model.syllabifier import Parts
from sylkdsl.questions.symbols import Symbols

UNDEFINED = "x"
"""As in HTS: a pause's place in its syllable, or whatever the labels cannot tell."""


class _Phone(NamedTuple):
    label: str
    within: dict[str, Hashable]
    """Which word, syllable, constituent and so on it is in. A pause is in none."""
    part: str
    syllables: int
    """How many end before it."""


class ContextMaker:
    def __init__(self, label: Label, symbols: Symbols, edge: str) -> None:
        """`edge` is the neighbour beyond the utterance."""
        self._label = label
        self.symbols = symbols
        self._edge = edge
        self._spec = spec = symbols.spec
        self.parser = WordParser(spec, symbols.alphabet)
        silences = [symbols.alphabet.spell(each) for each in spec.inventory.silences[:1]]
        self.pause = self.parser.parse(silences) if silences else None
        self._bearers = {
            plane: spec.marked_planes(bearer) for plane, bearer in spec.bearers.items()
        }

    def contexts(self, words: Sequence[Parse]) -> list[tuple[str, ...]]:
        """For each sound of the words and pauses, the value of each field."""
        phones: list[_Phone] = []
        syllables: list[Parts] = []
        phrase = 0
        for number, word in enumerate(words):
            for start, end in pairwise([0, *word.ends]):
                around: dict[str, Hashable] = {"utterance": 0, "phrase": phrase, "word": number}
                if end not in word.others:
                    syllables.append(self.parser.parts(word, start, end))
                    phones += self._in_syllable(syllables[-1], around, len(syllables) - 1)
                    continue
                if word.others[end] is None:
                    phrase, around = phrase + 1, {}
                for sound in word.reading.sounds[start:end]:
                    label = self.symbols.label(sound.phone, sound.marks)
                    phones.append(_Phone(label, dict(around), UNDEFINED, len(syllables)))
        for number, phone in enumerate(phones):
            phone.within.update({"phone": number} if phone.within else {})
        columns = [self._column(field, phones, syllables) for field in self._label.fields]
        return list(zip(*columns, strict=True))

    def _in_syllable(self, parts: Parts, around: dict[str, Hashable], number: int) -> list[_Phone]:
        network, phones = self._spec.network, []
        for plane in network.spoken:
            sites = dict.fromkeys([plane, *(unit.name for unit in network.around(plane))], number)
            marks = [
                (str(network.planes[prosody].prosody), parts[prosody][0])
                for prosody, bearers in self._bearers.items()
                if plane in bearers and parts.get(prosody)
            ]
            for at, phone in enumerate(parts[plane], 1):
                label = self.symbols.label(phone, marks if at == len(parts[plane]) else ())
                phones.append(_Phone(label, around | sites, plane, number))
        return phones

    def _column(self, field: Field, phones: list[_Phone], syllables: list[Parts]) -> list[str]:
        if field.source in ("phone", "part"):
            values = [p.label if field.kind == "phone" else p.part for p in phones]
            beyond = self._edge if field.kind == "phone" else UNDEFINED
            places = range(field.offset, field.offset + len(phones))
            return [values[at] if 0 <= at < len(values) else beyond for at in places]
        if field.kind == "member":
            members = {
                number: self.symbols.value(field, " ".join(parts[field.source]))
                for number, parts in enumerate(syllables)
                if field.source in parts
            }
            return [members.get(_syllable_at(phone, field.offset), UNDEFINED) for phone in phones]
        if field.source not in ("position", "count"):
            return [UNDEFINED] * len(phones)
        inner, outer, *end = field.arguments
        pairs = [(phone.within.get(inner), phone.within.get(outer)) for phone in phones]
        sizes, ranks = Counter[Hashable](), {}
        for pair in dict.fromkeys(pair for pair in pairs if None not in pair):
            sizes[pair[1]] += 1
            ranks[pair] = sizes[pair[1]]
        if field.source == "count":
            # A pause is in the utterance, though it is not counted there.
            homes = [0 if outer == "utterance" else home for _, home in pairs]
            return [UNDEFINED if home is None else str(sizes[home]) for home in homes]
        if end == ["end"]:
            ranks = {pair: sizes[pair[1]] + 1 - rank for pair, rank in ranks.items()}
        return [str(ranks.get(pair, UNDEFINED)) for pair in pairs]


def _syllable_at(phone: _Phone, offset: int) -> int:
    """A sound that is in no syllable stands between two."""
    if phone.part != UNDEFINED or offset < 0:
        return phone.syllables + offset
    return phone.syllables + offset - 1 if offset else -1
