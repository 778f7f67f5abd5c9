"""What users bring, where no one reader's tests cover it."""

import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sylkdsl
from tests.conftest import ROOT
from tests.helpers.speech import COLUMNS, FROGS, SYNTHETIC, VOWELS, vowel_rows, write_rows

SMALL_MODEL = ROOT / "tests/releases/small/speech-model-v1.sylkmodel"


@pytest.mark.parametrize(
    ("typed", "declared", "points"),
    [
        ("g", "ɡ", "U+0067"),
        ("a:", "aː", "U+003A"),
        ("tʃ", "t͡ʃ", "U+0074 U+0283"),
        ("ʧ", "t͡ʃ", "U+02A7"),
    ],
)
def test_a_look_alike_needs_an_alias(sylk, typed, declared, points):
    spec = f"phone {declared}\nconstituent peak = any\n"
    Path("words").write_text(f"word {typed}\n", "utf-8")
    Path("my.sylk").write_text(spec, "utf-8")
    refusal = sylk("syllabify", "my.sylk", "words", status=1).stderr
    assert points in refusal
    assert f"only looks like `{declared}`" in refusal
    Path("my.sylk").write_text(f"{spec}alias {declared} = {typed}\n", "utf-8")
    assert "1 of 1 word parses" in sylk("coverage", "my.sylk", "words").stdout


@pytest.mark.parametrize(
    ("pause", "alphabet"),
    [
        *((each, "arpabet") for each in ("sil", "sp", "spn", "", " sil ")),
        ("pau", "timit"),
        ("h#", "timit"),
    ],
)
@pytest.mark.parametrize("tier", ["phone", "Phones", "A - phones"])
def test_each_kind_of_pause_ends_a_syllable(sylk, pause, alphabet, tier):
    labels = [" ae ", "t", pause, "ae"] if alphabet == "timit" else [" AE ", "T", pause, "AE"]
    intervals = " ".join(f'{at} {at + 1} "{label}"' for at, label in enumerate(labels))
    head = f'"ooTextFile" "TextGrid" 0 4 <exists> 1 "IntervalTier" "{tier}" 0 4 4'
    Path("a.TextGrid").write_text(f"{head} {intervals}")
    written = sylk("syllabify", "english", "a.TextGrid", "--alphabet", alphabet).stdout.upper()
    assert '"AE T"' in written
    assert '"T AE"' not in written


def test_clipped_sound_keeps_its_syllables(tmp_path):
    soundfile.write(tmp_path / "loud.wav", (soundfile.read(FROGS)[0] * 5).clip(-1, 1), 16_000)
    classifier = sylkdsl.Classifier(sylkdsl.load_model(SMALL_MODEL))
    clipped, clean = ([*classifier.classify(each)] for each in (tmp_path / "loud.wav", FROGS))
    assert [each.time for each in clipped] == pytest.approx([each.time for each in clean], abs=0.05)


def test_memory_does_not_follow_a_recordings_length(tmp_path, monkeypatch):
    monkeypatch.setattr("sylkdsl.support.parallel.CORES", 1)
    classifier, peaks = sylkdsl.Classifier(sylkdsl.load_model(SMALL_MODEL)), []
    for minutes in (4, 16):
        samples = np.resize(soundfile.read(FROGS, dtype="int16")[0], minutes * 60 * 16_000)
        soundfile.write(tmp_path / "long.wav", samples, 16_000)
        tracemalloc.start()
        assert sum(1 for _ in classifier.classify(tmp_path / "long.wav")) > minutes * 100
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_labels_that_outrun_the_sound_are_named(sylk):
    shutil.copy(SYNTHETIC / "labels.mlf", ".")
    soundfile.write("awb-01.wav", soundfile.read(SYNTHETIC / "awb/awb-01.ogg", 16_000)[0], 16_000)
    result = sylk("classify", SMALL_MODEL, "awb-01.wav", "--given", "segments", "--json")
    assert "beyond the end of the sound, which are left out: awb-01.wav" in result.stderr
    assert 0.5 < max(json.loads(line)["time"] for line in result.stdout.splitlines()) < 1


def test_a_row_without_any_measurement_is_named(sylk):
    Path("t.csv").write_text("f1,f2,vowel\n,,(units)\n300,2300,i\n")
    assert (
        "t.csv:2"
        in sylk("classify", ROOT / "tests/releases/small/model-v1.sylkmodel", "t.csv").stderr
    )


def test_a_cache_that_is_damaged_or_of_another_spec_is_never_used(tmp_path, monkeypatch):
    monkeypatch.setenv("SYLK_CACHE", str(tmp_path / "cache"))
    table = write_rows(tmp_path / "t.csv", vowel_rows())

    def trained(text, cache=True):
        (tmp_path / "my.sylk").write_text(text)
        options = sylkdsl.DataOptions(label=COLUMNS.label, speaker=COLUMNS.speaker, cache=cache)
        model = sylkdsl.train(tmp_path / "my.sylk", table, options).model
        sylkdsl.save_model(model, tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    first, edited = trained(VOWELS), VOWELS.replace('first = column("f1")', 'first = column("f2")')
    assert trained(edited) == trained(edited, cache=False) != first
    entries = sorted((tmp_path / "cache").iterdir())
    assert len(entries) > 2
    for number, path in enumerate(entries):
        content = path.read_bytes()
        path.write_bytes(content[:-50] if number % 2 else content[:190] + b"?" + content[191:])
    assert trained(VOWELS) == first


def test_a_name_with_a_path_in_it_stays_inside_the_output(sylk):
    Path("in").mkdir()
    Path("in/all.mlf").write_text('#!MLF!#\n"../../up.lab"\n0 1000000 ɪ\n.\n', "utf-8")
    Path("in/all.ctm").write_text("../../../away 1 0 0.1 ɪ\n", "utf-8")
    sylk("syllabify", "toy", "in", "-o", "a/b/out")
    written = sorted(path.as_posix() for path in Path().rglob("*.TextGrid"))
    assert written == ["a/b/out/away.TextGrid", "a/b/out/up.TextGrid"]


def test_the_first_speech_model_still_hears_its_vowels():
    """It says "Five green frogs", whose vowels are low, high and low."""
    heard = sylkdsl.Classifier(sylkdsl.load_model(SMALL_MODEL)).classify(FROGS)
    assert [each.leaders("peak", 1)[0][0] for each in heard][:3] == ["a", "i", "a"]
