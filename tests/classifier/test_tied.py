import numpy as np
import pytest

import sylkdsl
from sylkdsl.classifier import sampling
from sylkdsl.classifier.gaussians import TiedGaussians
from tests.helpers.speech import write_rows

SPEC = """phone p k i u
unit syllable = onset peak
constituent onset = {p k}
constituent peak = {i u}
refine onset, peak by member
process burst = column("burst")
process f2 = column("f2")
test place at onset by member using burst
test quality at peak by member using f2 with classifier: KIND
"""
OPTIONS = sylkdsl.DataOptions(label="syllable", speaker="who")


def table(path, seed):
    """/p i/ and /k u/ have the same formant, so only the onset can tell their vowels apart."""
    random, centres = np.random.default_rng(seed), {"p u": 0, "p i": 8, "k u": 8, "k i": 16}
    rows = [
        [f"s{n % 5}", label, f"{random.normal(8 * (label[0] == 'k'))}", f"{random.normal(centre)}"]
        for n in range(100)
        for label, centre in centres.items()
    ]
    return write_rows(path, [["who", "syllable", "burst", "f2"], *rows])


def trained(tmp_path, kind):
    (tmp_path / "my.sylk").write_text(SPEC.replace("KIND", kind))
    model = sylkdsl.train(tmp_path / "my.sylk", table(tmp_path / "train.csv", 0), OPTIONS).model
    sylkdsl.save_model(model, tmp_path / "model")
    return sylkdsl.Classifier(sylkdsl.load_model(tmp_path / "model"))


@pytest.mark.parametrize(("kind", "error"), [("gaussian", 0.25), ("tied", 0), ("tied(onset)", 0)])
def test_the_onset_settles_an_ambiguous_vowel(tmp_path, kind, error):
    report = sylkdsl.evaluate(trained(tmp_path, kind), table(tmp_path / "new.csv", 1), OPTIONS)
    assert report["error"]["peak"] == pytest.approx(error, abs=0.06)


def test_context_comes_from_the_masses_and_not_from_labels(tmp_path):
    unlabelled = write_rows(tmp_path / "new.csv", [["burst", "f2"], ["0", "8"], ["8", "8"]])
    peaks = [each.result.lattice["peak"] for each in trained(tmp_path, "tied").classify(unlabelled)]
    assert [cells[0].members for cells in peaks] == [("i",), ("u",)]
    assert [sum(cell.mass for cell in cells) for cells in peaks] == pytest.approx([1, 1])


def test_leaves_share_their_trees_mass_by_hand():
    tied = TiedGaussians(
        centre=np.zeros(1),
        scale=np.ones(1),
        projection=np.eye(1),
        means=np.zeros((3, 1)),
        whiteners=np.ones((3, 1, 1)),
        log_weights=np.log([0.1, 0.3, 0.6]),
        classes=np.zeros(3),
        roots=np.array([0.0, 0, 1]),
        contexts=np.array([[1.0, 0], [0, 1], [1, 1]]),
    )
    masses = np.array([[0.5, 0.9], [0.5, 0.1]])
    prior = np.array([0.5, 0.5])
    shares = np.exp(tied.log_weights[:, None] + tied.weight_shifts([masses], [prior]))
    # 0.1 × 1.8 against 0.3 × 0.2 is 3 to 1, of their tree's 0.4.
    assert pytest.approx(np.array([[0.1, 0.3, 0.6], [0.3, 0.1, 0.6]])) == shares.T


def test_an_unknown_context_is_named():
    (found,) = sylkdsl.check_text(SPEC.replace("KIND", "tied(onsett)")).diagnostics
    assert (found.code, found.span.text) == ("unknown-name", "onsett")


def test_a_long_corpus_is_cut_down_to_its_rare_members_first():
    members = np.zeros((10 * sampling.MAX_SYLLABLES, 2), int)
    members[1::1400, 1] = 1
    held = np.arange(len(members)) % 7 == 0
    chosen = sampling.some_syllables(members, held)
    assert chosen.sum() == sampling.MAX_SYLLABLES
    assert chosen[held].mean() == pytest.approx(0.1)
    assert chosen[members[:, 1] == 1].all()
