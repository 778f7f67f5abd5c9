"""Kaldi's endings for a phone at a word's beginning, at its end, inside it, or on its own.

>>> with_positions(["K", "AE1", "T"])
['K_B', 'AE1_I', 'T_E']
>>> split_position("AE1_I")
('AE1', 'I')
"""

from collections.abc import Sequence

BEGINNING = "B"
END = "E"
INSIDE = "I"
SINGLE = "S"
POSITIONS = (BEGINNING, END, INSIDE, SINGLE)


def split_position(label: str) -> tuple[str, str]:
    """The phone and the letter of its position, which is empty if the label has no such ending."""
    phone, underscore, position = label.rpartition("_")
    if underscore and position in POSITIONS:
        return phone, position
    return label, ""


def with_positions(word: Sequence[str]) -> list[str]:
    """The labels of a word of one phone or more, each with its ending."""
    if len(word) == 1:
        return [f"{word[0]}_{SINGLE}"]
    positions = [BEGINNING, *[INSIDE] * (len(word) - 2), END]
    return [f"{label}_{position}" for label, position in zip(word, positions, strict=True)]
