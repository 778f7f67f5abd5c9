"""The `sylk` command. Each command reads its arguments, calls the library and prints.

The library is imported lazily, so that `sylk check` never waits for NumPy.
"""

import gc
import io
import os
import signal
import sys

import click

from sylkdsl.cli import evidence, questions, specs, speech, tree_growing, tree_use, words, workbench
from sylkdsl.cli.groups import Commands, InOrder

_GC_THRESHOLDS = (200_000, 20, 20)
"""A command makes many objects and few cycles, so frequent collection is only a cost."""
_EXIT_BY_SIGNAL = 128
"""Shells report a signal as this plus its number."""

_TREE_COMMANDS = [
    tree_growing.accumulate,
    tree_growing.stats,
    tree_growing.build,
    tree_use.questions,
    tree_use.lookup,
    tree_use.align,
    tree_use.score,
    tree_use.rules,
    tree_use.draw,
    tree_use.export,
]


@click.group(cls=InOrder, commands=_TREE_COMMANDS)
def tree() -> None:
    """Grow phonetic decision trees, and use them.

    STATS are files from `sylk tree accumulate`, Kaldi's treeacc, or HTK's text models with their
    stats file. Several are added up.

    \b
    Example: sylk tree accumulate english corpus/ -o stats
    Example: sylk tree build stats -o trees
    """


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
    "Make questions and trees": [specs.compile_spec, questions.labels, questions.questions, tree],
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
    """Run `sylk` as the whole process: this changes its streams, signals and garbage collection."""
    gc.set_threshold(*_GC_THRESHOLDS)
    # Like Ctrl-C, so that temporary files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_EXIT_BY_SIGNAL + number))
    _prepare_streams()
    try:
        sylk()
    finally:
        _prepare_to_exit()


def _prepare_streams() -> None:
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # With PYTHONUNBUFFERED, Python drops the rest of a short write and reports nothing.
        sys.stdout = open(sys.stdout.fileno(), "w", buffering=1, closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # IPA, also on Windows


def _prepare_to_exit() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # That has been reported, and Python would report it again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Freezing saves the interpreter a last walk over every object. But torch's compiler takes
    # frozen objects for leaks, and prints them.
    if "torch" not in sys.modules:
        gc.freeze()
