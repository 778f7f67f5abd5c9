"""The `sylk` command. Each command reads its arguments, calls the library and prints.

Commands import what they need when they run, so that `sylk check` never waits for NumPy.
"""

import gc
import io
import os
import signal
import sys

import click

from sylkdsl.cli import evidence, questions, specs, speech, trees, words, workbench
from sylkdsl.cli.common import Commands

_TASKS = {
    "Start": [specs.demo, workbench.new, questions.import_file],
    "Write a spec": [
        specs.check,
        specs.show,
        workbench.watch,
        workbench.atlas,
        workbench.fmt,
        workbench.diff,
        workbench.lsp,
    ],
    "Try it on words": [words.syllabify, words.coverage],
    "Make questions and trees": [
        specs.compile_spec,
        questions.labels,
        questions.questions,
        trees.tree,
    ],
    "Classify syllables": [
        speech.classify,
        speech.explain,
        speech.train,
        speech.evaluate,
        speech.suggest,
        evidence.reason,
    ],
}


@click.group(
    cls=Commands,
    tasks=_TASKS,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="sylkdsl", prog_name="sylk")
def sylk() -> None:
    """Compile what you know about a language into a refinement network and question sets.

    SPEC is a .sylk file, or the name of a bundled spec such as `english`.

    \b
    Example: sylk demo
    Example: sylk compile --help
    """


def main() -> None:
    # A command makes many objects and few cycles, so frequent collection is only a cost.
    gc.set_threshold(200_000, 20, 20)
    # Like Ctrl-C, so that temporary files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # With PYTHONUNBUFFERED, Python drops the rest of a short write and reports nothing.
        sys.stdout = open(sys.stdout.fileno(), "w", buffering=1, closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # IPA, also on Windows
    try:
        sylk()
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            # That has been reported, and Python would report it again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # Or the interpreter would walk them all once more as it exits. But torch's compiler
        # takes frozen objects for leaks, and prints them.
        if "torch" not in sys.modules:
            gc.freeze()
