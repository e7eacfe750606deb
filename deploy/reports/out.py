"""A table of designs, saved as each one finishes."""

import csv
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from lteam.protocol.errors import LteamError
from lteam.protocol.files import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def check_writable(path: Path) -> None:
    """So that a run can be refused before it starts, not after its first design."""
    if path.suffix.casefold() in (".xls", ".xlsm", ".xlsb", ".ods"):
        raise LteamError(f"{path}: designs can be written as .csv, .tsv or .xlsx.")
    if not path.parent.is_dir():
        raise LteamError(f"{path} cannot be written: there is no folder {path.parent}.")


class DesignTable:
    """CSV, or by the file's suffix TSV or xlsx. A column that a row lacks is left empty."""

    def __init__(self, path: Path | str, columns: Sequence[str]) -> None:
        self.path, self.columns = Path(path), list(columns)
        suffix = self.path.suffix.casefold()
        check_writable(self.path)
        with self._writing():
            self._file = _Workbook(self.path) if suffix == ".xlsx" else _Text(self.path)
            self._file.add(self.columns)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._writing():
            self._file.close()

    def write(self, row: Mapping[str, object]) -> None:
        with self._writing():
            self._file.add([row.get(column) for column in self.columns])

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LteamError(f"{self.path} cannot be written: {error.strerror}.") from None


class _Text:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8", newline="")
        dialect = "excel-tab" if path.suffix.casefold() == ".tsv" else "excel"
        self._writer = csv.writer(self._file, dialect)

    def add(self, cells: Sequence[object]) -> None:
        self._writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for cell in cells
        )
        self._file.flush()

    def close(self) -> None:
        self._file.close()


class _Workbook:
    """A workbook cannot be added to, so it is replaced, for at most a twentieth of the time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._rows: list[Sequence[object]] = []
        self._due = 0.0

    def add(self, cells: Sequence[object]) -> None:
        self._rows.append(cells)
        if time.monotonic() >= self._due:
            self.close()

    def close(self) -> None:
        import xlsxwriter

        began = time.monotonic()
        with replacing(self._path) as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            sheet = book.add_worksheet("designs")
            sheet.freeze_panes(1, 0)
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            for number, cells in enumerate(self._rows):
                sheet.write_row(number, 0, cells)
        self._due = began + 20 * (time.monotonic() - began)
