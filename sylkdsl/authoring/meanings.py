"""What each name in a spec stands for, in a form that can be compared with another spec's."""

from collections.abc import Callable, Collection, Mapping

from sylkdsl.spec.inventory import slashed
from sylkdsl.spec.network import Plane, Test
from sylkdsl.spec.spec import Spec
from sylkdsl.support import bits

type Meanings = Mapping[str, Collection[str]]
"""For each name of one kind, its members, values or settings, as a user reads them."""


def _phones(spec: Spec) -> Meanings:
    return {name: phone.features.values() for name, phone in spec.inventory.phones.items()}


def _pauses(spec: Spec) -> Meanings:
    silences = dict.fromkeys(spec.inventory.silences, ("silence",))
    noises = dict.fromkeys(spec.inventory.noises, ("noise",))
    return silences | noises


def _classes(spec: Spec) -> Meanings:
    return {name: list(map(slashed, members)) for name, members in spec.classes.items()}


def _constituents(spec: Spec) -> Meanings:
    return {name: list(map(slashed, plane.members)) for name, plane in spec.network.planes.items()}


def _units(spec: Spec) -> Meanings:
    return {name: [" ".join(unit.parts)] for name, unit in spec.network.units.items()}


def _nodes(spec: Spec) -> Meanings:
    meanings = {}
    for plane in spec.network.planes.values():
        members = list(map(slashed, plane.members))
        for node in plane.nodes:
            if node.members != plane.whole:
                indices = bits.indices(node.members)
                meanings[f"{plane.name}.{node.name}"] = [members[at] for at in indices]
    return meanings


def _priors(spec: Spec) -> Meanings:
    meanings: dict[str, list[str]] = {}
    for plane in spec.network.planes.values():
        for members, factor in plane.weights:
            weighted = [f"{slashed(member)} × {factor:.6g}" for member in plane.strings(members)]
            meanings.setdefault(plane.name, []).extend(weighted)
    return meanings


def _processes(spec: Spec) -> Meanings:
    return {name: list(map(str, measurements)) for name, measurements in spec.processes.items()}


def _tests(spec: Spec) -> Meanings:
    return {name: _settings(test) for name, test in spec.network.tests.items()}


def _settings(test: Test) -> list[str]:
    return [
        f"site: {test.site}",
        f"reliability: {test.reliability}",
        f"weight: {test.weight}",
        f"cost: {test.cost}",
        f"classifier: {test.classifier}",
        *(f"using {process}" for process in test.processes),
    ]


def _alphabets(spec: Spec) -> Meanings:
    meanings = {}
    for name, alphabet in spec.alphabets.items():
        rules: list[str] = []
        for phones, forms in alphabet.spellings.items():
            rules.extend(f"{' '.join(phones)} = {' '.join(form)}" for form in forms)
        rules.extend(
            f"{'.'.join(affix.mark)} = {affix.before}...{affix.after}" for affix in alphabet.affixes
        )
        meanings[name] = rules
    return meanings


def _labels(spec: Spec) -> Meanings:
    meanings = {}
    for name, label in spec.labels.items():
        placeholders = {field.name: "{" + field.name + "}" for field in label.fields}
        meanings[name] = [label.written(placeholders)]
    return meanings


def _questions(spec: Spec) -> Meanings:
    """Give each topic its values, whichever fields it is asked of, and each set its fields."""
    meanings: dict[str, set[str]] = {}
    for name, question_set in spec.question_sets.items():
        fields = {f"{field} as a number" for field in question_set.numeric}
        for question in question_set.questions:
            values = meanings.setdefault(question.topic, set())
            for condition in question.conditions:
                values.update(value or "empty" for value in condition.values)
                fields.add(condition.field)
        meanings[f"set {name}"] = fields
    return meanings


def _groups(spec: Spec) -> Meanings:
    """A group has no name but its phones, so it can only be added or removed."""
    return {" ".join(sorted(group)): () for group in spec.groups}


MEANINGS: frozendict[str, Callable[[Spec], Meanings]] = frozendict(
    {
        "phone": _phones,
        "pause": _pauses,
        "class": _classes,
        "constituent": _constituents,
        "unit": _units,
        "node": _nodes,
        "prior": _priors,
        "process": _processes,
        "test": _tests,
        "alphabet": _alphabets,
        "label": _labels,
        "question": _questions,
        "group": _groups,
    }
)
"""The function that lists each kind of name, in the order in which changes are reported."""


def training_target(spec: Spec, test: Test) -> object:
    """Return a value that is equal for two tests if one trained classifier would serve both."""
    classes = {_class_identity(spec, test.site, arc.members) for arc in test.classes}
    measurements = {spec.processes[name] for name in test.processes}
    return classes, test.classifier, measurements


def _class_identity(spec: Spec, site_name: str, members: int) -> object:
    """Identify a class by its phones, since its bit set means nothing in another spec."""
    site = spec.network.sites[site_name]
    if isinstance(site, Plane):
        return frozenset(site.strings(members))
    # A unit's bits stand for combinations of its planes' blocks.
    planes = [spec.network.planes[name] for name in site.table.axes]
    blocks = tuple(tuple(plane.strings(block)) for plane in planes for block in plane.blocks)
    return members, blocks
