"""Making attrs aware of `frozendict`, which is not a subclass of `dict`."""

from collections.abc import Mapping
from typing import Any

from attrs import AttrsInstance, asdict


# It is not generic, because mypy cannot solve the type variables of a converter.
def frozen_copy(mapping: Mapping[Any, Any]) -> frozendict[Any, Any]:
    """Return the same items in the same order. The values must already be immutable.

    As the converter of a field, it lets a caller pass a dict.
    """
    return frozendict(mapping)


def as_plain_data(instance: AttrsInstance) -> dict[str, Any]:
    """Return an object's fields for JSON, as `attrs.asdict` does, but look inside frozendicts too.

    `asdict` alone would leave an inventory's phones as objects. `msgspec.to_builtins` would add
    the values of cached properties.
    """
    return asdict(instance, value_serializer=_thawed)


def _thawed(_instance: object, _field: object, value: object) -> object:
    return dict(value) if isinstance(value, frozendict) else value
