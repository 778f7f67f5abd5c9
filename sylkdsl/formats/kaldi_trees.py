"""Kaldi's tables of phones, questions and roots, and its trees."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sylkdsl.errors import SylkError
from sylkdsl.formats.files import decode, read_bytes, read_rows
from sylkdsl.formats.treeacc import BINARY
from sylkdsl.spelling import listed, quoted
from sylkdsl.trees.forest import NONE, Ask, Forest, Root
from sylkdsl.trees.scheme import EDGE, MOST_VALUES, STATE, Scheme

_MOST_TOKENS = 20_000_000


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
    return text.isascii() and text.isdigit() and len(text) < 9 and int(text) < MOST_VALUES


class PhoneReader:
    """Reads phones by name or number. With no table, a higher number is one more phone."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self._open = all(phone == str(at) for at, phone in enumerate(scheme.phones) if at)

    def phones(self, path: Path, rows: list[tuple[int, list[str]]]) -> list[tuple[str, ...]]:
        numbered = all(_is_number(field) for _, fields in rows for field in fields)
        if numbered and not self._open and (table := path.with_name("phones.txt")).is_file():
            # The numbers are those of the file's own table, which may not be the statistics'.
            names = dict(enumerate(read_phones(table)))
            rows = [(line, [names.get(int(n), n) for n in fields]) for line, fields in rows]
            numbered = False
        if not numbered:
            known = self.scheme.columns[self.scheme.centre].index
            for line, fields in rows:
                if strays := [field for field in fields if field not in known]:
                    advice = ". Name the phones with --phones" * self._open
                    raise SylkError(f"{path}:{line}: no phone is {listed(quoted(strays))}{advice}")
            return [tuple(fields) for _, fields in rows]
        highest = max((int(field) for _, fields in rows for field in fields), default=0)
        if highest >= len(self.scheme.phones) and not self._open:
            raise SylkError(f"{path} has phone {highest}, and the table of phones ends before that")
        self.scheme = self.scheme.with_phones(map(str, range(len(self.scheme.phones), highest + 1)))
        return [tuple(self.scheme.phones[int(field)] for field in fields) for _, fields in rows]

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

    def questions(self, path: Path) -> list[Ask]:
        """From a set on each line, which is asked at every position, or from
        `compile-questions`."""
        data = read_bytes(path)
        if not data.startswith(BINARY) and "<Questions>" not in decode(data, str(path))[:20]:
            sets = self._sorted(self.phones(path, read_rows(path)))
            columns = [at for at, c in enumerate(self.scheme.columns) if c.offset is not None]
            return [*state_asks(self.scheme), *(_ask(at, s) for at in columns for s in sets)]
        asks = []
        try:
            for key, numbers in _compiled(data, str(path)):
                if key == -1:
                    asks += [_ask(STATE, [str(state + 1) for state in each]) for each in numbers]
                elif 0 <= key < len(self.scheme.columns) - 1:
                    rows = [(1, [*map(str, each)]) for each in numbers]
                    asks += [_ask(key + 1, each) for each in self.phones(path, rows)]
        except (ValueError, struct.error) as error:
            raise SylkError(f"{path} is not whole Kaldi questions: {error}") from None
        return asks

    def _sorted(self, sets: list[tuple[str, ...]]) -> list[list[str]]:
        """As `compile-questions` has them, which decides between questions that are equally
        good."""
        index = self.scheme.columns[self.scheme.centre].index
        numbered = {tuple(sorted({index[phone] for phone in each})) for each in sets}
        return [[self.scheme.phones[at] for at in each] for each in sorted(numbered)]


def _ask(column: int, values: list[str] | tuple[str, ...]) -> Ask:
    topic = values[0] if len(values) == 1 else f"{{{' '.join(values)}}}"
    return Ask(topic, ((column, frozenset(values)),))


def state_asks(scheme: Scheme) -> list[Ask]:
    return [_ask(STATE, scheme.columns[STATE].values[:n]) for n in range(1, scheme.states)]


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


def tree_text(forest: Forest) -> str:
    """Any state after a phone's last goes with its last, so that the tree suits any topology."""
    scheme = forest.scheme
    offsets = [column.offset for column in scheme.columns[1:]]
    if offsets != list(range(1 - scheme.centre, len(offsets) + 1 - scheme.centre)):
        raise SylkError("a Kaldi tree can ask only about a row of phones, and this label has more")

    def asking(column: int, values: frozenset[str]) -> str:
        numbers = (str(n) for n, each in enumerate(scheme.columns[column].values) if each in values)
        return f"SE {column - 1} [ {' '.join(numbers)} ] {{"

    opened = {
        at: [asking(*c) for c in forest.asks[at].conditions] for at in set(forest.asked) - {NONE}
    }
    tokens = [f"ContextDependency {len(offsets)} {scheme.centre - 1} ToPdf"]
    tokens.append(f"TE {scheme.centre - 1} {len(scheme.phones)} (")
    for row in forest.roots.tolist():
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
            if len(tokens) > _MOST_TOKENS:
                raise SylkError("the compound questions make too large a Kaldi tree")
    return "\n".join([*tokens, ") EndContextDependency\n"])
