import pytest

import sylkdsl
from sylkdsl import WordParser

TIMIT = (
    "b d g p t k dx q jh ch s sh z zh f th v dh m n ng em en eng nx l r w y hh hv el iy ih eh ey "
    "ae aa aw ay ah ao oy ow uh uw ux er ax ix axr ax-h pau epi h# bcl dcl gcl pcl tcl kcl"
)


def test_it_checks_without_a_warning():
    assert sylkdsl.check("english").diagnostics == ()


def test_its_inventories_are_small_and_exclude_the_impossible(english):
    onset, peak, coda, _ = english.network.planes.values()
    assert onset.size <= 150
    assert peak.size == 15
    assert coda.size <= 400
    assert sylkdsl.show("english", "onset & (/ŋ/ | /l b/ | /r t/ | /s t r/)") == ["s t ɹ"]


def test_it_parses_cmudict(english, data):
    found = sylkdsl.coverage(english, data / "cmudict/cmudict.dict")
    assert (found.total, found.alphabet) == (135_166, "arpabet")
    assert found.parsed >= 0.995 * found.total


def test_it_reads_all_of_timits_labels(english):
    labels = TIMIT.split()
    assert len(set(labels)) == 61
    assert english.alphabet("timit").read(labels).unknown == []


@pytest.mark.parametrize(
    ("alphabet", "marked"),
    [
        ("arpabet", "S IH1 NG . IH0 NG"),
        ("arpabet", "HH AE1 . P IY0"),
        ("arpabet", "AH0 B . S T R AE1 K T"),
        ("arpabet", "K R IY0 . EY1 T"),
        ("arpabet", "AY1 . sp . S AO1"),
        ("ipa", "ə . ˈb aʊ t"),
        ("ipa", "ɪ k . ˈ s t r iː m"),
        ("timit", "bcl b ah . tcl t en"),
        ("timit", "q ae kcl k . sh ix n"),
    ],
)
def test_maximal_onset(english, alphabet, marked):
    parser = WordParser(english, english.alphabet(alphabet))
    assert parser.marked(parser.parse(marked.replace(" . ", " ").split())) == marked


def test_a_label_that_straddles_a_boundary_is_respelled(english):
    parser = WordParser(english, english.alphabet("timit"))
    assert parser.marked(parser.parse(["f", "ay", "n", "el", "iy"])) == "f ay . n ah . l iy"


def test_stress_is_read_from_its_marks(english):
    for alphabet, word in (("arpabet", "AH0 B AW1 T"), ("ipa", "ə ˈb aʊ t")):
        parser = WordParser(english, english.alphabet(alphabet))
        parse = parser.parse(word.split())
        stresses = [parser.parts(parse, *span)["stress"] for span in ((0, 1), (1, 4))]
        assert stresses == [("unstressed",), ("primary",)]
