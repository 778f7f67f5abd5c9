"""The words that could be typed at the cursor.

A line that is being typed seldom parses, so the context is told from the text before the cursor.
"""

import re
from pathlib import Path

from sylkdsl.compiler.index import SpecIndex
from sylkdsl.editor.project import Project
from sylkdsl.spec.inventory import written
from sylkdsl.support.diagnostics import Source, Span
from sylkdsl.syntax import tree
from sylkdsl.syntax.mistakes import KEYWORDS

PLAIN_NAME = re.compile(r"[^\s!-/:-@\[-^`{-~]+")
"""A name that needs no quotes: it has no space, and no ASCII punctuation but `_`."""

_FIRST_WORD = re.compile(r"\w*")
_IN_BRACKETS = re.compile(r"\[[^]]*$")
_IN_LISTING = re.compile(r"[=|&(:-]\s*\{[^}]*$")
_IN_PATH = re.compile(r"(?P<site>\w+)(?:\.[+-]?\w+)*\.\w*$")
_AFTER_BY = re.compile(r"\bby\s+(\w+[, ]+)*\w*$")
_AFTER_USING = re.compile(r"\busing\b")
_PARTIAL_WORD = re.compile(r"[^\s\[{/.(,:|&=]*$")

_MAX_WORD_LENGTH = 80
"""How far back the start of a word is looked for. It is a judgement, not measured."""


def completions(project: Project, path: Path, offset: int) -> dict[str, str]:
    """Each word that could stand at an offset, with a short note on what it is."""
    text = project.source(path).text
    index = project.check(path).index
    line_start = text.rfind("\n", 0, offset) + 1
    typed = text[line_start:offset]
    if _FIRST_WORD.fullmatch(typed) or index is None:
        return dict.fromkeys(KEYWORDS, "keyword")
    if _IN_BRACKETS.search(typed):
        return {value: feature for feature, value in index.inventory.holders}
    between_slashes = typed.count("/") % 2 == 1
    if between_slashes or _IN_LISTING.search(typed):
        return _sounds(index)
    if dotted_path := _IN_PATH.search(typed):
        arcs = index.arc_names(dotted_path["site"])
        return {arc: "node" for arc in arcs if PLAIN_NAME.fullmatch(arc.lstrip("+-"))}
    if _AFTER_BY.search(typed):
        properties = [*index.inventory.features, "member", "length", "first", "last"]
        return dict.fromkeys(properties, "refinement")
    if _AFTER_USING.search(typed):
        names = index.keywords_by_name(tree.Process)
    else:
        names = index.keywords_by_name(tree.Definition, tree.UnitDeclaration, tree.Prosody)
    return names | {"any": "keyword", "empty": "keyword"}


def _sounds(index: SpecIndex) -> dict[str, str]:
    """Each phone with its features, and each pause, in quotes where it needs them."""
    notes = {}
    for sound in index.inventory.sounds:
        phone = index.inventory.phones.get(sound)
        notes[written(sound)] = " ".join(phone.features.values()) if phone else "pause"
    return notes


def partial_word(source: Source, offset: int) -> Span:
    """The part of a word before an offset, which a completion replaces.

    It takes in a leading `+` or `-`, which an editor's own idea of a word would leave standing.
    """
    before = source.text[max(0, offset - _MAX_WORD_LENGTH) : offset]
    match = _PARTIAL_WORD.search(before)
    length = len(match.group()) if match else 0
    return Span(source, offset - length, offset)
