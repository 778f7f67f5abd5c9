import pytest

from sylkdsl import SylkError
from sylkdsl.formats import textgrid
from sylkdsl.formats.files import read_text
from sylkdsl.formats.textgrid import Interval, TextGrid, Tier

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


def as_praat_reads(parselmouth, path):
    call, grid = parselmouth.praat.call, parselmouth.read(str(path))
    tiers = []
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        if call(grid, "Is interval tier", tier):
            asks = [
                "Get start time of interval",
                "Get end time of interval",
                "Get label of interval",
            ]
            count = call(grid, "Get number of intervals", tier)
        else:
            asks = ["Get time of point", "Get time of point", "Get label of point"]
            count = call(grid, "Get number of points", tier)
        tiers.append([tuple(call(grid, ask, tier, at + 1) for ask in asks) for at in range(count)])
    return tiers


def test_awkward_files_are_read_as_praat_reads_them(data, peer):
    paths = sorted((data / "textgrids").glob("*.TextGrid"))
    assert len(paths) > 10
    for path in paths:
        grid = textgrid.parse(read_text(path), path.name)
        assert [tier.items for tier in grid.tiers] == as_praat_reads(peer("parselmouth"), path), (
            path
        )


def test_praat_reads_what_we_write(peer, tmp_path):
    (tmp_path / "out.TextGrid").write_text(textgrid.dumps(GRID), "utf-8")
    assert as_praat_reads(peer("parselmouth"), tmp_path / "out.TextGrid") == [
        t.items for t in GRID.tiers
    ]


def test_we_read_what_we_write():
    assert textgrid.parse(textgrid.dumps(GRID), "grid") == GRID


def test_every_truncation_is_refused():
    text = textgrid.dumps(GRID).rstrip()
    for length in range(len(text)):
        with pytest.raises(SylkError, match="grid is not a"):
            textgrid.parse(text[:length], "grid")


@pytest.mark.parametrize(
    ("old", "new"), [("size = 2", "size = 99999999999"), ("size = 2", "size = 1"), ("5e-05", "0,5")]
)
def test_a_damaged_file_is_refused(old, new):
    with pytest.raises(SylkError, match="not a whole TextGrid"):
        textgrid.parse(textgrid.dumps(GRID).replace(old, new), "grid")
