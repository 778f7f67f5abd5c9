"""Options that several commands share, and the typed values that they become."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import override

import click
from click.core import ParameterSource
lazy from click.shell_completion import CompletionItem

from sylkdsl.cli.printing import note, progress_bar
from sylkdsl.support.resources import bundled_models, bundled_specs
lazy from sylkdsl.corpus.options import DataOptions
lazy from sylkdsl.corpus.tiers import TierChoice

type Command = Callable[..., None]
type Decorator = Callable[[Command], Command]


def together(*decorators: Decorator) -> Decorator:
    """Several options as one, listed by `--help` in this order."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def grouped(**makers: Callable[..., object]) -> Decorator:
    """Hand a command one typed value in place of several options. It goes next to the function.

    With `options=data_options`, each of the command's options that is named like a parameter of
    `data_options` is passed to that, and the command gets the result as `options`.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**values: object) -> None:
            for name, make in makers.items():
                signature = inspect.signature(make, annotation_format=Format.FORWARDREF)
                wanted = signature.parameters.keys() & values.keys()
                arguments = {parameter: values.pop(parameter) for parameter in wanted}
                values[name] = make(**arguments)
            command(**values)

        return call

    return decorate


def data_options(
    *,
    alphabet: str | None = None,
    phone_tier: str | None = None,
    word_tier: str | None = None,
    label: str | None = None,
    speaker: str | None = None,
    channel: int | None = None,
    no_cache: bool = False,
    cluster: str | None = None,
) -> DataOptions:
    """How to read a corpus, with progress and notes shown on standard error."""
    return DataOptions(
        alphabet=alphabet,
        tiers=TierChoice(phone_tier, word_tier),
        label=label,
        speaker=speaker,
        channel=channel,
        cache=not no_cache,
        cluster=cluster,
        progress=progress_bar,
        note=note,
    )


def refuse_flags(reason: str, *names: str) -> None:
    """Raise UsageError if any of these options was given, since it could have no effect."""
    context = click.get_current_context()
    for option in context.command.params:
        is_given = context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE
        if option.name in names and is_given:
            raise click.UsageError(f"{option.opts[-1]} has no effect {reason}")


def split_list(text: str) -> list[str]:
    """The items of an option such as `--phones`, which spaces or commas divide."""
    return text.replace(",", " ").split()


class FileOrBundled(click.types.StringParamType):
    """A file, or the name of something bundled. The shell completes both."""

    def __init__(self, name: str, *bundles: Callable[[], Iterable[str]]) -> None:
        self.name = name
        self._bundles = bundles

    @override
    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        bundled = {name for bundle in self._bundles for name in bundle()}
        names = sorted(name for name in bundled if name.startswith(incomplete))
        # Click's scripts offer either words or files, and never both at once.
        if incomplete and names and not any(Path().glob(f"{incomplete}*")):
            return [CompletionItem(name) for name in names]
        return [CompletionItem(incomplete, "file")]


PATH = click.Path(path_type=Path, readable=False)
SPEC = FileOrBundled("spec", bundled_specs)
MODEL = FileOrBundled("model", bundled_models)
SPEC_OR_MODEL = FileOrBundled("spec or model", bundled_specs, bundled_models)

json_option = click.option("--json", "as_json", is_flag=True, help="Print data only, as JSON.")
all_option = click.option("--all", "in_full", is_flag=True, help="List everything in full.")
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace a file that was edited, or that sylk did not write."
)
alphabet_option = click.option(
    "--alphabet", metavar="NAME", help="The spelling of the phones, in and out."
)
tier_options = together(
    click.option("--phone-tier", metavar="NAME", help="The tier of phones, by name or number."),
    click.option(
        "--word-tier", metavar="NAME", help="The tier of words, by name or number, or `none`."
    ),
)
channel_option = click.option(
    "--channel", type=click.IntRange(1), help="The channel to hear, where 1 is the left."
)
measuring_options = together(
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
