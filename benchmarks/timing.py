"""Timing things side by side, so that a busy machine slows them alike."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
SYLK = str(Path(sys.executable).with_name("sylk"))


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


def megabytes(*words: object) -> float:
    """A command's peak memory. A fresh interpreter starts it, since a fork inherits its
    parent's."""
    script = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], capture_output=True);"
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", script, *map(str, words)])) / 1000


def table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
