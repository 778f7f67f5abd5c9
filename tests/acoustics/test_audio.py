"""Sound as it is really recorded and saved."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sylkdsl
from sylkdsl.acoustics.audio import read_header, read_sound
from sylkdsl.corpus.recordings import find_recordings
from tests.conftest import CASES
from tests.helpers.speech import FROGS

SPEECH = soundfile.read(FROGS)[0]
HUM = np.sin(np.arange(len(SPEECH)) / 20) / 10


def best_syllables(sylk, *flags):
    lines = sylk("classify", "english", *flags, "--json").stdout.splitlines()
    return [json.loads(line)["best"][0]["parts"] for line in lines]


@pytest.mark.parametrize(
    ("other", "cause"),
    [(-SPEECH, "one is inverted"), (SPEECH[::-1], "they differ"), (HUM, "they differ")],
    ids=["inverted", "another speaker", "a laryngograph"],
)
def test_channels_that_disagree_are_not_mixed(sylk, other, cause):
    soundfile.write("a.wav", np.column_stack([other, SPEECH]), 16_000, "FLOAT")
    refusal = sylk("classify", "english", "a.wav", status=1).stderr
    assert f"{cause}. Choose one with --channel" in refusal
    assert best_syllables(sylk, "a.wav", "--channel", 2) == best_syllables(sylk, FROGS)
    assert "no channel 3" in sylk("classify", "english", "a.wav", "--channel", 3, status=1).stderr


def test_the_library_names_its_argument_for_the_channel(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.column_stack([-SPEECH, SPEECH]), 16_000, "FLOAT")
    with pytest.raises(sylkdsl.SylkError, match="Choose one with `channel`"):
        find_recordings(tmp_path / "a.wav")


def test_speakers_who_take_long_turns_are_told_apart(sylk):
    turn = np.resize(SPEECH, 8_000 * 300)
    sides = [np.append(turn, 0 * turn), np.append(0 * turn, turn)]
    soundfile.write("call.wav", np.column_stack(sides), 8_000)
    assert "--channel" in sylk("classify", "english", "call.wav", status=1).stderr


@pytest.mark.parametrize("gain", [0, 0.3, 1])
def test_channels_that_agree_are_mixed(sylk, gain):
    soundfile.write("a.wav", np.column_stack([SPEECH, gain * SPEECH]), 16_000, "FLOAT")
    assert best_syllables(sylk, "a.wav") == best_syllables(sylk, FROGS)


def test_a_flac_from_a_pipe_is_read_whole(sylk):
    piped = CASES / "sound/piped.flac"
    assert read_header(piped).seconds == 2
    assert np.array_equal(read_sound(piped, 1, 2), read_sound(piped, 0, 2)[16_000:])
    sylk("classify", "english", piped)


@pytest.mark.parametrize("subtype", ["GSM610", "G721_32", "NMS_ADPCM_32"])
def test_minutes_of_sound_that_cannot_be_sought(tmp_path, subtype):
    path = tmp_path / "call.wav"
    soundfile.write(path, np.resize(SPEECH, 16_000 * 70), 16_000, subtype)
    whole = soundfile.read(path, 16_000 * 70, dtype="float32")[0]
    assert np.array_equal(read_sound(path, 65, 70), whole[16_000 * 65 :])
    *_, last = sylkdsl.Classifier("english").classify(path)
    assert last.time > 69


@pytest.mark.parametrize("form", ["MP3", "NIST", "RF64", "W64"])
def test_half_a_file_is_refused(sylk, form):
    soundfile.write("a.wav", SPEECH, 16_000, format=form)
    assert len(best_syllables(sylk, "a.wav")) == len(best_syllables(sylk, FROGS))
    content = Path("a.wav").read_bytes()
    Path("a.wav").write_bytes(content[: len(content) // 2])
    assert "cut short" in sylk("classify", "english", "a.wav", status=1).stderr


def test_an_mp3_is_not_cut_off_at_an_estimate_of_its_length(sylk):
    noise = np.random.default_rng(0).normal(0, 0.3, 16_000)
    soundfile.write("a.mp3", np.append(noise, np.resize(SPEECH, 16_000 * 60)), 16_000)
    content = Path("a.mp3").read_bytes()
    after_xing_frame = content.index(content[:2], 100)
    Path("a.mp3").write_bytes(content[after_xing_frame:])
    assert "longer than it says" in sylk("classify", "english", "a.mp3", status=1).stderr


def test_samples_that_are_not_numbers_are_refused(sylk):
    soundfile.write("a.wav", np.append(SPEECH, np.nan), 16_000, "FLOAT")
    assert "not numbers" in sylk("classify", "english", "a.wav", status=1).stderr


@pytest.mark.parametrize("flags", [[], ["--all"]])
def test_a_recording_with_no_nucleus_gets_a_report(sylk, flags):
    soundfile.write("a.wav", np.zeros(16_000), 16_000)
    Path("a.lab").write_text("0 2000000 S\n2000000 5000000 IY1\n")
    shown = sylk("evaluate", "english", "a.wav", "--given", "audio", *flags).stdout
    assert "phone errors: 100.0%" in shown
    report = json.loads(sylk("evaluate", "english", "a.wav", "--given", "audio", "--json").stdout)
    assert report["error"] == {"onset": 1, "peak": 1, "coda": 1, "stress": 1}
    assert report["nuclei"] == {"precision": 0, "recall": 0, "f1": 0}
