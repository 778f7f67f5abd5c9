"""Each unit's table of combinations, which of its cells are permitted, and which are rare.

A unit such as `rhyme = peak coda` has too many combinations to list. So each plane is cut into
*blocks* of members that no pattern tells apart, and the unit gets a table with one cell for each
choice of blocks. A node of a unit is a bit set of those cells.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import prod

from sylkdsl.compiler.network.combinations import (
    absent,
    cells,
    holding_units,
    part_names,
    record_emptiness,
    record_named_sets,
    where,
)
from sylkdsl.compiler.network.cross_products import crossed_arcs
from sylkdsl.compiler.network.graph import Graph
from sylkdsl.compiler.options import check_options
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.report import strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.compiler.worklist import Task, settle
from sylkdsl.spec.combinations import MAX_CELLS, CombinationTable
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree

RARE_WEIGHT = 0.1
"""What `rare` multiplies a prior by, unless it gives a weight. It is a judgement, not measured."""
_RARE_OPTIONS = frozendict(weight=(1e-9, 1.0))
"""The lower limit keeps a rare combination possible. It is a judgement, not measured."""

# How much a message lists. Both are judgements, not measured.
_MAX_AXES_SHOWN = 8
_MAX_OTHER_BANS_SHOWN = 3

_EMPTY_MEMBER = 1
"""The empty string as a bit set. It sorts first among the members of a plane that has it."""

type _Constraints = Mapping[SiteBuilder, list[tree.Constraint]]


def check_units(
    scope: Scope, tasks: Mapping[SiteBuilder, list[Task]], probe: tree.Pattern | None
) -> None:
    """Give each unit its table and its graph, and apply every `forbid` and `rare`.

    The planes must be complete. `tasks` holds each unit's refinements, and `probe` is one more
    pattern that the tables must be fine enough for. A unit keeps no graph after an error.
    """
    units = [site for site in scope.shape.sites if site.is_unit]  # Inner units come first.
    constraints = _constraints_by_unit(scope)
    _collect_named_sets(units, constraints, probe, scope)
    _cut_into_blocks(units, scope)
    if not _make_tables(units, scope):
        return
    for unit in units:
        if all(part.graph for part in unit.parts):
            unit.graph = Graph(_permitted_cells(unit, _bans(unit, constraints), scope))
        settle(tasks.get(unit, []), scope)
        if unit.graph:
            _weigh_rare_combinations(unit, constraints, scope)
    for unit in reversed(units):
        _narrow_parts(unit, constraints, scope)
    _weigh_rare_nodes(scope)


def _constraints_by_unit(scope: Scope) -> _Constraints:
    """Each constraint on combinations, under the smallest units that hold the parts it names."""
    constraints = defaultdict(list)
    for constraint in scope.declarations.of(tree.Constraint):
        if constraint.keyword == "forbid":
            check_options(constraint.options, {}, scope.report)
        elif isinstance(constraint.pattern, tree.Reference):
            continue  # A rare node needs no table.
        units = holding_units(constraint.pattern, scope)
        if not units:
            scope.report.incomplete = True
        for unit in units:
            constraints[unit].append(constraint)
    return constraints


def _bans(unit: SiteBuilder, constraints: _Constraints) -> list[tree.Constraint]:
    return [ban for ban in constraints.get(unit, ()) if ban.keyword == "forbid"]


def _collect_named_sets(
    units: list[SiteBuilder], constraints: _Constraints, probe: tree.Pattern | None, scope: Scope
) -> None:
    """Fill each unit's `named` with the sets of members that its patterns tell apart."""
    patterns = {}
    for unit in units:
        patterns[unit] = [constraint.pattern for constraint in constraints.get(unit, ())]
    for unit, split in _splits_of_units(scope):
        patterns[unit] += [arc.pattern for arc in split.arcs or ()]
        if split.crossed:
            for plane, arcs in crossed_arcs(split, unit, scope):
                unit.named.setdefault(plane, set()).update(arcs.values())
    if probe and any(part_names(probe)):
        for unit in holding_units(probe, scope):
            patterns[unit].append(probe)
    for unit in units:
        _name_sets_in(patterns[unit], unit, scope)


def _name_sets_in(patterns: list[tree.Pattern], unit: SiteBuilder, scope: Scope) -> None:
    if unit.may_be_absent:
        record_emptiness(unit, unit)
    units_used: set[SiteBuilder] = set()
    for pattern in patterns:
        units_used.update(record_named_sets(pattern, unit, unit, scope))
    # To use the nodes of an inner unit, this table must be at least as fine as that unit's.
    for inner in units_used:
        if unit in inner.ancestors:
            for plane, sets in inner.named.items():
                unit.named.setdefault(plane, set()).update(sets)


def _splits_of_units(scope: Scope) -> Iterator[tuple[SiteBuilder, tree.Split]]:
    """What follows each `by` in a refinement or a test of a unit, with that unit."""
    splits = [(refine.node, refine.split) for refine in scope.declarations.of(tree.Refine)]
    for test in scope.declarations.of(tree.TestDeclaration):
        splits += [(test.nodes[0], split) for split in test.splits]
    for node, split in splits:
        sites, _ = scope.shape.descend(node.path)
        for site in sites:
            if site.is_unit:
                yield site, split


def _cut_into_blocks(units: list[SiteBuilder], scope: Scope) -> None:
    """Partition each plane by all the sets that any unit names in it."""
    cuts: dict[SiteBuilder, list[int]] = defaultdict(list)
    for unit in units:
        for plane, sets in unit.named.items():
            cuts[plane] += sets
    for plane in scope.shape.top.planes():
        every_member = bits.full(len(plane.members))
        plane.blocks = tuple(bits.partition(every_member, cuts[plane]))


