"""`assert` declarations, about sets or about words. A failure comes with its counter-examples."""

from collections.abc import Iterator
from itertools import combinations, pairwise

from sylkdsl.compiler.report import Report, strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.alphabet import Sound
from sylkdsl.spec.inventory import String, slashed
from sylkdsl.spec.network import Network
from sylkdsl.spec.syllabifier import Syllabifier
from sylkdsl.support.errors import SylkError
from sylkdsl.syntax import tree

MAX_PARTS = 200
"""The most patterns in an assertion: `partition` compares all pairs. A judgement, not measured."""

# How much a message shows. Both are judgements, not measured.
_MAX_FAILURES_SHOWN = 4
_MAX_PATTERN_CHARACTERS = 40

_RELATIONS_OF_WORDS = ("parses", "parses as", "does not parse")


def verify_assertions(scope: Scope, network: Network | None) -> None:
    """Report each assertion that is false or malformed, except those of an extended language.

    `network` is None after earlier errors. Words are then checked for mistakes, but not parsed.
    """
    report = scope.report
    syllabifier = None
    for assertion in scope.declarations.of(tree.Assertion):
        span = assertion.name.span
        relation = assertion.relation.text
        if span.source in report.inherited or not _verify_form(assertion, report):
            continue
        if relation not in _RELATIONS_OF_WORDS:
            _verify_sets(assertion, scope)
            continue
        words = _words(assertion, scope)
        syllables = _expected_syllables(assertion, scope)
        if network is None or words is None or syllables is None:
            continue
        try:
            syllabifier = syllabifier or Syllabifier(network)
        except SylkError as error:
            report.error("assertion", span, str(error))
            continue
        for word in words:
            if failure := _parsing_failure(word, relation, syllables, syllabifier):
                report.error("assertion", span, failure)
                break


def _verify_form(assertion: tree.Assertion, report: Report) -> bool:
    relation = assertion.relation
    needs_pattern = relation.text not in ("parses", "does not parse")
    if needs_pattern and assertion.other is None:
        message = f"`{relation.text}` takes a pattern after it"
    elif not needs_pattern and assertion.other is not None:
        message = f"`{relation.text}` takes nothing after it"
    elif len(assertion.subjects) > MAX_PARTS:
        message = f"an assertion lists at most {MAX_PARTS} patterns"
    else:
        return True
    report.error("bad-declaration", relation.span, message)
    return False


def _verify_sets(assertion: tree.Assertion, scope: Scope) -> None:
    failures = []
    for wording, pattern in _patterns_to_be_empty(assertion):
        counter_examples = scope.report.reliable(scope.strings(pattern) or ())
        if counter_examples:
            failures.append(f"{wording} {strings_listed(counter_examples)}")
    if failures:
        message = f"this is false: {'; '.join(failures[:_MAX_FAILURES_SHOWN])}"
        scope.report.error("assertion", assertion.name.span, message)


def _patterns_to_be_empty(assertion: tree.Assertion) -> Iterator[tuple[str, tree.Pattern]]:
    """The patterns that hold nothing if the assertion is true, each after its words if not."""
    assert assertion.other
    relation = assertion.relation.text
    right = assertion.other
    for left in assertion.subjects:
        if relation == "excludes":
            yield "both sides hold", _intersection(left, right)
        if relation in ("==", "<=", "partition"):
            yield f"only `{_abridged(left)}` holds", _difference(left, right)
        if relation in ("==", ">="):
            yield f"only `{_abridged(right)}` holds", _difference(right, left)
    if relation == "partition":
        yield "no part holds", _difference(right, *assertion.subjects)
        for first, second in combinations(assertion.subjects, 2):
            wording = f"`{_abridged(first)}` and `{_abridged(second)}` both hold"
            yield wording, _intersection(first, second)


def _intersection(first: tree.Pattern, second: tree.Pattern) -> tree.Pattern:
    return tree.Operation((first, second), "&", first.span)


def _difference(first: tree.Pattern, *others: tree.Pattern) -> tree.Pattern:
    return tree.Operation((first, *others), "-" * len(others), first.span)


def _abridged(pattern: tree.Pattern) -> str:
    text = " ".join(pattern.span.text.split())
    if len(text) <= _MAX_PATTERN_CHARACTERS:
        return text
    return text[: _MAX_PATTERN_CHARACTERS - 1] + "…"


def _words(assertion: tree.Assertion, scope: Scope) -> list[String] | None:
    """The strings of all the subjects, sorted, or None if any subject has a mistake."""
    results = [scope.strings(subject) for subject in assertion.subjects]
    words: set[String] = set()
    for strings in results:
        if strings is None:
            return None
        words |= strings
    return sorted(words)


def _expected_syllables(assertion: tree.Assertion, scope: Scope) -> list[String] | None:
    """The syllables after `parses as`, none for another relation, or None after a mistake."""
    pattern = assertion.other
    if pattern is None:
        return []
    terms = pattern.terms if isinstance(pattern, tree.Sequence) else (pattern,)
    literals = [term for term in terms if isinstance(term, tree.Literal)]
    syllables = [scope.check_string(literal.phones) for literal in literals]
    if len(literals) < len(terms):
        hint = "Write each between slashes, as in `/s ɪ ŋ/ /ɪ ŋ/`."
        scope.report.error("bad-declaration", pattern.span, "`parses as` takes syllables", hint)
        return None
    if None in syllables:
        return None
    return [syllable for syllable in syllables if syllable]


def _parsing_failure(
    word: String, relation: str, expected: list[String], syllabifier: Syllabifier
) -> str | None:
    """Why the assertion is false of this word, or None if it is true."""
    sounds = [Sound(phone) for phone in word]
    ends = syllabifier.divide(sounds)
    if ends is None:
        if relation == "does not parse":
            return None
        failure = syllabifier.failure(sounds)
        phones = slashed(word[failure.start : failure.end])
        return f"{slashed(word)} does not parse: {failure.reason} {phones}"
    syllables = [word[start:end] for start, end in pairwise([0, *ends])]
    if relation == "parses" or (relation == "parses as" and syllables == expected):
        return None
    return f"{slashed(word)} parses as {' '.join(map(slashed, syllables))}"
