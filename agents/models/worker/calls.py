"""From a point to checked numbers, with units converted on the way in and out."""

from __future__ import annotations

import contextlib
from math import isfinite

from ..adapters.failures import FailedCall, suggest
from .lists import Matches, element, elements, flatten, gather, nest
from .rows import Row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ..adapters.base import Adapter

    Table = dict[str, Any]
    Measured = tuple[list[float], list[tuple[str, float]]]

MOST_OTHERS = 100  # of a call's results that nothing names, for the log


def evaluator(setup: Table, adapter: Adapter) -> Callable[[Sequence[Any]], Measured]:
    """A function from a point to its cost, outputs and readings, and to its other results."""
    inputs, integers = setup["inputs"], setup["integers"]
    tables = (
        (name, setup["catalogs"].get(name) or setup["catalogs"].get(element(name)[0]))
        for name in inputs
    )
    catalogs = [(name, rows) for name, rows in tables if rows]
    arguments = nest(name for name in inputs if name not in setup["withheld"])
    to_model = list(setup["to_model"].items())
    names = ["cost", *setup["outputs"], *setup["readings"]]
    to_team = [(names.index(name), *change) for name, change in setup["to_team"].items()]
    echoed = {name for name in setup["readings"] if name in inputs and name not in setup["outputs"]}
    wanted = nest(dict.fromkeys(name for name in names if name not in echoed))
    lists = [(name, flatten(nested)) for name, nested in wanted.items() if nested != name]
    defaults = {} if setup["cost"] is None else {"cost": setup["cost"]}
    named = {*names, *wanted}

    def call(point: Sequence[Any]) -> Measured:
        given = dict(zip(inputs, point))
        for name, rows in catalogs:
            cells = rows[given[name]]
            given[name] = Row(cells, name, given[name]) if cells else None
        for name in integers:
            if given[name] % 1 == 0:
                given[name] = int(given[name])
        for name, (factor, offset) in to_model:
            given[name] = given[name] * factor + offset
        try:
            returned = adapter.call({name: gather(one, given) for name, one in arguments.items()})
        except KeyError as error:  # a copy of a row does not know its gaps
            for name, _ in catalogs:
                if given[name] and error.args:
                    given[name].get(error.args[0])
            raise
        if not hasattr(returned, "keys"):
            raise FailedCall(f"it returned {returned!r:.100}, not a dict of results")
        results = defaults.copy()
        for name in echoed:
            results[name] = given[name]
        results.update(returned)
        for name, members in lists:
            if name in results:
                results.update(zip(members, elements(name, results[name], len(members))))
        try:
            numbers = [
                value if type(value := results[name]) is float else _number(name, value)
                for name in names
            ]
        except KeyError as error:
            raise _missing(element(error.args[0])[0], returned) from None
        for index, factor, offset in to_team:
            numbers[index] = numbers[index] * factor + offset
        if not isfinite(sum(numbers)):
            for name, number in zip(names, numbers):
                if not isfinite(number):
                    raise FailedCall(f"result {name!r} is {number}")
        return numbers, _others(results, named) if len(results) > len(named) else []

    return call


def _others(results: Table, named: set[str]) -> list[tuple[str, float]]:
    """The plain, finite numbers. Nothing rests on them, so none can fail a call."""
    lasts = ((name, one[-1] if isinstance(one, Matches) else one) for name, one in results.items())
    return [
        (name, float(value))
        for name, value in lasts
        if name not in named
        and isinstance(name, str)
        and name.isprintable()
        and isinstance(value, (int, float))
        and abs(value) < 1e308
    ][:MOST_OTHERS]


def _number(name: str, value: Any) -> float:
    if type(value) is int:
        return float(value)
    (inner,) = elements(name, value, 1)
    if not isinstance(inner, (str, bytes)):
        with contextlib.suppress(TypeError, ValueError):
            return float(inner)
    raise FailedCall(f"result {name!r} is {inner!r:.100}, not a number")


def _missing(name: str, results: Table) -> FailedCall:
    known = [str(key) for key in results]
    hint = suggest(name, known) or f" It has: {', '.join(known) or 'nothing'}."
    if name == "cost":
        hint += " If the part is free, put `cost = 0` in its table."
    return FailedCall(f"it returned no {name!r}.{hint}")
