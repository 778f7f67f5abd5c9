"""From files to one list of declarations: imports, overrides and duplicates."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from attrs import evolve

from sylkdsl.compiler.report import Report
from sylkdsl.support.diagnostics import Source, Span
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import suggestion
from sylkdsl.syntax import tree
from sylkdsl.syntax.parser import parse

Loader = Callable[[Source, str, bool], Source]
"""Finds what a file imports: a path if quoted, else a bundled spec. One file gives one Source."""

DEEPEST_IMPORT = 20
RESERVED = frozenset({"any", "empty", "else", "with", "using", "parses", "partition", "excludes"})

_NAMESPACES = {
    **dict.fromkeys(["class", "constituent", "unit", "prosody"], "name"),
    **dict.fromkeys(["phone", "silence", "noise", "alias"], "sound"),
}
_PLAINLY_NAMED = {"name", "feature", "alphabet", "process", "label", "questions"}
_PUNCTUATION = re.compile(r" ?([][{}():,|&/?]) ?")
_HARMLESS_TWICE = {"assert", "forbid"}


class Declarations:
    def __init__(self, source: Source, load: Loader, report: Report) -> None:
        self.removed_phones: set[str] = set()
        self._load = load
        self._report = report
        self._all: dict[tuple[str, str], tree.Declaration] = {}
        self._read: list[Source] = []
        self._gather([source])
        self._by_type = defaultdict(list)
        for declaration in self._all.values():
            self._by_type[type(declaration)].append(declaration)

    def of[D: tree.Declaration](self, kind: type[D], keyword: str | None = None) -> Iterator[D]:
        for declaration in self._by_type[kind]:
            if isinstance(declaration, kind) and keyword in (None, declaration.keyword):
                yield declaration

    def named(self, name: str) -> tree.Declaration | None:
        """The class, constituent, unit or prosody of this name."""
        return self._all.get(("name", name))

    def _gather(self, chain: list[Source]) -> None:
        self._read.append(chain[-1])
        module, mistakes = parse(chain[-1])
        for span in module.skipped:
            self._report.skip(span)
        for mistake in mistakes:
            self._report.add(mistake)
        declared = [(each, s.replaces) for s in module.statements for each in s.declarations]
        for declaration, _ in declared:
            if isinstance(declaration, tree.Directive) and declaration.keyword != "remove":
                self._include(declaration, chain)
        for declaration, _ in declared:
            if declaration.keyword == "remove":
                self._remove(declaration.name)
        for declaration, replaces in declared:
            if not isinstance(declaration, tree.Directive):
                (self._replace if replaces else self._add)(declaration)

    def _include(self, directive: tree.Directive, chain: list[Source]) -> None:
        name, report = directive.name, self._report
        try:
            if len(chain) > DEEPEST_IMPORT:
                raise SylkError(f"imports are nested more than {DEEPEST_IMPORT} deep")
            source = self._load(chain[-1], name.text, directive.quoted)
        except SylkError as error:
            report.lost_file = True
            report.error("import", name.span, str(error))
            return
        if source in chain:
            circle = " → ".join(each.name for each in [*chain[chain.index(source) :], source])
            report.error("cycle", name.span, f"files import each other: {circle}")
        elif source not in self._read:
            before = len(self._read)
            self._gather([*chain, source])
            if directive.keyword == "extend":
                report.inherited.update(self._read[before:])

    def _add(self, declaration: tree.Declaration) -> None:
        name, key = declaration.name, _key(declaration.keyword, declaration.name.text)
        if key[0] in _PLAINLY_NAMED and not verify_plain(name, self._report):
            return
        first = self._all.setdefault(key, declaration)
        if first is not declaration and declaration.keyword not in _HARMLESS_TWICE:
            elsewhere = first.name.span.source is not name.span.source
            hint = "To change it, start this line with `replace`." if elsewhere else ""
            what = f"{declaration.keyword} `{name.text}`"
            self._report.duplicate(what, name.span, first.name.span, hint)

    def _replace(self, new: tree.Declaration) -> None:
        key = _key(new.keyword, new.name.text)
        if old := self._overridden(key, new.name.span):
            self._all[key] = _on_top_of(old, new)

    def _remove(self, heading: tree.Word) -> None:
        keyword, _, rest = heading.text.partition(" ")
        sounds = _NAMESPACES.get(keyword) == "sound"
        for name in (
            [word.strip('"') for word in rest.replace(",", " ").split()] if sounds else [rest]
        ):
            if self._overridden(_key(keyword, name), heading.span):
                del self._all[_key(keyword, name)]
                if sounds:
                    self.removed_phones.add(name)

    def _overridden(self, key: tuple[str, str], span: Span) -> tree.Declaration | None:
        old = self._all.get(key)
        if old and old.name.span.source is not span.source:
            return old
        if old:
            message = f"`{key[1]}` is declared in this same file"
            self._report.error("override", span, message, "Edit it there.", (old.name.span, "here"))
        elif key[1] not in self._report.unsettled and not self._report.lost_file:
            hint = suggestion(key[1], [name for space, name in self._all if space == key[0]])
            self._report.error("override", span, f"no imported file declares `{key[1]}`", hint)
        return None


def verify_plain(name: tree.Word, report: Report) -> bool:
    """Whether a word can be given to something as its name."""
    if name.text in RESERVED or "." in name.text:
        why = (
            "a dot separates the steps of a path" if "." in name.text else "patterns use that word"
        )
        report.error("bad-name", name.span, f"`{name.text}` cannot be a name, because {why}")
        return False
    return True


def _key(keyword: str, name: str) -> tuple[str, str]:
    """Spaces beside punctuation do not count, so that formatting cannot change a heading."""
    return _NAMESPACES.get(keyword, keyword), _PUNCTUATION.sub(r"\1", name)


def _on_top_of(old: tree.Declaration, new: tree.Declaration) -> tree.Declaration:
    """A replacement in which its own name stands for what it replaces."""
    match old, new:
        case tree.Definition(pattern=earlier), tree.Definition() as definition:
            return evolve(definition, pattern=_with(new.name.text, earlier, definition.pattern))
        case tree.Alphabet() as base, tree.Alphabet() as changes if changes.base == new.name:
            respelled = {spelling.meaning for spelling in changes.spellings}
            kept = tuple(each for each in base.spellings if each.meaning not in respelled)
            return evolve(changes, base=base.base, spellings=kept + changes.spellings)
    return new


def _with(name: str, earlier: tree.Pattern, pattern: tree.Pattern) -> tree.Pattern:
    if isinstance(pattern, tree.Reference) and pattern.path == (name,):
        return earlier
    return tree.map_inner(partial(_with, name, earlier), pattern)
