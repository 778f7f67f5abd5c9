r"""Every question's answer for every label, exactly as a tool's regular expressions would give it.

The matrix is the one that nnmnkwii's `linguistic_features` makes, and the tests compare the two.

Labels have few *skeletons*: their punctuation, without the rest. A pattern's own skeleton says
where in such labels it could match, and that *window* has few different texts. So each expression
runs once for each different text, and not once for each label.

>>> is_t = WrittenQuestion("C-t", ("*-t+*",), line=1)
>>> position = WrittenQuestion("position", (r"@(\d+)",), line=2, numeric=True)
>>> QuestionMatcher([is_t, position], "nnmnkwii").match(["s-t+a@2", "t-a+n@x"]).tolist()
[[1.0, 2.0], [0.0, -1.0]]
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sylkdsl.questions.dialects import ANY, CAPTURES, STAR, Dialect, WrittenQuestion, globs, regex
from sylkdsl.support.errors import SylkError
from sylkdsl.support.parallel import in_parallel

type AnswerMatrix = NDArray[np.float32]
type _QuestionIndices = NDArray[np.intp]

_LABELS_AT_ONCE = 25_000
"""The size of one thread's batch, and of a group's cache. A judgement, not measured."""
_MIN_LABELS_FOR_WINDOWS = 8
"""For fewer labels of one skeleton, finding windows costs more than it saves. A judgement."""
_MAX_STARS_AROUND_A_NUMBER = 4
"""Each `*` in a `CQS` multiplies the backtracking of its search. A judgement, not measured."""
_MISSING = -1
_MISSING_SIGNED = -50
"""What nnmnkwii gives for a number that is not found, and for a signed one."""

_WORD_BYTES = 8
_NOT_PUNCTUATION = bytes(set(range(256)) - set(f"{string.punctuation}\n".encode()))
_IS_PUNCTUATION = bytes(chr(code) in string.punctuation for code in range(256))
_SEMITONES = frozendict(C=0, D=2, E=4, F=5, G=7, A=9, B=11)
_SEMITONES_IN_OCTAVE = 12
_NUMBER_PUNCTUATION = frozendict(signed="-*", decimal=r"\.*")
"""A regular expression for the punctuation that each form of number can hold."""


class _WindowShape(NamedTuple):
    """Which stretch of a label some patterns can look at."""

    skeleton: str
    """A regular expression for the punctuation that they can span."""
    reads_before: bool
    reads_after: bool
    """Whether they also look at the text before that punctuation, and after it."""


class _WindowTexts(NamedTuple):
    """What some labels hold in one window."""

    distinct: list[str]
    of_label: _QuestionIndices
    """For each label, the index of its text in `distinct`."""


def _window_shape(glob: str) -> _WindowShape:
    inner = glob.strip(STAR)
    skeleton = "".join(map(_skeleton_regex, inner))
    at_start = not glob.startswith(STAR)
    at_end = not glob.endswith(STAR)
    if at_start:
        skeleton = f"^{skeleton}"
    if at_end:
        skeleton = f"{skeleton}$"
    reads_before = at_start or not inner or inner[0] not in string.punctuation
    reads_after = at_end or not inner or inner[-1] not in string.punctuation
    return _WindowShape(skeleton, reads_before, reads_after)


def _skeleton_regex(character: str) -> str:
    """The punctuation that one character of a glob can match."""
    if character == STAR:
        return ".*"
    if character == ANY:
        return ".?"
    if character in CAPTURES:
        return _NUMBER_PUNCTUATION.get(CAPTURES[character], "")
    return re.escape(character) if character in string.punctuation else ""


class _PatternGroup:
    """The patterns of one window shape, and their answers for the texts met so far."""

    def __init__(self, globs_by_column: Mapping[int, list[str]], numeric: bool) -> None:
        self.numeric = numeric
        self.columns = np.array(list(globs_by_column))
        self._searches = [
            re.compile("|".join(map(regex, alternatives))).search
            for alternatives in globs_by_column.values()
        ]
        self._cache: dict[str, list[float]] = {}

    def answers(self, texts: list[str]) -> AnswerMatrix:
        """Texts × the group's columns: booleans, or numbers with NaN where none is found."""
        cache = self._cache
        if len(cache) > _LABELS_AT_ONCE:
            cache = self._cache = {}  # another thread may still be reading the old one
        answer = _captured_number if self.numeric else bool
        for text in texts:
            if text not in cache:
                cache[text] = [answer(search(text)) for search in self._searches]
        return np.array([cache[text] for text in texts], np.float32 if self.numeric else bool)


