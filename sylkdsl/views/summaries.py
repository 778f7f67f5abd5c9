"""Short accounts of a spec, a build and a lexicon's coverage."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sylkdsl.spec.spec import Spec
from sylkdsl.support.wording import counted, in_prose
from sylkdsl.views.text import table

if TYPE_CHECKING:
    from sylkdsl.corpus.syllabify import Coverage, Unparsed


def spec_summary(spec: Spec) -> str:
    network = spec.network
    questions = sum(len(each.questions) + len(each.numeric) for each in spec.question_sets.values())
    planes = [f"{name} {plane.size:,}" for name, plane in network.planes.items()]
    counts = [counted(len(spec.inventory.phones), "phone")]
    counts += [f"members: {in_prose(planes, most=8)}"] * bool(planes)
    return "; ".join([*counts, counted(len(network.tests), "test"), counted(questions, "question")])


def files_summary(paths: Iterable[str]) -> list[str]:
    folders = defaultdict(list)
    for path in paths:
        folder, slash, name = path.partition("/")
        folders[folder + slash].append(name)
    return table([(folder, " ".join(names)) for folder, names in folders.items()], "  ")


def coverage_summary(coverage: Coverage, most: int | None) -> list[str]:
    """The share that parses, and the faults that cost the most words."""
    # Rounded down, so that 100% means every word.
    share = coverage.parsed * 10_000 // max(coverage.total, 1) / 100
    words = f"{counted(coverage.total, 'word')} parse{'s' * (coverage.total == 1)}"
    rows = [f"{coverage.parsed:,} of {words} ({share:g}%), read as `{coverage.alphabet}`"]
    faults: dict[tuple[str, str], list[Unparsed]] = defaultdict(list)
    for failure in coverage.failures:
        faults[failure.reason, failure.cluster].append(failure)
    ranked = sorted(faults.items(), key=lambda item: -len(item[1]))
    listing = [
        (str(len(each)), reason, cluster, in_prose(_examples(each), most=3 if most else len(each)))
        for (reason, cluster), each in ranked[:most]
    ]
    rows += table([("words", "fault", "phones", "such as"), *listing], "  ") if listing else []
    if len(listing) < len(ranked):
        rows.append(
            f"  and {len(ranked) - len(listing):,} rarer faults; `sylk coverage --all` lists them"
        )
    return rows


def _examples(failures: list[Unparsed]) -> list[str]:
    return [*dict.fromkeys(failure.word.text or failure.word.place for failure in failures)]
