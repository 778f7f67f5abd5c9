"""A first spec, from a list of phones, a lexicon or a corpus."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from sylkdsl.authoring.ipa import FEATURES, FeatureValues, features_of
from sylkdsl.authoring.new_source import MarkedLabel, read_source, split_marks
from sylkdsl.authoring.new_syllable import infer_structure, structure_lines
from sylkdsl.authoring.spec_writing import (
    featured_lines,
    is_pause,
    phone_lines,
    plain_name,
    require_valid,
)
from sylkdsl.corpus.options import DEFAULTS, DataOptions
from sylkdsl.spec.inventory import String, written
from sylkdsl.support.diagnostics import Source
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.messages import Setting, advice
from sylkdsl.support.wording import in_prose, normalise, quoted
from sylkdsl.syntax.formatter import formatted

_VOWELS = Setting("--vowels", "vowels=")
_STRESSES = frozendict({"ˈ": "primary", "ˌ": "secondary"})
_MAX_PHONES_LISTED = 60
"""In the note on phones that are not IPA. A judgement: enough for most whole inventories."""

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
    """Return the text of a valid, formatted spec for the phones of `source`.

    `source` is a list of phones or a lexicon in a file, a folder of aligned labels, or the phones
    themselves. IPA symbols get their features, and words give the onsets and codas. `vowels` names
    the vowels whose symbols are not IPA.

    Raises SylkError if the source has no phones, lacks one of `vowels`, or makes no valid spec.
    """
    if isinstance(source, str | Path):
        labels, words = read_source(Path(source), options)
    else:
        labels = [normalise(label) for label in source]
        words = []
    vowels = [normalise(vowel) for vowel in vowels]
    distinct = dict.fromkeys(labels)
    pauses = [label for label in distinct if is_pause(label)]
    marked = {label: split_marks(label) for label in distinct if label not in pauses}

    features = _infer_features(marked.values(), vowels, options.note)
    if absent := [vowel for vowel in vowels if vowel not in features]:
        raise SylkError(f"these vowels are not among the phones: {in_prose(quoted(absent))}")
    if not features:
        raise SylkError(f"{source} holds no phones")
    structure = infer_structure(list(_phone_strings(words, marked)), features)
    if not structure.peaks:
        options.note(
            advice(t"no phone is known to be a vowel. Name them with {_VOWELS}, to get syllables")
        )

    lines = [
        *_inventory_lines(features, pauses),
        *structure_lines(structure),
        *_prosody_lines(marked.values()),
        _CLOSING.format(planes=", ".join(structure.planes)),
    ]
    text = "\n".join(lines)
    require_valid(text, source)
    return formatted(Source("<new>", text))


def _phone_strings(words: list[list[str]], marked: Mapping[str, MarkedLabel]) -> Iterator[String]:
    """Yield each word's phones without marks. A label not in `marked` is a pause, and splits it."""
    for word in words:
        for is_speech, labels in groupby(word, marked.__contains__):
            if is_speech:
                yield tuple(marked[label].phone for label in labels if marked[label].phone)


def _infer_features(
    labels: Collection[MarkedLabel], vowels: list[str], note: Note
) -> dict[str, FeatureValues]:
    """Return each phone's features. One that is not IPA is a vowel if it bears a digit or tone."""
    tone_bearers = {label.phone for label in labels if label.tone}
    from_ipa = {label.phone: features_of(label.phone) for label in labels if label.phone}
    if not_ipa := [phone for phone, values in from_ipa.items() if values is None]:
        listed = in_prose(quoted(not_ipa), most=_MAX_PHONES_LISTED)
        note(f"these are not IPA, so give them features: {listed}")

    features: dict[str, FeatureValues] = {}
    for phone, values in from_ipa.items():
        if values is None:
            is_vowel = phone in tone_bearers or phone in vowels
            features[phone] = {"manner": "vowel"} if is_vowel else {}
        elif phone in vowels and values["manner"] != "vowel":
            features[phone] = values | {"syllabic": "+syllabic"}
        else:
            features[phone] = values

    of_ipa = [values for phone, values in features.items() if phone not in not_ipa]
    of_vowels = [values for values in of_ipa if values["manner"] == "vowel"]
    of_consonants = [values for values in of_ipa if values["manner"] != "vowel"]
    _complete_binary_features(of_vowels, plus_by_default={"syllabic"})
    _complete_binary_features(of_consonants, plus_by_default=())
    return features


