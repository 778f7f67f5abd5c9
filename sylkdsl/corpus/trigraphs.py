"""Praat's backslash trigraphs, such as `\\sh` for ʃ, which Praat shows as phonetic symbols."""

import re

# The two characters after the backslash, and then the symbol. ◌ carries a combining mark.
_TABLE = """
|f| ssß a`à a'á a^â a~ã a"ä aoå aeæ c,ç e`è e'é e^ê e"ë i`ì i'í i^î i"ï dhð n~ñ o`ò o'ó o^ô o~õ
o"ö o/ø u`ù u'ú u^û u"ü y'ý thþ y"ÿ a;ą c'ć c<č d<ď d-đ e;ę e<ě h-ħ l/ł n'ń n<ň ngŋ o:ő oeœ r<ř
s'ś s<š t<ť uoů u:ű z'ź z!ż z<ž fdƒ |1ǀ |2ǁ |-ǂ g<ǧ atɐ asɑ abɒ ayɒ b^ɓ ctɔ ccɕ d.ɖ d^ɗ e-ɘ swə
srɚ efɛ erɜ kbɞ j-ɟ g^ɠ gsɡ gcɢ gfɣ rhɤ htɥ h^ɦ hjɧ i-ɨ icɪ l~ɫ l-ɬ l.ɭ lzɮ mtɯ mlɰ mjɱ njɲ n.ɳ
ncɴ o-ɵ Oeɶ ffɸ rtɹ rlɺ r.ɻ f.ɽ fhɾ idɿ rcʀ riʁ s.ʂ shʃ j^ʄ irʅ t.ʈ u-ʉ hsʊ vsʋ vtʌ wtʍ ytʎ ycʏ
z.ʐ zcʑ zhʒ ?gʔ 9eʕ O.ʘ bcʙ G^ʛ hcʜ jcʝ lcʟ ?-ʡ 9-ʢ tsʦ tSʧ ^hʰ ^Hʱ ^jʲ ^wʷ ^yʸ apʼ ^?ˀ ^9ˁ '1ˈ
'2ˌ :fː .fˑ hr˞ ^gˠ ^lˡ ^sˢ ^xˣ `^◌̀ '^◌́ ^^◌̂ ~^◌̃ -^◌̄ N^◌̆ :^◌̈ 0^◌̊ v^◌̌ T(◌̘ T)◌̙ cn◌̚ cv◌̜
T^◌̝ Tv◌̞ +v◌̟ -v◌̠ :v◌̤ 0v◌̥ |v◌̩ Nv◌̪ nv◌̯ ~v◌̰ ~<◌̴ 3v◌̹ Uv◌̺ Dv◌̻ li◌͡ beβ bfβ teθ tfθ cfχ
ciχ ^mᵐ ^Nᵑ ^Mᵚ ^fᶠ ^Yᶣ ^Gᶭ _u‿ ^nⁿ ^|↑ _|↓ O|∅
"""
SYMBOLS = frozendict({f"\\{entry[:2]}": entry[-1] for entry in _TABLE.split()})
"""The character for each trigraph, which is written with its backslash."""
_TRIGRAPH = re.compile("|".join(map(re.escape, SYMBOLS)))


def to_unicode(label: str) -> str:
    r"""The label as Praat shows it. A backslash that starts no trigraph stays.

    >>> to_unicode(r"t\li\sh\^h")
    't͡ʃʰ'
    """
    return _TRIGRAPH.sub(lambda match: SYMBOLS[match[0]], label)
