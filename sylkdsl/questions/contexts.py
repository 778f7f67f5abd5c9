"""Filling a label's fields for each phone of an utterance."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from sylkdsl.corpus.words import Parse, WordParser
from sylkdsl.questions.symbols import Symbols
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.questions import Field, Label
from sylkdsl.spec.syllabifier import Parts

_ABSENT = object()
"""A neighbour beyond the utterance. None is a value that has no meaning, or cannot be told."""
_SYLLABLE = " syllable"
"""The span of the top unit, whatever the spec calls it."""


class _Phone(NamedTuple):
    label: str
    within: dict[str, int]
    """Which word, syllable, constituent and so on it is in. A pause is only in the utterance."""
    part: str | None = None


class ContextMaker:
    def __init__(
        self, label: Label, symbols: Symbols, alphabet: Alphabet, edge: str | None = None
    ) -> None:
        """Words are read in `alphabet`. Beyond the utterance is `edge`, or nothing."""
        self._label = label
        self.symbols = symbols
        self._edge = edge
        self._spec = spec = symbols.spec
        self.parser = WordParser(spec, alphabet)
        silences = [alphabet.spell(each) for each in spec.inventory.silences[:1]]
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
                around = {"utterance": 0, "phrase": phrase, "word": number}
                if end not in word.others:
                    syllables.append(self.parser.parts(word, start, end))
                    phones += self._in_syllable(syllables[-1], around, len(syllables) - 1)
                    continue
                if word.others[end] is None:
                    phrase, around = phrase + 1, {"utterance": 0}
                for sound in word.reading.sounds[start:end]:
                    label = self.symbols.label(sound.phone, sound.marks)
                    phones.append(_Phone(label, dict(around)))
        for number, phone in enumerate(phones):
            phone.within.update({"phone": number} if "word" in phone.within else {})
        columns = [self._column(field, phones, syllables) for field in self._label.fields]
        return list(zip(*columns, strict=True))

    def _in_syllable(self, parts: Parts, around: dict[str, int], number: int) -> list[_Phone]:
        network, phones = self._spec.network, []
        for plane in network.spoken:
            sites = dict.fromkeys(
                [_SYLLABLE, plane, *(unit.name for unit in network.around(plane))], number
            )
            marks = [
                (str(network.planes[prosody].prosody), parts[prosody][0])
                for prosody, bearers in self._bearers.items()
                if plane in bearers and parts.get(prosody)
            ]
            for at, phone in enumerate(parts[plane], 1):
                label = self.symbols.label(phone, marks if at == len(parts[plane]) else ())
                phones.append(_Phone(label, around | sites, plane))
        return phones

    def _column(self, field: Field, phones: list[_Phone], syllables: list[Parts]) -> list[str]:
        found: Sequence[object]
        if field.source in ("phone", "part"):
            own = {at: p.label if field.kind == "phone" else p.part for at, p in enumerate(phones)}
            beyond = self._edge if field.kind == "phone" else None
            found = [own.get(at + field.offset, beyond or _ABSENT) for at in own]
        elif field.kind == "member":
            members = [parts.get(field.source) for parts in syllables]
            texts = [None if m is None else self.symbols.value(field, " ".join(m)) for m in members]
            found = _nearby(phones, _SYLLABLE, field.offset, dict(enumerate(texts)))
        elif field.plane:
            counts = [parts.get(field.plane) in field.node for parts in syllables]
            numbers = (
                dict(enumerate(map(int, counts)))
                if field.source == "is"
                else _tallies(field, phones, counts)
            )
            found = _nearby(phones, _SYLLABLE, field.offset, numbers)
        elif field.source in ("position", "count"):
            found = _counted(field, phones)
        else:
            found = [None] * len(phones)
        gaps = {None: field.undefined, _ABSENT: field.missing or field.undefined}
        return [gaps.get(each) or str(each) for each in found]


def _nearby(
    phones: list[_Phone], span: str, offset: int, values: Mapping[Any, object]
) -> list[object]:
    """For each phone, the value of the span so far from its own. A pause stands between two."""
    order = list(dict.fromkeys(p.within[span] for p in phones if span in p.within))
    places, found, at = {each: n for n, each in enumerate(order)}, list[object](), -1
    for phone in phones:
        inside = span in phone.within
        at = places[phone.within[span]] if inside else at
        target = at + offset + (offset < 0 and not inside)
        if not inside and not offset:
            found.append(None)
        else:
            found.append(values.get(order[target], 0) if 0 <= target < len(order) else _ABSENT)
    return found


def _counted(field: Field, phones: list[_Phone]) -> list[object]:
    inner, outer, *end = field.arguments
    pairs = [(phone.within.get(inner), phone.within.get(outer)) for phone in phones]
    sizes, ranks = Counter[Hashable](), {}
    for pair in dict.fromkeys(pair for pair in pairs if None not in pair):
        sizes[pair[1]] += 1
        ranks[pair] = sizes[pair[1]]
    if field.source == "count":
        return _nearby(phones, outer, field.offset, sizes)
    if end == ["end"]:
        ranks = {pair: sizes[pair[1]] + 1 - rank for pair, rank in ranks.items()}
    return [ranks.get(pair) for pair in pairs]


def _tallies(field: Field, phones: list[_Phone], counts: list[bool]) -> dict[int, int]:
    """For each syllable: how many of its span count on one side, or how far the nearest is."""
    homes = {p.within[_SYLLABLE]: p.within.get(field.arguments[0]) for p in phones if p.part}
    order = sorted(homes, reverse=field.source in ("after", "until"))
    tallies = {}
    for _, run in groupby(order, homes.get):
        passed, last = 0, None
        for number in run:
            distance = 0 if last is None else abs(number - last)
            tallies[number] = passed if field.source in ("before", "after") else distance
            if counts[number]:
                passed, last = passed + 1, number
    return tallies
