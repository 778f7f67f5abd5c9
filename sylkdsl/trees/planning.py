"""The first step of `tree build`: finding the statistics, the questions and the roots.

Each may come from sylk, Kaldi or HTK. The resulting plan is what `growth.grow` takes.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from attrs import evolve

from sylkdsl.questions.question_file import has_questions
from sylkdsl.support.errors import SylkError, require_choice
from sylkdsl.support.files import decode, read_bytes
from sylkdsl.support.messages import advice
from sylkdsl.trees.forest import Root, TreeQuestion
from sylkdsl.trees.schema import STATE, ContextSchema, is_phone
from sylkdsl.trees.settings import CLUSTERED, PHONES, QUESTIONS, SPEC
from sylkdsl.trees.statistics import Statistics, add
from sylkdsl.trees.storage import load_own_statistics
from sylkdsl.trees.toolkits import StatisticsFormat, statistics_format
from sylkdsl.trees.toolkits.kaldi import PhoneReader, read_phones, state_questions
from sylkdsl.trees.toolkits.treeacc import BINARY, read_treeacc
lazy from sylkdsl.compiler.loader import SpecSource, check_texts
lazy from sylkdsl.trees.clustering import clustered_questions
lazy from sylkdsl.trees.questions import from_patterns, from_spec
lazy from sylkdsl.trees.toolkits.mmf import read_mmf

type QuestionSource = Literal["declared", "clustered", "both"]


def load_statistics(
    *sources: str | Path, phones: str | Path | None = None, centre: int | None = None
) -> Statistics:
    """Return the sum of files from `accumulate`, Kaldi's `treeacc`s, or HTK's models and stats.

    Kaldi's phones are named by the table `phones`, or by a `phones.txt` beside the statistics.
    `centre` is Kaldi's central position, from 0, and is needed only where it cannot be inferred.
    Raises SylkError if a file cannot be read, or if the files cannot be added up.
    """
    if not sources:
        raise SylkError("there are no statistics to load")
    table = Path(phones) if phones else None
    parts = []
    htk_models = []
    htk_occupancies = []
    for path in map(Path, sources):
        match statistics_format(path):
            case StatisticsFormat.KALDI_TREEACC:
                parts.append(_load_kaldi(path, table, centre))
            case StatisticsFormat.HTK_MODELS:
                htk_models.append(path)
            case StatisticsFormat.HTK_OCCUPANCIES:
                htk_occupancies.append(path)
            case StatisticsFormat.SYLK:
                parts.append(_load_sylk(path, table))
    if htk_models or htk_occupancies:
        if not htk_models or len(htk_occupancies) != 1:
            raise SylkError("HTK's statistics are its model files and one file from `HERest -s`")
        parts.append(read_mmf(htk_models, htk_occupancies[0]))

    from_kaldi = [part.schema for part in parts if part.schema.is_from_kaldi]
    if len({schema.has_only_numbers for schema in from_kaldi}) > 1:
        raise SylkError(
            advice(t"only some of these statistics have a phones.txt beside them: add {PHONES}")
        )
    if centre is not None and not from_kaldi:
        raise SylkError("only Kaldi's statistics need to be told their centre")
    return add(parts)


def _load_kaldi(path: Path, table: Path | None, centre: int | None) -> Statistics:
    beside = path.with_name("phones.txt")
    if table is None and beside.is_file():
        table = beside
    names = read_phones(table) if table else None
    return read_treeacc(path, names, centre)


def _load_sylk(path: Path, table: Path | None) -> Statistics:
    """Load sylk's own file. A table names its phones, if they came from Kaldi as numbers."""
    statistics = load_own_statistics(path)
    schema = statistics.schema
    if table is None or not schema.has_only_numbers:
        return statistics
    names = read_phones(table)
    if len(names) < len(schema.phones):
        raise SylkError(
            f"the statistics have phone {schema.phones[-1]}, and {table} ends before it"
        )
    return evolve(statistics, schema=schema.with_phone_table(names))


