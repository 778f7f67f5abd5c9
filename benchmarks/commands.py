"""Every command and its library call, beside its peer: `python commands.py [KIND...]`.

Each is timed in a process of its own, with no cache. Needs ../shared and Kaldi.
"""

import os
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from textwrap import dedent
from typing import NamedTuple

from timing import PEERS_PYTHON, ROOT, measured, table

import sylkdsl

HERE = Path(__file__).parent.resolve()
ROUNDS, ENOUGH_SECONDS = 5, 2


class Case(NamedTuple):
    command: str
    call: str
    setup: str = ""
    peer: str = ""
    """A function in peers.py, or a command."""
    sizes: int = 3


SPEC, ENGLISH = "spec = load('a.sylk')", "english = load('english')"
MODEL, TREES = "model = load_model('english')", "trees = load_trees('trees')"
STATISTICS = "statistics = load_statistics('treeacc')"
COLUMNS = "columns = DataOptions(label='vowel', speaker='speaker', cache=False)"
CASES = {
    "spec": [
        Case("check a.sylk", "check('a.sylk')"),
        Case("compile a.sylk -o build", "compile_to(spec, 'build')", SPEC),
        Case("show a.sylk any", "show('a.sylk', 'any')"),
        Case("fmt a.sylk", "tidy(['a.sylk'])"),
        Case("diff a.sylk b.sylk", "diff('a.sylk', 'b.sylk')"),
        Case("atlas a.sylk", ""),
        Case("watch a.sylk", ""),
        Case("lsp a.sylk", ""),
    ],
    "lexicon": [
        Case(
            "syllabify english words -o out", "syllabify(english, 'words', 'out')", ENGLISH, "nltk"
        ),
        Case("coverage english words", "coverage(english, 'words')", ENGLISH),
        Case("new words -o new.sylk --overwrite", "new_spec('words')"),
    ],
    "evidence": [
        Case(
            "reason spanish evidence --json",
            "[each.lattice for each in reasoner.reason_many(records)]",
            "import json; records = [*map(json.loads, open('evidence'))];"
            "reasoner = Reasoner(load('spanish').network)",
        )
    ],
    "table": [
        Case(
            "train vowels table.csv --label vowel --speaker speaker -o model --no-cache",
            "train('vowels', 'table.csv', columns)",
            COLUMNS,
        )
    ],
    "corpus": [
        Case(
            "syllabify english corpus -o grids --overwrite",
            "syllabify(english, 'corpus', 'grids', overwrite=True)",
            ENGLISH,
        ),
        Case(
            "labels english-hts corpus -o labels --overwrite",
            "write_labels(spec, 'corpus', 'labels', overwrite=True)",
            "spec = load('english-hts')",
        ),
        Case("tree accumulate english corpus -o stats", "accumulate('english', 'corpus')"),
        Case(
            "train english corpus -o model --no-cache",
            "train('english', 'corpus', DataOptions(cache=False))",
        ),
    ],
    "speech": [
        Case(
            "classify english corpus",
            "[*Classifier(model).classify('corpus')]",
            MODEL,
            "pocketsphinx",
        ),
        Case("evaluate english corpus", "evaluate(Classifier(model, 'segments'), 'corpus')", MODEL),
        Case(
            "suggest english corpus --no-cache",
            "suggest(model, 'corpus', DataOptions(cache=False))",
            MODEL,
            sizes=2,
        ),
    ],
    "recording": [
        Case(
            "classify english a.wav --json",
            "[*Classifier(model).classify('a.wav')]",
            MODEL,
            "pocketsphinx",
        ),
        Case("explain english a.wav", ""),
    ],
    "labels": [
        Case(
            "questions match a.hed all.lab --dialect nnmnkwii -o ours.npy",
            "match('a.hed', 'all.lab', 'nnmnkwii').save('ours.npy')",
            peer="nnmnkwii",
        ),
        Case("questions audit a.hed --labels all.lab", "audit('a.hed', 'all.lab')"),
        Case(
            "import a.hed --labels all.lab -o a.sylk --overwrite", "import_spec('a.hed', 'all.lab')"
        ),
    ],
    "statistics": [
        Case("tree stats treeacc", STATISTICS),
        Case(
            "tree build treeacc --questions questions.int --roots roots.int"
            " --max-leaves $(cat leaves) --no-merge -o trees",
            "grow(*plan, Growth(max_leaves=int(open('leaves').read()), merge=False))",
            f"{STATISTICS};"
            "plan = plan_trees(statistics, questions='questions.int', roots='roots.int')",
            "build-tree --config=kaldi.conf treeacc roots.int qst topo theirs",
        ),
        Case("tree score trees treeacc", "trees.score(statistics)", f"{TREES}; {STATISTICS}"),
    ],
    "trees": [
        Case("tree questions trees", "trees.earnings()", TREES),
        Case("tree lookup trees M-IH1+T", "trees.lookup('M-IH1+T')", TREES),
        Case(
            "tree align trees a.flac $(cat said) --lexicon words",
            "chainer.align(open('said').read().split(), 'a.flac')",
            f"{TREES}; chainer = Chainer(trees, 'words')",
        ),
        Case("tree rules trees", ""),
        Case("tree draw trees", "trees._repr_svg_()", TREES),
        Case("tree export trees --to kaldi -o tree", "export_trees(trees, 'kaldi', 'tree')", TREES),
        Case(
            "tree export trees --to htk -o htk --overwrite",
            "export_trees(trees, 'htk', 'htk', overwrite=True)",
            TREES,
        ),
    ],
    "nothing": [Case("demo", "", sizes=1)],
}


