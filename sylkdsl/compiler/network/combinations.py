"""Patterns over a unit, such as `(peak: [-long], coda: open)`, as sets of cells in its table.

A pattern is walked twice. `interpretation` first records the sets of members that it names, from
which `units.py` lays out the tables. `cells` can then evaluate it. In both, `owner` is the unit
whose table is meant, and `site` is `owner` or the part of it that the pattern describes.
"""

from collections.abc import Iterator

from sylkdsl.compiler.algebra import combine
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.inventory import slashed
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import respellings
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.syntax import tree

# How much a message lists. These are judgements, not measured.
_MAX_CELLS_SHOWN = 4
_MAX_MEMBERS_SHOWN = 3


def part_names(pattern: tree.Pattern) -> Iterator[tree.Reference]:
    """Yield the names before the colons of a pattern's outermost combinations."""
    match pattern:
        case tree.Combination(parts):
            yield from (name for name, _ in parts)
        case tree.Operation(terms):
            for term in terms:
                yield from part_names(term)


def holding_units(pattern: tree.Pattern, scope: Scope) -> list[SiteBuilder]:
    """Return the smallest units that hold every part that a pattern names.

    There are several where a unit occurs more than once, and none after a reported mistake.
    """
    report = scope.report
    holders: list[SiteBuilder] | None = None
    for name in part_names(pattern):
        sites, rest = scope.shape.descend(name.path)
        if not sites or rest:
            report.unknown("part", name.path[-1], name.span, scope.shape.words())
            return []
        around = dict.fromkeys(
            unit for site in sites for unit in site.ancestors if unit.declaration
        )
        holders = list(around) if holders is None else [unit for unit in holders if unit in around]
    if holders is None:
        hint = "Name the parts, as in `(peak: [-long], coda: empty)`."
        report.error("wrong-kind", pattern.span, "this is no set of combinations", hint)
        return []
    if not holders and not report.incomplete:
        report.error("wrong-kind", pattern.span, "no unit holds all these parts")
    larger = {ancestor for unit in holders for ancestor in unit.ancestors}
    return [unit for unit in holders if unit not in larger]


def record_named_sets(
    pattern: tree.Pattern, site: SiteBuilder, owner: SiteBuilder, scope: Scope
) -> set[SiteBuilder]:
    """Add to `owner.named` the sets of members that a pattern names.

    Returns the units whose nodes the pattern refers to, since `owner` needs their sets too.
    """
    if not site.is_unit:
        members = _selected(pattern, site, scope)
        if members is not None:
            owner.named.setdefault(site, set()).add(members)
        return set()
    referred: set[SiteBuilder] = set()
    match pattern:
        case tree.Reference(("empty",)):
            record_emptiness(site, owner)
        case tree.Reference(path):
            sites, _ = scope.shape.descend(path, site)
            referred.update(sites or [site])
        case tree.Operation(terms):
            for term in terms:
                referred |= record_named_sets(term, site, owner, scope)
        case tree.Combination(parts):
            for name, inner in parts:
                if part := _check_part(name, site, scope):
                    referred |= record_named_sets(inner, part, owner, scope)
    return referred


def record_emptiness(unit: SiteBuilder, owner: SiteBuilder) -> None:
    """Add to `owner.named` the sets that it needs to tell whether `unit` is absent."""
    for plane in unit.planes():
        owner.named.setdefault(plane, set()).add(_empty_member(plane))


def cells(pattern: tree.Pattern, site: SiteBuilder, owner: SiteBuilder, scope: Scope) -> int | None:
    """Return the cells of `owner`'s table in which `site` matches, or None after a mistake."""
    if not site.is_unit:
        members = _selected(pattern, site, scope)
        return None if members is None else where(site, members, owner)
    match pattern:
        case tree.Anything():
            return bits.full(owner.table.size)
        case tree.Reference(("empty",)):
            return absent(site, owner)
        case tree.Reference(path) if path[0] not in ("any", "else"):
            return _node_cells(pattern, site, owner, scope)
        case tree.Operation(terms, operators):
            return _fold([cells(term, site, owner, scope) for term in terms], operators)
        case tree.Combination(parts):
            checked = [(_check_part(name, site, scope), inner) for name, inner in parts]
            sets = [cells(inner, part, owner, scope) if part else None for part, inner in checked]
            return _fold(sets, "&" * (len(sets) - 1))
    slot = site.parts[0].slot if site.parts else "part"
    example = f"({slot}: ...)"
    message = f"`{site.name}` is a unit, so this must be a set of combinations"
    hint = f"Name its parts, as in `{example}`."
    fixes = respellings(pattern.span.text, [example])
    scope.report.error("wrong-kind", pattern.span, message, hint, fixes=fixes)
    return None


