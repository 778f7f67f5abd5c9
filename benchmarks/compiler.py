"""Checking and compiling, beside the time that importing Lark takes."""

import random
import shutil
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import SYLK, command, seconds, table

import sylkdsl
from sylkdsl.editor.project import Project


def long_spec(lines: int) -> str:
    """Classes that each use a later one, with assertions, refinements and tests among them."""
    draw = random.Random(lines)
    phones = [f"p{n}" for n in range(40)]
    rows = [f"phone {' '.join(phones)}", "constituent x = any any?"]
    for n in range(lines // 4):
        some = " ".join(draw.sample(phones, 5))
        later = (
            f"c{n + 1} - {{{' '.join(draw.sample(phones, 12))}}} | " if n + 1 < lines // 4 else ""
        )
        rows += [
            f"class c{n} = {later}{{{some}}}",
            f"assert {{{some}}} <= c{n}",
            f"refine x by r{n} {{ yes{n} = c{n} ..., no{n} = else }}",
            f"test t{n} at x by r{n}",
        ]
    return "\n".join(rows)


def editing(folder: Path):
    """Each call changes the longest file of English, as an editor does, and checks the spec."""
    shutil.copytree(Path(__file__).parents[1] / "specs", folder / "specs")
    path, project, edits = folder.resolve() / "specs/english/networks.sylk", Project(), count()
    text = path.read_text("utf-8")

    def edit() -> None:
        project.unsaved[path] = f"{text}class edited{next(edits)} = [nasal]\n"
        assert not project.check(path).errors

    return edit


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "huge.sylk").write_text("extend english\nclass huge = C C C C C C C C")
        jobs = {
            'python -c "import lark"': command(sys.executable, "-c", "import lark"),
            "sylk check toy": command(SYLK, "check", "toy"),
            "sylk check english": command(SYLK, "check", "english"),
            "sylk compile english": command(SYLK, "compile", "english", "-o", folder),
            "sylk compile english --alphabet arpabet": command(
                SYLK, "compile", "english", "--alphabet", "arpabet", "-o", folder
            ),
            "refusing 110 billion strings": command(SYLK, "check", folder / "huge.sylk", status=1),
            'sylkdsl.check("english")': lambda: sylkdsl.check("english"),
            "from an edit of English to its diagnostics": editing(folder),
        }
        times = seconds(*jobs.values(), rounds=15)
        rows = [
            [job, f"{taken * 1e3:.0f}", f"{taken / times[0]:.1f}"]
            for job, taken in zip(jobs, times, strict=True)
        ]
        table("Commands", ["job", "ms", "times the import"], rows)

        sizes = [1_000, 10_000, 40_000]
        for size in sizes:
            (folder / f"{size}.sylk").write_text(long_spec(size))
        times = seconds(
            *(command(SYLK, "check", folder / f"{size}.sylk") for size in sizes), rounds=3
        )
        rows = [
            [f"{n:,}", f"{t:.2f}", f"{t / n * 1e6:.0f}"] for n, t in zip(sizes, times, strict=True)
        ]
        table("Long specs", ["lines", "s", "µs a line"], rows)


if __name__ == "__main__":
    main()
