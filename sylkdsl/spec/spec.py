"""Everything that one spec says."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from attrs import field, frozen

from sylkdsl.spec.alphabet import OWN_ALPHABET, Alphabet
from sylkdsl.spec.inventory import Inventory, String
from sylkdsl.spec.network import Network
from sylkdsl.spec.processes import Encoder, Measurement
from sylkdsl.spec.questions import Label, QuestionSet
from sylkdsl.support.display import Displayed
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import suggestion


class SpecText(NamedTuple):
    name: str
    text: str
    imports: Mapping[str, int]
    """Which of the spec's files each import means."""


@frozen
class RuntimeSpec:
    """The part of a spec that reading labels and classifying need. A model stores this as data."""

    inventory: Inventory
    alphabets: Mapping[str, Alphabet]
    network: Network
    processes: Mapping[str, tuple[Measurement, ...]]

    def alphabet(self, name: str | None = None) -> Alphabet:
        """An alphabet by name; without one, the spelling of the `phone` declarations."""
        name = name or OWN_ALPHABET
        if name not in self.alphabets:
            raise SylkError(f"there is no alphabet `{name}`. {suggestion(name, self.alphabets)}")
        return self.alphabets[name]

    def measurements(self, process: str) -> dict[str, Measurement]:
        """A process's measurements in order, each under a key of its own, such as `voice/0`."""
        return {f"{process}/{at}": each for at, each in enumerate(self.processes[process])}

    @cached_property
    def encoder_names(self) -> list[str]:
        """Of all the encoders that tests use."""
        used = self.used_processes.values()
        return sorted({m.encoder.name for process in used for m in process if m.encoder})

    @cached_property
    def used_processes(self) -> Mapping[str, tuple[Measurement, ...]]:
        used = {name for test in self.network.tests.values() for name in test.processes}
        return {name: each for name, each in self.processes.items() if name in used}

    @cached_property
    def encoder(self) -> Encoder | None:
        """The one that the first pass listens to: of those in use, the deepest."""
        found = {m.encoder for each in self.used_processes.values() for m in each if m.encoder}
        return max(sorted(found), key=lambda each: each.layer, default=None)


@frozen
class Spec(RuntimeSpec, Displayed):
    classes: Mapping[str, frozenset[String]]
    bearers: Mapping[str, str]
    """For each plane of a prosody, the plane or unit that its mark is written on."""
    labels: Mapping[str, Label]
    question_sets: Mapping[str, QuestionSet]
    groups: tuple[frozenset[str], ...]
    """Phones that share the root of a decision tree."""
    texts: tuple[SpecText, ...] = field(default=(), eq=False, repr=False)
    """The files that it was compiled from, the main one first."""

    def label(self, name: str | None = None) -> Label:
        """A label by its own name or its questions'; without one, the only one that has
        questions, or the triphone."""
        labels = {n: each.label for n, each in self.question_sets.items()} | dict(self.labels)
        asked = [each.label.name for each in self.question_sets.values()]
        name = name or (asked[0] if len({*asked}) == 1 else "triphone")
        if name not in labels:
            raise SylkError(f"there is no label `{name}`. {suggestion(name, labels)}".strip())
        return labels[name]

    @cached_property
    def prosodies_of(self) -> Mapping[str, frozenset[str]]:
        """The prosodies whose marks each phone can be written with."""
        found: dict[str, frozenset[str]] = {}
        for name, bearer in self.bearers.items():
            for plane in self.marked_planes(bearer):
                for phone in {
                    member[-1] for member in self.network.planes[plane].members if member
                }:
                    prosody = self.network.planes[name].prosody
                    found[phone] = found.get(phone, frozenset()) | {str(prosody)}
        return found

    def marked_planes(self, bearer: str) -> list[str]:
        """Where a mark is written: on the bearer's planes that are never empty, if it has any."""
        planes = [self.network.planes[name] for name in self.network.planes_in[bearer]]
        spoken = [plane for plane in planes if not plane.prosody]
        return [plane.name for plane in [p for p in spoken if () not in p.members] or spoken]
