"""`refine` declarations to the arcs of each site's graph."""

from collections import defaultdict
from collections.abc import Hashable
from functools import partial

from sylkdsl.compiler.network.splits import Splitter, is_else
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.scope import Scope
from sylkdsl.compiler.worklist import Task
from sylkdsl.syntax import tree


def refinement_tasks(scope: Scope, splitter: Splitter) -> dict[SiteBuilder, list[Task]]:
    """Return, for each site, a task for each declaration that refines it.

    A task waits until the node and the names in the arcs exist, and then adds the refinement to
    the site's graph.
    """
    tasks = defaultdict(list)
    for refine in scope.declarations.of(tree.Refine):
        provides = _names_provided(refine.split, scope)
        references = [refine.node]
        for arc in refine.split.arcs or ():
            references += tree.references(arc.pattern)
        sites = _check_sites(refine.node, scope)
        if not sites:
            scope.report.failed_names.update(provides)
        for site in sites:
            needs: list[tuple[tree.Reference, SiteBuilder | None]]
            needs = [(reference, site) for reference in references]
            perform = partial(_refine, refine, site, scope, splitter)
            tasks[site].append(Task(refine.name, provides, needs, perform))
    return tasks


def _names_provided(split: tree.Split, scope: Scope) -> list[str]:
    """The names of a refinement and of its arcs, as far as they are known in advance."""
    if split.arcs is None:
        return [split.name, *scope.inventory.features.get(split.by.text, ())]
    return [split.name, *(arc.name.text for arc in split.arcs)]


def locate_node(node: tree.Reference, scope: Scope) -> list[tuple[SiteBuilder, int]]:
    """Return the node that a declaration is for, in each occurrence of its site.

    The path must start with a constituent or unit. The list is empty after a mistake.
    """
    if not _check_sites(node, scope):
        return []
    return scope.locate(node) or []


def _check_sites(node: tree.Reference, scope: Scope) -> list[SiteBuilder]:
    """The sites that a node's path starts with."""
    sites, _ = scope.shape.descend(node.path)
    if not sites:
        word = node.path[0]
        hint = ""
        if scope.is_class(word):
            hint = f"`{word}` is a class. Only constituents and units have networks."
        scope.report.unknown("constituent or unit", word, node.span, scope.shape.words(), hint)
    return sites


def _refine(
    refine: tree.Refine, site: SiteBuilder, scope: Scope, splitter: Splitter
) -> list[Hashable] | None:
    """Add a refinement to a site. Returns the events that tasks may wait for, or None."""
    split = refine.split
    nodes = dict(scope.locate(refine.node, site) or ())
    node = nodes.get(site)
    refinement = None
    if node is not None:
        refinement = splitter.divide(site, node, split)
    elif not site.is_unit:
        _verify_patterns(split, site, scope)
    if node is None or refinement is None or site.graph is None:
        if split.arcs is None:
            site.damaged = True
        return None

    earlier = site.graph.refinements[node].get(split.name)
    if earlier and earlier.arcs != refinement.arcs:
        hint = "Both lines refine the same set of members, so they need different names."
        scope.report.duplicate(f"the refinement `{split.name}`", split.span, earlier.span, hint)
        return None
    site.graph.add(node, split.name, refinement)
    words = [split.name, *refinement.arcs]
    for word in words:
        scope.arc_holders.setdefault(word, {})[site] = None
    # A task waits either for a name anywhere, or for a name at one node.
    at_node = [(site, node, word) for word in words]
    return [*words, *at_node]


def _verify_patterns(split: tree.Split, plane: SiteBuilder, scope: Scope) -> None:
    """Report the mistakes in the arcs' patterns, which do not depend on finding the node."""
    for arc in split.arcs or ():
        if not is_else(arc.pattern):
            scope.term(arc.pattern, plane)
