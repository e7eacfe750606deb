"""From a point to checked numbers, with units converted on the way in and out."""

from __future__ import annotations

import contextlib
from functools import partial
from math import isfinite

from ..adapters.failures import FailedCall, suggest
from .lists import each, flatten
from .rows import Row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ..adapters.base import Adapter

    Table = dict[str, Any]
    # The cost, outputs, readings, other results and lengths of a `Call`.
    Measured = tuple[float, list[float], list[float], list[Any], list[Any]]

MOST_OTHERS = 100  # of a call's results that nothing names, for the log
MOST_ELEMENTS = 10_000  # of one result


def evaluator(setup: Table, adapter: Adapter) -> Callable[[Sequence[Any]], Measured]:
    """A function from a point to its results."""
    inputs, outputs, readings = setup["inputs"], setup["outputs"], setup["readings"]
    changes: list[tuple[str, Callable[[Any], Any]]] = []
    changes += [(name, partial(_row, name, rows)) for name, rows in setup["catalogs"].items()]
    changes += [(name, _whole) for name in setup["integers"]]
    changes += [(name, partial(_converted, *by)) for name, by in setup["to_model"].items()]
    to_team, withheld = setup["to_team"], setup["withheld"]
    named = dict.fromkeys(["cost", *outputs, *readings])
    echoed = [name for name in readings if name in inputs and name not in outputs]
    defaults = {} if setup["cost"] is None else {"cost": setup["cost"]}

    def call(point: Sequence[Any]) -> Measured:
        given = dict(zip(inputs, point))
        for name, change in changes:
            given[name] = each(change, given[name])
        results = defaults.copy()
        for name in echoed:
            results[name] = given[name]
        for name in withheld:
            del given[name]
        results.update(_returned(adapter, given))
        try:
            found = {name: _numbers(name, results[name]) for name in named}
        except KeyError as error:
            raise _missing(error.args[0], results) from None
        if len(found["cost"]) > 1:
            raise FailedCall(f"result 'cost' has {len(found['cost'])} elements, not one")
        passed_on = {**found}
        for name, (factor, offset) in to_team.items():
            passed_on[name] = _numbers(name, [one * factor + offset for one in found[name]])
        return (
            found["cost"][0],
            [number for name in outputs for number in passed_on[name]],
            [number for name in readings for number in found[name]],
            _others(results, named) if len(results) > len(named) else [],
            [(name, len(numbers)) for name, numbers in found.items() if len(numbers) > 1],
        )

    return call


def _row(parameter: str, rows: Table, name: str) -> Row | None:
    return Row(rows[name], parameter, name) if rows[name] else None


def _whole(number: float) -> float:
    return int(number) if number % 1 == 0 else number


def _converted(factor: float, offset: float, number: float) -> float:
    return number * factor + offset


def _returned(adapter: Adapter, given: Table) -> Any:
    try:
        returned = adapter.call(given)
    except KeyError as error:  # a plain copy of a row does not know its gaps, so ask the row
        for row in flatten(list(given.values())):
            if isinstance(row, Row) and error.args:
                row.get(error.args[0])
        raise
    if not hasattr(returned, "keys"):
        raise FailedCall(f"it returned {returned!r:.100}, not a dict of results")
    return returned


def _others(results: Table, named: Table) -> list[tuple[str, float]]:
    """The other results that are finite numbers. Nothing rests on them, so none fails a call."""
    return [
        (name, float(value))
        for name, value in results.items()
        if name not in named
        and isinstance(name, str)
        and name.isprintable()
        and isinstance(value, (int, float))
        and abs(value) < 1e308
    ][:MOST_OTHERS]


def _numbers(name: str, value: Any) -> list[float]:
    if type(value) is float and isfinite(value):
        return [value]
    found = flatten(value)
    if not 0 < len(found) <= MOST_ELEMENTS:
        raise FailedCall(f"result {name!r} has {len(found):,} elements, not 1 to {MOST_ELEMENTS:,}")
    return [_number(f"{name}[{n}]" if found[1:2] else name, one) for n, one in enumerate(found)]


def _number(name: str, value: Any) -> float:
    if not isinstance(value, (str, bytes)):
        with contextlib.suppress(TypeError, ValueError):
            if isfinite(number := float(value)):
                return number
            raise FailedCall(f"result {name!r} is {number}")
    raise FailedCall(f"result {name!r} is {value!r:.100}, not a number")


def _missing(name: str, results: Table) -> FailedCall:
    known = [str(key) for key in results]
    hint = suggest(name, known) or f" It has: {', '.join(known) or 'nothing'}."
    if name == "cost":
        hint += " If the part is free, put `cost = 0` in its table."
    return FailedCall(f"it returned no {name!r}.{hint}")
