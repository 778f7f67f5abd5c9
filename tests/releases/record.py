"""Records what a release answers: `python record.py FOLDER`, with that release installed.

FOLDER holds files that the release stored, and `commands.txt`, which lists commands that read them.
"""

import json
import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from click.testing import CliRunner

from sylkdsl.cli import sylk


def answer(folder, command):
    """What a command prints there. An encoder runs in full precision, as on any processor."""
    with chdir(folder):
        if "encoder" not in command:
            return _printed(command)
        with patch("torch.cpu.get_capabilities", dict):
            return _printed(command)


def _printed(command):
    result = CliRunner().invoke(sylk, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout.splitlines()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    commands = (folder / "commands.txt").read_text("utf-8").splitlines()
    answers = {command: answer(folder, command) for command in commands}
    text = json.dumps(answers, ensure_ascii=False, indent=1)
    (folder / "answers.json").write_text(f"{text}\n", "utf-8")
