"""`network.json`: a network that runs without its spec. docs/reasoning.md describes the layout."""

import json
from collections.abc import Sequence
from math import inf, isfinite
from typing import Any

from attrs import asdict, frozen

from sylkdsl.spec.classifiers import Tied, from_words
from sylkdsl.spec.combinations import MAX_CELLS, CombinationTable
from sylkdsl.spec.network import (
    MAX_MEMBERS,
    MAX_UNIT_DEPTH,
    Arc,
    Network,
    Node,
    Plane,
    Refinement,
    Site,
    Test,
    Unit,
)
from sylkdsl.support import bits
from sylkdsl.support.decoding import Damaged, Versioned, converted, parsed_json, require
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import require_version

FORMAT = "sylk-network"
VERSION = 1
_MAX_TEST_WEIGHT = 1000
"""The most that a spec may declare."""

type _Json = dict[str, Any]


@frozen
class _Set:
    """A set that becomes a list only as it is written, since all at once could fill the memory."""

    mask: int


def dumps(network: Network) -> str:
    """Return the text of `network.json`.

    Each plane, unit and test takes one line, so that a diff shows what changed.
    """
    sections = {
        "planes": [_plane_json(plane) for plane in network.planes.values()],
        "units": [_unit_json(unit) for unit in network.units.values()],
        "tests": [_test_json(test) for test in network.tests.values()],
    }
    encoder = json.JSONEncoder(ensure_ascii=False, default=_set_json)
    rows = [f'"format": "{FORMAT}"', f'"version": {VERSION}']
    for key, items in sections.items():
        listed = ",".join(f"\n  {encoder.encode(item)}" for item in items)
        rows.append(f'"{key}": [{listed}\n ]')
    return "{\n " + ",\n ".join(rows) + "\n}\n"


def _set_json(members: _Set) -> list[int]:
    return bits.indices(members.mask)


def _arcs_json(arcs: tuple[Arc, ...] | tuple[Node, ...]) -> _Json:
    return {arc.name: _Set(arc.members) for arc in arcs}


def _refinement_json(refinement: Refinement) -> _Json:
    return {
        "name": refinement.name,
        "node": _Set(refinement.node),
        "arcs": _arcs_json(refinement.arcs),
    }


def _site_json(site: Site) -> _Json:
    return {
        "nodes": _arcs_json(site.nodes),
        "refinements": [_refinement_json(refinement) for refinement in site.refinements],
        "weights": [{"set": _Set(members), "factor": factor} for members, factor in site.weights],
    }


def _plane_json(plane: Plane) -> _Json:
    return {
        "name": plane.name,
        "prosody": plane.prosody,
        "members": [" ".join(member) for member in plane.members],
        "blocks": [_Set(block) for block in plane.blocks],
        **_site_json(plane),
    }


def _unit_json(unit: Unit) -> _Json:
    return {
        "name": unit.name,
        "parts": unit.parts,
        "axes": list(unit.table.axes),
        "permitted": _Set(unit.whole),
        "named": {plane: list(map(_Set, sets)) for plane, sets in unit.named.items()},
        **_site_json(unit),
    }


def _test_json(test: Test) -> _Json:
    return {
        "name": test.name,
        "site": test.site,
        "classes": _arcs_json(test.classes),
        "reliability": test.reliability,
        "weight": test.weight,
        "cost": test.cost,
        "processes": test.processes,
        "spelled": test.spelled,
        "classifier": str(test.classifier),
    }


# Reading. The `_Stored` classes give the shape that the JSON must have.

type _Indices = list[int]


@frozen
class _StoredRefinement:
    name: str
    node: _Indices
    arcs: dict[str, _Indices]


@frozen
class _StoredWeight:
    set: _Indices
    factor: float


@frozen
class _StoredSite:
    name: str
    nodes: dict[str, _Indices]
    refinements: list[_StoredRefinement]
    weights: list[_StoredWeight]


@frozen
class _StoredPlane(_StoredSite):
    prosody: str | None
    members: list[str]
    blocks: list[_Indices]


@frozen
class _StoredUnit(_StoredSite):
    parts: tuple[str, ...]
    axes: list[str]
    permitted: _Indices
    named: dict[str, list[_Indices]]


@frozen
class _StoredTest:
    name: str
    site: str
    classes: dict[str, _Indices]
    reliability: float
    weight: float
    cost: float
    processes: tuple[str, ...]
    spelled: bool
    classifier: str = "mixture"


@frozen
class _StoredNetwork:
    planes: list[_StoredPlane]
    units: list[_StoredUnit]
    tests: list[_StoredTest]


def loads(text: str, name: str) -> Network:
    """Read the text of a `network.json`, which messages call `name`.

    Raises SylkError if it is another kind of file, has a newer version, or has parts that do not
    fit each other.
    """
    try:
        data = parsed_json(text)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise SylkError(f"{name} is not a network written by `sylk compile`")
        require_version(converted(data, Versioned).version, VERSION, name)
        return _network(converted(data, _StoredNetwork))
    except Damaged as error:
        raise SylkError(f"{name} is damaged ({error!s:.80}). Compile its spec again") from None


def _set(indices: _Indices, size: int) -> int:
    require(all(0 <= index < size for index in indices), "sets and members")
    return bits.of(indices)


