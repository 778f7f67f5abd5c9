"""From files to one list of declarations: imports, overrides and duplicates."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from attrs import evolve

from sylkdsl.compiler.report import Report, spelling_help
from sylkdsl.support.diagnostics import Source, Span
from sylkdsl.support.errors import SylkError
from sylkdsl.syntax import tree
from sylkdsl.syntax.parser import parse

type Loader = Callable[[Source, str, bool], Source]
"""Finds an import, given the importing file, the target, and whether that is a path in quotes
rather than a bundled name. One file always gives one Source. It raises SylkError if it fails."""

MAX_IMPORT_DEPTH = 20
"""How deep imports may be nested. It is a judgement, not measured."""

RESERVED = frozenset({"any", "empty", "else", "with", "using", "parses", "partition", "excludes"})
"""The words that cannot be names."""

_SHARED_NAMESPACES = frozendict(
    {
        "class": "name",
        "constituent": "name",
        "unit": "name",
        "prosody": "name",
        "phone": "sound",
        "silence": "sound",
        "noise": "sound",
        "alias": "sound",
    }
)
"""The keywords whose names may clash with each other's. Any other is a namespace of its own."""

_NAMED_BY_ONE_WORD = frozenset({"name", "feature", "alphabet", "process", "label", "questions"})
_MAY_BE_REPEATED = frozenset({"assert", "forbid"})
_SPACED_PUNCTUATION = re.compile(r" ?([][{}():,|&/?]) ?")


class _DeclarationKey(NamedTuple):
    namespace: str
    name: str


class Declarations:
    """The declarations of a spec and all that it imports, after `remove` and `replace`.

    Making one parses the files, and adds the mistakes in them to `report`.
    """

    def __init__(self, source: Source, load: Loader, report: Report) -> None:
        self.removed_phones: set[str] = set()
        """The phones, pauses and aliases that some `remove` took out."""
        self._load = load
        self._report = report
        self._by_key: dict[_DeclarationKey, tree.Declaration] = {}
        self._sources_read: list[Source] = []
        self._gather([source])
        self._by_type = defaultdict(list)
        for declaration in self._by_key.values():
            self._by_type[type(declaration)].append(declaration)

    def of[D: tree.Declaration](self, kind: type[D], keyword: str | None = None) -> Iterator[D]:
        """The declarations of one type, and of one keyword if it is given. Imports come first."""
        for declaration in self._by_type[kind]:
            if isinstance(declaration, kind) and keyword in (None, declaration.keyword):
                yield declaration

    def named(self, name: str) -> tree.Declaration | None:
        """The class, constituent, unit or prosody of this name, if there is one."""
        return self._by_key.get(_DeclarationKey("name", name))

    def _gather(self, chain: list[Source]) -> None:
        """Read the last file in a chain of imports: its imports, its removals, then the rest."""
        source = chain[-1]
        self._sources_read.append(source)
        module, mistakes = parse(source)
        for span in module.skipped:
            self._report.skip(span)
        for mistake in mistakes:
            self._report.add(mistake)

        declared = [
            (declaration, statement.replaces)
            for statement in module.statements
            for declaration in statement.declarations
        ]
        for declaration, _ in declared:
            if isinstance(declaration, tree.Directive) and declaration.keyword != "remove":
                self._include(declaration, chain)
        for declaration, _ in declared:
            if declaration.keyword == "remove":
                self._remove(declaration.name)
        for declaration, replaces in declared:
            if isinstance(declaration, tree.Directive):
                continue
            if replaces:
                self._replace(declaration)
            else:
                self._add(declaration)

    def _include(self, directive: tree.Directive, chain: list[Source]) -> None:
        target = directive.name
        try:
            if len(chain) > MAX_IMPORT_DEPTH:
                raise SylkError(f"imports are nested more than {MAX_IMPORT_DEPTH} deep")
            source = self._load(chain[-1], target.text, directive.quoted)
        except SylkError as error:
            self._report.lost_file = True
            self._report.error("import", target.span, str(error))
            return
        if source in chain:
            cycle = [*chain[chain.index(source) :], source]
            names = " → ".join(importer.name for importer in cycle)
            self._report.error("cycle", target.span, f"files import each other: {names}")
        elif source not in self._sources_read:
            read_before = len(self._sources_read)
            self._gather([*chain, source])
            if directive.keyword == "extend":
                self._report.inherited.update(self._sources_read[read_before:])

    def _add(self, declaration: tree.Declaration) -> None:
        name = declaration.name
        key = _key(declaration.keyword, name.text)
        if key.namespace in _NAMED_BY_ONE_WORD and not verify_name(name, self._report):
            return
        first = self._by_key.setdefault(key, declaration)
        if first is declaration or declaration.keyword in _MAY_BE_REPEATED:
            return
        hint = ""
        if first.name.span.source is not name.span.source:
            hint = "To change it, start this line with `replace`."
        what = f"{declaration.keyword} `{name.text}`"
        self._report.duplicate(what, name.span, first.name.span, hint)

    def _replace(self, new: tree.Declaration) -> None:
        key = _key(new.keyword, new.name.text)
        if old := self._check_override(key, new.name.span):
            self._by_key[key] = _built_on(old, new)

    def _remove(self, heading: tree.Word) -> None:
        """`heading` is all that follows `remove`. Only sounds can be removed several at a time."""
        keyword, _, rest = heading.text.partition(" ")
        removes_sounds = _SHARED_NAMESPACES.get(keyword) == "sound"
        names = [rest]
        if removes_sounds:
            names = [word.strip('"') for word in rest.replace(",", " ").split()]
        for name in names:
            key = _key(keyword, name)
            if self._check_override(key, heading.span):
                del self._by_key[key]
                if removes_sounds:
                    self.removed_phones.add(name)

    def _check_override(self, key: _DeclarationKey, span: Span) -> tree.Declaration | None:
        """The declaration that is removed or replaced at `span`. It must be in another file."""
        report = self._report
        old = self._by_key.get(key)
        if old and old.name.span.source is not span.source:
            return old
        if old:
            message = f"`{key.name}` is declared in this same file"
            report.error("override", span, message, "Edit it there.", (old.name.span, "here"))
        elif key.name not in report.failed_names and not report.lost_file:
            known = [other.name for other in self._by_key if other.namespace == key.namespace]
            hint, fixes = spelling_help(key.name, known)
            message = f"no imported file declares `{key.name}`"
            report.error("override", span, message, hint, fixes=fixes)
        return None


