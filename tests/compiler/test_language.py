"""What each construct of the language compiles to."""

import pytest
from pytest import approx

import sylkdsl
from sylkdsl import Reasoner, WordParser
from sylkdsl.support.resources import bundled_specs
from tests.conftest import ROOT

CV = """
feature manner { stop nasal vowel }
feature voice
phone p [stop -voice]
phone b [stop +voice]
phone m [nasal +voice]
phone a [vowel +voice]
constituent C = [-vowel]
constituent V = [vowel]
"""


def spec(text):
    return sylkdsl.check_text(text).require()


def classes(model, test):
    test = model.network.tests[test]
    plane = model.network.planes[test.site]
    return {arc.name: [" ".join(s) for s in plane.strings(arc.members)] for arc in test.classes}


@pytest.mark.parametrize("name", ["abcd", "lmn", "toy"])
def test_the_papers_specs_are_as_designed(name, data):
    designed = sylkdsl.load(data.parent / f"design/specs/{name}.sylk")
    assert sylkdsl.build(designed).files == sylkdsl.build(sylkdsl.load(name)).files


def test_two_paths_to_one_set_reach_one_node():
    model = spec(
        CV + "refine C.oral by voice\nrefine C by manner\n"
        "refine C by velum { oral = {p b}, open = else }\nclass A = C.stop.+voice"
    )
    assert model.classes["A"] == {("b",)}


def test_a_nearer_arc_wins_wherever_it_is_declared():
    lines = [
        "class A = C.odd",
        "refine C by manner",
        "refine C.stop by one { odd = /p/, even = else }",
        "refine C by two { odd = /m/, others = else }",
    ]
    for order in (lines, lines[::-1]):
        assert spec(CV + "\n".join(order)).classes["A"] == {("m",)}


def test_a_part_that_occurs_twice_has_its_own_network_and_tests():
    model = spec(
        CV + "unit s = first: C V last: C?\n"
        "refine C by kind { none = empty, stops = [stop], rest = else }\ntest t at C by kind"
    )
    assert classes(model, "t.first") == {"stops": ["b", "p"], "rest": ["m"]}
    assert classes(model, "t.last") == {"none": [""], "stops": ["b", "p"], "rest": ["m"]}


def test_a_ban_holds_in_each_occurrence_of_its_unit():
    model = spec(
        CV + "unit foot = strong: s weak: s\nunit s = on: C V off: C\n"
        "forbid (on: /p/, off: /p/)\nforbid (strong.on: /m/, weak.on: /m/)"
    )
    assert list(model.network.planes)[:3] == ["strong.on", "strong.V", "strong.off"]
    assert len(Reasoner(model.network).reason({}).best(100)) == 8 * 8 - 3 * 3


def test_an_optional_unit_is_all_there_or_all_absent():
    model = spec(CV + "unit word = V tail?\nunit tail = C end: V?")
    best = Reasoner(model.network).reason({}).best(20)
    assert sorted((h.parts["C"], h.parts["end"]) for h in best) == [
        ("", ""),
        *((c, end) for c in "bmp" for end in ("", "a")),
    ]
    assert [h.mass for h in best] == approx([1 / 7] * 7)


def test_an_outer_ban_may_name_an_inner_units_node():
    toy = bundled_specs()["toy"].read_text("utf-8")
    result = Reasoner(spec(toy + "forbid (onset: none, rhyme: heavy)").network).reason({})
    assert len(result.best(5000)) == 17 * 41 - 2 * 13


def test_refining_by_an_edge_a_length_or_a_member():
    model = spec(
        CV + "constituent x = /p m/ | /b/ | /m b/ | empty\n"
        "refine x by first voice, length, member\ntests under x\ntest last at x by last phone"
    )
    assert classes(model, "x.first_voice") == {
        "empty": [""],
        "+voice": ["b", "m b"],
        "-voice": ["p m"],
    }
    assert classes(model, "last") == {"b": ["b", "m b"], "empty": [""], "m": ["p m"]}
    assert classes(model, "x.length") == {"empty": [""], "1": ["b"], "2": ["m b", "p m"]}
    assert list(classes(model, "x.member")) == ["empty", "b", "m b", "p m"]


