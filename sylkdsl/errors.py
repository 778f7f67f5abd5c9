"""The one family of exceptions that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class SylkError(Exception):
    """A fault in the input. Its message is written for the user."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the imports of an optional extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SylkError(
            f'this needs `{error.name}`. Install it with: pip install "sylkdsl[{extra}]"'
        ) from error