def _complete_binary_features(
    phones: list[FeatureValues], plus_by_default: Collection[str]
) -> None:
    """Give all these phones each binary feature that one has: beside `aː`, `a` is `-long`."""
    names = {name for values in phones for name in values if name not in FEATURES}
    for name in sorted(names):
        default = f"+{name}" if name in plus_by_default else f"-{name}"
        for values in phones:
            values.setdefault(name, default)


def _inventory_lines(features: Mapping[str, FeatureValues], pauses: list[str]) -> Iterator[str]:
    """Declare the features, the phones in the order of the IPA's chart, and the pauses."""
    in_use = (name for values in features.values() for name in values)
    names = list(dict.fromkeys([*FEATURES, *in_use]))
    yield "# A first sketch. Edit it freely, and run `sylk check` or `sylk watch` as you go.\n"
    yield "# A feature without a list of values is + or -."
    for name in names:
        if name not in FEATURES:
            yield f"feature {name}"
            continue
        present = {values.get(name) for values in features.values()}
        if used := [value for value in FEATURES[name] if value in present]:
            yield f"feature {name} {{ {' '.join(used)} }}"

    # A phone that is not IPA has at most the manner `vowel`.
    described = [phone for phone, values in features.items() if len(values) > 1]
    described.sort(key=lambda phone: _chart_position(features[phone], names))
    for _, phones in groupby(described, lambda phone: features[phone]["manner"] == "vowel"):
        yield ""
        yield from featured_lines({phone: _in_order(features[phone], names) for phone in phones})
    if undescribed := sorted(features.keys() - described):
        yield "\n# These are not IPA. Give each its features, as in `phone p [stop -voice]`."
        yield from featured_lines({phone: features[phone].values() for phone in undescribed})

    yield ""
    if pauses:
        yield from phone_lines(pauses)
    elif "sil" not in features:
        yield from phone_lines(["sil"])


def _in_order(values: FeatureValues, names: list[str]) -> list[str]:
    return [values[name] for name in names if name in values]


def _chart_position(values: FeatureValues, names: list[str]) -> list[int]:
    """Return a sort key: each feature's place in the chart, with minus before plus."""
    position = []
    for name in names:
        if name in FEATURES and name in values:
            position.append(FEATURES[name].index(values[name]))
        else:
            position.append(1 if values.get(name) == f"+{name}" else 0)
    return position


def _prosody_lines(labels: Collection[MarkedLabel]) -> Iterator[str]:
    """Declare a prosody for each kind of mark in the labels, and an alphabet that spells them."""
    stresses = sorted({label.stress for label in labels if label.stress})
    tones = sorted({label.tone for label in labels if label.tone})
    spellings: dict[str, dict[str, str]] = {}
    if stresses:
        spellings["stress"] = {_STRESSES[mark]: f"{mark}..." for mark in stresses}
    if tones:
        prosody = "accent" if all(mark.isdigit() for mark in tones) else "tone"
        spellings[prosody] = {plain_name(f"t{mark}"): f"...{mark}" for mark in tones}
    if not spellings:
        return
    for forms in spellings.values():
        forms["unmarked"] = "..."

    yield "\n# The data marks these on its phones. Give the values better names."
    for prosody, forms in spellings.items():
        yield f"prosody {prosody} on peak {{ {' '.join(forms)} }}"
    yield "alphabet marked from phones {"
    for prosody, forms in spellings.items():
        for value, form in forms.items():
            yield f"{prosody}.{value} = {written(form)}"
    yield "}"
