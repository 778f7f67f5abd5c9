"""A first spec, from a list of phones, a lexicon or a corpus."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path

from sylkdsl.authoring.ipa import FEATURES, features_of
from sylkdsl.authoring.spec_writing import (
    PAUSES,
    featured_lines,
    filled,
    phone_lines,
    phone_set,
    plain_name,
    wrapped,
)
from sylkdsl.compiler.loader import check_text
from sylkdsl.corpus import lexicon
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.corpus.transcripts import Grids, index_or_text
from sylkdsl.spec.inventory import String, slashed, written
from sylkdsl.support.diagnostics import Source
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import in_prose, normalise, quoted
from sylkdsl.syntax.formatter import formatted

Features = dict[str, dict[str, str]]

_MARKED = re.compile("([ˈˌ]?)(.*?)((?<=\\D)\\d|[˥˦˧˨˩]*)")
_STRESSES = {"ˈ": "primary", "ˌ": "secondary"}
_REPEATS_IN_A_LIST = 0.2
"""Of its phones, at most. They are slips, and a lexicon has far more."""
_LONGEST_LABEL = 3
"""Letters, in the usual alphabets that are not IPA."""
_MIN_WORDS = 5
"""With fewer, their clusters say too little about the language's."""

_CLOSING = """
# A refinement divides a constituent into kinds. `sylk atlas` draws them.
refine {planes} by member

# What a decision tree may ask about a phone's neighbours. `sylk compile` exports it.
label triphone = "{{L}}-{{C}}+{{R}}"
questions triphone for triphone {{
  ask L, R about features, classes, phones
}}
"""


def new_spec(
    source: str | Path | Sequence[str], vowels: Sequence[str] = (), options: DataOptions = DEFAULTS
) -> str:
    """`source` is a file, a folder or the phones themselves. `vowels` names any that are
    not IPA."""
    if isinstance(source, str | Path):
        labels, words = _read(Path(source), options)
    else:
        labels, words = [*map(normalise, source)], []
    pauses = [label for label in dict.fromkeys(labels) if label.lower() in PAUSES]
    split = {x: _unmarked(x) for x in dict.fromkeys(labels) if x not in pauses}
    features = _features(split.values(), [*map(normalise, vowels)], options)
    if strays := [vowel for vowel in map(normalise, vowels) if vowel not in features]:
        raise SylkError(f"these vowels are not among the phones: {in_prose(quoted(strays))}")
    if not features:
        raise SylkError(f"{source} holds no phones")
    peaks = [
        p
        for p, f in features.items()
        if f.get("syllabic", f.get("manner")) in ("+syllabic", "vowel")
    ]
    runs = (
        run
        for word in words
        for is_pause, run in groupby(word, pauses.__contains__)
        if not is_pause
    )
    spoken = [tuple(filter(None, (split[label][1] for label in run))) for run in runs]
    rows = [
        *_inventory(features, pauses),
        *_syllable(spoken, features, peaks, options),
        *_prosody(split.values()),
    ]
    planes = [row.split()[1] for row in rows if row.startswith("constituent ")]
    text = "\n".join(rows) + "\n" + _CLOSING.format(planes=", ".join(planes))
    for error in (each for each in check_text(text).diagnostics if each.severity == "error"):
        raise SylkError(f"{source} makes no spec: {error.message} (`{error.span.text:.40}`)")
    return formatted(Source("<new>", text))


def _read(path: Path, options: DataOptions) -> tuple[list[str], list[list[str]]]:
    """Every label, and the words if there are any."""
    found = index_or_text(path, options)
    if not isinstance(found, str):
        words = [word.labels for word in Grids(found, options).words()]
        return [label for word in words for label in word], words
    uncommented = re.sub(r"(?m)(^|\s)(#|;;;).*|,", " ", normalise(found))
    rows = [fields for line in uncommented.split("\n") if (fields := line.split())]
    if rows[:1] == [["<eps>", "0"]]:  # Kaldi's phones.txt
        return [row[0] for row in rows[1:]], []
    if _is_phone_list(rows):
        if len(rows) > 1 and max(map(len, rows)) > 1:
            options.note(f"{path} is read as a list of phones, since its lines start with no words")
        return [phone for row in rows for phone in row], []
    entries = [line for line in lexicon.parse(found, str(path), lambda _: False) if line.labels]
    words = [entry.labels for entry in entries]
    run_together = [
        e for e in entries if len(e.labels) == 1 and _is_word(e.labels[0], _LONGEST_LABEL)
    ]
    if 2 * len(run_together) > len(entries):
        raise SylkError(
            f"{path}: the phones of `{run_together[0].word}` and the others are run together, as "
            f"in `{run_together[0].labels[0]}`. Put spaces between them"
        )
    return [label for word in words for label in word], words


