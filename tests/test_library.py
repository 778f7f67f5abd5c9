"""The library takes what is plainly meant, refuses the rest, and changes no global setting."""

import numpy as np
import pytest
import soundfile
from threadpoolctl import threadpool_info, threadpool_limits

import sylkdsl
from tests.conftest import CASES, RELEASE
from tests.helpers.speech import FROGS

WORDS, TABS = RELEASE / "words.dict", CASES / "questions/tabs.hed"
TABLE = RELEASE / "table.csv"
QUIET = sylkdsl.DataOptions(note=lambda _: None)


def trees():
    return sylkdsl.load_trees(RELEASE / "trees.zip")


def statistics():
    return sylkdsl.load_statistics(RELEASE / "statistics.zip")


WRONG_CALLS = {
    "not `Kaldi`": lambda: sylkdsl.export_trees(trees(), "Kaldi", "out"),
    "not `typo`": lambda: sylkdsl.Classifier("english", weighing="typo"),
    "not 95": lambda: sylkdsl.Schedule(confidence=95),
    "not nan": lambda: sylkdsl.Schedule(budget=float("nan")),
    "none can be negative": lambda: sylkdsl.Dempster([[1, 3]]).combine([1.5, -0.5]),
    "must sum to 1": lambda: sylkdsl.Dempster([[1, 3]]).combine([60, 40]),
    "must be 2 masses": lambda: sylkdsl.Dempster([[1, 3]]).combine([1]),
    "not `HTS`": lambda: sylkdsl.match(TABS, CASES / "labels/states.lab", "HTS"),
    "not `frame`": lambda: sylkdsl.match(TABS, CASES / "labels/states.lab", level="frame"),
    "not `htk`": lambda: sylkdsl.write_labels("english", WORDS, "out", dialect="htk"),
    "not `all`": lambda: sylkdsl.plan_trees(statistics(), ask="all"),
    "not `gini`": lambda: sylkdsl.Growth(criterion="gini"),
    "not 0": lambda: sylkdsl.accumulate("english", RELEASE, states=0),
    "none can be chosen": lambda: sylkdsl.export_trees(trees(), "kaldi", "out", statistics()),
    "a model comes from": lambda: sylkdsl.Classifier(sylkdsl.load("toy")),
}


@pytest.mark.parametrize("cause", WRONG_CALLS)
def test_a_wrong_setting_is_refused(cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sylkdsl.SylkError, match=cause):
        WRONG_CALLS[cause]()
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        (f"classify english {FROGS} --speaker who", 1, "no column of speakers"),
        (f"classify english {FROGS} --phone-tier 1", 1, "no tier"),
        (f"classify english {FROGS} --to textgrid --confidence 0.9", 2, "--confidence has no"),
        (f"classify english {FROGS} --json --to csv", 2, "--json has no effect"),
        (f"classify {RELEASE}/table.sylkmodel {TABLE} --given nuclei", 2, "--given has no effect"),
        (f"coverage english {WORDS} --word-tier 1", 1, "no tier"),
        (f"tree stats {RELEASE}/statistics.zip --phones {WORDS}", 2, "--phones has no effect"),
        (f"tree stats {RELEASE}/statistics.zip --centre 1", 1, "only Kaldi's"),
        (f"tree export {RELEASE}/trees.zip --to htk --phones {WORDS} -o out", 1, "only a Kaldi"),
        (f"import {TABS} --inventory 1 -o out.sylk", 1, "no feature table"),
        (f"questions audit {TABS} --alphabet ipa", 1, "needs the spec"),
        ("atlas english --alphabet arpabet", 2, "without --data"),
    ],
)
def test_an_option_that_could_have_no_effect_is_refused(sylk, line, status, cause):
    assert cause in sylk(*line.split(), status=status).stderr


@pytest.mark.parametrize("spec", ["abcd", sylkdsl.load("abcd"), RELEASE / "build"], ids=type)
def test_a_reasoner_takes_a_spec_a_name_or_a_build(spec):
    result = sylkdsl.Reasoner(spec).reason({"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}})
    assert result.masses("x").tolist() == pytest.approx([0.3, 0.3, 0.2, 0.2])


def test_a_name_serves_for_a_spec_or_a_model(english):
    assert sylkdsl.coverage("english", WORDS).parsed == 3
    assert sylkdsl.build("english") == sylkdsl.build(english)
    assert sylkdsl.describe("english", ["m", "n", "ŋ"]).exact == "[nasal]"
    assert sylkdsl.WordParser("english", "arpabet").parse(["AH0", "B", "AW1", "T"]).ends == [1, 4]
    assert next(sylkdsl.Classifier("english").classify(FROGS)).leaders("peak", 1)[0][0] == "aɪ"
    assert sylkdsl.evaluate("english", RELEASE / "speech.flac", QUIET)["syllables"] == 3


def test_a_loaded_spec_serves_for_a_path(english):
    assert sylkdsl.show(english, "[nasal]") == ["m", "n", "ŋ"]
    assert sylkdsl.diff(english, "english") == []
    assert sylkdsl.accumulate(english, RELEASE / "speech.flac").schema.texts == english.texts


def test_interleaved_iterators_leave_blas_as_it_was(tmp_path):
    def threads():
        return [library["num_threads"] for library in threadpool_info()]

    soundfile.write(
        tmp_path / "long.wav", np.resize(soundfile.read(FROGS)[0], 16_000 * 130), 16_000
    )
    classifier = sylkdsl.Classifier("english")
    with threadpool_limits(2):
        before = threads()
        short = classifier.classify(FROGS)
        next(short)
        assert threads() == before
        first, second = (classifier.classify(tmp_path / "long.wav") for _ in range(2))
        assert all(a.time == b.time for a, b in zip(first, second, strict=True))
        assert threads() == before
