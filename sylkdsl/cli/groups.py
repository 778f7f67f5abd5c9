"""Groups of commands: how `--help` lists them, and how a fault becomes a message."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, override

import click

from sylkdsl.cli.printing import say_error, show_diagnostics
from sylkdsl.support.diagnostics import SpecError
from sylkdsl.support.errors import SylkError
from sylkdsl.support.messages import for_command
from sylkdsl.views.diagnostics import tally

_MAX_SUMMARY_LENGTH = 200
"""Longer than any command's first sentence, so that none is cut short."""


class InOrder(click.Group):
    """Lists its commands in the order of use, and not by name."""

    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class Commands(InOrder):
    """Lists the commands by task, and turns every fault in the input into a message."""

    def __init__(self, *, tasks: Mapping[str, Sequence[click.Command]], **settings: Any) -> None:
        commands = [command for of_task in tasks.values() for command in of_task]
        super().__init__(commands=commands, **settings)
        self._tasks = tasks

    @override
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for name in self.commands)
        for task, commands in self._tasks.items():
            rows = [
                (f"{command.name:{width}}", command.get_short_help_str(_MAX_SUMMARY_LENGTH))
                for command in commands
            ]
            with formatter.section(task):
                formatter.write_dl(rows)

    @override
    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()  # here, a full disk can still be reported
        except SpecError as error:
            show_diagnostics(error.diagnostics)
            click.echo(tally(error.diagnostics), err=True)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (SylkError, OSError) as error:
            say_error(for_command(error))
        except MemoryError:
            say_error("there is not enough memory for this input. Divide it into parts")
        ctx.exit(1)
