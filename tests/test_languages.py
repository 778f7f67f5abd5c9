"""The bundled languages, and the full-context labels of two of them."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import sylkdsl
from sylkdsl.corpus import textgrid
from sylkdsl.corpus.textgrid import Interval, TextGrid, Tier
from sylkdsl.support.resources import bundled_specs


@pytest.mark.parametrize("name", bundled_specs())
def test_a_bundled_spec_is_clean_and_compiles_in_every_alphabet(name):
    checked = sylkdsl.check(name)
    assert name == "toy" or checked.diagnostics == ()
    assert all(sylkdsl.build(checked.spec, each).files for each in checked.spec.alphabets)


def test_russian_parses_its_corpus_within_the_limits(data):
    spec = sylkdsl.load("russian")
    assert spec.network.planes["onset"].size <= 400
    assert spec.network.planes["coda"].size <= 200
    vowels = {spec.alphabet("festival").spell(phone) for (phone,) in spec.classes["V"]}
    labels = [word for path in data.glob("russian/*/*.lab") for word in path.read_text().split()]
    lost = [
        x for each in sylkdsl.coverage(spec, data / "russian").failures for x in each.word.labels
    ]
    assert sum(x in vowels for x in lost) <= 0.03 * sum(x in vowels for x in labels)


def test_mandarin_reads_pinyin(sylk):
    Path("a.dict").write_text("天安门 t ian1 an1 m en2\n西安 x i1 an1\n")
    shown = sylk("syllabify", "mandarin", "a.dict").stdout
    assert shown == "天安门 t ian1 . an1 . m en2\n西安 x i1 . an1\n"


def fields(spec, text):
    label = sylkdsl.load(spec).label(spec.removeprefix("english-").replace("japanese", "jtalk"))
    form = re.compile("(.+?)".join(map(re.escape, label.delimiters)))
    rows = [form.fullmatch(line.split()[-1]).groups() for line in text.splitlines()]
    return dict(zip([field.name for field in label.fields], zip(*rows, strict=True), strict=True))


def test_japanese_parses_every_sample_and_writes_open_jtalks_counts(sylk, data):
    folder = data / "questions/japanese/labels"
    assert json.loads(sylk("coverage", "japanese", folder, "--json").stdout)["failures"] == []
    sylk("labels", "japanese", folder, "--label", "jtalk", "-o", "out")
    ours, theirs = (
        fields("japanese", "".join(path.read_text() for path in sorted(each.glob("*.lab"))))
        for each in (Path("out"), folder)
    )
    derived = "LL", "L", "C", "R", "RR", "h2", "i2", "i3", "i4", "j2", "k1", "k3"
    assert [name for name in derived if ours[name] != theirs[name]] == []


def test_english_labels_from_a_textgrid(sylk):
    words = {"a": "AH0", "city": "S IH1 T IY0", "": "", "goes": "G OW1 Z"}
    phones, spoken = [], []
    for word, labels in words.items():
        start = len(phones)
        phones += [Interval(start + n, start + n + 1, x) for n, x in enumerate(labels.split(" "))]
        spoken.append(Interval(start, len(phones), word))
    tiers = [Tier("words", 0, 9, spoken), Tier("phones", 0, 9, phones)]
    Path("a.TextGrid").write_text(textgrid.dumps(TextGrid(0, 9, tiers)))
    assert "cannot tell a2" in sylk("labels", "english-hts", "a.TextGrid", "-o", ".").stderr
    assert Path("a.lab").read_text().splitlines()[3] == (
        "30000000 40000000 s^ih-t+iy=pau@1_2/A:1_x_2/B:0-x-2@2-1&3-1#1-0$x-x!1-0;x-x|iy/C:1+x+3"
        "/D:x_1/E:x+2@2+1&x+x#x+x/F:x_1/G:0_0/H:3=2@1=2|x/I:1=1/J:4+3-2"
    )
    assert Path("a.lab").read_text().startswith("0 10000000 x^x-ax+s=ih@1_1/A:0_x_0/B:0-")


@pytest.mark.parametrize(
    ("spec", "name", "folder"), [("english-hts", "hts", "hts"), ("japanese", "jtalk", "japanese")]
)
def test_each_number_is_read_from_its_own_field_of_real_labels(sylk, data, spec, name, folder):
    sylk("compile", spec)
    paths = sorted(data.glob(f"questions/{folder}/labels/*.lab"))
    answers = sylkdsl.match(f"build/merlin/{name}.hed", paths, "nnmnkwii")
    true = fields(spec, "".join(path.read_text() for path in paths))
    for title, column in zip(answers.names, answers.matrix.T, strict=True):
        field, _, asked = title.partition("-is_")
        if asked and field in true and field not in ("LL", "L", "C", "R", "RR"):
            assert np.array_equal(column, np.array(true[field]) == asked), title
        elif title in true:
            nothing = -50 if (name, title) == ("jtalk", "a1") else -1
            assert column.tolist() == [nothing if "x" in x else int(x) for x in true[title]]
