"""A workbook's formulas as a function, by the `formulas` library.

The library's own reader rounds 1.234e-14 to 1.2e-14, knows no names of single sheets, fills whole
columns, and takes a function that it lacks for a cell's error, which IFERROR then hides. So it is
given only the cells that the results depend on, with every reference spelt out.
"""

from __future__ import annotations

import datetime
import re

import formulas
from formulas.errors import FormulaError
from formulas.functions import get_functions, not_implemented
from formulas.tokens.operand import Error, XlError
from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.utils.datetime import to_excel
from schedula import EMPTY  # type: ignore[import-untyped]

from .failures import FailedCall
from .workbook_cells import MOST_CELLS, area_of, cells_in, name_of, size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SHOWN = 10  # refusals
_LEAST_TABLE = 50  # cells
_DEEPEST = 20  # names within names
_SYNTAX = {"_XLFN.LET", "_XLFN.LAMBDA"}  # the parser's, and not among the functions
_MOVING = {"INDIRECT", "OFFSET"}  # no one can tell which cells these will read


class Calculation:
    def __init__(self, book: Any, inputs: list[Any], results: list[Any]) -> None:
        """The workbook and the cells are openpyxl's."""
        precedents = _Precedents(book, inputs)
        precedents.gather(results)
        self._results = results
        self._inputs = [precedents.node(cell.parent, cell.coordinate) for cell in inputs]
        # A result may be an input, or lie within an array, so each gets a cell that copies it.
        copies = {
            f"RESULTS!A{row}": f"={precedents.node(cell.parent, cell.coordinate)}"
            for row, cell in enumerate(results, 1)
        }
        model = formulas.ExcelModel().from_dict({**precedents.contents, **copies})
        solved = model.calculate()
        for copy, cell in zip(copies, results):
            if copy not in solved:
                raise FailedCall(f"{_place(cell)} depends on a circular reference.")
        self._saved = {node: solved[node] for node in self._inputs if node in precedents.contents}
        self._function = model.compile(list(self._saved), list(copies))

    def __call__(self, values: list[Any]) -> list[Any]:
        """A value of None leaves a cell as it was saved."""
        given = {node: one for node, one in zip(self._inputs, values) if one is not None}
        found = self._function(*(given.get(node, saved) for node, saved in self._saved.items()))
        found = [one.value[0, 0] for one in (found if len(self._results) > 1 else [found])]
        for cell, value in zip(self._results, found):
            if isinstance(value, XlError):
                raise FailedCall(f"{_place(cell)} is {value}")
        return found


class _Precedents:
    """The contents of some cells, and of all that they depend on, as the library takes them."""

    def __init__(self, book: Any, inputs: list[Any]) -> None:
        self.contents: dict[str, Any] = {}
        self._numbers = {sheet: number for number, sheet in enumerate(book)}
        self._arrays = {  # for each cell of an array formula, its whole area
            cell: area
            for sheet in book
            for area in sheet.array_formulae.values()
            for cell in cells_in(sheet, area)
        }
        self._changing = {*inputs, *self._arrays}
        self._areas: set[str] = set()  # whose cells are pending or done
        self._pending: list[Any] = []

    def node(self, sheet: Any, area: str) -> str:
        """The library cannot read every sheet's title, so it gets a number."""
        return f"SHEET_{self._numbers[sheet]}!{area}"

    def gather(self, cells: list[Any]) -> None:
        refusals, done = [], set()
        self._pending = cells[:]
        for cell in self._pending:
            if cell not in done:
                done.add(cell)
                try:
                    self._add(cell)
                except FailedCall as error:
                    refusals.append(f"{_place(cell)} {error}.")
            if len(done) > MOST_CELLS:
                raise FailedCall(f"its results depend on more than {MOST_CELLS:,} cells.")
        if refusals:
            raise FailedCall(" ".join(refusals[:_SHOWN]))

    def _add(self, cell: Any) -> None:
        sheet, area, value = cell.parent, cell.coordinate, cell.value
        if cell in self._arrays:  # its formula stands in its first cell
            area = self._arrays[cell]
            value = sheet[area.partition(":")[0]].value.text
        elif cell.data_type != "f":
            self.contents[self.node(sheet, area)] = [[_value(cell)]]  # so that no text is parsed
            return
        if not isinstance(value, str):
            raise FailedCall("is a data table, which `formulas` cannot calculate")
        try:
            formula = f"={self._spelt_out(value, sheet)}"
            formulas.Parser().ast(formula)
        except (FormulaError, TokenizerError):
            raise FailedCall(f"has a formula that `formulas` cannot read, {value[:60]}") from None
        self.contents[self.node(sheet, area)] = formula

    def _spelt_out(self, formula: str, sheet: Any, depth: int = 0) -> str:
        words = []
        for token in Tokenizer(formula).items:
            word = token.value
            if token.type == Token.FUNC and token.subtype == Token.OPEN:
                name = word[:-1].upper()
                known = get_functions().get(name, not_implemented) is not not_implemented
                if name in _MOVING or not (known or name in _SYNTAX):
                    shown = re.sub(r"_XL\w+\.", "", name)
                    raise FailedCall(f"uses the function {shown}, which `formulas` lacks")
            elif token.subtype == Token.RANGE and not word.startswith("_xlpm."):  # LET's own names
                word = self._reference(word, sheet, depth)
            elif token.subtype == Token.NUMBER:
                word = re.sub(r"[eE](?=\d)", "E+", word)
            words.append(word)
        return "".join(words)

    def _reference(self, word: str, sheet: Any, depth: int) -> str:
        if (name := name_of(word, sheet)) and depth < _DEEPEST:
            if not area_of(name.value, sheet):
                return f"({self._spelt_out(f'={name.value}', sheet, depth + 1)})"
            word = name.value
        if not (found := area_of(word, sheet)):
            raise FailedCall(f"refers to {word}, which is not a cell or a name of this workbook")
        if size_of(found[1]) > MOST_CELLS:
            raise FailedCall(f"refers to {word}, which has more than {MOST_CELLS:,} cells")
        if (node := self.node(*found)) not in self._areas:
            self._areas.add(node)
            self._add_area(node, *found)
        return node

    def _add_area(self, node: str, sheet: Any, area: str) -> None:
        """A table of constants goes in whole: cell by cell, the library's time is quadratic."""
        cells = cells_in(sheet, area)
        constant = all(cell.data_type != "f" and cell not in self._changing for cell in cells)
        if constant and len(cells) >= _LEAST_TABLE:
            self.contents[node] = [list(map(_value, row)) for row in sheet[area]]
        else:
            self._pending += cells


def _value(cell: Any) -> Any:
    """A constant, as the library holds it."""
    value = cell.value
    if isinstance(value, (datetime.date, datetime.time, datetime.timedelta)):
        return to_excel(value, cell.parent.parent.epoch)
    if cell.data_type == "e":
        return Error.errors.get(value, Error.errors["#VALUE!"])
    return EMPTY if value is None else value


def _place(cell: Any) -> str:
    return f"{cell.parent.title}!{cell.coordinate}"
