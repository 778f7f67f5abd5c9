"""The words of messages: lists, counts, and what a user may have meant to type."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
lazy from difflib import get_close_matches

_TIE_BARS = "\u0361\u035c"
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff\u00ad"
_LOOK_ALIKES = str.maketrans(
    dict(zip("ɡː∶꞉ǝәεαɩγφˈʼ’ǃǀ–—−аеорсух", "g:::əəɛɑɪɣɸ'''!|---aeopcyx", strict=True))
    | {"ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "ʨ": "tɕ", "ʥ": "dʑ"}
    | dict.fromkeys(_TIE_BARS + _INVISIBLE, "")
)
# These three keep a message quick to make, whatever the input. They are judgements.
_MAX_COMPARED = 500
_MAX_COMPARED_LENGTH = 80
_MAX_RUN_TOGETHER_LENGTH = 40
_MAX_LISTED = 12


def normalise(text: str) -> str:
    """The text in Unicode's composed form (NFC), in which all names are compared."""
    return unicodedata.normalize("NFC", text)


def code_points(text: str) -> str:
    """The text as code points, such as `U+0261 U+02D0`."""
    return " ".join(f"U+{ord(character):04X}" for character in text)


def look_alike(word: str, known: Iterable[str]) -> str | None:
    """A known word that differs only by characters that look the same."""
    plain = word.translate(_LOOK_ALIKES)
    return next((other for other in known if other.translate(_LOOK_ALIKES) == plain), None)


def contrast(word: str, twin: str) -> str:
    """A clause that tells two look-alikes apart by their code points."""
    return f"`{word}` ({code_points(word)}) only looks like `{twin}` ({code_points(twin)})"


def nearest(word: str, known: Collection[str]) -> str | None:
    """The known word that is spelled most like this one, if any is close. Case is ignored."""
    folded = {other.casefold(): other for other in islice(known, _MAX_COMPARED)}
    close = get_close_matches(word.casefold()[:_MAX_COMPARED_LENGTH], folded, n=1)
    return folded[close[0]] if close else None


def likely_meant(word: str, known: Collection[str]) -> list[str]:
    """The one known word that is most like this; or else all of them, if they are few; or none."""
    likeliest = look_alike(word, islice(known, _MAX_COMPARED)) or nearest(word, known)
    if likeliest:
        return [likeliest]
    return sorted(known) if len(known) <= _MAX_LISTED else []


def suggestion(word: str, known: Collection[str]) -> str:
    """A sentence that offers the words of `likely_meant`, or nothing if there are none."""
    choices = likely_meant(word, known)
    if twin := look_alike(word, choices):
        return f"{contrast(word, twin)}."
    if close := nearest(word, choices):
        return f"Did you mean `{close}`?"
    return f"The choices are {in_prose(quoted(choices))}." if choices else ""


def run_together(word: str, known: Collection[str]) -> list[str]:
    """The fewest known words that make `word` when joined, if there are any."""
    splits: dict[int, list[str]] = {0: []}
    for end in range(1, min(len(word), _MAX_RUN_TOGETHER_LENGTH) + 1):
        ways = [
            [*head, word[start:end]] for start, head in splits.items() if word[start:end] in known
        ]
        if ways:
            splits[end] = min(ways, key=len)
    return splits.get(len(word), [])


def quoted(words: Iterable[str]) -> list[str]:
    """Each word in backticks, as messages show a user's names."""
    return [f"`{word}`" for word in words]


def in_prose(items: Sequence[str], most: int = _MAX_LISTED, last: str = "and") -> str:
    """`a, b and c`, cut short after `most` items."""
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, noun: str) -> str:
    """`1 class` or `1,200 classes`, for a noun with a regular plural."""
    if number == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def unique_names(names: Iterable[str]) -> list[str]:
    """The names, with a number added to each repeat."""
    wanted = list(names)
    taken = set(wanted)
    seen = set()
    unique = []
    for name in wanted:
        new = name
        number = 1
        while name in seen and new in taken:
            number += 1
            new = f"{name}_{number}"
        seen.add(name)
        taken.add(new)
        unique.append(new)
    return unique


def width(text: str) -> int:
    """How many columns a terminal gives the text."""
    if text.isascii():
        return len(text)
    return sum(_character_width(character) for character in text)


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):  # combining marks, and joiners
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
