"""Kaldi's tables of phones, questions and roots, and its trees.

Kaldi calls a column a *key*: -1 is the state, and the positions in the window count from 0.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import decode, read_bytes, read_rows
from sylkdsl.support.messages import advice
from sylkdsl.support.word_positions import split_position
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.trees.forest import NONE, Forest, Root, TreeQuestion
from sylkdsl.trees.schema import (
    EDGE,
    MAX_VALUES,
    STATE,
    ContextSchema,
    is_disambiguation_symbol,
    is_phone,
)
from sylkdsl.trees.settings import PHONES
from sylkdsl.trees.toolkits.treeacc import BINARY, STATE_KEY
lazy from sylkdsl.questions.toolkits.kaldi import kaldi_label

_MAX_TOKENS = 20_000_000
"""In a written tree, since a compound question copies the subtree for no. It is a judgement."""
_MAX_DIGITS = 8
"""A longer field is not even converted to a number."""
_KEY_HEADER = struct.Struct("<7xi19xi")
"""In binary questions: `<Key> `, the key, `<QuestionsForKey> ` and the number of sets."""
_SET_HEADER = struct.Struct("<xI")
"""The length of a set. As everywhere, a byte with the integer's size comes before it."""

type _Rows = list[tuple[int, list[str]]]
"""Lines of a file, each as its number and its fields."""
type _KeyQuestions = tuple[int, list[list[int]]]
"""A key, and the set of numbers of each question about it."""


def read_phones(path: Path) -> list[str]:
    """Return the name of each number of a `phones.txt`, with EDGE for 0.

    A number that is missing or is a disambiguation symbol is named `#` and that number. Raises
    SylkError for a malformed line, or a phone with two numbers.
    """
    names = {0: EDGE}
    for line, fields in read_rows(path):
        if len(fields) != 2 or not _is_number(fields[1]):
            raise SylkError(f"{path}:{line}: expected a phone and its number")
        name = fields[0]
        number = int(fields[1])
        if number != 0 and not is_disambiguation_symbol(name):
            names[number] = name
    if len(set(names.values())) < len(names):
        raise SylkError(f"{path} gives two numbers to one phone")
    return [names.get(number, f"#{number}") for number in range(max(names) + 1)]


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= _MAX_DIGITS and int(text) < MAX_VALUES


def table_near(path: Path) -> Path | None:
    """Find the `phones.txt` that numbers a file's phones: beside it, or above its `phones/`."""
    folder = path.absolute().parent
    folders = [folder, folder.parent] if folder.name == "phones" else [folder]
    tables = (place / "phones.txt" for place in folders)
    return next(filter(Path.is_file, tables), None)


