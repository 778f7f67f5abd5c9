"""The one family of exceptions that bad input raises."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

type Note = Callable[[str], None]
"""Told, in a sentence for the user, of whatever is left out, assumed or falls short."""


class SylkError(Exception):
    """A fault in the input. Its message is written for the user."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the first use of an optional extra's lazy imports: says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SylkError(
            f'this needs `{error.name}`. Install it with: pip install ".[{extra}]", in a clone'
        ) from error


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a setting that is none of its choices."""
    if value not in choices:
        raise SylkError(f"{what} is one of {', '.join(choices)}, and not `{value}`")
