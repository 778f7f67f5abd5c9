"""A real Dask scheduler on loopback, with two worker processes."""

import os
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve

import sylkdsl
from sylkdsl.acoustics import audio
from tests.helpers.speech import SYNTHETIC

SPEC = """extend english
remove tests net under syllable
remove tests under onset
remove tests under coda
process voice = centred(mfcc(4, over: peak))
test resonance at peak by member using voice with classifier: tied
"""
LOCAL = sylkdsl.DataOptions(cache=False, note=lambda _: None)


@pytest.fixture(scope="module")
def cluster(peer):
    with peer("distributed").LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as running:
        yield running


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "my.sylk").write_text(SPEC)
    return tmp_path / "my.sylk"


def at_step(title, number, act):
    @contextmanager
    def progress(shown, steps):
        counts = iter(range(steps))
        yield lambda: shown == title and next(counts) == number and act()

    return progress


def test_training_and_classifying_survive_a_killed_worker(cluster, spec, tmp_path):
    killed = []

    def kill():
        killed.append(next(iter(cluster.workers.values())).pid)
        os.kill(killed[-1], signal.SIGKILL)

    remote = evolve(
        LOCAL, cluster=cluster.scheduler_address, progress=at_step("Measuring", 5, kill)
    )
    found = []
    for options in LOCAL, remote:
        sylkdsl.save_model(model := sylkdsl.train(spec, SYNTHETIC, options).model, tmp_path / "m")
        syllables = sylkdsl.Classifier(model).classify(SYNTHETIC, options)
        results = [(each.place, each.result.lattice) for each in syllables]
        found.append(((tmp_path / "m").read_bytes(), results))
    assert killed
    assert len(found[0][1]) > 100
    assert found[0] == found[1]


def test_accumulating_from_another_working_folder(cluster, sylk):
    Path("corpus").symlink_to(SYNTHETIC)
    sylk("tree", "accumulate", "english", "corpus", "-o", "local")
    for name in "remote", "resumed":
        address = cluster.scheduler_address
        sylk("tree", "accumulate", "english", "corpus", "-o", name, "--cluster", address)
        local, remote = map(sylkdsl.load_statistics, ("local", name))
        assert np.array_equal(local.contexts, remote.contexts)
        assert np.array_equal(local.moments, remote.moments)


def test_an_interrupted_run_resumes_from_the_cache(spec, tmp_path, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setenv("SYLK_CACHE", str(tmp_path / "cache"))
    cached, read, real = evolve(LOCAL, cache=True), [], audio.read_sound
    with pytest.raises(KeyboardInterrupt):
        sylkdsl.train(spec, SYNTHETIC, evolve(cached, progress=at_step("Reading", 19, interrupt)))
    monkeypatch.setattr(audio, "read_sound", lambda *place: read.append(place) or real(*place))
    assert sylkdsl.train(spec, SYNTHETIC, cached).model.trained_tests
    assert len(read) <= len([*SYNTHETIC.rglob("*.ogg")]) - 20


def test_an_address_that_is_none_is_reported(peer, sylk):
    peer("distributed")
    shown = sylk("classify", "english", SYNTHETIC, "--cluster", "nonsense://", status=1)
    assert "no Dask scheduler answers" in shown.stderr
