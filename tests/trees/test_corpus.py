"""From a corpus to trees, and back to words."""

import json
import runpy
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import sylkdsl
from sylkdsl.trees.accumulate import context_maker
from sylkdsl.trees.statistics import add
from tests.conftest import ROOT
from tests.helpers.speech import SYNTHETIC

LEXICON = "bring B R IH1 NG\nme M IY1\na AH0\nclean K L IY1 N\nspoon S P UW1 N\nand AE1 N D\n"
LEXICON += "cup K AH1 P\nof AH1 V\nmilk M IH1 L K\n"
WORDS = "Bring me a clean spoon, and a cup of milk."


@pytest.fixture(scope="module")
def statistics():
    return sylkdsl.accumulate("english", SYNTHETIC, "syllabic")


def test_the_papers_tree_for_ih(sylk, capsys):
    runpy.run_path(ROOT / "examples/ngan_tree.py")
    assert capsys.readouterr().out == "[('L-nasal', True), ('R-liquid', False)]\n"
    rules = [row.split("  ")[0] for row in sylk("tree", "rules", "ih.trees").stdout.splitlines()]
    assert rules == ["ɪ / [nasal] _ [liquid]", "ɪ / [nasal] _ [-liquid]", "ɪ / [-nasal] _"]
    assert (
        "L-nasal? yes → R-liquid? no → leaf" in sylk("tree", "lookup", "ih.trees", "m-ɪ+t").stdout
    )
    assert "no phone `q`" in sylk("tree", "lookup", "ih.trees", "q-ɪ+t", status=1).stderr
    sylk("tree", "draw", "ih.trees", "ɪ")
    assert "R: liquid?" in "".join(ElementTree.parse("trees.svg").getroot().itertext())


def test_fields_come_from_the_parse():
    fields = """label all = "{L}-{C}/{part}/{before}/{at}/{size}/{word}/{total}" {
      part = part
      before = peak(-1)
      at = position(phone, in: syllable, from: end)
      size = count(syllable, in: word)
      word = position(word, in: phrase)
      total = count(phrase, in: utterance)
    }"""
    spec = sylkdsl.check_text(f"import english\n{fields}").require()
    maker = context_maker(spec, "arpabet", spec.label("all"))
    words = [maker.parser.parse(word.split()) for word in ("AH0", "S IH1 T IY0", "sil", "OW1")]
    assert [" ".join(each) for each in maker.contexts(words)] == [
        "sil AH0 peak x 1 1 1 2",
        "AH0 S onset AH 2 2 2 2",
        "S IH1 peak AH 1 2 2 2",
        "IH1 T onset IH 2 2 2 2",
        "T IY0 peak IH 1 2 2 2",
        "IY0 sil x IY x x x 2",
        "sil OW1 peak IY 1 1 1 2",
    ]


def test_separate_runs_add_up(statistics, tmp_path):
    parts = []
    for name, others in (("a", ["awb", "rms"]), ("b", ["kal16", "slt"])):
        shutil.copytree(SYNTHETIC, tmp_path / name, ignore=shutil.ignore_patterns(*others))
        sylkdsl.save_statistics(
            sylkdsl.accumulate("english", tmp_path / name, "syllabic"), tmp_path / f"{name}.stats"
        )
        parts.append(tmp_path / f"{name}.stats")
    total = sylkdsl.load_statistics(*parts).recoded(statistics.schema).pooled()
    assert np.array_equal(total.contexts, statistics.contexts)
    assert np.allclose(total.moments, statistics.moments)


