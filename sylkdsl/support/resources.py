"""Where the grammar and the bundled specs are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries both folders inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "grammar").is_dir() else _PACKAGE.parent

GRAMMAR = _ROOT / "grammar" / "sylk.lark"


def bundled_specs() -> dict[str, Path]:
    """The specs that can be named without a path."""
    return {path.stem: path for path in sorted((_ROOT / "specs").glob("*.sylk"))}


def bundled_models() -> dict[str, Path]:
    """The trained models that can be named without a path."""
    return {path.stem: path for path in sorted((_PACKAGE / "models").glob("*.sylkmodel"))}
