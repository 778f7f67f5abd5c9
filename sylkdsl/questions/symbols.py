"""The labels that an export uses for each phone."""

from collections.abc import Callable, Iterable
from functools import cached_property

from sylkdsl.spec.alphabet import Alphabet, Mark
from sylkdsl.spec.questions import Condition, Field, Question
from sylkdsl.spec.spec import Spec


class Renaming:
    """A label that a tool would misread is renamed: each offending character becomes `U` and its
    code point, and `renamed` keeps the way back."""

    def __init__(self, rewrite: Callable[[str], str], labels: Iterable[str]) -> None:
        self._rewrite = rewrite
        self._taken = set(labels)
        self.renamed: dict[str, str] = {}

    def safe(self, label: str) -> str:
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
    """Every sound's labels in an alphabet, with and without marks (`AH`, `AH0`, `AH1`)."""

    def __init__(self, spec: Spec, alphabet: Alphabet, rewrite: Callable[[str], str]) -> None:
        self.spec = spec
        self.alphabet = alphabet
        forms = {
            sound: alphabet.marked_forms(sound, spec.prosodies_of.get(sound, ()))
            for sound in spec.inventory.sounds
        }
        super().__init__(rewrite, (label for each in forms.values() for label in each))
        self._forms = {
            sound: {self.safe(label): marks for label, marks in each.items()}
            for sound, each in forms.items()
        }

    def label(self, sound: str, marks: Iterable[Mark] = ()) -> str:
        """The usual one. Marks that this sound is never written with are left off."""
        label = self.safe(self.alphabet.spell(sound, marks))
        return label if label in self._forms[sound] else next(iter(self._forms[sound]))

    def of(self, sounds: Iterable[str], mark: Mark | None = None) -> list[str]:
        """The labels of some sounds, in the order of `everything`."""
        found = [
            label
            for sound in sounds
            for label, marks in self._forms[sound].items()
            if mark is None or mark in marks
        ]
        return sorted(found, key=self._order.__getitem__)

    def in_use(self, sounds: Iterable[str]) -> list[str]:
        """The labels that a lexicon would hold: bare ones only where there are no marks."""
        forms = [self._forms[sound] for sound in sounds]
        return [label for each in forms for label in [x for x in each if each[x]] or each]

    @cached_property
    def everything(self) -> list[str]:
        """Pauses first, as Kaldi's recipes have them, and then the phones by label."""
        pauses = self.spec.inventory.pauses
        phones = sorted(
            (s for s in self._forms if s not in pauses), key=lambda s: [*self._forms[s]]
        )
        ordered = [*self.spec.inventory.silences, *self.spec.inventory.noises, *phones]
        return [label for sound in ordered for label in self._forms[sound]]

    @cached_property
    def _order(self) -> dict[str, int]:
        return {label: at for at, label in enumerate(self.everything)}

    def roots(self) -> list[list[str]]:
        """The labels that share each tree: a declared group's, or else one sound's."""
        grouped = frozenset().union(*self.spec.groups)
        alone = [[sound] for sound in self._forms if sound not in grouped]
        return sorted(map(self.of, [*self.spec.groups, *alone]), key=lambda r: self._order[r[0]])

    def values(self, field: Field, condition: Condition) -> list[str]:
        """What a label holds in a field where a condition is true."""
        if field.kind == "phone":
            return self.of(condition.values, condition.mark)
        if field.kind == "number":
            return sorted(condition.values, key=lambda number: (len(number), number))
        return sorted(self.value(field, value) for value in condition.values)

    def value(self, field: Field, value: str) -> str:
        """A member's phones are joined by dots, and the empty member is `empty`."""
        if field.kind != "member":
            return value
        if not self.spec.network.planes[field.source].prosody:
            value = ".".join(map(self.alphabet.spell, value.split()))
        return value if value.isdecimal() else self.safe(value or "empty")

    def topic(self, field: Field, question: Question) -> str:
        if not question.spelled:
            return question.topic
        label = self.values(field, question.conditions[0])[0]
        return f"is_{label}" if label in self.spec.classes else label  # the phone V, the class V


def escaped(label: str, offends: Callable[[str], bool]) -> str:
    return "".join(f"U{ord(c):02X}" if offends(c) else c for c in label)
