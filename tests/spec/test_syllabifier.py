from itertools import combinations, pairwise

from hypothesis import given

from sylkdsl.spec.alphabet import Sound
from sylkdsl.spec.syllabifier import Syllabifier
from tests.helpers.worlds import randoms, worlds


def preferred_readings(world):
    """For the phones of each syllable, the members whose earlier parts are the longest."""
    readings = {}
    for whole in sorted(world.weights, key=lambda whole: [len(member.split()) for member in whole]):
        phones = tuple(" ".join(whole).split())
        readings[phones] = whole
    return readings


def best_division(word, syllables):
    """Try every division, those with the fewest and earliest boundaries first."""
    for count in range(len(word)):
        for boundaries in combinations(range(1, len(word)), count):
            ends = [*boundaries, len(word)]
            if all(word[start:end] in syllables for start, end in pairwise([0, *ends])):
                return ends
    return None


@given(worlds(), randoms)
def test_the_fewest_syllables_win_then_the_earliest_boundaries_then_the_longest_parts(
    world, random
):
    readings = preferred_readings(world)
    syllabifier = Syllabifier(world.network)
    for _ in range(8):
        first, second = random.choices(list(readings), k=2)
        word = (first + second)[: random.randint(1, 9)] or ("a",)
        sounds = [Sound(phone) for phone in word]
        ends = best_division(word, readings)
        assert syllabifier.divide(sounds) == ends
        if ends is None:
            failure = syllabifier.failure(sounds)
            assert 0 <= failure.start < failure.end <= len(word)
            continue
        for start, end in pairwise([0, *ends]):
            parts = syllabifier.parts(sounds[start:end])
            assert tuple(map(" ".join, parts.values())) == readings[word[start:end]]
