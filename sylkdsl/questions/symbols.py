"""The labels that an export uses for each phone."""

from collections.abc import Callable, Container, Iterable
from functools import cached_property

from sylkdsl.spec.alphabet import Alphabet, Mark
from sylkdsl.spec.questions import Condition, Field, Question
from sylkdsl.spec.spec import Spec


def escape_character(character: str) -> str:
    """The character as `U` and its code point in hexadecimal, which every tool can read."""
    return f"U{ord(character):02X}"


def escape(label: str, forbidden: Container[str]) -> str:
    """The label with each forbidden character escaped.

    >>> escape("ax-h", "-+")
    'axU2Dh'
    """
    return "".join(
        escape_character(character) if character in forbidden else character for character in label
    )


class Renaming:
    """Gives new names to the labels that a tool would misread.

    `rewrite` gives a label as the tool can read it, or unchanged. `labels` are the names in use,
    which a new name should not collide with.
    """

    def __init__(self, rewrite: Callable[[str], str], labels: Iterable[str]) -> None:
        self._rewrite = rewrite
        self._taken = set(labels)
        self.renamed: dict[str, str] = {}
        """The new name of each label that `safe` has changed."""

    def safe(self, label: str) -> str:
        """The label as the tool can read it. A new name that is taken is lengthened with `U`."""
        if label not in self.renamed:
            new = self._rewrite(label)
            if new == label:
                return label
            while new in self._taken and self._rewrite(new) == new:
                new += "U"
            self._taken.add(new)
            self.renamed[label] = new
        return self.renamed[label]


class Symbols(Renaming):
    """Every sound's labels in an alphabet, with and without marks (`AH`, `AH0`, `AH1`).

    A sound is a phone or a pause, by its name in the spec. Every label given back is `safe`.
    """

    def __init__(self, spec: Spec, alphabet: Alphabet, rewrite: Callable[[str], str]) -> None:
        self.spec = spec
        self.alphabet = alphabet
        forms_of = {
            sound: alphabet.marked_forms(sound, spec.prosodies_of.get(sound, ()))
            for sound in spec.inventory.sounds
        }
        super().__init__(rewrite, (label for forms in forms_of.values() for label in forms))
        self._forms = {
            sound: {self.safe(label): marks for label, marks in forms.items()}
            for sound, forms in forms_of.items()
        }

    def label(self, sound: str, marks: Iterable[Mark] = ()) -> str:
        """The sound's usual label. Marks that it is never written with are left off."""
        label = self.safe(self.alphabet.spell(sound, marks))
        return label if label in self._forms[sound] else next(iter(self._forms[sound]))

    def of(self, sounds: Iterable[str], mark: Mark | None = None) -> list[str]:
        """The labels of some sounds, or just those with a mark, in the order of `everything`."""
        labels = [
            label
            for sound in sounds
            for label, marks in self._forms[sound].items()
            if mark is None or mark in marks
        ]
        return sorted(labels, key=self._order.__getitem__)

    def in_use(self, sounds: Iterable[str]) -> list[str]:
        """The labels that a lexicon would hold: bare ones only where there are no marks."""
        labels: list[str] = []
        for sound in sounds:
            marked = [label for label, marks in self._forms[sound].items() if marks]
            labels += marked or self._forms[sound]
        return labels

    @cached_property
    def all_labels(self) -> list[str]:
        """All the labels: pauses first, as Kaldi's recipes have them, then the phones by label."""
        inventory = self.spec.inventory
        pauses = inventory.pauses
        phones = [sound for sound in self._forms if sound not in pauses]
        phones.sort(key=lambda phone: list(self._forms[phone]))
        ordered = [*inventory.silences, *inventory.noises, *phones]
        return [label for sound in ordered for label in self._forms[sound]]

    @cached_property
    def _order(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.all_labels)}

    def roots(self) -> list[list[str]]:
        """The labels that share each tree: a declared group's, or else one sound's."""
        grouped = frozenset().union(*self.spec.groups)
        alone = [[sound] for sound in self._forms if sound not in grouped]
        roots = [self.of(sounds) for sounds in [*self.spec.groups, *alone]]
        return sorted(roots, key=lambda labels: self._order[labels[0]])

    def values(self, field: Field, condition: Condition) -> list[str]:
        """What a label holds in a field where a condition is true, in a fixed order."""
        if field.kind == "phone":
            return self.of(condition.values, condition.mark)
        if field.kind == "number":
            return sorted(condition.values, key=lambda number: (len(number), number))
        # Which of two colliding values is renamed first must not depend on the hash seed.
        in_order = sorted(condition.values)
        return sorted(self.value(field, value) for value in in_order)

    def value(self, field: Field, value: str) -> str:
        """A value as a label holds it. A member's phones are joined by dots, or it is `empty`."""
        if field.kind != "member":
            return value
        if not self.spec.network.planes[field.source].prosody:
            value = ".".join(map(self.alphabet.spell, value.split()))
        return value if value.isdecimal() else self.safe(value or "empty")

    def topic(self, field: Field, question: Question) -> str:
        """What a question is named after: its class or feature, or the label that it asks about."""
        if not question.spelled:
            return question.topic
        label = self.values(field, question.conditions[0])[0]
        # The phone V must not take the name of the class V.
        return f"is_{label}" if label in self.spec.classes else label
