"""The atlas: one page that shows all that a spec says."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2s
from pathlib import Path
from typing import Any

from sylkdsl.authoring.atlas import Atlas
from sylkdsl.evidence.joint import factor_tree, priors
from sylkdsl.spec.inventory import String
from sylkdsl.spec.network import Plane, Unit
from sylkdsl.spec.questions import QuestionSet
from sylkdsl.support import bits
from sylkdsl.support.wording import counted, in_prose
from sylkdsl.views import figures
from sylkdsl.views.figures import Branch
from sylkdsl.views.pages import render
from sylkdsl.views.summaries import spec_summary
from sylkdsl.views.text import EMPTY

_MAX_MEMBERS = 300
_MAX_EXAMPLES = 8


def atlas_figures(atlas: Atlas) -> dict[str, dict[str, str]]:
    """Each kind of figure, by title."""
    network = atlas.spec.network
    refined = [site for site in network.sites.values() if site.refinements]
    return {
        "chart": figures.charts(atlas.spec),
        "tree": {"constituents": figures.constituent_tree(network)} if network.planes else {},
        "network": {site.name: figures.network_graph(site) for site in refined},
        "grid": dict(figures.grids(network, atlas.usage)),
    }


def atlas_page(
    atlas: Atlas | None, *, live: int = 0, faults: Sequence[str] = (), stale: bool = False
) -> str:
    """With `live`, the version of a page that is being served."""
    common = {"live": live, "faults": faults, "stale": stale}
    if not atlas:
        return render("atlas.html", **common, title="sylk", spec=None)
    spec, network = atlas.spec, atlas.spec.network
    branches = [(s, figures.unfolded(s)) for s in network.sites.values() if s.refinements]
    details: dict[str, dict[str, Any]] = {}
    for site, branch in branches:
        describe = _Describer(atlas, site)
        details |= {_key(site, node): describe(node) for node in set(_nodes(branch))}
    shares = priors(network, factor_tree(network)) if live else {}
    sliders = {
        name: [
            (arc.name, float(shares[t.site][bits.indices(arc.members)].sum())) for arc in t.classes
        ]
        for name, t in network.tests.items()
        if live and len(t.classes) <= 30
    }
    return render(
        "atlas.html",
        **common,
        title=atlas.title,
        spec=spec,
        summary=spec_summary(spec),
        figures=atlas_figures(atlas),
        classes={
            name: (len(each), _members(sorted(each, key=lambda s: (len(s), s))))
            for name, each in spec.classes.items()
        },
        branches=branches,
        key=_key,
        details=details,
        questions={name: _questions(each) for name, each in spec.question_sets.items()},
        sliders=sliders,
        usage=atlas.usage,
    )


def _key(site: Plane | Unit, node: int) -> str:
    return f"{site.name} {blake2s(hex(node).encode(), digest_size=6).hexdigest()}"


def _nodes(branch: Branch) -> Iterator[int]:
    yield branch.node
    yield from (node for _, arcs in branch.ways for arc in arcs for node in _nodes(arc))


def _members(strings: Sequence[String]) -> str:
    shown = [" ".join(each) or EMPTY for each in strings[:_MAX_MEMBERS]]
    return ", ".join(shown) + f" and {len(strings) - len(shown):,} more" * (
        len(shown) < len(strings)
    )


class _Describer:
    def __init__(self, atlas: Atlas, site: Plane | Unit) -> None:
        self._atlas, self._site = atlas, site
        self._divided_by, self._answer_of = defaultdict(list), defaultdict(list)
        for test in atlas.spec.network.tests_at.get(site.name, []):
            self._divided_by[test.domain].append(test.name)
            for arc in test.classes:
                self._answer_of[arc.members].append(test.name)
        self._confusions = atlas.model.confusions.get(site.name, []) if atlas.model else []

    def __call__(self, node: int) -> dict[str, str]:
        site, usage, facts = self._site, self._atlas.usage, {}
        if isinstance(site, Plane):
            counts = usage.members[site.name] if usage else Counter()
            strings = sorted(site.strings(node), key=lambda each: (-counts[each], len(each), each))
            facts[counted(len(strings), "member")] = _members(strings)
            if usage:
                total = sum(map(counts.__getitem__, strings))
                facts["in the data"] = f"{total:,} ({total / max(counts.total(), 1):.1%})"
                words = (
                    w
                    for rank in range(3)
                    for s in strings
                    for w in usage.examples[site.name, s][rank : rank + 1]
                )
                facts["such as"] = ", ".join([*dict.fromkeys(words)][:_MAX_EXAMPLES])
            members = {" ".join(each) for each in strings} if self._confusions else ()
            mistaken = [
                f"{a or EMPTY} → {b or EMPTY} ×{n}" for a, b, n in self._confusions if a in members
            ]
            facts["confused, on held-out speech"] = ", ".join(mistaken[:_MAX_EXAMPLES])
        else:
            facts["holds"] = counted(node.bit_count(), "kind") + " of combination"
        facts["divided by the tests"] = in_prose(self._divided_by[node], most=20)
        facts["an answer of"] = in_prose(self._answer_of[node])
        if span := self._atlas.origins.get((site.name, node)):
            line = span.position[0]
            facts[f"{Path(span.source.name).name}:{line}"] = span.source.lines[line - 1].strip()[
                :300
            ]
        return {name: text for name, text in facts.items() if text}


def _questions(questions: QuestionSet) -> list[tuple[str, str, str]]:
    """Each topic once: its name, the fields that it is asked of, and what answers yes."""
    fields = defaultdict(list)
    for question in questions.questions:
        answers = [
            ".".join(c.mark)
            if c.mark
            else _members([(value,) for value in sorted(c.values, key=lambda v: (len(v), v))])
            for c in question.conditions
        ]
        fields[question.topic, "; ".join(answers)].append(
            " and ".join(c.field for c in question.conditions)
        )
    rows = [(topic, ", ".join(names), answers) for (topic, answers), names in fields.items()]
    return rows + [("as a number", ", ".join(questions.numeric), "")] * bool(questions.numeric)
