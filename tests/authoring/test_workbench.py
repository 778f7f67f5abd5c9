import json
import random
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sylkdsl
from sylkdsl.authoring.ipa import features_of
from sylkdsl.corpus.options import DataOptions
from sylkdsl.support.diagnostics import Source
from sylkdsl.syntax.formatter import formatted
from sylkdsl.syntax.parser import lexemes, parse
from tests.conftest import ROOT
from tests.helpers.worlds import worlds

SAMPLES = [path.read_text("utf-8") for path in sorted(ROOT.glob("specs/**/*.sylk"))]


def untidy(text, draw):
    """With spaces, comments and line breaks thrown in wherever the language allows."""
    for lexeme in reversed(lexemes(Source("", text))):
        if lexeme.kind in ("comment", "break") or draw.random() >= 0.3:
            continue
        before = text[: lexeme.start]
        fillers = ["  ", "\t"]
        if lexeme[:2] == ("mark", "|") and not before.rstrip(" ").endswith("\n"):
            fillers.append(" # or\n ")
        text = before + draw.choice(fillers) + text[lexeme.start :]
    return text


def comments(text):
    return [span.text.rstrip() for span in parse(Source("", text))[0].comments]


@given(worlds(), st.randoms(use_true_random=False))
def test_formatting_keeps_the_model_and_the_comments(world, draw):
    messy = untidy(repr(world), draw)
    tidy = formatted(Source("", messy))
    assert sylkdsl.check_text(tidy).spec == sylkdsl.check_text(repr(world)).spec
    assert comments(tidy) == comments(messy)
    assert formatted(Source("", tidy)) == tidy


@pytest.mark.parametrize("number", range(len(SAMPLES)))
def test_bundled_specs_are_tidy_and_come_back_from_any_spacing(number):
    spaced = re.sub(
        r"(?m)^[^#\"\n]*",
        lambda m: re.sub(" +", " " * random.Random(number).randint(1, 3), m[0]),
        SAMPLES[number],
    )
    assert formatted(Source("", spaced)) == SAMPLES[number]


def test_fmt_aligns_and_never_writes_what_it_cannot_read(sylk):
    Path("a.sylk").write_text(
        "phone t͡ʃ[ affricate -voice]#one\n\n\nphone p [stop +voice]\nphone aː [vowel "
        "+long]\nclass V={ p,t }|/ a b /?"
    )
    Path("b.sylk").write_text("class = ")
    assert "would change" in sylk("fmt", "--check", "a.sylk", status=1).stdout
    sylk("fmt", ".", status=1)
    assert Path("a.sylk").read_text().startswith("phone t͡ʃ[ ")
    sylk("fmt", "a.sylk")
    assert Path("a.sylk").read_text() == (
        "phone t͡ʃ [affricate -voice]    #one\n\n"
        "phone p  [stop  +voice]\nphone aː [vowel +long]\nclass V = {p, t} | /a b/?\n"
    )


def test_diff_compares_meanings(sylk):
    Path("a.sylk").write_text("import english\nclass lips = {p b}\nassert lips <= [labial]")
    Path("b.sylk").write_text("class lips = [labial stop]\nimport english")
    assert sylk("diff", "a.sylk", "b.sylk").stdout == "they mean the same\n"
    shutil.copy(ROOT / "sylkdsl/models/english.sylkmodel", "model")
    Path("c.sylk").write_text(
        "extend english\nreplace class rhotics = {ɹ l}\nreplace process coda_sound = duration(coda)"
    )
    changes = json.loads(sylk("diff", "model", "c.sylk", "--json", status=1).stdout)["changes"]
    assert {
        "kind": "class",
        "name": "rhotics",
        "state": "changed",
        "entered": ["/l/"],
        "left": ["/ɝ/"],
    } in changes
    stale = {change["name"] for change in changes if change["state"] == "stale"}
    assert "coda.member" in stale
    assert "onset.member" not in stale
    Path("d.sylk").write_text("import english\nforbid (peak: /ʊ/, coda: /ŋ/)")
    assert "combinations rhyme" in sylk("diff", "english", "d.sylk", status=1).stdout


@given(st.sets(st.sampled_from("ptkbdfvszmnliuɪɛ"), min_size=1))
def test_a_description_stands_for_exactly_its_phones(english, phones):
    pattern = sylkdsl.describe(english, phones).exact
    assert sylkdsl.check_text(f"import english\nassert {pattern} == {{{' '.join(phones)}}}").spec


@pytest.mark.parametrize(
    ("symbol", "values"),
    [
        ("t͡ʃʰ", "affricate postalveolar -voice +aspirated"),
        ("ãː", "vowel open front -round +voice +nasalised +long"),
        ("n̪̊", "nasal dental -voice"),
        ("ç", "fricative palatal -voice"),
        ("aɪ̯", "vowel open front -round +voice to_front"),
    ],
)
def test_features_of_ipa(symbol, values):
    assert set(features_of(symbol).values()) == set(values.split())


def test_new_proposes_a_spec_that_parses_its_lexicon(sylk):
    words = "ˈk a l a", "s t r ˈa k", "p a ŋ k k iː", "a t͡s @ i", "k r i", "k r a n"
    Path("w.txt").write_text("".join(f"w{n} {word}\n" for n, word in enumerate(words)), "utf-8")
    assert "not IPA, so give them features: `@`" in sylk("new", "w.txt", "-o", "a.sylk").stderr
    assert sylkdsl.coverage(sylkdsl.load("a.sylk"), "w.txt").failures == []
    assert sylkdsl.show("a.sylk", "onset & any any ...") == ["k r", "s t r"]
    sylk("fmt", "--check", "a.sylk")
    sylk("new", "--phones", "p, t, a, i", "-o", "b.sylk")
    assert sylkdsl.check("b.sylk").diagnostics == ()


def test_new_from_a_corpus_in_arpabet(sylk, data):
    sylk("new", data / "english/dev", "-o", "a.sylk")
    assert sylkdsl.coverage(sylkdsl.load("a.sylk"), data / "english/dev").failures == []


@pytest.mark.parametrize(
    ("pronunciations", "planes"),
    [
        (["p a", "t a", "p i", "t i", "p a t"], ["coda", "onset", "peak"]),
        (["p a", "t a", "p i", "t i", "p a t a"], ["onset", "peak"]),
        (["a", "i", "a i", "i a", "a a"], ["peak"]),
    ],
)
def test_new_declares_only_the_planes_that_its_words_need(sylk, pronunciations, planes):
    entries = [f"word{number} {phones}\n" for number, phones in enumerate(pronunciations)]
    Path("w.txt").write_text("".join(entries))
    sylk("new", "w.txt", "-o", "a.sylk")
    network = sylkdsl.load("a.sylk").network
    assert sorted(network.planes) == planes
    assert all(plane.refinements for plane in network.planes.values())


def test_the_library_asks_for_vowels_by_its_argument():
    notes = []
    sylkdsl.new_spec(["P", "T", "AA"], options=DataOptions(note=notes.append))
    assert "Name them with `vowels=`" in notes[-1]
