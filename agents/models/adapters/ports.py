"""Models that have named variables of their own, to which the team's names are tied."""

from __future__ import annotations

from abc import abstractmethod
from importlib import import_module

from ..worker.lists import flatten
from .base import Adapter
from .failures import FailedCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Table = dict[str, Any]

# The kinds of variable. A `START` is a result, whose first value is set only on request.
INPUT, START, OUTPUT = "INPUT", "START", "OUTPUT"


class PortAdapter(Adapter):
    """Its model has `inputs` and `results`, which are `specs.Port`s."""

    def call(self, inputs: Table) -> Table:
        values = {}
        for port in self.model["inputs"]:
            given = flatten(inputs[port["name"]])
            if len(given) not in (1, port["size"]):
                sizes = f"{len(given)} elements, but {port['variable']!r} has {port['size']}"
                raise FailedCall(f"{port['name']!r} has {sizes}")
            values[port["variable"]] = [_value(port, one) for one in given] * (
                port["size"] // len(given)
            )
        found = self.evaluate(values)
        return {
            port["name"]: [_converted(port, one) for one in flatten(found[port["variable"]])]
            for port in self.model["results"]
        }

    @abstractmethod
    def evaluate(self, values: dict[str, list[Any]]) -> Table:
        """The `wanted` variables, given each input's elements. None stands for no row."""

    @property
    def wanted(self) -> list[str]:
        return list(dict.fromkeys(port["variable"] for port in self.model["results"]))


def library(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        import sys

        if error.name != module.partition(".")[0]:
            raise
        raise FailedCall(
            f"it needs lteam's `{extra}` extra. Try: {sys.executable} -m pip install {error.name}"
        ) from None


def _value(port: Table, value: Any) -> Any:
    if isinstance(value, dict):
        value = value[port["column"]] if port["column"] else value.name  # type: ignore[attr-defined]
    return _converted(port, value)


def _converted(port: Table, value: Any) -> Any:
    factor, offset = port["conversion"]
    same = (factor, offset) == (1, 0) or not isinstance(value, (int, float))
    return value if same else value * factor + offset
