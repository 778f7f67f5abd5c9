"""The syntax tree, whose meaning docs/language.md gives.

Spans are left out of comparisons, so two trees are equal if they differ only in layout.
"""

from collections.abc import Callable, Iterator

from attrs import evolve, field, frozen

from sylkdsl.support.diagnostics import Span


@frozen
class Word:
    """A name, phone or quoted text: normalised, and without its quotes."""

    text: str
    span: Span = field(eq=False, repr=False)


@frozen
class Number:
    """A number as written in the spec, held as a float even if it is whole."""

    value: float
    span: Span = field(eq=False, repr=False)


# Patterns


@frozen
class Reference:
    """A name, such as `V`, `any` or `onset.plosive`. `path` holds what the dots divide."""

    path: tuple[str, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Anything:
    """`...`, which stands for any string of phones, the empty one included."""

    span: Span = field(eq=False, repr=False)


@frozen
class Bundle:
    """`[stop -voice]`: the phones that have all these feature values."""

    values: tuple[Word, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Listing:
    """`{p t k}`: any one of these phones."""

    phones: tuple[Word, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Literal:
    """`/s p l/`: these phones in this order."""

    phones: tuple[Word, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Option:
    """`C?`: a pattern, or nothing."""

    inner: Pattern
    span: Span = field(eq=False, repr=False)


@frozen
class Sequence:
    """`C V`: patterns that follow each other."""

    terms: tuple[Pattern, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Operation:
    """Terms joined from left to right by `|` and `-`, or by `&`."""

    terms: tuple[Pattern, ...]
    operators: str
    """One character between each two terms."""
    span: Span = field(eq=False, repr=False)


@frozen
class Combination:
    """`(peak: [-long], coda: open)`: a pattern for each of several parts."""

    parts: tuple[tuple[Reference, Pattern], ...]
    span: Span = field(eq=False, repr=False)


type Pattern = (
    Reference | Anything | Bundle | Listing | Literal | Option | Sequence | Operation | Combination
)


def references(pattern: Pattern) -> Iterator[Reference]:
    """Yield the names in a pattern, apart from those inside a combination."""
    match pattern:
        case Reference():
            yield pattern
        case Option(inner):
            yield from references(inner)
        case Sequence(terms) | Operation(terms):
            for term in terms:
                yield from references(term)


def map_inner(change: Callable[[Pattern], Pattern], pattern: Pattern) -> Pattern:
    """Return the pattern with `change` applied to each pattern directly inside it."""
    match pattern:
        case Option(inner):
            return evolve(pattern, inner=change(inner))
        case Sequence(terms) | Operation(terms):
            return evolve(pattern, terms=tuple(map(change, terms)))
        case Combination(parts):
            return evolve(pattern, parts=tuple((name, change(inner)) for name, inner in parts))
    return pattern


# Pieces of declarations


@frozen
class Call:
    """`mfcc(13, over: onset)`, or a bare name."""

    name: Word
    arguments: tuple[Argument, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Argument:
    """`over: onset`, or a value alone. A bare name is a `Call`, and quoted text a `Word`."""

    key: Word | None
    value: Call | Number | Word


@frozen
class Named:
    """`name = pattern`: an arc, or a compound question."""

    name: Word
    pattern: Pattern


@frozen
class Split:
    """What follows `by`: `manner { ... }`, `height` or `first place`."""

    edge: Word | None
    """The first of two words, such as `first`."""
    by: Word
    arcs: tuple[Named, ...] | None
    span: Span = field(eq=False, repr=False)
    crossed: tuple[Word, ...] = ()
    """What follows each `and`."""

    @property
    def name(self) -> str:
        """The words joined by underscores, such as `first_place`. Dots become underscores too."""
        words = filter(None, [self.edge, self.by, *self.crossed])
        return "_".join(word.text for word in words).replace(".", "_")


@frozen
class Slot:
    """A part of a unit, `name: kind?`. Where no name is written, it is that of the kind."""

    name: Word
    kind: Word
    optional: bool


@frozen
class Spelling:
    """A line of an alphabet: some phones or prosody values, and each way to write them."""

    meaning: tuple[Word, ...]
    forms: tuple[tuple[Word, ...], ...]


@frozen
class Ask:
    """`ask fields about topics`, which makes questions of a label's fields."""

    fields: tuple[Reference, ...]
    topics: tuple[Pattern | Named, ...]
    per_value: bool = False
    """Whether every value of the topic is a question of its own."""


@frozen
class AskCounts:
    """`ask n up to 7` or `up to {x 1..7}`, or without a limit, `ask n as a number`."""

    fields: tuple[Reference, ...]
    limit: Number | Listing | None


# Declarations. One that lists several things, such as `phone a b`, becomes one for each.


@frozen
class Declaration:
    """What every declaration has: the keyword that opens it, and a name."""

    keyword: str
    name: Word
    """What follows the keyword and tells this declaration from others of its kind."""


@frozen
class Feature(Declaration):
    """`feature height {high low}`. A binary feature has None for its values."""

    values: tuple[Word, ...] | None


@frozen
class PhoneDeclaration(Declaration):
    """`phone p [stop -voice]`, or a `silence` or a `noise`."""

    features: Bundle | None


@frozen
class Derivation(Declaration):
    """`derive diacritic [features] from bases`, which makes phones from others."""

    diacritic: Word
    features: Bundle
    bases: Pattern


@frozen
class Alias(Declaration):
    """Another `name` for a phone, from `alias phone = name`."""

    phone: Word


@frozen
class AlphabetDeclaration(Declaration):
    """`alphabet name from base { spellings }`, where the base is optional."""

    base: Word | None
    spellings: tuple[Spelling, ...]


@frozen
class Definition(Declaration):
    """A class, a constituent or a group."""

    pattern: Pattern


@frozen
class UnitDeclaration(Declaration):
    """`unit rhyme = peak coda`, which joins constituents or other units."""

    slots: tuple[Slot, ...]


@frozen
class Prosody(Declaration):
    """`prosody name on bearer {values}`, such as stress or tone."""

    bearer: Word
    values: tuple[Word, ...]


@frozen
class Refine(Declaration):
    """`refine node by split`, for one node and one split."""

    node: Reference
    split: Split


@frozen
class Constraint(Declaration):
    """`forbid pattern`, or `rare pattern` with its options."""

    pattern: Pattern
    options: tuple[Argument, ...]


@frozen
class Prior(Declaration):
    """`prior node by split { arc = share }`, which declares how common each arc is."""

    node: Reference
    split: Split
    shares: tuple[tuple[Word, Number], ...]


@frozen
class Assertion(Declaration):
    """`assert subjects relation other`. Some relations, such as `parses`, have no other."""

    subjects: tuple[Pattern, ...]
    relation: Word
    other: Pattern | None


@frozen
class Process(Declaration):
    """`process name = calls`, which says what is measured for a test."""

    calls: tuple[Call, ...]


@frozen
class TestDeclaration(Declaration):
    """One `test`, or with the keyword `tests`, a family whose names start with `prefix`."""

    nodes: tuple[Reference, ...]
    splits: tuple[Split, ...]
    processes: tuple[Reference, ...]
    options: tuple[Argument, ...]
    prefix: str = ""


@frozen
class LabelDeclaration(Declaration):
    """`label name = "template" { fields }`, which lays out a full-context label."""

    template: Word
    fields: tuple[tuple[Word, Call], ...]
    options: tuple[Argument, ...] = ()


@frozen
class Questions(Declaration):
    """`questions name for label { entries }`, which declares a question set."""

    label: Word
    entries: tuple[Ask | AskCounts | Named, ...]


@frozen
class Directive(Declaration):
    """`import`, `extend` or `remove`."""

    quoted: bool = False
    """Whether the name is a quoted path, and not that of a bundled spec."""


@frozen
class Statement:
    """The declarations that one keyword makes, and whether `replace` came before it."""

    declarations: tuple[Declaration, ...]
    replaces: bool
    span: Span = field(eq=False, repr=False)


@frozen
class Module:
    """All that could be read of one file."""

    statements: tuple[Statement, ...]
    comments: tuple[Span, ...] = field(eq=False, repr=False)
    skipped: tuple[Span, ...] = field(eq=False, repr=False)
    """The declarations that could not be read."""
