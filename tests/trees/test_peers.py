"""Other tools' files, in and out."""

import json
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pytest

import sylkdsl
from sylkdsl.trees.toolkits.mmf import MmfParser
from tests.helpers.kaldi_tree import kaldi_leaves

KALDI = "--questions", "questions.int", "--max-leaves", 500, "--no-merge", "-o", "trees"


@pytest.fixture(scope="module")
def small(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    script = data.parent / "tools/tree_stats.py"
    subprocess.run([sys.executable, script, "small", folder, "--htk"], check=True)
    return folder


@pytest.fixture
def kaldi(program, small, sylk):
    for path in (small / "kaldi").iterdir():
        Path(path.name).symlink_to(path)

    def run(line):
        name, *words = line.split()
        return subprocess.run(
            [program(name), *words], check=True, capture_output=True, text=True
        ).stdout

    return run


def groups(leaves):
    return {tuple(np.flatnonzero(leaves == leaf)) for leaf in set(leaves)}


@pytest.mark.parametrize("roots", ["roots.int", "roots_shared.int"])
def test_the_leaves_are_kaldis_and_kaldi_takes_the_tree(kaldi, sylk, roots):
    kaldi("compile-questions topo questions.int qst")
    stopping = "--max-leaves=500 --thresh=0 --cluster-thresh=0 --round-num-leaves=false"
    kaldi(f"build-tree --binary=false {stopping} treeacc {roots} qst topo theirs")
    built = json.loads(sylk("tree", "build", "treeacc", "--roots", roots, *KALDI, "--json").stdout)
    assert built["leaves"] == 500
    assert roots != "roots.int" or built["gain_per_frame"] == pytest.approx(0.8488, abs=1e-4)
    sylk("tree", "export", "trees", "--to", "kaldi", "-o", "ours")
    assert "num-pdfs 500" in kaldi("tree-info ours")
    kaldi("gmm-init-model ours treeacc topo model")
    contexts = sylkdsl.load_statistics("treeacc").contexts
    ours = kaldi_leaves("ours", contexts)
    assert np.array_equal(ours, sylkdsl.load_trees("trees").leaves_of(contexts))
    assert len(groups(ours) & groups(kaldi_leaves("theirs", contexts))) >= 495


def test_text_statistics_and_compiled_questions_read_alike(kaldi, sylk):
    kaldi("sum-tree-stats --binary=false text treeacc")
    binary, text = (sylkdsl.load_statistics(name) for name in ("treeacc", "text"))
    assert np.array_equal(binary.contexts, text.contexts)
    assert np.allclose(binary.moments, text.moments, rtol=1e-5)
    plain = sylkdsl.plan_trees(binary, questions="questions.int").questions
    for form in ("true", "false"):
        kaldi(f"compile-questions --binary={form} topo questions.int qst")
        assert sylkdsl.plan_trees(binary, questions="qst").questions == plain


def test_context_independent_phones_and_empty_records(kaldi, sylk):
    Path("own").mkdir()
    Path("own/text").write_text(
        "BTS 4 EV 4 -1 0 0 0 1 1 2 2 T GCL 2 0.01 [ 0 \n 2 ] EV 4 -1 0 0 1 1 1 2 2 F "
        "EV 4 -1 0 0 2 1 1 2 2 T GCL 2 0.01 [ 20 \n 202 ] EV 2 -1 0 1 2 T GCL 1 0.01 [ 5 \n 25 ]"
    )
    kaldi("sum-tree-stats own/binary own/text")
    Path("own/questions").write_text("2\n")
    for name in ("own/text", "own/binary"):
        statistics = sylkdsl.load_statistics(name)
        assert sorted(statistics.contexts.tolist()) == [[0, -1, 2, -1], [0, 0, 1, 2], [0, 2, 1, 2]]
        forest = sylkdsl.grow(
            *sylkdsl.plan_trees(statistics, questions="own/questions"), sylkdsl.Growth(min_gain=0)
        )
        assert (forest.gain, forest.independent) == (pytest.approx(2 * np.log(26)), ("2",))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:-5], "ends too soon"),
        (lambda data: data[:7] + b"\xff" * 4 + data[11:], "not whole"),
        (lambda data: data + b"EV", "more than its header says"),
        (lambda data: data[:-8] + b"\xff" * 8, "not finite"),
    ],
)
def test_damaged_statistics_are_refused(small, sylk, change, cause):
    Path("treeacc").write_bytes(change((small / "kaldi/treeacc").read_bytes()))
    assert cause in sylk("tree", "stats", "treeacc", status=1).stderr


def test_a_misspelt_root_is_refused(kaldi, sylk):
    Path("roots").write_text("shared splt 1\n")
    assert (
        "roots:1" in sylk("tree", "build", "treeacc", "--roots", "roots", *KALDI, status=1).stderr
    )


def htk_leaves(trees, name):
    """Follows a trees file as HHEd's `AU` does."""
    asked = {n: re.findall(r'"([^"]*)"', p) for n, p in re.findall(r"QS '(.*?)' \{(.*)\}", trees)}
    centre, leaves = name.split("-")[-1].split("+")[0], []
    for body in re.findall(rf"(?m)^{centre}\[\d\]\n((?:.+\n)+)", trees):
        rows = {at: rest for at, *rest in map(str.split, body.splitlines())}
        at = "0" if "0" in rows else body.strip()
        while rows.get(at):
            question, no, yes = rows[at]
            at = yes if any(fnmatchcase(name, p) for p in asked[question[1:-1]]) else no
        leaves.append(at.strip('"'))
    return leaves


def test_htks_files_give_the_same_trees_and_come_back_consistent(small, sylk):
    inputs = [small / "htk" / name for name in ("hmmdefs", "stats")]
    flags = "--questions", small / "htk/tree.hed", *KALDI[2:], "--json"
    built = json.loads(sylk("tree", "build", *inputs, *flags).stdout)
    assert built["gain_per_frame"] == pytest.approx(0.8488, abs=1e-4)
    sylk("tree", "export", "trees", "--to", "htk", "-o", "htk")
    parser = MmfParser(Path("htk/hmmdefs").read_text())
    parser.parse()
    trees, rows = Path("htk/trees").read_text(), Path("htk/tiedlist").read_text().splitlines()
    assert len(rows) == 45**3
    for row in map(str.split, rows[::499]):
        states = parser.macros["~h", row[-1]].states
        assert [id(parser.macros["~s", n]) for n in htk_leaves(trees, row[0])] == [*map(id, states)]


def test_mixtures_and_shared_states_are_pooled(tmp_path):
    gaussian = "<Mixture> {} 0.5 <Mean> 1 {} <Variance> 1 1 <GConst> 1.8\n"
    model = '~h "{}" <BeginHMM> <NumStates> 3 <State> 2 ~s "quiet" '
    model += "<TransP> 3 0 1 0 0 .5 .5 0 0 0 <EndHMM>\n"
    state = '~o <VecSize> 1 <MFCC_E> ~s "quiet" <NumMixes> 2 '
    state += gaussian.format(1, 0) + gaussian.format(2, 4)
    (tmp_path / "mmf").write_text(state + model.format("sil") + model.format("sp"))
    (tmp_path / "stats").write_text(' 1 "sil" 3 10.0\n 2 "sp" 3 10.0\n')
    statistics = sylkdsl.load_statistics(tmp_path / "mmf", tmp_path / "stats")
    assert statistics.moments.tolist() == [[5, 10, 45]] * 2
    assert statistics.schema.features == "<VECSIZE> 1 <MFCC_E>"