def test_a_test_may_span_nodes_borrow_a_refinement_or_have_its_own_classes():
    model = spec(
        CV + "constituent x = any\nrefine x by manner, voice\n"
        "test across at x.stop, x.nasal by voice\n"
        "test own at x.+voice by hum { yes = /m/, no = else } with cost: 3"
    )
    assert classes(model, "across") == {"+voice": ["b", "m"], "-voice": ["p"]}
    assert classes(model, "own") == {"yes": ["m"], "no": ["a", "b"]}
    assert model.network.tests["own"].cost == 3


def test_families_of_tests():
    model = spec(
        CV + "refine C by manner\nrefine C.stop by voice\ntests under C\ntests deep under C.stop"
    )
    assert list(model.network.tests) == ["C.manner", "C.stop.voice", "deep.C.stop.voice"]


def test_diacritics_stack_and_may_use_classes():
    model = spec(
        CV + "feature long\nclass stops = [stop]\nderive ː [+long] from stops\n"
        "derive ᵐ... [+voice] from [+long -voice]\nclass A = [+long +voice]"
    )
    assert model.classes["A"] == {("bː",), ("ᵐpː",)}
    assert len(model.classes["stops"]) == 5


def test_a_dialect_overrides_its_language():
    dialect = sylkdsl.load(ROOT / "examples/cot-caught.sylk")
    assert dialect.network.planes["peak"].size == 14
    assert ("h", "w") not in dialect.network.planes["onset"].members
    assert [s.phone for s in dialect.alphabet("arpabet").read(["K", "AO1", "T"]).sounds] == [
        "k",
        "ɑ",
        "t",
    ]


def test_a_dialect_may_remove_bans_and_refinements():
    model = spec(
        "extend lmn\nremove forbid (m: m1, n: n2)\nremove refine l by pairing\nremove test at_l"
    )
    assert len(Reasoner(model.network).reason({}).best()) == 4


def test_imports_are_relative_and_read_once(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/a.sylk").write_text("phone a")
    (tmp_path / "parts/b.sylk").write_text('import "a.sylk"\nphone b')
    (tmp_path / "all.sylk").write_text('import "parts/b.sylk"\nimport "parts/../parts/a.sylk"')
    assert list(sylkdsl.load(tmp_path / "all.sylk").inventory.phones) == ["a", "b"]
    (tmp_path / "parts/a.sylk").write_text('import "../all.sylk"')
    assert [d.code for d in sylkdsl.check(tmp_path / "all.sylk").diagnostics] == ["cycle"]


@pytest.mark.parametrize(
    ("sketch", "alphabet", "word", "marked", "first"),
    [
        ("mandarin", "numbered", "tʰ j a1 n ɕ j a4", "tʰ j a1 n . ɕ j a4", {"tone": ("level",)}),
        (
            "japanese",
            "romaji",
            "ky o' o sh I",
            "ky o' o . sh I",
            {"onset": ("kʲ",), "pitch": ("accented",)},
        ),
    ],
)
def test_other_syllable_shapes(sketch, alphabet, word, marked, first):
    model = sylkdsl.load(ROOT / f"examples/{sketch}-sketch.sylk")
    parser = WordParser(model, model.alphabet(alphabet))
    parse = parser.parse(word.split())
    assert parser.marked(parse) == marked
    assert first.items() <= parser.parts(parse, 0, parse.ends[0]).items()


def test_a_ban_on_a_prosody_applies_only_where_it_is_marked():
    model = spec(
        CV + "unit s = on: C? V off: C?\nprosody tone on V { high low }\n"
        "forbid (off: any, tone: low)\n"
        "alphabet a from phones {\n tone.high = ...H\n tone.low = ...L\n}"
    )
    parser = WordParser(model, model.alphabet("a"))
    faults = [parser.parse(word.split()).failure for word in ("aH p", "a p", "aL p")]
    assert faults == [None, None, ("forbidden syllable", "aL p")]
