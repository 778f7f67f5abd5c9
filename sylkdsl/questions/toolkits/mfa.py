"""The Montreal Forced Aligner's phone groups: writing them, and reading them to import them."""

import json
from pathlib import Path

lazy import yaml

from sylkdsl.questions.symbols import Symbols
from sylkdsl.questions.toolkits.export import Export
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.spec import Spec
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import joined_lines
from sylkdsl.support.wording import normalise


def export_mfa(spec: Spec, alphabet: Alphabet) -> Export:
    """A group for each tree root that holds no pause. MFA takes no questions."""
    symbols = Symbols(spec, alphabet, str)
    pauses = set(symbols.of(spec.inventory.pauses))
    groups = [root for root in symbols.roots() if pauses.isdisjoint(root)]
    # JSON is YAML with every phone in quotes, so that `no`, `2` and `~` stay text.
    rows = [f"- {json.dumps(group, ensure_ascii=False)}" for group in groups]
    return Export({"phone_groups.yaml": joined_lines(rows or ["[]"])}, [])


def read_mfa(text: str, path: Path) -> list[list[str]]:
    """The phones of each group, from a YAML list or mapping. `path` is only for messages.

    Empty groups are passed over, as MFA does. Raises `SylkError` for any other content.
    """
    try:
        # This loader keeps `no`, `2` and `~` as text.
        data = yaml.load(normalise(text), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise SylkError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    if isinstance(data, dict):
        data = list(data.values())
    groups = [group for group in data if group] if isinstance(data, list) else []
    if not groups or not all(map(_is_phone_list, groups)):
        raise SylkError(f"{path} is not a list of groups, each a list of phones")
    return groups


def _is_phone_list(group: object) -> bool:
    return isinstance(group, list) and all(phone and isinstance(phone, str) for phone in group)
