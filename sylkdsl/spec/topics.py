"""A question's topic as a phonologist writes it, and as a name that any toolkit takes.

>>> name_of("[stop -voice]")
'stop_minus_voice'
>>> notation_of("stop_minus_voice")
'stop -voice'
"""

import re

_WORDS = {"+": "plus", "-": "minus", "|": "or", "&": "and"}
_SIGNS = {"plus": "+", "minus": "-"}
_SIGNED_FEATURE = re.compile(r"_?(plus|minus)_([^\W_]+)_?")
_MAX_NAME_LENGTH = 60


def name_of(pattern: str) -> str:
    """A pattern's text without punctuation, cut to 60 characters."""
    for sign, word in _WORDS.items():
        pattern = pattern.replace(sign, f" {word} ")
    words = re.sub(r'[][{}()/,"?=]', " ", pattern).split()
    return "_".join(words).replace("._", ".")[:_MAX_NAME_LENGTH] or "any"


def notation_of(name: str) -> str:
    """For a question that is read from a file, which holds only its name."""
    signed = _SIGNED_FEATURE.sub(lambda found: f" {_SIGNS[found[1]]}{found[2]} ", name)
    return " ".join(signed.replace(". ", ".").split())
