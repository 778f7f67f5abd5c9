import json
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve

import sylkdsl
from sylkdsl.suggestions import constraints
from sylkdsl.suggestions.edits import Edit, Suggestion, Version
from tests.helpers.speech import SYNTHETIC

QUIET = sylkdsl.DataOptions(note=lambda _: None)


@pytest.fixture
def advise(tmp_path):
    """For a dialect of English, with no training, which these kinds do not need."""

    def run(lines, corpus, kind):
        (tmp_path / "my.sylk").write_text(f"extend english\n{lines}\n", "utf-8")
        spec = sylkdsl.load(tmp_path / "my.sylk")
        model = evolve(sylkdsl.load_model("english"), texts=spec.texts)
        return sylkdsl.suggest(model, corpus, QUIET, [kind])

    return run


def test_edits_are_printed_and_made_only_when_asked(sylk):
    spec = Path("my.sylk")
    spec.write_text(
        "extend english\nremove tests net under syllable\n"
        + "".join(f"remove tests under {plane}\n" for plane in ("onset", "peak", "coda", "stress"))
        + "".join(f"remove test {plane}_in_context\n" for plane in ("onset", "peak", "coda"))
        + "test lips at peak by round using peak_sound\n"
        + "test again at peak by round using peak_sound\n"
    )
    before = spec.read_text()
    kinds = ("--only", "test")
    sylk("train", spec, SYNTHETIC, "-o", "model")
    (found,) = json.loads(sylk("suggest", "model", SYNTHETIC, *kinds, "--json").stdout)[
        "suggestions"
    ]
    assert (found["edit"], spec.read_text()) == ("remove test lips", before)
    assert "\n-test lips" in sylk("suggest", "model", SYNTHETIC, *kinds, "--apply", spec).stdout
    assert [*sylkdsl.load(spec).network.tests] == ["again"]
    after = spec.read_text()
    assert "is not the" in sylk("suggest", "model", SYNTHETIC, "--apply", spec, status=1).stderr
    assert spec.read_text() == after


def test_a_refinement_comes_with_a_test_and_lowers_the_error(tmp_path):
    spec = tmp_path / "my.sylk"
    spec.write_text(
        "extend english\nremove tests net under syllable\nremove refine peak by member\n"
        "remove refine rhyme by peak.member and coda.presence\n"
        + "".join(f"remove tests under {plane}\n" for plane in ("peak", "stress"))
        + "remove test peak_in_context\ntest lips at peak by round using peak_sound\n"
    )

    def trained():
        model = sylkdsl.train(spec, SYNTHETIC, QUIET).model
        report = sylkdsl.evaluate(sylkdsl.Classifier(model, "segments"), SYNTHETIC, QUIET)
        return model, report["error"]["peak"]

    model, before = trained()
    sylkdsl.suggest(model, SYNTHETIC, QUIET, ["refinement"]).apply(spec)
    assert "test peak_member at peak by member using peak_sound" in spec.read_text("utf-8")
    assert trained()[1] < before / 2


@pytest.mark.parametrize(
    ("planted", "mended"),
    [
        ("replace phone m [stop labial +voice]", "phone m [nasal labial +voice]"),
        ("replace class rhotics = {ɹ ɝ s}", "class rhotics = rhotics - /s/"),
    ],
)
def test_a_planted_phone_is_named_first(advise, data, planted, mended):
    advice = advise(planted, data / "english/dev", "phone")
    assert advice.suggestions[0].edit.new == mended
    assert f"\n+# replace {mended}\n" in advice.patch


def test_a_ban_that_the_words_contradict(advise):
    ban = "forbid (peak: /æ/, coda: /n d/)"
    found = advise(ban, SYNTHETIC, "constraint").suggestions[0]
    assert found.edit == Edit(old=ban)
    assert "such as and" in found.reason


def test_a_class_that_trees_rebuild_gains_on_other_speakers(advise, data):
    advice = advise("", data / "english/dev", "class")
    assert advice.suggestions
    assert "found_1" in sylkdsl.check_text(advice.after).require().classes


def test_an_edit_that_breaks_the_spec_stays_a_comment(tmp_path):
    (tmp_path / "my.sylk").write_text("phone p a\nclass lips = {p}\nclass more = lips")
    version = Version(sylkdsl.load(tmp_path / "my.sylk").texts)
    changed = version.with_suggestions(
        [Suggestion("class", "Why", 1, "nats", Edit(old="class lips"))]
    )
    assert changed.spec.classes == version.spec.classes
    assert changed.texts[0].text.endswith("# Why. Gain: 1.000 nats.\n# remove class lips\n")


def test_a_rare_pair_of_single_members_is_written_with_their_phones():
    spec = (
        "phone p t a i\nunit s = onset peak\nconstituent onset = {p t}\nconstituent peak = {a i}\n"
    )
    network = sylkdsl.check_text(f"{spec}refine onset, peak by member").require().network
    ((_, (edit,)),) = constraints.rare_pairs(network, np.array([[0, 0], [1, 0], [1, 1]] * 300))
    assert edit.line.startswith("rare (onset: /p/, peak: /i/) with weight")
    assert sylkdsl.check_text(spec + edit.line).spec
