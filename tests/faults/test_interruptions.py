"""An output is the old one or the new one, whatever happens to the run that writes it."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import sylkdsl

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

SIGNALLED = """
import os, sys
from sylkdsl.cli import main
event, count, number = sys.argv.pop(1), int(sys.argv.pop(1)), int(sys.argv.pop(1))
seen = []
def watch(name, arguments):
    if name == event and ".tmp" in str(arguments[0]):
        seen.append(name)
        if len(seen) == count:
            os.kill(os.getpid(), number)
sys.addaudithook(watch)
main()
"""
FULL = """
import resource
from sylkdsl.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (5_000, 5_000))
main()
"""


def run(script, *words, **options):
    words = sys.executable, "-B", "-c", script, *map(str, words)
    return subprocess.run(words, stderr=subprocess.PIPE, text=True, **options)


def contents(folder="build", hidden=False):
    return {
        path.relative_to(folder).as_posix(): path.read_text("utf-8")
        for path in Path(folder).rglob("*")
        if path.is_file() and path.name.startswith(".") == hidden
    }


@pytest.fixture
def builds(sylk):
    sylk("compile", "abcd")
    return [sylkdsl.build(sylkdsl.load(name)).files for name in ("abcd", "toy")]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_while_writing_leaves_the_old_build(builds, name):
    done = run(SIGNALLED, "open", 9, int(getattr(signal, name)), "compile", "toy")
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    assert contents() == builds[0]
    assert name == "SIGKILL" or not [each for each in contents(hidden=True) if ".tmp" in each]


def test_a_kill_while_renaming_mixes_no_builds_and_the_next_run_mends_it(builds, sylk):
    run(SIGNALLED, "os.rename", 9, int(signal.SIGKILL), "compile", "toy")
    assert contents().items() < builds[1].items()
    assert "network.json" not in contents()
    sylk("compile", "abcd")
    assert contents() == builds[0]


def test_a_full_disk_leaves_the_old_output(builds):
    done = run(FULL, "compile", "toy")
    assert (done.returncode, "error: cannot write" in done.stderr) == (1, True)
    assert contents() == builds[0]
    Path("words").write_text("pea p iː\n" * 1_000, "utf-8")
    Path("marked").write_text("earlier p iː . p iː\n", "utf-8")
    assert run(FULL, "syllabify", "toy", "words", "-o", "marked").returncode == 1
    assert Path("marked").read_text("utf-8").startswith("earlier")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_is_reported():
    with Path("/dev/full").open("w") as full:
        done = run(FULL, "reason", "abcd", "-", "--json", stdout=full, input="{}")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "No space left" in done.stderr


def test_two_runs_at_once_leave_one_build(builds):
    script = "import sylkdsl, sys; s = sylkdsl.load(sys.argv[1]); print(flush=True); input()\n"
    script += "for _ in range(15): sylkdsl.compile_to(s, 'build')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    runs = [subprocess.Popen([sys.executable, "-c", script, n], **pipes) for n in ("abcd", "toy")]
    for each in runs:
        each.stdout.readline()
    for each in runs:
        each.stdin.write(b"\n")
        each.stdin.flush()
    assert [each.wait() for each in runs] == [0, 0]
    assert contents() in builds


def test_compile_spares_a_question_file_that_it_did_not_write(sylk):
    (mine := Path("voice/hts/tying.hed")).parent.mkdir(parents=True)
    mine.write_text("by hand")
    assert "--overwrite" in sylk("compile", "toy", "-o", "voice", status=1).stderr
    assert contents("voice") == {"hts/tying.hed": "by hand"}
    sylk("compile", "toy", "-o", "voice", "--overwrite")
    assert mine.read_text("utf-8").startswith("QS")


def test_the_language_server_ends_when_it_is_told_to():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
    with subprocess.Popen([sys.executable, "-m", "sylkdsl", "lsp"], **pipes) as server:
        server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        server.stdin.flush()
        server.stdout.readline()
        server.terminate()
        assert server.wait(10) == -signal.SIGTERM
