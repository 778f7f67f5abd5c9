"""Each unit's table, and which of its cells are permitted."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import prod

from sylkdsl.compiler.network.combinations import (
    absent,
    cells,
    holding_units,
    interpretation,
    name_emptiness,
    part_names,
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
from sylkdsl.syntax import tree

RARE_WEIGHT = 0.1


def check_units(
    scope: Scope, tasks: Mapping[SiteBuilder, list[Task]], probe: tree.Pattern | None
) -> None:
    """`probe` is one more pattern that the tables must be fine enough for."""
    units = [site for site in scope.shape.sites if site.is_unit]
    constraints = _placed_constraints(scope)
    patterns = {unit: [each.pattern for each in constraints[unit]] for unit in units}
    for unit, split in _unit_splits(scope):
        patterns[unit] += [arc.pattern for arc in split.arcs or ()]
        for plane, arcs in crossed_arcs(split, unit, scope) if split.crossed else ():
            unit.named.setdefault(plane, set()).update(arcs.values())
    if probe and any(part_names(probe)):
        for unit in holding_units(probe, scope):
            patterns[unit].append(probe)
    for unit in units:
        if unit.may_be_absent:
            name_emptiness(unit, unit)
        for inner in {
            s for pattern in patterns[unit] for s in interpretation(pattern, unit, unit, scope)
        }:
            for plane, sets in inner.named.items() if unit in inner.ancestors else ():
                unit.named.setdefault(plane, set()).update(sets)
    if not _lay_tables(units, scope):
        return
    for unit in units:
        if all(part.graph for part in unit.parts):
            unit.graph = Graph(_permitted(unit, constraints[unit], scope))
        settle(tasks.get(unit, []), scope)
        for constraint in constraints[unit] if unit.graph else ():
            if constraint.keyword == "rare":
                _weigh(unit, cells(constraint.pattern, unit, unit, scope), constraint, scope)
    for unit in reversed(units):
        _narrow_parts(unit, constraints, scope)
    _weigh_nodes(scope)


def _placed_constraints(scope: Scope) -> dict[SiteBuilder, list[tree.Constraint]]:
    placed = defaultdict(list)
    for constraint in scope.declarations.of(tree.Constraint):
        if constraint.keyword == "forbid":
            check_options(constraint.options, {}, scope.report)
        elif isinstance(constraint.pattern, tree.Reference):
            continue
        units = holding_units(constraint.pattern, scope)
        scope.report.incomplete |= not units
        for unit in units:
            placed[unit].append(constraint)
    return placed


def _unit_splits(scope: Scope) -> Iterator[tuple[SiteBuilder, tree.Split]]:
    splits = [(refine.node, refine.split) for refine in scope.declarations.of(tree.Refine)]
    splits += [(t.nodes[0], split) for t in scope.declarations.of(tree.Test) for split in t.splits]
    for node, split in splits:
        for site in scope.shape.descend(node.path)[0]:
            if site.is_unit:
                yield site, split


def _lay_tables(units: list[SiteBuilder], scope: Scope) -> bool:
    """A unit's axes are the planes inside it that it, or a unit around it, names."""
    cuts: dict[SiteBuilder, list[int]] = defaultdict(list)
    for unit in units:
        for plane, sets in unit.named.items():
            cuts[plane] += sets
    for plane in scope.shape.top.planes():
        plane.blocks = tuple(bits.partition(bits.full(len(plane.members)), cuts[plane]))
    for unit in reversed(units):
        outer = unit.parent.table.axes if unit.parent else {}
        axes = {
            plane.name: len(plane.blocks)
            for plane in unit.planes()
            if len(plane.blocks) > 1 and (plane in unit.named or plane.name in outer)
        }
        if prod(axes.values()) > MAX_CELLS and unit.declaration:
            sizes = " × ".join(f"{count} in `{name}`" for name, count in list(axes.items())[:8])
            message = (
                f"`{unit.name}` tells over {MAX_CELLS:,} kinds of combination apart, the limit"
            )
            hint = f"Its patterns make groups of {sizes}. Name broader classes, or use inner units."
            scope.report.error("limit", unit.declaration.name.span, message, hint)
            return False
        unit.table = CombinationTable(axes)
    return True


def _permitted(unit: SiteBuilder, constraints: list[tree.Constraint], scope: Scope) -> int:
    permitted = bits.full(unit.table.size)
    for ban in (each for each in constraints if each.keyword == "forbid"):
        _verify_not_circular(ban, unit, scope)
        barred = cells(ban.pattern, unit, unit, scope)
        scope.report.incomplete |= barred is None
        permitted &= ~(barred or 0)
        if barred == 0 and ban.name.span.source not in scope.report.inherited:
            scope.report.warn("idle-ban", ban.name.span, "this forbids nothing that could occur")
    if unit.may_be_absent:
        for plane in _required_planes(unit):
            permitted &= ~where(plane, 1, unit)
        permitted |= absent(unit, unit)
    for part in unit.parts:
        if part.is_unit and part.graph:
            permitted &= part.table.convey(part.graph.whole, unit.table)
    return permitted


def _verify_not_circular(ban: tree.Constraint, unit: SiteBuilder, scope: Scope) -> None:
    for reference in tree.references(ban.pattern):
        if (scope.shape.descend(reference.path, unit)[0] or [unit]) == [unit]:
            message = f"a ban on `{unit.name}` cannot use its nodes, which depend on its bans"
            scope.report.error("cycle", reference.span, message, "Name the parts instead.")


def _required_planes(unit: SiteBuilder) -> Iterator[SiteBuilder]:
    for part in unit.parts:
        if part.is_unit and not part.optional:
            yield from _required_planes(part)
        elif part.required:
            yield part


def _narrow_parts(
    unit: SiteBuilder, constraints: Mapping[SiteBuilder, list[tree.Constraint]], scope: Scope
) -> None:
    """Keep in each part only what some whole syllable holds."""
    if unit.graph is None:
        return
    for part in unit.parts:
        assert part.graph
        if part.is_unit:
            possible = part.graph.whole & unit.table.convey(unit.graph.whole, part.table)
            part.graph = part.graph.restricted(possible)
            continue
        barred = bits.union(b for b in part.blocks if not where(part, b, unit) & unit.graph.whole)
        strings = scope.report.reliable(part.strings(barred))
        if strings and part.declaration:
            bans = [
                ban.name.span
                for around in part.ancestors
                for ban in constraints.get(around, ())
                if ban.keyword == "forbid"
                and (cells(ban.pattern, around, around, scope) or 0) & where(part, barred, around)
            ]
            first, *others = bans or [part.declaration.name.span]
            message = (
                f"no permitted `{unit.name}` has {strings_listed(strings)} as its `{part.slot}`"
            )
            hint = f"Narrow the ban, or take them out of `{part.kind}`."
            related = [(span, "with this ban") for span in others[:3]]
            scope.report.error("barred-member", first, message, hint, *related)


def _weigh_nodes(scope: Scope) -> None:
    for constraint in scope.declarations.of(tree.Constraint, "rare"):
        if isinstance(constraint.pattern, tree.Reference):
            for site, node in scope.locate(constraint.pattern) or ():
                _weigh(site, node, constraint, scope)


def _weigh(
    site: SiteBuilder, members: int | None, constraint: tree.Constraint, scope: Scope
) -> None:
    options = check_options(constraint.options, {"weight": (1e-9, 1.0)}, scope.report)
    if members:
        site.weights.append((members, options.get("weight", RARE_WEIGHT)))
