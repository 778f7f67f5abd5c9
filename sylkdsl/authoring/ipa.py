"""The features of IPA symbols, for starting a spec."""

import unicodedata

FEATURES = {
    "manner": "stop affricate fricative nasal trill tap lateral approximant implosive click vowel",
    "place": "bilabial labiodental dental alveolar postalveolar retroflex alveolopalatal palatal "
    "labiopalatal labiovelar velar uvular pharyngeal glottal",
    "height": "close near_close close_mid mid open_mid near_open open",
    "backness": "front central back",
    "offglide": "to_front to_central to_back",
}
"""Those of many values, each in the order of the IPA's chart. Any other is + or -."""

# In a pair the voiceless or unrounded comes first, and `.` is a gap.
_CONSONANTS = {
    "stop": "bilabial pb, alveolar td, retroflex ʈɖ, palatal cɟ, velar kɡ, uvular qɢ, glottal ʔ.",
    "fricative": "bilabial ɸβ, labiodental fv, dental θð, alveolar sz, postalveolar ʃʒ, "
    "retroflex ʂʐ, alveolopalatal ɕʑ, palatal çʝ, labiovelar ʍ., velar xɣ, uvular χʁ, "
    "pharyngeal ħʕ, glottal hɦ",
    "nasal": "bilabial .m, labiodental .ɱ, alveolar .n, retroflex .ɳ, palatal .ɲ, velar .ŋ, "
    "uvular .ɴ",
    "trill": "bilabial .ʙ, alveolar .r, uvular .ʀ",
    "tap": "labiodental .ⱱ, alveolar .ɾ, retroflex .ɽ",
    "lateral": "alveolar ɬl, retroflex .ɭ, palatal .ʎ, velar .ʟ",
    "approximant": "labiodental .ʋ, alveolar .ɹ, retroflex .ɻ, palatal .j, labiopalatal .ɥ, "
    "labiovelar .w, velar .ɰ",
    "implosive": "bilabial .ɓ, alveolar .ɗ, palatal .ʄ, velar .ɠ, uvular .ʛ",
    "click": "bilabial ʘ., dental ǀ., alveolar ǁ., postalveolar ǃ., palatal ǂ.",
}
_VOWELS = {
    "close": "front iy, central ɨʉ, back ɯu",
    "near_close": "front ɪʏ, back .ʊ",
    "close_mid": "front eø, central ɘɵ, back ɤo",
    "mid": "central ə.",
    "open_mid": "front ɛœ, central ɜɞ, back ʌɔ",
    "near_open": "front æ., central ɐ.",
    "open": "front aɶ, back ɑɒ",
}
_MARKS = {
    "ː": "+long", "ˑ": "+half_long", "ʰ": "+aspirated", "ʱ": "+breathy", "̤": "+breathy",
    "̰": "+creaky", "ʼ": "+ejective", "ʲ": "+palatalised", "ʷ": "+labialised", "ˠ": "+velarised",
    "ˤ": "+pharyngealised", "̃": "+nasalised", "ⁿ": "+prenasalised", "ᵐ": "+prenasalised",
    "ᵑ": "+prenasalised", "˞": "+rhotic", "̩": "+syllabic", "̯": "-syllabic", "̚": "+unreleased",
    "̆": "+short", "̝": "+raised", "̞": "+lowered", "̟": "+advanced", "̠": "+retracted",
    "̈": "+centralised", "̺": "+apical", "̻": "+laminal", "̥": "-voice", "̊": "-voice",
    "̬": "+voice",
}  # fmt: skip
_SPELLED_OUT = str.maketrans(
    {"g": "ɡ", ":": "ː", "ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "ʨ": "tɕ", "ʥ": "dʑ"}
    | {"ɫ": "lˠ", "ɚ": "ə˞", "ɝ": "ɜ˞", "\u0361": "", "\u035c": ""}
)
_DENTAL = "\u032a"


def _letters() -> dict[str, dict[str, str]]:
    letters = {}
    for chart, row_feature, column_feature, last in (
        (_CONSONANTS, "manner", "place", "voice"),
        (_VOWELS, "height", "backness", "round"),
    ):
        for row, cells in chart.items():
            for column, pair in map(str.split, cells.split(", ")):
                for letter, sign in zip(pair, "-+", strict=True):
                    values = {row_feature: row, column_feature: column, last: sign + last}
                    letters[letter] = (
                        {"manner": "vowel"} | values | {"voice": values.get("voice", "+voice")}
                    )
    del letters["."]
    return letters


_LETTERS = _letters()


def features_of(symbol: str) -> dict[str, str] | None:
    """None unless it is a letter, an affricate or a diphthong, with known diacritics."""
    text = unicodedata.normalize("NFD", symbol).replace("c\u0327", "ç").translate(_SPELLED_OUT)
    letters = [_LETTERS[c] for c in text if c in _LETTERS]
    marks = [c for c in text if c not in _LETTERS]
    if not 1 <= len(letters) <= 2 or set(marks) - {*_MARKS, _DENTAL}:
        return None
    first, last = letters[0], letters[-1]
    values = dict(first)
    if len(letters) == 2 and first is last:
        marks.append("ː")
    elif len(letters) == 2 and (first["manner"], last["manner"]) == ("stop", "fricative"):
        values = last | {"manner": "affricate"}
    elif len(letters) == 2 and first["manner"] == "vowel" and (end := _glide_end(last)):
        values["offglide"], marks = (
            f"to_{end}",
            [mark for mark in marks if _MARKS.get(mark) != "-syllabic"],
        )
    elif len(letters) == 2:
        return None
    values |= {"place": "dental"} if _DENTAL in marks else {}
    return values | {_MARKS[mark][1:]: _MARKS[mark] for mark in marks if mark != _DENTAL}


def _glide_end(values: dict[str, str]) -> str | None:
    glides = {"palatal": "front", "labiovelar": "back"} if values["manner"] == "approximant" else {}
    return values.get("backness") or glides.get(values["place"])
