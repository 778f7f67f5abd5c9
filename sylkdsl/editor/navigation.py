"""Finding the name under the cursor, and where it is declared."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sylkdsl.editor.project import Project, ProjectCheck
from sylkdsl.support.diagnostics import Source, Span
from sylkdsl.support.resources import bundled_specs
from sylkdsl.syntax import tree
from sylkdsl.syntax.mentions import Mention, mentions
from sylkdsl.syntax.parser import parse

type Symbol = tuple[str, str]
"""A kind of thing and a name. A feature and a class with one name are different symbols."""


def symbol_of(mention: Mention) -> Symbol:
    """What a mention refers to. All the mentions of one thing give the same symbol."""
    return mention.kind, mention.name


def mentions_in(sources: Iterable[Source]) -> Iterator[Mention]:
    """Every declaration and use of a name, in the parts of the files that can be parsed."""
    for source in sources:
        module, _ = parse(source)
        yield from mentions(module)


def declaration_spans(checked: ProjectCheck) -> dict[Symbol, Span]:
    """Where each symbol is declared. A `replace` does not count as a declaration."""
    return {
        symbol_of(mention): mention.span
        for mention in mentions_in(checked.sources)
        if mention.declares
    }


def mention_at(source: Source, offset: int, checked: ProjectCheck) -> Mention | None:
    """The mention that an offset is in or beside. All of a dotted path counts as its mention.

    One word can be two mentions, as `-stop` is of a feature and of a value. The one that is
    declared is preferred.
    """
    candidates = []
    for mention in mentions_in([source]):
        span = mention.whole.span if isinstance(mention.whole, tree.Reference) else mention.span
        if span.start <= offset <= span.end:
            candidates.append(mention)
    declared = declaration_spans(checked)
    for mention in candidates:
        if symbol_of(mention) in declared:
            return mention
    return candidates[0] if candidates else None


def find_definition(project: Project, path: Path, offset: int) -> Span | None:
    """Where the name, node or imported file at an offset is declared, if that is known."""
    checked = project.check(path)
    mention = mention_at(project.source(path), offset, checked)
    if mention is None:
        return None
    if mention.kind == "file":
        return _start_of_import(project, path, mention.name)
    declaration = declaration_spans(checked).get(symbol_of(mention))
    # In `onset.plosive`, the first word leads to the constituent and the rest to the node.
    means_node = offset > mention.span.end or declaration is None
    if means_node and checked.index and isinstance(mention.whole, tree.Reference):
        return checked.index.node_definition(mention.whole) or declaration
    return declaration


def _start_of_import(project: Project, importer: Path, target: str) -> Span | None:
    path = importer.parent / target if "." in target else bundled_specs().get(target)
    if path is None or not path.is_file():
        return None
    return Span(project.source(path), 0, 0)
