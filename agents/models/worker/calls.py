"""From a point to checked numbers, with units converted on the way in and out."""

from __future__ import annotations

import contextlib
from math import isfinite

from ..adapters.failures import FailedCall, suggest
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
    inputs, catalogs = setup["inputs"], list(setup["catalogs"].items())
    withheld, integers = setup["withheld"], setup["integers"]
    to_model = list(setup["to_model"].items())
    names = ["cost", *setup["outputs"], *setup["readings"]]
    to_team = [(names.index(name), *change) for name, change in setup["to_team"].items()]
    echoed = [name for name in setup["readings"] if name in inputs and name not in setup["outputs"]]
    defaults = {} if setup["cost"] is None else {"cost": setup["cost"]}
    named = set(names)

    def call(point: Sequence[Any]) -> Measured:
        given = dict(zip(inputs, point))
        for name, rows in catalogs:
            given[name] = Row(rows[given[name]])
        for name in integers:
            if given[name] % 1 == 0:
                given[name] = int(given[name])
        for name, (factor, offset) in to_model:
            given[name] = given[name] * factor + offset
        results = defaults.copy()
        for name in echoed:
            results[name] = given[name]
        for name in withheld:
            del given[name]
        returned = adapter.call(given)
        if not hasattr(returned, "keys"):
            raise FailedCall(f"it returned {returned!r:.100}, not a dict of results")
        results.update(returned)
        try:
            numbers = [
                value if type(value := results[name]) is float else _number(name, value)
                for name in names
            ]
        except KeyError:
            raise _missing(next(name for name in names if name not in results), results) from None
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
    return [
        (name, float(value))
        for name, value in results.items()
        if name not in named
        and isinstance(name, str)
        and name.isprintable()
        and isinstance(value, (int, float))
        and abs(value) < 1e308
    ][:MOST_OTHERS]


def _number(name: str, value: Any) -> float:
    if type(value) is int:
        return float(value)
    inner = value.tolist() if hasattr(value, "tolist") else value
    while isinstance(inner, (list, tuple)):
        if len(inner) != 1:
            raise FailedCall(f"result {name!r} has {len(inner)} elements, not one")
        inner = inner[0]
    if not isinstance(inner, (str, bytes)):
        with contextlib.suppress(TypeError, ValueError):
            return float(inner)
    raise FailedCall(f"result {name!r} is {value!r:.100}, not a number")


def _missing(name: str, results: Table) -> FailedCall:
    known = [str(key) for key in results]
    hint = suggest(name, known) or f" It has: {', '.join(known) or 'nothing'}."
    if name == "cost":
        hint += " If the part is free, put `cost = 0` in its table."
    return FailedCall(f"it returned no {name!r}.{hint}")