class PhoneReader:
    """Reads Kaldi's roots and questions, whose phones may be given by name or by number.

    Numbers are those of the table near their file, or else of `table`, or else of Kaldi statistics.
    Where the statistics have no names, a higher number is one more phone, and `schema` gains it.
    """

    def __init__(self, schema: ContextSchema, table: Path | None = None) -> None:
        self.schema = schema
        self._table = table
        self._has_only_numbers = schema.has_only_numbers

    def roots(self, path: Path) -> list[Root]:
        """Read a file of roots. Raises SylkError for a malformed line or an unknown phone."""
        rows = read_rows(path)
        for line, fields in rows:
            has_sharing = fields[0] in ("shared", "not-shared")
            has_splitting = len(fields) > 1 and fields[1] in ("split", "not-split")
            if not (has_sharing and has_splitting):
                raise SylkError(f"{path}:{line}: expected [not-]shared, [not-]split and phones")
            phones = fields[2:]
            if not phones or phones == ["0"] or EDGE in phones:
                raise SylkError(f"{path}:{line}: a root needs a phone")
        groups = self._phones(path, [(line, fields[2:]) for line, fields in rows])
        return [
            Root(group, shared=fields[0] == "shared", split=fields[1] == "split")
            for group, (_, fields) in zip(groups, rows, strict=True)
        ]

    def questions(self, path: Path) -> list[TreeQuestion]:
        """Read the output of `compile-questions`, or its input: a set of phones on each line.

        Each such set becomes a question at every position, after those about the state. Raises
        SylkError for a damaged file or an unknown phone.
        """
        data = read_bytes(path)
        is_compiled = data.startswith(BINARY) or "<Questions>" in decode(data, str(path))[:20]
        if is_compiled:
            return self._compiled_questions(path, data)
        sets = self._in_kaldis_order(self._phones(path, read_rows(path)))
        questions = state_questions(self.schema)
        for at, column in enumerate(self.schema.columns):
            if column.offset is not None:
                questions += [_question(at, phones) for phones in sets]
        return questions

    def _compiled_questions(self, path: Path, data: bytes) -> list[TreeQuestion]:
        questions = []
        try:
            for key, sets in _read_compiled(data, str(path)):
                if key == STATE_KEY:
                    for states in sets:
                        names = [str(state + 1) for state in states]
                        questions.append(_question(STATE, names))
                elif 0 <= key < len(self.schema.columns) - 1:
                    rows = [(1, [*map(str, numbers)]) for numbers in sets]
                    questions += [_question(key + 1, phones) for phones in self._phones(path, rows)]
        except (ValueError, struct.error) as error:
            raise SylkError(f"{path} is not whole Kaldi questions: {error}") from None
        return questions

    def _in_kaldis_order(self, sets: list[tuple[str, ...]]) -> list[list[str]]:
        """Sort sets as `compile-questions` does, which decides between equally good questions."""
        index = self.schema.columns[self.schema.centre].index
        numbered = set()
        for phones in sets:
            numbers = {index[phone] for phone in phones}
            numbered.add(tuple(sorted(numbers)))
        return [[self.schema.phones[at] for at in numbers] for numbers in sorted(numbered)]

    def _phones(self, path: Path, rows: _Rows) -> list[tuple[str, ...]]:
        """Return each row's phones, as the schema names them."""
        is_numbered = all(_is_number(field) for _, fields in rows for field in fields)
        if not rows or not is_numbered:
            return self._by_name(path, rows)
        if self._has_only_numbers:
            return self._by_number(path, rows)
        table = table_near(path) or self._table
        if table:
            names = dict(enumerate(read_phones(table)))
            named_rows = []
            for line, fields in rows:
                named_rows.append((line, [names.get(int(field), field) for field in fields]))
            return self._by_name(path, named_rows)
        if not self.schema.is_from_kaldi:
            raise SylkError(
                advice(
                    t"{path} has phones by number, and these statistics have them by name. Give "
                    t"the table of those numbers with {PHONES}, or put its phones.txt beside the "
                    t"file"
                )
            )
        return self._by_number(path, rows)

    def _by_name(self, path: Path, rows: _Rows) -> list[tuple[str, ...]]:
        known = self.schema.columns[self.schema.centre].index
        for line, fields in rows:
            unknown = [field for field in fields if field not in known]
            if unknown:
                message = f"{path}:{line}: no phone is {in_prose(quoted(unknown))}"
                if self._has_only_numbers:
                    message = advice(t"{message}. Name the phones with {PHONES}")
                raise SylkError(message)
        return [tuple(fields) for _, fields in rows]

    def _by_number(self, path: Path, rows: _Rows) -> list[tuple[str, ...]]:
        highest = max((int(field) for _, fields in rows for field in fields), default=0)
        if highest >= len(self.schema.phones) and not self._has_only_numbers:
            raise SylkError(f"{path} has phone {highest}, and the table of phones ends before that")
        new_numbers = range(len(self.schema.phones), highest + 1)
        self.schema = self.schema.with_phones(map(str, new_numbers))
        return [tuple(self.schema.phones[int(field)] for field in fields) for _, fields in rows]


def _question(column: int, values: Sequence[str]) -> TreeQuestion:
    """Kaldi's questions have no names, so each is named by its values."""
    topic = values[0] if len(values) == 1 else f"{{{' '.join(values)}}}"
    return TreeQuestion.from_topic(topic, ((column, frozenset(values)),))


def state_questions(schema: ContextSchema) -> list[TreeQuestion]:
    """Return the questions about the state that `compile-questions` adds: {1}, {1 2} and so on."""
    states = schema.columns[STATE].values
    return [_question(STATE, states[:count]) for count in range(1, len(states))]


def _read_compiled(data: bytes, name: str) -> Iterator[_KeyQuestions]:
    is_binary = data.startswith(BINARY)
    text = data.decode("latin-1") if is_binary else decode(data, name)
    if not text.rstrip().endswith("</Questions>"):
        raise ValueError("it ends too soon")
    return _binary_questions(data) if is_binary else _text_questions(text)


def _text_questions(text: str) -> Iterator[_KeyQuestions]:
    for key, body in re.findall(r"<Key>\s+(-?\d+)\s+<\w+>([^<]*)", text):
        sets = re.findall(r"\[([^]]*)]", body)
        yield int(key), [[*map(int, numbers.split())] for numbers in sets]


