"""Options, printing and error handling that the commands share."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sylkdsl.diagnostics import Diagnostic, SpecError
from sylkdsl.errors import SylkError
from sylkdsl.formats.files import json_text, refuse_to_replace
from sylkdsl.views.diagnostics import rendered, tally
from sylkdsl.views.text import inert

if TYPE_CHECKING:
    from sylkdsl.jobs.options import DataOptions

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
PAGE_SIGN = "Made by sylk"
PATH = click.Path(path_type=Path, readable=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print data only, as JSON.")
alphabet_option = click.option(
    "--alphabet", metavar="NAME", help="The spelling of the phones, in and out."
)

phone_tier = click.option(
    "--phone-tier", metavar="NAME", help="The tier of phones, by name or number."
)
word_tier = click.option(
    "--word-tier", metavar="NAME", help="The tier of words, by name or number."
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace a file that is not an earlier output."
)
running = (
    click.option("--no-cache", is_flag=True, help="Neither use nor keep measurements."),
    click.option("--cluster", metavar="ADDRESS", help="Measure on this Dask scheduler's workers."),
)
confidence_option = click.option(
    "--confidence",
    type=click.FloatRange(0, 1),
    help="Back off to answers that hold this much mass.",
)
best_option = click.option(
    "--best", type=click.IntRange(1, 10_000), default=5, help="Whole syllables to list."
)


class InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class Commands(InOrder):
    """Turns every fault in the input into a message and exit status 1."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SpecError as error:
            show_diagnostics(error.diagnostics)
            click.echo(tally(error.diagnostics), err=True)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (SylkError, OSError) as error:
            click.echo(
                f"{click.style('error', fg='red', bold=True)}: {inert(str(error))}", err=True
            )
        ctx.exit(1)


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def data_options(flags: dict[str, Any]) -> "DataOptions":
    from sylkdsl.formats.tiers import TierChoice
    from sylkdsl.jobs.options import DataOptions

    return DataOptions(
        alphabet=flags.get("alphabet"),
        tiers=TierChoice(flags["phone_tier"], flags["word_tier"]),
        label=flags.get("label"),
        speaker=flags.get("speaker"),
        cache=not flags.get("no_cache"),
        cluster=flags.get("cluster"),
        progress=progress_bar,
        note=note,
    )


def guard(output: Path, sign: str | None, flags: dict[str, Any], *inputs: str | Path) -> None:
    if not flags["overwrite"]:
        refuse_to_replace([output], map(Path, inputs), sign)


def show_diagnostics(diagnostics: Iterable[Diagnostic], err: bool = True) -> None:
    for diagnostic in diagnostics:
        click.echo(rendered(diagnostic), err=err)


def say(lines: Iterable[str], err: bool = False) -> None:
    if text := "".join(f"{line}\n" for line in lines):
        click.echo(inert(text), nl=False, err=err)


def say_json(data: object) -> None:
    click.echo(json_text(data))


def note(text: str) -> None:
    say([f"note: {text}"], err=True)


@contextmanager
def progress_bar(title: str, steps: int) -> Iterator[Callable[[], None]]:
    hidden = steps < 2 or not sys.stderr.isatty()
    with click.progressbar(length=steps, label=title, file=sys.stderr, hidden=hidden) as bar:
        yield lambda: bar.update(1)
