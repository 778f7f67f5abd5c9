"""`network.json`: a network that runs without its spec. docs/reasoning.md describes the layout."""

import json
from collections.abc import Callable
from math import isfinite
from typing import Any

from attrs import frozen

from sylkdsl import bits
from sylkdsl.errors import SylkError
from sylkdsl.formats.files import require_version
from sylkdsl.model.network import (
    DEEPEST_UNIT,
    MOST_MEMBERS,
    Arc,
    Network,
    Node,
    Plane,
    Refinement,
    Site,
    Test,
    Unit,
)
from sylkdsl.model.table import MOST_CELLS, Table

FORMAT = "sylk-network"
VERSION = 1
Json = dict[str, Any]


@frozen
class _Set:
    """Listed only as it is written, since all the lists at once could fill the memory."""

    mask: int


def dumps(network: Network) -> str:
    """One line for each plane, unit and test, so that a diff shows what changed."""
    sections = {
        "planes": [_plane_json(plane) for plane in network.planes.values()],
        "units": [_unit_json(unit) for unit in network.units.values()],
        "tests": [_test_json(test) for test in network.tests.values()],
    }
    encode = json.JSONEncoder(ensure_ascii=False, default=lambda s: bits.indices(s.mask)).encode
    rows = [f'"format": "{FORMAT}"', f'"version": {VERSION}']
    for key, items in sections.items():
        listed = ",".join(f"\n  {encode(item)}" for item in items)
        rows.append(f'"{key}": [{listed}\n ]')
    return "{\n " + ",\n ".join(rows) + "\n}\n"


def _arcs_json(arcs: tuple[Arc, ...] | tuple[Node, ...]) -> Json:
    return {arc.name: _Set(arc.members) for arc in arcs}


def _site_json(site: Site) -> Json:
    return {
        "nodes": _arcs_json(site.nodes),
        "refinements": [
            {"name": each.name, "node": _Set(each.node), "arcs": _arcs_json(each.arcs)}
            for each in site.refinements
        ],
        "weights": [{"set": _Set(members), "factor": f} for members, f in site.weights],
    }


def _plane_json(plane: Plane) -> Json:
    return {
        "name": plane.name,
        "prosody": plane.prosody,
        "members": [" ".join(member) for member in plane.members],
        "blocks": [_Set(block) for block in plane.blocks],
        **_site_json(plane),
    }


def _unit_json(unit: Unit) -> Json:
    return {
        "name": unit.name,
        "parts": unit.parts,
        "axes": [*unit.table.axes],
        "permitted": _Set(unit.whole),
        "named": {plane: [*map(_Set, sets)] for plane, sets in unit.named.items()},
        **_site_json(unit),
    }


def _test_json(test: Test) -> Json:
    return {
        "name": test.name,
        "site": test.site,
        "classes": _arcs_json(test.classes),
        "reliability": test.reliability,
        "weight": test.weight,
        "cost": test.cost,
        "processes": test.processes,
        "spelled": test.spelled,
        "classifier": test.classifier,
    }


def loads(text: str, name: str) -> Network:
    try:
        data = json.loads(text)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise SylkError(f"{name} is not a network written by `sylk compile`")
        require_version(data["version"], VERSION, name)
        return _network(data)
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        OverflowError,
    ) as error:
        raise SylkError(f"{name} is damaged ({error}). Compile its spec again") from None


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(what)


def _text(value: object) -> str:
    _require(isinstance(value, str), "a name is not text")
    return str(value)


def _set_reader(size: int) -> Callable[[list[int]], int]:
    def read(indices: list[int]) -> int:
        _require(all(0 <= index < size for index in indices), "a set is out of range")
        return bits.of(indices)

    return read


def _site(data: Json, whole: int, read: Callable[[list[int]], int]) -> tuple[Any, ...]:
    nodes = tuple(Node(name, read(members)) for name, members in data["nodes"].items())
    refinements = tuple(
        Refinement(each["name"], read(each["node"]), _arcs(each["arcs"], read))
        for each in data["refinements"]
    )
    weights = tuple((read(each["set"]), float(each["factor"])) for each in data["weights"])
    _require(all(f > 0 and isfinite(f) for _, f in weights), "a weight is not positive")
    _require(whole and nodes[0].members == whole, "the first node is not the whole")
    _require(all(node.members for node in nodes), "a node is empty")
    return _text(data["name"]), whole, nodes, refinements, weights


