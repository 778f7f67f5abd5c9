"""How the commands print: results to standard output, and everything else to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from sylkdsl.support.diagnostics import Diagnostic
from sylkdsl.support.files import json_text
from sylkdsl.support.messages import for_command
from sylkdsl.views.diagnostics import rendered
from sylkdsl.views.text import escape_controls


def say(lines: Iterable[str], err: bool = False) -> None:
    """Print lines. Control characters in users' text never reach the terminal as such."""
    text = "".join(f"{line}\n" for line in lines)
    if text:
        click.echo(escape_controls(text), nl=False, err=err)


def say_json(data: object) -> None:
    """Print data as one line of JSON."""
    click.echo(json_text(data))


def say_error(text: str) -> None:
    """Print why a command failed."""
    click.echo(f"{click.style('error', fg='red', bold=True)}: {escape_controls(text)}", err=True)


def note(text: str) -> None:
    """Print one of the library's notes, with any setting in it named by its flag."""
    say([f"note: {for_command(text)}"], err=True)


def show_diagnostics(diagnostics: Iterable[Diagnostic], err: bool = True) -> None:
    """Print each diagnostic under the line of the spec that it points to."""
    for diagnostic in diagnostics:
        click.echo(rendered(diagnostic), err=err)


@contextmanager
def progress_bar(title: str, steps: int) -> Iterator[Callable[[], None]]:
    """Give a function to call after each step. The bar is drawn only on a terminal."""
    hidden = steps < 2 or not sys.stderr.isatty()
    with click.progressbar(length=steps, label=title, file=sys.stderr, hidden=hidden) as bar:
        yield lambda: bar.update(1)
