"""Growing trees beside Kaldi's build-tree, and their held-out likelihood. Needs ../shared
and Kaldi."""

import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
import numpy as np
from timing import ROOT, SHARED, SYLK, command, seconds, table

import sylkdsl
from sylkdsl.questions.question_file import read_questions
from sylkdsl.trees.forest import TreeQuestion
from sylkdsl.trees.statistics import add


def beside_kaldi(size: int) -> list[str]:
    described = inputs.statistics(size)
    statistics, leaves = sylkdsl.load_statistics("treeacc"), int(Path("leaves").read_text())
    command("build-tree", "--config=kaldi.conf", "treeacc", "roots.int", "qst", "topo", "theirs")()
    ours = SYLK, "tree", "build", "treeacc", "--questions", "questions.int", "--roots", "roots.int"
    ours += "--max-leaves", leaves, "--no-merge", "-o", "trees"
    (first,) = seconds(command("env", f"NUMBA_CACHE_DIR=compiled-{size}", *ours), rounds=1)
    forest = sylkdsl.load_trees("trees")
    figures = f"{forest.gain_per_frame:.4f}", f"{same_leaves(forest, statistics):.1%}"
    return [described, f"{leaves:,}", *figures, f"{first:.1f}"]


def same_leaves(forest, statistics) -> float:
    """The share of our leaves that hold exactly the contexts of one of Kaldi's."""
    sys.path.insert(0, str(ROOT))
    from tests.helpers.kaldi_tree import kaldi_leaves

    subprocess.run(
        ["copy-tree", "--binary=false", "theirs", "text"], capture_output=True, check=True
    )
    found = forest.leaves_of(statistics.contexts), kaldi_leaves("text", statistics.contexts)
    pairs = np.unique(np.column_stack(found), axis=0).T
    return np.all([np.bincount(each)[each] == 1 for each in pairs], axis=0).sum() / forest.leaves


def hts_classes(plan) -> list[TreeQuestion]:
    """HTS's questions on the two neighbours, with its `ax` and `axr` as ARPAbet writes them."""
    schema, asks = plan.statistics.schema, []
    renamed = {"AH0": "ax", "ER0": "axr", "sil": "pau"}
    spelled = {each: renamed.get(each, each.rstrip("012").lower()) for each in schema.phones}
    for question in read_questions(SHARED / "data/questions/hts/questions_qst001.hed"):
        side, _, topic = question.name.partition("-")
        if side in ("L", "R"):
            phones = {pattern.strip("*^-+=") for pattern in question.patterns}
            values = frozenset(label for label, phone in spelled.items() if phone in phones)
            asks.append(TreeQuestion(topic, ((1 if side == "L" else 3, values),)))
    return asks + [ask for ask in plan.questions if ask.conditions[0][0] == schema.centre]


def held_out_likelihood() -> None:
    corpus = SHARED / "data/english"
    speakers = [sylkdsl.accumulate("english", each) for each in sorted(corpus.glob("train/*"))]
    blocks = [add(speakers[at::4]) for at in range(4)]
    training, dev = add(blocks), sylkdsl.accumulate("english", corpus / "dev")
    declared = sylkdsl.plan_trees(training)
    untied = sylkdsl.baselines(blocks, dev, sylkdsl.grow(*declared, sylkdsl.Growth()))
    rows = [[name, "", f"{score:.3f}"] for name, score in untied.items()]
    syllabic = [
        sylkdsl.accumulate("english", corpus / each, "syllabic") for each in ("train", "dev")
    ]
    plans = {
        "tied, HTS's classes": (declared._replace(questions=hts_classes(declared)), dev),
        "tied, clustered questions": (sylkdsl.plan_trees(training, ask="clustered"), dev),
        "tied, the spec's questions": (declared, dev),
        "tied, with syllable questions": (sylkdsl.plan_trees(syllabic[0]), syllabic[1]),
    }
    for name, (plan, data) in plans.items():
        forest = sylkdsl.grow(*plan, sylkdsl.Growth())
        rows.append([name, f"{forest.leaves:,}", f"{forest.score(data):.3f}"])
    table("Held-out likelihood", ["model", "leaves", "log likelihood a frame"], rows)


def main() -> None:
    held_out_likelihood()
    with TemporaryDirectory() as name, chdir(name):
        rows = [*map(beside_kaldi, range(3))]
    table("Beside Kaldi", ["statistics", "leaves", "gain", "same leaves", "first run, s"], rows)


if __name__ == "__main__":
    main()
