"""A tour of the main job, on inputs that ship with the package."""

from collections.abc import Iterator
from pathlib import Path

from sylkdsl.authoring.build import compile_to
from sylkdsl.classifier.classify import Classifier
from sylkdsl.classifier.explain import explain
from sylkdsl.classifier.model_file import model_output, save_model
from sylkdsl.classifier.train import train
from sylkdsl.compiler.loader import load
from sylkdsl.compiler.networks import Reasoner, load_network, reason_over
from sylkdsl.corpus.options import DataOptions
from sylkdsl.corpus.syllabify import syllabify
from sylkdsl.support.files import read_text, write_file
from sylkdsl.support.folders import files_in
from sylkdsl.support.outputs import OutputFile
from sylkdsl.support.resources import bundled_specs
from sylkdsl.views.explanation import explanation_page
from sylkdsl.views.results import result_lines
from sylkdsl.views.speech import model_summary, syllable_lines
from sylkdsl.views.summaries import files_summary, spec_summary

_HERE = Path(__file__).parent


def run_demo(folder: Path, options: DataOptions, *, overwrite: bool = False) -> Iterator[list[str]]:
    """Write the tour into a folder. Yields each step's lines: its command, then its result."""
    words = folder / "words.dict"
    evidence = folder / "evidence.jsonl"
    for path in (words, evidence):
        # A copy that is already there may have been edited, as the tour invites.
        if not path.exists():
            write_file(path, read_text(_HERE / path.name))
    english = load(bundled_specs()["english"])

    built = compile_to(english, folder, "arpabet", overwrite=overwrite)
    yield [
        f"$ sylk compile english --alphabet arpabet -o {folder}",
        spec_summary(english),
        *files_summary(built.files),
    ]

    marked: list[str] = []
    syllabify(english, words, marked.append)
    yield [f"$ sylk syllabify english {words}", *marked[0].splitlines()]

    network = folder / "network.json"
    shown = [f"$ sylk reason {network} {evidence} --cells 3 --best 3 --confidence 0.7"]
    reasoner = Reasoner(load_network(network))
    for _, result in reason_over(reasoner, read_text(evidence), str(evidence)):
        shown += result_lines(result, cells=3, best=3, confidence=0.7, traced=False)
    yield [*shown, "This evidence is made up. Edit it, and add --trace to see each step."]

    yield from _speech(folder, options, overwrite)
    yield [f"The spec is {bundled_specs()['english']}"]


def _speech(folder: Path, options: DataOptions, overwrite: bool) -> Iterator[list[str]]:
    corpus = folder / "synthetic"
    recording = folder / "frogs.ogg"
    for path in (_HERE / recording.name, *files_in(_HERE / corpus.name, options.note)):
        copy = folder / path.relative_to(_HERE)
        if not copy.exists():
            write_file(copy, path.read_bytes())
    stored = folder / "synthetic.model"
    page = folder / "frogs.html"
    page_file = OutputFile(page, "explanation", overwrite=overwrite)
    model_output(stored, overwrite=overwrite)
    model = train(bundled_specs()["english"], corpus, options).model
    save_model(model, stored, overwrite=overwrite)
    yield [
        f"$ sylk train english {corpus} -o {stored}",
        model_summary(model),
        "The speech is synthetic, so this model is a toy. For real speech, use `english`.",
    ]

    explanation = explain(Classifier(model), recording)
    listing = "".join(syllable_lines(explanation.syllables, 2, None))
    yield [f"$ sylk classify {stored} {recording} --members 2", *listing.splitlines()]

    page_file.write(explanation_page(explanation))
    yield [f"$ sylk explain {stored} {recording} -o {page}", f"Open {page} in a browser."]
