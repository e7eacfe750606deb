"""Python functions."""

from __future__ import annotations

from .base import Adapter
from .failures import FailedCall
from .modules import forget, load
from .openmdao_systems import ComponentAdapter, is_system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class FunctionAdapter(Adapter):
    def open(self) -> None:
        self._function = load(self.model)
        if not callable(self._function) and not is_system(self._function):
            raise FailedCall(f"{self.model['name']!r} is not a function.")

    def describe(self) -> list[tuple[Any, ...]]:
        import inspect

        if is_system(self._function):  # a team file names the two alike
            component = ComponentAdapter(self.model, self.scratch)
            component.open()
            return component.describe()
        arguments = inspect.signature(self._function).parameters.values()
        return [(one.name, one.kind.name, one.default is not one.empty) for one in arguments]

    def call(self, inputs: dict[str, Any]) -> Any:
        return self._function(**inputs)

    def close(self) -> None:
        forget(self.model)
