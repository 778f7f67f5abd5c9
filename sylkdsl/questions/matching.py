"""Every question's answer for every label, exactly as a tool's regular expressions would give it.

Labels have few *skeletons*: their punctuation, without the rest. A pattern's own skeleton says
where in such labels it could match, and that *window* has few different texts. So each expression
runs once for each different text, and not once for each label.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sylkdsl.questions.dialects import ANY, CAPTURES, STAR, Dialect, Written, globs, regex
from sylkdsl.support.errors import SylkError
from sylkdsl.support.parallel import in_parallel

Ints = NDArray[np.intp]
Matrix = NDArray[np.float32]

_LABELS_AT_ONCE = 25_000
_FEWEST_ALIKE = 8
"""For fewer labels of one skeleton, finding windows costs more than it saves."""
_MAX_STARS_AROUND_A_NUMBER = 4
_NOT_PUNCTUATION = bytes(set(range(256)) - set(f"{string.punctuation}\n".encode()))
_IS_PUNCTUATION = bytes(chr(code) in string.punctuation for code in range(256))
_SEMITONES = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))


class _Shape(NamedTuple):
    """What some patterns have in common."""

    skeleton: str
    """An expression for the punctuation that they can span."""
    opens: bool
    closes: bool
    """Whether they also look at the text before that punctuation, and after it."""


def _shape(glob: str) -> _Shape:
    inner = glob.strip(STAR)
    spans = {STAR: ".*", ANY: ".?"}
    spans |= {mark: {"signed": "-*", "decimal": r"\.*"}.get(f, "") for mark, f in CAPTURES.items()}
    skeleton = "".join(spans.get(c, re.escape(c) * (c in string.punctuation)) for c in inner)
    start, end = glob[:1] != STAR, glob[-1:] != STAR
    edges = (
        (inner[:1] or " ") not in string.punctuation,
        (inner[-1:] or " ") not in string.punctuation,
    )
    return _Shape("^" * start + skeleton + "$" * end, start or edges[0], end or edges[1])


class _Group:
    """The patterns of one shape, and their answers for the texts met so far."""

    def __init__(self, patterns: dict[int, list[str]], numeric: bool) -> None:
        self.numeric = numeric
        self.columns = np.array(list(patterns))
        self._searches = [
            re.compile("|".join(map(regex, each))).search for each in patterns.values()
        ]
        self._known: dict[str, list[float]] = {}

    def answers(self, texts: list[str]) -> Matrix:
        if len(known := self._known) > _LABELS_AT_ONCE:
            known = self._known = {}  # another thread may still be reading the old one
        for text in (text for text in texts if text not in known):
            found = [search(text) for search in self._searches]
            known[text] = [*map(_number if self.numeric else bool, found)]
        return np.array([*map(known.__getitem__, texts)], np.float32 if self.numeric else bool)


def _number(found: re.Match[str] | None) -> float:
    if not found or not found.groups():
        return np.nan
    text = found[1]
    try:
        if text[0] in _SEMITONES:
            return 12 * (int(text.lstrip("ABCDEFGb")) + 1) + _SEMITONES[text[0]] - ("b" in text)
        return float(text.replace("p", "").replace("m", "-"))
    except ValueError:
        raise SylkError(f"a `CQS` reads `{text}`, which is no number") from None


class QuestionMatcher:
    """Columns are the `QS` in order and then the `CQS`, which HHEd does not have."""

    def __init__(self, questions: Sequence[Written], dialect: Dialect) -> None:
        binary = [each for each in questions if not each.numeric]
        self.questions = binary + [each for each in questions if each.numeric and dialect != "hts"]
        self._binary = len(binary)
        # To HHEd, `?` is one byte.
        self._encoding = "latin-1" if dialect == "hts" else "utf-8"
        shaped: dict[tuple[_Shape, bool], dict[int, list[str]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._defaults = []
        for column, question in enumerate(self.questions):
            for glob in globs(question, dialect):
                if question.numeric:
                    self._defaults.append(-50 if "signed" in map(CAPTURES.get, glob) else -1)
                    if glob.strip(STAR).count(STAR) > _MAX_STARS_AROUND_A_NUMBER:
                        raise SylkError(f"line {question.line}: a `CQS` has too many `*` to be run")
                else:
                    glob = re.sub(
                        f"[^{STAR}{ANY}]+", lambda m: m[0].encode().decode(self._encoding), glob
                    )
                shaped[_shape(glob), question.numeric][column].append(glob)
        self._groups = [(shape, _Group(each, numeric)) for (shape, numeric), each in shaped.items()]

    def match(self, labels: Sequence[str]) -> Matrix:
        """Labels × questions. A number that is not found is -1, or -50 if it is signed."""
        matrix = np.empty((len(labels), len(self.questions)), np.float32)
        fill, firsts = partial(self._fill, matrix, labels), range(0, len(labels), _LABELS_AT_ONCE)
        list((in_parallel if len(firsts) > 1 else map)(fill, firsts))
        return matrix

    def _fill(self, matrix: Matrix, labels: Sequence[str], first: int) -> None:
        lines = "\n".join(labels[first : first + _LABELS_AT_ONCE]).encode()
        alike = defaultdict(list)
        for row, skeleton in enumerate(lines.translate(None, _NOT_PUNCTUATION).split(b"\n"), first):
            alike[skeleton].append(row)
        rare = [row for rows in alike.values() if len(rows) < _FEWEST_ALIKE for row in rows]
        common = [(s.decode(), rows) for s, rows in alike.items() if len(rows) >= _FEWEST_ALIKE]
        for known, rows in [*common, *[(None, rare)] * bool(rare)]:
            binary, numbers = self._alike([labels[row] for row in rows], known)
            matrix[rows, : self._binary] = binary.T
            matrix[rows, self._binary :] = np.where(np.isnan(numbers.T), self._defaults, numbers.T)

    def _alike(self, labels: list[str], skeleton: str | None) -> tuple[NDArray[np.bool_], Matrix]:
        """Questions × labels, for labels of one skeleton; or without one, for any."""
        binary = np.zeros((self._binary, len(labels)), bool)
        numbers = np.full((len(self._defaults), len(labels)), np.nan, np.float32)
        windows = _Windows(labels, skeleton or "", self._encoding)
        for shape, group in self._groups:
            for texts, which in windows.of(shape) if skeleton is not None else [windows.whole()]:
                answers = group.answers(texts).T
                if group.numeric:
                    so_far = numbers[group.columns - self._binary]
                    found = np.where(np.isnan(so_far), answers.take(which, axis=1), so_far)
                    numbers[group.columns - self._binary] = found
                elif (ever := answers.any(axis=1)).any():
                    binary[group.columns[ever]] |= answers[ever].take(which, axis=1)
        return binary, numbers


class _Windows:
    def __init__(self, labels: list[str], skeleton: str, encoding: str) -> None:
        self._skeleton, self._encoding = skeleton, encoding
        self._text = "\n".join([*labels, ""]).encode()
        self._ends = np.flatnonzero(np.frombuffer(self._text, np.uint8) == ord("\n"))
        self._starts = np.append(0, self._ends[:-1] + 1)
        marks = np.flatnonzero(np.frombuffer(self._text.translate(_IS_PUNCTUATION), bool))
        self._marks = marks.reshape(len(labels), -1) if skeleton else marks
        self._bytes = np.frombuffer(self._text + bytes(8), np.uint8)

    def whole(self) -> tuple[list[str], Ints]:
        return self._text.decode(self._encoding).split("\n")[:-1], np.arange(len(self._ends))

    def of(self, shape: _Shape) -> Iterator[tuple[list[str], Ints]]:
        """From left to right: each window's different texts, and which of them each label has."""
        pattern, size = re.compile(shape.skeleton), len(self._skeleton)
        anchored = shape.skeleton.endswith("$") and not shape.skeleton.endswith(r"\$")
        for first in (m.start() for m in re.finditer(f"(?={shape.skeleton})", self._skeleton)):
            ends = (
                end
                for end in range(size, first - 1, -1)
                if pattern.fullmatch(self._skeleton, first, end)
            )
            last = size if anchored else next(ends)
            if shape.opens:
                start = self._marks[:, first - 1] + 1 if first else self._starts
            else:
                start = self._marks[:, first]
            if shape.closes:
                end = self._marks[:, last] if last < size else self._ends
            else:
                end = self._marks[:, last - 1] + 1
            yield self._distinct(start, end)
            if ".*" in shape.skeleton and last == size and shape.closes:
                return  # this window holds all the later ones

    def _distinct(self, start: Ints, end: Ints) -> tuple[list[str], Ints]:
        """Texts are compared eight bytes at a time, as integers."""
        lengths, which = end - start, np.zeros(len(start), np.intp)
        for done in range(0, lengths.max(), 8):
            eights = sliding_window_view(self._bytes, 8)[np.minimum(start + done, len(self._text))]
            words = eights.view("<u8")[:, 0] << (8 * (8 - (lengths - done).clip(0, 8))).astype(
                "<u8"
            )
            ranks = np.searchsorted(_sorted_set(words), words)
            if done:
                ranks = np.searchsorted(_sorted_set(pairs := which * len(start) + ranks), pairs)
            which = ranks
        one_of_each = np.empty(which.max() + 1, np.intp)
        one_of_each[which] = np.arange(len(which))
        spans = zip(start[one_of_each].tolist(), end[one_of_each].tolist(), strict=True)
        return [self._text[a:b].decode(self._encoding) for a, b in spans], which


def _sorted_set(numbers: NDArray[np.integer]) -> NDArray[np.integer]:
    ordered = np.sort(numbers)
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
