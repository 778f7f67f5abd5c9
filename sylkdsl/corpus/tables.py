"""Reading tables of measurements as spreadsheets, R and Praat save them, and writing CSV."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from sylkdsl.acoustics.spectra import Track
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text
from sylkdsl.support.wording import in_prose, normalise, quoted, suggestion

_SEPARATORS = ",;\t"
_MISSING = frozenset(
    {"", "na", "n/a", "nan", "null", "none", "--undefined--", "?", ".", "-", "#n/a"}
)
"""What a cell with no value may hold, in lower case."""
_MARK_NAMES = frozendict({",": "comma", ".": "point"})
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"-?(?P<thousands>[1-9]\d{0,2})[.,]\d{3}")
_HUNDREDS = re.compile(r"-?[1-9]\d\d")
_MAX_MAGNITUDE = 1e15
"""The square of a value up to this is still finite in single precision."""
_MAX_HEADER_ROW = 20
"""The header is looked for in this many rows. A judgement, not measured."""
_FORMULA_STARTS = tuple("=+-@\t\r")
"""A spreadsheet may run a cell that starts with one of these."""


class MeasurementTable:
    """A table with commas, semicolons or tabs between its columns, which has the `wanted` ones.

    The header is the first row, under any separator, that has the most of them. Case and spacing
    in their names do not matter. Blank rows and repeats of the header are skipped. Raises
    SylkError if a column is missing, if there are no rows, or if a row does not fit the header.
    """

    def __init__(self, path: Path, wanted: Collection[str]) -> None:
        self.path = path
        self._wanted = wanted
        text = normalise(read_text(path))
        try:
            header_at, self._separator = _find_header(text, wanted)
            reader = csv.reader(io.StringIO(text), delimiter=self._separator)
            numbered_rows = [(reader.line_num, row) for row in reader][header_at:]
        except csv.Error as error:
            raise SylkError(f"{path} is not a table: {error}") from None
        header_row = numbered_rows[0][1] if numbered_rows else []
        self._header = [name.strip() for name in header_row]
        self._require_wanted_columns()
        self.lines: list[int] = []
        """The number of the line on which each row of data ends, from 1."""
        self._rows: list[list[str]] = []
        for line, row in numbered_rows[1:]:
            if not _is_blank(row) and row != header_row:
                self._require_width(line, row)
                self.lines.append(line)
                self._rows.append(row)
        if not self._rows:
            raise SylkError(f"{path} has no rows under its header")

    def _require_wanted_columns(self) -> None:
        present = {_column_key(name) for name in self._header}
        absent = [name for name in self._wanted if _column_key(name) not in present]
        if absent:
            names = in_prose(quoted(absent), last="or")
            hint = suggestion(absent[0], self._header)
            raise SylkError(f"{self.path} has no column {names}. {hint}".strip())

    def _require_width(self, line: int, row: list[str]) -> None:
        """A row may differ from the header in length only by blank cells at the end of either."""
        width = len(self._header)
        if len(row) == width:
            return
        if not _is_blank(row[width:]) or not _is_blank(self._header[len(row) :]):
            raise SylkError(
                f"{self.path}:{line}: this row has {len(row)} cells, and the header {width}"
            )

    def texts(self, column: str) -> list[str]:
        """Each row's cell in a wanted column, without the spaces around it.

        A name that matches exactly is preferred. Raises SylkError if several match equally well.
        """
        matches = [at for at, name in enumerate(self._header) if name == column]
        if not matches:
            key = _column_key(column)
            matches = [at for at, name in enumerate(self._header) if _column_key(name) == key]
        if len(matches) > 1:
            raise SylkError(f"{self.path} has {len(matches)} columns called `{column}`")
        return [row[matches[0]].strip() for row in self._rows]

    def numbers(self, column: str) -> Track:
        """Each row's value in a wanted column, or NaN where it has none.

        The decimal mark may be a point or a comma. Raises SylkError, with the line, for a cell
        that is no number, is too large, or has a mark that could stand for thousands.
        """
        cells = self.texts(column)
        distinct = [cell for cell in dict.fromkeys(cells) if cell.lower() not in _MISSING]
        ambiguous_mark = self._ambiguous_mark([_with_ascii_minus(cell) for cell in distinct])
        values: dict[str, float] = {}
        for cell in distinct:
            try:
                values[cell] = _number(cell, column, ambiguous_mark)
            except SylkError as fault:
                line = self.lines[cells.index(cell)]
                raise SylkError(f"{self.path}:{line}: {fault}") from None
        return np.array([values.get(cell, np.nan) for cell in cells], np.float32)

    def _ambiguous_mark(self, cells: list[str]) -> str | None:
        """The comma or the point, if it could stand for thousands in a column with these cells.

        If both marks are used, it is the comma. Otherwise three digits must follow the mark in
        every cell that has it, and one of these must hold:

        - Numbers such as `1.250` stand among numbers such as `720`.
        - It is not the decimal mark that goes with the table's separator, and no other number in
          the table shows that it is one.
        """
        cells_by_mark = {mark: [cell for cell in cells if mark in cell] for mark in _MARK_NAMES}
        if all(cells_by_mark.values()):
            return ","
        usual_decimal_mark = "," if self._separator == ";" else "."
        for mark, marked in cells_by_mark.items():
            matches = [match for cell in marked if (match := _MAYBE_THOUSANDS.fullmatch(cell))]
            if not marked or len(matches) < len(marked):
                continue
            are_under_100 = all(len(match["thousands"]) < 3 for match in matches)
            if are_under_100 and any(_HUNDREDS.fullmatch(cell) for cell in cells):
                return mark
            if mark != usual_decimal_mark and not self._is_decimal_mark(mark):
                return mark
        return None

    def _is_decimal_mark(self, mark: str) -> bool:
        """Whether some number in the wanted columns has the mark where it cannot be thousands."""
        for column in self._wanted:
            for cell in self.texts(column):
                if (
                    mark in cell
                    and _NUMBER.fullmatch(cell)
                    and not _MAYBE_THOUSANDS.fullmatch(cell)
                ):
                    return True
        return False


def _find_header(text: str, wanted: Collection[str]) -> tuple[int, str]:
    """The index of the header among the rows, and the separator."""
    wanted_keys = {_column_key(name) for name in wanted}
    # The best has the most wanted columns, then more than one cell, and then comes first.
    candidates = []
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator)
        for at, row in enumerate(islice(reader, _MAX_HEADER_ROW)):
            keys = {_column_key(name) for name in row}
            candidates.append((len(keys & wanted_keys), len(row) > 1, -at, separator))
    if not candidates:
        return 0, ","
    _, _, negated_index, separator = max(candidates)
    return -negated_index, separator


def _column_key(name: str) -> str:
    return " ".join(name.split()).casefold()


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def _with_ascii_minus(cell: str) -> str:
    return cell.replace("\N{MINUS SIGN}", "-")


def _number(cell: str, column: str, ambiguous_mark: str | None) -> float:
    """The value of a cell. Raises SylkError with the fault, to which the caller adds the line."""
    text = _with_ascii_minus(cell)
    if not _NUMBER.fullmatch(text):
        raise SylkError(f"{cell!r:.40} in `{column}` is not a plain number")
    if ambiguous_mark and ambiguous_mark in cell:
        raise SylkError(
            f"the {_MARK_NAMES[ambiguous_mark]} in `{cell}` could mark decimals or thousands. Save "
            f"`{column}` with no mark for thousands, and with decimal points only in a "
            "table that has commas or tabs between its columns"
        )
    value = float(text.replace(",", "."))
    if abs(value) > _MAX_MAGNITUDE:
        raise SylkError(f"{cell:.40} is beyond {_MAX_MAGNITUDE:g}, the limit")
    return value


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """The text of a CSV file for a spreadsheet, in pieces, so that the rows may be a stream.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    yield "\ufeff"  # without this byte order mark, Excel reads IPA as Latin-1
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in chain([header], rows):
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for cell in row
        )
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()
