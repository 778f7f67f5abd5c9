"""Classes, and the members of each plane."""

from collections.abc import Iterator
from functools import partial

from sylkdsl.compiler.algebra import Strings
from sylkdsl.compiler.gathering import Declarations
from sylkdsl.compiler.network.graph import Drafted, Graph
from sylkdsl.compiler.phonology.inventory import check_distinct
from sylkdsl.compiler.phonology.shape import SiteBuilder, SiteTree
from sylkdsl.compiler.report import Report, strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.compiler.worklist import Task, settle
from sylkdsl.spec.inventory import Inventory
from sylkdsl.spec.network import MAX_MEMBERS
from sylkdsl.support import bits
from sylkdsl.syntax import tree


def definition_tasks(scope: Scope) -> Iterator[Task]:
    for definition in scope.declarations.of(tree.Definition):
        if definition.keyword != "group":
            yield _task(definition, scope)


def _task(definition: tree.Definition, scope: Scope) -> Task:
    needs = [(reference, None) for reference in tree.references(definition.pattern)]
    perform = partial(_define, definition, scope)
    return Task(definition.name, [definition.name.text], [*needs], perform)


def _define(definition: tree.Definition, scope: Scope) -> list[str] | None:
    name, report = definition.name, scope.report
    strings = scope.strings(definition.pattern)
    if strings is None:
        return None
    if definition.keyword == "class":
        scope.classes[name.text] = strings
        return [name.text]
    if len(strings) > MAX_MEMBERS:
        message = f"`{name.text}` has {len(strings):,} members; the limit is {MAX_MEMBERS:,}"
        report.error("limit", name.span, message, "Divide it into the parts of a unit.")
    elif silent := [string for string in strings if not scope.inventory.pauses.isdisjoint(string)]:
        message = f"`{name.text}` holds a silence or noise, in {strings_listed(silent)}"
        report.error("wrong-kind", name.span, message, "Pauses stand between syllables.")
    elif strings:
        for plane in scope.shape.find(name.text):
            _fill(plane, strings)
        return [name.text]
    elif report.emptiness_is_reliable:
        report.error("empty-constituent", name.span, f"`{name.text}` has no members")
    return None


def _fill(plane: SiteBuilder, strings: Strings) -> Graph:
    plane.required = not plane.optional and () not in strings
    plane.members = tuple(sorted(strings | {()} if plane.may_be_absent else strings))
    plane.graph = Graph(bits.full(len(plane.members)))
    return plane.graph


def fill_prosodies(scope: Scope) -> None:
    """A prosody's members are its values, and each is a node."""
    for plane in scope.shape.bearers:
        assert isinstance(plane.declaration, tree.Prosody)
        if values := check_distinct(plane.declaration.values, scope.report):
            graph = _fill(plane, frozenset((value,) for value in values))
            arcs = {"".join(member) or "empty": 1 << at for at, member in enumerate(plane.members)}
            graph.add(graph.whole, "value", Drafted(arcs, "plain", plane.declaration.name.span))
            for arc in arcs:
                scope.arc_holders.setdefault(arc, {})[plane] = None
        else:
            scope.report.error("bad-declaration", plane.declaration.name.span, "it has no values")


def strings_so_far(
    declarations: Declarations,
    shape: SiteTree,
    report: Report,
    used: set[str],
    pattern: tree.Pattern,
    inventory: Inventory,
) -> Strings | None:
    """A derivation's bases. Its classes are read over the phones that exist before it."""
    scope = Scope(declarations, inventory, shape, report)
    scope.used = used
    needed: dict[str, tree.Definition] = {}
    pending = list(tree.references(pattern))
    while pending:
        reference = pending.pop()
        definition = declarations.named(reference.path[0])
        if shape.find(reference.path[0]):
            message = "a derivation cannot depend on a constituent, which is made from the phones"
            report.error("wrong-kind", reference.span, message, "Use features or a class.")
            return None
        if isinstance(definition, tree.Definition) and definition.name.text not in needed:
            needed[definition.name.text] = definition
            pending += tree.references(definition.pattern)
    settle([_task(definition, scope) for definition in needed.values()], scope)
    return scope.strings(pattern)
