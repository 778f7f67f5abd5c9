"""Comparing what a user typed with what they may have meant."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

_TIE_BARS = "\u0361\u035c"
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff\u00ad"
_LOOK_ALIKES = str.maketrans(
    dict(zip("ɡː∶꞉ǝәεαɩγφˈʼ’ǃǀ–—−аеорсух", "g:::əəɛɑɪɣɸ'''!|---aeopcyx", strict=True))
    | {"ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "ʨ": "tɕ", "ʥ": "dʑ"}
    | dict.fromkeys(_TIE_BARS + _INVISIBLE, "")
)
_MAX_COMPARED = 500


def normalise(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def code_points(text: str) -> str:
    return " ".join(f"U+{ord(character):04X}" for character in text)


def look_alike(word: str, known: Iterable[str]) -> str | None:
    """A known word that differs only by characters that look the same."""
    plain = word.translate(_LOOK_ALIKES)
    return next((other for other in known if other.translate(_LOOK_ALIKES) == plain), None)


def contrast(word: str, twin: str) -> str:
    return f"`{word}` ({code_points(word)}) only looks like `{twin}` ({code_points(twin)})"


def nearest(word: str, known: Collection[str]) -> str | None:
    from difflib import get_close_matches

    folded = {other.casefold(): other for other in islice(known, _MAX_COMPARED)}
    close = get_close_matches(word.casefold()[:80], folded, n=1)
    return folded[close[0]] if close else None


def suggestion(word: str, known: Collection[str]) -> str:
    """A sentence on what to write instead of `word`, or nothing."""
    if twin := look_alike(word, islice(known, _MAX_COMPARED)):
        return f"{contrast(word, twin)}."
    if close := nearest(word, known):
        return f"Did you mean `{close}`?"
    return f"The choices are {in_prose(quoted(sorted(known)))}." if 0 < len(known) <= 12 else ""


def run_together(word: str, known: Collection[str]) -> list[str]:
    """The fewest known words that make `word` when joined, if there are any."""
    splits: dict[int, list[str]] = {0: []}
    for end in range(1, min(len(word), 40) + 1):
        ways = [
            [*head, word[start:end]] for start, head in splits.items() if word[start:end] in known
        ]
        if ways:
            splits[end] = min(ways, key=len)
    return splits.get(len(word), [])


def quoted(words: Iterable[str]) -> list[str]:
    return [f"`{word}`" for word in words]


def in_prose(items: Sequence[str], most: int = 12, last: str = "and") -> str:
    """`a, b and c`, cut short after `most` items."""
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def unique_names(names: Iterable[str]) -> list[str]:
    """The names, with a number added to each repeat."""
    wanted = list(names)
    taken, seen, unique = set(wanted), set(), []
    for name in wanted:
        new, number = name, 1
        while name in seen and new in taken:
            number += 1
            new = f"{name}_{number}"
        seen.add(name)
        taken.add(new)
        unique.append(new)
    return unique


def width(text: str) -> int:
    """How many columns a terminal gives it."""
    if text.isascii():
        return len(text)
    return sum(
        0
        if unicodedata.category(c) in ("Mn", "Me", "Cf")
        else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )
