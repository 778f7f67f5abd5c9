from itertools import combinations, pairwise

from hypothesis import given

from sylkdsl.spec.alphabet import Sound
from sylkdsl.spec.syllabifier import Syllabifier
from tests.helpers.worlds import randoms, worlds


@given(worlds(), randoms)
def test_the_fewest_syllables_win_then_the_earliest_boundaries_then_the_longest_parts(
    world, random
):
    readings = {}
    for whole in sorted(world.weights, key=lambda whole: [len(member.split()) for member in whole]):
        readings[tuple(" ".join(whole).split())] = whole
    syllabifier = Syllabifier(world.network)
    for _ in range(8):
        word = sum(random.choices(list(readings), k=2), ())[: random.randint(1, 9)] or ("a",)
        cuts = (c for n in range(len(word)) for c in combinations(range(1, len(word)), n))
        ways = ([*cut, len(word)] for cut in cuts)
        best = next(
            (w for w in ways if all(word[a:b] in readings for a, b in pairwise([0, *w]))), None
        )
        sounds = [Sound(phone) for phone in word]
        assert syllabifier.divide(sounds) == best
        for start, end in pairwise([0, *best] if best else []):
            parts = syllabifier.parts(sounds[start:end])
            assert tuple(map(" ".join, parts.values())) == readings[word[start:end]]
        if best is None:
            failure = syllabifier.failure(sounds)
            assert 0 <= failure.start < failure.end <= len(word)
