"""Messages that name a setting: as an argument in the library, and as a flag in the command.

>>> overwrite = Setting("--overwrite", "overwrite=True")
>>> message = advice(t"Write somewhere else, or add {overwrite}")
>>> print(message)
Write somewhere else, or add `overwrite=True`
>>> for_command(message)
'Write somewhere else, or add --overwrite'
"""

from string.templatelib import Interpolation, Template, convert
from typing import NamedTuple


class Setting(NamedTuple):
    """One thing that a user can choose, under its two names."""

    flag: str
    argument: str


ALPHABET = Setting("--alphabet", "alphabet")
"""It is here because several subjects name it. Any other setting stands beside its subject."""


class Message(str):
    """Text for a caller of the library, which also has a wording for the command line."""

    for_command: str


def advice(template: Template) -> Message:
    """The template's text, for a `SylkError` or a note. It may hold settings and other messages."""
    in_library = []
    in_command = []
    for piece in template:
        if not isinstance(piece, Interpolation):
            in_library.append(piece)
            in_command.append(piece)
        elif isinstance(piece.value, Setting):
            in_library.append(f"`{piece.value.argument}`")
            in_command.append(piece.value.flag)
        else:
            text = format(convert(piece.value, piece.conversion), piece.format_spec)
            in_library.append(text)
            in_command.append(piece.value.for_command if isinstance(piece.value, Message) else text)
    message = Message("".join(in_library))
    message.for_command = "".join(in_command)
    return message


def for_command(message: object) -> str:
    """A note, or an exception's message, as the command line words it."""
    if isinstance(message, Exception) and len(message.args) == 1:
        message = message.args[0]
    return message.for_command if isinstance(message, Message) else str(message)
