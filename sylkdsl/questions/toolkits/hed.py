"""Question files for HTK, HTS and Merlin (which nnmnkwii also reads).

The three share `QS "name" {pattern,...}` and differ in nearly every detail; docs/exports.md lists
what each rule here guards against. A `dialect` here is `htk`, `hts` or `merlin`, and HHEd is the
program that reads the first two.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple

from sylkdsl.questions.dialects import MERLIN_FORMS
from sylkdsl.questions.patterns import LabelPatterns, PatternClash, PatternQuestion, punctuation
from sylkdsl.questions.symbols import Symbols, escape, escape_character
from sylkdsl.questions.toolkits.export import Export
from sylkdsl.questions.toolkits.htk_tying import (
    centre_templates,
    templates_without_context,
    tying_script,
)
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.questions import RUNS, QuestionSet
from sylkdsl.spec.spec import Spec
from sylkdsl.support.files import joined_lines
from sylkdsl.support.wording import counted, in_prose, unique_names

MAX_LISTED_MODELS = 1_000_000
"""The longest list of every context that is written. A judgement, not measured."""

PATTERN_BYTES = frozendict(htk=1_000, hts=2_000)
"""For one question's patterns: a little under what HHEd reads, about 1,020 or 2,048 bytes."""

_MAX_NAME_BYTES = 200
"""Keeps a question's name, with any `_part` ending, short enough for HHEd. A judgement."""

_FORBIDDEN_FOR_HHED = frozenset('*?"\\-+')
_FORBIDDEN_FOR_MERLIN = frozenset('*?"\\{},')
_FORBIDDEN_IN_NAMES = frozenset("\"'\\{},*?")
_NEEDS_QUOTES = re.compile(r"[.,(){}]")


class ProvedQuestions(NamedTuple):
    """A question set whose every pattern matches only its own field."""

    symbols: Symbols
    """The spelling that labels must have for that to hold."""
    binary: list[PatternQuestion]
    numeric: list[PatternQuestion]
    """Empty unless the dialect is `merlin`."""


def export_htk(spec: Spec, alphabet: Alphabet) -> Export:
    """For each question set, a script that ties states, and the files that add unseen contexts.

    The script holds only `QS` lines if HHEd could not find the label's centre phone.
    """
    export = Export({}, [])
    for name, questions in spec.question_sets.items():
        proved = prove_patterns(spec, alphabet, questions, "htk")
        script = _hhed_lines(proved.binary, "htk", export)
        if templates := centre_templates(questions.label):
            script = tying_script(script, templates, proved.symbols)
            _add_model_list(export, questions, proved.symbols)
        export.files[f"{name}.hed"] = joined_lines(script)
        export.list_renamed(proved.symbols, f"{name}.renamed.txt")
    return export


def export_hts(spec: Spec, alphabet: Alphabet) -> Export:
    """For each question set, a file of `QS` lines."""
    export = Export({}, [])
    for name, questions in spec.question_sets.items():
        proved = prove_patterns(spec, alphabet, questions, "hts")
        export.files[f"{name}.hed"] = joined_lines(_hhed_lines(proved.binary, "hts", export))
        export.list_renamed(proved.symbols, f"{name}.renamed.txt")
    return export


def export_merlin(spec: Spec, alphabet: Alphabet) -> Export:
    """For each question set, a file of `QS` lines and then `CQS` lines."""
    export = Export({}, [])
    merlin_runs = [RUNS[form] for form in MERLIN_FORMS]
    for name, questions in spec.question_sets.items():
        proved = prove_patterns(spec, alphabet, questions, "merlin")
        export.files[f"{name}.hed"] = joined_lines(_merlin_lines(proved))
        export.list_renamed(proved.symbols, f"{name}.renamed.txt")
        unreadable = [
            field.name
            for field in questions.label.fields
            if field.name in questions.numeric and field.run not in merlin_runs
        ]
        if unreadable:
            fields = in_prose(unreadable)
            export.notes.append(f"nnmnkwii can read {fields} as numbers, but Merlin cannot")
    return export


def prove_patterns(
    spec: Spec, alphabet: Alphabet, questions: QuestionSet, dialect: str
) -> ProvedQuestions:
    """Spell the phones for a dialect, and find each question's patterns.

    A phone keeps any of the label's punctuation that it holds, unless that makes a clash. Raises
    `PatternClash` if some field cannot be singled out even without it.
    """
    label = questions.label
    if label.alphabet:
        alphabet = spec.alphabet(label.alphabet)
    extra_templates = templates_without_context(label) if dialect == "htk" else {}

    def attempt(forbidden: frozenset[str]) -> ProvedQuestions:
        symbols = Symbols(spec, alphabet, rewriter(forbidden, dialect))
        patterns = LabelPatterns(questions, symbols)
        binary = list(patterns.binary(extra_templates))
        numeric = list(patterns.numeric()) if dialect == "merlin" else []
        return ProvedQuestions(symbols, binary, numeric)

    # HLEd leaves contexts out, and then a phone's punctuation could pass for a delimiter.
    may_lack_context = dialect == "htk" and centre_templates(label)
    if not may_lack_context:
        with suppress(PatternClash):
            return attempt(frozenset())
    try:
        return attempt(punctuation(label.delimiters))
    except PatternClash as clash:
        raise PatternClash(f"in the label `{label.name}`, for {dialect}: {clash}") from None


