"""Excel workbooks, calculated by the `formulas` library. Their named cells are their variables."""

from __future__ import annotations

from .failures import FailedCall
from .ports import INPUT, OUTPUT, PortAdapter, library
from .workbook_cells import named_cells

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Table = dict[str, Any]


class WorkbookAdapter(PortAdapter):
    def open(self) -> None:
        library("formulas", "workbook")
        book = library("openpyxl", "workbook").load_workbook(self.model["file"])
        self._cells = named_cells(book)
        if not self._cells:
            raise FailedCall("it has no named cells. Name its inputs and results in Excel.")
        if self.wanted:  # to load the library's functions takes seconds, and to describe needs none
            from .workbook_formulas import Calculation

            given = [port["variable"] for port in self.model["inputs"]]
            inputs, results = (
                [cell for name in names for cell in self._cells[name]]
                for names in (given, self.wanted)
            )
            self._calculate = Calculation(book, inputs, results)

    def describe(self) -> list[tuple[Any, ...]]:
        found = []
        for name, cells in self._cells.items():
            kind = OUTPUT if any(cell.data_type == "f" for cell in cells) else INPUT
            shown = cells[0].value if kind == INPUT and len(cells) == 1 else None
            found.append((name, kind, True, "", len(cells), "" if shown is None else str(shown)))
        return found

    def evaluate(self, values: dict[str, list[Any]]) -> Table:
        if not self.wanted:
            return {}
        found = iter(self._calculate([one for given in values.values() for one in given]))
        return {name: [next(found) for _ in self._cells[name]] for name in self.wanted}
