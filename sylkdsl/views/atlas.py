"""The atlas: one page that shows all that a spec says."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from hashlib import blake2s
from pathlib import Path

from sylkdsl.authoring.atlas import EXAMPLES_PER_MEMBER, Atlas, Usage
from sylkdsl.evidence.joint import factor_tree, priors
from sylkdsl.spec.inventory import String
from sylkdsl.spec.network import Network, Plane, Unit
from sylkdsl.spec.questions import Condition, QuestionSet
from sylkdsl.support import bits
from sylkdsl.support.wording import counted, in_prose
from sylkdsl.views.combination_grids import combination_grids
from sylkdsl.views.network_figures import Branch, constituent_tree, network_graph, unfolded
from sylkdsl.views.pages import render
from sylkdsl.views.phone_charts import phone_charts
from sylkdsl.views.summaries import spec_summary
from sylkdsl.views.text import EMPTY

# Each of these is a judgement of what a reader can take in, and was not measured.
_MAX_MEMBERS = 300
_MAX_EXAMPLES = 8
"""Of a node's example words, and of its confusions."""
_MAX_TESTS = 20
_MAX_SOURCE_CHARACTERS = 300
_MAX_SLIDERS = 30
"""A test with more classes cannot be tried on the live page."""


def atlas_figures(atlas: Atlas) -> dict[str, dict[str, str]]:
    """Return every figure's SVG, by its kind (`chart`, `tree`, `network`, `grid`) and its title."""
    network = atlas.spec.network
    return {
        "chart": phone_charts(atlas.spec),
        "tree": {"constituents": constituent_tree(network)} if network.planes else {},
        "network": {site.name: network_graph(site) for site in _refined_sites(network)},
        "grid": dict(combination_grids(network, atlas.usage)),
    }


def atlas_page(
    atlas: Atlas | None, *, live: int = 0, faults: Sequence[str] = (), stale: bool = False
) -> str:
    """Return the atlas as one self-contained HTML page, with all of a user's text escaped.

    The keywords are for `sylk watch`. `live` is the version number of the page being served, and
    adds the controls that query the server. `faults` are rendered diagnostics, shown at the top.
    `stale` says that the atlas is of an earlier, valid spec. Without an atlas, only faults show.
    """
    status = {"live": live, "faults": faults, "stale": stale}
    if not atlas:
        return render("atlas.html", **status, title="sylk", spec=None)
    spec = atlas.spec
    branches = [(site, unfolded(site)) for site in _refined_sites(spec.network)]
    details = {}
    for site, branch in branches:
        describer = _NodeDescriber(atlas, site)
        for node in set(_nodes(branch)):
            details[_node_key(site, node)] = describer.facts(node)
    return render(
        "atlas.html",
        **status,
        title=atlas.title,
        spec=spec,
        summary=spec_summary(spec),
        figures=atlas_figures(atlas),
        classes={name: _class_row(members) for name, members in spec.classes.items()},
        branches=branches,
        key=_node_key,
        details=details,
        questions={name: _question_rows(asked) for name, asked in spec.question_sets.items()},
        sliders=_sliders(spec.network) if live else {},
        usage=atlas.usage,
    )


def _refined_sites(network: Network) -> list[Plane | Unit]:
    return [site for site in network.sites.values() if site.refinements]


def _node_key(site: Plane | Unit, node: int) -> str:
    """Return a short ID for a node in the page, since its bit set may have thousands of digits."""
    digest = blake2s(hex(node).encode(), digest_size=6).hexdigest()
    return f"{site.name} {digest}"


def _nodes(branch: Branch) -> Iterator[int]:
    yield branch.node
    for _, arcs in branch.refinements:
        for arc in arcs:
            yield from _nodes(arc)


def _sliders(network: Network) -> dict[str, list[tuple[str, float]]]:
    """Return each test's classes with their prior probabilities, at which their sliders start."""
    site_priors = priors(network, factor_tree(network))
    sliders = {}
    for name, test in network.tests.items():
        if len(test.classes) <= _MAX_SLIDERS:
            prior = site_priors[test.site]
            sliders[name] = [
                (arc.name, float(prior[bits.indices(arc.members)].sum())) for arc in test.classes
            ]
    return sliders


