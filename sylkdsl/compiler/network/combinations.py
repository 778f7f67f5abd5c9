"""Patterns over a unit, such as `(peak: [-long], coda: open)`, as sets of cells in its table."""

from collections.abc import Iterator

from sylkdsl.compiler.algebra import combine
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.inventory import slashed
from sylkdsl.support import bits
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.syntax import tree


def part_names(pattern: tree.Pattern) -> Iterator[tree.Reference]:
    match pattern:
        case tree.Combination(parts):
            yield from (name for name, _ in parts)
        case tree.Operation(terms):
            for term in terms:
                yield from part_names(term)


def holding_units(pattern: tree.Pattern, scope: Scope) -> list[SiteBuilder]:
    """The smallest units that hold every part that a pattern names."""
    holders: list[SiteBuilder] | None = None
    for name in part_names(pattern):
        sites, rest = scope.shape.descend(name.path)
        if not sites or rest:
            scope.report.unknown("part", name.path[-1], name.span, scope.shape.words())
            return []
        around = dict.fromkeys(
            unit for site in sites for unit in site.ancestors if unit.declaration
        )
        holders = [unit for unit in (around if holders is None else holders) if unit in around]
    if holders is None:
        hint = "Name the parts, as in `(peak: [-long], coda: empty)`."
        scope.report.error("wrong-kind", pattern.span, "this is no set of combinations", hint)
    elif not holders and not scope.report.incomplete:
        scope.report.error("wrong-kind", pattern.span, "no unit holds all these parts")
    larger = {ancestor for unit in holders or () for ancestor in unit.ancestors}
    return [unit for unit in holders or () if unit not in larger]


def interpretation(
    pattern: tree.Pattern, site: SiteBuilder, owner: SiteBuilder, scope: Scope
) -> set[SiteBuilder]:
    """Note in `owner` the sets that a pattern names. Gives the inner units whose nodes it uses."""
    borrowed: set[SiteBuilder] = set()
    match pattern:
        case _ if not site.is_unit:
            if site.graph and (members := scope.select(pattern, site)) is not None:
                owner.named.setdefault(site, set()).add(members)
        case tree.Reference(("empty",)):
            name_emptiness(site, owner)
        case tree.Reference(path):
            borrowed.update(scope.shape.descend(path, site)[0] or [site])
        case tree.Operation(terms):
            borrowed.update(*(interpretation(term, site, owner, scope) for term in terms))
        case tree.Combination(parts):
            for name, inner in parts:
                if part := _part(name, site, scope):
                    borrowed |= interpretation(inner, part, owner, scope)
    return borrowed


def name_emptiness(unit: SiteBuilder, owner: SiteBuilder) -> None:
    for plane in unit.planes():
        owner.named.setdefault(plane, set()).add(_empty(plane))


def cells(pattern: tree.Pattern, site: SiteBuilder, owner: SiteBuilder, scope: Scope) -> int | None:
    """The cells of `owner`'s table in which `site`, a part of it, matches a pattern."""
    match pattern:
        case _ if not site.is_unit:
            members = scope.select(pattern, site) if site.graph else None
            return None if members is None else where(site, members, owner)
        case tree.Anything():
            return bits.full(owner.table.size)
        case tree.Reference(("empty",)):
            return absent(site, owner)
        case tree.Reference(path) if path[0] not in ("any", "else"):
            return _node_cells(pattern, site, owner, scope)
        case tree.Operation(terms, operators):
            return _fold([cells(term, site, owner, scope) for term in terms], operators)
        case tree.Combination(parts):
            found = [(_part(name, site, scope), inner) for name, inner in parts]
            sets = [cells(inner, part, owner, scope) if part else None for part, inner in found]
            return _fold(sets, "&" * (len(sets) - 1))
    message = f"`{site.name}` is a unit, so this must be a set of combinations"
    hint = f"Name its parts, as in `({site.parts[0].slot if site.parts else 'part'}: ...)`."
    scope.report.error("wrong-kind", pattern.span, message, hint)
    return None


def where(plane: SiteBuilder, members: int, owner: SiteBuilder) -> int:
    blocks = (at for at, block in enumerate(plane.blocks) if block & members)
    return owner.table.where(plane.name, blocks)


def absent(unit: SiteBuilder, owner: SiteBuilder) -> int:
    found = bits.full(owner.table.size)
    for plane in unit.planes():
        found &= where(plane, _empty(plane), owner)
    return found


def described(found: int, unit: SiteBuilder) -> str:
    """Some combinations from a set of cells, for a message."""
    planes = {plane.name: plane for plane in unit.planes()}
    shown = []
    for cell in bits.indices(found)[:4]:
        parts = []
        for name, block in unit.table.blocks_at(cell).items():
            strings = planes[name].strings(planes[name].blocks[block])
            written = [slashed(string) for string in strings[:3]] + ["..."] * (len(strings) > 3)
            parts.append(f"{name}: {' | '.join(written)}")
        shown.append(f"({', '.join(parts)})" if parts else f"all of `{unit.name}`")
    return in_prose(shown + ["others"] * (found.bit_count() > 4))


def _empty(plane: SiteBuilder) -> int:
    return int(plane.members[:1] == ((),))


def _fold(sets: list[int | None], operators: str) -> int | None:
    result, *rest = sets
    for operator, other in zip(operators, rest, strict=True):
        result = None if result is None or other is None else combine(result, operator, other)
    return result


def _node_cells(
    reference: tree.Reference, site: SiteBuilder, owner: SiteBuilder, scope: Scope
) -> int | None:
    located = scope.locate(reference, site)
    if not located:
        return None
    unit, node = located[0]
    if len(located) == 1 and unit.is_unit and owner in (unit, *unit.ancestors):
        return node if unit is owner else unit.table.convey(node, owner.table)
    message = f"`{reference.span.text}` is no set of combinations of `{site.name}`"
    hint = f"Say which part it is for: `({unit.slot}: {reference.span.text})`."
    scope.report.error("wrong-kind", reference.span, message, hint)
    return None


def _part(name: tree.Reference, unit: SiteBuilder, scope: Scope) -> SiteBuilder | None:
    sites, rest = scope.shape.descend(name.path)
    inside = [] if rest else [site for site in sites if unit in site.ancestors]
    if len(inside) > 1:
        message = f"`{unit.name}` holds `{name.span.text}` more than once"
        hint = f"Write {in_prose(quoted(site.name for site in inside), last='or')}."
        scope.report.error("ambiguous", name.span, message, hint)
    elif not inside:
        known = [site.slot for site in unit.walk() if site is not unit]
        scope.report.unknown(f"part of `{unit.name}` called", name.span.text, name.span, known)
    return inside[0] if len(inside) == 1 else None