def _site(stored: _StoredSite, whole: int, size: int) -> dict[str, Any]:
    """The fields that planes and units share."""
    nodes = tuple(Node(name, _set(members, size)) for name, members in stored.nodes.items())
    refinements = tuple(_refinement(refinement, size) for refinement in stored.refinements)
    weights = tuple((_set(weight.set, size), weight.factor) for weight in stored.weights)
    require(all(factor > 0 and isfinite(factor) for _, factor in weights), "weights")
    require(nodes and nodes[0].members == whole, "nodes")
    node_sets = {node.members for node in nodes}
    require(all(node_sets), "nodes")
    require(all(refinement.node in node_sets for refinement in refinements), "refinements")
    return {
        "name": stored.name,
        "whole": whole,
        "nodes": nodes,
        "refinements": refinements,
        "weights": weights,
    }


def _refinement(stored: _StoredRefinement, size: int) -> Refinement:
    return Refinement(stored.name, _set(stored.node, size), _arcs(stored.arcs, size))


def _arcs(stored: dict[str, _Indices], size: int) -> tuple[Arc, ...]:
    arcs = tuple(Arc(name, _set(members, size)) for name, members in stored.items())
    require(_is_partition([arc.members for arc in arcs]), "arcs")
    return arcs


def _is_partition(sets: Sequence[int]) -> bool:
    """Whether there are some sets, none is empty, and no two meet."""
    if not sets or not all(sets):
        return False
    return bits.union(sets).bit_count() == sum(members.bit_count() for members in sets)


def _plane(stored: _StoredPlane) -> Plane:
    members = tuple(tuple(member.split()) for member in stored.members)
    size = len(members)
    require(size <= MAX_MEMBERS, "planes")
    blocks = tuple(_set(block, size) for block in stored.blocks)
    require(_is_partition(blocks) and bits.union(blocks) == bits.full(size), "blocks")
    site = _site(stored, bits.full(size), size)
    return Plane(**site, members=members, blocks=blocks, prosody=stored.prosody)


def _unit(stored: _StoredUnit, planes: dict[str, Plane]) -> Unit:
    require(planes.keys() >= {*stored.axes, *stored.named}, "units and planes")
    table = CombinationTable({name: len(planes[name].blocks) for name in stored.axes})
    require(table.size <= MAX_CELLS, "units")
    named = {
        name: tuple(_set(indices, planes[name].size) for indices in sets)
        for name, sets in stored.named.items()
    }
    site = _site(stored, _set(stored.permitted, table.size), table.size)
    return Unit(**site, parts=stored.parts, table=table, named=named)


def _test(stored: _StoredTest, network: Network) -> Test:
    require(stored.site in network.sites, "tests and planes")
    site = network.sites[stored.site]
    require(0 <= stored.reliability <= 1, "tests' options")
    require(0 < stored.weight <= _MAX_TEST_WEIGHT, "tests' options")
    require(0 <= stored.cost < inf, "tests' options")
    classifier = from_words(stored.classifier)
    require(classifier, "classifiers")
    if isinstance(classifier, Tied):
        require(network.planes.keys() >= {*classifier.planes}, "classifiers and planes")
    classes = _arcs(stored.classes, site.size)
    require(all(bits.within(arc.members, site.whole) for arc in classes), "classes and bans")
    fields = asdict(stored, recurse=False)
    fields["classes"] = classes
    fields["classifier"] = classifier
    return Test(**fields)


def _network(stored: _StoredNetwork) -> Network:
    planes = {plane.name: _plane(plane) for plane in stored.planes}
    units = {unit.name: _unit(unit, planes) for unit in stored.units}
    require(units and planes.keys().isdisjoint(units), "names")
    network = Network(planes, units)
    _verify_tree(network)
    for unit in units.values():
        _verify_consistent(unit, network)
    tests = {test.name: _test(test, network) for test in stored.tests}
    return Network(planes, units, tests)


def _verify_tree(network: Network) -> None:
    """Each unit must follow its parts, and each site but the top must be a part exactly once."""
    depths = dict.fromkeys(network.planes, 0)
    for unit in network.units.values():
        require(depths.keys() >= {*unit.parts}, "units")
        depths[unit.name] = 1 + max((depths[part] for part in unit.parts), default=0)
    parts = [part for unit in network.units.values() for part in unit.parts]
    require(sorted([*parts, network.top.name]) == sorted(depths), "units")
    require(depths[network.top.name] <= MAX_UNIT_DEPTH + 1, "units")


def _verify_consistent(unit: Unit, network: Network) -> None:
    """A unit and its parts must agree on what is possible, or masses would come out wrong."""
    require(set(unit.table.axes) <= set(network.planes_in[unit.name]), "axes")
    for name in unit.parts:
        require(_agrees_with_part(unit, name, network), "units and their parts")


def _agrees_with_part(unit: Unit, name: str, network: Network) -> bool:
    part = network.sites[name]
    shared = part.table.shared_with(unit.table)
    axes_inside = [plane for plane in network.planes_in[name] if plane in unit.table.axes]
    if list(shared.axes) != axes_inside:
        return False
    if isinstance(part, Plane):
        if shared.size != part.table.size:
            return False
        permitted = bits.full(part.table.size)
    else:
        permitted = part.whole
    return unit.table.map_cells(unit.whole, shared) == part.table.map_cells(permitted, shared)
