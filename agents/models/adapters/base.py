"""The four steps by which a worker uses any kind of model."""

from __future__ import annotations

from abc import ABC, abstractmethod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Adapter(ABC):
    """A step that fails raises, preferably `FailedCall`."""

    def __init__(self, model: dict[str, Any], scratch: str) -> None:
        """`model` has the fields of its class in `spec.py`.

        `scratch` is the path of a folder that the adapter may make. It goes with the worker.
        """
        self.model, self.scratch = model, scratch

    @abstractmethod
    def describe(self) -> list[tuple[str, str, bool]]:
        """Each argument's name, its kind as in `inspect`, and whether it has a default."""

    @abstractmethod
    def open(self) -> None:
        """Load the model. This comes once, before any other step."""

    @abstractmethod
    def call(self, inputs: dict[str, Any]) -> Any:
        """The model's results, by name."""

    @abstractmethod
    def close(self) -> None:
        """Release what `open` took. A worker that is killed never gets here."""