def rewriter(offending: frozenset[str], dialect: str) -> Callable[[str], str]:
    """A function that escapes these characters in a label, and any that the dialect misreads.

    >>> rewriter(frozenset("@"), "hts")("a-@")
    'aU2DU40'
    """
    if dialect == "merlin":
        return partial(escape, forbidden=offending | _FORBIDDEN_FOR_MERLIN)
    return partial(_hhed_label, forbidden=offending | _FORBIDDEN_FOR_HHED)


def _hhed_label(label: str, forbidden: frozenset[str]) -> str:
    safe = escape(label, forbidden)
    # HHEd reads a label of digits as a time, and a leading apostrophe as an opening quote.
    if safe[0] == "'" or (safe.isascii() and safe.isdigit()):
        return escape_character(safe[0]) + safe[1:]
    return safe


def _question_line(keyword: str, name: str, patterns: Iterable[str]) -> str:
    return f'{keyword} "{name}" {{{",".join(patterns)}}}'


def _merlin_lines(proved: ProvedQuestions) -> list[str]:
    questions = [*map(_anchored_for_merlin, proved.binary), *proved.numeric]
    names = unique_names(escape(question.name, _FORBIDDEN_IN_NAMES) for question in questions)
    rows = []
    for index, (name, question) in enumerate(zip(names, questions, strict=True)):
        keyword = "QS" if index < len(proved.binary) else "CQS"
        rows.append(_question_line(keyword, name, question.patterns))
    return rows


def _anchored_for_merlin(question: PatternQuestion) -> PatternQuestion:
    """Merlin anchors a pattern at each end without `*`, but only if it has a `*` somewhere.

    It also anchors the start when the name holds `LL-`. That is the one way to match a whole
    label, and must be avoided for any field but the first.
    """
    name, patterns = question
    if "*" not in patterns[0]:
        return PatternQuestion(f"FULL-{name}", [f"*{pattern}" for pattern in patterns])
    if patterns[0].startswith("*"):
        return PatternQuestion(name.replace("LL-", "LL_"), patterns)
    return question


def _hhed_lines(questions: Iterable[PatternQuestion], dialect: str, export: Export) -> list[str]:
    """The `QS` lines. A question that is too long is divided, with a note in `export`."""
    fitting = []
    divided_names = []
    for question in questions:
        name = hhed_name(question.name)
        parts = list(split_by_bytes(question.patterns, PATTERN_BYTES[dialect]))
        if len(parts) == 1:
            fitting.append(PatternQuestion(name, parts[0]))
            continue
        divided_names.append(name)
        for number, part in enumerate(parts, 1):
            fitting.append(PatternQuestion(f"{name}_part{number}", part))
    if divided_names:
        count = counted(len(divided_names), "question")
        examples = in_prose(divided_names, most=3)
        export.notes.append(f"{count} too long for HHEd, and so divided into parts: {examples}")
    names = unique_names(question.name for question in fitting)
    return [
        _question_line("QS", name, map(_quoted_if_needed, question.patterns))
        for name, question in zip(names, fitting, strict=True)
    ]


def _stored_bytes(text: str) -> int:
    """The length in a trees file, where HHEd adds quotes and writes other than ASCII in octal."""
    encoded = text.encode()
    beyond_ascii = 0 if text.isascii() else sum(byte > ord("~") for byte in encoded)
    octal_digits = 3 * beyond_ascii
    return len(encoded) + octal_digits + len('"",')


def hhed_name(name: str) -> str:
    """A question's name, escaped and if need be cut short, so that HHEd can read it back."""
    name = escape(name, _FORBIDDEN_IN_NAMES)
    while _stored_bytes(name) > _MAX_NAME_BYTES:
        name = name[:-1]
    return name


def split_by_bytes(patterns: list[str], max_bytes: int) -> Iterator[list[str]]:
    """The patterns in order, divided into lists that HHEd stores in at most so many bytes.

    There is always one list at least. A pattern that is too long by itself stands alone.
    """
    start = 0
    used = 0
    for index, size in enumerate(map(_stored_bytes, patterns)):
        if used + size > max_bytes and index > start:
            yield patterns[start:index]
            start = index
            used = 0
        used += size
    yield patterns[start:]


def _quoted_if_needed(pattern: str) -> str:
    return f'"{pattern}"' if _NEEDS_QUOTES.search(pattern) else pattern


def _add_model_list(export: Export, questions: QuestionSet, symbols: Symbols) -> None:
    """Add a list of every context, and the script that sends the unseen ones down the trees."""
    label = questions.label
    if any(field.kind != "phone" for field in label.fields):
        return
    inventory = symbols.spec.inventory
    centres = symbols.in_use(inventory.phones)
    neighbours = symbols.in_use(inventory.sounds)
    choices = [neighbours if field.offset else centres for field in label.fields]
    if prod(map(len, choices)) > MAX_LISTED_MODELS:
        return
    columns = [
        [delimiter + phone for phone in phones]
        for delimiter, phones in zip(label.delimiters, choices, strict=False)
    ]
    models = map("".join, product(*columns, label.delimiters[-1:]))
    export.files[f"{questions.name}.list"] = joined_lines([*symbols.of(inventory.pauses), *models])
    script = ["LT trees", f'AU "{questions.name}.list"', "CO fulltiedlist"]
    export.files[f"{questions.name}.unseen"] = joined_lines(script)