def library(setup: str, call: str) -> str:
    """A program that prints the call's median time. A quick first call only warms up."""
    return dedent(f"""
        import statistics as _statistics, time
        {setup}
        times = []
        while len(times) <= {ROUNDS} and sum(times) < {ENOUGH_SECONDS}:
            start = time.perf_counter()
            {call}
            times.append(time.perf_counter() - start)
        print(_statistics.median(times[1:] or times))
    """)


def whole(*commands: str) -> list[tuple[float, float]]:
    """Each command's median seconds and peak megabytes, over interleaved rounds."""
    runs = [[] for _ in commands]
    for _ in range(ROUNDS):
        for words, made in zip(commands, runs, strict=True):
            if sum(seconds for seconds, _ in made) < ENOUGH_SECONDS:
                made.append(measured("sh", "-c", f"exec {words}")[:2])
    return [(median(s for s, _ in made), max(size for _, size in made)) for made in runs]


def row(case: Case, size: int, described: str) -> list[str]:
    words = case.command.split()
    ours = f"python {HERE}/clients.py" if words[0] in ("watch", "lsp") else "sylk"
    # Only Kaldi is quick enough to be run on the largest input.
    is_call, peer = case.peer.isidentifier(), case.peer
    python = PEERS_PYTHON if peer in ("nnmnkwii", "pocketsphinx") else "python"
    if is_call:
        peer = f"{python} -c 'import peers; peers.{peer}()()'" * (size < 2)
    (seconds, megabytes), *theirs = whole(f"{ours} {case.command}", *[peer] * bool(peer))
    called = ["", ""]
    if case.call and (size < 2 or peer):
        names = [name for name in sylkdsl.__all__ if f"{name}(" in case.setup + case.call]
        setup = f"from sylkdsl import {', '.join(names)}; {case.setup}"
        _, peak, output = measured("python", "-W", "ignore", "-c", library(setup, case.call))
        called = [f"{float(output):.3g}", f"{peak:,.0f}"]
    beside = [""] * 3
    for their_seconds, their_megabytes in theirs:
        their_call = their_seconds
        if is_call and their_seconds < 2 * ENOUGH_SECONDS:
            program = library(f"import peers; job = peers.{case.peer}()", "job()")
            their_call = float(measured(python, "-c", program)[2])
        beside = [
            f"{case.peer.split()[0]} {their_seconds:.3g}",
            f"{their_megabytes:,.0f}",
            f"{their_seconds / seconds:.1f}× / {their_call / float(called[0]):.1f}×",
        ]
    name = " ".join(words[: 1 + (words[0] in ("tree", "questions"))])
    name += "".join(
        f" {flag}" for flag in ("--json", "--to kaldi", "--to htk") if flag in case.command
    )
    return [f"`{name}`", described, f"{seconds:.3g}", f"{megabytes:,.0f}", *called, *beside]


def rows(kinds: list[str]):
    for kind in kinds:
        found = [[] for _ in CASES[kind]]
        for size in range(max(case.sizes for case in CASES[kind])):
            with TemporaryDirectory() as folder:
                os.chdir(folder)
                os.environ["SYLK_CACHE"] = f"{folder}/cache"
                described = measured("python", HERE / "inputs.py", kind, size)[2].strip()
                for case, made in zip(CASES[kind], found, strict=True):
                    made += [row(case, size, described)] if size < case.sizes else []
                os.chdir(ROOT)
        yield from (each for made in found for each in made)


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = str(HERE)
    header = "command", "input", "s", "MB", "call, s", "MB", "peer, s", "MB", "speed-up"
    table("Commands", list(header), rows(sys.argv[1:] or [*CASES]))
