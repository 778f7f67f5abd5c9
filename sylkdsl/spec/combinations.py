"""A unit's combinations, held without listing them.

A plane's *blocks* are the groups of members that no unit tells apart. A unit's table has one axis
for each plane that matters to it, and one cell for each choice of a block on every axis. A set of
combinations is then a set of cells, held as bits, with the last axis changing fastest.

>>> rhyme = CombinationTable({"peak": 2, "coda": 3})
>>> rhyme.cell({"peak": 1, "coda": 2})
5
>>> bits.indices(rhyme.where("coda", [0]))
[0, 3]
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from math import prod

from attrs import field, frozen

from sylkdsl.spec.immutable import frozen_copy
from sylkdsl.support import bits

MAX_CELLS = 250_000
"""The limit on one table that docs/language.md states. A judgement, not measured."""


@frozen
class CombinationTable:
    """The layout of a unit's cells. It says nothing of which cells are permitted."""

    axes: frozendict[str, int] = field(converter=frozen_copy)
    """The number of blocks in each plane."""

    @cached_property
    def size(self) -> int:
        """The number of cells. A table without axes has one."""
        return prod(self.axes.values())

    @cached_property
    def strides(self) -> frozendict[str, int]:
        """For each plane, the distance between two cells that differ by one block of it."""
        strides = {}
        stride = self.size
        for plane, block_count in self.axes.items():
            stride //= block_count
            strides[plane] = stride
        return frozendict(strides)

    def where(self, plane: str, blocks: Iterable[int]) -> int:
        """Return the set of cells in which a plane takes one of these blocks.

        A plane that is not an axis restricts nothing, unless `blocks` is empty.
        """
        chosen = set(blocks)
        if plane not in self.axes:
            return bits.full(self.size) if chosen else 0
        # The set is periodic, so write one period in binary, highest cell first, and repeat it.
        stride = self.strides[plane]
        digits = ["1" if block in chosen else "0" for block in reversed(range(self.axes[plane]))]
        period = "".join(digit * stride for digit in digits)
        return int(period * (self.size // len(period)), 2)

    def cell(self, blocks: Mapping[str, int]) -> int:
        """Return the number of the cell with these blocks. Planes that are not axes are ignored."""
        return sum(blocks[plane] * stride for plane, stride in self.strides.items())

    def blocks_at(self, cell: int) -> dict[str, int]:
        """Return the block that a cell has on each axis. This is the inverse of `cell`."""
        return {plane: cell // self.strides[plane] % count for plane, count in self.axes.items()}

    def shared_with(self, other: CombinationTable) -> CombinationTable:
        """Return the table of the axes that both tables have, in this table's order."""
        return CombinationTable(
            {plane: count for plane, count in self.axes.items() if plane in other.axes}
        )

    def projection(self, onto: CombinationTable) -> list[int]:
        """Return, for each cell, the cell that it falls in when only `onto`'s axes are kept."""
        cells = [0]
        for plane, count in self.axes.items():
            steps = [block * onto.strides.get(plane, 0) for block in range(count)]
            cells = [cell + step for cell in cells for step in steps]
        return cells

    def map_cells(self, cells: int, to: CombinationTable) -> int:
        """Return the set of `to`'s cells that agree with one of these on the axes in common."""
        shared = self.shared_with(to)
        projected = self.projection(shared)
        reached = {projected[cell] for cell in bits.indices(cells)}
        targets = to.projection(shared)
        return bits.of(cell for cell, shared_cell in enumerate(targets) if shared_cell in reached)
