"""Specs as an editor has them, saved or not, and what can be said of a place in one."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sylkdsl.compiler.loader import MAX_SPEC_BYTES, SpecFiles
from sylkdsl.compiler.pipeline import Analysis, analyse
from sylkdsl.compiler.scope import Located
from sylkdsl.spec.inventory import slashed, written
from sylkdsl.support.diagnostics import Diagnostic, Source, Span
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text
from sylkdsl.support.resources import bundled_specs
from sylkdsl.support.wording import counted, in_prose
from sylkdsl.syntax import tree
from sylkdsl.syntax.mentions import Mention, mentions
from sylkdsl.syntax.mistakes import KEYWORDS
from sylkdsl.syntax.parser import parse

Edit = tuple[Span, str]

_IMPORT = re.compile(r'^\s*(import|extend)\s+"([^"\n]+)"', re.MULTILINE)
_MAX_FILES = 500
_MAX_MEMBERS_SHOWN = 80
_NAME = re.compile(r"[^\s!-/:-@\[-^`{-~]+")


class Checked(NamedTuple):
    analysis: Analysis
    sources: list[Source]

    @property
    def errors(self) -> Counter[str]:
        return Counter(d.code for d in self.analysis.checked.diagnostics if d.severity == "error")


class Project:
    def __init__(self) -> None:
        self.unsaved: dict[Path, str] = {}
        self.folder: Path | None = None
        self._sources: dict[Path, Source] = {}

    def source(self, path: Path) -> Source:
        """The same object while the text is the same, so that it is parsed only once."""
        path = Path(os.path.realpath(path))
        text = self.unsaved[path] if path in self.unsaved else read_text(path, MAX_SPEC_BYTES)
        if path not in self._sources or self._sources[path].text != text:
            self._sources[path] = Source(str(path), text)
        return self._sources[path]

    def _check(self, root: Path, edits: list[Edit] | None = None) -> Checked:
        changed = {
            Path(source.name): Source(source.name, text) for source, text in applied(edits or [])
        }
        files = SpecFiles(lambda path: changed.get(path.resolve()) or self.source(path))
        return Checked(analyse(files.read(root), files), files.sources)

    def check(self, path: Path) -> Checked:
        """A file that is one part of a spec is checked with the rest."""
        return self._check(next(iter(self._roots(path, ("import",))), path))

    def _roots(self, path: Path, through: tuple[str, ...]) -> list[Path]:
        """The files around this one that take it in, and that nothing takes in."""
        inside = self.folder and path.is_relative_to(self.folder)
        nearby = (
            self.folder.rglob("*.sylk") if self.folder and inside and "extend" in through else []
        )
        paths = {*islice(nearby, _MAX_FILES), *self.unsaved}
        paths |= {p for each in path.parents[:2] for p in islice(each.glob("*.sylk"), _MAX_FILES)}
        importers: dict[Path, set[Path]] = {}
        for other in paths:
            with suppress(SylkError):
                for keyword, target in _IMPORT.findall(self.source(other).text):
                    if keyword in through:
                        importers.setdefault((other.parent / target).resolve(), set()).add(
                            other.resolve()
                        )
        reached = [path]
        for each in reached:
            reached += sorted(importers.get(each, set()).difference(reached))
        return [each for each in reached if each not in importers]

    def mention_at(self, path: Path, offset: int, checked: Checked) -> Mention | None:
        declared = _declared(checked)
        here = [
            each
            for each in mentions(parse(self.source(path))[0])
            if (span := each.whole.span if isinstance(each.whole, tree.Reference) else each.span)
            and span.start <= offset <= span.end
        ]
        return max(here, key=lambda each: each[:2] in declared, default=None)

    def definition(self, path: Path, offset: int) -> Span | None:
        mention = self.mention_at(path, offset, checked := self.check(path))
        if mention and mention.kind == "file":
            target = (
                path.parent / mention.name
                if "." in mention.name
                else bundled_specs().get(mention.name)
            )
            return Span(self.source(target), 0, 0) if target and target.is_file() else None
        if not mention:
            return None
        scope, reference = checked.analysis.scope, mention.whole
        if (
            scope
            and isinstance(reference, tree.Reference)
            and (offset > mention.span.end or mention[:2] not in _declared(checked))
        ):
            for site, node in _located(checked, reference):
                if site.graph and (span := site.graph.origins().get(node)):
                    return span
        return _declared(checked).get(mention[:2])

    def hover(self, path: Path, offset: int) -> str | None:
        mention = self.mention_at(path, offset, checked := self.check(path))
        scope = checked.analysis.scope
        if not mention or not scope:
            return None
        kind, name, span, _, whole = mention
        if kind == "phone" and (
            phone := scope.inventory.phones.get(scope.inventory.aliases.get(name, name))
        ):
            classes = [each for each, strings in scope.classes.items() if (phone.name,) in strings]
            return (
                f"{phone.name} [{' '.join(phone.features.values())}]"
                + f"\nin {in_prose(classes)}" * bool(classes)
            )
        if kind in ("feature", "value") and not whole:
            holders = scope.inventory.holders.items()
            rows = [
                (v, phones) for (f, v), phones in holders if name == (f if kind == "feature" else v)
            ]
            return "\n".join(f"[{v}]: {' '.join(sorted(phones))}" for v, phones in rows) or None
        if kind not in ("name", "feature", "value"):
            return None
        pattern = whole or tree.Reference((name,), span)
        if isinstance(unit := scope.declarations.named(name), tree.Unit):
            return f"unit {name} = {' '.join(s.name.text + '?' * s.optional for s in unit.slots)}"
        located = _located(checked, pattern) if isinstance(pattern, tree.Reference) else []
        if located and not any(site.is_unit for site, _ in located):
            strings = {string for site, node in located for string in site.strings(node)}
        elif (found := scope.strings(pattern)) is None:
            return None
        else:
            strings = set(found)
        shown = [slashed(each) for each in sorted(strings, key=lambda each: (len(each), each))]
        count = counted(len(shown), "member")
        return f"{pattern.span.text}: {count}\n{in_prose(shown, _MAX_MEMBERS_SHOWN)}"

    def completions(self, path: Path, offset: int) -> dict[str, str]:
        """Each word that could stand here, and what it is."""
        text, scope = self.source(path).text, self.check(path).analysis.scope
        line = text[text.rfind("\n", 0, offset) + 1 : offset]
        if re.fullmatch(r"\w*", line) or not scope:
            return dict.fromkeys(KEYWORDS, "keyword")
        inventory = scope.inventory
        if re.search(r"\[[^]]*$", line):
            return {value: feature for feature, value in inventory.holders}
        if line.count("/") % 2 or re.search(r"[=|&(:-]\s*\{[^}]*$", line):
            features = {
                name: " ".join(phone.features.values()) for name, phone in inventory.phones.items()
            }
            return {written(sound): features.get(sound, "pause") for sound in inventory.sounds}
        if dotted := re.search(r"(\w+)(?:\.[+-]?\w+)*\.\w*$", line):
            graphs = [site.graph for site in scope.shape.find(dotted[1]) if site.graph]
            return {
                word: "node"
                for graph in graphs
                for word in graph.words()
                if _NAME.fullmatch(word.lstrip("+-"))
            }
        if re.search(r"\bby\s+(\w+[, ]+)*\w*$", line):
            return dict.fromkeys(
                [*inventory.features, "member", "length", "first", "last"], "refinement"
            )
        kinds = (
            (tree.Process,)
            if re.search(r"\busing\b", line)
            else (tree.Definition, tree.Unit, tree.Prosody)
        )
        found = [
            each
            for kind in kinds
            for each in scope.declarations.of(kind)
            if each.keyword != "group"
        ]
        return {each.name.text: each.keyword for each in found} | dict.fromkeys(
            ["any", "empty"], "keyword"
        )

    def rename(self, path: Path, offset: int, new: str) -> list[Edit]:
        """In every file that shares the name. It is refused if any spec would gain an error."""
        mention = self.mention_at(path, offset, checked := self.check(path))
        declared = mention and _declared(checked).get(mention[:2])
        if not mention or not declared:
            raise SylkError("there is no declared name here")
        home = Path(declared.source.name)
        if home.is_relative_to(bundled_specs()["english"].parent) and home not in self.unsaved:
            raise SylkError(f"`{mention.name}` is declared in a bundled spec")
        if new.split() != [new] or (mention.kind != "phone" and not _NAME.fullmatch(new)):
            raise SylkError(f"`{new}` cannot be a name")
        before = {
            root: self._check(root) for root in {path, *self._roots(home, ("import", "extend"))}
        }
        sources = {source for each in before.values() for source in each.sources}
        spans = {m.span for s in sources for m in mentions(parse(s)[0]) if m[:2] == mention[:2]}
        edits = [(span, written(new) if mention.kind == "phone" else new) for span in spans]
        for root, earlier in before.items():
            after = self._check(root, edits)
            for found in (
                d
                for d in after.analysis.checked.diagnostics
                if d.code in after.errors - earlier.errors
            ):
                raise SylkError(f"renaming would break {root.name}: {found.message}")
        return edits

    def fixes(self, path: Path, diagnostic: Diagnostic) -> Iterator[tuple[str, Edit]]:
        """Each spelling that the hint offers is tried, and kept if the mistake goes away."""
        span, before = diagnostic.span, self.check(path)
        root, end = Path(before.sources[0].name), Span(span.source, *[len(span.source.text)] * 2)
        blamed = next(
            (w for w in re.findall("`([^`]+)`", diagnostic.message)[::-1] if w in span.text),
            span.text,
        )
        for offer in re.findall("`([^`]+)`", diagnostic.hint)[:6]:
            if offer.startswith("alias "):
                title, edit = (
                    f"Declare {offer}",
                    (end, "\n" * (span.source.text[-1:] != "\n") + f"{offer}\n"),
                )
            else:
                title, edit = f"Change to {offer}", (span, offer.join(span.text.rsplit(blamed, 1)))
            after = self._check(root, [edit]).errors
            if (
                after[diagnostic.code] < before.errors[diagnostic.code]
                and "syntax" not in after - before.errors
            ):
                yield title, edit


def _declared(checked: Checked) -> dict[tuple[str, str], Span]:
    return {
        m[:2]: m.span
        for source in checked.sources
        for m in mentions(parse(source)[0])
        if m.declares
    }


def _located(checked: Checked, reference: tree.Reference) -> Located:
    """As the compiler found it at that place, or else from anywhere."""
    scope = checked.analysis.scope
    if (
        not scope
        or scope.is_class(reference.path[0])
        or reference.path[0] in ("any", "empty", "else")
    ):
        return []
    known = [nodes for (span, _), (_, nodes) in scope.located.items() if span == reference.span]
    return known[0] if known else scope.locate(reference) or []


def applied(edits: list[Edit]) -> Iterator[tuple[Source, str]]:
    for source in {span.source for span, _ in edits}:
        text = source.text
        for span, new in sorted(
            (e for e in edits if e[0].source is source), key=lambda e: -e[0].start
        ):
            text = text[: span.start] + new + text[span.end :]
        yield source, text