class TreePlan(NamedTuple):
    """The first three arguments of `grow`."""

    statistics: Statistics
    """Those that were given, with the spec and any further phones added to their schema."""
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
    ask: QuestionSource = "declared",
) -> TreePlan:
    """Find the questions and the roots for some statistics.

    They come from the files `questions` (Kaldi's or HTK's) and `roots` (Kaldi's), or else from a
    spec: by default the one that the statistics were accumulated with. With neither, each phone is
    a root. `shared` gives all the states of a root one tree. `phones` is the table for files that
    have phones by number, where none is beside them. `ask` chooses the declared questions, those
    found by clustering the phones, or both.

    Raises SylkError if the arguments conflict, or give no questions.
    """
    require_choice("what is asked", ask, get_args(QuestionSource.__value__))
    if shared and roots:
        raise SylkError("a file of roots says which are shared, so `shared` cannot be added to it")
    if question_set and questions:
        raise SylkError("the questions come from a file or from a spec's set, and not from both")

    schema = statistics.schema
    declared: list[TreeQuestion] = []
    root_phones: list[tuple[str, ...]] = []
    if spec or (schema.texts and not (questions and roots)):
        schema, declared, root_phones = from_spec(statistics, spec, question_set, alphabet, note)
    elif question_set or alphabet:
        raise SylkError("a set of questions or an alphabet is a spec's, and no spec is in use")
    elif not questions and ask == "declared":
        raise SylkError(advice(t"say what to ask, with {SPEC}, {QUESTIONS} or {CLUSTERED}"))

    # Files take the place of the spec. They may add phones, so the reader holds the schema.
    reader = PhoneReader(schema, Path(phones) if phones else None)
    tree_roots = reader.roots(Path(roots)) if roots else []
    if questions:
        declared = _read_questions(Path(questions), reader, note)
    statistics = evolve(statistics, schema=reader.schema)

    if not tree_roots:
        single_phones = [(phone,) for phone in statistics.schema.phones if is_phone(phone)]
        tree_roots = [Root(group, shared) for group in root_phones or single_phones]
    return TreePlan(statistics, _all_questions(statistics, declared, tree_roots, ask), tree_roots)


def _read_questions(
    path: Path, reader: PhoneReader, note: Callable[[str], None]
) -> list[TreeQuestion]:
    data = read_bytes(path)
    is_htk = not data.startswith(BINARY) and has_questions(decode(data, str(path)))
    if is_htk:
        return from_patterns(path, reader.schema, note)
    return reader.questions(path)


def _all_questions(
    statistics: Statistics, declared: list[TreeQuestion], roots: list[Root], source: QuestionSource
) -> list[TreeQuestion]:
    """Return the questions of that source, after some about the state if it has none."""
    questions = []
    if source in ("declared", "both"):
        questions += declared
    if source in ("clustered", "both"):
        questions += clustered_questions(statistics, declared, roots)
    columns = {at for question in questions for at, _ in question.conditions}
    if STATE in columns:
        return questions
    return state_questions(statistics.schema) + questions


def respelling(schema: ContextSchema, alphabet: str | None) -> dict[str, str]:
    """Map each phone to its usual label in an alphabet of the spec, by default the schema's own.

    A label that is not one sound of the spec is left out. Raises SylkError if an alphabet is named
    and the schema has no spec.
    """
    if alphabet is None and not schema.label:
        return {}
    if not schema.texts:
        raise SylkError("these trees were grown without a spec, so they have no other alphabet")
    spec = check_texts(schema.texts).require()
    source = spec.alphabet(schema.alphabet)
    target = spec.alphabet(alphabet or schema.alphabet)
    spellings = {}
    for label in schema.phones:
        sounds = source.read([label]).sounds
        if len(sounds) == 1:
            spellings[label] = target.spell(sounds[0].phone, sounds[0].marks)
    return spellings
