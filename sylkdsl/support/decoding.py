"""Turning a stored file's JSON into typed values, and telling damage from a bug of ours."""

import json
from typing import Any

import msgspec
from attrs import frozen


class Damaged(Exception):
    """A stored file is not as sylk writes it. Whoever knows its path words that for the user."""


@frozen
class Versioned:
    """What every stored file has."""

    version: int


def parsed_json(text: str) -> Any:
    """Raises Damaged unless the text is JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Damaged(str(error)) from None


def converted[T](data: object, kind: type[T]) -> T:
    """Raises Damaged, with the place of the fault, unless the data is of this type."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise Damaged(str(error)) from None


def require(is_valid: object, parts: str) -> None:
    """Raises Damaged unless something holds of these parts of a file."""
    if not is_valid:
        raise Damaged(f"its {parts} do not fit together")
