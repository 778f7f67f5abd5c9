"""Tables of phones and their features, in the styles of PHOIBLE, panphon and Pheatures."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from sylkdsl.authoring.spec_writing import featured_lines, plain_name
from sylkdsl.support.errors import Note, SylkError
from sylkdsl.support.messages import Setting, advice
from sylkdsl.support.wording import in_prose, normalise, quoted, suggestion, unique_names

_INVENTORY = Setting("--inventory ID", "inventory=")
_SIGNS = frozendict({"+": "+", "1": "+", "+1": "+", "-": "-", "−": "-", "–": "-", "-1": "-"})
_NO_VALUE = frozenset({"0", "", "na", "n/a"})
_SEPARATORS = (",", "\t", ";")
_PHONE_COLUMNS = ("phoneme", "ipa", "segment", "symbol", "phone", "")
"""The headings, in lower case, under which the phones are looked for, in order of preference."""
_INVENTORY_COLUMN = "inventoryid"
_INVENTORY_NAME_COLUMNS = (_INVENTORY_COLUMN, "languagename", "iso6393")
"""PHOIBLE's columns by which one of its inventories can be chosen."""
_SAMPLED_LINES = 30
"""How many lines show whether a text is a table, and its separator. A judgement, not measured."""


def is_table(text: str) -> bool:
    """Whether the first lines of a text hold a header, and under it rows with cells of + or -."""
    return bool(_read_table(_first_lines(text)))


def spec_lines(
    text: str, path: Path, inventory: str | None, phones: Sequence[str] | None, note: Note
) -> list[str]:
    """Return the lines of a spec that declare a table's phones and binary features.

    `inventory` chooses one of a PHOIBLE table's inventories, by ID, language name or ISO code.
    `phones` chooses rows. A feature that tells none of the chosen phones apart is left out. `path`
    is only for messages.

    Raises SylkError for a malformed row or cell, and for a choice that the table does not offer.
    """
    header, *rows = _read_table(normalise(text)) or [[]]
    for row in rows:
        if len(row) != len(header):
            raise SylkError(
                f"{path}: the row `{row[0]}` has {len(row)} cells, and the header {len(header)}"
            )
    headings = [name.lower() for name in header]
    if _INVENTORY_COLUMN in headings:
        rows = _rows_of_inventory(rows, headings, inventory, path)
    elif inventory:
        raise SylkError(f"{path} has no column `InventoryID`, so it has no inventory to choose")

    phone_column = next((headings.index(name) for name in _PHONE_COLUMNS if name in headings), 0)
    row_of = _rows_by_phone(rows, phone_column, path, note)
    if phones:
        row_of = _chosen_rows(row_of, phones, path)
    feature_columns = [
        column
        for column, heading in enumerate(headings)
        if column != phone_column and heading != _INVENTORY_COLUMN and _is_feature(rows, column)
    ]
    _check_cells(row_of, feature_columns, header, path)
    contours = [
        phone
        for phone, row in row_of.items()
        if any("," in row[column] for column in feature_columns)
    ]
    if contours:
        listed = in_prose(quoted(contours), most=5)
        note(f"the features of {listed} change midway; the first values are used")
    return _declarations(row_of, feature_columns, header)


def _first_lines(text: str) -> str:
    return "\n".join(text.split("\n", _SAMPLED_LINES)[:_SAMPLED_LINES])


def _read_table(text: str) -> list[list[str]]:
    """Return the rows from the header on, or none if this is no table.

    The separator is the one that gives the most cells of + and -. The header is the row above the
    first that has such a cell.
    """
    sample = _first_lines(text)

    def signs_found(separator: str) -> int:
        return sum(cell in _SIGNS for row in _read_rows(sample, separator) for cell in row)

    try:
        rows = _read_rows(text, max(_SEPARATORS, key=signs_found))
    except csv.Error:
        return []
    for number, row in enumerate(rows):
        if any(cell in _SIGNS for cell in row[1:]):
            return rows[number - 1 :] if number > 0 else []
    return []


def _read_rows(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=separator)
    return [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]


def _rows_of_inventory(
    rows: list[list[str]], headings: list[str], wanted: str | None, path: Path
) -> list[list[str]]:
    """Return the rows that `wanted` names. Raises SylkError unless they are of one inventory."""
    id_column = headings.index(_INVENTORY_COLUMN)
    name_columns = [at for at, heading in enumerate(headings) if heading in _INVENTORY_NAME_COLUMNS]
    chosen = []
    titles = {}
    for row in rows:
        names = [row[column] for column in name_columns]
        if not wanted or wanted.lower() in map(str.lower, names):
            chosen.append(row)
            titles[row[id_column]] = " ".join(names)
    if len(titles) == 1:
        return chosen

    found = f"{len(titles):,} inventories" if titles else "no inventory"
    if wanted:
        found += f" of `{wanted}`"
    examples = f": {in_prose(list(titles.values()), most=8)}" if titles else ""
    raise SylkError(advice(t"{path} has {found}. Choose one with {_INVENTORY}{examples}"))


def _rows_by_phone(
    rows: list[list[str]], phone_column: int, path: Path, note: Note
) -> dict[str, list[str]]:
    row_of: dict[str, list[str]] = {}
    for row in rows:
        phone = row[phone_column]
        if not phone:
            raise SylkError(f"{path}: the row `{' '.join(row).strip():.40}` names no phone")
        if phone not in row_of:
            row_of[phone] = row
        elif row_of[phone] != row:
            note(f"`{phone}` has several rows, and the first is used")
    return row_of


def _chosen_rows(
    row_of: Mapping[str, list[str]], phones: Sequence[str], path: Path
) -> dict[str, list[str]]:
    chosen = {}
    for phone in map(normalise, phones):
        if phone not in row_of:
            raise SylkError(f"{path} has no `{phone}`. {suggestion(phone, row_of)}".strip())
        chosen[phone] = row_of[phone]
    return chosen


def _is_value(cell: str) -> bool:
    """Whether a cell is +, - or no value, or a contour of those such as `+,-`."""
    return all(part in _SIGNS or part.lower() in _NO_VALUE for part in cell.split(","))


def _is_feature(rows: list[list[str]], column: int) -> bool:
    """Whether most of a column's cells are values, and at least one is + or -."""
    cells = [row[column] for row in rows]
    is_mostly_values = 2 * sum(map(_is_value, cells)) > len(cells)
    return is_mostly_values and any(cell in _SIGNS for cell in cells)


def _check_cells(
    row_of: Mapping[str, list[str]], columns: list[int], header: list[str], path: Path
) -> None:
    for phone, row in row_of.items():
        for column in columns:
            if not _is_value(row[column]):
                raise SylkError(
                    f"{path}: `{row[column]}` for {header[column]} of `{phone}` is not +, - or 0"
                )


def _sign(cell: str) -> str | None:
    """Return + or - for a cell, or for the start of a contour, or None if it has no value."""
    return _SIGNS.get(cell.split(",")[0])


def _declarations(
    row_of: Mapping[str, list[str]], columns: list[int], header: list[str]
) -> list[str]:
    distinctive = [
        column for column in columns if len({_sign(row[column]) for row in row_of.values()}) > 1
    ]
    names = unique_names(plain_name(header[column]) for column in distinctive)
    values: dict[str, list[str]] = {phone: [] for phone in row_of}
    for name, column in zip(names, distinctive, strict=True):
        for phone, row in row_of.items():
            if sign := _sign(row[column]):
                values[phone].append(sign + name)
    return [*(f"feature {name}" for name in names), "", *featured_lines(values)]
