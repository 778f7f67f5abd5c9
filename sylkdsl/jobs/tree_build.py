"""Finding the statistics, questions and roots for some trees, in any tool's files."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from attrs import evolve

from sylkdsl.errors import SylkError
from sylkdsl.formats.files import decode, existing, read_bytes
from sylkdsl.formats.kaldi_trees import PhoneReader, read_phones, state_asks
from sylkdsl.formats.question_file import has_questions
from sylkdsl.formats.tree_files import load_own_statistics
from sylkdsl.formats.treeacc import BINARY, read_treeacc
from sylkdsl.trees.forest import Ask, Root
from sylkdsl.trees.scheme import Scheme
from sylkdsl.trees.statistics import Statistics, add

Source = Literal["declared", "clustered", "both"]


def load_statistics(
    *sources: str | Path, phones: str | Path | None = None, centre: int | None = None
) -> Statistics:
    """The sum of files from `accumulate`, Kaldi's `treeacc`s, or HTK's models and stats file.

    Kaldi's phones are named by `phones`, or by a `phones.txt` beside the statistics.
    """
    parts, models, occupancies = [], [], []
    for path in map(Path, sources):
        with existing(path).open("rb") as stream:
            start = stream.read(64).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        if start.startswith((b"BBTS", b"BTS")):
            table = Path(phones or path.with_name("phones.txt"))
            names = read_phones(table) if phones or table.is_file() else None
            parts.append(read_treeacc(path, names, centre))
        elif start.startswith(b"~"):
            models.append(path)
        elif re.match(rb'\d+\s+"', start):
            occupancies.append(path)
        else:
            parts.append(load_own_statistics(path))
    if models or occupancies:
        from sylkdsl.formats.mmf import read_mmf

        if not models or len(occupancies) != 1:
            raise SylkError("HTK's statistics are its model files and one file from `HERest -s`")
        parts.append(read_mmf(models, occupancies[0]))
    return add(parts)


class Plan(NamedTuple):
    """What `grow` needs."""

    statistics: Statistics
    asks: list[Ask]
    roots: list[Root]


def plan_trees(
    statistics: Statistics,
    note: Callable[[str], None] = warnings.warn,
    *,
    spec: str | Path | None = None,
    question_set: str | None = None,
    alphabet: str | None = None,
    questions: str | Path | None = None,
    roots: str | Path | None = None,
    shared: bool = False,
    ask: Source = "declared",
) -> Plan:
    """Questions and roots come from the files given, or else from a spec: by default the one that
    the statistics were accumulated with."""
    scheme, asks, groups = statistics.scheme, list[Ask](), None
    if spec or (scheme.texts and not (questions and roots)):
        from sylkdsl.jobs.tree_questions import from_spec

        scheme, asks, groups = from_spec(statistics, spec, question_set, alphabet, note)
    elif not questions and ask == "declared":
        raise SylkError("say what to ask, with --spec, --questions or --ask clustered")
    reader = PhoneReader(scheme)
    starts = reader.roots(Path(roots)) if roots else None
    if questions and _holds_patterns(Path(questions)):
        from sylkdsl.jobs.tree_questions import from_patterns

        asks = from_patterns(Path(questions), reader.scheme, note)
    elif questions:
        asks = reader.questions(Path(questions))
    statistics = evolve(statistics, scheme=reader.scheme)
    alone = [(phone,) for phone in reader.scheme.phones[1:] if not re.fullmatch(r"#\d+", phone)]
    starts = starts or [Root(each, shared) for each in groups or alone]
    if ask != "declared":
        from sylkdsl.trees.clustering import clustered_asks

        asks = asks * (ask == "both") + clustered_asks(statistics, asks, starts)
    if not any(at == 0 for each in asks for at, _ in each.conditions):
        asks = state_asks(reader.scheme) + asks
    return Plan(statistics, asks, starts)


def _holds_patterns(path: Path) -> bool:
    data = read_bytes(path)
    return not data.startswith(BINARY) and has_questions(decode(data, str(path)))


def respelling(scheme: Scheme, alphabet: str | None) -> dict[str, str]:
    """Each phone's usual label, in its own alphabet or another of the spec."""
    if alphabet is None and not scheme.label:
        return {}
    if not scheme.texts:
        raise SylkError("these trees were grown without a spec, so they have no other alphabet")
    from sylkdsl.formats.spec_file import check_texts

    spec = check_texts(scheme.texts).require()
    own, other = spec.alphabet(scheme.alphabet), spec.alphabet(alphabet or scheme.alphabet)
    readings = {label: own.read([label]).sounds for label in scheme.phones}
    return {
        label: other.spell(sounds[0].phone, sounds[0].marks)
        for label, sounds in readings.items()
        if len(sounds) == 1
    }
