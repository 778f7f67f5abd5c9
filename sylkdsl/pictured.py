"""Jupyter asks a value itself for its picture."""

from importlib import import_module


class Pictured:
    __slots__ = ()

    def _repr_svg_(self) -> str | None:
        # By name, because views stand above the values that they draw.
        svg: str | None = import_module("sylkdsl.views.notebook").picture(self)
        return svg
