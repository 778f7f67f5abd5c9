"""Tables of measurements, as spreadsheets, R and Praat save them."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from sylkdsl.acoustics.spectra import Track
from sylkdsl.support.errors import SylkError
from sylkdsl.support.files import read_text
from sylkdsl.support.wording import in_prose, normalise, quoted, suggestion

_MISSING = {"", "na", "n/a", "nan", "null", "none", "--undefined--", "?", ".", "-", "#n/a"}
_THOUSANDS = re.compile(r"-?([1-9]\d{0,2})[.,]\d{3}")
_MARKS = {",": "comma", ".": "point"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
LARGEST = 1e15
_HEADER_WITHIN = 20
_FORMULA = tuple("=+-@\t\r")


class MeasurementTable:
    """The header is the first row, under any separator, that has the most of the columns wanted."""

    def __init__(self, path: Path, wanted: Collection[str]) -> None:
        self.path = path
        self._wanted = wanted
        text, keys = normalise(read_text(path)), {_key(name) for name in wanted}
        try:
            offers = [
                (len(keys & {*map(_key, row)}), len(row) > 1, -at, separator)
                for separator in ",;\t"
                for at, row in zip(
                    range(_HEADER_WITHIN),
                    csv.reader(io.StringIO(text), delimiter=separator),
                    strict=False,
                )
            ]
            *_, at, self._separator = max(offers, default=(0, False, 0, ","))
            reader = csv.reader(io.StringIO(text), delimiter=self._separator)
            rows = [(reader.line_num, row) for row in reader][-at:]
        except csv.Error as error:
            raise SylkError(f"{path} is not a table: {error}") from None
        self._header = [name.strip() for name in rows[0][1]] if rows else []
        if absent := [name for name in wanted if _key(name) not in map(_key, self._header)]:
            advice = suggestion(absent[0], self._header)
            raise SylkError(
                f"{path} has no column {in_prose(quoted(absent), last='or')}. {advice}".strip()
            )
        body = [(line, row) for line, row in rows[1:] if "".join(row).strip() and row != rows[0][1]]
        self.lines = [line for line, _ in body]
        self._rows = [row for _, row in body]
        if not body:
            raise SylkError(f"{path} has no rows under its header")
        width = len(self._header)
        for line, row in body:
            if "".join(row[width:]).strip() or "".join(self._header[len(row) :]):
                raise SylkError(
                    f"{path}:{line}: this row has {len(row)} cells, and the header {width}"
                )

    def texts(self, column: str) -> list[str]:
        exact = [at for at, name in enumerate(self._header) if name == column]
        places = exact or [at for at, name in enumerate(self._header) if _key(name) == _key(column)]
        if len(places) > 1:
            raise SylkError(f"{self.path} has {len(places)} columns called `{column}`")
        return [row[places[0]].strip() for row in self._rows]

    def numbers(self, column: str) -> Track:
        """NaN where a cell has no value."""
        cells = self.texts(column)
        written = [cell for cell in dict.fromkeys(cells) if cell.lower() not in _MISSING]
        doubtful = self._doubtful_mark([cell.replace("−", "-") for cell in written])
        values: dict[str, float] = {}
        for cell in written:
            if not _NUMBER.fullmatch(plain := cell.replace("−", "-")):
                fault = f"{cell!r:.40} in `{column}` is not a plain number"
            elif doubtful and doubtful in cell:
                fault = (
                    f"the {_MARKS[doubtful]} in `{cell}` could mark decimals or thousands. Save "
                    f"`{column}` with no mark for thousands, and with decimal points only in a "
                    "table that has commas or tabs between its columns"
                )
            elif abs(values.setdefault(cell, float(plain.replace(",", ".")))) > LARGEST:
                fault = f"{cell:.40} is beyond {LARGEST:g}, the limit"
            else:
                continue
            raise SylkError(f"{self.path}:{self.lines[cells.index(cell)]}: {fault}")
        return np.array([values.get(cell, np.nan) for cell in cells], np.float32)

    def _doubtful_mark(self, cells: list[str]) -> str | None:
        """The comma or the point, if it could stand for thousands in this column.

        That needs three digits after it everywhere. It is then doubtful unless it is the decimal
        mark that goes with the table's separator, or if `1.250` stands among such as `720`.
        """
        marked = {mark: [cell for cell in cells if mark in cell] for mark in _MARKS}
        if all(marked.values()):
            return ","
        usual = "," if self._separator == ";" else "."
        for mark, some in marked.items():
            grouped = [found for cell in some if (found := _THOUSANDS.fullmatch(cell))]
            if some and len(grouped) == len(some):
                are_small = all(len(found[1]) < 3 for found in grouped)
                has_hundreds = any(re.fullmatch(r"-?[1-9]\d\d", cell) for cell in cells)
                if (are_small and has_hundreds) or (mark != usual and not self._is_decimal(mark)):
                    return mark
        return None

    def _is_decimal(self, mark: str) -> bool:
        """Whether some number in the table shows that it is."""
        cells = (cell for column in self._wanted for cell in self.texts(column) if mark in cell)
        return any(_NUMBER.fullmatch(cell) and not _THOUSANDS.fullmatch(cell) for cell in cells)


def _key(name: str) -> str:
    return " ".join(name.split()).casefold()


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    yield "\ufeff"  # or Excel reads IPA as Latin-1
    writer = csv.writer(text := io.StringIO())
    for row in chain([header], rows):
        writer.writerow(
            f"'{c}" if isinstance(c, str) and c.startswith(_FORMULA) else c for c in row
        )
        yield text.getvalue()
        text.seek(0)
        text.truncate()