def _binary_questions(data: bytes) -> Iterator[_KeyQuestions]:
    at = 0
    while (at := data.find(b"<Key> ", at)) >= 0:
        key, count = _KEY_HEADER.unpack_from(data, at)
        at += _KEY_HEADER.size
        sets = []
        for _ in range(count):
            (length,) = _SET_HEADER.unpack_from(data, at)
            at += _SET_HEADER.size
            numbers = np.frombuffer(data, "<i4", length, at)
            at += numbers.nbytes
            sets.append(numbers.tolist())
        yield key, sets


def numbered_as(table: Path, forest: Forest) -> list[str]:
    """Return the trees' phone for each number of a `phones.txt`.

    A phone with an ending for its position may take the tree of the phone without it. Raises
    SylkError if a phone has no tree, or if the trees know their phones only by number.
    """
    schema = forest.schema
    if schema.has_only_numbers:
        raise SylkError(
            advice(
                t"these trees know their phones only by number, so they cannot be numbered as in "
                t"{table}. Build them again with {PHONES}"
            )
        )
    with_trees = [phone for phone in schema.phones if forest.states_of(phone)]
    known = {kaldi_label(phone): phone for phone in with_trees}
    known |= {phone: phone for phone in with_trees}
    phones = []
    treeless = []
    for symbol in read_phones(table):
        bare_symbol, _ = split_position(symbol)
        if not is_phone(symbol):
            phones.append(symbol)
        elif phone := known.get(symbol) or known.get(bare_symbol):
            phones.append(phone)
        else:
            treeless.append(symbol)
    if treeless:
        raise SylkError(f"{table} has phones with no tree: {in_prose(quoted(treeless))}")
    return phones


def tree_text(forest: Forest, phones: Sequence[str]) -> str:
    """Return a tree in Kaldi's text form. `phones` has the trees' phone for each Kaldi number.

    `TE` is a table on the centre phone, `SE` a split and `CE` a leaf. Any state after a phone's
    last goes with its last, so that the tree suits any topology. Raises SylkError unless the
    contexts are a window of phones and nothing else.
    """
    schema = forest.schema
    offsets = [column.offset for column in schema.columns[1:]]
    centre_key = schema.centre - 1
    if offsets != list(range(-centre_key, len(offsets) - centre_key)):
        raise SylkError("a Kaldi tree can ask only about a row of phones, and this label has more")

    def split_opening(column: int, values: frozenset[str]) -> str:
        numbered = schema.columns[STATE].values if column == STATE else phones
        numbers = (str(number) for number, value in enumerate(numbered) if value in values)
        return f"SE {column - 1} [ {' '.join(numbers)} ] {{"

    openings = {}
    for number in set(forest.asked) - {NONE}:
        conditions = forest.questions[number].conditions
        openings[number] = [split_opening(at, values) for at, values in conditions]

    tokens = [
        f"ContextDependency {len(offsets)} {centre_key} ToPdf",
        f"TE {centre_key} {len(phones)} (",
    ]
    roots = dict(zip(schema.phones, forest.roots.tolist(), strict=True))
    for phone in phones:
        # A stack of nodes to write and of finished tokens, so the last item is written first.
        stack = _choice_of_root(roots.get(phone, []))[::-1]
        while stack:
            item = stack.pop()
            if isinstance(item, str):
                tokens.append(item)
            elif forest.asked[item] == NONE:
                tokens.append(f"CE {forest.following[item]}")
            else:
                # A compound question is nested simple ones, each with the same subtree for no.
                splits = openings[forest.asked[item]]
                yes = int(forest.following[item])
                tokens += splits
                for _ in splits:
                    stack += ["}", yes + 1]
                stack.append(yes)
            if len(tokens) > _MAX_TOKENS:
                raise SylkError("the compound questions make too large a Kaldi tree")
    return "\n".join([*tokens, ") EndContextDependency\n"])


def _choice_of_root(state_roots: list[int]) -> list[int | str]:
    """Return the tokens that choose among a phone's trees by state, with each root in its place."""
    roots = list(dict.fromkeys(node for node in state_roots if node != NONE))
    if not roots:
        return ["NULL"]
    *earlier, last = roots
    items: list[int | str] = []
    for state, root in enumerate(earlier):
        items += [f"SE {STATE_KEY} [ {state} ] {{", root]
    closings = ["}"] * len(earlier)
    return [*items, last, *closings]
