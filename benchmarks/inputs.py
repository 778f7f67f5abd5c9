"""Inputs of each kind at three sizes. `python inputs.py KIND SIZE` makes one in the working folder.

Size 0 is small, 1 is large, and 2 is at least ten times large.
"""

import json
import random
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import soundfile
from timing import ROOT, SHARED, SYLK, command

import sylkdsl
from sylkdsl.support.wording import counted

DATA = SHARED / "data"
DEV, TRAIN = DATA / "english/dev", DATA / "english/train"


def spec(size: int) -> str:
    """Spanish; or classes that each use a later one, with assertions, refinements and tests."""
    text, lines = (ROOT / "specs/spanish.sylk").read_text("utf-8"), (0, 1_000, 10_000)[size]
    if lines:
        draw, phones = random.Random(lines), [f"p{n}" for n in range(40)]
        rows = [f"phone {' '.join(phones)}", "constituent x = any any?"]
        for n in range(lines // 4):
            some, others = (" ".join(draw.sample(phones, count)) for count in (5, 12))
            later = f"c{n + 1} - {{{others}}} | " if n + 1 < lines // 4 else ""
            rows += [
                f"class c{n} = {later}{{{some}}}",
                f"assert {{{some}}} <= c{n}",
                f"refine x by r{n} {{ yes{n} = c{n} ..., no{n} = else }}",
                f"test t{n} at x by r{n}",
            ]
        text = "\n".join([*rows, ""])
    Path("a.sylk").write_text(text, "utf-8")
    Path("b.sylk").write_text(f"{text}class edited = any\n", "utf-8")
    return f"{lines:,} lines" if lines else "`spanish`"


def lexicon(size: int) -> str:
    """CMUdict, and for ten times its size, its pronunciations under new names."""
    rows = [line.split("#")[0].split() for line in (DATA / "cmudict/cmudict.dict").open()]
    draw = random.Random(0)
    if size == 2:
        rows += [[f"w{n}", *draw.choice(rows)[1:]] for n in range(9 * len(rows))]
    rows = rows[:: 1 if size else 200]
    Path("words").write_text("".join(" ".join(row) + "\n" for row in rows))
    return f"{len(rows):,} words"


def evidence(size: int) -> str:
    tests, draw = sylkdsl.load("spanish").network.tests, np.random.default_rng(0)
    with Path("evidence").open("w") as file:
        for _ in range(count := (1, 2_000, 20_000)[size]):
            record = {
                name: dict(
                    zip(
                        (each.name for each in test.classes),
                        draw.dirichlet([2] * len(test.classes)).round(5).tolist(),
                        strict=True,
                    )
                )
                for name, test in tests.items()
            }
            print(json.dumps(record), file=file)
    return counted(count, "syllable")


def table(size: int) -> str:
    """Hillenbrand's vowels, with each copy by other speakers."""
    header, *rows = (line.split(",") for line in (DATA / "vowels/h95.csv").read_text().splitlines())
    at, copies = header.index("speaker"), (1, 10, 100)[size]
    rows = [[*row[:at], f"{row[at]}-{n}", *row[at + 1 :]] for n in range(copies) for row in rows]
    Path("table.csv").write_text("".join(",".join(row) + "\n" for row in [header, *rows]))
    return f"{len(rows):,} rows"


def _linked(paths: list[Path], copies: int) -> str:
    seconds = 0.0
    for path in paths:
        for copy in range(copies):
            link = Path("corpus", f"{path.parent.name}-{copy}", path.name)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
        seconds += copies * soundfile.info(path).duration if path.suffix != ".TextGrid" else 0
    return f"{seconds / 60:,.0f} minutes"


def corpus(size: int) -> str:
    return _linked(sorted(TRAIN.glob("*/*") if size else DEV.glob("*/*1.*")), (1, 1, 10)[size])


def speech(size: int) -> str:
    """Of speakers that the bundled model has not heard."""
    return _linked(sorted(DEV.glob("*/*" if size else "*/*1.*")), (1, 1, 10)[size])


def recording(size: int) -> str:
    sounds = [soundfile.read(path, dtype="int16")[0] for path in sorted(DEV.glob("*/*.flac"))]
    seconds = (15, 18 * 60, 180 * 60)[size]
    soundfile.write("a.wav", np.resize(np.concatenate(sounds[1:]), seconds * 16_000), 16_000)
    return f"{seconds // 60} minutes" if size else f"{seconds} s"


def labels(size: int) -> str:
    """Distinct labels, with each block drawn from a different sample label."""
    paths = sorted(DATA.glob("questions/hts/labels/*.lab"))
    rows = [line.split()[-1] for path in paths for line in path.open()]
    blocks = list(zip(*(re.split("(?=/[A-Z]:)", row) for row in rows), strict=True))
    draw, made = random.Random(0), {}
    while len(made) < (100, 100_000, 1_000_000)[size]:
        made["".join(map(draw.choice, blocks))] = None
    Path("all.lab").write_text("".join(f"{n} {n + 1} {label}\n" for n, label in enumerate(made)))
    shutil.copy(DATA / "questions/merlin/questions-radio_dnn_416.hed", "a.hed")
    return f"{len(made):,} labels"


def statistics(size: int) -> str:
    """Generated, in Kaldi's format, with the questions compiled for `build-tree`."""
    name, leaves, width = (("small", 500, 3), ("wsj", 6_000, 3), ("large", 10_000, 5))[size]
    command(sys.executable, SHARED / "tools/tree_stats.py", name, "made")()
    shutil.copytree("made/kaldi", ".", dirs_exist_ok=True)
    shutil.rmtree("made")
    window = f"--context-width={width}", f"--central-position={width // 2}"
    command("compile-questions", *window, "topo", "questions.int", "qst")()
    options = f"--max-leaves={leaves}", "--thresh=0", "--cluster-thresh=0"
    Path("kaldi.conf").write_text("\n".join([*window, *options, "--round-num-leaves=false\n"]))
    Path("leaves").write_text(str(leaves))
    return (
        f"{len(np.unique(sylkdsl.load_statistics('treeacc').contexts[:, 1:], axis=0)):,} contexts"
    )


def trees(size: int) -> str:
    """Grown on speech, with a recording and its words to align."""
    leaves = (200, 1_000, 10_000)[size]
    command(SYLK, "tree", "accumulate", "english", DEV, "-o", "stats")()
    command(SYLK, "tree", "build", "stats", "--max-leaves", leaves, "--no-merge", "-o", "trees")()
    shutil.copy(DATA / "cmudict/cmudict.dict", "words")
    shutil.copy(sound := min(DEV.glob("*/*.flac")), "a.flac")
    tier = sound.with_suffix(".TextGrid").read_text().partition('"phones"')[0]
    Path("said").write_text(" ".join(re.findall(r'text = "(\w+)"', tier)))
    return f"{leaves:,} leaves"


def nothing(_size: int) -> str:
    return "bundled"


if __name__ == "__main__":
    print(globals()[sys.argv[1]](int(sys.argv[2])))
