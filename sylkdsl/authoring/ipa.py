"""The features of IPA symbols, for starting a spec.

The tables follow the chart of the International Phonetic Association.

>>> features_of("tʰ")
{'manner': 'stop', 'place': 'alveolar', 'voice': '-voice', 'aspirated': '+aspirated'}
"""

import unicodedata

type FeatureValues = dict[str, str]
"""A phone's value for each feature that it has, as a spec writes it: `stop`, or `-voice`."""

# fmt: off
FEATURES: frozendict[str, tuple[str, ...]] = frozendict(
    manner=(
        "stop", "affricate", "fricative", "nasal", "trill", "tap", "lateral", "approximant",
        "implosive", "click", "vowel",
    ),
    place=(
        "bilabial", "labiodental", "dental", "alveolar", "postalveolar", "retroflex",
        "alveolopalatal", "palatal", "labiopalatal", "labiovelar", "velar", "uvular", "pharyngeal",
        "glottal",
    ),
    height=("close", "near_close", "close_mid", "mid", "open_mid", "near_open", "open"),
    backness=("front", "central", "back"),
    offglide=("to_front", "to_central", "to_back"),
)
"""The features of many values, each in the order of the chart. Any other feature is + or -."""

# In each pair the voiceless or unrounded letter comes first.
_GAP = "."
_CONSONANTS = frozendict(
    stop=frozendict(
        bilabial="pb", alveolar="td", retroflex="ʈɖ", palatal="cɟ", velar="kɡ", uvular="qɢ",
        glottal="ʔ.",
    ),
    fricative=frozendict(
        bilabial="ɸβ", labiodental="fv", dental="θð", alveolar="sz", postalveolar="ʃʒ",
        retroflex="ʂʐ", alveolopalatal="ɕʑ", palatal="çʝ", labiovelar="ʍ.", velar="xɣ",
        uvular="χʁ", pharyngeal="ħʕ", glottal="hɦ",
    ),
    nasal=frozendict(
        bilabial=".m", labiodental=".ɱ", alveolar=".n", retroflex=".ɳ", palatal=".ɲ", velar=".ŋ",
        uvular=".ɴ",
    ),
    trill=frozendict(bilabial=".ʙ", alveolar=".r", uvular=".ʀ"),
    tap=frozendict(labiodental=".ⱱ", alveolar=".ɾ", retroflex=".ɽ"),
    lateral=frozendict(alveolar="ɬl", retroflex=".ɭ", palatal=".ʎ", velar=".ʟ"),
    approximant=frozendict(
        labiodental=".ʋ", alveolar=".ɹ", retroflex=".ɻ", palatal=".j", labiopalatal=".ɥ",
        labiovelar=".w", velar=".ɰ",
    ),
    implosive=frozendict(bilabial=".ɓ", alveolar=".ɗ", palatal=".ʄ", velar=".ɠ", uvular=".ʛ"),
    click=frozendict(bilabial="ʘ.", dental="ǀ.", alveolar="ǁ.", postalveolar="ǃ.", palatal="ǂ."),
)
_VOWELS = frozendict(
    close=frozendict(front="iy", central="ɨʉ", back="ɯu"),
    near_close=frozendict(front="ɪʏ", back=".ʊ"),
    close_mid=frozendict(front="eø", central="ɘɵ", back="ɤo"),
    mid=frozendict(central="ə."),
    open_mid=frozendict(front="ɛœ", central="ɜɞ", back="ʌɔ"),
    near_open=frozendict(front="æ.", central="ɐ."),
    open=frozendict(front="aɶ", back="ɑɒ"),
)
# fmt: on

