"""Without `--overwrite`, a command replaces or deletes only its own unchanged output."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pytest

import sylkdsl
from sylkdsl.cli import sylk as sylk_command
from tests.conftest import CASES, RELEASE
from tests.faults.samples import ALIGN, SPEECH

CORNERS = f"{CASES}/tables/corners.sylk {CASES}/tables/train.csv --label vowel"
# Each command, another of the same kind with another result, and the output.
WRITERS = [
    ("new --phones a", "new --phones a,p", "my.sylk"),
    ("import groups.yaml", "import features.csv", "my.sylk"),
    ("atlas toy", "atlas abcd", "page.html"),
    ("atlas toy -o {}.html --figures", "atlas spanish -o {}.html --figures", "figures"),
    ("compile toy", "compile abcd", "folder"),
    ("syllabify toy words.dict", "syllabify toy other.dict", "marked.dict"),
    ("syllabify toy a.TextGrid", "syllabify toy timit.phn", "marked.TextGrid"),
    ("syllabify toy corpus", "syllabify toy corpus --word-tier none", "folder"),
    ("labels english corpus --label biphone", "labels english corpus", "folder"),
    (f"train {CORNERS}", f"train {CORNERS} --speaker speaker", "my.model"),
    *(
        (f"classify {SPEECH} wav.wav", "classify english wav.wav", f"results.{suffix}")
        for suffix in ("txt", "json", "csv", "TextGrid", "slf")
    ),
    (f"classify {SPEECH} corpus --to slf", "classify english corpus --to slf", "folder"),
    (f"classify {SPEECH} corpus --to textgrid", "classify english corpus --to textgrid", "folder"),
    (f"explain {SPEECH} wav.wav", f"explain {SPEECH} wav.wav --start 0.5", "page.html"),
    ("questions match full.hed full.lab", "questions match tree.hed full.lab", "answers.npy"),
    ("questions match full.hed full.lab", "questions match tree.hed full.lab", "folder"),
    (
        "tree accumulate toy a.TextGrid --outcomes 1",
        "tree accumulate toy a.TextGrid --outcomes 2",
        "s",
    ),
    ("tree stats treeacc", "tree stats text.treeacc", "sum"),
    ("tree build treeacc --ask clustered", "tree build statistics-v1.zip --ask clustered", "trees"),
    (ALIGN, ALIGN.replace(" pat ", " Pat "), "aligned.TextGrid"),
    ("tree draw trees-v1.zip", f"tree draw {RELEASE}/trees.zip IH", "trees.svg"),
    *(
        (f"tree export trees-v1.zip --to {to}", f"tree export grown --to {to}", "tied/out")
        for to in ("kaldi", "htk", "table")
    ),
]


def contents(output):
    paths = [Path(output)] if Path(output).is_file() else sorted(Path(output).rglob("[!.]*"))
    return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.fixture
def inputs(read_as, sylk):
    Path("other.dict").write_text("key k iː\n", "utf-8")
    Path("corpus/speaker").mkdir(parents=True)
    shutil.copy("wav.wav", "corpus/speaker/u.wav")
    labels = "0 1000000 ɪ A\n1000000 2000000 t\n2000000 3000000 ɪ B\n"
    Path("corpus/speaker/u.lab").write_text(labels, "utf-8")
    sylk("tree", "build", "hmmdefs", "stats", "--questions", "tree.hed", "-o", "grown")
    sylk("tree", "build", "treeacc", "--ask", "clustered", "-o", "grown")


@pytest.mark.parametrize(("first", "second", "output"), WRITERS)
def test_an_unedited_output_is_replaced_and_an_edited_one_survives(
    inputs, sylk, first, second, output
):
    def run(line, *more, status=0):
        flag = [] if "--figures" in line else ["-o"]
        return sylk(*line.format(output).split(), *flag, output, *more, status=status)

    run(first)
    earlier = contents(output)
    run(first)
    assert contents(output) == earlier
    run(second)
    later = contents(output)
    assert later != earlier
    edited = min(path for path in earlier.keys() & later.keys())
    edited.write_bytes(later[edited] + b" ")
    before = contents(output)
    assert f"{edited} exists, and has changed since" in run(first, status=1).stderr
    assert contents(output) == before
    run(first, "--overwrite")
    assert earlier.items() <= contents(output).items()


def test_every_command_that_writes_is_walked():
    def writers(group, path):
        for name, command in group.commands.items():
            if isinstance(command, click.Group):
                yield from writers(command, f"{path}{name} ")
            elif any(option.name == "output" for option in command.params):
                assert any(option.name == "overwrite" for option in command.params), name
                yield f"{path}{name} "

    walked = [first for first, _, _ in WRITERS]
    unwalked = [c for c in writers(sylk_command, "") if not any(w.startswith(c) for w in walked)]
    assert unwalked == ["demo "]


def test_the_demo_spares_an_edited_output(sylk):
    Path("tour").mkdir()
    Path("tour/frogs.html").write_text("mine")
    assert "frogs.html exists" in sylk("demo", "-o", "tour", status=1).stderr
    assert Path("tour/frogs.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("line", "name", "content"),
    [
        ("syllabify toy words.dict -o gold.dict", "gold.dict", "singing s ɪ ŋ . ɪ ŋ\n"),
        ("questions match full.hed full.lab -o mel.npy", "mel.npy", "\x93NUMPY"),
        ("questions match full.hed full.lab -o feats", "feats/full.npy", "\x93NUMPY"),
        ("tree export trees-v1.zip --to kaldi -o tri1", "tri1/tree", "ContextDependency 3 1"),
        (f"classify {SPEECH} wav.wav -o r.csv", "r.csv", "file,best,best_mass,mine"),
        (f"classify {SPEECH} wav.wav -o other.slf", "other.slf", "VERSION=1.0\nUTTERANCE=a\n"),
        ("compile toy -o build", "build/network.json", '{"format": "sylk-network"}'),
        ("atlas toy", "atlas.html", "Made by sylk"),
    ],
)
def test_a_file_that_only_looks_like_an_output_survives(read_as, sylk, line, name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content, "utf-8")
    assert "no record of writing it" in sylk(*line.split(), status=1).stderr
    assert Path(name).read_text("utf-8") == content


def test_an_output_is_kept_from_another_kind_and_when_read_only(read_as, sylk):
    sylk("tree", "stats", "treeacc", "-o", "out")
    assert "another kind" in sylk("syllabify", "toy", "words.dict", "-o", "out", status=1).stderr
    assert "is an input" in sylk("tree", "stats", "out", "treeacc", "-o", "out", status=1).stderr
    Path("out").chmod(0o444)
    assert "read-only" in sylk("tree", "stats", "treeacc", "-o", "out", status=1).stderr


def test_an_edited_question_file_outlives_the_renaming_of_its_set(sylk):
    spec = 'phone a p\nlabel l = "{L}-{C}+{R}"\nquestions old for l { ask L about phones }\n'
    Path("my.sylk").write_text(spec)
    sylk("compile", "my.sylk")
    script = Path("build/htk/old.hed")
    script.write_text(script.read_text().replace("TB 350", "TB 900"))
    sylk("compile", "my.sylk", status=1)
    Path("my.sylk").write_text(spec.replace("old", "new"))
    assert "old.hed is no longer written. It is kept" in sylk("compile", "my.sylk").stderr
    assert "TB 900" in script.read_text()
    assert [path.name for path in Path("build/hts").iterdir()] == ["new.hed"]


def test_a_file_that_is_edited_during_the_run_survives(tmp_path):
    source, output = tmp_path / "a.lab", tmp_path / "out.TextGrid"
    source.write_text("0 1000000 ɪ A\n", "utf-8")
    sylkdsl.syllabify("toy", source, output)

    def edit_then_work(*_):
        output.write_text("mine")
        return sylkdsl.DataOptions().progress(*_)

    with pytest.raises(sylkdsl.SylkError, match="has changed"):
        sylkdsl.syllabify("toy", source, output, progress=edit_then_work)
    assert output.read_text() == "mine"


def test_the_library_guards_what_it_saves(tmp_path):
    statistics = sylkdsl.gather([("p-a+t", 1, np.eye(2))])
    (tmp_path / "mine").write_text("mine")
    with pytest.raises(sylkdsl.SylkError, match="exists"):
        sylkdsl.save_statistics(statistics, tmp_path / "mine")
    sylkdsl.save_statistics(statistics, tmp_path / "mine", overwrite=True)
    sylkdsl.save_statistics(statistics, tmp_path / "mine")
    assert sylkdsl.load_statistics(tmp_path / "mine").count == 2


def test_a_folder_compiled_by_version_1(sylk):
    """Its list has no digests, so only a file that is the same as the new one is safe."""
    for folder in "same", "other":
        shutil.copytree(RELEASE / "build", folder)
    sylk("compile", "abcd", "-o", "same")
    sylk("compile", "toy", "-o", "same")
    assert "the older sylk" in sylk("compile", "toy", "-o", "other", status=1).stderr
    sylk("compile", "toy", "-o", "other", "--overwrite")
    assert [*contents("other").values()] == [*contents("same").values()]


def test_outputs_inside_the_corpus_are_not_read_as_part_of_it(inputs, sylk):
    for _ in range(2):
        sylk("syllabify", "toy", "corpus", "-o", "corpus/out")
    assert [*contents("corpus/out")] == [Path("corpus/out/speaker/u.TextGrid")]


def test_a_ledger_stays_small_and_outlives_damage(tmp_path):
    ledger = tmp_path / ".sylk-files.jsonl"
    statistics = [sylkdsl.gather([("a", 1, np.eye(size))]) for size in (1, 2)]
    sylkdsl.save_statistics(statistics[0], tmp_path / "out")
    ledger.write_text("[1\n" + ledger.read_text() * 2_000)
    sylkdsl.save_statistics(statistics[1], tmp_path / "out")
    assert ledger.read_text().count("\n") == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_short_write_is_a_failure(tmp_path, unbuffered):
    (tmp_path / "words").write_text("pea p iː\n" * 5_000, "utf-8")
    command = f"ulimit -f 10; {sys.executable} -B -m sylkdsl syllabify toy words > out"
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"error: [Errno 27] File too large\n")