def _class_row(members: Collection[String]) -> tuple[int, str]:
    shortest_first = sorted(members, key=lambda member: (len(member), member))
    return len(members), _member_list(shortest_first)


def _member_list(members: Sequence[String]) -> str:
    listing = ", ".join(" ".join(member) or EMPTY for member in members[:_MAX_MEMBERS])
    if len(members) > _MAX_MEMBERS:
        listing += f" and {len(members) - _MAX_MEMBERS:,} more"
    return listing


class _NodeDescriber:
    """Gathers what the side panel says of each node of one site."""

    def __init__(self, atlas: Atlas, site: Plane | Unit) -> None:
        self._atlas = atlas
        self._site = site
        self._confusions = atlas.model.confusions.get(site.name, []) if atlas.model else []
        self._tests_by_domain: dict[int, list[str]] = defaultdict(list)
        self._tests_by_class: dict[int, list[str]] = defaultdict(list)
        for test in atlas.spec.network.tests_at.get(site.name, []):
            self._tests_by_domain[test.domain].append(test.name)
            for arc in test.classes:
                self._tests_by_class[arc.members].append(test.name)

    def facts(self, node: int) -> dict[str, str]:
        """Return the text under each heading, in order. Headings without text are left out."""
        site = self._site
        if isinstance(site, Plane):
            facts = self._member_facts(site.strings(node))
        else:
            facts = {"holds": f"{counted(node.bit_count(), 'kind')} of combination"}
        facts["divided by the tests"] = in_prose(self._tests_by_domain[node], most=_MAX_TESTS)
        facts["an answer of"] = in_prose(self._tests_by_class[node])
        if span := self._atlas.origins.get((site.name, node)):
            line_number, _ = span.position
            line = span.source.lines[line_number - 1].strip()
            facts[f"{Path(span.source.name).name}:{line_number}"] = line[:_MAX_SOURCE_CHARACTERS]
        return {heading: text for heading, text in facts.items() if text}

    def _member_facts(self, members: Collection[String]) -> dict[str, str]:
        usage = self._atlas.usage
        counts = usage.members[self._site.name] if usage else Counter()
        ranked = sorted(members, key=lambda member: (-counts[member], len(member), member))
        facts = {counted(len(ranked), "member"): _member_list(ranked)}
        if usage:
            count = sum(counts[member] for member in ranked)
            facts["in the data"] = f"{count:,} ({count / max(counts.total(), 1):.1%})"
            facts["such as"] = self._example_words(usage, ranked)
        if self._confusions:
            facts["confused, on held-out speech"] = self._confusions_of(ranked)
        return facts

    def _example_words(self, usage: Usage, members: list[String]) -> str:
        """List each member's first example before any member's second, so that they vary."""
        words = []
        for rank in range(EXAMPLES_PER_MEMBER):
            for member in members:
                examples = usage.examples[self._site.name, member]
                if rank < len(examples):
                    words.append(examples[rank])
        distinct = list(dict.fromkeys(words))
        return ", ".join(distinct[:_MAX_EXAMPLES])

    def _confusions_of(self, members: list[String]) -> str:
        spelled = {" ".join(member) for member in members}
        confusions = [
            f"{true or EMPTY} → {answer or EMPTY} ×{count}"
            for true, answer, count in self._confusions
            if true in spelled
        ]
        return ", ".join(confusions[:_MAX_EXAMPLES])


def _question_rows(question_set: QuestionSet) -> list[tuple[str, str, str]]:
    """Return each topic once: its name, the fields that it is asked of, and what answers yes."""
    fields_of = defaultdict(list)
    for question in question_set.questions:
        answers = "; ".join(_accepted_values(condition) for condition in question.conditions)
        fields = " and ".join(condition.field for condition in question.conditions)
        fields_of[question.topic, answers].append(fields)
    rows = [(topic, ", ".join(names), answers) for (topic, answers), names in fields_of.items()]
    if question_set.numeric:
        rows.append(("as a number", ", ".join(question_set.numeric), ""))
    return rows


def _accepted_values(condition: Condition) -> str:
    if condition.mark:
        return ".".join(condition.mark)
    shortest_first = sorted(condition.values, key=lambda value: (len(value), value))
    return _member_list([(value,) for value in shortest_first])
