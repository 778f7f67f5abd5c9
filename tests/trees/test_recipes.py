"""Trees beside a recipe's own files, in which nothing may be accepted and then ignored."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sylkdsl
from tests.conftest import CASES, RELEASE, ROOT
from tests.helpers.kaldi_tree import kaldi_leaves

TREES, STATISTICS = RELEASE / "trees.zip", RELEASE / "statistics.zip"
QUESTIONS = CASES / "questions"


def write_table(path, phones):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    symbols = ["<eps>", *phones, "#0"]
    Path(path).write_text("".join(f"{symbol} {n}\n" for n, symbol in enumerate(symbols)))
    return {symbol: n for n, symbol in enumerate(symbols)}


@pytest.mark.parametrize("ending", ["", "_B", "_E"])
@pytest.mark.parametrize("flags", [["--phones", "exp/phones.txt", "-o", "tree"], ["-o", "exp"]])
def test_a_kaldi_tree_is_numbered_as_the_recipe_is(sylk, program, ending, flags):
    trees, statistics = sylkdsl.load_trees(TREES), sylkdsl.load_statistics(STATISTICS)
    phones = trees.schema.phones[:0:-1]
    numbers = write_table("exp/phones.txt", [p + e for p in phones for e in ("", "_B", "_E")])
    sylk("tree", "export", TREES, "--to", "kaldi", *flags)
    path = "tree" if "tree" in flags else "exp/tree"
    contexts = statistics.contexts[statistics.contexts.min(axis=1) >= 0]
    renumbered = np.array([numbers.get(phone + ending, 0) for phone in trees.schema.phones])
    theirs = np.column_stack([contexts[:, 0], renumbered[contexts[:, 1:]]])
    assert np.array_equal(kaldi_leaves(path, theirs), trees.leaves_of(contexts))
    info = subprocess.check_output([program("tree-info"), path], text=True)
    assert f"num-pdfs {trees.leaves}" in info


def test_a_table_with_a_phone_that_has_no_tree_is_refused(sylk):
    write_table("lang/phones.txt", ["AA1", "LAU"])
    line = "tree", "export", TREES, "--to", "kaldi", "--phones", "lang/phones.txt", "-o", "tree"
    assert "phones with no tree: `LAU`" in sylk(*line, status=1).stderr
    assert not Path("tree").exists()


@pytest.mark.parametrize("table", ["lang/phones.txt", "lang/phones/phones.txt", "table.txt"])
def test_numbered_questions_are_read_by_their_own_table(sylk, table):
    Path("lang/phones").mkdir(parents=True)
    Path("lang/phones/questions.int").write_text("1 2\n")
    line = ["tree", "build", STATISTICS, "--questions", "lang/phones/questions.int", "-o", "trees"]
    assert "has phones by number" in sylk(*line, status=1).stderr
    write_table(table, ["N", "M"])
    sylk(*line, *(["--phones", table] if table == "table.txt" else []))
    assert "{M N}" in {question.topic for question in sylkdsl.load_trees("trees").questions}


def write_treeacc(path, seed):
    """Two phones in four word positions, of which `_S` is rare."""
    random, records = np.random.default_rng(seed), []
    for centre in range(1, 9):
        for state in range(2):
            frames = random.normal((centre - 1) // 4 + state, 1, 1 if centre % 4 == 0 else 50)
            sums = f"{len(frames)} 0.01 [ {frames.sum()} \n {(frames**2).sum()} ]"
            records.append(f"EV 4 -1 {state} 0 1 1 {centre} 2 1 T GCL {sums}")
    Path(path).write_text(f"BTS {len(records)} {' '.join(records)}")


@pytest.mark.parametrize(
    "roots", [["--spec", "english"], ["--roots", "roots", "--ask", "clustered"]]
)
def test_monophones_score_as_unsplit_trees_do(sylk, roots):
    write_table("phones.txt", [f"{p}_{ending}" for p in ("M", "AA1") for ending in "BEIS"])
    Path("roots").write_text("not-shared split 1 2 3 4\nnot-shared split 5 6 7 8\n")
    write_treeacc("train", 0)
    write_treeacc("dev", 1)
    sylk("tree", "build", "train", *roots, "--min-gain", 1e9, "-o", "trees")
    scores = json.loads(
        sylk("tree", "score", "trees", "dev", "--against", "train", "--json").stdout
    )
    assert scores["monophones"] == pytest.approx(scores["trees"])
    blocks, held_out = [sylkdsl.load_statistics("train")], sylkdsl.load_statistics("dev")
    assert sylkdsl.baselines(blocks, held_out)["monophones"] == pytest.approx(scores["trees"])


@pytest.mark.parametrize("flags", [["toy"], ["english", "--alphabet", "timit"]])
def test_a_spec_that_knows_few_of_the_phones_is_refused(sylk, flags):
    write_table("phones.txt", ["p", "b", "B", "C", "D", "E", "F", "G"])
    write_treeacc("train", 0)
    refusal = sylk("tree", "build", "train", "--spec", *flags, "-o", "trees", status=1).stderr
    assert "lacks 6 of the statistics' 8 phones" in refusal


def test_names_may_be_given_to_statistics_that_were_added_without_them(sylk):
    write_treeacc("train", 0)
    sylk("tree", "stats", "train", "-o", "sum")
    write_table("lang/phones.txt", "abcdefgh")
    assert sylkdsl.load_statistics("sum", phones="lang/phones.txt").schema.phones[8] == "h"
    shutil.copy("train", "lang")
    assert "only some" in sylk("tree", "stats", "train", "lang/train", status=1).stderr


def test_a_question_may_ask_for_any_neighbour(sylk):
    observed = [("m-a+p", 0), ("n-a+t", 0.1), ("m-a", 9), ("n-a", 9.1)]
    statistics = sylkdsl.gather((name, 1, np.eye(30) + mean) for name, mean in observed)
    sylkdsl.save_statistics(statistics, "stats")
    sylk("tree", "build", "stats", "--questions", QUESTIONS / "any_neighbour.hed", "-o", "trees")
    assert "R-NonBoundary? yes" in sylk("tree", "lookup", "trees", "m-a+n").stdout
    assert "R-NonBoundary? no" in sylk("tree", "lookup", "trees", "m-a").stdout


@pytest.mark.parametrize("more", ["", 'QS "L_NonBoundary" { *-* }\n', 'QS "Always" { * }\n'])
def test_a_question_about_any_neighbour_is_imported(sylk, more):
    Path("q.hed").write_text((QUESTIONS / "any_neighbour.hed").read_text() + more)
    sylk("import", "q.hed", "-o", "my.sylk")
    assert sylkdsl.show("my.sylk", "NonBoundary") == ["m", "n", "p", "t"]


@pytest.mark.parametrize("pattern", ["'t-*'", " 'x,y-*' , 't-*' ", '"t-*"'])
def test_hhed_takes_a_pattern_in_either_quotes(tmp_path, pattern):
    hed = tmp_path / "q.hed"
    hed.write_text((QUESTIONS / "single_quotes.hed").read_text().replace("'t-*'", pattern))
    (tmp_path / "u.lab").write_text("t-a+t\na-t+a\n")
    assert sylkdsl.match(hed, tmp_path / "u.lab").matrix.tolist() == [[1, 0], [0, 1]]
    assert sylkdsl.match(hed, tmp_path / "u.lab", "merlin").matrix.tolist() == [[0, 0], [0, 1]]
    assert "never-matches" not in [found.code for found in sylkdsl.audit(hed, note=print)]


def test_merlin_takes_tabs_and_nnmnkwii_does_not():
    (found,) = sylkdsl.audit(QUESTIONS / "tabs.hed", note=print)
    assert re.fullmatch("nnmnkwii needs a space.*", found.message)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX paths")
def test_trees_grow_where_numba_can_keep_nothing(tmp_path):
    """A file stands where each folder would be made, which stops even the superuser."""
    shutil.copytree(
        ROOT / "sylkdsl", tmp_path / "sylkdsl", ignore=lambda *_: ["__pycache__", "synthetic"]
    )
    for name in "sylkdsl/trees/__pycache__", "home":
        (tmp_path / name).write_text("")
    write_treeacc(tmp_path / "train", 0)
    hidden = "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"
    environment = {k: v for k, v in os.environ.items() if k not in hidden} | {
        "HOME": str(tmp_path / "home")
    }
    line = "-m sylkdsl tree build train --ask clustered -o trees"
    subprocess.run([sys.executable, *line.split()], cwd=tmp_path, env=environment, check=True)
    assert sylkdsl.load_trees(tmp_path / "trees").leaves >= 16


def test_numbas_cache_changes_no_byte(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for name in "compiled", "cached":
        build = "tree", "build", STATISTICS, "--min-gain", "0", "-o", tmp_path / name
        subprocess.run([sys.executable, "-m", "sylkdsl", *build], env=environment, check=True)
    assert (tmp_path / "compiled").read_bytes() == (tmp_path / "cached").read_bytes()
