"""A question's topic as a name that any toolkit takes, and in a notation that keeps its signs.

The compiler makes both from the pattern that the author wrote:

>>> name_of("[stop -voice]")
'stop_minus_voice'
>>> notation_of_pattern("[stop -voice]")
'stop -voice'

A question file holds only the name, so there the notation has to be guessed:

>>> notation_of("stop_minus_voice")
'stop -voice'
"""

import re

_SIGNS = frozendict(plus="+", minus="-")
_PUNCTUATION = re.compile(r'[][{}()/,"?=]')
_SIGN = re.compile(r"([+-])\s*")
_SIGNED_FEATURE = re.compile(r"_?(plus|minus)_([^\W_]+)_?")
_MAX_NAME_LENGTH = 60
"""Keeps the lines of a question file readable. A judgement, not measured."""


def name_of(pattern: str) -> str:
    """Return a pattern's words joined by underscores, with operators spelled out.

    The name is cut to 60 characters, so two patterns can have the same name.
    """
    text = _without_punctuation(pattern)
    for word, sign in _SIGNS.items():
        text = text.replace(sign, f" {word} ")
    name = "_".join(text.split()).replace("._", ".")
    return name[:_MAX_NAME_LENGTH] or "any"


def notation_of_pattern(pattern: str) -> str:
    """Return the words of `name_of`, uncut, but with each signed word set off as it was written."""
    words = _SIGN.sub(r" \1", _without_punctuation(pattern)).split()
    notation = ""
    previous = ""
    for word in words:
        if previous and not previous.endswith("."):
            is_beside_sign = previous[0] in "+-" or word[0] in "+-"
            notation += " " if is_beside_sign else "_"
        notation += word
        previous = word
    return notation or "any"


def notation_of(name: str) -> str:
    """Guess the notation of a question that was read from a file, which holds only its name."""
    signed = _SIGNED_FEATURE.sub(lambda found: f" {_SIGNS[found[1]]}{found[2]} ", name)
    return " ".join(signed.replace(". ", ".").split())


def _without_punctuation(pattern: str) -> str:
    spelled_out = pattern.replace("|", " or ").replace("&", " and ")
    return _PUNCTUATION.sub(" ", spelled_out)