def _captured_number(found: re.Match[str] | None) -> float:
    """A note such as `Bb4` gives its MIDI number, and the intervals `p2` and `m2` give ±2."""
    if not found or not found.groups():
        return np.nan
    text = found[1]
    try:
        if text[0] in _SEMITONES:
            octave = int(text.lstrip("ABCDEFGb"))
            natural = _SEMITONES_IN_OCTAVE * (octave + 1) + _SEMITONES[text[0]]
            return natural - 1 if "b" in text else natural
        return float(text.replace("p", "").replace("m", "-"))
    except ValueError:
        raise SylkError(f"a `CQS` reads `{text}`, which is no number") from None


class QuestionMatcher:
    """Answers a file's questions as one tool would.

    Raises `SylkError` for a `CQS` with so many `*` that its search might never end.
    """

    def __init__(self, questions: Sequence[WrittenQuestion], dialect: Dialect) -> None:
        self.questions = [question for question in questions if not question.numeric]
        """One for each column: the `QS` in order, and then the `CQS`, which HHEd does not have."""
        self._binary_count = len(self.questions)
        if dialect != "hts":
            self.questions += [question for question in questions if question.numeric]
        # To HHEd, `?` is one byte. In Latin-1, so is a character.
        self._encoding = "latin-1" if dialect == "hts" else "utf-8"
        self._missing_numbers: list[int] = []
        grouped: dict[tuple[_WindowShape, bool], dict[int, list[str]]] = defaultdict(dict)
        for column, question in enumerate(self.questions):
            for glob in globs(question, dialect):
                if question.numeric:
                    self._add_number(question, glob)
                else:
                    glob = self._recoded(glob)
                group = grouped[_window_shape(glob), question.numeric]
                group.setdefault(column, []).append(glob)
        self._groups = [
            (shape, _PatternGroup(globs_by_column, numeric))
            for (shape, numeric), globs_by_column in grouped.items()
        ]

    def _add_number(self, question: WrittenQuestion, glob: str) -> None:
        if glob.strip(STAR).count(STAR) > _MAX_STARS_AROUND_A_NUMBER:
            raise SylkError(f"line {question.line}: a `CQS` has too many `*` to be run")
        is_signed = "signed" in map(CAPTURES.get, glob)
        self._missing_numbers.append(_MISSING_SIGNED if is_signed else _MISSING)

    def _recoded(self, glob: str) -> str:
        """The glob with its literal text decoded in the way that the labels will be."""
        literal = f"[^{STAR}{ANY}]+"
        return re.sub(literal, lambda found: found[0].encode().decode(self._encoding), glob)

    def match(self, labels: Sequence[str]) -> AnswerMatrix:
        """Labels × questions. A number that is not found is -1, or -50 if it is signed.

        Raises `SylkError` if a `CQS` captures text that is no number.
        """
        matrix = np.empty((len(labels), len(self.questions)), np.float32)
        fill_batch = partial(self._fill_batch, matrix, labels)
        first_rows = range(0, len(labels), _LABELS_AT_ONCE)
        if len(first_rows) > 1:
            list(in_parallel(fill_batch, first_rows))
        elif labels:
            fill_batch(0)
        return matrix

    def _fill_batch(self, matrix: AnswerMatrix, labels: Sequence[str], first_row: int) -> None:
        batch = "\n".join(labels[first_row : first_row + _LABELS_AT_ONCE]).encode()
        skeletons = batch.translate(None, _NOT_PUNCTUATION).split(b"\n")
        rows_by_skeleton = defaultdict(list)
        for row, skeleton in enumerate(skeletons, first_row):
            rows_by_skeleton[skeleton].append(row)
        rare_rows = []
        for skeleton, rows in rows_by_skeleton.items():
            if len(rows) < _MIN_LABELS_FOR_WINDOWS:
                rare_rows += rows
            else:
                self._fill_rows(matrix, labels, rows, skeleton.decode())
        if rare_rows:
            self._fill_rows(matrix, labels, rare_rows, None)

    def _fill_rows(
        self, matrix: AnswerMatrix, labels: Sequence[str], rows: list[int], skeleton: str | None
    ) -> None:
        """Answer for labels that have one skeleton; or without one, for any labels."""
        binary = np.zeros((self._binary_count, len(rows)), bool)
        numbers = np.full((len(self._missing_numbers), len(rows)), np.nan, np.float32)
        finder = _WindowFinder([labels[row] for row in rows], skeleton or "", self._encoding)
        for shape, group in self._groups:
            windows: Iterable[_WindowTexts]
            windows = [finder.whole_labels()] if skeleton is None else finder.windows(shape)
            for window in windows:
                answers = group.answers(window.distinct).T
                if group.numeric:
                    # The leftmost window that has a number gives the answer.
                    columns = group.columns - self._binary_count
                    so_far = numbers[columns]
                    here = answers.take(window.of_label, axis=1)
                    numbers[columns] = np.where(np.isnan(so_far), here, so_far)
                    continue
                matched = answers.any(axis=1)
                if matched.any():
                    binary[group.columns[matched]] |= answers[matched].take(window.of_label, axis=1)
        matrix[rows, : self._binary_count] = binary.T
        matrix[rows, self._binary_count :] = np.where(
            np.isnan(numbers.T), self._missing_numbers, numbers.T
        )


