"""What Jupyter shows for a spec, a result or lattice, and trees."""

from typing import Any

from sylkdsl.evidence.result import Result
from sylkdsl.spec.spec import Spec
from sylkdsl.trees.forest import Forest
from sylkdsl.views.figures import lattice_bars, overview
from sylkdsl.views.trees import tree_picture, trees_of

_TREES_SHOWN = 3


def picture(value: Any) -> str | None:
    if isinstance(value, Spec):
        return overview(value)
    if isinstance(value, Forest):
        trees = trees_of(value, (), None, {})
        grown = [tree for tree in trees if value.asked[tree.root] >= 0]
        return tree_picture(value, (grown or trees)[:_TREES_SHOWN], {})
    if isinstance(value, Result):
        return None if value.conflicting_tests else lattice_bars(value.lattice)
    return lattice_bars(value)
