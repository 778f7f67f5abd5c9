import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sylkdsl
from sylkdsl import SylkError
from sylkdsl.evidence import network_json
from sylkdsl.evidence.json_lines import result_line
from sylkdsl.support.files import decode
from sylkdsl.support.resources import bundled_specs
from tests.conftest import ROOT
from tests.faults.damage import in_json
from tests.helpers.worlds import randoms

STORED = ROOT / "tests/releases/small/network-v1.json"
WAYS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "no final line break": lambda text: text.rstrip().encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "partly decomposed": lambda text: text.replace(
        "ã", unicodedata.normalize("NFD", "ã"), 1
    ).encode(),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_spec_and_a_lexicon_mean_the_same_however_they_are_saved(way, tmp_path):
    text = (
        bundled_specs()["toy"].read_text("utf-8") + "phone ã [vowel low -long]\nassert /ã/ <= V\n"
    )
    (tmp_path / "saved.sylk").write_bytes(WAYS[way](text))
    spec = sylkdsl.load(tmp_path / "saved.sylk")
    assert spec == sylkdsl.check_text(text).require()
    (tmp_path / "words").write_bytes(WAYS[way]("one s ã ŋ ɪ ŋ\ntwo iː p l ã t\n"))
    out = []
    sylkdsl.syllabify(spec, tmp_path / "words", out.append)
    assert (
        unicodedata.normalize("NFC", " ".join(out[0].split())) == "one s ã ŋ . ɪ ŋ two iː . p l ã t"
    )


@settings(max_examples=300)
@given(
    st.text("aeb 1\nãéøæðθŋʃɪəɑːˈʰʲ\u0361\u0303ды中ç£", min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_phonetic_text_is_never_taken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding), "file") == text


def test_an_older_encoding_is_refused_and_not_guessed():
    with pytest.raises(SylkError, match="file:2: this is not Unicode text"):
        decode("one\nłódź\n".encode("cp1250"), "file")


def test_the_first_format_version_still_opens():
    result = sylkdsl.Reasoner(sylkdsl.load_network(STORED)).reason({"at_m": {"m1": 0.9, "m2": 0.1}})
    assert result.masses("n").tolist() == pytest.approx([0.95, 0.05])


def test_a_newer_format_is_refused():
    with pytest.raises(SylkError, match="needs a newer sylk"):
        network_json.loads(STORED.read_text().replace('"version": 1', '"version": 2'), "stored")


@settings(max_examples=400)
@given(randoms, st.sampled_from(["constrained", "dempster"]))
def test_a_damaged_network_is_refused_or_still_conserves_mass(random, rule):
    try:
        network = network_json.loads(in_json(STORED.read_text(), random).decode(), "stored")
    except SylkError:
        return
    evidence = {
        t.name: {k.name: 1 / len(t.classes) for k in t.classes} for t in network.tests.values()
    }
    result = sylkdsl.Reasoner(network, rule).reason(evidence)
    shown = json.loads(result_line(result, confidence=0.9, traced=True))
    assert all(
        sum(cell["mass"] for cell in cells) == pytest.approx(1)
        for cells in shown["lattice"].values()
    )
