"""The four steps by which a worker uses any kind of model."""

from __future__ import annotations

from abc import ABC, abstractmethod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Adapter(ABC):
    """A step that fails raises, preferably `FailedCall`."""

    def __init__(self, model: dict[str, Any], scratch: str) -> None:
        """`model` has the fields of its class in `specs.py`.

        `scratch` is the path of a folder that the adapter may make. It goes with the worker.
        """
        self.model, self.scratch = model, scratch

    @abstractmethod
    def open(self) -> None:
        """Load the model. This comes once, before any other step."""

    def describe(self) -> list[tuple[Any, ...]]:
        """What the model takes and gives, each as the fields of `specs.Variable`."""
        return []

    @abstractmethod
    def call(self, inputs: dict[str, Any]) -> Any:
        """The model's results, by name."""

    def tidy(self) -> None:  # noqa: B027
        """Remove what a call has left, now that it is known to be of no use."""

    def close(self) -> None:  # noqa: B027
        """Release what `open` took. A worker that is killed never gets here."""
