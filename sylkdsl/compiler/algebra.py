"""The algebra of phone strings.

A term is either *expanded* into its strings, or *matched* against strings that are already known,
as an arc is against its plane. Matching never lists what a pattern could stand for, so `...` and
`C C C C C C` cost next to nothing there.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf, prod

from attrs import frozen

from sylkdsl.spec.inventory import String
from sylkdsl.support import bits

MAX_STRINGS = 100_000
LONGEST_STRING = 32
MAX_WORK = 20_000_000
"""Phones written and strings copied over a whole spec, which bounds its time and memory."""

Strings = frozenset[String]
EMPTY: Strings = frozenset({()})


@frozen
class AnyString:
    pass


@frozen
class Concatenation:
    terms: tuple[Term, ...]


@frozen
class Operation:
    terms: tuple[Term, ...]
    operators: str


Term = Strings | AnyString | Concatenation | Operation


class Endless(Exception):
    """The term stands for infinitely many strings."""


class TooLarge(Exception):
    pass


class Expander:
    def __init__(self) -> None:
        self._work = 0

    def expand(self, term: Term) -> Strings:
        match term:
            case AnyString():
                raise Endless
            case Concatenation(terms):
                return self._concatenate([self.expand(each) for each in terms], _estimate(term))
            case Operation(terms, operators) if operators[0] == "&":
                smallest, *filters = sorted(terms, key=_estimate)
                return self._apply(self.expand(smallest), filters, operators)
            case Operation(terms, operators):
                return self._apply(self.expand(terms[0]), terms[1:], operators)
        return term

    def _concatenate(self, factors: list[Strings], estimate: float) -> Strings:
        strings = EMPTY
        for factor in factors:
            if len(strings) * len(factor) > MAX_STRINGS:
                size = f"about {estimate:,.0f}" if estimate < 1e18 else "far too many"
                raise TooLarge(f"this pattern makes {size} strings; the limit is {MAX_STRINGS:,}")
            longest = max(map(len, strings), default=0) + max(map(len, factor), default=0)
            if longest > LONGEST_STRING:
                raise TooLarge(
                    f"this pattern makes strings of over {LONGEST_STRING} phones, the limit"
                )
            self._spend(len(strings) * len(factor) * (longest + 2))
            strings = frozenset([head + tail for head in strings for tail in factor])
        return strings

    def _apply(self, first: Strings, terms: Sequence[Term], operators: str) -> Strings:
        strings = set(first)
        self._spend(len(strings))
        for operator, term in zip(operators, terms, strict=True):
            other = self.expand(term) if operator == "|" else self.among(term, strings)
            self._spend(len(other))
            if operator == "|":
                strings |= other
            elif operator == "&":
                strings &= other
            else:
                strings -= other
            if len(strings) > MAX_STRINGS:
                raise TooLarge(f"this pattern makes over {MAX_STRINGS:,} strings, the limit")
        return frozenset(strings)

    def among(self, term: Term, candidates: Strings | set[String]) -> Strings:
        """The candidates that the term stands for."""
        if isinstance(term, frozenset):
            return term & candidates
        self._spend(len(candidates) * 4)
        listed = list(candidates)
        return frozenset(listed[at] for at in bits.indices(MemberMatcher(listed).match(term)))

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise TooLarge(f"the spec's patterns take over {MAX_WORK:,} steps in all, the limit")


def _estimate(term: Term) -> float:
    """An upper bound on the number of strings."""
    match term:
        case AnyString():
            return inf
        case Concatenation(terms):
            sizes = [_estimate(each) for each in terms]
            return prod(sizes) if all(sizes) else 0
        case Operation(terms, operators) if operators[0] == "&":
            return min(map(_estimate, terms))
        case Operation(terms, operators):
            return sum(
                _estimate(t) for t, sign in zip(terms, "|" + operators, strict=True) if sign == "|"
            )
    return float(len(term))


class MemberMatcher:
    """Matches a term against many strings at once, one bit for each string."""

    def __init__(self, strings: Sequence[String]) -> None:
        self._strings = strings
        self._longest = max(map(len, strings), default=0)
        lengths = _positions(map(len, strings))
        self._of_length = [bits.of(lengths[n]) for n in range(self._longest + 1)]
        self._reaching = [bits.union(self._of_length[n:]) for n in range(self._longest + 1)]
        self._stretches: dict[tuple[int, int], dict[object, list[int]]] = {}
        self._known: dict[tuple[Strings, int], dict[int, int]] = {}

    def match(self, term: Term) -> int:
        ends = self._ends(term, 0, {})
        return bits.union(mask & self._of_length[end] for end, mask in ends.items())

    def _ends(
        self, term: Term, start: int, memo: dict[tuple[int, int], dict[int, int]]
    ) -> dict[int, int]:
        """For each `end`, the strings whose stretch from `start` to `end` is in the term."""
        if isinstance(term, frozenset):
            return self._ends_of_strings(term, start)
        if (id(term), start) in memo:
            return memo[id(term), start]
        match term:
            case AnyString():
                ends = {end: self._reaching[end] for end in range(start, self._longest + 1)}
            case Concatenation(terms):
                ends = {start: self._reaching[start]}
                for each in terms:
                    reached, ends = ends, {}
                    for middle, before in reached.items():
                        for end, mask in self._ends(each, middle, memo).items():
                            if both := before & mask:
                                ends[end] = ends.get(end, 0) | both
            case Operation(terms, operators):
                ends = dict(self._ends(terms[0], start, memo))
                for operator, each in zip(operators, terms[1:], strict=True):
                    other = self._ends(each, start, memo)
                    for end in ends.keys() | other.keys():
                        left, right = ends.get(end, 0), other.get(end, 0)
                        ends[end] = combine(left, operator, right)
        memo[id(term), start] = ends
        return ends

    def _ends_of_strings(self, strings: Strings, start: int) -> dict[int, int]:
        if (strings, start) not in self._known:
            ends = self._known[strings, start] = {}
            for end in {start + len(string) for string in strings}:
                if end <= self._longest:
                    holders = self._stretch(start, end)
                    ends[end] = bits.of(
                        at for key in holders.keys() & strings for at in holders[key]
                    )
        return self._known[strings, start]

    def _stretch(self, start: int, end: int) -> dict[object, list[int]]:
        if (start, end) not in self._stretches:
            stretches = (
                string[start:end] if len(string) >= end else None for string in self._strings
            )
            self._stretches[start, end] = _positions(stretches)
        return self._stretches[start, end]


def combine(left: int, operator: str, right: int) -> int:
    return left | right if operator == "|" else left & (right if operator == "&" else ~right)


def _positions(keys: Iterable[object]) -> dict[object, list[int]]:
    found = defaultdict(list)
    for at, key in enumerate(keys):
        found[key].append(at)
    return found
