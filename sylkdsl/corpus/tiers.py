"""Finding the phones and the words in a TextGrid."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Container, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from sylkdsl.corpus.labels import ROUNDING
from sylkdsl.corpus.textgrid import Interval, TextGrid, Tier
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import in_prose, normalise

NUCLEUS_TIER = "nuclei"
"""The point tier that marks each syllable's nucleus."""
NO_TIER = "none"
"""As a choice of word tier: there is none, so look for none."""


def _tier_name(names: str) -> re.Pattern[str]:
    """A speaker's name may stand before it, as in MFA, or after `@`, as in ELAN."""
    return re.compile(rf"(?P<before>.*[\s_:-])??(?:{names})(?P<after>@.*)?", re.IGNORECASE)


# WebMAUS ends the name of each of its tiers in `-MAU`, and only `MAU` itself holds phones.
_PHONES = _tier_name("phones?|phonemes?|segments?|phn|(?<!kan-|kas-|mas-|ort-|trn-)mau")
_WORDS = _tier_name("words?|wrd|ort|ort-mau")
_SYLLABLES = _tier_name(r"syll?\w*|mas|mas-mau")
_NEARBY_SECONDS = 0.001
"""Boundaries that were placed apart, and are this close, are meant to be one."""
_WORDS_COVER = 0.5
"""Of the phones, the least share in a word. A tier with less marks only some places."""


class TierChoice(NamedTuple):
    """Tiers by name or by number from 1. None finds them; `words="none"` uses no word tier."""

    phones: str | None = None
    words: str | None = None


class Tiers(NamedTuple):
    phones: Tier
    words: Tier | None
    remark: str = ""
    """What was assumed, worded to follow "3 utterances"."""


class Stretch(NamedTuple):
    """The phone labels of one word, or without a word tier, from pause to pause."""

    word: str
    intervals: list[Interval]


def stretches(
    tiers: Tiers, pauses: Container[str], respelled: Mapping[str, str]
) -> Iterator[Stretch]:
    """A gap, an empty label and a label that is `respelled` as empty all end a stretch."""
    words = tiers.words.items if tiers.words else []
    starts = [word.start for word in words]
    keyed = []
    breaks = 0
    previous = Interval(0.0, 0.0, "")
    for start, end, text in tiers.phones.items:
        label = normalise(text.strip())
        if label := respelled.get(label, label):
            is_by_pause = not tiers.words and (label in pauses or previous.text in pauses)
            if is_by_pause or start - previous.end > ROUNDING:
                breaks += 1
            middle = (start + end) / 2
            word = bisect_right(starts, middle) - 1
            is_in_word = word >= 0 and middle <= words[word].end
            previous = Interval(start, end, label)
            keyed.append(((breaks, word, is_in_word), previous))
    for (_, word, is_in_word), run in groupby(keyed, key=lambda pair: pair[0]):
        text = words[word].text.strip() if is_in_word else ""
        yield Stretch(text, [interval for _, interval in run])


def find_tiers(grid: TextGrid, name: str, choice: TierChoice, planes: Collection[str]) -> Tiers:
    """Raises SylkError, with the candidates, unless the choice is plain.

    `planes` are the spec's. Tiers that are named after them hold no words.
    """
    tiers = {number: tier for number, tier in enumerate(grid.tiers, 1) if not tier.points}

    def called(pattern: re.Pattern[str], wanted: str | None) -> list[int]:
        if wanted is None:
            return [n for n, tier in tiers.items() if pattern.fullmatch(tier.name.strip())]
        named = [
            n for n, tier in tiers.items() if normalise(tier.name.strip()) == normalise(wanted)
        ]
        return named or [number for number in tiers if str(number) == wanted]

    def only(found: list[int], what: str) -> Tier:
        if len(found) == 1:
            return tiers[found[0]]
        candidates = [f"{number} `{tiers[number].name}`" for number in found or tiers]
        advice = f". For none, choose `{NO_TIER}`" if what == "word" else ""
        raise SylkError(
            f"{name}: {'several tiers could be' if found else 'no tier is'} the {what} tier. "
            f"Choose with --{what}-tier, by name or number: "
            f"{in_prose(candidates) or 'it has no intervals'}{advice}"
        )

    words = called(_WORDS, choice.words)
    phones = called(_PHONES, choice.phones)
    if choice.phones is None:
        others = [number for number in tiers if number not in words]
        phones = [n for n in phones if n in others] or (others if len(others) == 1 else [])
    phone_tier = only(phones, "phone")
    if choice.words == NO_TIER and not words:
        return Tiers(phone_tier, None)
    if choice.words is None and len(words) > 1:
        speaker = _speaker(phone_tier, _PHONES)
        words = [n for n in words if _speaker(tiers[n], _WORDS) == speaker] or words
    if words or choice.words:
        return Tiers(phone_tier, only(words, "word"))
    if likely := _likely_word_tiers(tiers, phone_tier, planes):
        word_tier = only(likely, "word")
        return Tiers(phone_tier, word_tier, f"with `{word_tier.name}` taken for the word tier")
    return Tiers(phone_tier, None, "with no word tier, so syllables may cross words")


def _speaker(tier: Tier, pattern: re.Pattern[str]) -> tuple[str | None, ...]:
    found = pattern.fullmatch(tier.name.strip())
    return found.groups() if found else ()


def _likely_word_tiers(
    tiers: Mapping[int, Tier], phone_tier: Tier, planes: Collection[str]
) -> list[int]:
    """Those that group the phones, and end nowhere else. Of any that agree, the first."""
    phones = [phone for phone in phone_tier.items if phone.text.strip()]
    edges = sorted({time for phone in phone_tier.items for time in phone[:2]})
    middles = [(phone.start + phone.end) / 2 for phone in phones]
    by_grouping: dict[tuple[range, ...], int] = {}
    for number, tier in tiers.items():
        name = re.sub(r"_\d+$", "", tier.name.strip())
        if name in planes or _SYLLABLES.fullmatch(name) or _PHONES.fullmatch(name):
            continue
        units = [item for item in tier.items if item.text.strip()]
        if not all(_is_near(time, edges) for unit in units for time in unit[:2]):
            continue
        groups = tuple(range(*(bisect_left(middles, time) for time in unit[:2])) for unit in units)
        covered = sum(map(len, groups))
        if covered >= _WORDS_COVER * len(phones) and any(len(group) > 1 for group in groups):
            by_grouping.setdefault(groups, number)
    return [*by_grouping.values()]


def _is_near(time: float, edges: list[float]) -> bool:
    return bisect_left(edges, time - _NEARBY_SECONDS) < bisect_right(edges, time + _NEARBY_SECONDS)
