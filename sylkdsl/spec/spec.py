"""Everything that one spec says, as one immutable value."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from attrs import field, frozen

from sylkdsl.spec.alphabet import OWN_ALPHABET, Alphabet
from sylkdsl.spec.immutable import frozen_copy
from sylkdsl.spec.inventory import Inventory, String
from sylkdsl.spec.network import Network
from sylkdsl.spec.processes import Encoder, Measurement
from sylkdsl.spec.questions import Label, QuestionSet
from sylkdsl.support.display import Displayed
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import suggestion


class SpecText(NamedTuple):
    """One source file of a spec, kept so that the spec can be compiled again without the file."""

    name: str
    text: str
    imports: Mapping[str, int]
    """For each import in the text, the position of its file among the spec's texts."""


def _frozen_texts(texts: Iterable[SpecText]) -> tuple[SpecText, ...]:
    return tuple(text._replace(imports=frozendict(text.imports)) for text in texts)


@frozen
class RuntimeSpec:
    """The part of a spec that reading labels and classifying need. A model stores this as data."""

    inventory: Inventory
    alphabets: frozendict[str, Alphabet] = field(converter=frozen_copy)
    network: Network
    processes: frozendict[str, tuple[Measurement, ...]] = field(converter=frozen_copy)

    def alphabet(self, name: str | None = None) -> Alphabet:
        """Return an alphabet by name, or without one, the spelling of the `phone` declarations.

        Raises SylkError if there is no such alphabet.
        """
        name = name or OWN_ALPHABET
        if name not in self.alphabets:
            raise SylkError(f"there is no alphabet `{name}`. {suggestion(name, self.alphabets)}")
        return self.alphabets[name]

    def measurements(self, process: str) -> dict[str, Measurement]:
        """Return a process's measurements in order, each under a unique key such as `voice/0`."""
        numbered = enumerate(self.processes[process])
        return {f"{process}/{number}": measurement for number, measurement in numbered}

    @cached_property
    def used_processes(self) -> frozendict[str, tuple[Measurement, ...]]:
        """The processes that some test uses."""
        used = {name for test in self.network.tests.values() for name in test.processes}
        return frozendict({name: calls for name, calls in self.processes.items() if name in used})

    @cached_property
    def encoder_names(self) -> tuple[str, ...]:
        """The sorted names of all the encoders that tests use."""
        return tuple(sorted({encoder.name for encoder in self._used_encoders()}))

    @cached_property
    def encoder(self) -> Encoder | None:
        """The encoder that feeds the first pass: of those in use, the one at the deepest layer."""
        by_name = sorted(self._used_encoders())
        return max(by_name, key=lambda encoder: encoder.layer, default=None)

    def _used_encoders(self) -> set[Encoder]:
        return {
            measurement.encoder
            for process in self.used_processes.values()
            for measurement in process
            if measurement.encoder
        }


@frozen
class Spec(RuntimeSpec, Displayed):
    """A compiled spec. Neither it nor anything in it can be changed; `attrs.evolve` makes a copy.

    Two specs are equal if they mean the same, however their texts are laid out.
    """

    classes: frozendict[str, frozenset[String]] = field(converter=frozen_copy)
    bearers: frozendict[str, str] = field(converter=frozen_copy)
    """For each plane of a prosody, the plane or unit that its mark is written on."""
    labels: frozendict[str, Label] = field(converter=frozen_copy)
    question_sets: frozendict[str, QuestionSet] = field(converter=frozen_copy)
    groups: tuple[frozenset[str], ...]
    """Phones that share the root of a decision tree."""
    texts: tuple[SpecText, ...] = field(default=(), converter=_frozen_texts, eq=False, repr=False)
    """The files that it was compiled from, the main one first."""

    def label(self, name: str | None = None) -> Label:
        """Return a label by its name, or by the name of a question set about it.

        Without a name, return the label that has questions if there is only one, and otherwise
        `triphone`. Raises SylkError if there is no such label.
        """
        by_set = {set_name: questions.label for set_name, questions in self.question_sets.items()}
        labels = {**by_set, **self.labels}
        if not name:
            with_questions = {label.name for label in by_set.values()}
            name = with_questions.pop() if len(with_questions) == 1 else "triphone"
        if name not in labels:
            raise SylkError(f"there is no label `{name}`. {suggestion(name, labels)}".strip())
        return labels[name]

    @cached_property
    def prosodies_of(self) -> frozendict[str, frozenset[str]]:
        """The prosodies whose marks each phone can be written with. Other phones have no entry."""
        planes = self.network.planes
        prosodies: dict[str, frozenset[str]] = {}
        for prosodic_plane, bearer in self.bearers.items():
            prosody = str(planes[prosodic_plane].prosody)
            for name in self.marked_planes(bearer):
                last_phones = {member[-1] for member in planes[name].members if member}
                for phone in last_phones:
                    prosodies[phone] = prosodies.get(phone, frozenset()) | {prosody}
        return frozendict(prosodies)

    def marked_planes(self, bearer: str) -> list[str]:
        """Return the planes on whose phones the mark of a plane or unit is written.

        These are its constituents that are never empty, or if it has none, all its constituents.
        """
        planes = [self.network.planes[name] for name in self.network.planes_in[bearer]]
        constituents = [plane for plane in planes if not plane.prosody]
        never_empty = [plane for plane in constituents if () not in plane.members]
        return [plane.name for plane in never_empty or constituents]
