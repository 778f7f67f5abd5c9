import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import sylkdsl
from sylkdsl.questions.audit.findings import SEVERITIES
from tests.conftest import ROOT


@pytest.fixture
def audit(sylk):
    def run(*words):
        findings = json.loads(sylk("questions", "audit", *words, "--json").stdout)["findings"]
        codes = [row["code"] for row in findings]
        assert codes == sorted(codes, key=list(SEVERITIES).index)
        return {(row["code"], row["question"]): row["message"] for row in findings[::-1]}

    return run


@pytest.mark.parametrize("sampled", [False, True])
def test_the_faults_of_the_standard_files(audit, data, sampled):
    def of(hed, labels):
        flags = ["--labels", data / "questions" / labels] if sampled else []
        return audit(data / "questions" / hed, *flags)

    merlin = of("merlin/questions-radio_dnn_416.hed", "hts/labels")
    assert [key for key in merlin if SEVERITIES[key[0]] == "fault"][::-1] == [
        ("never-matches", "Pos_C-Phrase_in_Utterance(Bw)"),
        ("wrong-field", "Num-Phrases_in_Utterance"),
        ("contradiction", "C-Voiced_Fricative"),
        ("incomplete-class", "C-Voiced_Consonant"),
    ]
    assert "lacks z and zh" in merlin["incomplete-class", "C-Voiced_Consonant"]
    assert merlin["contradiction", "C-Voiced_Fricative"].startswith("ch is in both")
    assert "nnmnkwii" in merlin["wrong-field", "Num-Phrases_in_Utterance"]
    hts = of("hts/questions_qst001.hed", "hts/labels")
    assert "C-Liquid" in hts["duplicate-set", "C-Glide"]
    assert "`*=x@*`" in hts["wrong-field", "C-Phrase_Num-Words==x"]
    assert {code for code, _ in of("japanese/qst1.hed", "japanese/labels")} == {"dialect"}
    assert "fault" not in {
        SEVERITIES[c] for c, _ in of("nnsvs/jp_qst001_nnsvs.hed", "nnsvs/labels")
    }


def test_the_mandarin_file(audit, data):
    found = audit(data / "questions/merlin/questions-mandarin.hed")
    assert {("duplicate-name", "C-a"), ("stray-space", "C-Stop")} < found.keys()


def test_classes_against_each_other_and_a_spec(audit):
    Path("q.hed").write_text(
        'QS "L_Stop" {P-*,T-*,K-*,B-*,D-*}\nQS "R_Stop" {*+P,*+T,*+K,*+B,*+D,*+G}\n'
        'QS "L_Nasal" {M-*,N-*,NH-*}\nQS "L_N" {N-*}\nQS "L_S" {S-*}\n// done\n'
    )
    Path("a.lab").write_text("P-AA+T\n")
    found = audit("q.hed", "--spec", "english", "--labels", "a.lab")
    assert found["position-mismatch", "L_Stop"] == "unlike `R_Stop`, it lacks G"
    assert found["near-natural", "L_Stop"] == "it is nearly `[stop]`, but lacks G"
    assert "has no `NH`" in found["unknown-phone", "L_Nasal"]
    assert "the labels have AA" in found["unknown-phone", "L_Stop"]
    assert found["unseparated-phones", "L_Nasal"].endswith("M and NH")
    assert not [key for key in found if key[1] == "L_S"]  # it merely did not occur


@pytest.mark.parametrize(("spec", "labels"), [("english-hts", "hts"), ("japanese", "japanese")])
def test_our_own_files_have_no_fault(audit, sylk, data, spec, labels):
    sylk("compile", spec)
    name = {"hts": "hts", "japanese": "jtalk"}[labels]
    for tool in ("hts", "merlin"):
        found = audit(
            f"build/{tool}/{name}.hed", "--labels", data / "questions" / labels / "labels"
        )
        assert [key for key in found if SEVERITIES[key[0]] == "fault"] == []


def test_no_finding_depends_on_the_hash_seed(tmp_path):
    classes = {
        # Two stray members on one line, one for each word of the name.
        "Front_Vowel": "a e i y",
        "Front": "a e i j",
        "Vowel": "e i y o",
        # An incomplete class, whose lacking phones are held by different classes.
        "Consonant": "p t b d g v z s",
        "Voiced_Consonant": "v z",
        "Unvoiced_Consonant": "p t s",
        "Stop": "p t b d g",
        "Voiced_Stop": "b d g",
        "Coronal": "t d z s",
        "Voiced_Coronal": "d z",
    }
    hed = tmp_path / "q.hed"
    with hed.open("w") as file:
        for name, phones in classes.items():
            patterns = ",".join(f"*-{phone}+*" for phone in phones.split())
            print(f'QS "C-{name}" {{{patterns}}}', file=file)
    command = [sys.executable, "-m", "sylkdsl", "questions", "audit", hed, "--json"]
    outputs = {
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": str(seed)})
        for seed in range(6)
    }
    assert len(outputs) == 1
    messages = [row["message"] for row in json.loads(outputs.pop())["findings"]]
    assert "it lacks b, d and g, which `C-Voiced_Stop` holds" in messages
    assert [message for message in messages if message.startswith("it holds")] == [
        "it holds a, which `C-Vowel` does not",
        "it holds y, which `C-Front` does not",
    ]


def test_the_library_names_its_argument_and_the_command_its_flag(sylk):
    Path("q.hed").write_text('QS "a" {*/Z:1<*}')
    with pytest.raises(sylkdsl.SylkError, match="Show theirs with `labels`"):
        sylkdsl.audit("q.hed")
    assert "Show theirs with --labels" in sylk("questions", "audit", "q.hed", status=1).stderr


def test_every_finding_is_documented():
    page = (ROOT / "docs/questions.md").read_text("utf-8")
    assert [code for code in SEVERITIES if f"`{code}`" not in page] == []
