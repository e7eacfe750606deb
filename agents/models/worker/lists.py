"""Inputs and results that are lists."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def each(change: Callable[[Any], Any], value: Any) -> Any:
    """Change a value or, if it is a list, each of its elements."""
    if isinstance(value, (list, tuple)):
        return [each(change, one) for one in value]
    return change(value)


def flatten(value: Any) -> list[Any]:
    """The elements of a list or an array of any shape, row by row."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, (list, tuple)):
        return [inner for one in value for inner in flatten(one)]
    return [value]
