"""The whole compiler, from top to bottom. `run_stages` is the outline.

    files ─► declarations, phones ─► alphabets ─► network ─► questions ─► priors ─► Spec

Every stage runs even after an error, so that one run finds all the independent mistakes. A stage
reports its own to the `Report`, and returns as much as it could make.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from attrs import frozen

from sylkdsl.compiler.assertions import verify_assertions
from sylkdsl.compiler.gathering import Declarations, Loader
from sylkdsl.compiler.index import SpecIndex
from sylkdsl.compiler.network.evidence_tests import check_tests
from sylkdsl.compiler.network.priors import DeclaredPrior, check_priors, with_priors
from sylkdsl.compiler.network.processes import check_processes, verify_measurable
from sylkdsl.compiler.network.refinements import refinement_tasks
from sylkdsl.compiler.network.splits import Splitter
from sylkdsl.compiler.network.units import check_units
from sylkdsl.compiler.phonology.alphabets import check_alphabets
from sylkdsl.compiler.phonology.definitions import (
    definition_tasks,
    derivation_bases,
    fill_prosodies,
)
from sylkdsl.compiler.phonology.inventory import check_inventory
from sylkdsl.compiler.phonology.shape import SiteBuilder, SiteTree
from sylkdsl.compiler.questions.labels import check_labels
from sylkdsl.compiler.questions.question_sets import check_groups, check_question_sets
from sylkdsl.compiler.report import Report, TooManyErrors
from sylkdsl.compiler.scope import Scope
from sylkdsl.compiler.warnings import warn_about_classes, warn_about_spec
from sylkdsl.compiler.worklist import settle
from sylkdsl.spec.network import Network, Plane, Test, Unit
from sylkdsl.spec.processes import Measurement
from sylkdsl.spec.spec import RuntimeSpec, Spec
from sylkdsl.support.diagnostics import Diagnostic, Source, Span, SpecError, errors_among
from sylkdsl.syntax import tree


@frozen
class Checked:
    """The errors and warnings in a spec, and the compiled spec, which is None after any error."""

    spec: Spec | None
    diagnostics: tuple[Diagnostic, ...]

    def require(self) -> Spec:
        """The compiled spec. Raises SpecError, with every error, if there is none."""
        if self.spec is None:
            raise SpecError(errors_among(self.diagnostics))
        return self.spec


@frozen
class Analysis:
    """A checked spec, with what its names stand for as far as that is known despite any errors."""

    checked: Checked
    index: SpecIndex | None
    """None if checking stopped early, at the limit on errors."""


def analyse(source: Source, load: Loader) -> Analysis:
    """Check a spec, finding its imports with `load`. Its mistakes are returned, never raised."""
    report = Report()
    try:
        spec, scope = run_stages(source, load, report)
    except TooManyErrors:
        return Analysis(Checked(None, report.diagnostics()), None)
    return Analysis(Checked(spec, report.diagnostics()), SpecIndex(scope))


def check_source(source: Source, load: Loader) -> Checked:
    """Like `analyse`, for a caller that needs only the diagnostics and the compiled spec."""
    return analyse(source, load).checked


def run_stages(
    source: Source, load: Loader, report: Report, probe: tree.Pattern | None = None
) -> tuple[Spec | None, Scope]:
    """The compiled spec, or None after any error, and the scope in which it was compiled.

    `probe` is a pattern that the caller will evaluate in that scope afterwards. Raises
    TooManyErrors if the report fills up.
    """
    scope, phone_spans = _declare(source, load, report)
    alphabets = check_alphabets(scope)

    compiled = _compile_network(scope, probe)
    verify_assertions(scope, compiled.network)

    labels = check_labels(scope)
    question_sets = check_question_sets(scope, labels)
    groups = check_groups(scope)
    warn_about_classes(scope)
    if compiled.network is None or report.errors:
        return None, scope

    network = with_priors(compiled.network, compiled.priors, report)
    if report.errors:
        return None, scope

    spec = Spec(
        inventory=scope.inventory,
        alphabets=alphabets,
        classes=dict(sorted(scope.classes.items())),
        network=network,
        bearers={plane.name: bearer.name for plane, bearer in scope.shape.bearers.items()},
        processes=compiled.processes,
        labels=labels,
        question_sets=question_sets,
        groups=groups,
    )
    warn_about_spec(spec, phone_spans, scope)
    return spec, scope


def runtime_spec(network: Network, source: Source, load: Loader) -> RuntimeSpec:
    """The phones, alphabets and processes of a spec whose network was compiled earlier.

    Nothing else in the spec is checked. Raises SpecError for a mistake in those.
    """
    report = Report()
    with suppress(TooManyErrors):
        scope, _ = _declare(source, load, report)
        alphabets = check_alphabets(scope)
        processes = check_processes(scope)
        if not report.errors:
            return RuntimeSpec(scope.inventory, alphabets, network, processes)
    raise SpecError(errors_among(report.diagnostics()))


def _declare(source: Source, load: Loader, report: Report) -> tuple[Scope, Mapping[str, Span]]:
    """A scope with the declarations, units and phones, and the place of each phone."""
    declarations = Declarations(source, load, report)
    shape = SiteTree(declarations, report)
    # A derivation may name a class, which then counts as used.
    used_classes: set[str] = set()
    evaluate_bases = partial(derivation_bases, declarations, shape, report, used_classes)
    inventory, phone_spans = check_inventory(declarations, evaluate_bases, report)
    scope = Scope(declarations, inventory, shape, report)
    scope.used = used_classes
    return scope, phone_spans


@frozen
class _NetworkStage:
    network: Network | None
    """It has no priors yet. It is None if an error has left some site's members uncertain."""
    processes: dict[str, tuple[Measurement, ...]]
    priors: list[DeclaredPrior]


