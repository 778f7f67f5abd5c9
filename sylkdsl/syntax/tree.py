"""The syntax tree. Spans are left out of comparisons, so equal trees say the same thing."""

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
    value: float
    span: Span = field(eq=False, repr=False)


# Patterns


@frozen
class Reference:
    """`V`, `any` or `onset.plosive`."""

    path: tuple[str, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Anything:
    span: Span = field(eq=False, repr=False)


@frozen
class Bundle:
    """`[stop -voice]`"""

    values: tuple[Word, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Listing:
    """`{p t k}`"""

    phones: tuple[Word, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Literal:
    """`/s p l/`"""

    phones: tuple[Word, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Option:
    inner: Pattern
    span: Span = field(eq=False, repr=False)


@frozen
class Sequence:
    terms: tuple[Pattern, ...]
    span: Span = field(eq=False, repr=False)


@frozen
class Operation:
    """Terms joined from left to right by `|` and `-`, or by `&`."""

    terms: tuple[Pattern, ...]
    operators: str
    span: Span = field(eq=False, repr=False)


@frozen
class Combination:
    """`(peak: [-long], coda: open)`"""

    parts: tuple[tuple[Reference, Pattern], ...]
    span: Span = field(eq=False, repr=False)


Pattern = (
    Reference | Anything | Bundle | Listing | Literal | Option | Sequence | Operation | Combination
)


def references(pattern: Pattern) -> Iterator[Reference]:
    """The names in a pattern, apart from those inside a combination."""
    match pattern:
        case Reference():
            yield pattern
        case Option(inner):
            yield from references(inner)
        case Sequence(terms) | Operation(terms):
            for term in terms:
                yield from references(term)


def map_inner(change: Callable[[Pattern], Pattern], pattern: Pattern) -> Pattern:
    """The pattern with each pattern directly inside it changed."""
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
    by: Word
    arcs: tuple[Named, ...] | None
    span: Span = field(eq=False, repr=False)
    crossed: tuple[Word, ...] = ()
    """What follows each `and`."""

    @property
    def name(self) -> str:
        words = filter(None, [self.edge, self.by, *self.crossed])
        return "_".join(word.text for word in words).replace(".", "_")


@frozen
class Slot:
    name: Word
    kind: Word
    optional: bool


@frozen
class Spelling:
    meaning: tuple[Word, ...]
    forms: tuple[tuple[Word, ...], ...]


@frozen
class Ask:
    fields: tuple[Reference, ...]
    topics: tuple[Pattern | Named, ...]
    each: bool = False
    """Whether every value of the topic is a question of its own."""


@frozen
class AskCounts:
    """`ask n up to 7` or `up to {x 1..7}`, or without a limit, `ask n as a number`."""

    fields: tuple[Reference, ...]
    limit: Number | Listing | None


# Declarations. One that lists several things, such as `phone a b`, becomes one for each.


@frozen
class Declaration:
    keyword: str
    name: Word
    """What follows the keyword and tells this declaration from others of its kind."""


@frozen
class Feature(Declaration):
    values: tuple[Word, ...] | None


@frozen
class Sound(Declaration):
    features: Bundle | None


@frozen
class Derivation(Declaration):
    diacritic: Word
    features: Bundle
    bases: Pattern


@frozen
class Alias(Declaration):
    phone: Word


@frozen
class Alphabet(Declaration):
    base: Word | None
    spellings: tuple[Spelling, ...]


@frozen
class Definition(Declaration):
    """A class, a constituent or a group."""

    pattern: Pattern


@frozen
class Unit(Declaration):
    slots: tuple[Slot, ...]


@frozen
class Prosody(Declaration):
    bearer: Word
    values: tuple[Word, ...]


@frozen
class Refine(Declaration):
    node: Reference
    split: Split


@frozen
class Constraint(Declaration):
    pattern: Pattern
    options: tuple[Argument, ...]


@frozen
class Prior(Declaration):
    node: Reference
    split: Split
    shares: tuple[tuple[Word, Number], ...]


@frozen
class Assertion(Declaration):
    subjects: tuple[Pattern, ...]
    relation: Word
    other: Pattern | None


@frozen
class Process(Declaration):
    calls: tuple[Call, ...]


@frozen
class Test(Declaration):
    """One `test`, or with the keyword `tests`, a family whose names start with `prefix`."""

    nodes: tuple[Reference, ...]
    splits: tuple[Split, ...]
    processes: tuple[Reference, ...]
    options: tuple[Argument, ...]
    prefix: str = ""


@frozen
class Label(Declaration):
    template: Word
    fields: tuple[tuple[Word, Call], ...]
    options: tuple[Argument, ...] = ()


@frozen
class Questions(Declaration):
    label: Word
    entries: tuple[Ask | AskCounts | Named, ...]


@frozen
class Directive(Declaration):
    """`import`, `extend` or `remove`."""

    quoted: bool = False


@frozen
class Statement:
    declarations: tuple[Declaration, ...]
    replaces: bool
    span: Span = field(eq=False, repr=False)


@frozen
class Module:
    statements: tuple[Statement, ...]
    comments: tuple[Span, ...] = field(eq=False, repr=False)
    skipped: tuple[Span, ...] = field(eq=False, repr=False)
    """The declarations that could not be read."""