def _is_phone_list(rows: list[list[str]]) -> bool:
    """A lexicon's lines start with words, or else use their few phones again and again."""
    later = [field for row in rows for field in row[1:]]
    if not later:
        return True
    if any(re.fullmatch("/.+/", field) for field in later):
        return False
    phones = set(later)
    are_ipa = all(_is_ipa(phone) for phone in phones)
    longest = 1 if are_ipa else max(len(_unmarked(phone)[1]) for phone in phones)
    words = sum(
        row[0] not in phones and _is_word(row[0], min(longest, _LONGEST_LABEL)) for row in rows
    )
    repeats = len(later) - len(phones)
    has_repeats = len(rows) > 1 and repeats > max(1, _REPEATS_IN_A_LIST * len(later))
    return 2 * words <= len(rows) and not (has_repeats and min(map(len, rows)) > 1)


def _is_word(field: str, longest_phone: int) -> bool:
    is_in_another_script = unicodedata.category(field[0]) == "Lo"
    is_long = len(_unmarked(field)[1]) > longest_phone
    return (is_long or is_in_another_script) and not _is_ipa(field)


def _is_ipa(label: str) -> bool:
    return label.lower() in PAUSES or features_of(_unmarked(label)[1]) is not None


def _unmarked(label: str) -> tuple[str, str, str]:
    """Its mark of stress, its phone, and its digit or tone letters."""
    found = _MARKED.fullmatch(label)
    return (found[1], found[2], found[3]) if found else ("", label, "")


def _features(
    split: Iterable[tuple[str, str, str]], vowels: list[str], options: DataOptions
) -> Features:
    """Whatever bears a digit or a tone is taken for a vowel. A mark that some phones have, the
    others of their kind lack."""
    bearers = {phone for _, phone, after in split if after} | set(vowels)
    known = {phone: features_of(phone) for _, phone, _ in split if phone}
    if unknown := [phone for phone, values in known.items() if values is None]:
        options.note(
            f"these are not IPA, so give them features: {in_prose(quoted(unknown), most=60)}"
        )
    features = {
        p: values or ({"manner": "vowel"} if p in bearers else {}) for p, values in known.items()
    }
    for phone in (
        each for each in vowels if each in features and features[each].get("manner") != "vowel"
    ):
        features[phone]["syllabic"] = "+syllabic"
    for is_vowel in (True, False):
        kind = [f for f in known.values() if f and (f["manner"] == "vowel") == is_vowel]
        for name in sorted({name for values in kind for name in values} - FEATURES.keys()):
            for values in kind:
                values.setdefault(name, "+-"[name != "syllabic" or not is_vowel] + name)
    return features


def _inventory(features: Features, pauses: list[str]) -> Iterator[str]:
    orders = {name: values.split() for name, values in FEATURES.items()}
    names = dict.fromkeys([*orders, *(name for values in features.values() for name in values)])
    yield "# A first sketch. Edit it freely, and run `sylk check` or `sylk watch` as you go.\n"
    yield "# A feature without a list of values is + or -."
    for name in names:
        used = [v for v in orders.get(name, ()) if any(f.get(name) == v for f in features.values())]
        if used or name not in orders:
            yield f"feature {name}" + f" {{ {' '.join(used)} }}" * bool(used)

    def place(phone: str) -> list[int]:
        values = features[phone]
        return [
            orders[n].index(values[n])
            if n in orders and n in values
            else values.get(n, "")[:1] == "+"
            for n in names
        ]

    known = sorted((phone for phone in features if len(features[phone]) > 1), key=place)
    for _, run in groupby(known, lambda phone: features[phone]["manner"] == "vowel"):
        yield ""
        yield from featured_lines(
            {p: [features[p][n] for n in names if n in features[p]] for p in run}
        )
    if unknown := sorted(phone for phone in features if phone not in known):
        yield "\n# These are not IPA. Give each its features, as in `phone p [stop -voice]`."
        yield from featured_lines({phone: features[phone].values() for phone in unknown})
    yield from ["", *phone_lines(pauses or ["sil"] * ("sil" not in features))]


