"""`assert` declarations. A failure comes with its counter-examples."""

from itertools import combinations, pairwise

from sylkdsl.compiler.algebra import Strings
from sylkdsl.compiler.report import Report, strings_listed
from sylkdsl.compiler.scope import Scope
from sylkdsl.spec.alphabet import Sound
from sylkdsl.spec.inventory import String, slashed
from sylkdsl.spec.network import Network
from sylkdsl.spec.syllabifier import Syllabifier
from sylkdsl.support.errors import SylkError
from sylkdsl.syntax import tree

_ABOUT_WORDS = ("parses", "parses as", "does not parse")
MAX_PARTS = 200


def verify_assertions(scope: Scope, network: Network | None) -> None:
    """Without a network, which earlier errors deny us, no word can be tried."""
    syllabifier = None
    for assertion in scope.declarations.of(tree.Assertion):
        span, relation = assertion.name.span, assertion.relation.text
        if span.source in scope.report.inherited or not _verify_form(assertion, scope.report):
            continue
        if relation not in _ABOUT_WORDS:
            _verify_sets(assertion, scope)
            continue
        words = [scope.strings(subject) for subject in assertion.subjects]
        expected = _expected_syllables(assertion, scope)
        if network and None not in words and expected is not None:
            try:
                syllabifier = syllabifier or Syllabifier(network)
            except SylkError as error:
                scope.report.error("assertion", span, str(error))
                continue
            for word in sorted({word for each in words for word in each or ()}):
                if fault := _parsing_fault(word, relation, expected, syllabifier):
                    scope.report.error("assertion", span, fault)
                    break


def _verify_form(assertion: tree.Assertion, report: Report) -> bool:
    relation = assertion.relation
    wants_other = relation.text not in ("parses", "does not parse")
    if wants_other != (assertion.other is not None):
        message = f"`{relation.text}` takes {'a pattern' if wants_other else 'nothing'} after it"
    elif len(assertion.subjects) > MAX_PARTS:
        message = f"an assertion lists at most {MAX_PARTS} patterns"
    else:
        return True
    report.error("bad-declaration", relation.span, message)
    return False


def _verify_sets(assertion: tree.Assertion, scope: Scope) -> None:
    assert assertion.other
    relation, right = assertion.relation.text, assertion.other

    def outside(pattern: tree.Pattern, other: tree.Pattern) -> Strings | None:
        return scope.strings(tree.Operation((pattern, other), "-", pattern.span))

    def shared(pattern: tree.Pattern, other: tree.Pattern) -> Strings | None:
        return scope.strings(tree.Operation((pattern, other), "&", pattern.span))

    faults: list[tuple[str, Strings | None]] = []
    for left in assertion.subjects:
        if relation == "excludes":
            faults.append(("both sides hold", shared(left, right)))
        if relation in ("==", "<=", "partition"):
            faults.append((f"only `{_short(left)}` holds", outside(left, right)))
        if relation in ("==", ">="):
            faults.append((f"only `{_short(right)}` holds", outside(right, left)))
    if relation == "partition":
        parts = assertion.subjects
        rest = tree.Operation((right, *parts), "-" * len(parts), right.span)
        faults.append(("no part holds", scope.strings(rest)))
        faults += [
            (f"`{_short(first)}` and `{_short(second)}` both hold", shared(first, second))
            for first, second in combinations(parts, 2)
        ]
    found = [(words, scope.report.reliable(strings or ())) for words, strings in faults]
    told = [f"{words} {strings_listed(strings)}" for words, strings in found if strings]
    if told:
        scope.report.error(
            "assertion", assertion.name.span, f"this is false: {'; '.join(told[:4])}"
        )


def _short(pattern: tree.Pattern) -> str:
    text = " ".join(pattern.span.text.split())
    return text if len(text) <= 40 else f"{text[:39]}…"


def _expected_syllables(assertion: tree.Assertion, scope: Scope) -> list[String] | None:
    other = assertion.other
    terms = other.terms if isinstance(other, tree.Sequence) else [other] if other else []
    strings = [scope.check_string(t.phones) for t in terms if isinstance(t, tree.Literal)]
    if other and len(strings) < len(terms):
        hint = "Write each between slashes, as in `/s ɪ ŋ/ /ɪ ŋ/`."
        scope.report.error("bad-declaration", other.span, "`parses as` takes syllables", hint)
        return None
    return None if None in strings else list(filter(None, strings))


def _parsing_fault(
    word: String, relation: str, expected: list[String], syllabifier: Syllabifier
) -> str | None:
    sounds = [Sound(phone) for phone in word]
    ends = syllabifier.divide(sounds)
    if ends is None:
        if relation == "does not parse":
            return None
        failure = syllabifier.failure(sounds)
        fault = f"{failure.reason} {slashed(word[failure.start : failure.end])}"
        return f"{slashed(word)} does not parse: {fault}"
    found = [word[start:end] for start, end in pairwise([0, *ends])]
    if relation == "parses" or (relation == "parses as" and found == expected):
        return None
    return f"{slashed(word)} parses as {' '.join(map(slashed, found))}"
