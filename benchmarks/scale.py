"""Time and memory at ten times the training corpus, with no cache. Needs ../shared/data."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from timing import SHARED, SYLK, megabytes, table

TRAIN = SHARED / "data/english/train"


def main() -> None:
    with TemporaryDirectory() as name:
        large, output = Path(name, "large"), ["-o", Path(name, "out"), "--overwrite", "--no-cache"]
        for copy in range(10):
            for path in TRAIN.glob("*/*"):
                link = large / f"{path.parent.name}-{copy}" / path.name
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(path)
        rows = []
        for words in ["train"], ["tree", "accumulate"]:
            rows.append([f"`{' '.join(words)}`"])
            for corpus in TRAIN, large:
                start = perf_counter()
                memory = megabytes(SYLK, *words, "english", corpus, *output)
                rows[-1] += [f"{perf_counter() - start:.0f}", f"{memory:,.0f}"]
        table("Scale", ["command", "1.5 hours, s", "MB", "15 hours, s", "MB"], rows)


if __name__ == "__main__":
    main()
