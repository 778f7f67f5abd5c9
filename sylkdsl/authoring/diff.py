"""What one spec means that another does not."""

import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve

from sylkdsl.compiler.loader import SpecSource, load
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.transcripts import open_labelled
from sylkdsl.corpus.words import WordParser
from sylkdsl.spec.inventory import slashed
from sylkdsl.spec.network import Network, Plane, Test
from sylkdsl.spec.spec import Spec
from sylkdsl.support import bits


class Change(NamedTuple):
    kind: str
    name: str
    state: str
    """`added`, `removed` or `changed`; for a trained test, `stale`."""
    entered: list[str]
    left: list[str]


Meanings = Mapping[str, Collection[str]]


def diff(
    old: SpecSource,
    new: SpecSource,
    words: str | Path | None = None,
    options: DataOptions = DEFAULTS,
) -> list[Change]:
    """Either may be a spec or a model. The list is empty only if they mean the same."""
    before, after = _spec(old), _spec(new)
    if before == after:
        return []
    changes = [c for kind, of in _MEANINGS.items() for c in _compared(kind, of(before), of(after))]
    # A unit's cells mean something else once its planes change, and that has been said.
    if not any(change.kind == "constituent" for change in changes):
        changes += [
            Change("combinations", name, "changed", [], [])
            for name, unit in before.network.units.items()
            if after.network.units.get(name, unit) != unit
        ]
    changes += _stale_tests(before, after)
    changes += _words(before, after, Path(words), options) if words else []
    return changes or [
        Change(
            "spec",
            after.texts[0].name if isinstance(new, Spec | tuple) else Path(new).name,
            "changed",
            [],
            [],
        )
    ]


def _spec(source: SpecSource) -> Spec:
    if isinstance(source, Spec | tuple) or not zipfile.is_zipfile(source):
        return load(source)
    from sylkdsl.classifier.model_file import load_model

    return load(load_model(source).texts)


def _compared(kind: str, before: Meanings, after: Meanings) -> Iterator[Change]:
    for name in dict.fromkeys([*before, *after]):
        if before.get(name) == after.get(name):
            continue
        old, new = set(before.get(name, ())), set(after.get(name, ()))
        state = "added" if name not in before else "removed" if name not in after else "changed"
        if old != new or state != "changed":
            yield Change(kind, name, state, sorted(new - old), sorted(old - new))


def _nodes(spec: Spec) -> Meanings:
    found = {}
    for plane in spec.network.planes.values():
        members = [*map(slashed, plane.members)]
        for node in (node for node in plane.nodes if node.members != plane.whole):
            found[f"{plane.name}.{node.name}"] = [members[at] for at in bits.indices(node.members)]
    return found


def _priors(spec: Spec) -> Meanings:
    return {
        plane.name: [
            f"{slashed(each)} × {factor:.6g}"
            for members, factor in plane.weights
            for each in plane.strings(members)
        ]
        for plane in spec.network.planes.values()
        if plane.weights
    }


def _questions(spec: Spec) -> Meanings:
    """A topic that is asked of several fields is one entry."""
    found: dict[str, set[str]] = {}
    for name, questions in spec.question_sets.items():
        for question in questions.questions:
            values = {value or "empty" for c in question.conditions for value in c.values}
            found.setdefault(question.topic, set()).update(values)
        found[f"set {name}"] = {c.field for q in questions.questions for c in q.conditions}
        found[f"set {name}"] |= {f"{field} as a number" for field in questions.numeric}
    return found


def _settings(test: Test) -> list[str]:
    options = [
        f"{key}: {getattr(test, key)}"
        for key in ("site", "reliability", "weight", "cost", "classifier")
    ]
    return [*options, *(f"using {each}" for each in test.processes)]


_MEANINGS: dict[str, Callable[[Spec], Meanings]] = {
    "phone": lambda s: {name: p.features.values() for name, p in s.inventory.phones.items()},
    "pause": lambda s: (
        dict.fromkeys(s.inventory.silences, ("silence",))
        | dict.fromkeys(s.inventory.noises, ("noise",))
    ),
    "class": lambda s: {name: [*map(slashed, each)] for name, each in s.classes.items()},
    "constituent": lambda s: {
        name: [*map(slashed, p.members)] for name, p in s.network.planes.items()
    },
    "unit": lambda s: {name: [" ".join(unit.parts)] for name, unit in s.network.units.items()},
    "node": _nodes,
    "prior": _priors,
    "process": lambda s: {name: [*map(str, each)] for name, each in s.processes.items()},
    "test": lambda s: {name: _settings(test) for name, test in s.network.tests.items()},
    "alphabet": lambda s: {
        name: [
            f"{' '.join(p)} = {' '.join(form)}"
            for p, forms in a.spellings.items()
            for form in forms
        ]
        + [f"{'.'.join(each.mark)} = {each.before}...{each.after}" for each in a.affixes]
        for name, a in s.alphabets.items()
    },
    "label": lambda s: {
        n: [e.written({f.name: f"{{{f.name}}}" for f in e.fields})] for n, e in s.labels.items()
    },
    "question": _questions,
    "group": lambda s: {" ".join(sorted(each)): () for each in s.groups},
}


def _stale_tests(before: Spec, after: Spec) -> list[Change]:
    """Those whose classes or measurements differ from what a model of `before` has learned."""

    def learned(spec: Spec, test: Test) -> object:
        site = spec.network.sites[test.site]
        classes = {_members(spec.network, site, arc.members) for arc in test.classes}
        return classes, test.classifier, {spec.processes[name] for name in test.processes}

    earlier = before.network.tests
    return [
        Change("test", name, "stale", [], [])
        for name, test in after.network.tests.items()
        if test.processes
        and name in earlier
        and learned(after, test) != learned(before, earlier[name])
    ]


def _members(network: Network, site: Any, members: int) -> object:
    if isinstance(site, Plane):
        return frozenset(site.strings(members))
    planes = [network.planes[name] for name in site.table.axes]
    return members, tuple(tuple(plane.strings(block)) for plane in planes for block in plane.blocks)


def _words(before: Spec, after: Spec, path: Path, options: DataOptions) -> Iterator[Change]:
    old = open_labelled(before, path, evolve(options, note=lambda _: None))
    new = open_labelled(after, path, options)
    parsers, seen = (WordParser(before, old.alphabet), WordParser(after, new.alphabet)), set()
    for word in new.source.words():
        if (key := (word.text, *word.labels)) not in seen:
            seen.add(key)
            parses = [(parser, parser.parse(word.labels)) for parser in parsers]
            was, now = (
                "no parse" if each.failure else parser.marked(each) for parser, each in parses
            )
            if was != now:
                yield Change("word", word.text or word.place, "changed", [now], [was])
