"""`refine` declarations to the arcs of each site's graph."""

from collections import defaultdict
from collections.abc import Hashable
from functools import partial

from sylkdsl.compiler.network.splits import Splitter
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.scope import Scope
from sylkdsl.compiler.worklist import Task
from sylkdsl.syntax import tree


def refinement_tasks(scope: Scope, splitter: Splitter) -> dict[SiteBuilder, list[Task]]:
    tasks = defaultdict(list)
    for refine in scope.declarations.of(tree.Refine):
        split = refine.split
        arcs = [arc.name.text for arc in split.arcs or ()]
        values = scope.inventory.features.get(split.by.text, ()) if split.arcs is None else ()
        patterns = [arc.pattern for arc in split.arcs or ()]
        used = [refine.node, *(name for pattern in patterns for name in tree.references(pattern))]
        sites = sites_of(refine.node, scope)
        for site in sites:
            perform = partial(_refine, refine, site, scope, splitter)
            needs = [(reference, site) for reference in used]
            tasks[site].append(Task(refine.name, [split.name, *arcs, *values], [*needs], perform))
        if not sites:
            scope.report.unsettled.update([split.name, *arcs, *values])
    return tasks


def sites_of(node: tree.Reference, scope: Scope) -> list[SiteBuilder]:
    """The sites that a declaration is for. Its node must be a path from one of them."""
    sites = scope.shape.descend(node.path)[0]
    if not sites:
        word, hint = node.path[0], ""
        if scope.is_class(word):
            hint = f"`{word}` is a class. Only constituents and units have networks."
        scope.report.unknown("constituent or unit", word, node.span, scope.shape.words(), hint)
    return sites


def _refine(
    refine: tree.Refine, site: SiteBuilder, scope: Scope, splitter: Splitter
) -> list[Hashable] | None:
    split = refine.split
    node = dict(scope.locate(refine.node, site) or ()).get(site)
    refinement = None if node is None else splitter.divide(site, node, split)
    if node is None or refinement is None or site.graph is None:
        site.damaged |= split.arcs is None
        for arc in split.arcs or () if node is None and not site.is_unit else ():
            if arc.pattern != tree.Reference(("else",), arc.pattern.span):
                scope.term(arc.pattern, site)  # its own mistakes are independent of the node's
        return None
    first = site.graph.refinements[node].get(split.name)
    if first and first.arcs != refinement.arcs:
        hint = "Both lines refine the same set of members, so they need different names."
        scope.report.duplicate(f"the refinement `{split.name}`", split.span, first.span, hint)
        return None
    site.graph.add(node, split.name, refinement)
    words = [split.name, *refinement.arcs]
    for word in words:
        scope.arc_holders.setdefault(word, {})[site] = None
    return [*words, *((site, node, word) for word in words)]