def _syllable(
    words: list[String], features: Features, peaks: list[str], options: DataOptions
) -> Iterator[str]:
    if not peaks or len(peaks) == len(features):
        if not peaks:
            options.note(
                "no phone is known to be a vowel. Name them with --vowels, to get syllables"
            )
        yield from ["", "constituent peak = any"]
        return
    by_feature = set(peaks) == {
        p for p, values in features.items() if values.get("manner") == "vowel"
    }
    yield from [
        "",
        *wrapped(f"class V = {'[vowel]' if by_feature else phone_set(peaks)}"),
        "class C = any - V",
    ]
    onsets, codas, forced = _margins(words, set(peaks))
    has_coda = len(words) < _MIN_WORDS or bool({*codas, *forced} - {()})
    yield "\n# A part with ? may be missing. In a word, each onset is as long as it can be."
    yield from ["unit syllable = onset? rhyme", f"unit rhyme = peak{' coda?' * has_coda}", ""]
    yield "constituent peak = V\n"
    consonants = [phone for phone in features if phone not in peaks]
    if len(words) < _MIN_WORDS:
        yield "# Add the clusters, as in `C | /s/ [stop]`."
        yield from ["constituent onset = C", "constituent coda = C"]
        return
    # Any consonant that is ever seen before a vowel can begin a syllable.
    singles = {
        word[at - 1 : at] for word in words for at, p in enumerate(word) if at and p in peaks
    }
    onsets.update(each for each in singles if each[0] not in peaks and each not in onsets)
    yield "# What stands before a vowel, and the clusters that begin a word."
    yield from _constituent("onset", onsets, Counter(), consonants)
    if has_coda:
        yield "\n# What ends a word, and what the longest onset leaves of a cluster inside one."
        yield from _constituent("coda", codas, forced, consonants)


def _margins(
    words: list[String], peaks: set[str]
) -> tuple[Counter[String], Counter[String], Counter[String]]:
    onsets, codas, medial = Counter[String](), Counter[String](), Counter[String]()
    for word in words:
        if places := [at for at, phone in enumerate(word) if phone in peaks]:
            onsets[word[: places[0]]] += 1
            codas[word[places[-1] + 1 :]] += 1
            medial.update(word[a + 1 : b] for a, b in pairwise(places))
    forced = Counter[String]()
    for cluster, count in medial.items():
        cuts = [
            at for at in range(len(cluster)) if cluster[at:] in onsets or at == len(cluster) - 1
        ]
        if cuts and not any(not at or cluster[:at] in codas for at in cuts):
            forced[cluster[: cuts[0]]] += count
    return onsets, codas, forced


def _constituent(
    name: str, seen: Counter[String], inside: Counter[String], consonants: list[str]
) -> Iterator[str]:
    singles = [phone for phone in consonants if (phone,) in seen + inside]
    others = [phone for phone in consonants if phone not in singles]
    first = (
        phone_set(singles)
        if len(singles) < len(others)
        else "C" + f" - {phone_set(others)}" * bool(others)
    )
    yield from wrapped(f"constituent {name} = {first}")
    groups = {
        "": [each for each, count in seen.most_common() if count > 1],
        "seen once, so perhaps a loan or a slip": [
            each for each, count in seen.items() if count == 1
        ],
        "only inside words": [each for each, _ in inside.most_common()],
    }
    for comment, clusters in groups.items():
        if rows := [
            *filled(" " * 17 + "| ", (slashed(each) for each in clusters if len(each) > 1), " | ")
        ]:
            yield from [f"# {comment}"] * bool(comment) + rows


def _prosody(split: Iterable[tuple[str, str, str]]) -> Iterator[str]:
    befores, _, afters = (sorted(set(each) - {""}) for each in zip(*split, strict=True))
    marks = {
        "stress": {_STRESSES[mark]: f"{mark}..." for mark in befores},
        "accent" if "".join(afters).isdigit() else "tone": {
            plain_name(f"t{m}"): f"...{m}" for m in afters
        },
    }
    if used := {name: each | {"unmarked": "..."} for name, each in marks.items() if each}:
        yield "\n# The data marks these on its phones. Give the values better names."
        yield from (f"prosody {name} on peak {{ {' '.join(each)} }}" for name, each in used.items())
        yield "alphabet marked from phones {"
        yield from (
            f"{name}.{v} = {written(form)}"
            for name, each in used.items()
            for v, form in each.items()
        )
        yield "}"
