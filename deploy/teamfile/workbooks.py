"""The cells of a spreadsheet file."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from lteam.deploy.teamfile.paths import is_file, no_file
from lteam.protocol.errors import LteamError

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def read_workbook(
    path: Path, largest: int, most_cells: int
) -> dict[str, Sequence[Sequence[object]]]:
    """The rows of each visible sheet."""
    if not is_file(path):
        raise LteamError(no_file(path))
    try:
        _check_size(path, largest, most_cells)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        return {
            sheet.name: _rows(book, sheet.name, merged=path.suffix.casefold() != ".ods")
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        }
    except (CalamineError, OSError, zipfile.BadZipFile) as error:
        raise LteamError(f"{path} cannot be read as a workbook: {error}.") from None


def _rows(book: CalamineWorkbook, name: str, merged: bool) -> Sequence[Sequence[object]]:
    """A cell that is merged over several rows speaks for each of them."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=merged)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in (merged and sheet.merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _check_size(path: Path, largest: int, most_cells: int) -> None:
    """calamine holds the whole rectangle in memory, so one stray cell far away would end us."""
    too_large = LteamError(f"{path} is larger than the limit of {largest >> 20} MB.")
    if path.stat().st_size > largest:
        raise too_large
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > 4 * largest:
            raise too_large
        for name in archive.namelist():
            if "worksheets/" in name and (cells := _FILLED_CELL.findall(archive.read(name))):
                letters = max((len(column), column) for column, _ in cells)[1]
                width = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(letters)))
                height = max(int(row) for _, row in cells)
                if width * height > most_cells:
                    raise LteamError(
                        f"{path} has a sheet that reaches {letters.decode()}{height}, "
                        f"which is more than the limit of {most_cells:,} cells."
                    )
