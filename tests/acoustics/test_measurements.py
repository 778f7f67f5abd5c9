import numpy as np
import pytest
import soundfile

import sylkdsl
from sylkdsl.acoustics import excerpt, spectra
from sylkdsl.acoustics.excerpt import Excerpt, MeasurementSetup, Placement
from sylkdsl.acoustics.formants import formants
from sylkdsl.acoustics.front_end import CURRENT
from sylkdsl.acoustics.pitch import pitch

TIMES = np.arange(16_000) / 16_000


def measure(process, samples, start=20, end=80):
    spec = sylkdsl.check_text(f"phone a\nconstituent peak = any\nprocess p = {process}").require()
    sound = Excerpt(
        lambda: samples.astype(np.float32),
        lambda _, compute: compute(),
        MeasurementSetup(CURRENT, {}),
    )
    placement = Placement({"peak": np.array([[start, end]], float)}, np.array([[10.0, 30.0]]))
    return np.hstack([sound.measure(call, placement)[0] for call in spec.processes["p"]])


@pytest.fixture(scope="module")
def speech(data, tmp_path_factory):
    """Praat centres its frames in a sound. With whole 10 ms and a sample, they fall at ours."""
    folder = tmp_path_factory.mktemp("speech")
    for path in sorted((data / "english/dev").rglob("*.flac"))[::20]:
        samples = soundfile.read(path, dtype="int16")[0]
        soundfile.write(folder / path.name, samples[: (len(samples) - 1) // 160 * 160 + 1], 16_000)
    return sorted(folder.iterdir())


def tracks_beside_praats(paths, peer_job, ceiling=5500):
    """Frames × (f0, F1, F2, F3): ours, and Praat's."""
    theirs = peer_job("praat_tracks", ceiling, *paths)
    ours = []
    for path, track in zip(paths, theirs, strict=True):
        samples = soundfile.read(path, dtype="float32")[0]
        f0 = pitch(samples, CURRENT.pitch)[: len(track)]
        resonances = formants(samples, CURRENT.formants, ceiling)[: len(track), :3]
        ours.append(np.hstack([f0, resonances]))
    return np.vstack(ours), np.vstack(theirs)


def test_pitch_agrees_with_praat(speech, peer_job):
    ours, theirs = (track[:, 0] for track in tracks_beside_praats(speech, peer_job))
    assert np.mean(np.isfinite(ours) == np.isfinite(theirs)) > 0.95
    voiced = np.isfinite(ours + theirs)
    assert np.mean(np.abs(ours / theirs - 1)[voiced] < 0.02) > 0.95


@pytest.mark.parametrize("ceiling", [5500, 5000, 4321])
def test_formants_are_within_15_hertz_of_praats(speech, peer_job, ceiling):
    ours, theirs = tracks_beside_praats(speech, peer_job, ceiling)
    voiced = np.isfinite(theirs[:, 0])
    assert (np.nanmean(np.abs(ours - theirs)[voiced, 1:], axis=0) < 15).all()


def test_a_rising_tone_gives_its_pitch_part_by_part():
    rising = np.sin(2 * np.pi * (100 * TIMES + 50 * TIMES**2))  # 100 Hz + 100 Hz a second
    assert measure("pitch(over: peak, parts: 3)", rising) == pytest.approx([130, 150, 170], abs=1)
    assert measure("pitch(over: before(peak, 100))", rising) == pytest.approx([115], abs=1)
    level, first_cosine = measure("pitch(over: peak, curve: 2)", rising)
    assert level == pytest.approx(150 * 8**0.5, rel=0.01)
    assert first_cosine < 0  # that cosine falls, and the tone rises


def test_noise_has_no_pitch_and_a_flat_spectrum():
    noise = np.random.default_rng(0).normal(size=16_000)
    assert np.isnan(measure("pitch(over: peak)", noise)).all()
    assert measure("voicing(over: peak)", noise) == [0]
    centre, spread, skewness, kurtosis = measure("moments(over: peak)", noise)
    assert (centre, spread) == pytest.approx((4000, 8000 / 12**0.5), rel=0.02)
    assert (skewness, kurtosis) == pytest.approx((0, -1.2), abs=0.06)
    narrow, wide = measure("bands(2000, 3000, 7000, over: peak)", noise)
    assert wide - narrow == pytest.approx(10 * np.log10(4), abs=0.4)


def test_durations_and_spacing_are_log_seconds():
    assert np.exp(measure("duration(peak), spacing", TIMES)) == pytest.approx([0.61, 0.1, 0.3])


def test_cepstra_do_not_depend_on_the_level():
    noise = np.random.default_rng(0).normal(size=16_000).astype(np.float32)
    quiet = spectra.log_mel(noise / 1000, CURRENT.spectrum)
    loud = spectra.log_mel(noise, CURRENT.spectrum)
    assert quiet == pytest.approx(loud, abs=1e-3)


def test_a_plugin_is_found_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "own-1.dist-info").mkdir()
    (tmp_path / "own-1.dist-info/METADATA").write_text("Name: own\nVersion: 1\n")
    (tmp_path / "own-1.dist-info/entry_points.txt").write_text(
        f"[{excerpt.PLUGINS}]\nlength = own_process:length\n"
    )
    (tmp_path / "own_process.py").write_text(
        "def length(samples, rate, scale): return [len(samples) / rate * scale]"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert measure('plugin("length", over: peak, scale: 10)', TIMES) == pytest.approx([6])
    with pytest.raises(sylkdsl.SylkError, match="no installed package"):
        measure('plugin("os.system", over: peak)', TIMES)
