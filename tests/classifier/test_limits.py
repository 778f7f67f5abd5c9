"""A value far outside what a test learned is no evidence."""

import importlib
import json
from pathlib import Path

import pytest

import sylkdsl
from tests.conftest import CASES, RELEASE
from tests.helpers.speech import SYNTHETIC

TABLES = CASES / "tables"
CORNERS = (TABLES / "corners.sylk").read_text()
PRIOR = pytest.approx(1 / 3, abs=1e-3)


@pytest.fixture
def classify(sylk):
    """Each row's best member and its mass, and the notes."""

    def run(table, process='log(column("F1", "F2"))', classifier="mixture", flags=()):
        spec = CORNERS.replace('log(column("F1", "F2"))', process).rstrip()
        Path("my.sylk").write_text(f"{spec} with classifier: {classifier}\n")
        sylk("train", "my.sylk", TABLES / "train.csv", "--label", "vowel", "-o", "model", *flags)
        done = sylk("classify", "model", table, "--json", *flags)
        bests = [json.loads(line)["best"][0] for line in done.stdout.splitlines()]
        return [(best["parts"]["vowel"], best["mass"]) for best in bests], done.stderr

    return run


@pytest.mark.parametrize("classifier", ["mixture", "logistic", "mlp"])
def test_other_units_are_no_evidence(classify, classifier):
    rows, notes = classify(TABLES / "other_units.csv", classifier=classifier)
    assert [mass for _, mass in rows[:3]] == [PRIOR] * 3
    assert rows[3] == ("a", pytest.approx(1, abs=0.1))
    assert "3 rows with `F1` far outside" in notes
    assert "3 rows with `F2` far outside" in notes


def test_a_zero_for_no_value_is_no_evidence(classify):
    rows, notes = classify(TABLES / "zeros.csv", 'column("F1", "F2")')
    assert [mass for _, mass in rows[:2]] == [PRIOR] * 2
    assert rows[2][0] == "u"
    assert "`F2` far outside" in notes.splitlines()[1]
    assert notes.splitlines()[1].endswith("zeros.csv:2")


def test_a_zero_does_not_spoil_its_speakers_mean(classify):
    known = "s,280,2250\ns,720,1250\ns,310,870\n"
    Path("t.csv").write_text(f"speaker,F1,F2\n{known}s,0,0\n")
    rows, _ = classify("t.csv", 'normalised(column("F1", "F2"))', flags=["--speaker", "speaker"])
    assert [member for member, _ in rows[:3]] == ["i", "a", "u"]
    assert rows[3][1] == PRIOR


def test_a_unit_that_cancels_out_and_a_childs_voice_are_evidence(classify):
    Path("t.csv").write_text("speaker,F1,F2\ns,0.28,2.25\ns,0.72,1.25\ns,0.31,0.87\n")
    flags = ["--speaker", "speaker"]
    rows, notes = classify("t.csv", 'centred(log(column("F1", "F2")))', flags=flags)
    assert ([member for member, _ in rows], notes) == (["i", "a", "u"], "")
    Path("t.csv").write_text("F1,F2\n420,3400\n1150,1800\n")
    rows, notes = classify("t.csv")
    assert ([member for member, _ in rows], notes) == (["i", "a"], "")


def test_a_version_1_model_abstains_too(sylk):
    Path("t.csv").write_text("who,f1,f2\ns,0.35,2.0\n")
    done = sylk("classify", RELEASE / "table.sylkmodel", "t.csv", "--speaker", "who", "--json")
    assert json.loads(done.stdout)["best"][0]["mass"] == PRIOR
    assert "`f1` far outside" in done.stderr


def test_hillenbrands_durations_in_seconds(sylk, data):
    source = data / "vowels/h95.csv"
    columns = ["--label", "vowel", "--speaker", "speaker"]
    sylk("train", "vowels", source, *columns, "-o", "model")
    assert "far outside" not in sylk("evaluate", "model", source, *columns).stderr
    header, *rows = (line.split(",") for line in source.read_text("utf-8").splitlines())
    in_seconds = [[row[0], str(int(row[1]) / 1000), *row[2:]] for row in rows]
    Path("t.csv").write_text("\n".join(map(",".join, [header, *in_seconds])), "utf-8")
    done = sylk("evaluate", "model", "t.csv", *columns, "--json")
    assert "1,668 rows with `dur` far outside" in done.stderr
    report = json.loads(done.stdout)
    assert report["tests"]["unnormalised"]["ran"] == 0
    assert report["error"]["vowel"] < 0.05  # the other tests still speak


@pytest.fixture
def level_plugin(tmp_path, monkeypatch):
    """Installs a package that offers the process `level`, and gives its module."""
    metadata = tmp_path / "site/level_plugin-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: level_plugin\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[sylkdsl.processes]\nlevel = level_plugin:level\n")
    (tmp_path / "site/level_plugin.py").write_text(
        "SCALE = 1\ndef level(samples, rate): return [SCALE * (1 + abs(samples).sum())]\n"
    )
    monkeypatch.syspath_prepend(tmp_path / "site")
    return importlib.import_module("level_plugin")


def test_a_measurement_of_sound_has_limits_too(tmp_path, monkeypatch, level_plugin):
    (tmp_path / "my.sylk").write_text(
        "extend english\n"
        + "".join(f"remove tests under {plane}\n" for plane in ("onset", "peak", "coda", "stress"))
        + "".join(f"remove test {plane}_in_context\n" for plane in ("onset", "peak", "coda"))
        + 'remove tests net under syllable\nprocess level = plugin("level", over: peak)\n'
        + "test loud at stress by value using level\n"
    )
    notes = []
    options = sylkdsl.DataOptions(note=notes.append)
    classifier = sylkdsl.Classifier(sylkdsl.train(tmp_path / "my.sylk", SYNTHETIC, options).model)
    recording = SYNTHETIC / "awb/awb-01.ogg"
    assert all(each.result.tests == ("loud",) for each in classifier.classify(recording, options))
    monkeypatch.setattr(level_plugin, "SCALE", 10_000)
    assert all(each.result.tests == () for each in classifier.classify(recording, options))
    assert "`plugin` in the process `level` is in places far outside" in notes[-1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ((TABLES / "german.csv").read_text(), "the point in `1.250`"),
        ("F1\tF2\n720\t1.250\n310\t870\n", "the point in `1.250`"),
        ("F1;F2\n720;1,250\n310;870\n", "the comma in `1,250`"),
    ],
)
def test_a_mark_that_could_be_for_thousands_is_named(classify, sylk, text, cause):
    classify(TABLES / "zeros.csv")
    Path("t.csv").write_text(text)
    refusal = sylk("classify", "model", "t.csv", status=1).stderr
    assert f"t.csv:2: {cause} could mark decimals or thousands" in refusal


@pytest.mark.parametrize("text", ["F1;F2\n720.125;1250.375\n", "F1,F2\n720.125,1250\n310,870\n"])
def test_a_plain_decimal_point_is_read(classify, text):
    Path("t.csv").write_text(text)
    assert classify("t.csv")[0][0][0] == "a"
