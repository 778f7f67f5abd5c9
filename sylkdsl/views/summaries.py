"""Short accounts of a spec, a build and a lexicon's coverage."""

from collections import defaultdict
from collections.abc import Iterable

from sylkdsl.spec.spec import Spec
from sylkdsl.support.wording import counted, in_prose
from sylkdsl.views.text import table
lazy from sylkdsl.corpus.syllabify import Coverage, Unparsed

# Both are judgements of what fits on a line, and were not measured.
_MAX_PLANES = 8
_MAX_EXAMPLES = 3


def spec_summary(spec: Spec) -> str:
    """Count in one line a spec's phones, each plane's members, its tests and its questions."""
    network = spec.network
    counts = [counted(len(spec.inventory.phones), "phone")]
    if network.planes:
        sizes = [f"{name} {plane.size:,}" for name, plane in network.planes.items()]
        counts.append(f"members: {in_prose(sizes, most=_MAX_PLANES)}")
    counts.append(counted(len(network.tests), "test"))
    question_sets = spec.question_sets.values()
    questions = sum(len(asked.questions) + len(asked.numeric) for asked in question_sets)
    counts.append(counted(questions, "question"))
    return "; ".join(counts)


def files_summary(paths: Iterable[str]) -> list[str]:
    """List relative paths, with one line for each top-level folder or file.

    >>> files_summary(["network.json", "kaldi/roots.txt", "kaldi/sets.txt"])
    ['  network.json', '  kaldi/        roots.txt sets.txt']
    """
    folders = defaultdict(list)
    for path in paths:
        folder, slash, name = path.partition("/")
        folders[folder + slash].append(name)
    return table([(folder, " ".join(names)) for folder, names in folders.items()], "  ")


def coverage_summary(coverage: Coverage, most: int | None) -> list[str]:
    """Show the share of the words that parse, and the `most` faults that cost the most words.

    With `most=None`, every fault is listed with all its words.
    """
    # This is rounded down, so that 100% means every word.
    percent = coverage.parsed * 10_000 // max(coverage.total, 1) / 100
    words = counted(coverage.total, "word")
    verb = "parses" if coverage.total == 1 else "parse"
    lines = [f"{coverage.parsed:,} of {words} {verb} ({percent:g}%), read as `{coverage.alphabet}`"]

    failures_by_fault: dict[tuple[str, str], list[Unparsed]] = defaultdict(list)
    for failure in coverage.failures:
        failures_by_fault[failure.reason, failure.cluster].append(failure)
    ranked = sorted(failures_by_fault.values(), key=len, reverse=True)
    rows = [_fault_row(failures, every_word=not most) for failures in ranked[:most]]
    if rows:
        lines += table([("words", "fault", "phones", "such as"), *rows], "  ")
    if unlisted := len(ranked) - len(rows):
        lines.append(f"  and {unlisted:,} rarer faults; `sylk coverage --all` lists them")
    return lines


def _fault_row(failures: list[Unparsed], every_word: bool) -> tuple[str, str, str, str]:
    words = list(dict.fromkeys(failure.word.text or failure.word.place for failure in failures))
    examples = in_prose(words, most=len(words) if every_word else _MAX_EXAMPLES)
    return str(len(failures)), failures[0].reason, failures[0].cluster, examples
