"""Lark's parse trees to our syntax tree."""

import re
from typing import Any

from attrs import evolve
from lark import Token, Tree

from sylkdsl.support.diagnostics import Source, Span
from sylkdsl.support.wording import normalise
from sylkdsl.syntax import tree

_PATH_SEGMENT = re.compile(r'"(?:[^"]|"")*"|[^.]+')
"""What stands between the dots of a name. A quoted segment may hold dots."""
_SEPARATORS = ("NEWLINE", "_COMMA")

type _Names = tuple[tree.Reference, ...]
type _Words = tuple[tree.Word, ...]
type _Arguments = tuple[tree.Argument, ...]
type _Declarations = list[tree.Declaration]


def unquote(text: str) -> str:
    """Return a word in normal form, without its quotes. Inside them, a doubled quote means one."""
    if text.startswith('"'):
        text = text[1:-1].replace('""', '"')
    return normalise(text)


def _heading(span: Span) -> tree.Word:
    """A declaration without a name goes by its text, with single spaces."""
    return tree.Word(normalise(" ".join(span.text.split())), span)


def _split_heading(node: tree.Reference, split: tree.Split) -> tree.Word:
    return tree.Word(normalise(f"{node.span.text} by {split.span.text}"), split.span)


class Builder:
    """Builds nodes from a parse of the text that starts at `offset` in a source.

    Apart from `build` and `span`, each public method is named after a rule of grammar/sylk.lark.
    It takes the rule's children, already built, with None for an optional child that is absent.
    """

    def __init__(self, source: Source, offset: int) -> None:
        self._source = source
        self._offset = offset

    def build(self, node: Tree[Token]) -> Any:
        """Build a node from the bottom up. A statement gives a list of declarations."""
        children = []
        for child in node.children:
            if isinstance(child, Tree):
                children.append(self.build(child))
            elif not isinstance(child, Token) or child.type not in _SEPARATORS:
                children.append(child)
        return getattr(self, node.data)(*children)

    def span(self, first: Token, last: Token | None = None) -> Span:
        """Return the stretch of the source that one token covers, or from `first` to `last`."""
        if last is None:
            last = first
        assert first.start_pos is not None and last.end_pos is not None
        return Span(self._source, first.start_pos + self._offset, last.end_pos + self._offset)

    def _word(self, token: Token) -> tree.Word:
        return tree.Word(unquote(token.value), self.span(token))

    def _words(self, *tokens: Token) -> _Words:
        return tuple(map(self._word, tokens))

    def _number(self, token: Token) -> tree.Number:
        return tree.Number(float(token), self.span(token))

    def _path(self, token: Token) -> tree.Reference:
        segments = _PATH_SEGMENT.findall(token)
        return tree.Reference(tuple(map(unquote, segments)), self.span(token))

    # Lists

    def commas(self, *items: object) -> tuple[object, ...]:
        """Gather the items of a list or a block."""
        return items

    lines = entries = commas
    values = labels = _words

    def names(self, *tokens: Token) -> _Names:
        """Build a list of dotted names, such as `onset.plosive, coda`."""
        return tuple(map(self._path, tokens))

    # Statements

    def inclusion(self, keyword: Token, target: Token) -> _Declarations:
        """Build `import` or `extend`, of a bundled name or a quoted path."""
        return [tree.Directive(keyword.value, self._word(target), quoted=target.type == "QUOTED")]

    def replacement(self, declarations: _Declarations) -> _Declarations:
        """Pass on what follows `replace`. The parser marks the statement as replacing."""
        return declarations

    def removal(self, heading: Token) -> _Declarations:
        """Build `remove class C`, whose name is all that follows the keyword."""
        return [tree.Directive("remove", _heading(self.span(heading)))]

    def feature(self, name: Token, values: _Words | None) -> _Declarations:
        """Build `feature voice` or `feature height {high low}`."""
        return [tree.Feature("feature", self._word(name), values)]

    def phones(self, keyword: Token, *children: Any) -> _Declarations:
        """Build `phone p t [stop]`, or `silence` or `noise`, with a declaration for each name."""
        *names, features = children
        return [tree.PhoneDeclaration(keyword.value, self._word(name), features) for name in names]

    def derivation(self, mark: Token, features: tree.Bundle, bases: tree.Pattern) -> _Declarations:
        """Build `derive ː [+long] from V`."""
        heading = _heading(self.span(mark).to(bases.span))
        return [tree.Derivation("derive", heading, self._word(mark), features, bases)]

    def alias(self, phone: Token, *names: Token) -> _Declarations:
        """Build `alias phone = other names`, with a declaration for each other name."""
        return [tree.Alias("alias", self._word(name), self._word(phone)) for name in names]

    def alphabet(
        self, name: Token, base: Token | None, spellings: tuple[tree.Spelling, ...]
    ) -> _Declarations:
        """Build `alphabet name from base { ... }`."""
        parent = self._word(base) if base else None
        return [tree.AlphabetDeclaration("alphabet", self._word(name), parent, spellings)]

    spelling = tree.Spelling

    def definition(self, keyword: Token, name: Token, pattern: tree.Pattern) -> _Declarations:
        """Build `class name = pattern` or `constituent name = pattern`."""
        return [tree.Definition(keyword.value, self._word(name), pattern)]

    def unit(self, name: Token, *slots: tree.Slot) -> _Declarations:
        """Build `unit rhyme = peak coda`."""
        return [tree.UnitDeclaration("unit", self._word(name), slots)]

    def slot(self, name: Token | None, kind: Token, optional: Token | None) -> tree.Slot:
        """Build a part of a unit, `name: kind?`. Without a name it is named after its kind."""
        return tree.Slot(self._word(name or kind), self._word(kind), bool(optional))

    def prosody(self, name: Token, bearer: Token, values: _Words) -> _Declarations:
        """Build `prosody stress on syllable { strong weak }`."""
        return [tree.Prosody("prosody", self._word(name), self._word(bearer), values)]

    def refine(self, nodes: _Names, splits: tuple[tree.Split, ...]) -> _Declarations:
        """Build `refine nodes by splits`, with a declaration for each node and split."""
        return [
            tree.Refine("refine", _split_heading(node, split), node, split)
            for node in nodes
            for split in splits
        ]

    def split(
        self,
        first: Token,
        second: Token | None,
        arcs: tuple[tree.Named, ...] | None,
        *crossed: Token,
    ) -> tree.Split:
        """Build what follows `by`. Of two words, as in `first place`, the first is an edge."""
        edge = self._word(first) if second else None
        last = crossed[-1] if crossed else second
        by = self._word(second or first)
        return tree.Split(edge, by, arcs, self.span(first, last), self._words(*crossed))

    def arc(self, name: Token, pattern: tree.Pattern) -> tree.Named:
        """Build a pattern with a name: an arc, a compound question or a named topic."""
        return tree.Named(self._word(name), pattern)

    def constraint(
        self, keyword: Token, pattern: tree.Pattern, options: _Arguments | None
    ) -> _Declarations:
        """Build `forbid pattern` or `rare pattern`."""
        return [tree.Constraint(keyword.value, _heading(pattern.span), pattern, options or ())]

    def prior(self, at: Token, first: Token, second: Token | None, shares: Any) -> _Declarations:
        """Build `prior node by split { shares }`."""
        node = self._path(at)
        split = self.split(first, second, None)
        return [tree.Prior("prior", _split_heading(node, split), node, split, shares)]

    def share(self, arc: Token, amount: Token) -> tuple[tree.Word, tree.Number]:
        """Build an entry of a prior, such as `high = 0.3`."""
        return self._word(arc), self._number(amount)

    def assertion(
        self, subjects: tuple[tree.Pattern, ...], verb: Token, other: tree.Pattern | None
    ) -> _Declarations:
        """Build `assert subjects relation other`, where some relations take no other pattern."""
        relation = _heading(self.span(verb))
        last = other or relation
        heading = _heading(subjects[0].span.to(last.span))
        return [tree.Assertion("assert", heading, subjects, relation, other)]

    def process(self, name: Token, calls: tuple[tree.Call, ...]) -> _Declarations:
        """Build `process name = calls`."""
        return [tree.Process("process", self._word(name), calls)]

    def test(
        self,
        name: Token,
        at: _Names,
        by: tree.Split,
        using: _Names | None,
        options: _Arguments | None,
    ) -> _Declarations:
        """Build `test name at nodes by split using processes with options`."""
        return [
            tree.TestDeclaration("test", self._word(name), at, (by,), using or (), options or ())
        ]

    def family(
        self,
        name: Token | None,
        under: _Names,
        by: tuple[tree.Split, ...] | None,
        using: _Names | None,
        options: _Arguments | None,
    ) -> _Declarations:
        """Build `tests prefix under nodes ...`, with a declaration for each node."""
        prefix = self._word(name).text if name else ""
        by_clause = ""
        if by:
            by_clause = " by " + ", ".join(split.span.text for split in by)
        declarations: _Declarations = []
        for node in under:
            heading = f"{prefix} under {node.span.text}{by_clause}".strip()
            family = tree.TestDeclaration(
                keyword="tests",
                name=tree.Word(normalise(heading), node.span),
                nodes=(node,),
                splits=by or (),
                processes=using or (),
                options=options or (),
                prefix=prefix,
            )
            declarations.append(family)
        return declarations

    def options(self, arguments: _Arguments) -> _Arguments:
        """Pass on what follows `with`."""
        return arguments

    def call(self, name: Token, arguments: _Arguments | None) -> tree.Call:
        """Build `name(arguments)`, or a bare name. The span is that of the name."""
        return tree.Call(self._word(name), arguments or (), self.span(name))

    def argument(self, key: Token | None, value: Token | tree.Call) -> tree.Argument:
        """Build `key: value`, or a value alone."""
        name = self._word(key) if key else None
        if isinstance(value, tree.Call):
            return tree.Argument(name, value)
        if value.type == "NUMBER":
            return tree.Argument(name, self._number(value))
        return tree.Argument(name, self._word(value))

    def label(self, name: Token, template: Token, fields: Any, options: Any) -> _Declarations:
        """Build `label name = "template" { fields } with options`."""
        return [
            tree.LabelDeclaration(
                "label", self._word(name), self._word(template), fields or (), options or ()
            )
        ]

    def field(self, name: Token, call: tree.Call) -> tuple[tree.Word, tree.Call]:
        """Build a field of a label, `name = call`."""
        return self._word(name), call

    def questions(self, name: Token, label: Token, entries: Any) -> _Declarations:
        """Build `questions name for label { entries }`."""
        return [tree.Questions("questions", self._word(name), self._word(label), entries)]

    ask = tree.Ask

    def ask_each(self, fields: _Names, pattern: tree.Pattern) -> tree.Ask:
        """Build `ask fields about each pattern`."""
        return tree.Ask(fields, (pattern,), per_value=True)

    def ask_counts(
        self, fields: _Names, limit: Token | tree.Listing | None = None
    ) -> tree.AskCounts:
        """Build `ask fields up to limit` or `ask fields as a number`."""
        if isinstance(limit, Token):
            return tree.AskCounts(fields, self._number(limit))
        return tree.AskCounts(fields, limit)

    def group(self, patterns: tuple[tree.Pattern, ...]) -> _Declarations:
        """Build `group patterns`, with a declaration for each pattern."""
        return [tree.Definition("group", _heading(pattern.span), pattern) for pattern in patterns]

    # Patterns

    def expression(self, pattern: tree.Pattern) -> tree.Pattern:
        """Pass on a pattern that stands alone, outside any spec."""
        return pattern

    def pattern(self, *children: Any) -> tree.Pattern:
        """Build `a | b - c`, from terms and operators in turn."""
        terms = children[::2]
        # An operator's token includes the space and comments after it.
        operators = "".join(token[0] for token in children[1::2])
        return tree.Operation(terms, operators, terms[0].span.to(terms[-1].span))

    def meet(self, *terms: tree.Pattern) -> tree.Pattern:
        """Build the intersection `a & b`."""
        return tree.Operation(terms, "&" * (len(terms) - 1), terms[0].span.to(terms[-1].span))

    def sequence(self, *terms: tree.Pattern) -> tree.Pattern:
        """Build terms that follow each other, such as `C V`."""
        return tree.Sequence(terms, terms[0].span.to(terms[-1].span))

    def term(self, inner: tree.Pattern, optional: Token | None) -> tree.Pattern:
        """Make a pattern optional if `?` follows it."""
        if not optional:
            return inner
        return tree.Option(inner, inner.span.to(self.span(optional)))

    def reference(self, name: Token, optional: Token | None) -> tree.Pattern:
        """Build a name, which is optional if `?` follows it."""
        return self.term(self._path(name), optional)

    def anything(self, dots: Token) -> tree.Pattern:
        """Build `...`."""
        return tree.Anything(self.span(dots))

    def bundle(self, *tokens: Token) -> tree.Pattern:
        """Build `[stop -voice]`."""
        return tree.Bundle(*self._delimited(tokens))

    def listing(self, *tokens: Token) -> tree.Pattern:
        """Build `{p t k}`."""
        return tree.Listing(*self._delimited(tokens))

    def literal(self, *tokens: Token) -> tree.Pattern:
        """Build `/s p l/`."""
        return tree.Literal(*self._delimited(tokens))

    def _delimited(self, tokens: tuple[Token, ...]) -> tuple[_Words, Span]:
        """The words between two delimiters, and the span that includes the delimiters."""
        opening, *inside, closing = tokens
        return self._words(*inside), self.span(opening, closing)

    def parentheses(self, opening: Token, inside: Any, closing: Token) -> tree.Pattern:
        """Build a combination, such as `(peak: V, coda: C)`, or a pattern in parentheses."""
        span = self.span(opening, closing)
        if isinstance(inside, tuple):
            return tree.Combination(inside, span)
        grouped: tree.Pattern = inside
        if isinstance(grouped, tree.Reference):
            return grouped  # It keeps its span, which is how its text is quoted back.
        return evolve(grouped, span=span)

    def part(self, name: Token, pattern: tree.Pattern) -> tuple[tree.Reference, tree.Pattern]:
        """Build one part of a combination, `name: pattern`."""
        return self._path(name), pattern
