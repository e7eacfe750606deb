"""The cells of a spreadsheet file, as its user sees them."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from lteam.deploy.teamfile.paths import read_bytes
from lteam.deploy.teamfile.tables.formatting import Formatting, read_formatting
from lteam.deploy.teamfile.tables.number_formats import parse_format, shown
from lteam.protocol.errors import LteamError

Grid = list[list[Any]]

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


class Workbook:
    def __init__(self, path: Path, largest: int, most_cells: int) -> None:
        self.path, self._data = path, read_bytes(path, largest)
        with self._reading():
            self._check_size(largest, most_cells)
            book = CalamineWorkbook.from_filelike(io.BytesIO(self._data))
        self.sheets = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
        self._has_merged = path.suffix.casefold() != ".ods"
        self._sheet = cache(
            lambda name: book.get_sheet_by_name(name, load_merged_cells=self._has_merged)
        )

    def top(self, name: str, count: int) -> Grid:
        """The first rows' bare values."""
        with self._reading():
            return self._sheet(name).to_python(nrows=count)

    def read(self, name: str, all_formats: bool) -> tuple[Grid, set[int]]:
        """A sheet's cells, and its hidden rows from 0.

        A format that only rounds or groups is applied only with `all_formats`.
        """
        with self._reading():
            sheet = self._sheet(name)
            rows: Grid = sheet.to_python(False, preserve_errors=True, empty_as_none=True)
            formatting = read_formatting(self._data, name, all_formats)
            merged = sheet.merged_cell_ranges if self._has_merged else formatting.merged
        self._check_formulas(rows, formatting)
        for cells in rows:
            if CellError in map(type, cells):
                cells[:] = [cell.value if type(cell) is CellError else cell for cell in cells]
        forms = {code: parse_format(code) for code in set(formatting.formats.values())}
        applied = {
            code: it for code, it in forms.items() if it and (all_formats or it.adds_meaning)
        }
        for (row, column), code in formatting.formats.items():
            if (form := applied.get(code)) and type(number := _at(rows, row, column)) in (
                int,
                float,
            ):
                rows[row][column] = shown(float(number), form)
        for (row, column), word in formatting.words.items():
            if _at(rows, row, column) is not None:
                rows[row][column] = word
        # A cell that is merged over several rows speaks for each of them.
        for (top, left), (bottom, _) in merged:
            for cells in rows[top + 1 : bottom + 1]:
                cells[left : left + 1] = rows[top][left : left + 1]
        return rows, formatting.hidden

    def _check_formulas(self, rows: Grid, formatting: Formatting) -> None:
        stand_ins = (None, 0, "") if formatting.uncalculated else (None,)
        unsaved = [place for place in formatting.formulas if _at(rows, *place) in stand_ins]
        if unsaved:
            from xlsxwriter.utility import xl_rowcol_to_cell

            more = f", nor have {len(unsaved) - 1:,} more" * (len(unsaved) > 1)
            raise LteamError(
                f"{self.path}: cell {xl_rowcol_to_cell(*unsaved[0])}: its formula has no saved "
                f"value{more}. Open the file in a spreadsheet program, recalculate it, and save it."
            )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except LteamError:
            raise
        except Exception as error:  # a damaged file makes the readers raise errors of many kinds
            raise LteamError(f"{self.path} cannot be read as a workbook: {error}.") from None

    def _check_size(self, largest: int, most_cells: int) -> None:
        """calamine holds the whole rectangle in memory, so one stray cell far away would end us."""
        if not zipfile.is_zipfile(io.BytesIO(self._data)):
            return
        with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > 4 * largest:
                raise LteamError(f"{self.path} is larger than the limit of {largest >> 20} MB.")
            for name in archive.namelist():
                if "worksheets/" in name and (cells := _FILLED_CELL.findall(archive.read(name))):
                    columns, rows = map(set, zip(*cells, strict=True))
                    letters = max(columns, key=lambda column: (len(column), column))
                    width = sum((letter - 64) * 26**n for n, letter in enumerate(letters[::-1]))
                    height = max(map(int, rows))
                    if width * height > most_cells:
                        raise LteamError(
                            f"{self.path} has a sheet that reaches {letters.decode()}{height}, "
                            f"which is more than the limit of {most_cells:,} cells."
                        )


def _at(rows: Grid, row: int, column: int) -> Any:
    return rows[row][column] if row < len(rows) and column < len(rows[row]) else None
