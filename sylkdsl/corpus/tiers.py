"""Finding the phone tier and the word tier of a TextGrid, and grouping its phones into words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Container, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from sylkdsl.corpus.labels import ROUNDING
from sylkdsl.corpus.textgrid import Interval, TextGrid, Tier
from sylkdsl.support.errors import SylkError
from sylkdsl.support.messages import Setting, advice
from sylkdsl.support.wording import in_prose, normalise

NUCLEUS_TIER = "nuclei"
"""The point tier that marks each syllable's nucleus."""
NO_TIER = "none"
"""The choice of word tier that means "use none"."""


def _tier_name(names: str) -> re.Pattern[str]:
    """A pattern for these names, with a speaker's before them as in MFA or after `@` as in ELAN."""
    return re.compile(rf"(?P<before>.*[\s_:-])??(?:{names})(?P<after>@.*)?", re.IGNORECASE)


# WebMAUS ends the name of each of its tiers in `-MAU`, and only `MAU` itself holds phones.
_PHONES = _tier_name("phones?|phonemes?|segments?|phn|(?<!kan-|kas-|mas-|ort-|trn-)mau")
_WORDS = _tier_name("words?|wrd|ort|ort-mau")
_SYLLABLES = _tier_name(r"syll?\w*|mas|mas-mau")

_SAME_BOUNDARY_SECONDS = 0.001
"""Boundaries in two tiers that are this close are taken as one. A judgement, not measured."""
_MIN_SHARE_IN_WORDS = 0.5
"""A tier that covers a smaller share of the phones is no word tier. A judgement, not measured."""


class TierChoice(NamedTuple):
    """The phone tier and the word tier, each by name or by number from 1.

    A tier that is None is looked for by its usual names. `words="none"` uses no word tier.
    """

    phones: str | None = None
    words: str | None = None


_TIER_SETTINGS = frozendict(
    phone=Setting("--phone-tier", "tiers=TierChoice(phones=...)"),
    word=Setting("--word-tier", "tiers=TierChoice(words=...)"),
)


class Tiers(NamedTuple):
    """The tiers that were found in one TextGrid."""

    phones: Tier
    words: Tier | None
    remark: str = ""
    """What was assumed, worded to follow "3 utterances"."""


class Stretch(NamedTuple):
    """The phone labels of one word, or without a word tier, from pause to pause."""

    word: str
    """Empty if the phones are in no word."""
    intervals: list[Interval]


def stretches(
    tiers: Tiers, pauses: Container[str], respelled: Mapping[str, str]
) -> Iterator[Stretch]:
    """Group the phones by the word in which their midpoints fall.

    Each label is normalised, and replaced if it is in `respelled`. A gap or a label that is then
    empty also ends a stretch. Without a word tier, each of the `pauses` is a stretch by itself.
    """
    words = tiers.words.items if tiers.words else []
    word_starts = [word.start for word in words]
    keyed_phones = []
    breaks = 0
    previous = Interval(0.0, 0.0, "")
    for start, end, text in tiers.phones.items:
        label = normalise(text.strip())
        label = respelled.get(label, label)
        if not label:
            continue
        is_beside_pause = not tiers.words and (label in pauses or previous.text in pauses)
        if is_beside_pause or start - previous.end > ROUNDING:
            breaks += 1
        middle = (start + end) / 2
        word_number = bisect_right(word_starts, middle) - 1
        is_in_word = word_number >= 0 and middle <= words[word_number].end
        phone = Interval(start, end, label)
        keyed_phones.append(((breaks, word_number, is_in_word), phone))
        previous = phone
    for (_, word_number, is_in_word), run in groupby(keyed_phones, key=itemgetter(0)):
        text = words[word_number].text.strip() if is_in_word else ""
        yield Stretch(text, [phone for _, phone in run])


