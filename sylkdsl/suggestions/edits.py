"""An edit to a spec's main file, and what the spec means with it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from attrs import frozen

from sylkdsl.compiler.gathering import Declarations
from sylkdsl.compiler.loader import check_texts, held_sources
from sylkdsl.compiler.report import Report
from sylkdsl.spec.spec import Spec, SpecText
from sylkdsl.support.diagnostics import Source
from sylkdsl.syntax import tree
from sylkdsl.syntax.parser import parse


class Edit(NamedTuple):
    new: str = ""
    old: str = ""
    """The heading of the declaration that goes, or that `new` replaces."""

    @property
    def line(self) -> str:
        """As a dialect would say it."""
        if not self.old:
            return self.new
        return f"replace {self.new}" if self.new else f"remove {self.old}"


class Suggestion(NamedTuple):
    kind: str
    reason: str
    gain: float
    unit: str
    edit: Edit
    sure: bool = True
    """If not, the edit is only written as a comment, for a phonetician to judge."""

    @property
    def remark(self) -> str:
        return f"# {self.reason}. Gain: {self.gain:.3f} {self.unit}."


def heading(declaration: tree.Declaration) -> str:
    return f"{declaration.keyword} {declaration.name.text}"


@frozen(slots=False)
class Version:
    """The files of a spec, the main one first."""

    texts: tuple[SpecText, ...]

    @cached_property
    def spec(self) -> Spec | None:
        return check_texts(self.texts).spec

    def declarations[D: tree.Declaration](
        self, kind: type[D], keyword: str | None = None
    ) -> Iterator[D]:
        return Declarations(*held_sources(self.texts), Report()).of(kind, keyword)

    def edited(self, *edits: Edit) -> Version:
        text = self.texts[0].text
        for edit in edits:
            text = _applied(text, edit, "")
        return self._with(text)

    def following(self, suggestions: Iterable[Suggestion]) -> Version:
        """With each one's remark. An edit that would break the spec stays a comment."""
        version = self
        for each in suggestions:
            text = version.texts[0].text
            version = self._with(_applied(text, each.edit, f"{each.remark}\n"))
            if not (each.sure and version.spec):
                comment = "".join(f"# {line}\n" for line in each.edit.line.split("\n"))
                version = self._with(f"{text.rstrip()}\n\n{each.remark}\n{comment}")
        return version

    def _with(self, text: str) -> Version:
        return Version((self.texts[0]._replace(text=text), *self.texts[1:]))


def _applied(text: str, edit: Edit, remark: str) -> str:
    """A declaration of the main file is changed in place, and any other is overridden."""
    for statement in parse(Source("", text))[0].statements if edit.old else ():
        if [*map(heading, statement.declarations)] == [edit.old]:
            new = edit.line if statement.replaces else edit.new or f"# {edit.old}"
            return text[: statement.span.start] + remark + new + text[statement.span.end :]
    return f"{text.rstrip()}\n\n{remark}{edit.line}\n"
