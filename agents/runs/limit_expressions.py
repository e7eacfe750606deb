"""The sides of limits that are expressions, worked out from one run of a model."""

import math
from collections.abc import Mapping
from typing import Any

from lteam.agents.models.worker.rows import Row, find_title, is_gap, no_column
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.expressions import Formula, Unrolled, numbers, reading
from lteam.protocol.problem.names import elements
from lteam.protocol.problem.parameters import NO_ROW, Values

Rows = Mapping[str, Values]
Result = float | tuple[float, ...]


def symbol(name: str, rows: Rows | None = None, text: bool = False) -> Formula:
    """A number, text, or the choice of one of these rows, as expressions take it."""
    if rows is None:
        return Formula(reading(name), "text" if text else "number", name=name)

    def column(written: str) -> Formula:
        title, text = find_column(rows, written)
        return Formula(reading(name, title), "text" if text else "number", name=f"{name}.{written}")

    return Formula(reading(name), "row", name=name, choices=rows, column=column)


def find_column(rows: Rows, written: str) -> tuple[str, bool]:
    """The title that is meant, and whether the column holds text."""
    titles = tuple(next(filter(None, rows.values()), ()))
    try:
        title = find_title(written, titles)
    except KeyError as error:
        raise LteamError(error.args[0]) from None
    if title is None:
        raise LteamError(no_column(written, titles))
    cells = (row[title] for row in rows.values() if row and not is_gap(row[title]))
    if (first := next(cells, None)) is None:
        raise LteamError(f"no row has a value in the column {title!r}.")
    return title, isinstance(first, str)


class Bounds:
    def __init__(self, catalogs: Mapping[str, Rows]) -> None:
        from lteam.agents.rules.formulas import Evaluator

        self._catalogs = catalogs
        self._formulas: dict[object, str | list[str]] = {}
        self._values: dict[str, tuple[str, Any]] = {}  # by element: its list's name, and its value
        self._evaluate = Evaluator(self._value)

    def result(self, text: str, named: Mapping[str, Any]) -> Result:
        """Raises `LteamError`, or `Gap` where a row has no value."""
        lengths = {name: len(one) for name, one in named.items() if isinstance(one, tuple)}
        self._values = {
            element: (name, value)
            for name, one in named.items()
            for element, value in zip(
                elements(name, lengths.get(name)), one if name in lengths else [one], strict=True
            )
        }

        def look_up(name: str) -> Unrolled:
            found: list[Unrolled] = [
                symbol(one, self._catalogs.get(name), isinstance(self._values[one][1], str))
                for one in elements(name, lengths.get(name))
            ]
            return found if name in lengths else found[0]

        if (key := (text, *lengths.items())) not in self._formulas:
            self._formulas[key] = numbers(text, look_up)
        formulas = self._formulas[key]
        every = [formulas] if isinstance(formulas, str) else formulas
        found = tuple(float(self._evaluate(formula)) for formula in every)
        for number in (number for number in found if not math.isfinite(number)):
            raise LteamError(f"it is {number}")
        return found if len(found) > 1 else found[0]

    def _value(self, element: str, column: str) -> Any:
        name, value = self._values[element]
        if column and value == NO_ROW:
            return NO_ROW if find_column(self._catalogs[name], column)[1] else 0.0
        if column:
            value = Row(self._catalogs[name][value], name, value)[column]
        return value if isinstance(value, str) else float(value)
