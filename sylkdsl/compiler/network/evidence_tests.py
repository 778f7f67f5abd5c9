"""`test` and `tests` declarations."""

from collections.abc import Iterator
from functools import cache

from attrs import evolve

from sylkdsl.compiler.network.graph import Drafted
from sylkdsl.compiler.network.refinements import sites_of
from sylkdsl.compiler.network.splits import Splitter
from sylkdsl.compiler.options import check_options
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.classifiers import ClassifierKind, Gaussian, Mixture, Perceptron, Tied
from sylkdsl.spec.network import Arc, Test
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree

_OPTIONS = {"reliability": (0.0, 1.0), "weight": (0.001, 1000.0), "cost": (0.0, 1e9)}
_MAX_HIDDEN_UNITS = 2048
Made = tuple[str, SiteBuilder, Drafted]


def check_tests(scope: Scope, splitter: Splitter) -> dict[str, Test]:
    report = scope.report
    processes = {process.name.text for process in scope.declarations.of(tree.Process)}
    found: dict[str, tuple[Test, Span]] = {}
    for declaration in scope.declarations.of(tree.Test):
        kinds = [each for each in declaration.options if each.key and each.key.text == "classifier"]
        others = tuple(each for each in declaration.options if each not in kinds[:1])
        options = check_options(others, _OPTIONS, report)
        using = tuple(".".join(name.path) for name in declaration.processes)
        for name, reference in zip(using, declaration.processes, strict=True):
            if name not in processes:
                report.unknown("process", name, reference.span, processes)
        template = Test(
            "",
            "",
            (),
            options.get("reliability", 1.0),
            options.get("weight", 1.0),
            options.get("cost", 1.0),
            using,
            classifier=_classifier(kinds[0].value, scope) if kinds else Mixture(),
        )
        single = declaration.keyword == "test"
        for name, site, classes in (
            _one(declaration, scope, splitter) if single else _family(declaration, scope)
        ):
            arcs = tuple(Arc(*arc) for arc in classes.arcs.items())
            spelled = classes.naming in ("phone", "member")
            test = evolve(template, name=name, site=site.name, classes=arcs, spelled=spelled)
            first, span = found.setdefault(name, (test, declaration.name.span))
            if first != test:
                hint = "Give one family a name of its own: `tests second under ...`."
                report.duplicate(f"test `{name}`", declaration.name.span, span, hint)
    return {name: found[name][0] for name in sorted(found)}


def _classifier(value: tree.Call | tree.Number | tree.Word, scope: Scope) -> ClassifierKind:
    planes = [site.name for site in scope.shape.sites if not site.is_unit]
    defaults: dict[str, ClassifierKind] = {
        "gaussian": Gaussian(),
        "mixture": Mixture(),
        "tied": Tied(tuple(sorted(planes))),
        "logistic": Perceptron(0),
        "mlp": Perceptron(128),
    }
    match value:
        case tree.Call(tree.Word(kind), ()) if kind in defaults:
            return defaults[kind]
        case tree.Call(tree.Word("mlp"), (tree.Argument(None, tree.Number(units)),)) if (
            units.is_integer() and 1 <= units <= _MAX_HIDDEN_UNITS
        ):
            return Perceptron(int(units))
        case tree.Call(tree.Word("tied"), arguments):
            names = {each.value.span.text: each.value.span for each in arguments}
            for name in (name for name in names if name not in planes):
                scope.report.unknown("constituent or prosody called", name, names[name], planes)
            return Tied(tuple(sorted(names)))
    kinds = ", ".join(defaults)
    hint = f"Write {kinds}, tied(PLANE, ...), or mlp(N) for N up to {_MAX_HIDDEN_UNITS}."
    scope.report.error("bad-option", value.span, "this is no classifier", hint)
    return Mixture()


def _one(test: tree.Test, scope: Scope, splitter: Splitter) -> Iterator[Made]:
    """The test, once for each occurrence of its constituent or unit."""
    (split,) = test.splits
    located = [
        dict(scope.locate(node) or ()) if sites_of(node, scope) else {} for node in test.nodes
    ]
    if not all(located):
        return
    for node, other in zip(test.nodes, located, strict=True):
        if other.keys() != located[0].keys():
            message = "a test's nodes must all be in one constituent or unit"
            scope.report.error("wrong-kind", node.span, message, "Declare a test for each.")
            return
    for site in located[0]:
        nodes = [each[site] for each in located]
        if split.arcs is None:
            classes = _merged([splitter.existing(site, node, split) for node in nodes])
        else:
            classes = splitter.divide(site, bits.union(nodes), split)
        if classes:
            if len(nodes) > 1 and split.arcs is None:
                splitter.verify_apart(site, classes.arcs, dict.fromkeys(classes.arcs, split.span))
            yield test.name.text + f".{site.name}" * (len(located[0]) > 1), site, classes


def _merged(refinements: list[Drafted | None]) -> Drafted | None:
    """Arcs of the same name at several nodes make one class."""
    arcs: dict[str, int] = {}
    for refinement in refinements:
        if refinement is None:
            return None
        for name, members in refinement.arcs.items():
            arcs[name] = arcs.get(name, 0) | members
    return refinements[0] and refinements[0]._replace(arcs=arcs)


def _family(family: tree.Test, scope: Scope) -> Iterator[Made]:
    """A test for each different refinement at or below a node."""
    (under,) = family.nodes
    wanted = {split.name: split for split in family.splits}
    available: set[str] = set()
    located = (scope.locate(under) if sites_of(under, scope) else None) or []
    for top, node in located:
        for site in top.walk() if top.graph and node == top.graph.whole else [top]:
            if site.graph is None:
                continue
            names = cache(site.graph.names)
            seen = set()
            for at, name, refinement in site.graph.each():
                if site is top and not bits.within(at, node):
                    continue
                available.add(name)
                partition = frozenset(refinement.arcs.values())
                if len(partition) > 1 and partition not in seen and (not wanted or name in wanted):
                    seen.add(partition)
                    path = [] if at == site.graph.whole else [names(site.name)[at]]
                    yield (
                        ".".join(filter(None, [family.prefix, site.name, *path, name])),
                        site,
                        refinement,
                    )
    for name, split in wanted.items():
        if split.arcs is not None:
            message = "a family takes its classes from refinements, so it has no block"
            scope.report.error("bad-declaration", split.span, message)
        elif located and name not in available:
            what = f"refinement under `{under.span.text}` called"
            scope.report.unknown(what, name, split.span, available)
