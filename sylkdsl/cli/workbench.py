"""Commands for writing and editing a spec."""

import signal
from contextlib import suppress
from pathlib import Path
from threading import Thread
lazy import webbrowser

import click

import sylkdsl
from sylkdsl.cli.options import (
    MODEL,
    PATH,
    SPEC,
    SPEC_OR_MODEL,
    all_option,
    alphabet_option,
    data_options,
    grouped,
    json_option,
    overwrite_option,
    refuse_flags,
    split_list,
    tier_options,
    together,
)
from sylkdsl.cli.printing import say, say_json
from sylkdsl.support.wording import unique_names
lazy from sylkdsl.authoring.atlas import Atlas, AtlasInputs
lazy from sylkdsl.authoring.atlas import atlas as atlas_of
lazy from sylkdsl.authoring.spec_writing import plain_name
lazy from sylkdsl.corpus.options import DataOptions
lazy from sylkdsl.editor.server import server as language_server
lazy from sylkdsl.editor.watch import HOST, WatchSession, make_server
lazy from sylkdsl.support.outputs import OutputFile, OutputFolder
lazy from sylkdsl.views.atlas import atlas_figures, atlas_page
lazy from sylkdsl.views.changes import change_lines

_extras_options = together(
    click.option("--data", type=PATH, help="A lexicon or aligned corpus, for counts and examples."),
    click.option("--model", type=MODEL, help="A trained model, for its confusions."),
    alphabet_option,
    tier_options,
)


def _refuse_reading_without(data: Path | None) -> None:
    if not data:
        refuse_flags("without --data", "alphabet", "phone_tier", "word_tier")


def _extras(data: Path | None, model: str | None, options: DataOptions) -> AtlasInputs:
    _refuse_reading_without(data)
    trained = sylkdsl.load_model(model) if model else None
    return AtlasInputs(data, trained, options)


def _write_figures(atlas: Atlas, folder: Path, overwrite: bool) -> int:
    """Write each figure as an SVG, and say how many there are."""
    names = []
    pictures = []
    for kind, figures in atlas_figures(atlas).items():
        for name, svg in figures.items():
            names.append(f"{kind}-{plain_name(name.replace('×', ''))}")
            pictures.append(svg)
    paths = [folder / f"{name}.svg" for name in unique_names(names)]
    output = OutputFolder(folder, "figure", overwrite=overwrite)
    output.require_free(paths)
    for path, svg in zip(paths, pictures, strict=True):
        output.write(path, svg)
    return len(paths)


@click.command()
@click.argument("source", type=PATH, required=False)
@click.option("-o", "--output", type=PATH, required=True, metavar="SPEC")
@click.option("--phones", metavar="LIST", help="The phones themselves, in place of a SOURCE.")
@click.option("--vowels", metavar="LIST", default="", help="Which are vowels, if they are not IPA.")
@together(tier_options, overwrite_option)
@grouped(options=data_options)
def new(
    source: Path | None,
    output: Path,
    phones: str | None,
    vowels: str,
    overwrite: bool,
    options: DataOptions,
) -> None:
    """Start a spec from a list of phones, a lexicon or a folder of TextGrids.

    \b
    Example: sylk new words.txt -o my.sylk
    Example: sylk new --phones "p t k m n a i u" -o my.sylk
    """
    if bool(source) == bool(phones):
        raise click.UsageError("give either a SOURCE or --phones")
    spec = OutputFile(output, "spec", overwrite=overwrite)
    if phones:
        refuse_flags("with --phones", "phone_tier", "word_tier")
    inventory = source or split_list(phones or "")
    spec.write(sylkdsl.new_spec(inventory, split_list(vowels), options))
    say([f"wrote {output}. To see it as you edit: sylk watch {output}"])


@click.command()
@click.argument("spec", type=SPEC)
@click.option("-o", "--output", type=PATH, default="atlas.html", metavar="PAGE")
@click.option("--figures", type=PATH, metavar="DIR", help="Also write each figure as an SVG.")
@together(_extras_options, overwrite_option)
@grouped(options=data_options)
def atlas(
    spec: str,
    output: Path,
    figures: Path | None,
    data: Path | None,
    model: str | None,
    overwrite: bool,
    options: DataOptions,
) -> None:
    """Write a page of charts, classes, networks and questions.

    \b
    Example: sylk atlas english --data cmudict.dict -o english.html
    """
    page = OutputFile(output, "atlas", overwrite=overwrite)
    contents = atlas_of(spec, _extras(data, model, options))
    summary = f"wrote {output}"
    if figures:
        count = _write_figures(contents, figures, overwrite)
        summary += f", and {count} figures in {figures}"
    page.write(atlas_page(contents))
    say([summary])


@click.command()
@click.argument("spec", type=SPEC)
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="0 takes any that is free.")
@click.option("--open/--no-open", "browse", default=True, help="Open the page in a browser.")
@_extras_options
@grouped(options=data_options)
def watch(
    spec: str, port: int, browse: bool, data: Path | None, model: str | None, options: DataOptions
) -> None:
    """Show the atlas in a browser, and refresh it at each save.

    \b
    Example: sylk watch my.sylk --data words.txt
    """
    session = WatchSession(spec, _extras(data, model, options))
    with make_server(session, port) as server, suppress(KeyboardInterrupt):
        address = f"http://{HOST}:{server.server_port}/"
        say([f"{address} (Ctrl-C stops)"])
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
    changed = sylkdsl.tidy(files, write=not check)
    verb = "would change" if check else "formatted"
    say(f"{verb} {path}" for path in changed)
    if check and changed:
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("old", type=SPEC_OR_MODEL)
@click.argument("new", type=SPEC_OR_MODEL)
@click.option("--data", type=PATH, help="Also list the words that parse differently.")
@together(alphabet_option, tier_options, all_option, json_option)
@grouped(options=data_options)
def diff(
    old: str, new: str, data: Path | None, in_full: bool, as_json: bool, options: DataOptions
) -> None:
    """Compare what two specs mean. Exits 1 if they differ.

    OLD may be a model, to see which of its tests are stale.

    \b
    Example: sylk diff english british
    """
    _refuse_reading_without(data)
    changes = sylkdsl.diff(old, new, data, options)
    if as_json:
        say_json({"changes": [change._asdict() for change in changes]})
    else:
        say(change_lines(changes, in_full))
    if changes:
        raise click.exceptions.Exit(1)


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors add it
def lsp() -> None:
    """Be an editor's language server, on standard input and output.

    \b
    Example: vim.lsp.config("sylk", { cmd = { "sylk", "lsp" }, filetypes = { "sylk" } })
    """
    # An orderly exit would wait for the thread that is reading standard input.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    language_server.start_io()
