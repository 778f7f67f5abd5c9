import pytest

import sylkdsl
from sylkdsl import SylkError, TierChoice
from sylkdsl.corpus import textgrid
from sylkdsl.corpus.textgrid import Interval, TextGrid, Tier


def marked(spec, folder, text, **options):
    (folder / "words.dict").write_text(text, "utf-8")
    out = []
    found = sylkdsl.syllabify(spec, folder / "words.dict", out.append, **options)
    return out[0], found


def write_grid(path, **tiers):
    """Each label lasts one second; a word's label is repeated for each of its phones."""
    made = []
    for name, labels in tiers.items():
        items = []
        for at, label in enumerate(labels.split(",")):
            joins = "word" in name.lower() and items and items[-1].text == label
            items.append(Interval(items.pop().start if joins else at, at + 1, label))
        made.append(Tier(name.replace("_", " - "), 0, items[-1].end, items))
    path.write_text(textgrid.dumps(TextGrid(0, made[0].end, made)), "utf-8")
    return path


def tiers_of(spec, path, **options):
    out = []
    sylkdsl.syllabify(spec, path, out.append, **options)
    return {t.name: [tuple(i) for i in t.items if i.text] for t in textgrid.parse(out[0], "").tiers}


def test_a_lexicon_keeps_everything_but_gains_marks(english, tmp_path):
    expected = (
        ";;; header\n\n"
        "data(2)  D AE1 . T AH0 # a variant\n"
        "data\t1\t0.25\t1.0\t1e-3\tD EY1 . T AH0\n"
        "new york\tN UW1 . Y AO1 R K\n"
        "#hash [hash] HH AE1 SH\n"
        "<unk> spn\n"
        "hmm HH M # does not parse: no peak HH M\n"
        "x AE1 L B L B AH0 # does not parse: medial cluster L B L B\n"
    )
    plain = "".join(
        line.split(" # does")[0] + "\n" for line in expected.replace(" . ", " ").splitlines()
    )
    text, found = marked(english, tmp_path, plain)
    assert (text, found.total, found.parsed) == (expected, 6, 4)
    assert marked(english, tmp_path, text)[0] == expected


def test_phones_that_look_like_columns_or_comments_are_phones(tmp_path):
    spec = sylkdsl.check_text('phone 2 "#" a A\nconstituent x = any').require()
    assert marked(spec, tmp_path, "w 0.5 2 # a A\n")[0] == "w 0.5 2 . # . a . A\n"


def test_unknown_labels_are_summed_up_before_anything_is_written(english, tmp_path):
    write_grid(tmp_path / "a.TextGrid", phones="K,AE1,T")
    write_grid(tmp_path / "b.TextGrid", phones="K,AE1,XX,T,XX,Ng")
    with pytest.raises(SylkError, match=r"'XX', 2 times, first in \S+b.TextGrid at 2 s\n.*`NG`"):
        sylkdsl.syllabify(english, tmp_path, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert [f[1:] for f in sylkdsl.coverage(english, tmp_path).failures] == [
        ("unknown label", "XX")
    ]


def test_a_look_alike_label_shows_both_code_points(tmp_path):
    with pytest.raises(SylkError, match=r"U\+003A.*U\+02D0"):
        marked(sylkdsl.load("toy"), tmp_path, "pea p i:\n")


def test_an_ambiguous_alphabet_is_refused_with_the_candidates(tmp_path):
    spec = sylkdsl.check_text(
        "phone a b\nconstituent x = any\nalphabet swapped {\na = b\nb = a\n}"
    ).require()
    with pytest.raises(SylkError, match="`phones` and `swapped` both fit"):
        marked(spec, tmp_path, "w a b\n")
    with pytest.raises(SylkError, match="no alphabet of the spec fits"):
        marked(spec, tmp_path, "w q r\n")
    assert marked(spec, tmp_path, "w a b\n", alphabet="swapped")[0] == "w a . b\n"


def test_syllables_stay_inside_words_and_pauses_stay_outside(english, tmp_path):
    path = write_grid(
        tmp_path / "a.TextGrid", words=",an,an,aim,aim,,hm,hm", Phones="sil, AH0 ,N,EY1,M,,HH,M"
    )
    tiers = tiers_of(english, path)
    assert list(tiers) == ["words", "Phones", "syllables", "onset", "peak", "coda", "stress"]
    assert tiers["syllables"] == [(1, 3, "AH0 N"), (3, 5, "EY1 M"), (6, 8, "? HH M")]
    assert (tiers["onset"], tiers["coda"]) == ([], [(2, 3, "N"), (4, 5, "M")])
    assert tiers["stress"] == [(1, 3, "unstressed"), (3, 5, "primary")]


def test_without_words_it_parses_from_pause_to_pause(english, tmp_path):
    path = write_grid(tmp_path / "a.TextGrid", anything="h#,bcl,b,ah,n,el,pau,ay")
    tiers = tiers_of(english, path)
    assert tiers["syllables"] == [(1, 4, "bcl b ah"), (4, 6, "n el"), (7, 8, "ay")]
    assert tiers["coda"] == [(5.5, 6, "l")]


def test_a_label_that_is_passed_over_leaves_no_hole(english, tmp_path):
    path = write_grid(tmp_path / "a.TextGrid", phones="b,ah,q,en")
    assert tiers_of(english, path)["syllables"] == [(0, 2, "b ah"), (2, 4, "q en")]


def test_several_phone_tiers_need_a_choice(english, tmp_path):
    path = write_grid(
        tmp_path / "a.TextGrid",
        A_words="a,b,b",
        A_phones="AH0,N,OW1",
        B_words="a,a,b",
        B_phones="AH0,N,OW1",
    )
    with pytest.raises(SylkError, match="2 `A - phones` and 4 `B - phones`"):
        tiers_of(english, path)
    for choice, first in (("A - phones", "AH0"), ("4", "AH0 N")):
        assert tiers_of(english, path, tiers=TierChoice(choice))["syllables"][0][2] == first


def test_no_textgrid_is_replaced_and_no_tier_lost_unless_asked(english, tmp_path):
    path = write_grid(tmp_path / "a.TextGrid", phones="AY1", syllables="mine")
    before = path.read_bytes()
    with pytest.raises(SylkError, match="overwrite=True"):
        sylkdsl.syllabify(english, tmp_path, tmp_path)
    assert path.read_bytes() == before
    sylkdsl.syllabify(english, tmp_path, tmp_path, overwrite=True)
    tiers = textgrid.parse(path.read_text(), "").tiers
    assert [(t.name, t.items[0].text) for t in tiers[1:3]] == [
        ("syllables", "mine"),
        ("syllables_2", "AY1"),
    ]


def test_praat_opens_the_whole_english_corpus(english, data, peer_job, tmp_path):
    corpus = data / "english"
    found = sylkdsl.syllabify(english, corpus, tmp_path)
    assert found.parsed == found.total > 20_000
    written = [tmp_path / source.relative_to(corpus) for source in corpus.rglob("*.TextGrid")]
    for vowels, syllables in peer_job("praat_counts", "[012]", [2, 3], written):
        assert vowels == syllables > 0
