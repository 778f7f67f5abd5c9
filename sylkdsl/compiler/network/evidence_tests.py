"""`test` declares one test, and `tests` declares a family with one for each refinement."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from attrs import evolve

from sylkdsl.compiler.network.graph import DraftRefinement
from sylkdsl.compiler.network.refinements import locate_node
from sylkdsl.compiler.network.splits import Splitter
from sylkdsl.compiler.options import check_options
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.classifiers import ClassifierKind, Gaussian, Mixture, Perceptron, Tied
from sylkdsl.spec.network import Arc, Test
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree

# These are judgements, not measured. docs/language.md states the ranges of the options.
_OPTION_RANGES = frozendict(reliability=(0.0, 1.0), weight=(0.001, 1000.0), cost=(0.0, 1e9))
_DEFAULT_HIDDEN_UNITS = 128
_MAX_HIDDEN_UNITS = 2048


class _TestAtSite(NamedTuple):
    """What differs between the tests that one declaration makes."""

    name: str
    site: SiteBuilder
    classes: DraftRefinement


def check_tests(scope: Scope, splitter: Splitter) -> dict[str, Test]:
    """Return every test, sorted by name. Two declarations may make one test if they agree."""
    processes = {process.name.text for process in scope.declarations.of(tree.Process)}
    tests: dict[str, Test] = {}
    spans: dict[str, Span] = {}
    for declaration in scope.declarations.of(tree.TestDeclaration):
        template = _check_settings(declaration, processes, scope)
        if declaration.keyword == "test":
            declared = _single_test(declaration, scope, splitter)
        else:
            declared = _family(declaration, scope)
        for name, site, classes in declared:
            test = evolve(
                template,
                name=name,
                site=site.name,
                classes=tuple(Arc(arc, members) for arc, members in classes.arcs.items()),
                spelled=classes.naming in ("phone", "member"),
            )
            if name not in tests:
                tests[name] = test
                spans[name] = declaration.name.span
            elif tests[name] != test:
                hint = "Give one family a name of its own: `tests second under ...`."
                scope.report.duplicate(f"test `{name}`", declaration.name.span, spans[name], hint)
    return {name: tests[name] for name in sorted(tests)}


def _check_settings(
    declaration: tree.TestDeclaration, processes: Collection[str], scope: Scope
) -> Test:
    """A test that has only what follows `using` and `with`."""
    classifier_option = None
    for option in declaration.options:
        if option.key and option.key.text == "classifier":
            classifier_option = option
            break
    numeric = tuple(option for option in declaration.options if option != classifier_option)
    numbers = check_options(numeric, _OPTION_RANGES, scope.report)

    using = []
    for reference in declaration.processes:
        name = ".".join(reference.path)
        if name not in processes:
            scope.report.unknown("process", name, reference.span, processes)
        using.append(name)

    classifier: ClassifierKind = Mixture()
    if classifier_option:
        classifier = _check_classifier(classifier_option.value, scope)
    return Test(
        name="",
        site="",
        classes=(),
        reliability=numbers.get("reliability", 1.0),
        weight=numbers.get("weight", 1.0),
        cost=numbers.get("cost", 1.0),
        processes=tuple(using),
        classifier=classifier,
    )


def _check_classifier(value: tree.Call | tree.Number | tree.Word, scope: Scope) -> ClassifierKind:
    planes = list(scope.shape.planes_by_name)
    defaults: dict[str, ClassifierKind] = {
        "gaussian": Gaussian(),
        "mixture": Mixture(),
        "tied": Tied(tuple(sorted(planes))),
        "logistic": Perceptron(0),
        "mlp": Perceptron(_DEFAULT_HIDDEN_UNITS),
    }
    match value:
        case tree.Call(tree.Word(kind), ()) if kind in defaults:
            return defaults[kind]
        case tree.Call(tree.Word("mlp"), (tree.Argument(None, tree.Number(units)),)):
            if units.is_integer() and 1 <= units <= _MAX_HIDDEN_UNITS:
                return Perceptron(int(units))
        case tree.Call(tree.Word("tied"), arguments):
            spans = {argument.value.span.text: argument.value.span for argument in arguments}
            for name, span in spans.items():
                if name not in planes:
                    scope.report.unknown("constituent or prosody called", name, span, planes)
            return Tied(tuple(sorted(spans)))
    kinds = ", ".join(defaults)
    hint = f"Write {kinds}, tied(PLANE, ...), or mlp(N) for N up to {_MAX_HIDDEN_UNITS}."
    scope.report.error("bad-option", value.span, "this is no classifier", hint)
    return Mixture()


def _single_test(
    test: tree.TestDeclaration, scope: Scope, splitter: Splitter
) -> Iterator[_TestAtSite]:
    """The test, once for each occurrence of its constituent or unit."""
    (split,) = test.splits
    locations = [dict(locate_node(reference, scope)) for reference in test.nodes]
    if not all(locations):
        return
    sites = locations[0].keys()
    for reference, location in zip(test.nodes, locations, strict=True):
        if location.keys() != sites:
            message = "a test's nodes must all be in one constituent or unit"
            scope.report.error("wrong-kind", reference.span, message, "Declare a test for each.")
            return
    for site in sites:
        nodes = [location[site] for location in locations]
        if split.arcs is None:
            classes = _merged([splitter.find_or_divide(site, node, split) for node in nodes])
            if classes and len(nodes) > 1:
                spans = dict.fromkeys(classes.arcs, split.span)
                splitter.verify_disjoint(site, classes.arcs, spans)
        else:
            classes = splitter.divide(site, bits.union(nodes), split)
        if classes:
            name = test.name.text if len(sites) == 1 else f"{test.name.text}.{site.name}"
            yield _TestAtSite(name, site, classes)


def _merged(refinements: list[DraftRefinement | None]) -> DraftRefinement | None:
    """Arcs of the same name at several nodes make one class."""
    arcs: dict[str, int] = {}
    for refinement in refinements:
        if refinement is None:
            return None
        for name, members in refinement.arcs.items():
            arcs[name] = arcs.get(name, 0) | members
    first = refinements[0]
    assert first
    return first._replace(arcs=arcs)


def _family(family: tree.TestDeclaration, scope: Scope) -> Iterator[_TestAtSite]:
    """A test for each different refinement at or below a node."""
    (under,) = family.nodes
    wanted = {split.name: split for split in family.splits}
    available: set[str] = set()
    located = locate_node(under, scope)
    for site, top_node in _searched_nodes(located):
        assert site.graph
        node_names = cache(site.graph.names)  # slow, and most sites never need them
        partitions = set()
        for node, name, refinement in site.graph.all_refinements():
            if top_node is not None and not bits.within(node, top_node):
                continue
            available.add(name)
            if wanted and name not in wanted:
                continue
            partition = frozenset(refinement.arcs.values())
            if len(partition) < 2 or partition in partitions:
                continue
            partitions.add(partition)
            node_name = "" if node == site.graph.whole else node_names(site.name)[node]
            steps = [family.prefix, site.name, node_name, name]
            yield _TestAtSite(".".join(step for step in steps if step), site, refinement)

    for name, split in wanted.items():
        if split.arcs is not None:
            message = "a family takes its classes from refinements, so it has no block"
            scope.report.error("bad-declaration", split.span, message)
        elif located and name not in available:
            what = f"refinement under `{under.span.text}` called"
            scope.report.unknown(what, name, split.span, available)


def _searched_nodes(
    located: list[tuple[SiteBuilder, int]],
) -> Iterator[tuple[SiteBuilder, int | None]]:
    """The nodes under which a family looks. A whole unit brings all of its parts, with None."""
    for top, node in located:
        if top.graph is None:
            continue
        if node == top.graph.whole:
            for site in top.walk():
                if site.graph and site is not top:
                    yield site, None
        yield top, node
