"""A table of designs, saved as each one finishes."""

import csv
import errno
import io
import os
import re
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from lteam.deploy.api.result_rows import flatten
from lteam.protocol.errors import LteamError, writing_to
from lteam.protocol.files import replacing
from lteam.protocol.workspace import Workspace

# A spreadsheet may split on another separator than ours, and then any of them starts a cell.
_FORMULA_START = re.compile(r'^(?=[\t\r\n])|(?:^|(?<=[;,\t\r\n]))(?=[ "]*[-=+@])')
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_576, 16_384, 32_767  # in a workbook
_SAVING_SHARE = 0.05  # of the time, that saving a workbook again may take


def check_out(path: Path, workspace: Workspace, inputs: Iterable[Path] = ()) -> None:
    """So that a run can be refused before it starts, not after its first design."""
    if path.resolve().is_relative_to(workspace.log):
        raise LteamError(f"--out {path} is inside the workspace's log. Choose another name.")
    with writing_to(path):
        if path.exists() and any(one.exists() and path.samefile(one) for one in inputs):
            raise LteamError(f"--out {path} is one of the input files. Choose another name.")
    _check_writable(path)


def _check_writable(path: Path) -> None:
    if path.suffix.casefold() in (".xls", ".xlsm", ".xlsb", ".ods"):
        raise LteamError(f"{path}: designs can be written as .csv, .tsv or .xlsx.")
    with writing_to(path):
        if not path.parent.is_dir():
            raise LteamError(f"{path} cannot be written: there is no folder {path.parent}.")
        if not path.exists():
            path.touch()
            path.resolve().unlink()
        elif not os.access(path, os.W_OK):  # to open a pipe would end its reader's input
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        if _is_workbook(path):  # it is replaced by a new file beside it
            tempfile.TemporaryFile(dir=path.parent).close()


class DesignTable:
    """CSV, or by the file's suffix TSV or xlsx. A column that a row lacks is left empty."""

    def __init__(self, path: Path | str, columns: Sequence[str]) -> None:
        self.path, self.columns = Path(path), list(columns)
        _check_writable(self.path)
        with writing_to(self.path), ExitStack() as on_failure:
            self._file = _Workbook(self.path) if _is_workbook(self.path) else _Text(self.path)
            on_failure.callback(self._file.close)
            self._file.add(self.columns)
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with writing_to(self.path):
            self._file.close()

    def write(self, row: Mapping[str, object]) -> None:
        cells = dict(cell for name, value in row.items() for cell in flatten(name, value))
        with writing_to(self.path):
            self._file.add([cells.get(column) for column in self.columns])


def no_formula(cell: object) -> object:
    """A cell of a CSV file, whose text no spreadsheet will run."""
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def write_table(
    path: Path | str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    """A whole table at once, as `DesignTable` writes it."""
    with DesignTable(path, columns) as table:
        for row in rows:
            table.write(row)


def _is_workbook(path: Path) -> bool:
    return path.suffix.casefold() == ".xlsx"


def _too_large(row: int, cells: Sequence[object]) -> str:
    """Past these limits of Excel's, xlsxwriter would drop cells without a word."""
    if row > _MOST_ROWS or len(cells) > _MOST_COLUMNS:
        return f"{_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns"
    if any(isinstance(cell, str) and len(cell) > _LONGEST_CELL for cell in cells):
        return f"{_LONGEST_CELL:,} characters in a cell"
    return ""


class _Text:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8", newline="")
        dialect = "excel-tab" if path.suffix.casefold() == ".tsv" else "excel"
        self._writer = csv.writer(self._file, dialect)

    def add(self, cells: Sequence[object]) -> None:
        self._writer.writerow(map(no_formula, cells))
        self._file.flush()

    def close(self) -> None:
        self._file.close()


class _Workbook:
    """A workbook cannot be added to, so it is replaced, less often as it grows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._rows: list[Sequence[object]] = []
        self._due = 0.0

    def add(self, cells: Sequence[object]) -> None:
        if why := _too_large(len(self._rows) + 1, cells):
            raise LteamError(f"{self._path}: a workbook holds at most {why}. Write a .csv file.")
        self._rows.append(cells)
        if time.monotonic() >= self._due:
            self._save()

    def close(self) -> None:
        self._save()

    def _save(self) -> None:
        import xlsxwriter

        began = time.monotonic()
        content = io.BytesIO()  # xlsxwriter does not survive a write that fails
        with xlsxwriter.Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
            sheet = book.add_worksheet("designs")
            sheet.freeze_panes(1, 0)
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            for number, cells in enumerate(self._rows):
                sheet.write_row(number, 0, cells)
        with replacing(self._path) as file:
            file.write(content.getvalue())
        self._due = began + (time.monotonic() - began) / _SAVING_SHARE
