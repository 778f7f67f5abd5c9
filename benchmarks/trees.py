"""Growing trees beside Kaldi's build-tree, and their held-out likelihood. Needs ../shared
and Kaldi."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import ROOT, SHARED, SYLK, command, megabytes, seconds, table

import sylkdsl
from sylkdsl.formats.question_file import read_questions
from sylkdsl.trees.forest import Ask
from sylkdsl.trees.statistics import add

LEAVES = {"small": 500, "wsj": 6_000, "large": 10_000}
os.environ["PATH"] += os.pathsep + str(ROOT / ".peers/kaldi/bin")


def beside_kaldi(size: str, seed: int, folder: Path) -> list[str]:
    command(sys.executable, SHARED / "tools/tree_stats.py", size, folder, "--seed", seed)()
    os.chdir(folder / "kaldi")
    statistics, leaves = sylkdsl.load_statistics("treeacc"), LEAVES[size]
    width = len(statistics.scheme.columns) - 1
    window = f"--context-width={width}", f"--central-position={width // 2}"
    command("compile-questions", *window, "topo", "questions.int", "qst")()
    theirs = "build-tree", *window, f"--max-leaves={leaves}", "--thresh=0", "--cluster-thresh=0"
    theirs += "--round-num-leaves=false", "treeacc", "roots.int", "qst", "topo", "theirs"
    ours = SYLK, "tree", "build", "treeacc", "--questions", "questions.int", "--roots", "roots.int"
    ours += "--max-leaves", leaves, "--no-merge", "-o", "trees"
    plan = sylkdsl.plan_trees(statistics, questions="questions.int", roots="roots.int")
    library = partial(sylkdsl.grow, *plan, sylkdsl.Growth(max_leaves=leaves, merge=False))
    forest = library()
    kaldi, *times = seconds(
        command(*theirs), library, command(*ours), rounds=3 + 4 * (size != "large")
    )
    (first,) = seconds(command("env", f"NUMBA_CACHE_DIR={folder / size}-{seed}", *ours), rounds=1)
    sizes = f"{megabytes(*theirs):.0f} / {megabytes(*ours):.0f}"
    ratios = (f"{each:.2f} ({kaldi / each:.1f}×)" for each in times)
    figures = f"{forest.gain_per_frame:.4f}", f"{same_leaves(forest, statistics):.1%}"
    return [f"{size}, seed {seed}", f"{kaldi:.2f}", *ratios, f"{first:.1f}", sizes, *figures]


def same_leaves(forest, statistics) -> float:
    """The share of our leaves that hold exactly the contexts of one of Kaldi's."""
    sys.path.insert(0, str(ROOT))
    from tests.support.kaldi_tree import kaldi_leaves

    subprocess.run(
        ["copy-tree", "--binary=false", "theirs", "text"], capture_output=True, check=True
    )
    found = forest.leaves_of(statistics.contexts), kaldi_leaves("text", statistics.contexts)
    pairs = np.unique(np.column_stack(found), axis=0).T
    return np.all([np.bincount(each)[each] == 1 for each in pairs], axis=0).sum() / forest.leaves


def hts_classes(plan) -> list[Ask]:
    """HTS's questions on the two neighbours, with its `ax` and `axr` as ARPAbet writes them."""
    scheme, asks = plan.statistics.scheme, []
    renamed = {"AH0": "ax", "ER0": "axr", "sil": "pau"}
    spelled = {each: renamed.get(each, each.rstrip("012").lower()) for each in scheme.phones}
    for question in read_questions(SHARED / "data/questions/hts/questions_qst001.hed"):
        side, _, topic = question.name.partition("-")
        if side in ("L", "R"):
            phones = {pattern.strip("*^-+=") for pattern in question.patterns}
            values = frozenset(label for label, phone in spelled.items() if phone in phones)
            asks.append(Ask(topic, ((1 if side == "L" else 3, values),)))
    return asks + [ask for ask in plan.asks if ask.conditions[0][0] == scheme.centre]


def held_out_likelihood() -> None:
    corpus = SHARED / "data/english"
    speakers = [sylkdsl.accumulate("english", each) for each in sorted(corpus.glob("train/*"))]
    blocks = [add(speakers[at::4]) for at in range(4)]
    training, dev = add(blocks), sylkdsl.accumulate("english", corpus / "dev")
    rows = [[name, "", f"{score:.3f}"] for name, score in sylkdsl.baselines(blocks, dev).items()]
    declared = sylkdsl.plan_trees(training)
    syllabic = [
        sylkdsl.accumulate("english", corpus / each, "syllabic") for each in ("train", "dev")
    ]
    plans = {
        "tied, HTS's classes": (declared._replace(asks=hts_classes(declared)), dev),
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
    with TemporaryDirectory() as name:
        cases = [(size, 0) for size in LEAVES] + [("wsj", 1)]
        rows = [beside_kaldi(size, seed, Path(name)) for size, seed in cases]
    header = (
        "build-tree",
        "library",
        "command",
        "first run",
        "MB, theirs / ours",
        "gain",
        "same leaves",
    )
    table("Seconds", ["statistics", *header], rows)


if __name__ == "__main__":
    main()
