"""A spec's phones in tables by two of their features, as in the IPA's chart."""

from collections import Counter, defaultdict

from sylkdsl.spec.inventory import Inventory
from sylkdsl.spec.spec import Spec
from sylkdsl.views.svg import SvgCanvas, TableCells
from sylkdsl.views.text import shortened

_MAX_COMMONEST_SHARE = 0.7
"""A feature is a poor axis if one value has this share of the phones. A judgement, not measured."""
_MAX_CELL_CHARACTERS = 100
"""A judgement, not measured."""
_NO_VALUE = ""
"""Heads the row or column of the phones that lack its feature."""


def phone_charts(spec: Spec) -> dict[str, str]:
    """Return the SVG of a chart for each group of `phones_by_kind`, by its title."""
    charts = {}
    for title, phones in phones_by_kind(spec).items():
        canvas = SvgCanvas()
        draw_chart(canvas, spec.inventory, phones)
        charts[title] = canvas.svg()
    return charts


def phones_by_kind(spec: Spec) -> dict[str, list[str]]:
    """Divide the phones into `consonants` and `vowels`, or if either is empty, give all `phones`.

    The vowels are taken to be the phones of the constituents that are never empty.
    """
    nuclear = set[str]()
    for name in spec.network.spoken:
        plane = spec.network.planes[name]
        if () not in plane.members:
            nuclear.update(*plane.members)
    phones = list(spec.inventory.phones)
    consonants = [phone for phone in phones if phone not in nuclear]
    if nuclear and consonants:
        return {"consonants": consonants, "vowels": [phone for phone in phones if phone in nuclear]}
    return {"phones": phones} if phones else {}


def draw_chart(canvas: SvgCanvas, inventory: Inventory, phones: list[str]) -> None:
    """Draw a chart of these phones, by the two features that divide them best."""
    axes = _best_features(inventory, phones)[:2]
    # With fewer than two, an axis is a feature that no phone has, and so has a single heading.
    row_feature, column_feature, *_ = [*axes, "", ""]
    rows = _headings(inventory, phones, row_feature)
    columns = _headings(inventory, phones, column_feature)

    def minus_first(phone: str) -> list[bool]:
        return [value.startswith("+") for value in inventory.phones[phone].features.values()]

    phones_at = defaultdict(list)
    for phone in sorted(phones, key=minus_first):
        row = rows.index(_value(inventory, phone, row_feature))
        column = columns.index(_value(inventory, phone, column_feature))
        phones_at[row, column].append(phone)
    cells: TableCells = {
        place: (shortened("  ".join(in_cell), _MAX_CELL_CHARACTERS), "node")
        for place, in_cell in phones_at.items()
    }
    canvas.table(" × ".join(axes), rows, columns, cells)


def _value(inventory: Inventory, phone: str, feature: str) -> str:
    return inventory.phones[phone].features.get(feature, _NO_VALUE)


def _headings(inventory: Inventory, phones: list[str], feature: str) -> list[str]:
    """Return the values of a feature that these phones have, in the order of its declaration."""
    present = {_value(inventory, phone, feature) for phone in phones}
    declared = inventory.features.get(feature, ())
    return [value for value in (*declared, _NO_VALUE) if value in present]


def _best_features(inventory: Inventory, phones: list[str]) -> list[str]:
    """Rank the features that over two thirds of these phones have, and on which they differ.

    Those that spread the phones evenly come first, and among them those that are not binary.
    """
    merits = {}
    for feature, declared in inventory.features.items():
        counts = Counter(_value(inventory, phone, feature) for phone in phones)
        is_common = counts[_NO_VALUE] < len(phones) / 3
        is_distinctive = len(counts.keys() - {_NO_VALUE}) > 1
        if is_common and is_distinctive:
            is_balanced = max(counts.values()) < _MAX_COMMONEST_SHARE * len(phones)
            is_binary = declared[0].startswith("+")
            merits[feature] = (is_balanced, not is_binary)
    return sorted(merits, key=merits.__getitem__, reverse=True)
