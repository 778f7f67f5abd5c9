"""What an editor shows of the phone, feature or pattern under the cursor."""

from pathlib import Path

from sylkdsl.compiler.index import SpecIndex
from sylkdsl.compiler.query import shortest_first
from sylkdsl.editor.navigation import mention_at
from sylkdsl.editor.project import Project
from sylkdsl.spec.inventory import slashed
from sylkdsl.support.wording import counted, in_prose
from sylkdsl.syntax import tree
from sylkdsl.syntax.mentions import Mention

_MAX_MEMBERS_SHOWN = 80
"""How many members fit in a tooltip. It is a judgement, not measured."""


def hover_text(project: Project, path: Path, offset: int) -> str | None:
    """Plain text about what stands at an offset, or None if there is nothing to say."""
    checked = project.check(path)
    mention = mention_at(project.source(path), offset, checked)
    index = checked.index
    if mention is None or index is None:
        return None
    match mention.kind:
        case "phone":
            return _describe_phone(mention.name, index)
        case "feature" | "value" if mention.whole is None:
            return _describe_values(mention, index)
        case "feature" | "value" | "name":
            declaration = index.declaration(mention.name)
            if isinstance(declaration, tree.UnitDeclaration):
                return _describe_unit(declaration)
            pattern = mention.whole or tree.Reference((mention.name,), mention.span)
            return _describe_pattern(pattern, index)
    return None


def _describe_phone(name: str, index: SpecIndex) -> str | None:
    """The phone's features, and the classes that hold it."""
    inventory = index.inventory
    phone = inventory.phones.get(inventory.aliases.get(name, name))
    if phone is None:
        return None
    lines = [f"{phone.name} [{' '.join(phone.features.values())}]"]
    if classes := index.classes_holding(phone.name):
        lines.append(f"in {in_prose(classes)}")
    return "\n".join(lines)


def _describe_values(mention: Mention, index: SpecIndex) -> str | None:
    """The phones that have a value, or that have each value of a feature."""
    lines = []
    for (feature, value), phones in index.inventory.holders.items():
        name = feature if mention.kind == "feature" else value
        if name == mention.name:
            lines.append(f"[{value}]: {' '.join(sorted(phones))}")
    return "\n".join(lines) or None


def _describe_unit(unit: tree.UnitDeclaration) -> str:
    parts = [f"{slot.name.text}?" if slot.optional else slot.name.text for slot in unit.slots]
    return f"unit {unit.name.text} = {' '.join(parts)}"


def _describe_pattern(pattern: tree.Pattern, index: SpecIndex) -> str | None:
    strings = index.members(pattern)
    if strings is None:
        return None
    members = [slashed(string) for string in shortest_first(strings)]
    count = counted(len(members), "member")
    return f"{pattern.span.text}: {count}\n{in_prose(members, _MAX_MEMBERS_SHOWN)}"
