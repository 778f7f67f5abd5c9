"""A tour of the main job, on inputs that ship with the package."""

from collections.abc import Iterator
from pathlib import Path

from sylkdsl.evidence.reasoner import Reasoner
from sylkdsl.formats.files import read_text, write_file
from sylkdsl.formats.spec_file import load
from sylkdsl.jobs.build import compile_to
from sylkdsl.jobs.reason import load_network, reason_over
from sylkdsl.jobs.syllabify import syllabify
from sylkdsl.resources import bundled_specs
from sylkdsl.views.results import result_lines
from sylkdsl.views.summaries import files_summary, spec_summary


def run_demo(folder: Path) -> Iterator[list[str]]:
    """Each step: the command that does the same, and what came of it."""
    words, evidence = folder / "words.dict", folder / "evidence.jsonl"
    for path in (words, evidence):
        # A copy that is already there may have been edited, as the tour invites.
        if not path.exists():
            write_file(path, read_text(Path(__file__).with_name(path.name)))
    english = load(bundled_specs()["english"])

    built = compile_to(english, folder, "arpabet")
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
    for _, result in reason_over(
        Reasoner(load_network(network)), read_text(evidence), str(evidence)
    ):
        shown += result_lines(result, cells=3, best=3, confidence=0.7, traced=False)
    yield shown

    yield [
        "The evidence is made up, for the word `cat`. Edit it, and add --trace to see each step.",
        f"The spec is {bundled_specs()['english']}",
    ]
