"""The attrs converter that lets a caller pass a dict for a field that is a frozendict."""

from collections.abc import Mapping
from typing import Any


# It is not generic, because mypy cannot solve the type variables of a converter.
def frozen_copy(mapping: Mapping[Any, Any]) -> frozendict[Any, Any]:
    """Return the same items in the same order. The values must already be immutable.

    A frozendict is not a `dict`. `json` and `msgspec` accept one, but `attrs.asdict` does not
    look inside it.
    """
    return frozendict(mapping)
