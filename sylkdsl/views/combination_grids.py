"""Tables of which members of one plane go with which of another.

A row or column is a block: a set of members that no constraint tells apart.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations, product
from math import prod

from sylkdsl.authoring.atlas import Usage
from sylkdsl.evidence.lattice import Namer
from sylkdsl.spec.network import Network, Plane, Unit
from sylkdsl.support import bits
from sylkdsl.views.svg import Style, SvgCanvas, box_width
from sylkdsl.views.text import EMPTY, shortened

type BlockPair = tuple[int, int]

# Both are judgements of what stays legible, and were not measured.
_MAX_BLOCKS = 40
"""A plane with more has no grid."""
_MAX_HEADING_CHARACTERS = 36


def combination_grids(network: Network, usage: Usage | None) -> Iterator[tuple[str, str]]:
    """Yield a title and an SVG for each two planes of a unit that restrict or favour each other.

    With `usage`, each permitted cell holds its count of syllables in the data.
    """
    for unit in network.units.values():
        block_counts = unit.table.axes
        axes = [name for name, count in block_counts.items() if 1 < count <= _MAX_BLOCKS]
        if len(axes) < 2:
            continue
        permitted = _permitted_combinations(unit)
        for first, second in combinations(axes, 2):
            weights: dict[BlockPair, float] = {}
            for blocks, weight in permitted:
                pair = blocks[first], blocks[second]
                weights[pair] = max(weights.get(pair, 0.0), weight)
            bars_some = len(weights) < block_counts[first] * block_counts[second]
            if len(axes) == 2 or bars_some or min(weights.values()) < 1:
                grid = _grid(network.planes[first], network.planes[second], weights, usage)
                yield f"{first} × {second}", grid


def _permitted_combinations(unit: Unit) -> list[tuple[Mapping[str, int], float]]:
    """List each combination that a unit permits, as each plane's block, with its prior weight."""
    factors = [(set(bits.indices(members)), factor) for members, factor in unit.weights]
    permitted: list[tuple[Mapping[str, int], float]] = []
    for cell in bits.indices(unit.whole):
        weight = prod(factor for cells, factor in factors if cell in cells)
        permitted.append((unit.table.blocks_at(cell), weight))
    return permitted


def _grid(
    first: Plane, second: Plane, weights: Mapping[BlockPair, float], usage: Usage | None
) -> str:
    """Draw one grid. `weights` has each permitted pair's greatest weight over the other planes."""
    counts = _count_block_pairs(first, second, usage) if usage else None
    first_names = [_block_name(first, block) for block in first.blocks]
    second_names = [_block_name(second, block) for block in second.blocks]
    cells = {}
    for pair in product(range(len(first_names)), range(len(second_names))):
        count = None if counts is None else counts[pair]
        cells[pair] = _cell(weights.get(pair, 0), count)

    # The plane whose headings are wider in all goes down the side.
    canvas = SvgCanvas()
    if sum(map(box_width, second_names)) > sum(map(box_width, first_names)):
        transposed = {(column, row): cell for (row, column), cell in cells.items()}
        canvas.table(f"{second.name} × {first.name}", second_names, first_names, transposed)
    else:
        canvas.table(f"{first.name} × {second.name}", first_names, second_names, cells)
    return canvas.svg()


def _count_block_pairs(first: Plane, second: Plane, usage: Usage) -> Counter[BlockPair]:
    counts = Counter[BlockPair]()
    for (first_member, second_member), count in usage.pairs(first.name, second.name).items():
        first_block = first.block_of[first.index[first_member]]
        second_block = second.block_of[second.index[second_member]]
        counts[first_block, second_block] += count
    return counts


def _cell(weight: float, count: int | None) -> tuple[str, Style]:
    if not weight:
        return "–", "barred"
    style: Style = "open" if weight >= 1 else "rare"
    if count is not None:
        return f"{count:,}", style
    if weight >= 1:
        return "✓", style
    return f"× {weight:.2g}", style


def _block_name(plane: Plane, block: int) -> str:
    """List a block's members, or if they are too many and it has a plain name, give that."""
    name, members = Namer(plane).describe(block)
    listing = ", ".join(member or EMPTY for member in sorted(members, key=len))
    if len(listing) > _MAX_HEADING_CHARACTERS and name.isidentifier():
        return shortened(name, _MAX_HEADING_CHARACTERS)
    return shortened(listing, _MAX_HEADING_CHARACTERS)
