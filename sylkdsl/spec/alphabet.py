"""Ways of spelling one inventory, and reading labels back into phones.

A *label* is one word of a transcription, such as ARPAbet's `AH1`. It spells a phone, and may
carry *marks*: here the affix `1` marks primary stress.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import ClassVar, NamedTuple

from attrs import field, frozen

from sylkdsl.spec.immutable import frozen_copy
from sylkdsl.spec.inventory import String
from sylkdsl.support.errors import SylkError

OWN_ALPHABET = "phones"
"""The alphabet in which every phone is spelled as it is declared."""

type LabelSequence = tuple[str, ...]
"""One way to write a phone or a string of phones. Most have a single label."""
type Mark = tuple[str, str]
"""A prosody and one of its values: `("stress", "primary")`."""
type _SplitLabel = tuple[str, tuple[Mark, ...]]
"""A label without its affixes, and the marks that they stand for."""


class Sound:
    """A phone or pause, and the marks that it was written with.

    Equal sounds are one object, so that the syllabifier's millions of look-ups compare addresses.
    """

    __slots__ = ("marks", "phone")
    _interned: ClassVar[dict[object, Sound]] = {}
    phone: str
    marks: tuple[Mark, ...]

    def __new__(cls, phone: str, marks: tuple[Mark, ...] = ()) -> Sound:
        """Return the one object for this phone with these marks."""
        sound = super().__new__(cls)
        sound.phone = phone
        sound.marks = marks
        return cls._interned.setdefault((phone, marks), sound)

    def __reduce__(self) -> tuple[object, ...]:
        return Sound, (self.phone, self.marks)

    def __repr__(self) -> str:
        return f"Sound({self.phone!r}, {self.marks})"


class Reading(NamedTuple):
    """The sounds that a sequence of labels spells."""

    sounds: list[Sound]
    extents: list[tuple[int, int]] | None
    """The start and end of each sound's labels. None means that each sound is one label."""
    unknown: list[int]
    """The positions of the labels that could not be read."""


@frozen
class Affix:
    """How a mark is written on a label. With both sides empty, it is the value of no mark."""

    mark: Mark
    before: str
    after: str


