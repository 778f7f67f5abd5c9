import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import sylkdsl
from sylkdsl.acoustics import spectra
from sylkdsl.corpus.tables import csv_text
from sylkdsl.support.resources import bundled_models
from tests.helpers.speech import FROGS, SYNTHETIC, VOWELS, vowel_rows, write_rows

PLANES = "onset", "peak", "coda"
SMALL = """extend english
remove tests net under syllable
remove tests under onset
remove tests under coda
process voice = normalised(formants(2, over: peak), voicing(over: before(peak, 50)))
test resonance at peak by member using voice with classifier: gaussian
test context at rhyme by peak.member and coda.presence using peak_sound
"""


def classified(model, path, given="audio"):
    notes = []
    found = sylkdsl.Classifier(model, given).classify(path, sylkdsl.DataOptions(note=notes.append))
    return list(found), notes


@pytest.mark.parametrize(("given", "most"), [("segments", 0.19), ("nuclei", 0.34), ("audio", 0.42)])
def test_the_bundled_model_on_unseen_speakers(bundled, data, given, most):
    report = sylkdsl.evaluate(sylkdsl.Classifier(bundled, given), data / "english/dev")
    if given == "audio":
        assert report["nuclei"]["f1"] >= 0.9
        assert report["phone_error_rate"] <= most
    else:
        assert np.mean([report["error"][plane] for plane in PLANES]) <= most
    assert report["calibration_error"] <= 0.03
    assert min(each["right"] for each in report["backed_off"].values()) >= 0.89


def test_the_scheduler_halves_the_cost(bundled, data):
    full, scheduled = (
        sylkdsl.evaluate(
            sylkdsl.Classifier(bundled, "segments", schedule=s), data / "english/dev/1970"
        )
        for s in (None, sylkdsl.Schedule())
    )
    assert scheduled["cost"] <= 0.5
    assert np.mean([scheduled["error"][p] - full["error"][p] for p in PLANES]) <= 0.005


def test_the_bundled_model_is_small_and_of_the_bundled_spec(bundled, english):
    assert bundled_models()["english"].stat().st_size <= 5e6
    assert sylkdsl.load(bundled.texts) == english


@pytest.mark.parametrize(
    ("rate", "channels", "form", "subtype"),
    [(44_100, 2, "WAV", "PCM_24"), (48_000, 1, "WAV", "FLOAT"), (16_000, 1, "NIST", "PCM_16")],
)
def test_audio_in_any_form_gives_the_same_syllables(
    bundled, tmp_path, rate, channels, form, subtype
):
    samples = soxr.resample(*soundfile.read(FROGS), rate)
    soundfile.write(
        tmp_path / "A.WAV", np.tile(samples / 2, (channels, 1)).T, rate, subtype, format=form
    )
    found, notes = classified(bundled, tmp_path / "A.WAV")
    clean, _ = classified(bundled, FROGS)
    assert ([each.time for each in found], notes) == ([each.time for each in clean], [])
    for ours, theirs in zip(found, clean, strict=True):
        assert ours.result.masses("peak") == pytest.approx(theirs.result.masses("peak"), abs=0.05)


@pytest.mark.parametrize(
    ("samples", "rate", "said"),
    [
        (np.zeros(16_000), 16_000, "with no syllable"),
        (np.zeros(0), 16_000, "with no syllable"),
        (np.full(320, 0.5), 16_000, "with no syllable"),
        (soundfile.read(FROGS)[0][::2], 8_000, "below the model's 16000 Hz"),
    ],
)
def test_poor_audio_is_named(bundled, tmp_path, samples, rate, said):
    soundfile.write(tmp_path / "poor.wav", samples, rate)
    (note,) = classified(bundled, tmp_path / "poor.wav")[1]
    assert said in note
    assert "poor.wav" in note


def test_a_long_recording_loses_and_repeats_no_syllable(bundled, tmp_path):
    samples = np.pad(soundfile.read(FROGS)[0], (0, 16_000))[:56_000]
    counts = []
    for repeats in (10, 40):
        soundfile.write(tmp_path / "long.wav", np.tile(samples, repeats), 16_000)
        counts.append(len(classified(bundled, tmp_path / "long.wav")[0]))
    assert counts[1] == 4 * counts[0] > 300


