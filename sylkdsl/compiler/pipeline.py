"""The whole compiler, from top to bottom."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from attrs import frozen

from sylkdsl.compiler.assertions import verify_assertions
from sylkdsl.compiler.gathering import Declarations, Loader
from sylkdsl.compiler.network.evidence_tests import check_tests
from sylkdsl.compiler.network.priors import check_priors, with_priors
from sylkdsl.compiler.network.processes import check_processes, verify_measurable
from sylkdsl.compiler.network.refinements import refinement_tasks
from sylkdsl.compiler.network.splits import Splitter
from sylkdsl.compiler.network.units import check_units
from sylkdsl.compiler.phonology.alphabets import check_alphabets
from sylkdsl.compiler.phonology.definitions import definition_tasks, fill_prosodies, strings_so_far
from sylkdsl.compiler.phonology.inventory import check_inventory
from sylkdsl.compiler.phonology.shape import SiteBuilder, SiteTree
from sylkdsl.compiler.questions.labels import check_labels
from sylkdsl.compiler.questions.question_sets import check_groups, check_question_sets
from sylkdsl.compiler.report import Report, TooManyErrors
from sylkdsl.compiler.scope import Scope
from sylkdsl.compiler.warnings import warn_about_classes, warn_about_model
from sylkdsl.compiler.worklist import settle
from sylkdsl.spec.network import Network, Plane, Test, Unit
from sylkdsl.spec.spec import RuntimeSpec, Spec
from sylkdsl.support.diagnostics import Diagnostic, Source, Span, SpecError
from sylkdsl.syntax import tree


@frozen
class Checked:
    """What checking a spec found. `spec` is None if there are errors."""

    spec: Spec | None
    diagnostics: tuple[Diagnostic, ...]

    def require(self) -> Spec:
        if self.spec is None:
            raise SpecError([found for found in self.diagnostics if found.severity == "error"])
        return self.spec


class Analysis(NamedTuple):
    checked: Checked
    scope: Scope | None
    """What the names stand for, as far as that is known in spite of any errors."""


def analyse(source: Source, load: Loader) -> Analysis:
    report, spec, scope = Report(), None, None
    with suppress(TooManyErrors):
        spec, scope = run_stages(source, load, report)
    return Analysis(Checked(spec, report.diagnostics()), scope)


def check_source(source: Source, load: Loader) -> Checked:
    return analyse(source, load).checked


def run_stages(
    source: Source, load: Loader, report: Report, probe: tree.Pattern | None = None
) -> tuple[Spec | None, Scope]:
    """Every stage runs whatever came before, and keeps quiet about what follows from an error."""
    scope, places = _declared(source, load, report)
    inventory, shape = scope.inventory, scope.shape
    alphabets = check_alphabets(scope)

    splitter = Splitter(scope)
    fill_prosodies(scope)
    refinements = refinement_tasks(scope, splitter)
    of_planes = [task for site in refinements if not site.is_unit for task in refinements[site]]
    settle([*definition_tasks(scope), *of_planes], scope)
    check_units(scope, refinements, probe)
    tests = check_tests(scope, splitter)
    processes = check_processes(scope)
    verify_measurable(processes, scope)
    priors = check_priors(scope, splitter)
    splitter.verify_arcs_filled()
    sound = all(site.graph for site in shape.sites) and report.emptiness_is_reliable
    network = _network(shape, tests) if sound else None
    verify_assertions(scope, network)

    labels = check_labels(scope)
    question_sets = check_question_sets(scope, labels)
    groups = check_groups(scope)
    warn_about_classes(scope)
    if network and not report.errors:
        network = with_priors(network, priors, report)
    if network is None or report.errors:
        return None, scope
    spec = Spec(
        inventory=inventory,
        alphabets=alphabets,
        classes=dict(sorted(scope.classes.items())),
        network=network,
        bearers={plane.name: bearer.name for plane, bearer in shape.bearers.items()},
        processes=processes,
        labels=labels,
        question_sets=question_sets,
        groups=groups,
    )
    warn_about_model(spec, places, scope)
    return spec, scope


def _declared(source: Source, load: Loader, report: Report) -> tuple[Scope, Mapping[str, Span]]:
    """The names, the shape of the syllable and the phones, and where each phone is declared."""
    declarations = Declarations(source, load, report)
    shape = SiteTree(declarations, report)
    used: set[str] = set()
    bases = partial(strings_so_far, declarations, shape, report, used)
    inventory, places = check_inventory(declarations, bases, report)
    scope = Scope(declarations, inventory, shape, report)
    scope.used = used
    return scope, places


def around_network(network: Network, source: Source, load: Loader) -> RuntimeSpec:
    """The phones, alphabets and processes of a spec whose network was compiled earlier.

    Nothing else in the spec is checked. Raises SpecError for a mistake in those.
    """
    report = Report()
    with suppress(TooManyErrors):
        scope, _ = _declared(source, load, report)
        spec = RuntimeSpec(scope.inventory, check_alphabets(scope), network, check_processes(scope))
        if not report.errors:
            return spec
    raise SpecError([found for found in report.diagnostics() if found.severity == "error"])


def _network(shape: SiteTree, tests: dict[str, Test]) -> Network:
    sites = [_frozen(site) for site in shape.sites]
    planes = {site.name: site for site in sites if isinstance(site, Plane)}
    return Network(planes, {site.name: site for site in sites if isinstance(site, Unit)}, tests)


def _frozen(site: SiteBuilder) -> Plane | Unit:
    assert site.graph
    common = site.name, site.graph.whole, *site.graph.frozen(site.name), tuple(sorted(site.weights))
    if not site.is_unit:
        return Plane(*common, site.members, site.blocks, site.kind if site.is_prosody else None)
    named = {p.name: tuple(sorted(site.named[p])) for p in site.planes() if p in site.named}
    return Unit(*common, tuple(part.name for part in site.parts), site.table, named)
