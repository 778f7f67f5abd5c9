"""Question files for HTK, HTS and Merlin (which nnmnkwii also reads).

The three share `QS "name" {pattern,...}` and differ in nearly every detail; docs/exports.md lists
what each rule here guards against.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from math import prod

from sylkdsl.questions.patterns import Clash, LabelPatterns, Patterned, punctuation
from sylkdsl.questions.symbols import Symbols, escaped
from sylkdsl.questions.toolkits.export import Export
from sylkdsl.spec.alphabet import Alphabet
from sylkdsl.spec.questions import RUNS, Label, QuestionSet
from sylkdsl.spec.spec import Spec
from sylkdsl.support.files import lines
from sylkdsl.support.wording import counted, in_prose, unique_names

MAX_LISTED_MODELS = 1_000_000
MIN_OCCUPANCY = 100
MIN_GAIN = 350
"""The two thresholds of the HTK Book's tutorial."""

PATTERN_BYTES = {"htk": 1_000, "hts": 2_000}
_LONGEST_NAME = 200
_NEEDS_QUOTES = re.compile(r"[.,(){}]")
_EMITTING_STATES = (2, 3, 4)


def htk(spec: Spec, alphabet: Alphabet) -> Export:
    export = Export({}, [])
    for name, questions in spec.question_sets.items():
        symbols, binary, _ = proved(spec, alphabet, questions, "htk")
        asked = _hhed_lines(binary, "htk", export)
        if centre_shapes := _centre_patterns(questions.label):
            asked = _tying_script(asked, centre_shapes, symbols)
            _add_model_list(export, questions, symbols)
        export.files[f"{name}.hed"] = lines(asked)
        export.list_renamed(symbols, f"{name}.renamed.txt")
    return export


def hts(spec: Spec, alphabet: Alphabet) -> Export:
    export = Export({}, [])
    for name, questions in spec.question_sets.items():
        symbols, binary, _ = proved(spec, alphabet, questions, "hts")
        export.files[f"{name}.hed"] = lines(_hhed_lines(binary, "hts", export))
        export.list_renamed(symbols, f"{name}.renamed.txt")
    return export


def merlin(spec: Spec, alphabet: Alphabet) -> Export:
    export = Export({}, [])
    for name, questions in spec.question_sets.items():
        symbols, binary, numeric = proved(spec, alphabet, questions, "merlin")
        asked = [*map(_for_merlin, binary), *numeric]
        titles = unique_names(_plain(each.name) for each in asked)
        export.files[f"{name}.hed"] = lines(
            [
                f'{"QS" if at < len(binary) else "CQS"} "{title}" {{{",".join(each.patterns)}}}'
                for at, (title, each) in enumerate(zip(titles, asked, strict=True))
            ]
        )
        export.list_renamed(symbols, f"{name}.renamed.txt")
        runs = {f.name: f.run for f in questions.label.fields if f.name in questions.numeric}
        if only := [f for f, run in runs.items() if run not in (RUNS["whole"], RUNS["decimal"])]:
            export.notes.append(f"nnmnkwii can read {in_prose(only)} as numbers, but Merlin cannot")
    return export


def proved(
    spec: Spec, alphabet: Alphabet, questions: QuestionSet, dialect: str
) -> tuple[Symbols, list[Patterned], list[Patterned]]:
    """A phone keeps any of the label's punctuation that it holds, unless that makes a clash."""
    label = questions.label
    spelling = spec.alphabet(label.alphabet) if label.alphabet else alphabet

    def attempt(offending: frozenset[str]) -> tuple[Symbols, list[Patterned], list[Patterned]]:
        symbols = Symbols(spec, spelling, rewriter(offending, dialect))
        patterns = LabelPatterns(questions, symbols)
        binary = patterns.binary(_bare_contexts(label) if dialect == "htk" else {})
        return symbols, [*binary], [*patterns.numeric()] if dialect == "merlin" else []

    with suppress(Clash):
        # HLEd leaves contexts out, and then a phone's punctuation could pass for a delimiter.
        if dialect != "htk" or not _centre_patterns(label):
            return attempt(frozenset())
    try:
        return attempt(punctuation(label.delimiters))
    except Clash as clash:
        raise Clash(f"in the label `{label.name}`, for {dialect}: {clash}") from None


def rewriter(offending: frozenset[str], dialect: str) -> Callable[[str], str]:
    for_hhed = dialect != "merlin"
    return partial(_rewrite, offending | set('*?"\\' + ("-+" if for_hhed else "{},")), for_hhed)


def _rewrite(offending: frozenset[str], for_hhed: bool, label: str) -> str:
    safe = escaped(label, offending.__contains__)
    # HHEd reads a label of digits as a time, and a leading apostrophe as an opening quote.
    if for_hhed and (safe[0] == "'" or (safe.isascii() and safe.isdigit())):
        return escaped(safe[0], bool) + safe[1:]
    return safe


def _plain(name: str) -> str:
    return escaped(name, "\"'\\{},*?".__contains__)