@frozen
class Alphabet:
    """One spelling of the phones, pauses and marks of an inventory."""

    name: str
    spellings: frozendict[String, tuple[LabelSequence, ...]] = field(converter=frozen_copy)
    """The ways to write each phone (or string of phones), the usual one first."""
    affixes: tuple[Affix, ...]
    aliases: frozenset[str]
    """The labels that come from `alias` lines. They are read, but never written."""

    # Writing

    def spell(self, phone: str, marks: Iterable[Mark] = ()) -> str:
        """Return a phone's usual label, with those of the marks that this alphabet can write.

        Raises SylkError if no single label stands for the phone.
        """
        if phone not in self._usual_labels:
            raise SylkError(f"the alphabet `{self.name}` has no single label for /{phone}/")
        return self._with_marks(self._usual_labels[phone], marks)

    def spells(self, phone: str) -> bool:
        """Whether a single label stands for the phone, so that `spell` will succeed."""
        return phone in self._usual_labels

    def marked_forms(self, phone: str, prosodies: Collection[str]) -> dict[str, tuple[Mark, ...]]:
        """Return every single label of a phone that bears these prosodies, with its marks.

        The usual label without marks comes first. Raises SylkError as `spell` does.
        """
        marks_by_prosody = []
        for prosody in sorted(prosodies):
            values = [mark for mark in self._usual_affixes if mark[0] == prosody]
            if values:
                marks_by_prosody.append(values)
        listed = [form[0] for form in self.spellings.get((phone,), ()) if len(form) == 1]
        bare_labels = [self.spell(phone)]
        bare_labels += [label for label in listed if label not in self.aliases]
        forms: dict[str, tuple[Mark, ...]] = {}
        for label in bare_labels:
            forms[label] = ()
            for marks in product(*marks_by_prosody):
                forms[self._with_marks(label, marks)] = marks
        return forms

    def _with_marks(self, label: str, marks: Iterable[Mark]) -> str:
        for mark in marks:
            if affix := self._usual_affixes.get(mark):
                label = affix.before + label + affix.after
        return label

    @cached_property
    def _usual_labels(self) -> frozendict[str, str]:
        """The first spelling of each phone that is a single label."""
        usual: dict[str, str] = {}
        for phones, forms in self.spellings.items():
            for form in forms:
                if len(phones) == len(form) == 1:
                    usual.setdefault(phones[0], form[0])
        return frozendict(usual)

    @cached_property
    def _usual_affixes(self) -> frozendict[Mark, Affix]:
        usual: dict[Mark, Affix] = {}
        for affix in self.affixes:
            usual.setdefault(affix.mark, affix)
        return frozendict(usual)

    # Reading

    @cached_property
    def defaults(self) -> frozendict[str, str]:
        """The value of each prosody in a syllable that has no mark for it."""
        return frozendict(affix.mark for affix in self.affixes if not affix.before + affix.after)

    @cached_property
    def labels(self) -> frozenset[str]:
        """Every label that occurs in a spelling, without marks."""
        return frozenset(label for form in self._meanings for label in form)

    def knows(self, label: str) -> bool:
        """Whether this is one of `labels`, with or without marks, or is a mark on its own."""
        return self._split_marks(label) is not None

    def is_sound(self, label: str) -> bool:
        """Whether this is one of `labels`, with or without marks."""
        split = self._split_marks(label)
        return split is not None and split[0] != ""

    def read(self, labels: Sequence[str]) -> Reading:
        """Turn labels into sounds, taking the longest spelling that fits at each point.

        A mark that stands alone goes to the sound before it if it is a suffix, and otherwise to
        the sound after it. Labels that cannot be read are listed in the result, and skipped.
        """
        try:
            return Reading([*map(self._sound_cache.__getitem__, labels)], None, [])
        except KeyError:
            return self._read_uncached(labels)

    def _read_uncached(self, labels: Sequence[str]) -> Reading:
        splits = [self._split_marks(label) for label in labels]
        bare = [split[0] if split else None for split in splits]
        label_marks = [split[1] if split else () for split in splits]
        sounds: list[Sound] = []
        extents: list[tuple[int, int]] = []
        unknown: list[int] = []
        pending_marks: tuple[Mark, ...] = ()
        start = 0
        while start < len(labels):
            form = self._longest_form(bare, start)
            end = start + (len(form) or 1)
            marks = sum(label_marks[start:end], ())
            if form:
                phones = self._meanings[form]
                if len(phones) == 1 and self._form_lengths[form[0]] == (1,):
                    self._sound_cache[labels[start]] = Sound(phones[0], marks)
                for phone in phones:
                    sounds.append(Sound(phone, pending_marks + marks))
                    extents.append((start, end))
                    pending_marks = marks = ()  # only the first phone takes them
            elif bare[start] != "":
                unknown.append(start)
            elif sounds and any(affix.after == labels[start] for affix in self.affixes):
                sounds[-1] = Sound(sounds[-1].phone, sounds[-1].marks + marks)
                extents[-1] = (extents[-1][0], end)
            else:
                pending_marks += marks
            start = end
        return Reading(sounds, extents, unknown)

    def _longest_form(self, bare: list[str | None], start: int) -> LabelSequence:
        """The longest spelling that starts here, or the empty tuple if none does."""
        for length in self._form_lengths.get(bare[start], ()):
            form = tuple(bare[start : start + length])
            if form in self._meanings:
                return tuple(map(str, form))
        return ()

    def _split_marks(self, label: str, prosodies: tuple[str, ...] = ()) -> _SplitLabel | None:
        """Take a label's affixes off, or return None if the label is unknown.

        A mark on its own leaves an empty label. `prosodies` have had their affix removed already.
        """
        if label in self.labels or (prosodies and not label):
            return label, ()
        for affix in self._affixes_longest_first:
            prosody = affix.mark[0]
            if prosody in prosodies:
                continue
            rest = label.removeprefix(affix.before).removesuffix(affix.after)
            if rest != label and (inner := self._split_marks(rest, (*prosodies, prosody))):
                bare, marks = inner
                return bare, (*marks, affix.mark)
        return None

    @cached_property
    def _sound_cache(self) -> dict[str, Sound]:
        """The labels met so far that mean one sound, whatever stands beside them.

        It only saves work: it is not compared or pickled, and it changes no sound that is read.
        """
        return {}

    @cached_property
    def _meanings(self) -> frozendict[LabelSequence, String]:
        return frozendict(
            {form: phones for phones, forms in self.spellings.items() for form in forms}
        )

    @cached_property
    def _form_lengths(self) -> frozendict[str | None, tuple[int, ...]]:
        """For each label, the lengths of the spellings that start with it, longest first."""
        lengths_by_label = defaultdict(set)
        for form in self._meanings:
            lengths_by_label[form[0]].add(len(form))
        return frozendict(
            (label, tuple(sorted(lengths, reverse=True)))
            for label, lengths in lengths_by_label.items()
        )

    @cached_property
    def _affixes_longest_first(self) -> tuple[Affix, ...]:
        return tuple(sorted(self.affixes, key=lambda affix: -len(affix.before + affix.after)))
