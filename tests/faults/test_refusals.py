"""What fuzzing found, and files that are cut short, too new or claim to be huge."""

import io
import json
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.faults.damage import repacked
from tests.faults.samples import ARCHIVES, BINARIES, SAMPLES, SPEECH

MODEL, STATISTICS, TREES = "model-v1.sylkmodel", "statistics-v1.zip", "trees-v1.zip"


def described(name):
    with zipfile.ZipFile(io.BytesIO(SAMPLES[name].content)) as file:
        entry = file.namelist()[-1]
        return entry, json.loads(file.read(entry))


def followed(data, path):
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("/"))
    for step in steps:
        data = data[step]
    return data, last


def with_value(name, path, value):
    """An array takes the place of the one that the path names."""
    entry, data = described(name)
    holder, key = followed(data, path)
    if isinstance(value, np.ndarray):
        np.save(stream := io.BytesIO(), value)
        return repacked(SAMPLES[name].content, holder[key], stream.getvalue())
    if isinstance(value, bytes):
        return repacked(SAMPLES[name].content, holder[key], value)
    holder[key] = value
    return repacked(SAMPLES[name].content, entry, json.dumps(data))


def array_header(text):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode()


FIRST = "panels/table/classifiers/2"


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        (MODEL, f"{FIRST}/arrays", {}),
        (MODEL, f"{FIRST}/arrays/centre", array_header("{'descr': (")),
        (MODEL, f"{FIRST}/arrays/centre", np.array([np.nan])),
        (MODEL, f"{FIRST}/arrays/centre", np.array(["a"])),
        (MODEL, f"{FIRST}/arrays/centre", np.array([print], object)),
        (MODEL, f"{FIRST}/arrays/spread", np.zeros(1)),
        (MODEL, f"{FIRST}/arrays/means", np.zeros((7, 7))),
        (MODEL, f"{FIRST}/heads/open/1", [0, 1, 2]),
        (MODEL, f"{FIRST}/heads/open/0", None),
        (MODEL, f"{FIRST}/processes", []),
        (MODEL, "panels/table/groups/0/0", [0, 3]),
        (MODEL, "panels/table/groups/0/2", np.zeros((2, 2))),
        (MODEL, "panels/table/weights", [1.0]),
        (MODEL, "panels/table/weights/0", float("nan")),
        (MODEL, "panels", {}),
        (SPEECH, "first_pass/1", np.zeros((3, 3))),
        (SPEECH, "panels/nuclei/confusions/peak/0", None),
        (SPEECH, "nucleus", "stress"),
        (STATISTICS, "scheme/columns/1/values/1", [0]),
        (STATISTICS, "scheme/columns/1/values/1", ""),
        (STATISTICS, "scheme/delimiters/1", ""),
        (STATISTICS, "scheme/transitions", []),
        (STATISTICS, "contexts", np.full((2, 3), 99)),
        (TREES, "scheme/columns/1/offset", 10**30),
        (TREES, "questions/0/0", 1),
        (TREES, "following", np.array([1, -2, 0])),
        (TREES, "following", np.array([0, 0, 1])),
        (TREES, "gains", np.zeros(3)),
        (TREES, "edges", 0.5),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_stored_file_whose_parts_do_not_fit(read_as, name, path, value):
    assert f"{name} is damaged" in read_as(name, with_value(name, path, value))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("vowels.csv", b"who,vowel,f1,f2\ns,a,1e999,1500\n", "vowels.csv:2: 1e999 is beyond"),
        ("groups.yaml", b"- [t]\n- -\n", "not a list of groups"),
        ("features.csv", b"ipa,syl,voi\np,-,-\n,,+\n", "names no phone"),
        ("full.hed", b'QS "a" {p-*}\nCQS "b" {}\n', "full.hed:2: `b` has no pattern"),
        ("frames.npy", array_header("{'descr': ("), "cannot be read"),
        ("frames.npy", SAMPLES["frames.npy"].content[:-8] + struct.pack("<d", 1e300), "finite"),
    ],
    ids=range(6),
)
def test_other_findings(read_as, name, content, cause):
    assert cause in read_as(name, content)


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_newer_archive_is_refused(read_as, name):
    assert "version 99; it needs a newer sylk" in read_as(name, with_value(name, "version", 99))


