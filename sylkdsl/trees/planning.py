"""Finding the statistics, questions and roots for some trees, in any tool's files."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from attrs import evolve

from sylkdsl.questions.question_file import has_questions
from sylkdsl.support.errors import SylkError, require_choice
from sylkdsl.support.files import decode, existing, read_bytes
from sylkdsl.trees.forest import Root, TreeQuestion
from sylkdsl.trees.schema import ContextSchema, is_phone
from sylkdsl.trees.statistics import Statistics, add
from sylkdsl.trees.storage import load_own_statistics
from sylkdsl.trees.toolkits.kaldi import PhoneReader, read_phones, state_asks
from sylkdsl.trees.toolkits.treeacc import BINARY, read_treeacc
lazy from sylkdsl.compiler.loader import SpecSource, check_texts

Source = Literal["declared", "clustered", "both"]


def load_statistics(
    *sources: str | Path, phones: str | Path | None = None, centre: int | None = None
) -> Statistics:
    """The sum of files from `accumulate`, Kaldi's `treeacc`s, or HTK's models and stats file.

    Kaldi's phones are named by `phones`, or by a `phones.txt` beside the statistics.
    """
    if not sources:
        raise SylkError("there are no statistics to load")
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
            own = load_own_statistics(path)
            parts.append(
                _named(own, Path(phones)) if phones and own.schema.has_only_numbers else own
            )
    if models or occupancies:
        from sylkdsl.trees.toolkits.mmf import read_mmf

        if not models or len(occupancies) != 1:
            raise SylkError("HTK's statistics are its model files and one file from `HERest -s`")
        parts.append(read_mmf(models, occupancies[0]))
    if len({part.schema.has_only_numbers for part in parts if part.schema.is_from_kaldi}) > 1:
        raise SylkError("only some of these statistics have a phones.txt beside them: add --phones")
    if centre is not None and not any(part.schema.is_from_kaldi for part in parts):
        raise SylkError("only Kaldi's statistics need to be told their centre")
    return add(parts)


def _named(statistics: Statistics, table: Path) -> Statistics:
    schema = statistics.schema
    names = tuple(read_phones(table))
    if len(names) < len(schema.phones):
        raise SylkError(
            f"the statistics have phone {schema.phones[-1]}, and {table} ends before it"
        )
    columns = (c if c.offset is None else evolve(c, values=names) for c in schema.columns)
    return evolve(statistics, schema=evolve(schema, columns=tuple(columns)))


class TreePlan(NamedTuple):
    """What `grow` needs."""

    statistics: Statistics
    questions: list[TreeQuestion]
    roots: list[Root]


def plan_trees(
    statistics: Statistics,
    note: Callable[[str], None] = warnings.warn,
    *,
    spec: SpecSource | None = None,
    question_set: str | None = None,
    alphabet: str | None = None,
    questions: str | Path | None = None,
    roots: str | Path | None = None,
    phones: str | Path | None = None,
    shared: bool = False,
    ask: Source = "declared",
) -> TreePlan:
    """Questions and roots come from the files given, or else from a spec: by default the one that
    the statistics were accumulated with. `phones` is the table for files that have phones by
    number, where none is beside them."""
    require_choice("what is asked", ask, get_args(Source))
    if shared and roots:
        raise SylkError("a file of roots says which are shared, so `shared` cannot be added to it")
    if question_set and questions:
        raise SylkError("the questions come from a file or from a spec's set, and not from both")
    schema, asks, groups = statistics.schema, list[TreeQuestion](), None
    if spec or (schema.texts and not (questions and roots)):
        from sylkdsl.trees.questions import from_spec

        schema, asks, groups = from_spec(statistics, spec, question_set, alphabet, note)
    elif question_set or alphabet:
        raise SylkError("a set of questions or an alphabet is a spec's, and no spec is in use")
    elif not questions and ask == "declared":
        raise SylkError("say what to ask, with --spec, --questions or --ask clustered")
    reader = PhoneReader(schema, Path(phones) if phones else None)
    starts = reader.roots(Path(roots)) if roots else None
    if questions and _holds_patterns(Path(questions)):
        from sylkdsl.trees.questions import from_patterns

        asks = from_patterns(Path(questions), reader.schema, note)
    elif questions:
        asks = reader.questions(Path(questions))
    statistics = evolve(statistics, schema=reader.schema)
    alone = [(phone,) for phone in reader.schema.phones if is_phone(phone)]
    starts = starts or [Root(each, shared) for each in groups or alone]
    if ask != "declared":
        from sylkdsl.trees.clustering import clustered_asks

        asks = asks * (ask == "both") + clustered_asks(statistics, asks, starts)
    if not any(at == 0 for each in asks for at, _ in each.conditions):
        asks = state_asks(reader.schema) + asks
    return TreePlan(statistics, asks, starts)


def _holds_patterns(path: Path) -> bool:
    data = read_bytes(path)
    return not data.startswith(BINARY) and has_questions(decode(data, str(path)))


def respelling(schema: ContextSchema, alphabet: str | None) -> dict[str, str]:
    """Each phone's usual label, in its own alphabet or another of the spec."""
    if alphabet is None and not schema.label:
        return {}
    if not schema.texts:
        raise SylkError("these trees were grown without a spec, so they have no other alphabet")
    spec = check_texts(schema.texts).require()
    own, other = spec.alphabet(schema.alphabet), spec.alphabet(alphabet or schema.alphabet)
    readings = {label: own.read([label]).sounds for label in schema.phones}
    return {
        label: other.spell(sounds[0].phone, sounds[0].marks)
        for label, sounds in readings.items()
        if len(sounds) == 1
    }
