"""The cells that a reference or a name stands for, in a workbook that openpyxl has read."""

from __future__ import annotations

import re

from ..worker.lists import flatten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_AREA = r"[A-Z]{1,3}\d+(:[A-Z]{1,3}\d+)?|[A-Z]{1,3}:[A-Z]{1,3}|\d+:\d+"


def named_cells(book: Any) -> dict[str, list[Any]]:
    """Row by row. A sheet's own name is `Sheet.name`, unless nothing else is called so."""
    local = [(sheet, name, one) for sheet in book for name, one in sheet.defined_names.items()]
    taken = [*book.defined_names, *(name for _, name, _ in local)]
    names = dict(book.defined_names)
    for sheet, name, one in local:
        names[name if taken.count(name) == 1 else f"{sheet.title}.{name}"] = one
    return {
        name: cells_in(*found)
        for name, one in names.items()
        if not one.hidden and not one.is_reserved
        if (found := area_of(one.value, book.worksheets[0]))
    }


def name_of(word: str, sheet: Any) -> Any:
    """The defined name that a formula on this sheet means by a word, if any."""
    sheet, name = _sheet_and_rest(word, sheet)
    names = [*sheet.defined_names.values(), *sheet.parent.defined_names.values()] if sheet else []
    return next((one for one in names if one.name.casefold() == name.casefold()), None)


def area_of(word: str, sheet: Any) -> tuple[Any, str] | None:
    """The sheet and the area, as in A1:B2, that a formula on this sheet means by a word."""
    from openpyxl.utils import range_boundaries
    from openpyxl.worksheet.cell_range import CellRange

    sheet, area = _sheet_and_rest(word, sheet)
    if sheet is None:
        return None
    if column := re.fullmatch(r"(\w+)\[([^#@\[\]]*)\]", area):
        return _in_table(sheet.parent, *column.groups())
    if not re.fullmatch(_AREA, area := area.replace("$", "").upper()):
        return None
    left, top, right, bottom = range_boundaries(area)
    # Whole columns end where the longest sheet does, so that any two are of one length.
    bottom = bottom or max(one.max_row for one in sheet.parent)
    right = right or max(one.max_column for one in sheet.parent)
    return sheet, CellRange(None, left or 1, top or 1, right, bottom).coord


def cells_in(sheet: Any, area: str) -> list[Any]:
    return flatten(sheet[area])


def _in_table(book: Any, name: str, title: str) -> tuple[Any, str] | None:
    """A table's rows, or one column of them: Prices[] and Prices[Steel]."""
    from openpyxl.worksheet.cell_range import CellRange

    for sheet in book:
        if (table := sheet.tables.get(name)) and title in ("", *table.column_names):
            area = CellRange(table.ref)
            area.shrink(top=table.headerRowCount or 0, bottom=table.totalsRowCount or 0)
            if title:
                area.min_col = area.max_col = area.min_col + table.column_names.index(title)
            return sheet, area.coord
    return None


def _sheet_and_rest(word: str, sheet: Any) -> tuple[Any, str]:
    """No sheet, for that of another workbook."""
    title, _, rest = word.rpartition("!")
    if not title:
        return sheet, rest
    title = re.sub("^'|'$", "", title).replace("''", "'").casefold()
    return next((one for one in sheet.parent if one.title.casefold() == title), None), rest
