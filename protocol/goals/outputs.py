"""What an output may be. An agent checks it before it replies, and the board checks again."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any

from lteam.protocol.wire.codec import encode

MOST_BYTES = 1 << 20  # of one assignment's outputs
MOST_NESTING = 32
INSTEAD = "Write large results to a file, and return its path."


def flaw(outputs: Mapping[str, object]) -> str:
    """Why these cannot be logged, if they cannot."""
    for name, value in outputs.items():
        if not _is_json(value, MOST_NESTING):
            return (
                f"its output {name!r} is not JSON with finite numbers of 64 bits, "
                f"nested at most {MOST_NESTING} deep."
            )
    if outputs and len(encode(outputs)) > MOST_BYTES:
        return f"its outputs are over the limit of {MOST_BYTES >> 20} MB. {INSTEAD}"
    return ""


def _is_json(value: object, depth: int) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) for key in value) and _is_json([*value.values()], depth)
    if isinstance(value, list | tuple):
        return depth > 0 and all(_is_json(item, depth - 1) for item in _deciding(value))
    if isinstance(value, int):
        return -(1 << 63) <= value < 1 << 64
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, str | None)


def _deciding(items: Sequence[Any]) -> Iterable[object]:
    """The items that need a check. A long list is usually of one kind, and then few do."""
    kinds = set(map(type, items))
    if kinds == {int}:
        return min(items), max(items)
    if kinds == {float}:
        return filterfalse(math.isfinite, items)
    return () if kinds == {str} else items