_LONG = "ː"
_NON_SYLLABIC = "\N{COMBINING INVERTED BREVE BELOW}"
_DENTAL = "\N{COMBINING BRIDGE BELOW}"
_DIACRITICS = frozendict(
    {
        _LONG: ("long", "+"),
        "ˑ": ("half_long", "+"),
        "ʰ": ("aspirated", "+"),
        "ʱ": ("breathy", "+"),
        "\N{COMBINING DIAERESIS BELOW}": ("breathy", "+"),
        "\N{COMBINING TILDE BELOW}": ("creaky", "+"),
        "ʼ": ("ejective", "+"),
        "ʲ": ("palatalised", "+"),
        "ʷ": ("labialised", "+"),
        "ˠ": ("velarised", "+"),
        "ˤ": ("pharyngealised", "+"),
        "\N{COMBINING TILDE}": ("nasalised", "+"),
        "ⁿ": ("prenasalised", "+"),
        "ᵐ": ("prenasalised", "+"),
        "ᵑ": ("prenasalised", "+"),
        "˞": ("rhotic", "+"),
        "\N{COMBINING VERTICAL LINE BELOW}": ("syllabic", "+"),
        _NON_SYLLABIC: ("syllabic", "-"),
        "\N{COMBINING LEFT ANGLE ABOVE}": ("unreleased", "+"),
        "\N{COMBINING BREVE}": ("short", "+"),
        "\N{COMBINING UP TACK BELOW}": ("raised", "+"),
        "\N{COMBINING DOWN TACK BELOW}": ("lowered", "+"),
        "\N{COMBINING PLUS SIGN BELOW}": ("advanced", "+"),
        "\N{COMBINING MINUS SIGN BELOW}": ("retracted", "+"),
        "\N{COMBINING DIAERESIS}": ("centralised", "+"),
        "\N{COMBINING INVERTED BRIDGE BELOW}": ("apical", "+"),
        "\N{COMBINING SQUARE BELOW}": ("laminal", "+"),
        "\N{COMBINING RING BELOW}": ("voice", "-"),
        "\N{COMBINING RING ABOVE}": ("voice", "-"),
        "\N{COMBINING CARON BELOW}": ("voice", "+"),
    }
)
"""The binary feature that each diacritic sets, and its sign."""
_SPELLED_OUT = str.maketrans(
    {"g": "ɡ", ":": "ː", "ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "ʨ": "tɕ", "ʥ": "dʑ"}
    | {"ɫ": "lˠ", "ɚ": "ə˞", "ɝ": "ɜ˞", "\u0361": "", "\u035c": ""}
)
"""Look-alikes and ligatures as letters and diacritics of the tables. Tie bars are dropped."""
_GLIDE_BACKNESS = frozendict(palatal="front", labiovelar="back")
"""Where a diphthong ends that is written with `j` or `w`, by that approximant's place."""


def _letters() -> frozendict[str, FeatureValues]:
    letters = {}
    for manner, row in _CONSONANTS.items():
        for place, pair in row.items():
            letters[pair[0]] = {"manner": manner, "place": place, "voice": "-voice"}
            letters[pair[1]] = {"manner": manner, "place": place, "voice": "+voice"}
    for height, row in _VOWELS.items():
        for backness, pair in row.items():
            vowel = {"manner": "vowel", "height": height, "backness": backness}
            letters[pair[0]] = vowel | {"round": "-round", "voice": "+voice"}
            letters[pair[1]] = vowel | {"round": "+round", "voice": "+voice"}
    del letters[_GAP]
    return frozendict(letters)


_LETTERS = _letters()


def features_of(symbol: str) -> FeatureValues | None:
    """Return a new dict of a symbol's features, or None if the symbol is not understood.

    A symbol is one letter, a doubled letter (which is long), an affricate or a diphthong, with any
    of the known diacritics.
    """
    decomposed = unicodedata.normalize("NFD", symbol)
    text = decomposed.replace("c\N{COMBINING CEDILLA}", "ç").translate(_SPELLED_OUT)
    letters = [character for character in text if character in _LETTERS]
    marks = [character for character in text if character not in _LETTERS]
    if len(letters) not in (1, 2):
        return None
    if any(mark not in _DIACRITICS and mark != _DENTAL for mark in marks):
        return None

    first = _LETTERS[letters[0]]
    last = _LETTERS[letters[-1]]
    if len(letters) == 1:
        values = dict(first)
    elif letters[0] == letters[1]:
        values = dict(first)
        marks.append(_LONG)
    elif first["manner"] == "stop" and last["manner"] == "fricative":
        values = last | {"manner": "affricate"}
    elif first["manner"] == "vowel" and (backness := _offglide_backness(last)):
        values = first | {"offglide": f"to_{backness}"}
        # In `aɪ̯` the mark belongs to the glide, and the diphthong as a whole is syllabic.
        marks = [mark for mark in marks if mark != _NON_SYLLABIC]
    else:
        return None

    if _DENTAL in marks:
        values["place"] = "dental"
    for mark in marks:
        if mark != _DENTAL:
            feature, sign = _DIACRITICS[mark]
            values[feature] = sign + feature
    return values


def _offglide_backness(glide: FeatureValues) -> str | None:
    if glide["manner"] == "vowel":
        return glide["backness"]
    if glide["manner"] == "approximant":
        return _GLIDE_BACKNESS.get(glide["place"])
    return None
