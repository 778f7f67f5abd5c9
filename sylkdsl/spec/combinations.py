"""A unit's combinations, held without listing them.

A plane's *blocks* are the groups of members that no unit tells apart. A unit's table has one axis
for each plane that matters to it, and one cell for each choice of a block on every axis. A set of
combinations is then a set of cells, held as bits, with the last axis changing fastest.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from math import prod

from attrs import frozen

from sylkdsl.support import bits

MAX_CELLS = 250_000


@frozen
class CombinationTable:
    axes: Mapping[str, int]
    """The number of blocks in each plane."""

    @cached_property
    def size(self) -> int:
        return prod(self.axes.values())

    @cached_property
    def strides(self) -> dict[str, int]:
        strides, step = {}, self.size
        for plane, blocks in self.axes.items():
            strides[plane] = step = step // blocks
        return strides

    def where(self, plane: str, blocks: Iterable[int]) -> int:
        """The cells in which a plane takes one of these blocks."""
        chosen = set(blocks)
        if plane not in self.axes:
            return bits.full(self.size) if chosen else 0
        stride, count = self.strides[plane], self.axes[plane]
        period = "".join("01"[block in chosen] * stride for block in reversed(range(count)))
        return int(period * (self.size // len(period)), 2)

    def cell(self, blocks: Mapping[str, int]) -> int:
        return sum(blocks[plane] * stride for plane, stride in self.strides.items())

    def blocks_at(self, cell: int) -> dict[str, int]:
        return {plane: cell // self.strides[plane] % count for plane, count in self.axes.items()}

    def shared_with(self, other: CombinationTable) -> CombinationTable:
        return CombinationTable(
            {plane: count for plane, count in self.axes.items() if plane in other.axes}
        )

    def projection(self, onto: CombinationTable) -> list[int]:
        """For each cell, the cell that it falls in when only the axes of `onto` are kept."""
        cells = [0]
        for plane, count in self.axes.items():
            steps = [block * onto.strides.get(plane, 0) for block in range(count)]
            cells = [cell + step for cell in cells for step in steps]
        return cells

    def convey(self, cells: int, to: CombinationTable) -> int:
        """The cells of another table that agree with one of these on the axes that both have."""
        shared = self.shared_with(to)
        here = self.projection(shared)
        reached = {here[cell] for cell in bits.indices(cells)}
        return bits.of(cell for cell, there in enumerate(to.projection(shared)) if there in reached)
