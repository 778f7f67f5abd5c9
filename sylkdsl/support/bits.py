"""Sets of small numbers held as integers: bit i is set when i is in the set."""

from collections.abc import Iterable
from functools import reduce
from operator import or_


def full(size: int) -> int:
    return (1 << size) - 1


def of(indices: Iterable[int]) -> int:
    listed = list(indices)
    if len(listed) < 64:
        return union(1 << index for index in listed)
    # Each `|` copies the whole integer, so a large set is written as binary digits instead.
    digits = bytearray(b"0" * (max(listed) + 1))
    for index in listed:
        digits[~index] = ord("1")
    return int(digits, 2)


def indices(mask: int) -> list[int]:
    digits = bin(mask)[:1:-1]
    if mask.bit_count() * 8 > len(digits):
        return [index for index, digit in enumerate(digits) if digit == "1"]
    index = -1
    return [index := digits.index("1", index + 1) for _ in range(mask.bit_count())]


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def within(part: int, whole: int) -> bool:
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
                    (divided if side & (side - 1) else singles).append(side)
        parts = divided
    return sorted(parts + singles, key=lowest)