def verify_name(name: tree.Word, report: Report) -> bool:
    """Whether a word can be a name. One that is reserved or holds a dot is reported."""
    if "." in name.text:
        reason = "a dot separates the steps of a path"
    elif name.text in RESERVED:
        reason = "patterns use that word"
    else:
        return True
    report.error("bad-name", name.span, f"`{name.text}` cannot be a name, because {reason}")
    return False


def _key(keyword: str, name: str) -> _DeclarationKey:
    """Spaces beside punctuation do not count, so that formatting cannot change a heading."""
    namespace = _SHARED_NAMESPACES.get(keyword, keyword)
    return _DeclarationKey(namespace, _SPACED_PUNCTUATION.sub(r"\1", name))


def _built_on(old: tree.Declaration, new: tree.Declaration) -> tree.Declaration:
    """The replacement, in which its own name stands for what it replaces: `class V = V | {ə}`."""
    if isinstance(old, tree.Definition) and isinstance(new, tree.Definition):
        return evolve(new, pattern=_substituted(new.name.text, old.pattern, new.pattern))
    if (
        isinstance(old, tree.AlphabetDeclaration)
        and isinstance(new, tree.AlphabetDeclaration)
        and new.base == new.name
    ):
        respelled = {spelling.meaning for spelling in new.spellings}
        kept = tuple(spelling for spelling in old.spellings if spelling.meaning not in respelled)
        return evolve(new, base=old.base, spellings=kept + new.spellings)
    return new


def _substituted(name: str, meaning: tree.Pattern, pattern: tree.Pattern) -> tree.Pattern:
    """The pattern with `meaning` in the place of every use of `name`."""
    if isinstance(pattern, tree.Reference) and pattern.path == (name,):
        return meaning
    return tree.map_inner(partial(_substituted, name, meaning), pattern)
