"""A catalogue's row, as a model gets it."""

from __future__ import annotations

import re
from functools import lru_cache

from ..adapters.failures import FailedCall, suggest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

# A cell that holds no value travels as this mark and the reason. No cell of a file starts with it.
GAP = "\0"
LEFT_OUT = "left out: "  # how the error of a call that read a gap begins


class Gap(FailedCall):
    """A model read a cell with no value. It is no KeyError, so that no default stands in."""


def is_gap(cell: object) -> bool:
    return isinstance(cell, str) and cell.startswith(GAP)


def leaving_out(parameter: str, row: str) -> str:
    """How the error of a call that read a gap in this row begins."""
    return " ".join(f"{LEFT_OUT}{parameter} {row[:200]!r},".split())


@lru_cache(maxsize=4096)
def spellings(title: str) -> tuple[str, ...]:
    """A title in full, without its last bracket, and without any, each with `_` for spaces."""
    forms = (title, re.sub(r"[\[(][^\[(]*[\])]$", "", title), re.sub(r"[\[(].*[\])]$", "", title))
    return tuple(re.sub(r"[\s_-]+", "_", form.strip()) for form in forms)


@lru_cache(maxsize=4096)
def find_title(name: str, titles: tuple[str, ...]) -> str | None:
    """The title that `name` means. Letter case is ignored only if no title has the name's."""
    if name in titles:
        return name
    for fold in (str, str.casefold):
        wanted = fold(spellings(name)[0])
        alike = [title for title in titles if wanted in map(fold, spellings(title))]
        if len(alike) > 1:
            raise KeyError(f"{name!r} may mean the column {' or '.join(map(repr, alike))}.")
        if alike:
            return alike[0]
    return None


def no_column(name: str, titles: tuple[str, ...]) -> str:
    """The message for a missing column. A near match may be a title without its unit."""
    near = suggest(name, titles) or suggest(name, (spellings(title)[-1] for title in titles))
    return f"the catalogue has no column {name!r}.{near}"


class Row(dict):  # type: ignore[type-arg]
    """A dict that finds a column however its title is typed, and fails a call that reads a gap."""

    def __init__(self, cells: Mapping[str, Any], parameter: str = "", name: str = "") -> None:
        super().__init__((title, cell) for title, cell in cells.items() if not is_gap(cell))
        self._cells, self._parameter, self.name = cells, parameter, name

    def __missing__(self, name: Any) -> Any:
        title = self._title(name)
        if title is not None and super().__contains__(title):
            return self[title]
        if title is None or not is_gap(self._cells[title]):
            raise KeyError(no_column(str(name), tuple(self._cells)))
        why = self._cells[title][len(GAP) :]
        raise Gap(f"{leaving_out(self._parameter, self.name)} whose {title!r} {why}")

    def __contains__(self, name: object) -> bool:
        title = self._title(name)
        return super().__contains__(title or name) or is_gap(self._cells.get(title or ""))

    def get(self, name: Any, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 - this is `get`

    def copy(self) -> Row:
        gaps = {title: cell for title, cell in self._cells.items() if is_gap(cell)}
        return Row({**gaps, **self}, self._parameter, self.name)

    def _title(self, name: object) -> str | None:
        return find_title(str(name), tuple(self._cells))
