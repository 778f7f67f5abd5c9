"""Jupyter asks a value itself for its picture, but the views stand above the values."""

from collections.abc import Callable
from typing import ClassVar


class Displayed:
    """A value that a notebook shows as a picture."""

    __slots__ = ()
    draw: ClassVar[Callable[[Displayed], str | None]]
    """Gives the SVG, if the value has one. The package sets this as it is imported."""

    def _repr_svg_(self) -> str | None:
        return Displayed.draw(self)
