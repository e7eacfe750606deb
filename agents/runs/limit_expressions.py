"""The sides of limits that are expressions, worked out from one run of a model."""

import math
from collections.abc import Mapping
from typing import Any

from lteam.agents.models.worker.rows import Row
from lteam.agents.rules.symbols import Rows, find_column, symbol
from lteam.protocol.errors import LteamError
from lteam.protocol.problem.expressions import Unrolled, numbers
from lteam.protocol.problem.names import elements
from lteam.protocol.problem.parameters import NO_ROW

Result = float | tuple[float, ...]


class LimitExpressions:
    """Evaluates them. Each is unrolled once for the lengths that its lists have."""

    def __init__(self, catalogs: Mapping[str, Rows]) -> None:
        from lteam.agents.rules.formulas import Evaluator

        self._catalogs = catalogs
        self._formulas: dict[object, str | list[str]] = {}
        self._values: dict[str, tuple[str, Any]] = {}  # by element: its list's name, and its value
        self._evaluate = Evaluator(self._value)

    def result(self, text: str, named: Mapping[str, Any]) -> Result:
        """The value of `text` on these values. Raises `LteamError`, or `Gap` at a row's gap."""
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
