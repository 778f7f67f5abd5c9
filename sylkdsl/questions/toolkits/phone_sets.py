"""The files of the tools that take bare sets of phones: Kaldi, SphinxTrain and MFA."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from sylkdsl.questions.dialects import Written
from sylkdsl.questions.symbols import Symbols, escaped
from sylkdsl.questions.toolkits.export import Export
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.spec import Spec
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import lines
from sylkdsl.support.wording import counted, normalise, unique_names

_SPEECH_STATES = 3
_SILENCE_STATES = 5


class Asked(NamedTuple):
    topic: str
    offset: int
    labels: tuple[str, ...]


def kaldi(spec: Spec, alphabet: Alphabet) -> Export:
    symbols = Symbols(spec, alphabet, kaldi_label)
    export = Export({}, [])
    ids = {label: str(number) for number, label in enumerate(symbols.everything, 1)}
    sets = list(dict.fromkeys(each.labels for each in _phone_questions(symbols, export)))
    # compile-questions expects every phone of the topology in some set.
    if left_out := tuple(
        sorted(
            ids.keys() - {label for each in sets for label in each},
            key=lambda label: int(ids[label]),
        )
    ):
        sets.append(left_out)
    export.files["phones.txt"] = lines(["<eps> 0", *(f"{label} {n}" for label, n in ids.items())])
    for ending, spell in (("txt", str), ("int", ids.__getitem__)):
        roots = [" ".join(map(spell, root)) for root in symbols.roots()]
        export.files[f"sets.{ending}"] = lines(roots)
        export.files[f"roots.{ending}"] = lines([f"shared split {root}" for root in roots])
        export.files[f"extra_questions.{ending}"] = lines([" ".join(map(spell, s)) for s in sets])
    export.files["questions.int"] = export.files["extra_questions.int"]
    pauses, speech = (
        [ids[x] for x in symbols.of(s)] for s in (spec.inventory.pauses, spec.inventory.phones)
    )
    export.files["context_indep.csl"] = lines([":".join(pauses)])
    export.files["topo"] = _topology(speech, pauses)
    export.list_renamed(symbols, "renamed.txt")
    return export


def kaldi_label(label: str) -> str:
    """`<eps>`, disambiguation symbols and word-position endings are Kaldi's own."""
    return re.sub(r"^#|^<(?=eps>$)|_(?=[BEIS]$)", lambda found: escaped(found[0], bool), label)


def _topology(speech: list[str], pauses: list[str]) -> str:
    """Kaldi's usual models: three states in a row, and five that pauses may wander among."""
    last = _SILENCE_STATES - 1
    in_a_row = [{state: 0.75, state + 1: 0.25} for state in range(_SPEECH_STATES)]
    wandering = [
        dict.fromkeys(range(last), 1 / last),
        *[dict.fromkeys(range(1, last + 1), 1 / last)] * (last - 1),
        {last: 0.75, last + 1: 0.25},
    ]
    rows = ["<Topology>"]
    for phones, states in ((speech, in_a_row), (pauses, wandering)):
        if phones:
            rows += ["<TopologyEntry>", "<ForPhones>", " ".join(phones), "</ForPhones>"]
            for state, arcs in enumerate(states):
                moves = " ".join(f"<Transition> {to} {chance}" for to, chance in arcs.items())
                rows.append(f"<State> {state} <PdfClass> {state} {moves} </State>")
            rows += [f"<State> {len(states)} </State>", "</TopologyEntry>"]
    return lines([*rows, "</Topology>"])


