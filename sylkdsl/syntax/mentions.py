"""Every place where a file declares or uses a name, for the editor to find and rename."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from sylkdsl.support.diagnostics import Span
from sylkdsl.syntax import tree

type MentionKind = Literal[
    "name", "phone", "feature", "value", "process", "label", "alphabet", "file"
]
"""A `name` is that of a class, a constituent, a unit or a prosody."""

_KIND_DECLARED_BY: frozendict[str, MentionKind] = frozendict(
    {
        "class": "name",
        "constituent": "name",
        "unit": "name",
        "prosody": "name",
        "phone": "phone",
        "silence": "phone",
        "noise": "phone",
        "alias": "phone",
        "feature": "feature",
        "process": "process",
        "label": "label",
        "alphabet": "alphabet",
    }
)


class Mention(NamedTuple):
    """One occurrence of a name."""

    kind: MentionKind
    name: str
    span: Span
    """Of the name alone."""
    declares: bool = False
    whole: tree.Pattern | None = None
    """The dotted name that it starts, or the bundle that it is in."""


def mentions(module: tree.Module) -> Iterator[Mention]:
    """Yield a file's mentions, declaration by declaration.

    This reads only syntax, so a word that could be of two kinds is yielded as both, and a name may
    turn out to be declared nowhere. A declaration after `replace` counts as a use.
    """
    for statement in module.statements:
        for declaration in statement.declarations:
            if kind := _KIND_DECLARED_BY.get(declaration.keyword):
                yield _word(kind, declaration.name, declares=not statement.replaces)
            yield from _in_declaration(declaration)


def _word(kind: MentionKind, word: tree.Word, declares: bool = False) -> Mention:
    return Mention(kind, word.text, word.span, declares)


def _within(
    kind: MentionKind, name: str, span: Span, whole: tree.Pattern | None = None, skip: int = 0
) -> Mention:
    """A name that is only part of `span`, after its first `skip` characters."""
    at = span.text.find(name, skip)
    if at >= 0:
        start = span.start + at
        span = Span(span.source, start, start + len(name))
    return Mention(kind, name, span, whole=whole)


def _start_of_path(word: tree.Word) -> Mention:
    """The name before the first dot."""
    name, _, _ = word.text.partition(".")
    return _within("name", name, word.span)


def _in_declaration(declaration: tree.Declaration) -> Iterator[Mention]:
    match declaration:
        case tree.Directive(keyword="remove", name=heading):
            yield from _in_removal(heading)
        case tree.Directive(name=target):
            yield _word("file", target)
        case tree.Feature(values=tuple() as values):
            for value in values:
                yield _word("value", value, declares=True)
        case tree.PhoneDeclaration(features=tree.Bundle() as features):
            yield from _in_bundle(features)
        case tree.Derivation(features=features, bases=bases):
            yield from _in_patterns([features, bases])
        case tree.Alias(phone=phone):
            yield _word("phone", phone)
        case tree.AlphabetDeclaration():
            yield from _in_alphabet(declaration)
        case tree.Definition(pattern=pattern) | tree.Constraint(pattern=pattern):
            yield from _in_patterns([pattern])
        case tree.UnitDeclaration(slots=slots):
            for slot in slots:
                yield _word("name", slot.kind)
        case tree.Prosody(bearer=bearer):
            yield _word("name", bearer)
        case tree.Refine(node=node, split=split) | tree.Prior(node=node, split=split):
            yield from _in_patterns([node])
            yield from _in_split(split)
        case tree.Assertion(subjects=subjects, other=other):
            yield from _in_patterns(subjects)
            if other:
                yield from _in_patterns([other])
        case tree.Process(calls=calls):
            for call in calls:
                yield from _in_arguments(call)
        case tree.TestDeclaration():
            yield from _in_test(declaration)
        case tree.LabelDeclaration():
            yield from _in_label(declaration)
        case tree.Questions():
            yield from _in_questions(declaration)


def _in_removal(heading: tree.Word) -> Iterator[Mention]:
    keyword, _, names = heading.text.partition(" ")
    if kind := _KIND_DECLARED_BY.get(keyword):
        for name in names.replace(",", " ").split():
            yield _within(kind, name, heading.span, skip=len(keyword))


def _in_alphabet(alphabet: tree.AlphabetDeclaration) -> Iterator[Mention]:
    if alphabet.base:
        yield _word("alphabet", alphabet.base)
    for spelling in alphabet.spellings:
        for word in spelling.meaning:
            is_prosody_value = "." in word.text
            yield _start_of_path(word) if is_prosody_value else _word("phone", word)


def _in_test(test: tree.TestDeclaration) -> Iterator[Mention]:
    yield from _in_patterns(test.nodes)
    for split in test.splits:
        yield from _in_split(split)
    for process in test.processes:
        yield Mention("process", process.path[0], process.span)


def _in_label(label: tree.LabelDeclaration) -> Iterator[Mention]:
    for _, call in label.fields:
        yield from _in_call(call)
    for option in label.options:
        if option.key and option.key.text == "alphabet" and isinstance(option.value, tree.Call):
            yield _word("alphabet", option.value.name)


def _in_questions(questions: tree.Questions) -> Iterator[Mention]:
    yield _word("label", questions.label)
    for entry in questions.entries:
        if isinstance(entry, tree.AskCounts):
            continue
        topics = entry.topics if isinstance(entry, tree.Ask) else (entry,)
        patterns = [topic.pattern if isinstance(topic, tree.Named) else topic for topic in topics]
        yield from _in_patterns(patterns, keys_are_fields=True)


def _in_split(split: tree.Split) -> Iterator[Mention]:
    if split.arcs:
        yield from _in_patterns(arc.pattern for arc in split.arcs)
    elif split.crossed:
        yield from map(_start_of_path, (split.by, *split.crossed))
    else:
        yield _word("feature", split.by)


def _in_call(call: tree.Call) -> Iterator[Mention]:
    yield _start_of_path(call.name)
    if call.name.text != "one_of":  # Its arguments are a field's values, and not names.
        yield from _in_arguments(call)


def _in_arguments(call: tree.Call) -> Iterator[Mention]:
    for argument in call.arguments:
        if isinstance(argument.value, tree.Call):
            yield from _in_call(argument.value)


def _in_patterns(
    patterns: Iterable[tree.Pattern], keys_are_fields: bool = False
) -> Iterator[Mention]:
    """With `keys_are_fields`, what stands before a colon is a label's field, and is left out."""
    for pattern in patterns:
        match pattern:
            case tree.Reference(path):
                yield _within("name", path[0], pattern.span, pattern)
            case tree.Bundle():
                yield from _in_bundle(pattern)
            case tree.Listing(words) | tree.Literal(words):
                for word in words:
                    yield _word("phone", word)
            case tree.Option(inner):
                yield from _in_patterns([inner], keys_are_fields)
            case tree.Sequence(terms) | tree.Operation(terms):
                yield from _in_patterns(terms, keys_are_fields)
            case tree.Combination(parts):
                for key, inner in parts:
                    if not keys_are_fields:
                        yield from _in_patterns([key])
                    yield from _in_patterns([inner], keys_are_fields)


def _in_bundle(bundle: tree.Bundle) -> Iterator[Mention]:
    for word in bundle.values:
        feature, _, value = word.text.replace(" ", "").rpartition("=")
        if feature:
            yield _within("feature", feature.lstrip("+-"), word.span, bundle)
        name = value.lstrip("+-")
        # `+voice` names a feature, and `-stop` a value; the caller knows which exists.
        if value.startswith(("+", "-")):
            yield _within("feature", name, word.span, bundle, skip=len(feature))
        yield _within("value", name, word.span, bundle, skip=len(feature))
