"""Columns are columns, and what is not a phone keeps its bytes."""

import json
from pathlib import Path

import pytest

import sylkdsl
from tests.conftest import CASES

LEXICONS = CASES / "lexicons"


def marked(spec, path):
    pieces = []
    sylkdsl.syllabify(spec, path, pieces.append)
    return "".join(pieces)


def test_only_the_last_column_holds_phones():
    english = marked("english", LEXICONS / "headwords_en.tsv")
    assert english == "plan B\tP L AE1 N . B IY1\nice cream\tAY1 . S K R IY2 M\n"


def test_a_headword_may_end_in_a_phones_name(tmp_path):
    spec = sylkdsl.check_text(
        "phone b j k t a e o\nalias o = ˈo\nunit s = onset? peak\n"
        "constituent peak = {a e o}\nconstituent onset = {b j k t}"
    ).require()
    assert marked(spec, LEXICONS / "headwords_es.tsv") == "voy a\tb ˈo . j a\nque te\tk e . t e\n"


@pytest.mark.parametrize(
    "line",
    [
        "'m 1.0\tAH0 . M IY1",
        "army\t0.99\t0.1\t1.0\t1.0\tAA1 R . M IY0",
        "vitamin A\tnoun\tV AY1 . T AH0",
        "cafe\u0301\u00a0noir\tK AE0 . F EY1  # de\u0301ja\u0300 vu \t",
        '"ice cream"\t"AY1 . S K R IY2 M"',
        "sofa\tN\tS OW1 . F AH0\nit\tN\tIH1 T\nowe\tV\tOW1",
        "A\t[a]\tEY1 . IY0",
    ],
)
def test_all_but_the_dots_is_as_it_was(tmp_path, line):
    (tmp_path / "words").write_text(line.replace(" . ", " ") + "\n", "utf-8")
    assert marked("english", tmp_path / "words") == f"{line}\n"


def test_a_line_may_have_tabs_between_its_phones(tmp_path):
    (tmp_path / "words").write_text("sofa\tS\tOW1\tF\tAH0\nago\tAH0 G OW1\n")
    assert marked("english", tmp_path / "words") == "sofa\tS OW1 . F AH0\nago\tAH0 . G OW1\n"


def test_a_probability_is_no_part_of_the_word(tmp_path):
    (tmp_path / "words").write_text("'m 1.0\tM\nweb 2.0\tW B\n")
    failures = sylkdsl.coverage("english", tmp_path / "words").failures
    assert [(failure.word.text, failure.word.labels) for failure in failures] == [
        ("'m", ["M"]),
        ("web 2.0", ["W", "B"]),
    ]


def test_decomposed_headwords_stay_decomposed():
    source = LEXICONS / "decomposed.dict"
    assert marked("english", source).replace(" . ", " ").encode() == source.read_bytes()


def test_htks_escapes_are_read_and_kept(tmp_path):
    (tmp_path / "words").write_text("\\'em \\312\\214 m i\n")
    assert marked("english", tmp_path / "words") == "\\'em \\312\\214 . m i\n"


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ((LEXICONS / "phone_list.txt").read_text(), "p t k m n s a i u"),
        ("p t k\nm n\na i u a\n", "p t k m n a i u"),
        ("P T K\nAA IY T\n", "P T K AA IY"),
        ("<eps> 0\np 1\na 2\n#0 3\n", "p a"),
        ("cat k æ t\n", "k æ t"),
        ("AT AE T\nIT IH T\nTI T IH\n", "AE IH T"),
        ("妈 m a\n你 n i\n", "m a n i"),
    ],
)
def test_new_tells_a_list_of_phones_from_a_lexicon(sylk, text, phones):
    Path("source").write_text(text, "utf-8")
    sylk("new", "source", "-o", "my.sylk")
    assert sylkdsl.load("my.sylk").inventory.phones.keys() == set(phones.split())


def test_new_takes_phones_that_are_not_ipa(sylk):
    assert "--vowels" in sylk("new", "--phones", "P T AA", "-o", "my.sylk").stderr
    assert sylkdsl.load("my.sylk").inventory.phones.keys() == {"P", "T", "AA"}
    sylk("new", "--phones", "P T AA", "--vowels", "AA", "-o", "my.sylk")
    assert sylkdsl.show("my.sylk", "peak") == ["AA"]
    assert "`IY`" in sylk("new", "--phones", "P AA", "--vowels", "IY", "-o", "b", status=1).stderr


@pytest.mark.parametrize(
    "text", [(LEXICONS / "unspaced.txt").read_text("utf-8"), "hello həˈloʊ\nthinking ˈθɪŋkɪŋ\n"]
)
def test_new_says_that_phones_are_run_together(sylk, text):
    Path("words").write_text(text, "utf-8")
    assert "run together" in sylk("new", "words", "-o", "my.sylk", status=1).stderr


@pytest.mark.parametrize("empty", ["", "- []\n", "-\n"])
def test_imported_groups_show_which_phones_they_lack(sylk, empty):
    Path("groups.yaml").write_text((LEXICONS / "groups.yaml").read_text() + empty)
    sylk("import", "groups.yaml", "-o", "my.sylk")
    found = json.loads(sylk("coverage", "my.sylk", LEXICONS / "groups.dict", "--json").stdout)
    assert [(row["word"], row["cluster"]) for row in found["failures"]] == [("ka", "k")]
