"""Lists travel as their elements, `x[0]`, `x[1]` and so on. Only a model sees them whole."""

from __future__ import annotations

import re

from ..adapters.failures import FailedCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any


class Matches(list):  # type: ignore[type-arg]
    """All that a pattern found. A program may print a result at each step, so the last counts."""


def element(name: str) -> tuple[str, tuple[int, ...]]:
    """The name of the list and the indices in it. A plain name has none."""
    indices = re.search(r"(\[\d+\])*$", name)[0]  # type: ignore[index]
    return name[: len(name) - len(indices)], tuple(map(int, re.findall(r"\d+", indices)))


def nest(names: Iterable[str]) -> dict[str, Any]:
    """Each plain name by itself, and for each list the names of its elements, in their places."""
    nested: dict[str, Any] = {}
    for name in sorted(names, key=lambda name: element(name)[1]):
        whole, indices = element(name)
        if not indices:
            nested[name] = name
            continue
        inner = nested.setdefault(whole, [])
        for index in indices[:-1]:
            if index == len(inner):
                inner.append([])
            inner = inner[index]
        inner.append(name)
    return nested


def gather(names: Any, values: Mapping[str, Any]) -> Any:
    return values[names] if isinstance(names, str) else [gather(one, values) for one in names]


def flatten(value: Any) -> list[Any]:
    """The elements of a list or an array of any shape, row by row."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, (list, tuple)):
        return [inner for one in value for inner in flatten(one)]
    return [value]


def elements(name: str, value: Any, count: int) -> list[Any]:
    """Those of a result that must have `count` of them."""
    found = flatten(value)
    if isinstance(value, Matches) and len(found) % count == 0:
        return found[-count:]
    if len(found) != count:
        had = f"{len(found)} element{'s' * (len(found) != 1)}"
        raise FailedCall(f"result {name!r} has {had}, not {count if count > 1 else 'one'}")
    return found
