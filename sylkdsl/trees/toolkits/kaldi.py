"""Kaldi's tables of phones, questions and roots, and its trees."""

import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import decode, read_bytes, read_rows
from sylkdsl.support.wording import in_prose, quoted
from sylkdsl.trees.forest import NONE, Forest, Root, TreeQuestion
from sylkdsl.trees.schema import EDGE, MAX_VALUES, STATE, WORD_POSITION, ContextSchema, is_phone
from sylkdsl.trees.toolkits.treeacc import BINARY
lazy from sylkdsl.questions.toolkits.kaldi import kaldi_label

_MAX_TOKENS = 20_000_000


def read_phones(path: Path) -> list[str]:
    """The names by number, without disambiguation symbols."""
    names = {0: EDGE}
    for line, fields in read_rows(path):
        if len(fields) != 2 or not _is_number(fields[1]):
            raise SylkError(f"{path}:{line}: expected a phone and its number")
        if int(fields[1]) and not re.fullmatch(r"#\d+", fields[0]):
            names[int(fields[1])] = fields[0]
    if len(set(names.values())) < len(names):
        raise SylkError(f"{path} gives two numbers to one phone")
    return [names.get(number, f"#{number}") for number in range(max(names) + 1)]


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 9 and int(text) < MAX_VALUES


def table_near(path: Path) -> Path | None:
    """The `phones.txt` that numbers a file's phones: beside it, or above a recipe's `phones/`."""
    folder = path.absolute().parent
    places = [folder, folder.parent] if folder.name == "phones" else [folder]
    return next(filter(Path.is_file, (place / "phones.txt" for place in places)), None)


class PhoneReader:
    """Reads phones by name or number. Where they have no names, a higher number is one more phone.

    Numbers are those of the table near their file, or else of `table`, or else of Kaldi statistics.
    """

    def __init__(self, schema: ContextSchema, table: Path | None = None) -> None:
        self.schema = schema
        self._table = table
        self._open = schema.has_only_numbers

    def phones(self, path: Path, rows: list[tuple[int, list[str]]]) -> list[tuple[str, ...]]:
        numbered = bool(rows) and all(_is_number(field) for _, fields in rows for field in fields)
        if numbered and not self._open and (table := table_near(path) or self._table):
            names = dict(enumerate(read_phones(table)))
            rows = [(line, [names.get(int(n), n) for n in fields]) for line, fields in rows]
            numbered = False
        elif numbered and not self.schema.is_from_kaldi:
            raise SylkError(
                f"{path} has phones by number, and these statistics have them by name. Give the "
                "table of those numbers with --phones, or put its phones.txt beside the file"
            )
        if not numbered:
            known = self.schema.columns[self.schema.centre].index
            for line, fields in rows:
                if strays := [field for field in fields if field not in known]:
                    advice = ". Name the phones with --phones" * self._open
                    raise SylkError(
                        f"{path}:{line}: no phone is {in_prose(quoted(strays))}{advice}"
                    )
            return [tuple(fields) for _, fields in rows]
        highest = max((int(field) for _, fields in rows for field in fields), default=0)
        if highest >= len(self.schema.phones) and not self._open:
            raise SylkError(f"{path} has phone {highest}, and the table of phones ends before that")
        self.schema = self.schema.with_phones(map(str, range(len(self.schema.phones), highest + 1)))
        return [tuple(self.schema.phones[int(field)] for field in fields) for _, fields in rows]

    def roots(self, path: Path) -> list[Root]:
        rows = read_rows(path)
        for line, (shared, *rest) in rows:
            if shared not in ("shared", "not-shared") or rest[:1] not in (["split"], ["not-split"]):
                raise SylkError(f"{path}:{line}: expected [not-]shared, [not-]split and phones")
            if len(rest) < 2 or rest[1:] == ["0"] or EDGE in rest:
                raise SylkError(f"{path}:{line}: a root needs a phone")
        groups = self.phones(path, [(line, fields[2:]) for line, fields in rows])
        return [
            Root(group, fields[0] == "shared", fields[1] == "split")
            for group, (_, fields) in zip(groups, rows, strict=True)
        ]

    def questions(self, path: Path) -> list[TreeQuestion]:
        """From a set on each line, which is asked at every position, or from
        `compile-questions`."""
        data = read_bytes(path)
        if not data.startswith(BINARY) and "<Questions>" not in decode(data, str(path))[:20]:
            sets = self._sorted(self.phones(path, read_rows(path)))
            columns = [at for at, c in enumerate(self.schema.columns) if c.offset is not None]
            return [*state_asks(self.schema), *(_ask(at, s) for at in columns for s in sets)]
        asks = []
        try:
            for key, numbers in _compiled(data, str(path)):
                if key == -1:
                    asks += [_ask(STATE, [str(state + 1) for state in each]) for each in numbers]
                elif 0 <= key < len(self.schema.columns) - 1:
                    rows = [(1, [*map(str, each)]) for each in numbers]
                    asks += [_ask(key + 1, each) for each in self.phones(path, rows)]
        except (ValueError, struct.error) as error:
            raise SylkError(f"{path} is not whole Kaldi questions: {error}") from None
        return asks

    def _sorted(self, sets: list[tuple[str, ...]]) -> list[list[str]]:
        """As `compile-questions` has them, which decides between questions that are equally
        good."""
        index = self.schema.columns[self.schema.centre].index
        numbered = {tuple(sorted({index[phone] for phone in each})) for each in sets}
        return [[self.schema.phones[at] for at in each] for each in sorted(numbered)]