def _for_merlin(question: Patterned) -> Patterned:
    """Merlin anchors a pattern at each end without `*`, but only if it has a `*` somewhere.

    It also anchors the start when the name holds `LL-`. That is the one way to match a whole
    label, and must be avoided for any field but the first.
    """
    name, patterns = question
    if "*" not in patterns[0]:
        return Patterned(f"FULL-{name}", [f"*{pattern}" for pattern in patterns])
    return Patterned(name.replace("LL-", "LL_") if patterns[0][0] == "*" else name, patterns)


def _hhed_lines(questions: Iterable[Patterned], dialect: str, export: Export) -> list[str]:
    fitting, divided = [], []
    for name, patterns in questions:
        pieces = list(within(patterns, PATTERN_BYTES[dialect]))
        name = hhed_name(name)
        divided += [name] * (len(pieces) > 1)
        fitting += [
            (f"{name}_part{n}" if len(pieces) > 1 else name, p) for n, p in enumerate(pieces, 1)
        ]
    if divided:
        export.notes.append(
            f"{counted(len(divided), 'question')} too long for HHEd, and so divided into parts: "
            + in_prose(divided, most=3)
        )
    names = unique_names(name for name, _ in fitting)
    return [
        f'QS "{name}" {{{",".join(map(_quoted, patterns))}}}'
        for name, (_, patterns) in zip(names, fitting, strict=True)
    ]


def _stored_bytes(text: str) -> int:
    """The length in a trees file, where HHEd adds quotes and writes other than ASCII in octal."""
    beyond_ascii = 0 if text.isascii() else sum(byte > 126 for byte in text.encode())
    return len(text.encode()) + 3 * beyond_ascii + 3


def hhed_name(name: str) -> str:
    name = _plain(name)
    while _stored_bytes(name) > _LONGEST_NAME:
        name = name[:-1]
    return name


def within(patterns: list[str], most_bytes: int) -> Iterator[list[str]]:
    start = used = 0
    for at, size in enumerate(map(_stored_bytes, patterns)):
        if used + size > most_bytes and at > start:
            yield patterns[start:at]
            start, used = at, 0
        used += size
    yield patterns[start:]


def _quoted(pattern: str) -> str:
    return f'"{pattern}"' if _NEEDS_QUOTES.search(pattern) else pattern


def _centre_patterns(label: Label) -> list[str]:
    """How HHEd finds a centre phone's models, if the label is one whose centre it can read."""
    at = [n for n, field in enumerate(label.fields) if (field.kind, field.offset) == ("phone", 0)]
    if len(at) != 1 or len(label.fields) == 1:
        return []
    before, after = label.delimiters[at[0]], label.delimiters[at[0] + 1]
    text = "".join(label.delimiters)
    if (
        before not in ("-", "")
        or after not in ("+", "")
        or text.count("-") + text.count("+") != len(before + after)
    ):
        return []
    lefts, rights = dict.fromkeys([before and "*-", ""]), dict.fromkeys([after and "+*", ""])
    return [f"{left}{{}}{right}" for left in lefts for right in rights]


def _bare_contexts(label: Label) -> dict[str, list[list[str]]]:
    """HLEd leaves out a context that is not there, so the centre is also asked without it."""
    centres = [field.name for field in label.fields if (field.kind, field.offset) == ("phone", 0)]
    shapes = [shape.split("{}") for shape in _centre_patterns(label)[1:]]
    return dict.fromkeys(centres, shapes)


def _tying_script(questions: list[str], shapes: list[str], symbols: Symbols) -> list[str]:
    trees = []
    for number, centre in enumerate(symbols.of(symbols.spec.inventory.phones), 1):
        # A leaf's name must be short, start with no digit, and end so that numbers cannot run in.
        stem = (
            centre if centre.isascii() and centre.isalnum() and len(centre) < 10 else f"_{number}"
        )
        models = ",".join(f'"{shape.replace("{}", centre)}"' for shape in shapes)
        trees += [
            f'TB {MIN_GAIN} "ST_{stem}_{state}_" {{({models}).state[{state}]}}'
            for state in _EMITTING_STATES
        ]
    return [f"RO {MIN_OCCUPANCY} stats", *questions, *trees, "CO tiedlist", "ST trees"]


def _add_model_list(export: Export, questions: QuestionSet, symbols: Symbols) -> None:
    """Every context, and the script that sends the unseen ones down the trees."""
    label, inventory = questions.label, symbols.spec.inventory
    centres, neighbours = symbols.in_use(inventory.phones), symbols.in_use(inventory.sounds)
    choices = [neighbours if field.offset else centres for field in label.fields]
    if {field.kind for field in label.fields} == {"phone"} and prod(
        map(len, choices)
    ) <= MAX_LISTED_MODELS:
        columns = [
            [before + c for c in each]
            for before, each in zip(label.delimiters, choices, strict=False)
        ]
        models = map("".join, product(*columns, label.delimiters[-1:]))
        export.files[f"{questions.name}.list"] = lines([*symbols.of(inventory.pauses), *models])
        script = ["LT trees", f'AU "{questions.name}.list"', "CO fulltiedlist"]
        export.files[f"{questions.name}.unseen"] = lines(script)
