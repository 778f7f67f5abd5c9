"""What every question-set format gives back."""

from typing import NamedTuple

from sylkdsl.questions.symbols import Renaming
from sylkdsl.support.files import joined_lines
from sylkdsl.support.wording import in_prose


class Export(NamedTuple):
    """One toolkit's files, in memory."""

    files: dict[str, str]
    """The text of each file, by its name in the toolkit's folder."""
    notes: list[str]
    """What the user must know before using the files."""

    def list_renamed(self, symbols: Renaming, file: str) -> None:
        """If any label was renamed, add a file of the old and new names, and a note about it."""
        if symbols.renamed:
            pairs = sorted(symbols.renamed.items())
            self.files[file] = joined_lines([f"{old} {new}" for old, new in pairs])
            changes = in_prose([f"{old} as {new}" for old, new in pairs], most=4)
            self.notes.append(f"your labels must spell {changes}; see {file}")
