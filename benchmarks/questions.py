"""Answering questions about labels, beside nnmnkwii. Needs ../shared/data."""

import random
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import SHARED, SYLK, command, seconds, table

import sylkdsl

SAMPLES = SHARED / "data/questions"
WITH_NNMNKWII = """
import sys, numpy
from nnmnkwii.io import hts
from nnmnkwii.frontend import merlin
questions = hts.load_question_set(sys.argv[1])
numpy.save(sys.argv[3], merlin.linguistic_features(hts.load(sys.argv[2]), *questions))
"""


def generated(folder: Path, count: int, path: Path) -> Path:
    """Distinct labels, with each block drawn from a different sample label."""
    rows = [line.split()[-1] for each in sorted(folder.glob("*.lab")) for line in each.open()]
    blocks = list(zip(*(re.split("(?=/[A-Z]:)", row) for row in rows), strict=True))
    draw, labels = random.Random(0), {}
    while len(labels) < count:
        labels["".join(map(draw.choice, blocks))] = None
    path.write_text("".join(f"{n} {n + 1} {label}\n" for n, label in enumerate(labels)))
    return path


def main() -> None:
    cases = [
        ("merlin/questions-radio_dnn_416.hed", "hts", 100_000),
        ("merlin/questions-radio_dnn_416.hed", "hts", 100),
        ("hts/questions_qst001.hed", "hts", 20_000),
        ("japanese/qst1.hed", "japanese", 100_000),
        ("nnsvs/jp_qst001_nnsvs.hed", "nnsvs", 20_000),
    ]
    rows = []
    with TemporaryDirectory() as name:
        ours, theirs = Path(name, "ours.npy"), Path(name, "theirs.npy")
        for file, layout, count in cases:
            hed = SAMPLES / file
            labels = generated(SAMPLES / layout / "labels", count, Path(name, "all.lab"))
            (peer,) = seconds(
                command(sys.executable, "-c", WITH_NNMNKWII, hed, labels, theirs), rounds=1
            )
            times = seconds(
                command(
                    SYLK, "questions", "match", hed, labels, "--dialect", "nnmnkwii", "-o", ours
                ),
                lambda hed=hed, labels=labels: sylkdsl.match(hed, labels, "nnmnkwii"),
                rounds=3,
            )
            assert np.array_equal(np.load(ours), np.load(theirs))
            ratios = (f"{each:.2f} ({peer / each:.1f}×)" for each in times)
            rows.append([f"`{hed.name}`", f"{count:,}", f"{peer:.2f}", *ratios])
    table("Seconds", ["questions", "labels", "nnmnkwii", "command", "library"], rows)


if __name__ == "__main__":
    main()
