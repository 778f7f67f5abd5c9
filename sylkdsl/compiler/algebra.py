"""The algebra of phone strings: concatenation, union, intersection and difference.

The patterns that it evaluates are defined in docs/language.md. A term is either *expanded* into
its strings, or *matched* against strings that are already known, as an arc is against its plane.
Matching never lists what a term could stand for, so `...` and `C C C C C C` are cheap there.

>>> s = frozenset({("s",)})
>>> stops = frozenset({("p",), ("t",)})
>>> sorted(Expander().expand(Concatenation((s, stops))))
[('s', 'p'), ('s', 't')]
>>> onsets = [("s",), ("p",), ("s", "p")]
>>> bin(MemberMatcher(onsets).match(Concatenation((s, AnyString()))))
'0b101'
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf, prod

from attrs import frozen

from sylkdsl.spec.inventory import String
from sylkdsl.support import bits

# These limits bound the time and memory of a check. All are judgements, not measured.
MAX_STRINGS = 100_000
"""The most strings that one pattern may expand to."""
MAX_STRING_LENGTH = 32
"""The most phones in one string."""
MAX_WORK = 20_000_000
"""The most steps over a whole spec. A step writes one phone or copies one string."""
_STEPS_PER_NEW_STRING = 2
"""What a new string costs, over and above its phones."""
_STEPS_PER_MATCH = 4
"""What it costs to match one string against a term."""
_MAX_ESTIMATE_SHOWN = 1e18

type Strings = frozenset[String]
EMPTY: Strings = frozenset({()})
"""The set that holds only the empty string, which a spec writes `empty`."""


@frozen
class AnyString:
    """Every string of any length, which a spec writes `...`. It can be matched but not expanded."""


@frozen
class Concatenation:
    """Every string that is made of one string from each term, in order."""

    terms: tuple[Term, ...]


@frozen
class SetOperation:
    """Terms joined from left to right, with one of `operators` between each and the next.

    The operators are either all `&`, or a mixture of `|` and `-`.
    """

    terms: tuple[Term, ...]
    operators: str


type Term = Strings | AnyString | Concatenation | SetOperation


class Endless(Exception):
    """The term stands for infinitely many strings."""


class TooLarge(Exception):
    """Expanding the term would pass a limit. The message, written for the user, says which."""


class Expander:
    """Expands terms, and counts the work of all its calls against `MAX_WORK`."""

    def __init__(self) -> None:
        self._work = 0

    def expand(self, term: Term) -> Strings:
        """All the strings of a term. Raises Endless or TooLarge."""
        match term:
            case AnyString():
                raise Endless
            case Concatenation(terms):
                factors = [self.expand(factor) for factor in terms]
                return self._concatenate(factors, _size_bound(term))
            case SetOperation(terms, operators) if operators[0] == "&":
                # Only the smallest term is expanded, so the others may be huge or endless.
                smallest, *filters = sorted(terms, key=_size_bound)
                return self._apply(self.expand(smallest), filters, operators)
            case SetOperation(terms, operators):
                return self._apply(self.expand(terms[0]), terms[1:], operators)
        return term

    def among(self, term: Term, candidates: Strings | set[String]) -> Strings:
        """The candidates that match a term, which may be endless. Raises TooLarge."""
        if isinstance(term, frozenset):
            return term & candidates
        self._spend(len(candidates) * _STEPS_PER_MATCH)
        listed = list(candidates)
        matching = MemberMatcher(listed).match(term)
        return frozenset(listed[at] for at in bits.indices(matching))

    def _concatenate(self, factors: list[Strings], estimate: float) -> Strings:
        strings = EMPTY
        for factor in factors:
            count = len(strings) * len(factor)
            if count > MAX_STRINGS:
                is_shown = estimate < _MAX_ESTIMATE_SHOWN
                size = f"about {estimate:,.0f}" if is_shown else "far too many"
                raise TooLarge(f"this pattern makes {size} strings; the limit is {MAX_STRINGS:,}")
            length = _max_length(strings) + _max_length(factor)
            if length > MAX_STRING_LENGTH:
                raise TooLarge(
                    f"this pattern makes strings of over {MAX_STRING_LENGTH} phones, the limit"
                )
            self._spend(count * (length + _STEPS_PER_NEW_STRING))
            strings = frozenset([head + tail for head in strings for tail in factor])
        return strings

    def _apply(self, first: Strings, terms: Sequence[Term], operators: str) -> Strings:
        """Only a union expands its term. The other operators match theirs against the result."""
        strings = set(first)
        self._spend(len(strings))
        for operator, term in zip(operators, terms, strict=True):
            operand = self.expand(term) if operator == "|" else self.among(term, strings)
            self._spend(len(operand))
            if operator == "|":
                strings |= operand
            elif operator == "&":
                strings &= operand
            else:
                strings -= operand
            if len(strings) > MAX_STRINGS:
                raise TooLarge(f"this pattern makes over {MAX_STRINGS:,} strings, the limit")
        return frozenset(strings)

    def _spend(self, steps: int) -> None:
        self._work += steps
        if self._work > MAX_WORK:
            raise TooLarge(f"the spec's patterns take over {MAX_WORK:,} steps in all, the limit")


def _max_length(strings: Iterable[String]) -> int:
    return max(map(len, strings), default=0)


def _size_bound(term: Term) -> float:
    """An upper bound on the number of strings."""
    match term:
        case AnyString():
            return inf
        case Concatenation(terms):
            sizes = [_size_bound(factor) for factor in terms]
            return prod(sizes) if all(sizes) else 0  # Infinity times zero is not a number.
        case SetOperation(terms, operators) if operators[0] == "&":
            return min(map(_size_bound, terms))
        case SetOperation(terms, operators):
            joined = zip("|" + operators, terms, strict=True)
            return sum(_size_bound(operand) for operator, operand in joined if operator == "|")
    return float(len(term))


type _Ends = dict[int, int]
"""For each position, the strings in which a match can end there, as a bit set."""
type _Memo = dict[tuple[int, int], _Ends]
"""The ends of each term, by its `id` and the position where it starts."""


class MemberMatcher:
    """Matches terms against many strings at once. Bit `n` of a result stands for string `n`."""

    def __init__(self, strings: Sequence[String]) -> None:
        self._strings = strings
        self._max_length = _max_length(strings)
        lengths = range(self._max_length + 1)
        by_length = _indices_by_value(map(len, strings))
        self._exactly = [bits.of(by_length[length]) for length in lengths]
        """The strings of each length."""
        self._at_least = [bits.union(self._exactly[length:]) for length in lengths]
        """The strings of each length or more."""
        self._substring_cache: dict[tuple[int, int], dict[object, list[int]]] = {}
        self._ends_cache: dict[tuple[Strings, int], _Ends] = {}

    def match(self, term: Term) -> int:
        """The strings that match the term from their start to their end, as a bit set."""
        ends = self._ends(term, 0, {})
        return bits.union(matching & self._exactly[end] for end, matching in ends.items())

    def _ends(self, term: Term, start: int, memo: _Memo) -> _Ends:
        """For each `end`, the strings whose phones from `start` to `end` match the term."""
        if isinstance(term, frozenset):
            return self._ends_of_strings(term, start)
        key = id(term), start
        if key in memo:
            return memo[key]
        match term:
            case AnyString():
                ends = {end: self._at_least[end] for end in range(start, self._max_length + 1)}
            case Concatenation():
                ends = self._ends_of_concatenation(term, start, memo)
            case SetOperation():
                ends = self._ends_of_operation(term, start, memo)
        memo[key] = ends
        return ends

    def _ends_of_concatenation(self, term: Concatenation, start: int, memo: _Memo) -> _Ends:
        ends = {start: self._at_least[start]}
        for factor in term.terms:
            next_ends: _Ends = {}
            for middle, matching_so_far in ends.items():
                for end, matching in self._ends(factor, middle, memo).items():
                    if both := matching_so_far & matching:
                        next_ends[end] = next_ends.get(end, 0) | both
            ends = next_ends
        return ends

    def _ends_of_operation(self, term: SetOperation, start: int, memo: _Memo) -> _Ends:
        ends = dict(self._ends(term.terms[0], start, memo))
        for operator, operand in zip(term.operators, term.terms[1:], strict=True):
            operand_ends = self._ends(operand, start, memo)
            for end in ends.keys() | operand_ends.keys():
                ends[end] = combine(ends.get(end, 0), operator, operand_ends.get(end, 0))
        return ends

    def _ends_of_strings(self, strings: Strings, start: int) -> _Ends:
        key = strings, start
        if key not in self._ends_cache:
            ends = {}
            for end in {start + len(string) for string in strings}:
                if end <= self._max_length:
                    holders = self._substrings(start, end)
                    shared = holders.keys() & strings
                    ends[end] = bits.of(at for substring in shared for at in holders[substring])
            self._ends_cache[key] = ends
        return self._ends_cache[key]

    def _substrings(self, start: int, end: int) -> dict[object, list[int]]:
        """The strings that have each substring there. Those that are too short are under None."""
        if (start, end) not in self._substring_cache:
            substrings = (
                string[start:end] if len(string) >= end else None for string in self._strings
            )
            self._substring_cache[start, end] = _indices_by_value(substrings)
        return self._substring_cache[start, end]


def combine(left: int, operator: str, right: int) -> int:
    """The union (`|`), intersection (`&`) or difference (`-`) of two bit sets."""
    if operator == "|":
        return left | right
    if operator == "&":
        return left & right
    return left & ~right


def _indices_by_value(values: Iterable[object]) -> dict[object, list[int]]:
    indices = defaultdict(list)
    for at, value in enumerate(values):
        indices[value].append(at)
    return indices
