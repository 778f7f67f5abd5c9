"""A message names a setting as the library's argument, and as the command's flag."""

import pytest

import sylkdsl
from sylkdsl.corpus import textgrid
from sylkdsl.corpus.textgrid import Interval, TextGrid, Tier
from sylkdsl.support.messages import for_command


def refusal(path):
    with pytest.raises(sylkdsl.SylkError) as raised:
        sylkdsl.coverage("english", path)
    return raised.value


@pytest.mark.parametrize(
    ("names", "argument", "flag"),
    [
        (["one", "two"], "`tiers=TierChoice(phones=...)`", "--phone-tier"),
        (["phones", "words", "word"], "`tiers=TierChoice(words=...)`", "--word-tier"),
    ],
)
def test_an_unclear_tier(tmp_path, names, argument, flag):
    tiers = [Tier(name, 0, 1, [Interval(0, 1, "AA1")]) for name in names]
    path = tmp_path / "a.TextGrid"
    path.write_text(textgrid.dumps(TextGrid(0, 1, tiers)))
    error = refusal(path)
    assert f"Choose with {argument}, by name" in str(error)
    assert f"Choose with {flag}, by name" in for_command(error)


def test_an_alphabet_that_does_not_fit(tmp_path):
    path = tmp_path / "a.dict"
    path.write_text("word QQ XX\n")
    error = refusal(path)
    assert "Choose one with `alphabet` to see" in str(error)
    assert "Choose one with --alphabet to see" in for_command(error)
