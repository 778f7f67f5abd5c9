"""Options, printing and error handling that the commands share."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from sylkdsl.support.diagnostics import Diagnostic, SpecError
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import json_text
from sylkdsl.support.messages import for_command
from sylkdsl.support.resources import bundled_models, bundled_specs
from sylkdsl.views.diagnostics import rendered, tally
from sylkdsl.views.text import inert
lazy from sylkdsl.support.outputs import OutputFile

if TYPE_CHECKING:
    from sylkdsl.corpus.options import DataOptions

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
PATH = click.Path(path_type=Path, readable=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print data only, as JSON.")
all_option = click.option("--all", "every", is_flag=True, help="List everything in full.")
alphabet_option = click.option(
    "--alphabet", metavar="NAME", help="The spelling of the phones, in and out."
)

phone_tier = click.option(
    "--phone-tier", metavar="NAME", help="The tier of phones, by name or number."
)
word_tier = click.option(
    "--word-tier", metavar="NAME", help="The tier of words, by name or number, or `none`."
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace a file that was edited, or that sylk did not write."
)
channel_option = click.option(
    "--channel", type=click.IntRange(1), help="The channel to hear, where 1 is the left."
)
running = (
    channel_option,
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


class Named(click.types.StringParamType):
    """A file, or the name of something bundled. The shell completes both."""

    def __init__(self, name: str, *bundles: Callable[[], Iterable[str]]) -> None:
        self.name = name
        self._bundles = bundles

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        from click.shell_completion import CompletionItem

        names = sorted({n for each in self._bundles for n in each() if n.startswith(incomplete)})
        # Click's scripts offer either words or files, and never both at once.
        if incomplete and names and not any(Path().glob(f"{incomplete}*")):
            return [*map(CompletionItem, names)]
        return [CompletionItem(incomplete, "file")]


SPEC, MODEL = Named("spec", bundled_specs), Named("model", bundled_models)
SPEC_OR_MODEL = Named("spec or model", bundled_specs, bundled_models)


class InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class Commands(InOrder):
    """Lists the commands by task, and turns every fault in the input into a message."""

    def __init__(self, *, tasks: Mapping[str, Sequence[click.Command]], **settings: Any) -> None:
        super().__init__(commands=[*chain(*tasks.values())], **settings)
        self._tasks = tasks

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for task, commands in self._tasks.items():
            with formatter.section(task):
                formatter.write_dl(
                    [(f"{each.name:{width}}", each.get_short_help_str(200)) for each in commands]
                )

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
            _say_error(for_command(error))
        except MemoryError:
            _say_error("there is not enough memory for this input. Divide it into parts")
        ctx.exit(1)


def _say_error(text: str) -> None:
    click.echo(f"{click.style('error', fg='red', bold=True)}: {inert(text)}", err=True)


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def data_options(flags: dict[str, Any]) -> DataOptions:
    from sylkdsl.corpus.options import DataOptions
    from sylkdsl.corpus.tiers import TierChoice

    return DataOptions(
        alphabet=flags.get("alphabet"),
        tiers=TierChoice(flags.get("phone_tier"), flags.get("word_tier")),
        label=flags.get("label"),
        speaker=flags.get("speaker"),
        channel=flags.get("channel"),
        cache=not flags.get("no_cache"),
        cluster=flags.get("cluster"),
        progress=progress_bar,
        note=note,
    )


def output_file(path: Path, kind: str, flags: dict[str, Any], *inputs: str | Path) -> OutputFile:
    """Refuses at once a file that must not be replaced."""
    return OutputFile(path, kind, overwrite=flags["overwrite"], inputs=inputs)


def refuse_flags(reason: str, *names: str) -> None:
    """It is a wrong call to give any of these options, since they could have no effect."""
    context = click.get_current_context()
    for option in context.command.params:
        is_given = context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE
        if option.name in names and is_given:
            raise click.UsageError(f"{option.opts[-1]} has no effect {reason}")


def show_diagnostics(diagnostics: Iterable[Diagnostic], err: bool = True) -> None:
    for diagnostic in diagnostics:
        click.echo(rendered(diagnostic), err=err)


def say(lines: Iterable[str], err: bool = False) -> None:
    if text := "".join(f"{line}\n" for line in lines):
        click.echo(inert(text), nl=False, err=err)


def say_json(data: object) -> None:
    click.echo(json_text(data))


def note(text: str) -> None:
    say([f"note: {for_command(text)}"], err=True)


@contextmanager
def progress_bar(title: str, steps: int) -> Iterator[Callable[[], None]]:
    hidden = steps < 2 or not sys.stderr.isatty()
    with click.progressbar(length=steps, label=title, file=sys.stderr, hidden=hidden) as bar:
        yield lambda: bar.update(1)
