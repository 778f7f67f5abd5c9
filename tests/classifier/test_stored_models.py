"""A stored model gives the same answers whatever happens later, or else says what has changed."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve

import sylkdsl
from sylkdsl.acoustics import front_end
from tests.conftest import RELEASE, ROOT
from tests.faults.damage import repacked
from tests.helpers.speech import COLUMNS, SYNTHETIC, vowel_rows, write_rows

RECORDING = RELEASE / "speech.flac"
QUIET = sylkdsl.DataOptions(note=lambda _: None)


def masses(model, given="audio"):
    syllables = sylkdsl.Classifier(model, given).classify(RECORDING, QUIET)
    return np.array(
        [np.hstack([each.result.masses(p) for p in ("onset", "peak")]) for each in syllables]
    )


def another_front_end():
    usual = front_end.CURRENT
    return evolve(
        usual,
        clip_seconds=1,
        spectrum=evolve(usual.spectrum, mel_bands=24, usual_spread=3.0, window=320),
        formants=evolve(usual.formants, order=8),
        first_pass=evolve(usual.first_pass, context=(-6, -3, 0, 3, 6), least_peak=0.3),
    )


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """One of each format version."""
    path = tmp_path_factory.mktemp("model") / "new"
    sylkdsl.save_model(sylkdsl.train(RELEASE / "speech.sylk", SYNTHETIC, QUIET).model, path)
    return {1: RELEASE / "speech.sylkmodel", 2: path}


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_keeps_its_own_front_end(models, version, monkeypatch):
    before = masses(models[version])
    monkeypatch.setattr(front_end, "CURRENT", another_front_end())
    assert np.array_equal(masses(models[version]), before)


def test_another_front_end_trains_and_is_stored(models, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(front_end, "CURRENT", another_front_end())
        model = sylkdsl.train(RELEASE / "speech.sylk", SYNTHETIC, QUIET).model
        statistics = sylkdsl.accumulate("english", SYNTHETIC, None, QUIET)
    sylkdsl.save_model(model, tmp_path / "model")
    assert np.array_equal(masses(tmp_path / "model", "segments"), masses(model, "segments"))
    assert not np.allclose(masses(model, "segments"), masses(models[2], "segments"), atol=0.01)
    with pytest.raises(sylkdsl.SylkError, match="measured with different settings"):
        sylkdsl.load_trees(RELEASE / "trees.zip").score(statistics)


def test_only_new_models_measure_formants_as_praat_does(models):
    old, new = (sylkdsl.load_model(path) for path in models.values())
    assert (
        old.measurement_setup.front_end.formants.resampler,
        new.measurement_setup.front_end,
    ) == (
        "soxr",
        front_end.CURRENT,
    )
    mended = evolve(old, measurement_setup=new.measurement_setup)
    assert not np.allclose(masses(mended, "segments"), masses(old, "segments"), atol=0.005)


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_keeps_its_network_though_its_spec_now_gives_another(models, version, tmp_path):
    def remove_a_test(description):
        main = description["spec"][0]
        main["text"] = main["text"].replace("test vowel ", "# test vowel ")

    (tmp_path / "model").write_bytes(with_description(models[version], remove_a_test))
    changed = sylkdsl.load_model(tmp_path / "model")
    assert sylkdsl.load(changed.texts).network.tests.keys() < changed.network.tests.keys()
    assert np.array_equal(masses(changed), masses(models[version]))


def test_a_model_of_a_table_has_nothing_that_concerns_sound():
    model = sylkdsl.load_model(RELEASE / "table.sylkmodel")
    assert model.trained_tests
    assert not hasattr(model, "first_pass")
    assert sylkdsl.Classifier(model).reads_tables
    assert not sylkdsl.Classifier(RELEASE / "speech.sylkmodel").reads_tables


def test_a_new_model_is_loaded_without_the_compiler(models):
    script = (
        "import sys, sylkdsl; sylkdsl.load_model(sys.argv[1]); assert 'lark' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script, models[2]]).returncode == 0


def with_description(path, change):
    with zipfile.ZipFile(path) as file:
        description = json.loads(file.read("model.json"))
    change(description)
    return repacked(path.read_bytes(), "model.json", json.dumps(description))


def test_an_old_model_opens_though_its_spec_would_now_be_refused(models, tmp_path):
    def add_a_mistake(description):
        description["spec"][0]["text"] += (
            "process odd = pitch(over: peak, floor: 400, ceiling: 100)"
        )

    (tmp_path / "model").write_bytes(with_description(models[1], add_a_mistake))
    assert np.array_equal(masses(tmp_path / "model"), masses(models[1]))


def test_a_front_end_that_cannot_be_met_is_named(models, tmp_path):
    content = with_description(models[2], lambda found: found["front_end"].update(rate=22_050))
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(sylkdsl.SylkError, match="measured at 22050 Hz"):
        sylkdsl.load_model(tmp_path / "model")


@pytest.mark.parametrize("version", [1, 2])
def test_saving_again_changes_no_answer(models, version, tmp_path):
    sylkdsl.save_model(sylkdsl.load_model(models[version]), tmp_path / "again")
    assert np.array_equal(masses(tmp_path / "again"), masses(models[version]))


@pytest.mark.parametrize(
    ("target", "load", "name"),
    [
        ("sylkdsl.classifier.ensemble_file.Dependence", sylkdsl.load_model, "table.sylkmodel"),
        ("sylkdsl.evidence.network_json.Plane", sylkdsl.load_network, "network.json"),
        ("sylkdsl.trees.storage.Forest", sylkdsl.load_trees, "trees.zip"),
    ],
)
def test_a_bug_while_loading_is_not_called_damage(monkeypatch, target, load, name):
    monkeypatch.setattr(target, None)
    with pytest.raises(TypeError):
        load(RELEASE / name)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('process p = column("f1"), duration(v)\ntest t at v by member using p', "uses both"),
        ('process p = column("f1")\nprocess q = spacing\ntests under v using p, q', "uses both"),
        ("process p = pitch(over: v, floor: 400, ceiling: 100)", "not below its ceiling"),
        ("process p = voicing(over: v, floor: 200, ceiling: 200)", "not below its ceiling"),
    ],
)
def test_what_could_never_be_measured_is_an_error(lines, cause):
    text = f"phone a i\nconstituent v = any\nrefine v by member\n{lines}\n"
    (found,) = sylkdsl.check_text(text).diagnostics
    assert (found.severity, found.code, cause in found.message) == ("error", "bad-process", True)


def test_a_test_that_the_data_cannot_train_is_named(sylk):
    Path("my.sylk").write_text(
        'phone a i u\nconstituent v = any\nprocess p = column("f1")\nprocess q = duration(v)\n'
        "test read at v by member using p\ntest heard at v by member using q\n"
    )
    write_rows(Path("t.csv"), vowel_rows())
    done = sylk("train", "my.sylk", "t.csv", "--label", "vowel", "-o", "model")
    assert "1 test left out, which cannot learn from a table: heard" in done.stderr


def test_dividing_a_list_of_columns_is_seen_by_the_cache(tmp_path):
    names = [f'"c{n}"' for n in range(20)]
    random = np.random.default_rng(0)
    rows = [[v, *map(str, random.normal(n, np.arange(1, 21)))] for n, v in enumerate("ai" * 20)]
    table = write_rows(tmp_path / "t.csv", [["vowel", *(n.strip('"') for n in names)], *rows])

    def spreads(*groups, cache=True):
        columns = ", ".join(f"column({', '.join(group)})" for group in groups)
        spec = sylkdsl.check_text(
            f"phone a i\nconstituent v = any\nprocess p = {columns}\n"
            "test t at v by member using p with classifier: logistic"
        ).require()
        model = sylkdsl.train(spec, table, evolve(QUIET, label=COLUMNS.label, cache=cache)).model
        return model.ensemble.classifiers[0].fitted.scale.tolist()

    whole = spreads(names)
    assert spreads(names[:10], names[10:]) == spreads(names[:10], names[10:], cache=False) != whole


def test_the_cache_is_keyed_on_every_source_file(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "*.ogg", "*.sylkmodel")
    shutil.copytree(ROOT / "sylkdsl", tmp_path / "sylkdsl", ignore=ignored)

    def digest():
        script = "from sylkdsl.support.cache import code_digest; print(code_digest())"
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)

    digests = [digest(), digest()]
    (tmp_path / "sylkdsl/views/moved.py").write_text("")
    digests.append(digest())
    with (tmp_path / "sylkdsl/support/bits.py").open("a") as source:
        source.write("# changed\n")
    assert digests[0] == digests[1]
    assert len({*digests, digest()}) == 3
