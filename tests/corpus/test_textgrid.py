import pytest

from sylkdsl import SylkError
from sylkdsl.corpus import textgrid
from sylkdsl.corpus.textgrid import Interval, TextGrid, Tier
from sylkdsl.support.files import read_text

GRID = TextGrid(
    -0.5,
    1.0,
    [
        Tier(
            'say "x" ! 3',
            -0.5,
            1.0,
            [Interval(-0.5, 5e-05, 'a "b"\n4 <c>'), Interval(5e-05, 1.0, "t͡ʃ")],
        ),
        Tier("nuclei", -0.5, 1.0, [Interval(0.1 + 0.2, 0.1 + 0.2, "!")], points=True),
    ],
)


def items(grid):
    return [[[*item] for item in tier.items] for tier in grid.tiers]


def test_awkward_files_are_read_as_praat_reads_them(data, peer_job):
    paths = sorted((data / "textgrids").glob("*.TextGrid"))
    assert len(paths) > 10
    for path, theirs in zip(paths, peer_job("praat_tiers", *paths), strict=True):
        assert items(textgrid.parse(read_text(path), path.name)) == theirs, path


def test_praat_reads_what_we_write(peer_job, tmp_path):
    (tmp_path / "out.TextGrid").write_text(textgrid.dumps(GRID), "utf-8")
    assert peer_job("praat_tiers", tmp_path / "out.TextGrid") == [items(GRID)]


def test_we_read_what_we_write():
    assert textgrid.parse(textgrid.dumps(GRID), "grid") == GRID


def test_every_truncation_is_refused():
    text = textgrid.dumps(GRID).rstrip()
    for length in range(len(text)):
        with pytest.raises(SylkError, match=r"grid.* is not a"):
            textgrid.parse(text[:length], "grid")


@pytest.mark.parametrize(
    ("old", "new"), [("size = 2", "size = 99999999999"), ("size = 2", "size = 1"), ("5e-05", "0,5")]
)
def test_a_damaged_file_is_refused(old, new):
    with pytest.raises(SylkError, match="not a whole TextGrid"):
        textgrid.parse(textgrid.dumps(GRID).replace(old, new), "grid")
