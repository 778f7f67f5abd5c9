"""Tables of phones and their features, in the styles of PHOIBLE, panphon and Pheatures."""

import csv
import io
from collections.abc import Callable, Sequence
from pathlib import Path

from sylkdsl.authoring.spec_writing import featured_lines, plain_name
from sylkdsl.support.errors import SylkError
from sylkdsl.support.wording import in_prose, normalise, quoted, suggestion, unique_names

_SIGNS = {"+": "+", "1": "+", "+1": "+", "-": "-", "−": "-", "–": "-", "-1": "-"}
_NO_VALUE = {"0", "", "na", "n/a"}
_PHONE_COLUMNS = ("phoneme", "ipa", "segment", "symbol", "phone", "")
_ROWS_LOOKED_AT = 30


def _is_value(cell: str) -> bool:
    return all(part in _SIGNS or part.lower() in _NO_VALUE for part in cell.split(","))


def _rows(text: str, most: int | None = None) -> list[list[str]]:
    """From the header on. Its separator is the one that gives the most cells of + and -."""
    head = "\n".join(text.split("\n", _ROWS_LOOKED_AT)[:_ROWS_LOOKED_AT])

    def read(source: str, separator: str) -> list[list[str]]:
        rows = csv.reader(io.StringIO(source), delimiter=separator)
        return [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]

    try:
        best = max(",\t;", key=lambda s: sum(c in _SIGNS for row in read(head, s) for c in row))
        rows = read(head if most else text, best)
    except csv.Error:
        return []
    first = next((at for at, row in enumerate(rows) if not _SIGNS.keys().isdisjoint(row[1:])), 0)
    return rows[first - 1 :] if first else []


def is_table(text: str) -> bool:
    return bool(_rows(text, _ROWS_LOOKED_AT))


def spec_lines(
    text: str,
    path: Path,
    inventory: str | None,
    phones: Sequence[str] | None,
    note: Callable[[str], None],
) -> list[str]:
    """A feature that tells none of these phones apart is left out."""
    header, *rows = _rows(normalise(text)) or [[]]
    keys = [name.lower() for name in header]
    for row in (row for row in rows if len(row) != len(header)):
        raise SylkError(
            f"{path}: the row `{row[0]}` has {len(row)} cells, and the header {len(header)}"
        )
    if "inventoryid" in keys:
        rows = _one_inventory(rows, keys, inventory, path)
    elif inventory:
        raise SylkError(f"{path} has no column `InventoryID`, so it has no inventory to choose")
    label = next((keys.index(name) for name in _PHONE_COLUMNS if name in keys), 0)
    table: dict[str, list[str]] = {}
    for row in rows:
        if not row[label]:
            raise SylkError(f"{path}: the row `{' '.join(row).strip():.40}` names no phone")
        if table.setdefault(row[label], row) != row:
            note(f"`{row[label]}` has several rows, and the first is used")
    wanted = [*map(normalise, phones)] if phones else [*table]
    for phone in (phone for phone in wanted if phone not in table):
        raise SylkError(f"{path} has no `{phone}`. {suggestion(phone, table)}".strip())
    columns = [
        at
        for at, key in enumerate(keys)
        if at != label
        and key != "inventoryid"
        and 2 * sum(_is_value(row[at]) for row in rows) > len(rows)
        and any(row[at] in _SIGNS for row in rows)
    ]
    for phone, at in ((p, at) for p in wanted for at in columns if not _is_value(table[p][at])):
        raise SylkError(
            f"{path}: `{table[phone][at]}` for {header[at]} of `{phone}` is not +, - or 0"
        )
    if contours := [phone for phone in wanted if any("," in table[phone][at] for at in columns)]:
        note(
            f"the features of {in_prose(quoted(contours), most=5)} change midway; the first "
            "values are used"
        )
    signs = {p: [_SIGNS.get(table[p][at].split(",")[0], "") for at in columns] for p in wanted}
    telling = [n for n in range(len(columns)) if len({each[n] for each in signs.values()}) > 1]
    names = dict(
        zip(telling, unique_names(plain_name(header[columns[n]]) for n in telling), strict=True)
    )
    values = {p: [each[n] + names[n] for n in telling if each[n]] for p, each in signs.items()}
    return [*(f"feature {name}" for name in names.values()), "", *featured_lines(values)]


def _one_inventory(
    rows: list[list[str]], keys: list[str], wanted: str | None, path: Path
) -> list[list[str]]:
    number = keys.index("inventoryid")
    naming = [
        at for at, key in enumerate(keys) if key in ("inventoryid", "languagename", "iso6393")
    ]
    chosen = [r for r in rows if not wanted or wanted.lower() in (r[at].lower() for at in naming)]
    found = {row[number]: " ".join(row[at] for at in naming) for row in chosen}
    if len(found) != 1:
        which = f"{len(found):,} inventories" if found else "no inventory"
        examples = f": {in_prose([*found.values()], most=8)}" * bool(found)
        raise SylkError(
            f"{path} has {which}{f' of `{wanted}`' * bool(wanted)}. Choose one with "
            f"--inventory ID{examples}"
        )
    return chosen
