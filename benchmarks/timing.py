"""Timing things side by side, so that a busy machine slows them alike."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from time import perf_counter

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
PEERS_PYTHON = ROOT / ".peers/python/bin/python"
SYLK = str(Path(sys.executable).with_name("sylk"))
os.environ["PATH"] = os.pathsep.join(
    [str(Path(sys.executable).parent), os.environ["PATH"], str(ROOT / ".peers/kaldi/bin")]
)


def seconds(*jobs: Callable[[], object], rounds: int = 7) -> list[float]:
    """The median time of each job, over rounds in which each runs once."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, taken in zip(jobs, times, strict=True):
            start = perf_counter()
            job()
            taken.append(perf_counter() - start)
    return [median(taken) for taken in times]


def command(*words: object, status: int = 0) -> Callable[[], None]:
    def run() -> None:
        done = subprocess.run(
            list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        if done.returncode != status:
            raise RuntimeError(done.stderr.decode())

    return run


def measured(*words: object) -> tuple[float, float, str]:
    """A command's seconds, its peak megabytes and the start of its output.

    A child's peak is never below its parent's size, so call this from a small process.
    """
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        start = perf_counter()
        child = subprocess.Popen(list(map(str, words)), stdout=output, stderr=errors)
        usage = os.wait4(child.pid, 0)[2]
        taken = perf_counter() - start
        for each in output, errors:
            each.seek(0)
        # The status says nothing, since `sylk diff` ends with 1 when it has done its job.
        if re.search("^(error|Error|ERROR|Traceback|sh:)", text := errors.read(), re.MULTILINE):
            raise RuntimeError(f"{words}: {text}")
        return taken, usage.ru_maxrss / 1000, output.read(1000)


def table(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n## {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