def test_words_become_a_chain_that_aligns_their_recording(statistics, sylk):
    sylkdsl.save_statistics(statistics, "stats")
    Path("words.dict").write_text(LEXICON)
    sylk("tree", "build", "stats", "-o", "trees")
    found = sylk("tree", "lookup", "trees", "a cup", "--lexicon", "words.dict", "--json").stdout
    assert [link["context"] for link in json.loads(found)["chain"]][:3] == [
        "sil",
        "sil-AH0+K/P:peak/S:unstressed_primary/W:1_1",
        "AH0-K+AH1/P:onset/S:primary_x/W:1_3",
    ]
    align = (
        "tree",
        "align",
        "trees",
        SYNTHETIC / "slt/slt-20.ogg",
        "--lexicon",
        "words.dict",
        "--json",
    )
    right, wrong = (json.loads(sylk(*align, text).stdout) for text in (WORDS, "a cup of milk"))
    assert right["log_likelihood"] > wrong["log_likelihood"]
    rows = (SYNTHETIC / "labels.mlf").read_text().split('slt-20.lab"\n')[1].splitlines()
    starts = [int(row.split()[0]) / 1e7 for row in rows if len(row.split()) == 4]
    assert [start for start, _, word in right["words"] if word] == pytest.approx(starts, abs=0.05)
    assert "lacks `tea`" in sylk(*align, "a tea", status=1).stderr
    assert (
        "only about a row of phones"
        in sylk("tree", "export", "trees", "--to", "kaldi", "-o", "t", status=1).stderr
    )
    sylk("tree", "export", "trees", "--to", "table", "-o", "t.csv", "--contexts", "stats")
    label, *leaves = Path("t.csv").read_text().splitlines()[9].split(",")
    assert json.loads(sylk("tree", "lookup", "trees", label, "--json").stdout)["leaves"] == [
        *map(int, leaves)
    ]


def test_transcribed_allophones_give_a_rule(sylk):
    words = ["s ih dx iy", "b eh dx er", "aa dx ow", "t iy", "s t aa p", "k ae t", "t ow", "ih t"]
    for number, word in enumerate(words * 4):
        rows = [f"{at * 800} {at * 800 + 800} {p}\n" for at, p in enumerate(word.split())]
        Path(f"u{number}.phn").write_text("".join(rows))
    sylk(
        "tree",
        "accumulate",
        "english",
        ".",
        "--label",
        "syllabic",
        "--outcomes",
        "phones",
        "-o",
        "s",
    )
    sylk("tree", "build", "s", "-o", "trees", "--criterion", "bayesian")
    rules = sylk("tree", "rules", "trees", "t").stdout.splitlines()
    assert [rule.split("  ")[0] for rule in rules] == [
        "t → dx / _, between_vowels",
        "t → t / _, not between_vowels",
    ]


def test_kaldi_takes_trees_from_a_corpus(sylk, program):
    sylk("compile", "english", "--alphabet", "arpabet")
    sylk("tree", "accumulate", "english", SYNTHETIC, "-o", "stats")
    leaves = json.loads(sylk("tree", "build", "stats", "-o", "trees", "--json").stdout)["leaves"]
    sylk("tree", "export", "trees", "--to", "kaldi", "-o", "tree")
    subprocess.run([program("gmm-init-model-flat"), "tree", "build/kaldi/topo", "m"], check=True)
    assert f"num-pdfs {leaves}\n" in subprocess.check_output(
        [program("tree-info"), "tree"], text=True
    )


def test_tied_states_beat_monophones_and_back_off(data):
    folders = sorted((data / "english/train").iterdir())[:8]
    blocks = [sylkdsl.accumulate("english", folder) for folder in folders]
    held_out = sylkdsl.accumulate("english", data / "english/dev")
    scores = sylkdsl.baselines([add(blocks[:4]), add(blocks[4:])], held_out)
    tied = sylkdsl.grow(*sylkdsl.plan_trees(add(blocks)), sylkdsl.Growth()).score(held_out)
    assert scores["monophones"] < scores["back-off"] < min(tied, scores["deleted interpolation"])


def test_version_1_files_open():
    folder = ROOT / "tests/releases/small"
    statistics, forest = (
        sylkdsl.load_statistics(folder / "statistics-v1.zip"),
        sylkdsl.load_trees(folder / "trees-v1.zip"),
    )
    assert statistics.moments.tolist() == [[2, 0, 2], [2, 20, 202]]
    assert forest.score(statistics) == pytest.approx(-(1 + np.log(2 * np.pi)) / 2)
    with pytest.raises(sylkdsl.SylkError, match="not written by `sylk tree build`"):
        sylkdsl.load_trees(folder / "statistics-v1.zip")