@pytest.mark.parametrize("given", ["segments", "nuclei"])
def test_classification_never_sees_the_labels(bundled, tmp_path, given):
    shutil.copy(SYNTHETIC / "slt/slt-01.ogg", tmp_path)
    labels, results = (SYNTHETIC / "labels.mlf").read_text(), []
    for text in (labels, re.sub(r" (OY|AW|IY)1", " AE1", labels).replace(" B ", " K ")):
        (tmp_path / "labels.mlf").write_text(text)
        results.append([each.result.lattice for each in classified(bundled, tmp_path, given)[0]])
    assert results[0] == results[1]
    assert len(results[0]) == 11


def test_training_again_uses_the_cache_and_gives_the_same_model(sylk, monkeypatch):
    Path("small.sylk").write_text(SMALL)
    shutil.copytree(SYNTHETIC, "corpus", ignore=shutil.ignore_patterns("*-1?.ogg"))
    sylk("train", "small.sylk", "corpus", "-o", "first")
    with monkeypatch.context() as patch:
        patch.setattr(spectra, "frames", None)
        sylk("train", "small.sylk", "corpus", "-o", "second")
    assert Path("first").read_bytes() == Path("second").read_bytes()
    report = json.loads(sylk("evaluate", "first", SYNTHETIC, "--json").stdout)
    assert report["error"]["peak"] < 0.3
    assert {"resonance", "context"} < report["tests"].keys()
    assert "exists" in sylk("train", "small.sylk", "corpus", "-o", "small.sylk", status=1).stderr


def test_results_in_every_format(sylk, peer_job):
    lines = sylk("classify", "english", FROGS, "--json", "--alphabet", "arpabet").stdout
    results = [json.loads(line) for line in lines.splitlines()]
    assert results[1]["lattice"]["onset"][0]["members"] == ["G R"]
    assert sum(cell["mass"] for cell in results[1]["lattice"]["coda"]) == pytest.approx(1)
    for name in ("a.csv", "a.TextGrid", "a.slf"):
        sylk("classify", "english", FROGS, "-o", name, "--alphabet", "arpabet")
    rows = list(csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["time"]) for row in rows] == [each["time"] for each in results]
    assert rows[1]["onset_1"] == "G R"

    syllables = peer_job("praat_tiers", "a.TextGrid")[0][0]
    for row in rows:
        labels = [text for start, end, text in syllables if start <= float(row["time"]) < end]
        assert labels == [row["best"]]


def test_a_tier_of_nuclei_is_used(sylk):
    shutil.copy(FROGS, "a.ogg")
    sylk("classify", "english", "a.ogg", "-o", "a.TextGrid")
    detected, given = (
        sylk("classify", "english", "a.ogg", "--given", g) for g in ("audio", "nuclei")
    )
    assert detected.stdout == given.stdout


def test_a_formula_stays_text():
    assert "".join(csv_text("ab", [["=1+1", -1.5]])) == "\ufeffa,b\r\n'=1+1,-1.5\r\n"


def test_the_page_plays_and_explains_each_syllable(sylk, page):
    name = shutil.copy(FROGS, "<img src=x onerror=alert(1)>.ogg")
    sylk("explain", "english", name, "-o", "page.html")
    page.goto(Path("page.html").resolve().as_uri())
    assert page.inner_text("h1") == name
    assert page.evaluate("document.querySelector('img').naturalWidth") > 1000
    page.locator("nav button").nth(1).click()
    page.wait_for_function("audio.currentTime > 0.5")
    assert page.inner_text("main .leaders").startswith("ɡ ɹ")
    assert page.locator("main .test").count() == len(sylkdsl.load("english").network.tests)
    page.keyboard.press("ArrowRight")
    assert page.inner_text("main .leaders").startswith("f ɹ")


def test_the_page_of_a_table(sylk, page):
    Path("v.sylk").write_text(VOWELS.replace("phone u", "phone <script>"))
    write_rows(Path("v.csv"), [[c.replace("u", "<script>") for c in row] for row in vowel_rows()])
    sylk("train", "v.sylk", "v.csv", "--label", "vowel", "-o", "m")
    sylk("explain", "m", "v.csv", "--schedule")
    page.goto(Path("explanation.html").resolve().as_uri())
    page.locator("nav button", has_text="<script>").first.click()
    assert page.inner_text("h2").startswith("<script> on line")
    assert "did not run" in page.inner_text("main")
