"""A catalogue's row, as a model gets it."""

from __future__ import annotations

import re
from functools import lru_cache

from ..adapters.failures import suggest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@lru_cache(maxsize=4096)
def column_key(title: str) -> str:
    """What is left of a column's title however it is typed: "Max Speed (rpm)" is max_speed."""
    return re.sub(r"[\s_-]+", "_", re.sub(r"[\[(].*[\])]$", "", title).strip().casefold())


class Row(dict):  # type: ignore[type-arg]
    """A dict that also finds a column by its key, if only one has that key."""

    def __missing__(self, name: Any) -> Any:
        key = column_key(str(name))
        # A title that states a unit is not found under another unit.
        alike = [] if str(name).endswith((")", "]")) else [t for t in self if column_key(t) == key]
        if len(alike) != 1:
            raise KeyError(f"the catalogue has no column {name!r}.{suggest(str(name), self)}")
        return self[alike[0]]

    def __contains__(self, name: object) -> bool:
        return self.get(name) is not None

    def get(self, name: Any, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default
