"""The `sylk` command. Each command reads its arguments, calls the library and prints.

Commands import what they need when they run, so that `sylk check` never waits for NumPy.
"""

import gc
import io
import sys

import click

from sylkdsl.cli import evidence, questions, specs, speech, trees, words, workbench
from sylkdsl.cli.common import Commands


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="sylkdsl", prog_name="sylk")
def sylk() -> None:
    """Compile what you know about a language into a refinement network and question sets.

    SPEC is a .sylk file, or the name of a bundled spec such as `english`. Start with `sylk demo`.
    """


for _command in (
    *specs.COMMANDS,
    *workbench.COMMANDS,
    *words.COMMANDS,
    *evidence.COMMANDS,
    *speech.COMMANDS,
    *trees.COMMANDS,
    *questions.COMMANDS,
):
    sylk.add_command(_command)


def main() -> None:
    # A command makes many objects and few cycles, so frequent collection is only a cost.
    gc.set_threshold(200_000, 20, 20)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # IPA, also on Windows
    try:
        sylk()
    finally:
        gc.freeze()  # or the interpreter would walk them all once more as it exits