def test_a_newer_list_of_compiled_files_is_refused(read_as):
    assert "needs a newer sylk" in read_as(".sylk-files.json", b'{"version": 99}')


@pytest.mark.parametrize("name", [*BINARIES, *ARCHIVES, "a.TextGrid", "all.mlf", "hmmdefs"])
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_file_that_is_cut_short_is_refused(read_as, name, share):
    content = SAMPLES[name].content
    assert read_as(name, content[: int(len(content) * share)]).startswith("error: ")


def test_a_sound_from_a_pipe_is_not_taken_to_be_cut_short(read_as):
    content = SAMPLES["wav.wav"].content
    assert read_as("wav.wav", content[:40] + b"\xff" * 4 + content[44:]) == ""


def replaced(name, start, new):
    content = SAMPLES[name].content
    return content[:start] + new + content[start + len(new) :]


HUGE = array_header("{'descr': '<f8', 'fortran_order': False, 'shape': (9999999999, 3)}")
CLAIMS = {
    "treeacc": replaced("treeacc", 7, b"\xff\xff\xff\x7f"),
    "binary.qst": replaced("binary.qst", 44, b"\xff\xff\xff\x7f"),
    "text.treeacc": SAMPLES["text.treeacc"].content.replace(b"BTS 3", b"BTS 99999999999"),
    "a.TextGrid": SAMPLES["a.TextGrid"].content.replace(b"\n3\n0", b"\n99999999999\n0"),
    "hmmdefs": SAMPLES["hmmdefs"].content.replace(b"<MEAN> 1", b"<MEAN> 99999999999"),
    "phones.txt": b"a 1\np 99999999999\n",
    "flac.flac": replaced("flac.flac", 21, b"\xff" * 5),
    "frames.npy": HUGE,
    STATISTICS: with_value(STATISTICS, "moments", HUGE),
    MODEL: with_value(MODEL, "panels/table/ratios", HUGE),
}
CAPPED = """
import resource, shlex, sys
from click.testing import CliRunner
from sylkdsl.cli import sylk
from sylkdsl.trees import kernels
kernels.load()
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 10**9, -1))
print(CliRunner().invoke(sylk, shlex.split(sys.argv[1]), catch_exceptions=False).stderr)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize("name", CLAIMS)
def test_a_huge_claim_is_refused_under_a_memory_cap(read_as, name):
    Path(name).write_bytes(CLAIMS[name])
    words = sys.executable, "-c", CAPPED, SAMPLES[name].commands[0].format(name)
    said = subprocess.check_output(words, text=True, timeout=100)
    assert said.startswith("error: ")
    assert name in said


def test_a_huge_text_is_refused_unread(sylk):
    with Path("huge").open("wb") as stream:
        stream.truncate(2_000_000_001)
    assert "2,000,000,000 bytes, the limit" in sylk("coverage", "toy", "huge", status=1).stderr


@pytest.mark.parametrize(
    "line",
    [
        "coverage toy absent",
        "reason abcd absent",
        "train vowels absent -o out",
        f"classify {SPEECH} absent",
        f"classify {MODEL} absent",
        "tree stats absent",
        "tree rules absent",
        f"tree align {TREES} absent.npy pat --lexicon pat.dict",
    ],
)
def test_every_command_names_a_missing_input_alike(read_as, sylk, line):
    assert "error: there is no file or folder absent" in sylk(*line.split(), status=1).stderr


@pytest.mark.skipif(not Path("/dev/zero").exists(), reason="needs /dev/zero")
def test_a_source_without_an_end_meets_the_limit(sylk):
    assert "5,000,000 bytes, the limit" in sylk("fmt", "/dev/zero", status=1).stderr