class _WindowFinder:
    """Cuts windows out of all the labels of one skeleton at once."""

    def __init__(self, labels: list[str], skeleton: str, encoding: str) -> None:
        self._skeleton = skeleton
        self._encoding = encoding
        self._text = "\n".join([*labels, ""]).encode()
        self._ends = np.flatnonzero(np.frombuffer(self._text, np.uint8) == ord("\n"))
        self._starts = np.append(0, self._ends[:-1] + 1)
        marks = np.flatnonzero(np.frombuffer(self._text.translate(_IS_PUNCTUATION), bool))
        self._marks = marks.reshape(len(labels), -1) if skeleton else marks
        """Labels × the skeleton's characters: the offset of each in the text."""
        self._padded = np.frombuffer(self._text + bytes(_WORD_BYTES), np.uint8)

    def whole_labels(self) -> _WindowTexts:
        """The window that holds all of each label, which needs no common skeleton."""
        labels = self._text.decode(self._encoding).split("\n")[:-1]
        return _WindowTexts(labels, np.arange(len(self._ends)))

    def windows(self, shape: _WindowShape) -> Iterator[_WindowTexts]:
        """Each window of that shape, from left to right."""
        pattern = re.compile(shape.skeleton)
        size = len(self._skeleton)
        anchored = shape.skeleton.endswith("$") and not shape.skeleton.endswith(r"\$")
        for found in re.finditer(f"(?={shape.skeleton})", self._skeleton):
            first = found.start()
            stop = size if anchored else self._longest_match(pattern, first)
            starts = self._window_starts(first, shape.reads_before)
            ends = self._window_ends(stop, shape.reads_after)
            yield self._distinct(starts, ends)
            if ".*" in shape.skeleton and stop == size and shape.reads_after:
                return  # this window holds all the later ones

    def _longest_match(self, pattern: re.Pattern[str], first: int) -> int:
        stops = range(len(self._skeleton), first - 1, -1)
        return next(stop for stop in stops if pattern.fullmatch(self._skeleton, first, stop))

    def _window_starts(self, first: int, reads_before: bool) -> _QuestionIndices:
        if not reads_before:
            return self._marks[:, first]
        return self._marks[:, first - 1] + 1 if first else self._starts

    def _window_ends(self, stop: int, reads_after: bool) -> _QuestionIndices:
        if not reads_after:
            return self._marks[:, stop - 1] + 1
        return self._marks[:, stop] if stop < len(self._skeleton) else self._ends

    def _distinct(self, starts: _QuestionIndices, ends: _QuestionIndices) -> _WindowTexts:
        """Texts are compared eight bytes at a time, as integers."""
        lengths = ends - starts
        text_ids = np.zeros(len(starts), np.intp)
        for done in range(0, lengths.max(), _WORD_BYTES):
            offsets = np.minimum(starts + done, len(self._text))
            words = sliding_window_view(self._padded, _WORD_BYTES)[offsets].view("<u8")[:, 0]
            # The shift drops the bytes that lie beyond the window.
            excess_bytes = _WORD_BYTES - (lengths - done).clip(0, _WORD_BYTES)
            word_ids = _dense_ranks(words << (8 * excess_bytes).astype("<u8"))
            text_ids = _dense_ranks(text_ids * len(starts) + word_ids) if done else word_ids
        examples = np.empty(text_ids.max() + 1, np.intp)
        examples[text_ids] = np.arange(len(text_ids))
        spans = zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)
        texts = [self._text[start:end].decode(self._encoding) for start, end in spans]
        return _WindowTexts(texts, text_ids)


def _dense_ranks(numbers: NDArray[np.integer]) -> _QuestionIndices:
    """For each number, how many different ones are smaller."""
    ordered = np.sort(numbers)
    is_new = ordered[1:] != ordered[:-1]
    distinct = np.append(ordered[:1], ordered[1:][is_new])
    return np.searchsorted(distinct, numbers)