def _ask(column: int, values: list[str] | tuple[str, ...]) -> TreeQuestion:
    topic = values[0] if len(values) == 1 else f"{{{' '.join(values)}}}"
    return TreeQuestion(topic, ((column, frozenset(values)),))


def state_asks(schema: ContextSchema) -> list[TreeQuestion]:
    return [_ask(STATE, schema.columns[STATE].values[:n]) for n in range(1, schema.states)]


def _compiled(data: bytes, name: str) -> Iterator[tuple[int, list[list[int]]]]:
    text = data.decode("latin-1") if data.startswith(BINARY) else decode(data, name)
    if not text.rstrip().endswith("</Questions>"):
        raise ValueError("it ends too soon")
    if not data.startswith(BINARY):
        for key, body in re.findall(r"<Key>\s+(-?\d+)\s+<\w+>([^<]*)", text):
            yield int(key), [[*map(int, each.split())] for each in re.findall(r"\[([^]]*)]", body)]
        return
    at = 0
    while (at := data.find(b"<Key> ", at)) >= 0:
        key, count = struct.unpack_from("<7xi19xi", data, at)
        at, sets = at + 34, []
        for _ in range(count):
            (length,) = struct.unpack_from("<xI", data, at)
            sets.append(np.frombuffer(data, "<i4", length, at + 5).tolist())
            at += 5 + 4 * length
        yield key, sets


def numbered_as(table: Path, forest: Forest) -> list[str]:
    """For each number of a `phones.txt`, the trees' phone. Raises SylkError if one has no tree."""
    schema = forest.schema
    if schema.has_only_numbers:
        raise SylkError(
            f"these trees know their phones only by number, so they cannot be numbered as in "
            f"{table}. Build them again with --phones"
        )
    rooted = [phone for phone in schema.phones if forest.states_of(phone)]
    known = {kaldi_label(phone): phone for phone in rooted} | {phone: phone for phone in rooted}
    symbols = read_phones(table)
    found = {s: known.get(s) or known.get(WORD_POSITION.sub("", s)) for s in symbols if is_phone(s)}
    if strays := [symbol for symbol, phone in found.items() if phone is None]:
        raise SylkError(f"{table} has phones with no tree: {in_prose(quoted(strays))}")
    return [found.get(symbol) or symbol for symbol in symbols]


def tree_text(forest: Forest, phones: Sequence[str]) -> str:
    """`phones` has the trees' phone for each of Kaldi's numbers.

    Any state after a phone's last goes with its last, so that the tree suits any topology.
    """
    schema = forest.schema
    offsets = [column.offset for column in schema.columns[1:]]
    if offsets != list(range(1 - schema.centre, len(offsets) + 1 - schema.centre)):
        raise SylkError("a Kaldi tree can ask only about a row of phones, and this label has more")

    def asking(column: int, values: frozenset[str]) -> str:
        numbered = schema.columns[STATE].values if column == STATE else phones
        numbers = (str(n) for n, each in enumerate(numbered) if each in values)
        return f"SE {column - 1} [ {' '.join(numbers)} ] {{"

    opened = {
        at: [asking(*c) for c in forest.questions[at].conditions]
        for at in set(forest.asked) - {NONE}
    }
    tokens = [f"ContextDependency {len(offsets)} {schema.centre - 1} ToPdf"]
    tokens.append(f"TE {schema.centre - 1} {len(phones)} (")
    roots = dict(zip(schema.phones, forest.roots.tolist(), strict=True))
    for row in (roots.get(phone, []) for phone in phones):
        starts = [*dict.fromkeys(node for node in row if node != NONE)]
        waiting: list[int | str] = [*"}" * (len(starts) - 1), starts[-1] if starts else "NULL"]
        for state, start in reversed([*enumerate(starts[:-1])]):
            waiting += [start, f"SE -1 [ {state} ] {{"]
        while waiting:
            if isinstance(node := waiting.pop(), str):
                tokens.append(node)
            elif forest.asked[node] == NONE:
                tokens.append(f"CE {forest.following[node]}")
            else:
                # A compound question is nested simple ones, each with the same answer for no.
                conditions, yes = opened[forest.asked[node]], int(forest.following[node])
                tokens += conditions
                waiting += [*("}", yes + 1) * len(conditions), yes]
            if len(tokens) > _MAX_TOKENS:
                raise SylkError("the compound questions make too large a Kaldi tree")
    return "\n".join([*tokens, ") EndContextDependency\n"])
