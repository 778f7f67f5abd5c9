"""Sets of small numbers held as integers: bit i is set when i is in the set.

>>> of([0, 2]), indices(0b101)
(5, [0, 2])
>>> [indices(part) for part in partition(full(4), [of([0, 1]), of([1, 2])])]
[[0], [1], [2], [3]]
"""

from collections.abc import Iterable
from functools import reduce
from operator import or_


def full(size: int) -> int:
    """The set of all numbers below `size`."""
    return (1 << size) - 1


def of(indices: Iterable[int]) -> int:
    """The set of these numbers."""
    listed = list(indices)
    if len(listed) < 64:
        return union(1 << index for index in listed)
    # Each `|` copies the whole integer, so a large set is written as binary digits instead.
    digits = bytearray(b"0" * (max(listed) + 1))
    for index in listed:
        digits[~index] = ord("1")
    return int(digits, 2)


def indices(mask: int) -> list[int]:
    """The members of a set, in rising order."""
    digits = bin(mask)[:1:-1]  # the lowest first, without the `0b`
    if mask.bit_count() * 8 > len(digits):
        return [index for index, digit in enumerate(digits) if digit == "1"]
    # In a sparse set, it is quicker to search for each member than to visit every digit.
    members = []
    index = -1
    for _ in range(mask.bit_count()):
        index = digits.index("1", index + 1)
        members.append(index)
    return members


def lowest(mask: int) -> int:
    """The least member of a set, or -1 if it is empty."""
    return (mask & -mask).bit_length() - 1


def union(masks: Iterable[int]) -> int:
    """The set of whatever is in any of these."""
    return reduce(or_, masks, 0)


def within(part: int, whole: int) -> bool:
    """Whether `part` is a subset of `whole`."""
    return part & whole == part


def partition(whole: int, cuts: Iterable[int]) -> list[int]:
    """The coarsest partition of `whole` in which every cut is a union of parts."""
    singles: list[int] = []
    parts = [whole] if whole else []
    for cut in set(cuts):
        divided = []
        for part in parts:
            inside = part & cut
            if inside in (0, part):
                divided.append(part)
            else:
                for side in (inside, part ^ inside):
                    if side.bit_count() > 1:
                        divided.append(side)
                    else:
                        singles.append(side)  # which no later cut can divide
        parts = divided
    return sorted(parts + singles, key=lowest)
