"""Every place where a file declares or uses a name."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree

Kind = Literal["name", "phone", "feature", "value", "process", "label", "alphabet", "file"]
"""A `name` is that of a class, a constituent, a unit or a prosody."""

_DECLARES: dict[str, Kind] = {
    **dict.fromkeys(["class", "constituent", "unit", "prosody"], "name"),
    **dict.fromkeys(["phone", "silence", "noise", "alias"], "phone"),
    "feature": "feature",
    "process": "process",
    "label": "label",
    "alphabet": "alphabet",
}


class Mention(NamedTuple):
    kind: Kind
    name: str
    span: Span
    """Of the name alone."""
    declares: bool = False
    whole: tree.Pattern | None = None
    """The pattern that it is the start or a value of."""


def mentions(module: tree.Module) -> Iterator[Mention]:
    for statement in module.statements:
        for each in statement.declarations:
            if each.keyword in _DECLARES:
                yield _word(_DECLARES[each.keyword], each.name, declares=not statement.replaces)
            yield from _inside(each)


def _word(kind: Kind, word: tree.Word, declares: bool = False) -> Mention:
    return Mention(kind, word.text, word.span, declares)


def _part(
    kind: Kind, name: str, span: Span, whole: tree.Pattern | None = None, skip: int = 0
) -> Mention:
    at = span.text.find(name, skip)
    inner = span if at < 0 else Span(span.source, span.start + at, span.start + at + len(name))
    return Mention(kind, name, inner, False, whole)


def _inside(declaration: tree.Declaration) -> Iterator[Mention]:
    match declaration:
        case tree.Directive(keyword="remove", name=heading):
            keyword, _, rest = heading.text.partition(" ")
            for name in rest.replace(",", " ").split() if keyword in _DECLARES else ():
                yield _part(_DECLARES[keyword], name, heading.span, skip=len(keyword))
        case tree.Directive(name=target):
            yield _word("file", target)
        case tree.Feature(values=values):
            yield from (_word("value", value, declares=True) for value in values or ())
        case tree.Sound(features=tree.Bundle() as features):
            yield from _patterns([features])
        case tree.Derivation(features=features, bases=bases):
            yield from _patterns([features, bases])
        case tree.Alias(phone=phone):
            yield _word("phone", phone)
        case tree.Alphabet(base=base, spellings=spellings):
            yield from [_word("alphabet", base)] if base else []
            for word in (word for each in spellings for word in each.meaning):
                prosody, dot, _ = word.text.partition(".")
                yield _part("name", prosody, word.span) if dot else _word("phone", word)
        case tree.Definition(pattern=pattern) | tree.Constraint(pattern=pattern):
            yield from _patterns([pattern])
        case tree.Unit(slots=slots):
            yield from (_word("name", slot.kind) for slot in slots)
        case tree.Prosody(bearer=bearer):
            yield _word("name", bearer)
        case tree.Refine(node=node, split=split) | tree.Prior(node=node, split=split):
            yield from (*_patterns([node]), *_split(split))
        case tree.Assertion(subjects=subjects, other=other):
            yield from _patterns([*subjects, *filter(None, [other])])
        case tree.Process(calls=calls):
            yield from _calls(each.value for call in calls for each in call.arguments)
        case tree.Test(nodes=nodes, splits=splits, processes=processes):
            yield from (*_patterns(nodes), *(each for split in splits for each in _split(split)))
            yield from (Mention("process", each.path[0], each.span) for each in processes)
        case tree.Label(fields=fields, options=options):
            yield from _calls(call for _, call in fields)
            for option in options:
                if (
                    option.key
                    and option.key.text == "alphabet"
                    and isinstance(option.value, tree.Call)
                ):
                    yield _word("alphabet", option.value.name)
        case tree.Questions(label=label, entries=entries):
            yield _word("label", label)
            for entry in entries:
                topics = entry.topics if isinstance(entry, tree.Ask) else [entry]
                patterns = [t.pattern if isinstance(t, tree.Named) else t for t in topics]
                yield from _patterns(
                    (p for p in patterns if not isinstance(p, tree.AskCounts)), parts=False
                )


def _split(split: tree.Split) -> Iterator[Mention]:
    if split.arcs:
        yield from _patterns(arc.pattern for arc in split.arcs)
    elif split.crossed:
        yield from (
            _part("name", w.text.partition(".")[0], w.span) for w in (split.by, *split.crossed)
        )
    else:
        yield _word("feature", split.by)


def _calls(values: Iterable[tree.Call | tree.Number | tree.Word]) -> Iterator[Mention]:
    for call in (each for each in values if isinstance(each, tree.Call)):
        yield _part("name", call.name.text.partition(".")[0], call.name.span)
        yield from _calls(each.value for each in call.arguments if call.name.text != "one_of")


def _patterns(patterns: Iterable[tree.Pattern], parts: bool = True) -> Iterator[Mention]:
    """Without `parts`, what stands before a colon is a label's field."""
    for pattern in patterns:
        match pattern:
            case tree.Reference(path):
                yield _part("name", path[0], pattern.span, pattern)
            case tree.Bundle(values):
                for word in values:
                    feature, _, value = word.text.replace(" ", "").rpartition("=")
                    yield from [_part("feature", feature.lstrip("+-"), word.span, pattern)] * bool(
                        feature
                    )
                    # `+voice` names a feature, and `-stop` a value; the caller knows which exists.
                    kinds: tuple[Kind, ...] = (
                        ("feature", "value") if value[0] in "+-" else ("value",)
                    )
                    yield from (
                        _part(k, value.lstrip("+-"), word.span, pattern, len(feature))
                        for k in kinds
                    )
            case tree.Listing(words) | tree.Literal(words):
                yield from (_word("phone", word) for word in words)
            case tree.Option(inner):
                yield from _patterns([inner], parts)
            case tree.Sequence(terms) | tree.Operation(terms):
                yield from _patterns(terms, parts)
            case tree.Combination(named):
                yield from _patterns((each for pair in named for each in pair[not parts :]), parts)
