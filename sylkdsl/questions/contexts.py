"""Filling a label's fields for each phone of an utterance.

A *span* is anything that holds phones: the utterance, a phrase, a word, a syllable, a constituent
or the phone itself. Most fields count one kind of span within another, or look at a neighbour.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from sylkdsl.corpus.words import Parse, WordParser
from sylkdsl.questions.symbols import Symbols
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.questions import Field, Label
from sylkdsl.spec.syllabifier import Parts

_ABSENT = object()
"""A neighbour beyond the utterance. None is a value that has no meaning, or cannot be found."""
_SYLLABLE = " syllable"
"""The span of the top unit, whatever the spec calls it. No name in a spec holds a space."""


class _LocatedPhone(NamedTuple):
    label: str
    spans: dict[str, int]
    """The number of each span that it is in. A pause is in the utterance only."""
    constituent: str | None = None


class ContextMaker:
    """Makes the full contexts of one label, spelled in `symbols`.

    Words are read in `alphabet`. A neighbouring phone beyond the utterance is `edge`, or without
    one, the field's own mark for a missing value.
    """

    def __init__(
        self, label: Label, symbols: Symbols, alphabet: Alphabet, edge: str | None = None
    ) -> None:
        spec = symbols.spec
        self._label = label
        self._network = spec.network
        self._edge = edge
        self.symbols = symbols
        self.parser = WordParser(spec, alphabet)
        self.pause: Parse | None = None
        """The parse of the spec's first silence, if it has one."""
        if spec.inventory.silences:
            self.pause = self.parser.parse([alphabet.spell(spec.inventory.silences[0])])
        self._marked_planes = {
            prosody: spec.marked_planes(bearer) for prosody, bearer in spec.bearers.items()
        }

    def contexts(self, words: Sequence[Parse]) -> list[tuple[str, ...]]:
        """For each sound of an utterance's words and pauses, the value of each field."""
        phones, syllables = self._locate(words)
        columns = [self._column(field, phones, syllables) for field in self._label.fields]
        return list(zip(*columns, strict=True))

    def _locate(self, words: Sequence[Parse]) -> tuple[list[_LocatedPhone], list[Parts]]:
        """The utterance's sounds and its syllables. Each pause ends a phrase."""
        phones: list[_LocatedPhone] = []
        syllables: list[Parts] = []
        phrase = 0
        for word_number, word in enumerate(words):
            for piece in self.parser.pieces(word):
                if piece.is_pause:
                    phrase += 1
                    spans = {"utterance": 0}
                else:
                    spans = {"utterance": 0, "phrase": phrase, "word": word_number}
                if piece.parts is not None:
                    phones += self._syllable_phones(piece.parts, spans, len(syllables))
                    syllables.append(piece.parts)
                    continue
                for sound in word.reading.sounds[piece.start : piece.end]:
                    label = self.symbols.label(sound.phone, sound.marks)
                    phones.append(_LocatedPhone(label, dict(spans)))
        for number, phone in enumerate(phones):
            if "word" in phone.spans:
                phone.spans["phone"] = number
        return phones, syllables

    def _syllable_phones(
        self, parts: Parts, outer_spans: dict[str, int], syllable: int
    ) -> list[_LocatedPhone]:
        """The last phone of a constituent takes the marks, such as stress, that it bears."""
        network = self._network
        phones = []
        for plane in network.spoken:
            units = [unit.name for unit in network.around(plane)]
            inner_spans = dict.fromkeys([_SYLLABLE, plane, *units], syllable)
            marks = [
                (str(network.planes[prosody].prosody), parts[prosody][0])
                for prosody, marked_planes in self._marked_planes.items()
                if plane in marked_planes and parts.get(prosody)
            ]
            for position, phone in enumerate(parts[plane], 1):
                is_last = position == len(parts[plane])
                label = self.symbols.label(phone, marks if is_last else ())
                phones.append(_LocatedPhone(label, outer_spans | inner_spans, plane))
        return phones

    def _column(
        self, field: Field, phones: list[_LocatedPhone], syllables: list[Parts]
    ) -> list[str]:
        """One field's text for each phone."""
        values: Sequence[object]
        if field.source in ("phone", "part"):
            values = self._of_neighbouring_phone(field, phones)
        elif field.kind == "member":
            members = self._members(field, syllables)
            values = _of_neighbouring_span(phones, _SYLLABLE, field.offset, members)
        elif field.plane:
            numbers = _syllable_numbers(field, phones, syllables)
            values = _of_neighbouring_span(phones, _SYLLABLE, field.offset, numbers)
        elif field.source in ("position", "count"):
            values = _position_or_count(field, phones)
        else:
            values = [None] * len(phones)
        fillers = {None: field.undefined, _ABSENT: field.missing or field.undefined}
        return [fillers.get(value) or str(value) for value in values]

    def _of_neighbouring_phone(self, field: Field, phones: list[_LocatedPhone]) -> list[object]:
        values: list[object]
        if field.kind == "phone":
            values = [phone.label for phone in phones]
            beyond = self._edge or _ABSENT
        else:
            values = [phone.constituent for phone in phones]
            beyond = _ABSENT
        count = len(values)
        neighbours = range(field.offset, field.offset + count)
        return [values[index] if 0 <= index < count else beyond for index in neighbours]

    def _members(self, field: Field, syllables: list[Parts]) -> dict[int, str | None]:
        """Each syllable's member of the field's plane, as a label holds it."""
        texts = {}
        for number, parts in enumerate(syllables):
            member = parts.get(field.source)
            texts[number] = None if member is None else self.symbols.value(field, " ".join(member))
        return texts


