"""The cells that a reference or a name stands for, in a workbook that openpyxl has read."""

from __future__ import annotations

import re
from functools import lru_cache

from ..worker.lists import flatten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOST_CELLS = 100_000  # that the results depend on
_AS_IF_WHOLE = 65_536  # a range down to this row was meant as the whole column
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
        if (found := area_of(one.value, book.worksheets[0])) and size_of(found[1]) <= MOST_CELLS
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
    rows, columns = _extent(sheet.parent)
    if not bottom or bottom >= _AS_IF_WHOLE:
        bottom = max(rows, top or 1)
    return sheet, CellRange(None, left or 1, top or 1, right or columns, bottom).coord


def cells_in(sheet: Any, area: str) -> list[Any]:
    """Row by row, empty ones too."""
    return flatten(sheet[area])


def size_of(area: str) -> int:
    from openpyxl.utils import range_boundaries

    left, top, right, bottom = range_boundaries(area)
    return int((right - left + 1) * (bottom - top + 1))


@lru_cache(maxsize=1)
def _extent(book: Any) -> tuple[int, int]:
    """Whole columns end where the longest sheet does, so that any two are of one length."""
    return max(sheet.max_row for sheet in book), max(sheet.max_column for sheet in book)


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
