"""`class`, `constituent` and `prosody` declarations: classes, and the members of each plane."""

from collections.abc import Iterator
from functools import partial

from sylkdsl.compiler.algebra import Strings
from sylkdsl.compiler.gathering import Declarations
from sylkdsl.compiler.network.graph import DraftRefinement, Graph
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
    """Yield a task for each class and constituent, which waits for the names in its pattern."""
    for definition in scope.declarations.of(tree.Definition):
        if definition.keyword != "group":
            yield _task(definition, scope)


def _task(definition: tree.Definition, scope: Scope) -> Task:
    needs: list[tuple[tree.Reference, SiteBuilder | None]]
    needs = [(reference, None) for reference in tree.references(definition.pattern)]
    perform = partial(_define, definition, scope)
    return Task(definition.name, [definition.name.text], needs, perform)


def _define(definition: tree.Definition, scope: Scope) -> list[str] | None:
    """Store a class or fill a constituent. Returns the name that is defined, or None."""
    name = definition.name
    strings = scope.strings(definition.pattern)
    if strings is None:
        return None
    if definition.keyword == "class":
        scope.classes[name.text] = strings
        return [name.text]
    if not _verify_members(name, strings, scope):
        return None
    for plane in scope.shape.find(name.text):
        _set_members(plane, strings)
    return [name.text]


def _verify_members(name: tree.Word, strings: Strings, scope: Scope) -> bool:
    """Whether these strings can be the members of a constituent."""
    report = scope.report
    if len(strings) > MAX_MEMBERS:
        message = f"`{name.text}` has {len(strings):,} members; the limit is {MAX_MEMBERS:,}"
        report.error("limit", name.span, message, "Divide it into the parts of a unit.")
        return False
    pauses = scope.inventory.pauses
    if with_pauses := [string for string in strings if not pauses.isdisjoint(string)]:
        message = f"`{name.text}` holds a silence or noise, in {strings_listed(with_pauses)}"
        report.error("wrong-kind", name.span, message, "Pauses stand between syllables.")
        return False
    if not strings and report.emptiness_is_reliable:
        report.error("empty-constituent", name.span, f"`{name.text}` has no members")
    return bool(strings)


def _set_members(plane: SiteBuilder, strings: Strings) -> Graph:
    """Give a plane its members, with the empty one if it may be absent. Returns its new graph."""
    plane.required = not plane.optional and () not in strings
    if plane.may_be_absent:
        strings = strings | {()}
    plane.members = tuple(sorted(strings))
    plane.graph = Graph(bits.full(len(plane.members)))
    return plane.graph


def fill_prosodies(scope: Scope) -> None:
    """Give each prosody's planes its values as members, and a refinement `value` to divide them."""
    for plane in scope.shape.bearers:
        prosody = plane.declaration
        assert isinstance(prosody, tree.Prosody)
        values = check_distinct(prosody.values, scope.report)
        if not values:
            scope.report.error("bad-declaration", prosody.name.span, "it has no values")
            continue
        graph = _set_members(plane, frozenset((value,) for value in values))
        arcs = {}
        for at, member in enumerate(plane.members):
            arc = "".join(member) or "empty"
            arcs[arc] = 1 << at
            scope.arc_holders.setdefault(arc, {})[plane] = None
        graph.add(graph.whole, "value", DraftRefinement(arcs, "plain", prosody.name.span))


def derivation_bases(
    declarations: Declarations,
    shape: SiteTree,
    report: Report,
    used: set[str],
    pattern: tree.Pattern,
    inventory: Inventory,
) -> Strings | None:
    """Return the strings of a derivation's bases, or None after a mistake.

    The classes in the pattern are evaluated over `inventory`, which holds only the phones that
    exist before the derivation. Their names are added to `used`.
    """
    scope = Scope(declarations, inventory, shape, report)
    scope.used = used
    needed: dict[str, tree.Definition] = {}
    pending = list(tree.references(pattern))
    while pending:
        reference = pending.pop()
        word = reference.path[0]
        if shape.find(word):
            message = "a derivation cannot depend on a constituent, which is made from the phones"
            report.error("wrong-kind", reference.span, message, "Use features or a class.")
            return None
        definition = declarations.named(word)
        if isinstance(definition, tree.Definition) and definition.name.text not in needed:
            needed[definition.name.text] = definition
            pending += tree.references(definition.pattern)
    settle([_task(definition, scope) for definition in needed.values()], scope)
    return scope.strings(pattern)
