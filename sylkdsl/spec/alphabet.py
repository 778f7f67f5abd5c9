"""Ways of spelling one inventory, and reading labels back into phones."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import ClassVar, NamedTuple

from attrs import frozen

from sylkdsl.spec.inventory import String
from sylkdsl.support.errors import SylkError

OWN_ALPHABET = "phones"
"""The alphabet in which every phone is spelled as it is declared."""

Labels = tuple[str, ...]
Mark = tuple[str, str]
"""A prosody and one of its values: `("stress", "primary")`."""


class Sound:
    """A phone or pause, and the marks that it was written with.

    There is one object for each, so that the syllabifier's millions of look-ups compare addresses.
    """

    __slots__ = ("marks", "phone")
    _made: ClassVar[dict[object, Sound]] = {}
    phone: str
    marks: tuple[Mark, ...]

    def __new__(cls, phone: str, marks: tuple[Mark, ...] = ()) -> Sound:
        sound = super().__new__(cls)
        sound.phone, sound.marks = phone, marks
        return cls._made.setdefault((phone, marks), sound)

    def __reduce__(self) -> tuple[object, ...]:
        return Sound, (self.phone, self.marks)

    def __repr__(self) -> str:
        return f"Sound({self.phone!r}, {self.marks})"


class Reading(NamedTuple):
    sounds: list[Sound]
    extents: list[tuple[int, int]] | None
    """The labels of each sound, as start and end, unless each sound is simply one label."""
    unknown: list[int]
    """Where the labels are that could not be read."""


@frozen
class Affix:
    """How a mark is written on a label. With neither side, it is what no mark means."""

    mark: Mark
    before: str
    after: str


@frozen
class Alphabet:
    name: str
    spellings: Mapping[String, tuple[Labels, ...]]
    """The ways to write each phone (or string of phones), the usual one first."""
    affixes: tuple[Affix, ...]
    aliases: frozenset[str]

    def spell(self, phone: str, marks: Iterable[Mark] = ()) -> str:
        """The one label that stands for a phone."""
        if phone not in self._usual:
            raise SylkError(f"the alphabet `{self.name}` has no single label for /{phone}/")
        return self._marked(self._usual[phone], marks)

    def spells(self, phone: str) -> bool:
        return phone in self._usual

    def marked_forms(self, phone: str, prosodies: Collection[str]) -> dict[str, tuple[Mark, ...]]:
        """Every single label of a phone that bears these prosodies, the usual bare one first."""
        choices = [
            marks
            for prosody in sorted(prosodies)
            if (marks := [mark for mark in self._usual_affix if mark[0] == prosody])
        ]
        # An alias is another way to type a phone. Only what an alphabet lists is a label too.
        listed = [form[0] for form in self.spellings.get((phone,), ()) if len(form) == 1]
        forms: dict[str, tuple[Mark, ...]] = {}
        for label in [self.spell(phone), *(each for each in listed if each not in self.aliases)]:
            forms[label] = ()
            forms |= {self._marked(label, marks): marks for marks in product(*choices)}
        return forms

    def _marked(self, label: str, marks: Iterable[Mark]) -> str:
        for affix in filter(None, map(self._usual_affix.get, marks)):
            label = affix.before + label + affix.after
        return label

    @cached_property
    def defaults(self) -> dict[str, str]:
        """The value of each prosody in a syllable that has no mark for it."""
        return dict(affix.mark for affix in self.affixes if not affix.before + affix.after)

    def knows(self, label: str) -> bool:
        return self._unmarked(label) is not None

    def is_sound(self, label: str) -> bool:
        """Whether it knows the label, and as more than a mark."""
        return bool((self._unmarked(label) or [""])[0])

    @cached_property
    def labels(self) -> frozenset[str]:
        return frozenset(label for form in self._meanings for label in form)

    def read(self, labels: Sequence[str]) -> Reading:
        """Labels to sounds, taking the longest spelling that fits at each point."""
        try:
            return Reading([*map(self._plain.__getitem__, labels)], None, [])
        except KeyError:
            return self._read_in_full(labels)

    def _read_in_full(self, labels: Sequence[str]) -> Reading:
        parsed = [self._unmarked(label) for label in labels]
        bare = [found[0] if found else None for found in parsed]
        extents: list[tuple[int, int]] = []
        reading = Reading([], extents, [])
        waiting: tuple[Mark, ...] = ()
        at = 0
        while at < len(labels):
            length = next(
                (n for n in self._lengths.get(bare[at], ()) if self._starts(bare, at, n)), 0
            )
            marks = tuple(m for found in parsed[at : at + (length or 1)] if found for m in found[1])
            if length:
                phones = self._meanings[tuple(map(str, bare[at : at + length]))]
                for phone in phones:
                    reading.sounds.append(Sound(phone, waiting + marks))
                    extents.append((at, at + length))
                    waiting = marks = ()
                if length == len(phones) == 1 and self._lengths[bare[at]] == [1]:
                    self._plain[labels[at]] = Sound(phones[0], (parsed[at] or ("", ()))[1])
            elif bare[at] != "":
                reading.unknown.append(at)
            elif reading.sounds and any(affix.after == labels[at] for affix in self.affixes):
                last = reading.sounds[-1]
                reading.sounds[-1] = Sound(last.phone, last.marks + marks)
                extents[-1] = extents[-1][0], at + 1
            else:
                waiting += marks
            at += length or 1
        return reading

    def _starts(self, bare: list[str | None], at: int, length: int) -> bool:
        return at + length <= len(bare) and tuple(bare[at : at + length]) in self._meanings

    def _unmarked(
        self, label: str, taken: tuple[str, ...] = ()
    ) -> tuple[str, tuple[Mark, ...]] | None:
        """A label without its marks, and the marks. A mark on its own leaves an empty label."""
        if label in self.labels or (taken and not label):
            return label, ()
        for affix in self._longest_first:
            if affix.mark[0] in taken:
                continue
            rest = label.removeprefix(affix.before).removesuffix(affix.after)
            if rest != label and (inner := self._unmarked(rest, (*taken, affix.mark[0]))):
                return inner[0], (*inner[1], affix.mark)
        return None

    @cached_property
    def _plain(self) -> dict[str, Sound]:
        """The labels met so far that mean one sound, whatever stands beside them."""
        return {}

    @cached_property
    def _meanings(self) -> dict[Labels, String]:
        return {form: phones for phones, forms in self.spellings.items() for form in forms}

    @cached_property
    def _lengths(self) -> dict[str | None, list[int]]:
        found = defaultdict(set)
        for form in self._meanings:
            found[form[0]].add(len(form))
        return {first: sorted(lengths, reverse=True) for first, lengths in found.items()}

    @cached_property
    def _usual(self) -> dict[str, str]:
        return {
            phones[0]: form[0]
            for phones, forms in self.spellings.items()
            for form in reversed(forms)
            if len(phones) == len(form) == 1
        }

    @cached_property
    def _usual_affix(self) -> dict[Mark, Affix]:
        usual: dict[Mark, Affix] = {}
        for affix in self.affixes:
            usual.setdefault(affix.mark, affix)
        return usual

    @cached_property
    def _longest_first(self) -> list[Affix]:
        return sorted(self.affixes, key=lambda affix: -len(affix.before + affix.after))
