import pytest

import sylkdsl
from sylkdsl.corpus.index import index_labels

EXPECTED = [(0.0, 0.1, "sil"), (0.1, 0.25, "k"), (0.25, 0.5, "ae")]
FILES = {
    "u.phn": "0 1600 sil\n1600 4000 k\n4000 8000 ae\n",
    "u.lab": '0 1000000 sil\n1000000 2500000 sil-k+ae -31.5\n2500000 5000000 "ae"\n',
    "festival/u.lab": "separator ;\nnfields 1\n#\n0.1 121 sil\n0.25 121 k\n0.5 121 ae\n",
    "all.mlf": '#!MLF!#\n"*/u.lab"\n0 1000000 sil\n1000000 2500000 k\n2500000 5000000 ae\n.\n',
    "all.ctm": ";; phones\nu 1 0.25 0.25 ae_E\nu 1 0 0.1 sil\nu 1 0.1 0.15 k_B\n",
}


def tiers(folder, name, text, encoding="utf-8"):
    (path := folder / name.rpartition("/")[2]).write_bytes(text.encode(encoding))
    (utterance,) = index_labels(folder, print).utterances
    assert utterance.labels.file == path
    return {tier.name: tier.items for tier in utterance.read_labels().grid.tiers}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_format_gives_the_same_intervals(tmp_path, name, encoding):
    text = FILES[name] if encoding == "utf-8" else FILES[name].replace("\n", " \r\n").rstrip()
    assert tiers(tmp_path, name, text, encoding)["phones"] == EXPECTED


def test_words_come_from_kaldis_endings_and_htks_names(tmp_path):
    assert tiers(tmp_path, "all.ctm", FILES["all.ctm"])["words"][1][:2] == (0.1, 0.5)
    (tmp_path / "all.ctm").unlink()
    named = "0 1000000 k -3.5 CAT\n1000000 2000000 ae\n2000000 3000000 ah A\n"
    assert tiers(tmp_path, "u.lab", named)["words"] == [(0, 0.2, "CAT"), (0.2, 0.3, "A")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("u.lab", "the cat sat\n", "u.lab:1: expected a start"),
        ("u.phn", "0 9000 a\n100 200 b\n", "overlap"),
        ("u.phn", "500 100 a\n", "run forward"),
        ("all.mlf", FILES["all.mlf"][:-2], "ends inside the entry for `u`"),
    ],
)
def test_bad_labels_name_their_cause(tmp_path, name, text, cause):
    with pytest.raises(sylkdsl.SylkError, match=cause):
        tiers(tmp_path, name, text)