def _of_neighbouring_span(
    phones: list[_LocatedPhone], span: str, offset: int, values: Mapping[int, object]
) -> list[object]:
    """For each phone, the value of the span that is `offset` spans away from its own.

    A phone outside every such span, like a pause, has no value at offset 0. The spans on its two
    sides are at -1 and 1.
    """
    numbers = list(dict.fromkeys(phone.spans[span] for phone in phones if span in phone.spans))
    indices = {number: index for index, number in enumerate(numbers)}
    found: list[object] = []
    latest = -1
    for phone in phones:
        if span in phone.spans:
            latest = indices[phone.spans[span]]
            target = latest + offset
        elif offset > 0:
            target = latest + offset
        elif offset < 0:
            target = latest + 1 + offset
        else:
            found.append(None)
            continue
        found.append(values.get(numbers[target], 0) if 0 <= target < len(numbers) else _ABSENT)
    return found


def _position_or_count(field: Field, phones: list[_LocatedPhone]) -> list[object]:
    """For each phone, its inner span's place in the outer one, from 1; or how many that holds."""
    inner, outer, *direction = field.arguments
    pairs = [(phone.spans.get(inner), phone.spans.get(outer)) for phone in phones]
    sizes = Counter[int]()
    positions = {}
    for inner_number, outer_number in dict.fromkeys(pairs):
        if inner_number is not None and outer_number is not None:
            sizes[outer_number] += 1
            positions[inner_number, outer_number] = sizes[outer_number]
    if field.source == "count":
        return _of_neighbouring_span(phones, outer, field.offset, sizes)
    values: dict[tuple[int | None, int | None], int] = {}
    for pair, position in positions.items():
        values[pair] = sizes[pair[1]] + 1 - position if direction == ["end"] else position
    return [values.get(pair) for pair in pairs]


def _syllable_numbers(
    field: Field, phones: list[_LocatedPhone], syllables: list[Parts]
) -> dict[int, int]:
    """Each syllable's value of a field about the syllables in a node, such as the stressed ones.

    For `is`, the value is 1 if the syllable is one of them. `before` and `after` count them on one
    side, within a span. `since` and `until` give the distance to the nearest there, or 0.
    """
    in_node = [parts.get(field.plane) in field.node for parts in syllables]
    if field.source == "is":
        return dict(enumerate(map(int, in_node)))
    span_of = {
        phone.spans[_SYLLABLE]: phone.spans.get(field.arguments[0])
        for phone in phones
        if phone.constituent
    }
    looks_ahead = field.source in ("after", "until")
    is_count = field.source in ("before", "after")
    numbers = {}
    for _, span_syllables in groupby(sorted(span_of, reverse=looks_ahead), span_of.get):
        count = 0
        nearest = None
        for syllable in span_syllables:
            distance = 0 if nearest is None else abs(syllable - nearest)
            numbers[syllable] = count if is_count else distance
            if in_node[syllable]:
                count += 1
                nearest = syllable
    return numbers
