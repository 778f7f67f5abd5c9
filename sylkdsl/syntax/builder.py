"""Lark's parse trees to our syntax tree. Each method is named after a rule of the grammar."""

import re
from typing import Any

from attrs import evolve
from lark import Token, Tree

from sylkdsl.support.diagnostics import Source, Span
from sylkdsl.support.wording import normalise
from sylkdsl.syntax import tree

_SEGMENT = re.compile(r'"(?:[^"]|"")*"|[^.]+')
Names = tuple[tree.Reference, ...]
Arguments = tuple[tree.Argument, ...]
Declared = list[tree.Declaration]


def unquote(text: str) -> str:
    return normalise(text[1:-1].replace('""', '"') if text.startswith('"') else text)


class Builder:
    def __init__(self, source: Source, offset: int) -> None:
        self._source = source
        self._offset = offset

    def build(self, node: Tree[Token]) -> Any:
        children = [
            self.build(child) if isinstance(child, Tree) else child
            for child in node.children
            if not (isinstance(child, Token) and child.type in ("NEWLINE", "_COMMA"))
        ]
        return getattr(self, node.data)(*children)

    def span(self, first: Token, last: Token | None = None) -> Span:
        start, end = first.start_pos, (first if last is None else last).end_pos
        assert start is not None and end is not None
        return Span(self._source, start + self._offset, end + self._offset)

    def _word(self, token: Token) -> tree.Word:
        return tree.Word(unquote(token.value), self.span(token))

    def _words(self, *tokens: Token) -> tuple[tree.Word, ...]:
        return tuple(map(self._word, tokens))

    def _number(self, token: Token) -> tree.Number:
        return tree.Number(float(token), self.span(token))

    def _path(self, token: Token) -> tree.Reference:
        return tree.Reference(tuple(map(unquote, _SEGMENT.findall(token))), self.span(token))

    @staticmethod
    def _heading(span: Span) -> tree.Word:
        """A declaration without a name goes by its own text."""
        return tree.Word(normalise(" ".join(span.text.split())), span)

    @staticmethod
    def _split_heading(node: tree.Reference, split: tree.Split) -> tree.Word:
        return tree.Word(normalise(f"{node.span.text} by {split.span.text}"), split.span)

    def commas(self, *items: object) -> tuple[object, ...]:
        return items

    lines = entries = commas
    values = labels = _words

    def names(self, *tokens: Token) -> Names:
        return tuple(map(self._path, tokens))

    # Statements

    def inclusion(self, keyword: Token, target: Token) -> Declared:
        return [tree.Directive(keyword.value, self._word(target), target.type == "QUOTED")]

    def replacement(self, declared: Declared) -> Declared:
        return declared

    def removal(self, heading: Token) -> Declared:
        return [tree.Directive("remove", self._heading(self.span(heading)))]

    def feature(self, name: Token, values: tuple[tree.Word, ...] | None) -> Declared:
        return [tree.Feature("feature", self._word(name), values)]

    def phones(self, keyword: Token, *rest: Any) -> Declared:
        return [tree.Sound(keyword.value, self._word(name), rest[-1]) for name in rest[:-1]]

    def derivation(self, mark: Token, features: tree.Bundle, bases: tree.Pattern) -> Declared:
        heading = self._heading(self.span(mark).to(bases.span))
        return [tree.Derivation("derive", heading, self._word(mark), features, bases)]

    def alias(self, phone: Token, *names: Token) -> Declared:
        return [tree.Alias("alias", self._word(name), self._word(phone)) for name in names]

    def alphabet(
        self, name: Token, base: Token | None, spellings: tuple[tree.Spelling, ...]
    ) -> Declared:
        parent = self._word(base) if base else None
        return [tree.Alphabet("alphabet", self._word(name), parent, spellings)]

    spelling = tree.Spelling

    def definition(self, keyword: Token, name: Token, pattern: tree.Pattern) -> Declared:
        return [tree.Definition(keyword.value, self._word(name), pattern)]

    def unit(self, name: Token, *slots: tree.Slot) -> Declared:
        return [tree.Unit("unit", self._word(name), slots)]

    def slot(self, name: Token | None, kind: Token, optional: Token | None) -> tree.Slot:
        return tree.Slot(self._word(name or kind), self._word(kind), bool(optional))

    def prosody(self, name: Token, bearer: Token, values: tuple[tree.Word, ...]) -> Declared:
        return [tree.Prosody("prosody", self._word(name), self._word(bearer), values)]

    def refine(self, nodes: Names, splits: tuple[tree.Split, ...]) -> Declared:
        return [
            tree.Refine("refine", self._split_heading(node, split), node, split)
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
        edge = self._word(first) if second else None
        span = self.span(first, crossed[-1] if crossed else second)
        return tree.Split(edge, self._word(second or first), arcs, span, self._words(*crossed))

    def arc(self, name: Token, pattern: tree.Pattern) -> tree.Named:
        return tree.Named(self._word(name), pattern)

    def constraint(
        self, keyword: Token, pattern: tree.Pattern, options: Arguments | None
    ) -> Declared:
        return [tree.Constraint(keyword.value, self._heading(pattern.span), pattern, options or ())]

    def prior(self, at: Token, first: Token, second: Token | None, shares: Any) -> Declared:
        node, split = self._path(at), self.split(first, second, None)
        return [tree.Prior("prior", self._split_heading(node, split), node, split, shares)]

    def share(self, arc: Token, amount: Token) -> tuple[tree.Word, tree.Number]:
        return self._word(arc), self._number(amount)

    def assertion(
        self, subjects: tuple[tree.Pattern, ...], verb: Token, other: tree.Pattern | None
    ) -> Declared:
        relation = self._heading(self.span(verb))
        heading = self._heading(subjects[0].span.to((other or relation).span))
        return [tree.Assertion("assert", heading, subjects, relation, other)]

    def process(self, name: Token, calls: tuple[tree.Call, ...]) -> Declared:
        return [tree.Process("process", self._word(name), calls)]

    def test(
        self, name: Token, at: Names, by: tree.Split, using: Names | None, options: Arguments | None
    ) -> Declared:
        return [tree.Test("test", self._word(name), at, (by,), using or (), options or ())]

    def family(
        self,
        name: Token | None,
        under: Names,
        by: tuple[tree.Split, ...] | None,
        using: Names | None,
        options: Arguments | None,
    ) -> Declared:
        prefix = self._word(name).text if name else ""
        only = f" by {', '.join(split.span.text for split in by)}" if by else ""
        return [
            tree.Test(
                "tests",
                tree.Word(normalise(f"{prefix} under {node.span.text}{only}".strip()), node.span),
                (node,),
                by or (),
                using or (),
                options or (),
                prefix,
            )
            for node in under
        ]

    def options(self, arguments: Arguments) -> Arguments:
        return arguments

    def call(self, name: Token, arguments: Arguments | None) -> tree.Call:
        return tree.Call(self._word(name), arguments or (), self.span(name))

    def argument(self, key: Token | None, value: Token | tree.Call) -> tree.Argument:
        name = self._word(key) if key else None
        if isinstance(value, tree.Call):
            return tree.Argument(name, value)
        return tree.Argument(name, (self._number if value.type == "NUMBER" else self._word)(value))

    def label(self, name: Token, template: Token, fields: Any, options: Any) -> Declared:
        words = self._words(name, template)
        return [tree.Label("label", words[0], words[1], fields or (), options or ())]

    def field(self, name: Token, call: tree.Call) -> tuple[tree.Word, tree.Call]:
        return self._word(name), call

    def questions(self, name: Token, label: Token, entries: Any) -> Declared:
        return [tree.Questions("questions", self._word(name), self._word(label), entries)]

    ask = tree.Ask

    def ask_each(self, fields: Names, pattern: tree.Pattern) -> tree.Ask:
        return tree.Ask(fields, (pattern,), each=True)

    def ask_counts(self, fields: Names, limit: Any = None) -> tree.AskCounts:
        return tree.AskCounts(fields, self._number(limit) if isinstance(limit, Token) else limit)

    def group(self, patterns: tuple[tree.Pattern, ...]) -> Declared:
        return [tree.Definition("group", self._heading(each.span), each) for each in patterns]

    # Patterns

    def expression(self, pattern: tree.Pattern) -> tree.Pattern:
        return pattern

    def pattern(self, *items: Any) -> tree.Pattern:
        operators = "".join(operator[0] for operator in items[1::2])
        return tree.Operation(items[::2], operators, items[0].span.to(items[-1].span))

    def meet(self, *terms: tree.Pattern) -> tree.Pattern:
        return tree.Operation(terms, "&" * (len(terms) - 1), terms[0].span.to(terms[-1].span))

    def sequence(self, *terms: tree.Pattern) -> tree.Pattern:
        return tree.Sequence(terms, terms[0].span.to(terms[-1].span))

    def term(self, inner: tree.Pattern, optional: Token | None) -> tree.Pattern:
        return tree.Option(inner, inner.span.to(self.span(optional))) if optional else inner

    def reference(self, name: Token, optional: Token | None) -> tree.Pattern:
        return self.term(self._path(name), optional)

    def anything(self, dots: Token) -> tree.Pattern:
        return tree.Anything(self.span(dots))

    def bundle(self, *tokens: Token) -> tree.Pattern:
        return tree.Bundle(self._words(*tokens[1:-1]), self.span(tokens[0], tokens[-1]))

    def listing(self, *tokens: Token) -> tree.Pattern:
        return tree.Listing(self._words(*tokens[1:-1]), self.span(tokens[0], tokens[-1]))

    def literal(self, *tokens: Token) -> tree.Pattern:
        return tree.Literal(self._words(*tokens[1:-1]), self.span(tokens[0], tokens[-1]))

    def parentheses(self, opening: Token, inside: Any, closing: Token) -> tree.Pattern:
        span = self.span(opening, closing)
        if isinstance(inside, tuple):
            return tree.Combination(inside, span)
        grouped: tree.Pattern = inside
        # A reference keeps its own span, which is how its text is quoted back.
        return grouped if isinstance(grouped, tree.Reference) else evolve(grouped, span=span)

    def part(self, name: Token, pattern: tree.Pattern) -> tuple[tree.Reference, tree.Pattern]:
        return self._path(name), pattern
