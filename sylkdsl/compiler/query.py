"""Listing the members of any pattern over a spec's names, as `sylk show` does."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from math import prod

from attrs import evolve

from sylkdsl.compiler.algebra import MAX_STRINGS, Strings
from sylkdsl.compiler.gathering import Loader
from sylkdsl.compiler.network.combinations import cells, holding_units, part_names, where
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.pipeline import check_source, run_stages
from sylkdsl.compiler.report import Report, TooManyErrors
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.inventory import String
from sylkdsl.spec.spec import Spec
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import Source, SpecError, errors_among
from sylkdsl.syntax import tree
from sylkdsl.syntax.parser import parse_pattern


def members_of(
    expression: str, source: Source, load: Loader, alphabet: str | None = None
) -> tuple[Spec, list[String]]:
    """The compiled spec, and the strings of the pattern `expression`, shorter ones first.

    The pattern may write its phones in `alphabet`. A unit's combinations are given as their
    phones, without prosodies. Raises SpecError for a mistake in the spec or in the pattern.
    """
    pattern = parse_pattern(Source("<pattern>", expression))
    if alphabet:
        spelling = check_source(source, load).require().alphabet(alphabet)
        pattern = _transliterated(spelling, pattern)
    report = Report()
    with suppress(TooManyErrors):
        spec, scope = run_stages(source, load, report, pattern)
        if spec:
            strings = _strings(pattern, scope) or frozenset()
            if not report.errors:
                return spec, shortest_first(strings)
    raise SpecError(errors_among(report.diagnostics()))


def shortest_first(strings: Strings) -> list[String]:
    """The strings in the order in which they are shown: by length, and then by their phones."""
    return sorted(strings, key=lambda string: (len(string), string))


def _transliterated(alphabet: Alphabet, pattern: tree.Pattern) -> tree.Pattern:
    """The pattern with an alphabet's labels turned into the spec's phones."""
    match pattern:
        case tree.Literal(labels):
            return evolve(pattern, phones=_as_phones(labels, alphabet))
        case tree.Listing(labels):
            phones = [phone for label in labels for phone in _as_phones([label], alphabet)]
            return evolve(pattern, phones=tuple(phones))
    return tree.map_inner(partial(_transliterated, alphabet), pattern)


def _as_phones(labels: Sequence[tree.Word], alphabet: Alphabet) -> tuple[tree.Word, ...]:
    """The phones that a run of labels spells. A run that cannot be read is left as it is."""
    sounds, _, unknown = alphabet.read([label.text for label in labels])
    if unknown:
        return tuple(labels)
    span = labels[0].span.to(labels[-1].span)
    return tuple(tree.Word(sound.phone, span) for sound in sounds)


def _strings(pattern: tree.Pattern, scope: Scope) -> Strings | None:
    unit = _unit_of(pattern, scope)
    if unit is None:
        return scope.strings(pattern)
    return _combinations(pattern, unit, scope)


def _unit_of(pattern: tree.Pattern, scope: Scope) -> SiteBuilder | None:
    """The unit whose combinations the pattern stands for, or None if it stands for strings."""
    if any(part_names(pattern)):
        units = holding_units(pattern, scope)
        return units[0] if units else None
    for reference in tree.references(pattern):
        word = reference.path[0]
        sites, _ = scope.shape.descend(reference.path)
        if not sites and not scope.is_class(word):
            sites = list(scope.arc_holders.get(word, ()))
        if sites and all(site.is_unit for site in sites):
            return sites[0]
    return None


def _combinations(pattern: tree.Pattern, unit: SiteBuilder, scope: Scope) -> Strings | None:
    """The phones of each permitted combination that matches, or None after a mistake."""
    matching = cells(pattern, unit, unit, scope)
    if not matching or not unit.graph:
        return None
    matching &= unit.graph.whole
    choices = {plane: _blocks_used(plane, matching, unit) for plane in unit.planes()}

    size = _count_bound(choices)
    if max(size, prod(map(len, choices.values()))) > MAX_STRINGS:
        message = f"this may have {size:,} members; at most {MAX_STRINGS:,} can be listed"
        scope.report.error("limit", pattern.span, message, "Narrow some of its parts.")
        return None

    # An inner unit's table may tell apart blocks that this unit's does not, so each is asked.
    units = [site for site in unit.walk() if site.is_unit]
    conditions = [(unit.table, matching)]
    conditions += [(inner.table, inner.graph.whole) for inner in units if inner.graph]
    segmental = [plane for plane in choices if not plane.is_prosody]
    strings: set[String] = set()
    for chosen in product(*choices.values()):
        blocks = {plane.name: block for plane, block in zip(choices, chosen, strict=True)}
        if all((allowed >> table.cell(blocks)) & 1 for table, allowed in conditions):
            members = [plane.strings(plane.blocks[blocks[plane.name]]) for plane in segmental]
            strings.update(sum(parts, ()) for parts in product(*members))
    return frozenset(strings)


def _blocks_used(plane: SiteBuilder, unit_cells: int, unit: SiteBuilder) -> list[int]:
    """The numbers of the plane's blocks that occur in some of the unit's cells."""
    return [at for at, block in enumerate(plane.blocks) if where(plane, block, unit) & unit_cells]


def _count_bound(choices: dict[SiteBuilder, list[int]]) -> int:
    """How many strings the blocks would make if every combination of them were permitted."""
    count = 1
    for plane, numbers in choices.items():
        if not plane.is_prosody:
            count *= bits.union(plane.blocks[at] for at in numbers).bit_count()
    return count
