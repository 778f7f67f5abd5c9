import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import sylkdsl
from sylkdsl.cli import sylk as sylk_command

MA1 = '{"ma1": {"A": 0.3, "B": 0.3, "CD": 0.4}}'


def test_check_gives_diagnostics_as_data(sylk):
    Path("bad.sylk").write_text("phone a\nclass A = {b}\n")
    (found,) = json.loads(sylk("check", "bad.sylk", "--json", status=1).stdout)["diagnostics"]
    keys = ["severity", "code", "file", "line", "column"]
    assert [found[key] for key in keys] == ["error", "unknown-phone", "bad.sylk", 2, 12]
    assert json.loads(sylk("check", "english", "--json").stdout) == {"diagnostics": []}
    assert (
        "missing"
        in json.loads(sylk("check", "missing", "--json", status=1).stdout)["diagnostics"][0][
            "message"
        ]
    )


def test_check_does_not_wait_for_numpy():
    script = (
        "import sys, sylkdsl.cli, sylkdsl; sylkdsl.check('english'); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize(
    ("extra", "modules", "arguments"),
    [
        ("cluster", ["dask", "distributed"], ["english", "--cluster", "localhost:1"]),
        ("encoder", ["huggingface_hub", "torch", "transformers"], ["english-encoder"]),
    ],
)
def test_a_missing_extra_says_how_to_install_it(tmp_path, extra, modules, arguments):
    script = (
        f"import sys; sys.modules |= dict.fromkeys({modules}); from sylkdsl.cli import main; main()"
    )
    corpus = Path(sylkdsl.__file__).parent / "demo" / "synthetic"
    command = [sys.executable, "-c", script, "train", *arguments, corpus, "-o", tmp_path / "model"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith(f'Install it with: pip install ".[{extra}]", in a clone\n')


def test_a_spec_with_errors_writes_nothing(sylk):
    Path("bad.sylk").write_text("class A = B\n")
    result = sylk("compile", "bad.sylk", "-o", "out", status=1)
    assert (result.stdout, Path("out").exists()) == ("", False)
    assert "bad.sylk:1:11" in result.stderr


def test_show_reads_and_writes_an_alphabet(sylk):
    result = sylk("show", "english", "onset & /S/ {P K} /L/", "--alphabet", "arpabet", "--json")
    assert json.loads(result.stdout) == {"members": ["S K L", "S P L"]}


def test_a_compiled_network_reasons_without_its_spec(sylk):
    Path("mine.sylk").write_text("import abcd")
    sylk("compile", "mine.sylk", "-o", "out")
    Path("mine.sylk").unlink()
    result = json.loads(sylk("reason", "out/network.json", "-", "--json", stdin=MA1).stdout)
    assert result["lattice"]["x"][0] == {"name": "CD", "members": ["c", "d"], "mass": 0.4}
    assert result["best"][0] == {"parts": {"x": "a"}, "mass": 0.3}


def test_reason_reads_and_writes_an_alphabet(sylk):
    evidence = '{"onset.member": {"S T": 1}, "peak.member": {"AA": 1}, "coda.member": {"empty": 1}}'
    result = sylk("reason", "english", "-", "--alphabet", "arpabet", "--json", stdin=evidence)
    assert list(json.loads(result.stdout)["best"][0]["parts"].values())[:3] == ["S T", "AA", ""]


def test_the_batch_goes_on_after_total_conflict(sylk):
    evidence = '{"ma1": {"A": 1}, "ma3": {"BD": 1}}\n\n' + MA1
    result = sylk("reason", "abcd", "-", "--json", stdin=evidence, status=1)
    first, second = map(json.loads, result.stdout.splitlines())
    assert first == {"conflict": 1, "conflicting_tests": ["ma1", "ma3"]}
    assert "lattice" in second
    assert "line 1" in result.stderr


@pytest.mark.parametrize("rule", ["constrained", "dempster", "bayes"])
def test_the_trace_shows_each_step(sylk, rule):
    evidence = '{"at_l": {"l1": 0.3, "l2": 0.4, "l3": 0.3}, "at_m": {"m1": 0.9, "m2": 0.1}}'
    words = "reason", "lmn", "-", "--rule", rule, "--trace", "--confidence", "0.5"
    assert "step 2: l" in sylk(*words, stdin=evidence).stdout
    steps = json.loads(sylk(*words, "--json", stdin=evidence).stdout)["trace"]
    assert steps[0]["evidence"][0] == pytest.approx(
        {"test": "at_m", "name": "m1", "mass": 0.9, "prior": 1 / 3, "ratio": 2.7}
    )


@pytest.mark.parametrize(
    "line",
    [
        '{"ma1": {"A": 0.9, "B": 0.9}}',
        '{"ma1": {"A": NaN}}',
        '{"ma1": {"Z": 1}}',
        '{"ma1": {"A": 1, "A": 1}}',
        "[1]",
        "{",
        "[" * 10**5,
    ],
    ids=range(7),
)
def test_bad_evidence_is_reported_with_its_line(sylk, line):
    Path("e.jsonl").write_text(f"{MA1}\n\n{line}\n")
    assert "e.jsonl:3: " in sylk("reason", "abcd", "e.jsonl", status=1).stderr


def test_coverage_lists_the_offending_cluster(sylk):
    Path("words").write_text("cat K AE1 T\nbnick B N IH1 K\n")
    found = json.loads(sylk("coverage", "english", "words", "--json").stdout)
    assert (found["total"], found["parsed"]) == (2, 1)
    assert [(f["word"], f["cluster"], f["line"]) for f in found["failures"]] == [
        ("bnick", "B N", 2)
    ]


@pytest.mark.parametrize(
    "words",
    [
        ["check", "."],
        ["show", "toy", "[stop"],
        ["show", "english", "syllable"],
        ["show", "toy", "V", "--alphabet", "none"],
        ["compile", "abcd", "-o", "file/inside"],
        ["syllabify", "english", "missing"],
        ["syllabify", "english", "."],
        ["coverage", "english", "file"],
        ["reason", "file.json", "file"],
    ],
    ids=" ".join,
)
def test_a_fault_in_the_input_is_a_message_and_status_1(sylk, words):
    Path("file").write_text("")
    assert sylk(*words, status=1).stderr.startswith("error")


def test_a_wrong_call_is_status_2(sylk):
    assert "--rule" in sylk("reason", "abcd", "-", "--rule", "guess", status=2).stderr


def test_a_file_cannot_drive_the_terminal(sylk):
    Path("bad.sylk").write_text("class A = \x1b]0;title\x07")
    assert "\x1b" not in sylk("check", "bad.sylk", status=1).output


def test_the_demo_hears_cat(sylk):
    assert "onset: K   peak: AE  coda: T" in sylk("demo", "-o", "tour").stdout
    assert Path("tour/kaldi/questions.int").is_file()


def every_command(group=sylk_command, path=()):
    for name, command in group.commands.items():
        yield (*path, name), command
        yield from every_command(command, (*path, name)) if hasattr(command, "commands") else ()


@pytest.mark.parametrize(
    ("path", "command"), [*every_command()], ids=lambda each: getattr(each, "name", "")
)
def test_each_help_has_an_example_that_the_command_accepts(sylk, path, command):
    examples = re.findall("Example: (.*)", sylk(*path, "--help").stdout)
    assert examples
    for words in map(shlex.split, examples if path != ("lsp",) else ()):
        assert words[: len(path) + 1] == ["sylk", *path]
        command.make_context("sylk", words[len(path) + 1 :])


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tree bu", "plain,build"),
        ("check ja", "plain,japanese"),
        ("classify en", "plain,english"),
        ("check my", "file,my"),
        ("reason abcd - --rule d", "plain,dempster"),
    ],
)
def test_the_shell_completes(tmp_path, monkeypatch, typed, offered):
    monkeypatch.chdir(tmp_path)
    asked = {"COMP_WORDS": f"sylk {typed}", "COMP_CWORD": str(len(typed.split()))}
    result = CliRunner().invoke(sylk_command, env={"_SYLK_COMPLETE": "bash_complete", **asked})
    assert result.stdout.split() == [offered]