def _arcs(data: Json, read: Callable[[list[int]], int]) -> tuple[Arc, ...]:
    arcs = tuple(Arc(name, read(members)) for name, members in data.items())
    _require_disjoint([arc.members for arc in arcs])
    return arcs


def _require_disjoint(sets: list[int]) -> None:
    apart = bits.union(sets).bit_count() == sum(each.bit_count() for each in sets)
    _require(sets and all(sets) and apart, "sets are empty or overlap")


def _plane(data: Json) -> Plane:
    members = tuple(tuple(member.split()) for member in data["members"])
    _require(len(members) <= MOST_MEMBERS, "a plane is too large")
    read, whole = _set_reader(len(members)), bits.full(len(members))
    blocks = tuple(map(read, data["blocks"]))
    _require_disjoint([*blocks])
    _require(bits.union(blocks) == whole, "blocks leave a gap")
    return Plane(*_site(data, whole, read), members, blocks, data["prosody"])  # type: ignore[call-arg]


def _unit(data: Json, planes: dict[str, Plane]) -> Unit:
    table = Table({name: len(planes[name].blocks) for name in data["axes"]})
    _require(table.size <= MOST_CELLS, "a unit is too large")
    read = _set_reader(table.size)
    named = {n: tuple(map(_set_reader(planes[n].size), sets)) for n, sets in data["named"].items()}
    return Unit(*_site(data, read(data["permitted"]), read), tuple(data["parts"]), table, named)  # type: ignore[call-arg]


def _test(data: Json, network: Network) -> Test:
    site = network.sites[data["site"]]
    numbers = [float(data[key]) for key in ("reliability", "weight", "cost")]
    _require(0 <= numbers[0] <= 1 and 0 < numbers[1] <= 1000, "a test's option is out of range")
    classes = _arcs(data["classes"], _set_reader(site.size))
    _require(all(bits.within(arc.members, site.whole) for arc in classes), "a class is barred")
    reliability, weight, cost = numbers
    processes = tuple(map(_text, data["processes"]))
    return Test(
        _text(data["name"]),
        site.name,
        classes,
        reliability,
        weight,
        cost,
        processes,
        bool(data["spelled"]),
        _text(data.get("classifier", "mixture")),
    )


def _network(data: Json) -> Network:
    planes = {plane.name: plane for plane in map(_plane, data["planes"])}
    units = {unit.name: unit for unit in (_unit(each, planes) for each in data["units"])}
    _require(planes.keys().isdisjoint(units), "a name is used twice")
    network = Network(planes, units)
    depths = dict.fromkeys(planes, 0)
    for unit in units.values():
        depths[unit.name] = 1 + max((depths[part] for part in unit.parts), default=0)
    parts = [part for unit in units.values() for part in unit.parts]
    _require(sorted([*parts, network.top.name]) == sorted(depths), "the units are no tree")
    _require(depths[network.top.name] <= DEEPEST_UNIT + 1, "the units are too deep")
    for unit in units.values():
        _verify_consistent(unit, network)
    tests = [_test(each, network) for each in data["tests"]]
    return Network(planes, units, {test.name: test for test in tests})


def _verify_consistent(unit: Unit, network: Network) -> None:
    """A unit and its parts must agree on what is possible, or masses would come out wrong."""
    _require(set(unit.table.axes) <= set(network.planes_in[unit.name]), "an axis is misplaced")
    for part in (network.sites[name] for name in unit.parts):
        held = bits.full(part.table.size) if isinstance(part, Plane) else part.whole
        inside = [n for n in network.planes_in[part.name] if n in unit.table.axes]
        shared = part.table.shared_with(unit.table)
        placed = [*shared.axes] == inside and (
            isinstance(part, Unit) or shared.size == part.table.size
        )
        agreed = placed and unit.table.convey(unit.whole, shared) == part.table.convey(held, shared)
        _require(agreed, "a unit disagrees with its part")