def find_tiers(grid: TextGrid, name: str, choice: TierChoice, planes: Collection[str]) -> Tiers:
    """The phone tier and, if there is one, the word tier of the TextGrid in the file `name`.

    If no tier has a word tier's name, one that groups the phones as words would is taken, unless
    it is named after one of the spec's `planes`. Raises SylkError, and lists the candidates, if a
    tier is missing or several fit.
    """
    tiers = {number: tier for number, tier in enumerate(grid.tiers, 1) if not tier.points}
    word_numbers = _matching(tiers, _WORDS, choice.words)
    phone_numbers = _matching(tiers, _PHONES, choice.phones)
    if choice.phones is None:
        others = [number for number in tiers if number not in word_numbers]
        phone_numbers = [number for number in phone_numbers if number in others]
        if len(others) == 1:
            phone_numbers = others
    phone_tier = _only(tiers, phone_numbers, "phone", name)

    if choice.words == NO_TIER and not word_numbers:
        return Tiers(phone_tier, None)
    if choice.words is None and len(word_numbers) > 1:
        speaker = _speaker(phone_tier, _PHONES)
        of_speaker = [
            number for number in word_numbers if _speaker(tiers[number], _WORDS) == speaker
        ]
        word_numbers = of_speaker or word_numbers
    if word_numbers or choice.words:
        return Tiers(phone_tier, _only(tiers, word_numbers, "word", name))
    if likely := _likely_word_tiers(tiers, phone_tier, planes):
        word_tier = _only(tiers, likely, "word", name)
        return Tiers(phone_tier, word_tier, f"with `{word_tier.name}` taken for the word tier")
    return Tiers(phone_tier, None, "with no word tier, so syllables may cross words")


def _matching(tiers: Mapping[int, Tier], usual: re.Pattern[str], chosen: str | None) -> list[int]:
    """The numbers of the tiers with the chosen name or number, or else with a usual name."""
    names = {number: tier.name.strip() for number, tier in tiers.items()}
    if chosen is None:
        return [number for number, name in names.items() if usual.fullmatch(name)]
    by_name = [number for number, name in names.items() if normalise(name) == normalise(chosen)]
    return by_name or [number for number in tiers if str(number) == chosen]


def _only(tiers: Mapping[int, Tier], numbers: list[int], kind: str, file: str) -> Tier:
    """The one tier in `numbers`, or a SylkError that asks for a "phone" or "word" tier."""
    if len(numbers) == 1:
        return tiers[numbers[0]]
    problem = "several tiers could be" if numbers else "no tier is"
    candidates = [f"{number} `{tiers[number].name}`" for number in numbers or tiers]
    choices = in_prose(candidates) or "it has no intervals"
    if kind == "word":
        choices += f". For none, choose `{NO_TIER}`"
    raise SylkError(
        advice(
            t"{file}: {problem} the {kind} tier. "
            t"Choose with {_TIER_SETTINGS[kind]}, by name or number: {choices}"
        )
    )


def _speaker(tier: Tier, pattern: re.Pattern[str]) -> tuple[str | None, ...]:
    """The text before and after the usual part of a tier's name."""
    match = pattern.fullmatch(tier.name.strip())
    return match.groups() if match else ()


def _likely_word_tiers(
    tiers: Mapping[int, Tier], phone_tier: Tier, planes: Collection[str]
) -> list[int]:
    """The numbers of the tiers whose intervals are runs of whole phones, as words are.

    Where several tiers group the phones in the same way, only the first is given.
    """
    phones = _labelled(phone_tier)
    boundaries = sorted(_boundaries(phone_tier.items))
    middles = [(phone.start + phone.end) / 2 for phone in phones]
    by_grouping: dict[tuple[range, ...], int] = {}
    for number, tier in tiers.items():
        name = re.sub(r"_\d+$", "", tier.name.strip())
        if name in planes or _SYLLABLES.fullmatch(name) or _PHONES.fullmatch(name):
            continue
        units = _labelled(tier)
        if not all(_is_near(time, boundaries) for time in _boundaries(units)):
            continue
        groups = tuple(
            range(bisect_left(middles, unit.start), bisect_left(middles, unit.end))
            for unit in units
        )
        sizes = [len(group) for group in groups]
        covers_enough = sum(sizes) >= _MIN_SHARE_IN_WORDS * len(phones)
        if covers_enough and any(size > 1 for size in sizes):
            by_grouping.setdefault(groups, number)
    return [*by_grouping.values()]


def _labelled(tier: Tier) -> list[Interval]:
    return [interval for interval in tier.items if interval.text.strip()]


def _boundaries(intervals: list[Interval]) -> set[float]:
    return {time for start, end, _ in intervals for time in (start, end)}


def _is_near(time: float, sorted_boundaries: list[float]) -> bool:
    first = bisect_left(sorted_boundaries, time - _SAME_BOUNDARY_SECONDS)
    after_last = bisect_right(sorted_boundaries, time + _SAME_BOUNDARY_SECONDS)
    return first < after_last