def _compile_network(scope: Scope, probe: tree.Pattern | None) -> _NetworkStage:
    """Evaluate the classes, planes and units, and then all that is declared about their nodes."""
    splitter = Splitter(scope)
    fill_prosodies(scope)

    # Classes, constituents and the refinements of planes may name one another in any order.
    refinements = refinement_tasks(scope, splitter)
    tasks = list(definition_tasks(scope))
    for site, site_tasks in refinements.items():
        if not site.is_unit:
            tasks += site_tasks
    settle(tasks, scope)
    check_units(scope, refinements, probe)

    tests = check_tests(scope, splitter)
    processes = check_processes(scope)
    verify_measurable(processes, scope)
    priors = check_priors(scope, splitter)
    splitter.verify_arcs_filled()

    network = None
    if all(site.graph for site in scope.shape.sites) and scope.report.emptiness_is_reliable:
        network = _freeze_network(scope.shape, tests)
    return _NetworkStage(network, processes, priors)


def _freeze_network(shape: SiteTree, tests: dict[str, Test]) -> Network:
    sites = [_freeze_site(site) for site in shape.sites]
    planes = {site.name: site for site in sites if isinstance(site, Plane)}
    units = {site.name: site for site in sites if isinstance(site, Unit)}
    return Network(planes, units, tests)


def _freeze_site(site: SiteBuilder) -> Plane | Unit:
    assert site.graph
    nodes, refinements = site.graph.frozen(site.name)
    weights = tuple(sorted(site.weights))
    common = site.name, site.graph.whole, nodes, refinements, weights
    if not site.is_unit:
        prosody = site.kind if site.is_prosody else None
        return Plane(*common, site.members, site.blocks, prosody)
    parts = tuple(part.name for part in site.parts)
    named_planes = [plane for plane in site.planes() if plane in site.named]
    named_sets = {plane.name: tuple(sorted(site.named[plane])) for plane in named_planes}
    return Unit(*common, parts, site.table, named_sets)
