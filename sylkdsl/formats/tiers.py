"""Finding the phones and the words in a TextGrid."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator
from itertools import groupby
from typing import NamedTuple

from sylkdsl.errors import SylkError
from sylkdsl.formats.textgrid import Interval, TextGrid, Tier
from sylkdsl.spelling import listed, normalise

_PHONES = re.compile(r"(.*[\s_:-])?(phones?|phonemes?|segments?|phn|mau)", re.IGNORECASE)
_WORDS = re.compile(r"(.*[\s_:-])?(words?|wrd|ort|ort-mau)", re.IGNORECASE)
_LONGEST_GAP = 1e-4
"""Seconds. Anything shorter between two intervals is rounding, and no pause."""


class TierChoice(NamedTuple):
    """Tiers by name or by number from 1. None finds them by their usual names."""

    phones: str | None = None
    words: str | None = None


class Stretch(NamedTuple):
    """The phone labels of one word, or without a word tier, from pause to pause."""

    word: str
    intervals: list[Interval]


def stretches(
    grid: TextGrid, name: str, choice: TierChoice, pauses: Container[str] = ()
) -> Iterator[Stretch]:
    phone_tier, word_tier = _find_tiers(grid, name, choice)
    words = word_tier.items if word_tier else []
    starts = [word.start for word in words]
    keyed = []
    breaks, reached, previous = 0, grid.start, ""
    for start, end, text in phone_tier.items:
        if label := normalise(text.strip()):
            paused = not word_tier and (label in pauses or previous in pauses)
            breaks += paused or start - reached > _LONGEST_GAP
            at = bisect_right(starts, middle := (start + end) / 2) - 1
            inside = at >= 0 and middle <= words[at].end
            keyed.append(((breaks, at, inside), Interval(start, end, label)))
            reached, previous = end, label
    for (_, at, inside), run in groupby(keyed, key=lambda pair: pair[0]):
        yield Stretch(words[at].text.strip() if inside else "", [interval for _, interval in run])


def _find_tiers(grid: TextGrid, name: str, choice: TierChoice) -> tuple[Tier, Tier | None]:
    tiers = {number: tier for number, tier in enumerate(grid.tiers, 1) if not tier.points}

    def called(pattern: re.Pattern[str], wanted: str | None) -> list[int]:
        if wanted is None:
            return [
                number for number, tier in tiers.items() if pattern.fullmatch(tier.name.strip())
            ]
        named = [number for number, tier in tiers.items() if tier.name.strip() == wanted]
        return named or [number for number in tiers if str(number) == wanted]

    def one(found: list[int], what: str) -> Tier:
        if len(found) == 1:
            return tiers[found[0]]
        candidates = listed([f"{number} `{tiers[number].name}`" for number in found or tiers])
        raise SylkError(
            f"{name}: {'several tiers could be' if found else 'no tier is'} the {what} tier. "
            f"Choose with --{what}-tier, by name or number: {candidates or 'it has no intervals'}"
        )

    words = called(_WORDS, choice.words)
    phones = called(_PHONES, choice.phones)
    if choice.phones is None:
        others = [number for number in tiers if number not in words]
        phones = [n for n in phones if n in others] or (others if len(others) == 1 else [])
    phone_tier = one(phones, "phone")
    if choice.words is None and len(words) > 1:
        # With a tier for each speaker, `A - words` goes with `A - phones`.
        speaker = _PHONES.sub(r"\1", phone_tier.name.strip())
        words = [n for n in words if _WORDS.sub(r"\1", tiers[n].name.strip()) == speaker] or words
    return phone_tier, one(words, "word") if words or choice.words else None
