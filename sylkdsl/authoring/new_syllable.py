"""The syllable of a first spec: its peaks, and the onsets and codas that some words attest.

A cluster that begins a word is an onset, and one that ends a word is a coda. Between two vowels
the onset is as long as it can be, and what is left must be a coda too.

>>> features = {"a": {"manner": "vowel"}, "k": {}, "r": {}, "n": {}}
>>> words = [tuple(word) for word in ("kra", "ka", "ra", "na", "ankra")]
>>> structure = infer_structure(words, features)
>>> structure.planes
['peak', 'onset', 'coda']
>>> structure.margins.medial_codas
Counter({('n',): 1})
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from sylkdsl.authoring.ipa import FeatureValues
from sylkdsl.authoring.spec_writing import filled, phone_set, wrapped
from sylkdsl.spec.inventory import String, slashed

_MIN_WORDS = 5
"""With fewer, their clusters say too little about the language's. A judgement, not measured."""
_CONTINUATION = " " * 17 + "| "
"""How each further line of a constituent's alternatives starts."""


class AttestedMargins(NamedTuple):
    """How often each string of consonants, the empty one too, stands at a syllable's edge."""

    onsets: Counter[String]
    """Those that begin a word. Any other consonant that stands before a peak counts once."""
    codas: Counter[String]
    """Those that end a word."""
    medial_codas: Counter[String]
    """Those that end no word, but that a cluster between two peaks needs."""


class SyllableStructure(NamedTuple):
    """What a first spec will say of its syllables."""

    peaks: list[str]
    consonants: list[str]
    peaks_are_vowels: bool
    """Whether the feature value `vowel` picks out exactly the peaks."""
    margins: AttestedMargins | None
    """None if there are too few words. Then any one consonant is an onset or a coda."""

    @property
    def planes(self) -> list[str]:
        """The names of the constituents, in the order in which they are declared."""
        if not self.peaks or not self.consonants:
            return ["peak"]
        if self.margins and not any([*self.margins.codas, *self.margins.medial_codas]):
            return ["peak", "onset"]
        return ["peak", "onset", "coda"]


def infer_structure(
    words: list[String], features: Mapping[str, FeatureValues]
) -> SyllableStructure:
    """Divide the phones into peaks and consonants, and count the margins of the words."""
    peaks = [phone for phone, values in features.items() if _is_syllabic(values)]
    vowels = [phone for phone, values in features.items() if values.get("manner") == "vowel"]
    return SyllableStructure(
        peaks=peaks,
        consonants=[phone for phone in features if phone not in peaks],
        peaks_are_vowels=peaks == vowels,
        margins=_count_margins(words, set(peaks)) if len(words) >= _MIN_WORDS else None,
    )


def _is_syllabic(values: FeatureValues) -> bool:
    if "syllabic" in values:
        return values["syllabic"] == "+syllabic"
    return values.get("manner") == "vowel"


def _count_margins(words: list[String], peaks: set[str]) -> AttestedMargins:
    onsets = Counter[String]()
    codas = Counter[String]()
    medial_clusters = Counter[String]()
    before_a_peak = set[str]()
    for word in words:
        places = [at for at, phone in enumerate(word) if phone in peaks]
        if not places:
            continue
        onsets[word[: places[0]]] += 1
        codas[word[places[-1] + 1 :]] += 1
        medial_clusters.update(word[left + 1 : right] for left, right in pairwise(places))
        before_a_peak.update(word[at - 1] for at in places if at > 0)

    medial_codas = Counter[String]()
    for cluster, count in medial_clusters.items():
        last = len(cluster) - 1
        remainders = [
            cluster[:cut] for cut in range(len(cluster)) if cluster[cut:] in onsets or cut == last
        ]
        if remainders and all(coda and coda not in codas for coda in remainders):
            medial_codas[remainders[0]] += count

    for consonant in sorted(before_a_peak - peaks):
        onsets.setdefault((consonant,), 1)
    return AttestedMargins(onsets, codas, medial_codas)


def structure_lines(structure: SyllableStructure) -> Iterator[str]:
    """Yield the lines of a spec that declare the classes V and C, the units and the planes."""
    planes = structure.planes
    yield ""
    if "onset" not in planes:
        yield "constituent peak = any"
        return

    vowels = "[vowel]" if structure.peaks_are_vowels else phone_set(structure.peaks)
    yield from wrapped(f"class V = {vowels}")
    yield "class C = any - V"
    yield "\n# A part with ? may be missing. In a word, each onset is as long as it can be."
    yield "unit syllable = onset? rhyme"
    yield "unit rhyme = peak coda?" if "coda" in planes else "unit rhyme = peak"
    yield "\nconstituent peak = V\n"

    margins = structure.margins
    if margins is None:
        yield "# Add the clusters, as in `C | /s/ [stop]`."
        yield "constituent onset = C"
        yield "constituent coda = C"
        return
    yield "# What stands before a vowel, and the clusters that begin a word."
    yield from _margin_lines("onset", margins.onsets, Counter(), structure.consonants)
    if "coda" in planes:
        yield "\n# What ends a word, and what the longest onset leaves of a cluster inside one."
        yield from _margin_lines("coda", margins.codas, margins.medial_codas, structure.consonants)


def _margin_lines(
    plane: str, at_edge: Counter[String], medial: Counter[String], consonants: list[str]
) -> Iterator[str]:
    """Declare an onset or coda: its single consonants, and then its clusters by how they occur."""
    attested = at_edge + medial
    allowed = [phone for phone in consonants if (phone,) in attested]
    barred = [phone for phone in consonants if (phone,) not in attested]
    if len(allowed) < len(barred):
        singles = phone_set(allowed)
    elif barred:
        singles = f"C - {phone_set(barred)}"
    else:
        singles = "C"
    yield from wrapped(f"constituent {plane} = {singles}")

    repeated = [string for string, count in at_edge.most_common() if count > 1]
    seen_once = [string for string, count in at_edge.items() if count == 1]
    only_medial = [string for string, _ in medial.most_common()]
    yield from _cluster_lines(repeated)
    yield from _cluster_lines(seen_once, "seen once, so perhaps a loan or a slip")
    yield from _cluster_lines(only_medial, "only inside words")


def _cluster_lines(strings: list[String], comment: str | None = None) -> Iterator[str]:
    clusters = [slashed(string) for string in strings if len(string) > 1]
    if clusters and comment:
        yield f"# {comment}"
    yield from filled(_CONTINUATION, clusters, " | ")