def where(plane: SiteBuilder, members: int, owner: SiteBuilder) -> int:
    """Return the cells of `owner`'s table whose block of `plane` has one of these members."""
    blocks = (at for at, block in enumerate(plane.blocks) if block & members)
    return owner.table.where(plane.name, blocks)


def absent(unit: SiteBuilder, owner: SiteBuilder) -> int:
    """Return the cells of `owner`'s table in which every plane of `unit` is empty."""
    all_empty = bits.full(owner.table.size)
    for plane in unit.planes():
        all_empty &= where(plane, _empty_member(plane), owner)
    return all_empty


def describe_cells(cell_set: int, unit: SiteBuilder) -> str:
    """Write the first few combinations of a set of cells in prose, for a message."""
    shown = [_describe_cell(cell, unit) for cell in bits.indices(cell_set)[:_MAX_CELLS_SHOWN]]
    if cell_set.bit_count() > _MAX_CELLS_SHOWN:
        shown.append("others")
    return in_prose(shown)


def _describe_cell(cell: int, unit: SiteBuilder) -> str:
    planes = {plane.name: plane for plane in unit.planes()}
    parts = []
    for name, block in unit.table.blocks_at(cell).items():
        plane = planes[name]
        strings = plane.strings(plane.blocks[block])
        shown = [slashed(string) for string in strings[:_MAX_MEMBERS_SHOWN]]
        if len(strings) > _MAX_MEMBERS_SHOWN:
            shown.append("...")
        parts.append(f"{name}: {' | '.join(shown)}")
    return f"({', '.join(parts)})" if parts else f"all of `{unit.name}`"


def _selected(pattern: tree.Pattern, plane: SiteBuilder, scope: Scope) -> int | None:
    """The members that match, or None if the pattern or the plane itself has a mistake."""
    return scope.select(pattern, plane) if plane.graph else None


def _empty_member(plane: SiteBuilder) -> int:
    """The set of the empty string, which sorts first if the plane has it."""
    return 1 if plane.members[:1] == ((),) else 0


def _fold(sets: list[int | None], operators: str) -> int | None:
    """Combine sets from left to right. If any is None, so is the result."""
    result, *rest = sets
    for operator, other in zip(operators, rest, strict=True):
        if result is None or other is None:
            return None
        result = combine(result, operator, other)
    return result


def _node_cells(
    reference: tree.Reference, site: SiteBuilder, owner: SiteBuilder, scope: Scope
) -> int | None:
    """The cells of a node, which must belong to `owner` or to a unit inside it."""
    located = scope.locate(reference, site)
    if not located:
        return None
    unit, node = located[0]
    if len(located) == 1 and unit.is_unit and owner in (unit, *unit.ancestors):
        return node if unit is owner else unit.table.map_cells(node, owner.table)
    message = f"`{reference.span.text}` is no set of combinations of `{site.name}`"
    with_part = f"({unit.slot}: {reference.span.text})"
    hint = f"Say which part it is for: `{with_part}`."
    fixes = respellings(reference.span.text, [with_part])
    scope.report.error("wrong-kind", reference.span, message, hint, fixes=fixes)
    return None


def _check_part(name: tree.Reference, unit: SiteBuilder, scope: Scope) -> SiteBuilder | None:
    """The one site of this name at any depth inside a unit."""
    sites, rest = scope.shape.descend(name.path)
    inside = [] if rest else [site for site in sites if unit in site.ancestors]
    if len(inside) == 1:
        return inside[0]
    if inside:
        choices = [site.name for site in inside]
        message = f"`{unit.name}` holds `{name.span.text}` more than once"
        hint = f"Write {in_prose(quoted(choices), last='or')}."
        fixes = respellings(name.span.text, choices)
        scope.report.error("ambiguous", name.span, message, hint, fixes=fixes)
    else:
        known = [site.slot for site in unit.walk() if site is not unit]
        scope.report.unknown(f"part of `{unit.name}` called", name.span.text, name.span, known)
    return None
