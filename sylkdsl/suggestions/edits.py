"""An edit to a spec's main file, and what the spec means with it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from attrs import frozen

from sylkdsl.compiler.loader import check_texts, declarations_in
from sylkdsl.spec.spec import Spec, SpecText
from sylkdsl.support.diagnostics import Source
from sylkdsl.syntax import tree
from sylkdsl.syntax.parser import parse


class Edit(NamedTuple):
    """A declaration to add, to remove or to replace.

    >>> Edit(new="class lips = {p b m}", old="class lips").line
    'replace class lips = {p b m}'
    """

    new: str = ""
    """The text to add. It is empty for a removal."""
    old: str = ""
    """The heading of the declaration that goes, or that `new` replaces."""

    @property
    def line(self) -> str:
        """The edit as a spec that extends this one would write it."""
        if not self.old:
            return self.new
        return f"replace {self.new}" if self.new else f"remove {self.old}"


class Suggestion(NamedTuple):
    """An edit, with the reason for it and the gain that was measured."""

    kind: str
    """One of `advice.KINDS`."""
    reason: str
    gain: float
    """In `unit`. It can be a little below zero for the removal of a test."""
    unit: str
    edit: Edit
    sure: bool = True
    """If not, the edit is only written as a comment, for a phonetician to decide on."""

    @property
    def remark(self) -> str:
        """The comment that stands above the edit in the spec."""
        return f"# {self.reason}. Gain: {self.gain:.3f} {self.unit}."


def heading(declaration: tree.Declaration) -> str:
    """The keyword and name by which `remove` knows a declaration, such as `class lips`."""
    return f"{declaration.keyword} {declaration.name.text}"


@frozen(slots=False)
class Version:
    """The files of a spec, the main one first, perhaps after some edits."""

    texts: tuple[SpecText, ...]

    @cached_property
    def spec(self) -> Spec | None:
        """The compiled spec, or None if the files have an error."""
        return check_texts(self.texts).spec

    def declarations[D: tree.Declaration](
        self, kind: type[D], keyword: str | None = None
    ) -> Iterator[D]:
        """The declarations of one kind that are in force, from all the files."""
        return declarations_in(self.texts).of(kind, keyword)

    def edited(self, *edits: Edit) -> Version:
        """The version with these edits made in order, whether or not it still compiles."""
        text = self.texts[0].text
        for edit in edits:
            text = _applied(text, edit, remark="")
        return self._with_main_text(text)

    def with_suggestions(self, suggestions: Iterable[Suggestion]) -> Version:
        """The version with each suggestion's edit made, below its remark.

        An edit that is not `sure`, or that would break the spec, is added only as a comment.
        """
        version = self
        for suggestion in suggestions:
            text = version.texts[0].text
            version = self._with_main_text(
                _applied(text, suggestion.edit, f"{suggestion.remark}\n")
            )
            if not (suggestion.sure and version.spec):
                comment = "".join(f"# {line}\n" for line in suggestion.edit.line.split("\n"))
                version = self._with_main_text(f"{text.rstrip()}\n\n{suggestion.remark}\n{comment}")
        return version

    def _with_main_text(self, text: str) -> Version:
        return Version((self.texts[0]._replace(text=text), *self.texts[1:]))


def _applied(text: str, edit: Edit, remark: str) -> str:
    """A declaration of the main file is changed in place, and any other is overridden."""
    if edit.old:
        module, _ = parse(Source("", text))
        for statement in module.statements:
            if list(map(heading, statement.declarations)) == [edit.old]:
                new = edit.line if statement.replaces else edit.new or f"# {edit.old}"
                return text[: statement.span.start] + remark + new + text[statement.span.end :]
    return f"{text.rstrip()}\n\n{remark}{edit.line}\n"