def _make_tables(units: list[SiteBuilder], scope: Scope) -> bool:
    """Give each unit a table, or report the first that would be too large and return False.

    A unit's axes are the planes inside it that it, or a unit around it, names.
    """
    for unit in reversed(units):
        outer_axes = unit.parent.table.axes if unit.parent else {}
        axes = {}
        for plane in unit.planes():
            if len(plane.blocks) > 1 and (plane in unit.named or plane.name in outer_axes):
                axes[plane.name] = len(plane.blocks)
        if prod(axes.values()) > MAX_CELLS and unit.declaration:
            shown = list(axes.items())[:_MAX_AXES_SHOWN]
            sizes = " × ".join(f"{count} in `{name}`" for name, count in shown)
            message = (
                f"`{unit.name}` tells over {MAX_CELLS:,} kinds of combination apart, the limit"
            )
            hint = f"Its patterns make groups of {sizes}. Name broader classes, or use inner units."
            scope.report.error("limit", unit.declaration.name.span, message, hint)
            return False
        unit.table = CombinationTable(axes)
    return True


def _permitted_cells(unit: SiteBuilder, bans: list[tree.Constraint], scope: Scope) -> int:
    """The cells that neither the unit's bans nor those of the units inside it forbid."""
    permitted = bits.full(unit.table.size)
    for ban in bans:
        permitted &= ~_forbidden_cells(ban, unit, scope)
    if unit.may_be_absent:
        # An optional unit has all of its required parts, or no part at all.
        for plane in _required_planes(unit):
            permitted &= ~where(plane, _EMPTY_MEMBER, unit)
        permitted |= absent(unit, unit)
    for part in unit.parts:
        if part.is_unit and part.graph:
            permitted &= part.table.map_cells(part.graph.whole, unit.table)
    return permitted


def _forbidden_cells(ban: tree.Constraint, unit: SiteBuilder, scope: Scope) -> int:
    """The cells that one ban forbids. A ban with a mistake forbids none."""
    _verify_not_circular(ban, unit, scope)
    forbidden = cells(ban.pattern, unit, unit, scope)
    if forbidden is None:
        scope.report.incomplete = True
        return 0
    if not forbidden and ban.name.span.source not in scope.report.inherited:
        scope.report.warn("idle-ban", ban.name.span, "this forbids nothing that could occur")
    return forbidden


def _verify_not_circular(ban: tree.Constraint, unit: SiteBuilder, scope: Scope) -> None:
    for reference in tree.references(ban.pattern):
        sites, _ = scope.shape.descend(reference.path, unit)
        # A path that names no site starts with an arc of the unit itself.
        if not sites or sites == [unit]:
            message = f"a ban on `{unit.name}` cannot use its nodes, which depend on its bans"
            scope.report.error("cycle", reference.span, message, "Name the parts instead.")


def _required_planes(unit: SiteBuilder) -> Iterator[SiteBuilder]:
    for part in unit.parts:
        if part.is_unit and not part.optional:
            yield from _required_planes(part)
        elif part.required:
            yield part


def _narrow_parts(unit: SiteBuilder, constraints: _Constraints, scope: Scope) -> None:
    """Keep in each inner unit only what this unit permits, and check that each plane is used."""
    if unit.graph is None:
        return
    permitted = unit.graph.whole
    for part in unit.parts:
        assert part.graph
        if part.is_unit:
            possible = part.graph.whole & unit.table.map_cells(permitted, part.table)
            part.graph = part.graph.restricted(possible)
        else:
            unused = [block for block in part.blocks if not where(part, block, unit) & permitted]
            _report_barred_members(bits.union(unused), part, unit, constraints, scope)


def _report_barred_members(
    barred: int, plane: SiteBuilder, unit: SiteBuilder, constraints: _Constraints, scope: Scope
) -> None:
    """Report the members of a plane, if any, that no permitted combination of its unit has."""
    strings = scope.report.reliable(plane.strings(barred))
    if not strings or not plane.declaration:
        return
    ban_spans: list[Span] = []
    for outer in plane.ancestors:
        for ban in _bans(outer, constraints):
            forbidden = cells(ban.pattern, outer, outer, scope) or 0
            if forbidden & where(plane, barred, outer):
                ban_spans.append(ban.name.span)
    first, *others = ban_spans or [plane.declaration.name.span]
    message = f"no permitted `{unit.name}` has {strings_listed(strings)} as its `{plane.slot}`"
    hint = f"Narrow the ban, or take them out of `{plane.kind}`."
    related = [(span, "with this ban") for span in others[:_MAX_OTHER_BANS_SHOWN]]
    scope.report.error("barred-member", first, message, hint, *related)


def _weigh_rare_combinations(unit: SiteBuilder, constraints: _Constraints, scope: Scope) -> None:
    for constraint in constraints.get(unit, ()):
        if constraint.keyword == "rare":
            rare_cells = cells(constraint.pattern, unit, unit, scope)
            _add_weight(unit, rare_cells, constraint, scope)


def _weigh_rare_nodes(scope: Scope) -> None:
    for constraint in scope.declarations.of(tree.Constraint, "rare"):
        if isinstance(constraint.pattern, tree.Reference):
            for site, node in scope.locate(constraint.pattern) or ():
                _add_weight(site, node, constraint, scope)


def _add_weight(
    site: SiteBuilder, members: int | None, constraint: tree.Constraint, scope: Scope
) -> None:
    """The options are checked even if the pattern had a mistake, and `members` is None."""
    options = check_options(constraint.options, _RARE_OPTIONS, scope.report)
    if members:
        site.weights.append((members, options.get("weight", RARE_WEIGHT)))
