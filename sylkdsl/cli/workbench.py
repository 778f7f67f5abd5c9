"""Commands for writing and editing a spec."""

import signal
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

import click

from sylkdsl.cli.common import (
    MODEL,
    PATH,
    SPEC,
    SPEC_OR_MODEL,
    all_option,
    alphabet_option,
    data_options,
    json_option,
    output_file,
    overwrite,
    phone_tier,
    refuse_flags,
    say,
    say_json,
    together,
    word_tier,
)
from sylkdsl.support.wording import unique_names
lazy from sylkdsl.support.outputs import OutputFolder

if TYPE_CHECKING:
    from sylkdsl.authoring.atlas import Extras

extras_options = together(
    click.option("--data", type=PATH, help="A lexicon or aligned corpus, for counts and examples."),
    click.option("--model", type=MODEL, help="A trained model, for its confusions."),
    alphabet_option,
    phone_tier,
    word_tier,
)


def _extras(flags: dict[str, Any]) -> Extras:
    from sylkdsl.authoring.atlas import Extras
    from sylkdsl.classifier.model_file import load_model

    if not flags["data"]:
        refuse_flags("without --data", "alphabet", "phone_tier", "word_tier")
    return Extras(flags["data"], flags["model"] and load_model(flags["model"]), data_options(flags))


@click.command()
@click.argument("source", type=PATH, required=False)
@click.option("-o", "--output", type=PATH, required=True, metavar="SPEC")
@click.option("--phones", metavar="LIST", help="The phones themselves, in place of a SOURCE.")
@click.option("--vowels", metavar="LIST", default="", help="Which are vowels, if they are not IPA.")
@together(phone_tier, word_tier, overwrite)
def new(source: Path | None, output: Path, phones: str | None, vowels: str, **flags: Any) -> None:
    """Start a spec from a list of phones, a lexicon or a folder of TextGrids.

    \b
    Example: sylk new words.txt -o my.sylk
    Example: sylk new --phones "p t k m n a i u" -o my.sylk
    """
    from sylkdsl.authoring.new import new_spec

    if bool(source) == bool(phones):
        raise click.UsageError("give either a SOURCE or --phones")
    spec = output_file(output, "spec", flags)
    if phones:
        refuse_flags("with --phones", "phone_tier", "word_tier")
    listed, named = (each.replace(",", " ").split() for each in (phones or "", vowels))
    spec.write(new_spec(source or listed, named, data_options(flags)))
    say([f"wrote {output}. To see it as you edit: sylk watch {output}"])


@click.command()
@click.argument("spec", type=SPEC)
@click.option("-o", "--output", type=PATH, default="atlas.html", metavar="PAGE")
@click.option("--figures", type=PATH, metavar="DIR", help="Also write each figure as an SVG.")
@together(extras_options, overwrite)
def atlas(spec: str, output: Path, figures: Path | None, **flags: Any) -> None:
    """Write a page of charts, classes, networks and questions.

    \b
    Example: sylk atlas english --data cmudict.dict -o english.html
    """
    from sylkdsl.authoring import atlas as job
    from sylkdsl.authoring.spec_writing import plain_name
    from sylkdsl.views.atlas import atlas_figures, atlas_page

    page = output_file(output, "atlas", flags)
    made = job.atlas(spec, _extras(flags))
    written = f"wrote {output}"
    if figures:
        drawn = [
            (f"{kind}-{plain_name(name.replace('×', ''))}", svg)
            for kind, of_kind in atlas_figures(made).items()
            for name, svg in of_kind.items()
        ]
        paths = [figures / f"{name}.svg" for name in unique_names(name for name, _ in drawn)]
        folder = OutputFolder(figures, "figure", overwrite=flags["overwrite"])
        folder.require_free(paths)
        for path, (_, svg) in zip(paths, drawn, strict=True):
            folder.write(path, svg)
        written += f", and {len(drawn)} figures in {figures}"
    page.write(atlas_page(made))
    say([written])


@click.command()
@click.argument("spec", type=SPEC)
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="0 takes any that is free.")
@click.option("--open/--no-open", "browse", default=True, help="Open the page in a browser.")
@extras_options
def watch(spec: str, port: int, browse: bool, **flags: Any) -> None:
    """Show the atlas in a browser, and refresh it at each save.

    \b
    Example: sylk watch my.sylk --data words.txt
    """
    import webbrowser

    from sylkdsl.editor.watch import HOST, WatchSession, make_server

    with (
        make_server(WatchSession(spec, _extras(flags)), port) as server,
        suppress(KeyboardInterrupt),
    ):
        say([f"{(address := f'http://{HOST}:{server.server_port}/')} (Ctrl-C stops)"])
        if browse:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if any would change.")
def fmt(files: tuple[Path, ...], check: bool) -> None:
    """Tidy the spacing of specs, or of all in a folder.

    \b
    Example: sylk fmt my.sylk
    """
    from sylkdsl.authoring.tidy import tidy

    changed = tidy(files, write=not check)
    say(f"{'would change' if check else 'formatted'} {path}" for path in changed)
    raise click.exceptions.Exit(int(check and bool(changed)))


@click.command()
@click.argument("old", type=SPEC_OR_MODEL)
@click.argument("new", type=SPEC_OR_MODEL)
@click.option("--data", type=PATH, help="Also list the words that parse differently.")
@together(alphabet_option, phone_tier, word_tier, all_option, json_option)
def diff(old: str, new: str, data: Path | None, every: bool, as_json: bool, **flags: Any) -> None:
    """Compare what two specs mean. Exits 1 if they differ.

    OLD may be a model, to see which of its tests are stale.

    \b
    Example: sylk diff english british
    """
    from sylkdsl.authoring import diff as job
    from sylkdsl.views.changes import change_lines

    if not data:
        refuse_flags("without --data", "alphabet", "phone_tier", "word_tier")
    changes = job.diff(old, new, data, data_options(flags))
    if as_json:
        say_json({"changes": [each._asdict() for each in changes]})
    else:
        say(change_lines(changes, every))
    raise click.exceptions.Exit(int(bool(changes)))


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors add it
def lsp() -> None:
    """Be an editor's language server, on standard input and output.

    \b
    Example: vim.lsp.config("sylk", { cmd = { "sylk", "lsp" }, filetypes = { "sylk" } })
    """
    from sylkdsl.editor.server import server

    # An orderly exit would wait for the thread that is reading standard input.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    server.start_io()