def sphinx(spec: Spec, alphabet: Alphabet) -> Export:
    silences = spec.inventory.silences
    spellings = [label for each in silences for label in alphabet.marked_forms(each, ())]
    silence = min(spellings, key=lambda label: (label != "SIL", label != "sil"), default=None)

    def rewrite(label: str) -> str:
        if label == silence:
            return "SIL"
        return escaped(label, lambda c: c in "#()" or (label == "SIL" and c == "S"))

    symbols = Symbols(spec, alphabet, rewrite)
    export = Export({}, [])
    sides: dict[tuple[str, ...], tuple[str, set[int]]] = {}
    for topic, offset, labels in _phone_questions(symbols, export):
        if abs(offset) == 1:
            sides.setdefault(labels, (topic, set()))[1].add(offset)
    # A name that holds _L or _R anywhere is asked of one side only.
    names = unique_names(
        re.sub("_(?=[LR])|(?<=^WDBNDRY)_", "-", escaped(topic, "#()!".__contains__))
        for topic, _ in sides.values()
    )
    rows = [f"WDBNDRY_{position}" for position in "BEIS"]
    for name, (labels, (_, offsets)) in zip(names, sides.items(), strict=True):
        side = "" if len(offsets) == 2 else "_L" if -1 in offsets else "_R"
        rows.append(" ".join([name + side, *labels]))
    export.files["linguistic_questions"] = lines(rows)
    export.files["phones"] = lines(sorted({"SIL", *symbols.everything}))
    export.list_renamed(symbols, "renamed.txt")
    return export


def mfa(spec: Spec, alphabet: Alphabet) -> Export:
    symbols = Symbols(spec, alphabet, str)
    pauses = set(symbols.of(spec.inventory.pauses))
    # JSON is YAML with every phone in quotes, so that `no`, `2` and `~` stay text.
    groups = [json.dumps(r, ensure_ascii=False) for r in symbols.roots() if pauses.isdisjoint(r)]
    return Export({"phone_groups.yaml": lines([f"- {group}" for group in groups] or ["[]"])}, [])


def _phone_questions(symbols: Symbols, export: Export) -> Iterator[Asked]:
    others = 0
    for questions in symbols.spec.question_sets.values():
        fields = {field.name: field for field in questions.label.fields}
        for question in questions.questions:
            condition, *more = question.conditions
            field = fields[condition.field]
            if more or field.kind != "phone":
                others += 1
            elif labels := symbols.values(field, condition):
                yield Asked(symbols.topic(field, question), field.offset, tuple(labels))
    if others:
        export.notes.append(f"left out {counted(others, 'question')} not about a single phone")


def read_sphinx(text: str, path: Path, note: Callable[[str], None]) -> list[Written]:
    """As the questions that SphinxTrain would ask of a triphone."""
    questions = []
    for line, (name, *phones) in (
        (n, row.split()) for n, row in enumerate(normalise(text).split("\n"), 1) if row.strip()
    ):
        if name.startswith("WDBNDRY_") and not phones:
            continue  # the export always has these four
        if name.startswith("#"):
            note(f"{path}:{line}: this is taken for a comment, though SphinxTrain has none")
            continue
        if not phones:
            raise SylkError(
                f"{path}:{line}: this is no question file, phone groups or feature table"
            )
        sides = [side for side in "LR" if f"_{side}" in name][:1] or "LR"
        for side in sides:
            patterns = tuple(f"{p}-*" if side == "L" else f"*+{p}" for p in phones)
            questions.append(Written(f"{side}-{name}", patterns, line))
    if not questions:
        raise SylkError(f"{path} holds no questions")
    return questions


def read_mfa(text: str, path: Path) -> list[list[str]]:
    import yaml

    try:
        # This loader keeps `no`, `2` and `~` as text.
        data = yaml.load(normalise(text), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise SylkError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    groups = [*data.values()] if isinstance(data, dict) else data
    if isinstance(groups, list):
        groups = [group for group in groups if group]  # as MFA does
    lists = isinstance(groups, list) and all(isinstance(group, list) for group in groups)
    if (
        not groups
        or not lists
        or not all(p and isinstance(p, str) for group in groups for p in group)
    ):
        raise SylkError(f"{path} is not a list of groups, each a list of phones")
    return list(groups)
