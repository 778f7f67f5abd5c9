"""A spec's figures, each as an SVG."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from sylkdsl.authoring.atlas import Usage
from sylkdsl.evidence.lattice import Cell, Namer
from sylkdsl.spec.inventory import Inventory
from sylkdsl.spec.network import Network, Plane, Unit
from sylkdsl.spec.spec import Spec
from sylkdsl.support import bits
from sylkdsl.views.svg import ROW, Style, SvgCanvas, across
from sylkdsl.views.text import EMPTY, shortened

Grid = Mapping[tuple[int, int], tuple[str, Style]]

_WIDEST = 900
_MAX_BLOCKS = 40
_MAX_LEAVES = 300
_DEEPEST = 30


def table(
    scene: SvgCanvas,
    top: float,
    corner: str,
    rows: Sequence[str],
    columns: Sequence[str],
    cells: Grid,
) -> None:
    x = max(map(across, [corner, *rows]))
    scene.text(x - 6, top, corner, "quiet", "end")
    for row, name in enumerate(rows):
        scene.text(x - 6, top + (row + 1) * 24, name, anchor="end")
    for column, name in enumerate(columns):
        texts = [cells.get((row, column), ("", "plain")) for row in range(len(rows))]
        size = max(across(name), *(across(text) for text, _ in texts))
        scene.text(x + size / 2, top, name, anchor="middle")
        for row, (text, style) in enumerate(texts):
            scene.box(x, top + (row + 1) * 24, text, style, size)
        x += size + 2


def charts(spec: Spec) -> dict[str, str]:
    """The phones of the constituents that are never empty are the vowels."""
    return {title: _drawn(_chart, spec.inventory, phones) for title, phones in _kinds(spec).items()}


def _kinds(spec: Spec) -> dict[str, list[str]]:
    planes = [spec.network.planes[name] for name in spec.network.spoken]
    nuclear = {
        phone for plane in planes if () not in plane.members for m in plane.members for phone in m
    }
    others = [phone for phone in spec.inventory.phones if phone not in nuclear]
    if not nuclear or not others:
        return {"phones": [*spec.inventory.phones]} if spec.inventory.phones else {}
    return {
        "consonants": others,
        "vowels": [phone for phone in spec.inventory.phones if phone in nuclear],
    }


def _drawn(draw: Callable[..., object], *what: object) -> str:
    draw(scene := SvgCanvas(), *what)
    return scene.svg()


def _chart(scene: SvgCanvas, inventory: Inventory, phones: list[str]) -> None:
    """Its axes are the two features that most of these phones have and that divide them best."""
    held = {
        f: [inventory.phones[p].features.get(f, "") for p in phones] for f in inventory.features
    }
    shared = [
        f
        for f, values in held.items()
        if values.count("") < len(values) / 3 and len({*values} - {""}) > 1
    ]

    def merit(feature: str) -> tuple[bool, bool]:
        """Those of many values come first, unless one value holds nearly everything."""
        return inventory.features[feature][0][0] != "+", max(
            Counter(held[feature]).values()
        ) < 0.7 * len(phones)

    axes = [*sorted(shared, key=lambda f: merit(f)[::-1], reverse=True), "", ""][:2]
    rows, columns = (
        [v for v in (*inventory.features.get(f, ()), "") if v in held.get(f, [""])] for f in axes
    )
    cells = defaultdict(list)
    for phone in sorted(
        phones, key=lambda p: [v[0] == "+" for v in inventory.phones[p].features.values()]
    ):
        row, column = (inventory.phones[phone].features.get(feature, "") for feature in axes)
        cells[rows.index(row), columns.index(column)].append(phone)
    texts: Grid = {
        place: (shortened("  ".join(each), 100), "node") for place, each in cells.items()
    }
    table(
        scene,
        scene.bottom + ROW / 2 + ROW * bool(scene.bottom),
        " × ".join(filter(None, axes)),
        rows,
        columns,
        texts,
    )


def constituent_tree(network: Network) -> str:
    return _drawn(_constituents, network)


def _constituents(scene: SvgCanvas, network: Network) -> None:
    left, top = 8.0, scene.bottom + ROW / 2 + ROW * bool(scene.bottom)

    def place(site: Plane | Unit, y: float) -> float:
        nonlocal left
        if isinstance(site, Plane):
            name = site.name + "?" * (() in site.members)
            right = scene.box(
                left, y, name, "again" if site.prosody else "leaf", max(across(name), 76)
            )
            scene.text(middle := (left + right) / 2, y + 22, f"{site.size:,}", "quiet", "middle")
            left = right + 16
            return middle
        below = [place(network.sites[part], y + 50 * bool(site.name)) for part in site.parts]
        middle = sum(below) / max(len(below), 1)
        for x in below if site.name else ():
            scene.line((middle, y + 11), (x, y + 39))
        if site.name:
            scene.box(max(2, middle - across(site.name) / 2), y, site.name, "node")
        return middle

    place(network.top, top)


def overview(spec: Spec) -> str:
    scene = SvgCanvas()
    for phones in _kinds(spec).values():
        _chart(scene, spec.inventory, phones)
    _constituents(scene, spec.network)
    return scene.svg()


class Branch(NamedTuple):
    """A node in the tree that a network unfolds into."""

    name: str
    node: int
    ways: list[tuple[str, list[Branch]]]
    again: bool = False
    """Whether another path reached it first, and its refinements are shown there."""


def unfolded(site: Plane | Unit) -> Branch:
    at_node = defaultdict(list)
    for refinement in sorted(site.refinements, key=lambda each: len(each.arcs) > 12):
        at_node[refinement.node].append(refinement)
    refined = set(at_node)

    def branch(name: str, node: int, depth: int) -> Branch:
        own = at_node.pop(node, []) if depth < _DEEPEST else []
        ways = [
            (r.name, [branch(a.name or EMPTY, a.members, depth + 1) for a in r.arcs[:_MAX_LEAVES]])
            for r in own
        ]
        return Branch(name, node, ways, node in refined and not own)

    return branch(site.name, site.whole, 0)


def network_graph(site: Plane | Unit) -> str:
    scene = SvgCanvas()

    def draw(branch: Branch, x: float, y: float) -> float:
        """Gives the row after its last."""
        scene.box(x, y, branch.name, "node")
        top, y = y, y + ROW
        for name, arcs in branch.ways:
            scene.line((x + 10, top + 11), (x + 10, y), (x + 20, y))
            scene.text(x + 24, y, f"by {name}", "quiet")
            at = start = x + 24 + across(f"by {name}")
            for arc in (arc for arc in arcs if not arc.ways):
                if at + across(arc.name) > max(_WIDEST, start + 300):
                    at, y = start, y + ROW
                at = scene.box(at, y, arc.name, "again" if arc.again else "leaf") + 4
            fork, y = y, y + ROW
            for arc in (arc for arc in arcs if arc.ways):
                scene.line((x + 34, fork + 8), (x + 34, y), (x + 46, y))
                y = draw(arc, x + 46, y)
        return y

    draw(unfolded(site), 8, ROW / 2)
    return scene.svg()


def grids(network: Network, usage: Usage | None) -> Iterator[tuple[str, str]]:
    """For each two planes of a unit that restrict or favour each other, what goes with what."""
    for unit in network.units.values():
        sizes = unit.table.axes
        axes = [name for name, size in sizes.items() if 1 < size <= _MAX_BLOCKS]
        cells = bits.indices(unit.whole) if len(axes) > 1 else []
        factors = [(set(bits.indices(members)), factor) for members, factor in unit.weights]
        weights = [prod(factor for members, factor in factors if cell in members) for cell in cells]
        places = [*map(unit.table.blocks_at, cells)]
        for first, second in combinations(axes, 2):
            best: dict[tuple[int, int], float] = defaultdict(float)
            for blocks, weight in zip(places, weights, strict=True):
                key = blocks[first], blocks[second]
                best[key] = max(best[key], weight)
            if len(axes) == 2 or len(best) < sizes[first] * sizes[second] or min(best.values()) < 1:
                planes = network.planes[first], network.planes[second]
                yield f"{first} × {second}", _drawn(_grid, planes, best, usage)


def _grid(
    scene: SvgCanvas,
    planes: tuple[Plane, Plane],
    best: Mapping[tuple[int, int], float],
    usage: Usage | None,
) -> None:
    counts = Counter[tuple[int, ...]]()
    for pair, count in usage.pairs(planes[0].name, planes[1].name).items() if usage else ():
        if None not in pair:
            counts[tuple(p.block_of[p.index[m]] for p, m in zip(planes, pair, strict=True))] += (
                count
            )
    names = [[_block_name(plane, block) for block in plane.blocks] for plane in planes]
    cells: dict[tuple[int, int], tuple[str, Style]] = {}
    for place in product(*(range(len(each)) for each in names)):
        weight = best.get((place[0], place[1]), 0)
        text = f"{counts[place]:,}" if usage else "✓" if weight >= 1 else f"× {weight:.2g}"
        cells[place[0], place[1]] = (
            (text, "open" if weight >= 1 else "rare") if weight else ("–", "barred")
        )
    if sum(map(across, names[1])) > sum(map(across, names[0])):
        names, planes, cells = (
            names[::-1],
            planes[::-1],
            {(c, r): each for (r, c), each in cells.items()},
        )
    table(scene, ROW / 2, f"{planes[0].name} × {planes[1].name}", names[0], names[1], cells)


def _block_name(plane: Plane, block: int) -> str:
    name, members = Namer(plane).describe(block)
    listing = ", ".join(member or EMPTY for member in sorted(members, key=len))
    return shortened(name if len(listing) > 36 and name.isidentifier() else listing, 36)


def lattice_bars(lattice: Mapping[str, Sequence[Cell]], most: int = 8) -> str:
    scene, y = SvgCanvas(), ROW / 2
    for plane, cells in lattice.items():
        scene.text(8, y, plane, "title")
        for cell in cells[:most]:
            y += 24
            scene.text(50, y, f"{cell.mass:.3f}", "quiet", "end")
            scene.box(56, y, "", "node", max(1, 200 * cell.mass))
            scene.text(264, y, shortened(cell.name, 60))
        y += ROW + 4
    return scene.svg()
