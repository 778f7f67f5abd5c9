"""Checking and compiling, beside the time that importing Lark takes."""

import shutil
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import SYLK, command, seconds, table

import sylkdsl
from sylkdsl.editor.project import Project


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


if __name__ == "__main__":
    main()
