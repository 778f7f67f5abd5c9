"""The members of any pattern, in the terms of a spec."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from math import prod

from attrs import evolve

from sylkdsl.compiler.algebra import MAX_STRINGS
from sylkdsl.compiler.gathering import Loader
from sylkdsl.compiler.network.combinations import cells, holding_units, part_names, where
from sylkdsl.compiler.phonology.shape import SiteBuilder
from sylkdsl.compiler.pipeline import Checked, check_source, run_stages
from sylkdsl.compiler.report import Report, TooManyErrors
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.inventory import String
from sylkdsl.spec.spec import Spec
from sylkdsl.support import bits
from sylkdsl.support.diagnostics import Source
from sylkdsl.syntax import tree
from sylkdsl.syntax.parser import parse_pattern


def members_of(
    expression: str, source: Source, load: Loader, alphabet: str | None = None
) -> tuple[Spec, list[String]]:
    """The spec, and the pattern's strings. A unit's combinations are given as their phones."""
    pattern = parse_pattern(Source("<pattern>", expression))
    if alphabet:
        pattern = _read_in(check_source(source, load).require().alphabet(alphabet), pattern)
    report, spec, strings = Report(), None, None
    with suppress(TooManyErrors):
        spec, scope = run_stages(source, load, report, pattern)
        if spec:
            unit = _unit_of(pattern, scope)
            strings = _combinations(pattern, unit, scope) if unit else scope.strings(pattern)
    spec = Checked(None if report.errors else spec, report.diagnostics()).require()
    return spec, sorted(strings or (), key=lambda string: (len(string), string))


def _read_in(alphabet: Alphabet, pattern: tree.Pattern) -> tree.Pattern:
    """The pattern with an alphabet's labels as phones. What it cannot read is left as it is."""

    def phones(words: Sequence[tree.Word]) -> tuple[tree.Word, ...]:
        sounds, _, unknown = alphabet.read([word.text for word in words])
        span = words[0].span.to(words[-1].span)
        return tuple(words if unknown else (tree.Word(sound.phone, span) for sound in sounds))

    match pattern:
        case tree.Literal(words):
            return evolve(pattern, phones=phones(words))
        case tree.Listing(words):
            return evolve(pattern, phones=tuple(each for word in words for each in phones([word])))
    return tree.map_inner(partial(_read_in, alphabet), pattern)


def _unit_of(pattern: tree.Pattern, scope: Scope) -> SiteBuilder | None:
    if any(part_names(pattern)):
        return next(iter(holding_units(pattern, scope)), None)
    for reference in tree.references(pattern):
        word = reference.path[0]
        holders = [] if scope.is_class(word) else list(scope.arc_holders.get(word, ()))
        sites = scope.shape.descend(reference.path)[0] or holders
        if sites and all(site.is_unit for site in sites):
            return sites[0]
    return None


def _combinations(pattern: tree.Pattern, unit: SiteBuilder, scope: Scope) -> set[String]:
    found = cells(pattern, unit, unit, scope)
    if not found or not unit.graph:
        return set()
    found &= unit.graph.whole
    planes = unit.planes()
    sets = [(inner, inner.graph.whole) for inner in unit.walk() if inner.is_unit and inner.graph]
    choices = [
        [at for at, block in enumerate(plane.blocks) if where(plane, block, unit) & found]
        for plane in planes
    ]
    spoken = [(p, blocks) for p, blocks in zip(planes, choices, strict=True) if not p.is_prosody]
    size = prod(bits.union(p.blocks[at] for at in blocks).bit_count() for p, blocks in spoken)
    if max(size, prod(map(len, choices))) > MAX_STRINGS:
        message = f"this may have {size:,} members; at most {MAX_STRINGS:,} can be listed"
        scope.report.error("limit", pattern.span, message, "Narrow some of its parts.")
        return set()
    strings: set[String] = set()
    for chosen in product(*choices):
        blocks = {plane.name: block for plane, block in zip(planes, chosen, strict=True)}
        if all(held >> site.table.cell(blocks) & 1 for site, held in [(unit, found), *sets]):
            members = [plane.strings(plane.blocks[blocks[plane.name]]) for plane, _ in spoken]
            strings.update(sum(parts, ()) for parts in product(*members))
    return strings
