"""The mistakes in one file, collected so that they can be reported together."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lteam.protocol.errors import LteamError

MAX_MISTAKES_SHOWN = 30
_HEADER = re.compile(r"\s*+(\[\[?)([^\]]{1,300})\]")
_KEY = re.compile(r"""\s*+([\w"' .-]{1,300})=""")

Mistake = tuple[str, str]  # the place, and what is wrong there


class Mistakes:
    """A place is a dotted key of the TOML text, or any other words that locate the mistake."""

    def __init__(self, source: Path | str, toml: str = "") -> None:
        self.source, self.toml = source, toml
        self.found: dict[Mistake, None] = {}
        self._unsound: set[str] = set()  # the places of mistakes, and all that enclose them

    def add(self, place: str, what: str) -> None:
        self.found[place, what] = None
        self.silence(place)

    def extend(self, found: Iterable[Mistake]) -> None:
        for place, what in found:
            self.add(place, what)

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Collect the error of a block, and carry on after it."""
        try:
            yield
        except LteamError as error:
            self.add(place, str(error))

    def silence(self, place: str) -> None:
        while place:
            self._unsound.add(place)
            place = _enclosing(place)

    def under(self, *places: str) -> bool:
        """Whether any lies at or inside these places. What follows from it is then not reported."""
        return not self._unsound.isdisjoint(places)

    def raise_any(self) -> None:
        if not self.found:
            return
        lines = _key_lines(self.toml)
        located = [(_line_of(place, lines), place, what) for place, what in self.found]
        located.sort(key=lambda mistake: mistake[0])
        told = [
            f"{self.source}{f':{line}' if line else ''}: {f'{place}: ' if place else ''}{what}"
            for line, place, what in located[:MAX_MISTAKES_SHOWN]
        ]
        if len(located) > MAX_MISTAKES_SHOWN:
            told.append(f"... and {len(located) - MAX_MISTAKES_SHOWN} more mistakes.")
        raise LteamError("\n".join(told))


def _key_lines(toml: str) -> dict[str, int]:
    """Where each key first appears. tomllib keeps no positions, and a near one serves."""
    lines: dict[str, int] = {}
    table, repeats = "", dict[str, int]()
    for number, line in enumerate(toml.split("\n"), 1):
        if header := _HEADER.match(line):
            key = table = _bare(header[2])
            if header[1] == "[[":
                repeats[key] = repeats.get(key, -1) + 1
                key = table = f"{key}[{repeats[key]}]"
        elif assigned := _KEY.match(line):
            key = f"{table}.{_bare(assigned[1])}".lstrip(".")
        else:
            continue
        while key:
            lines.setdefault(key, number)
            key = key.rpartition(".")[0]
    return lines


def _bare(key: str) -> str:
    return ".".join(part.strip().strip("\"'") for part in key.split("."))


def _line_of(place: str, lines: dict[str, int]) -> int:
    while place and place not in lines:
        place = _enclosing(place)
    return lines.get(place, 0)


def _enclosing(place: str) -> str:
    return place[: max(place.rfind("."), place.rfind("["), 0)]
