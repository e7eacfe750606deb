"""The mistakes in one file, collected so that they can be reported together."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lteam.protocol.errors import LteamError, suggest

SHOWN = 30
_HEADER = re.compile(r"\s*+(\[\[?)([^\]]{1,300})\]")
_KEY = re.compile(r"""\s*+([\w"' .-]{1,300})=""")


class Mistakes:
    """A place is a dotted key of the TOML text, or any other words that locate the mistake."""

    def __init__(self, source: Path | str, toml: str = "") -> None:
        self.source, self.toml = source, toml
        self.found: dict[tuple[str, str], None] = {}
        self._unsound: set[str] = set()  # the places of mistakes, and all that enclose them

    def add(self, place: str, what: str) -> None:
        self.found[place, what] = None
        self.silence(place)

    def extend(self, found: Iterable[tuple[str, str]]) -> None:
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
            for line, place, what in located[:SHOWN]
        ]
        if len(located) > SHOWN:
            told.append(f"... and {len(located) - SHOWN} more mistakes.")
        raise LteamError("\n".join(told))


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - pathlib raises if the name is too long


def no_file(path: Path) -> str:
    """Why `path` cannot be read, with the nearest name in its folder."""
    try:
        if path.is_dir():
            return f"{path} is a folder, not a file."
        beside = [entry.name for entry in path.parent.iterdir()]
    except (OSError, ValueError):
        beside = []
    return f"there is no file {path}.{suggest(path.name, beside)}"


def read_text(path: Path, limit: int) -> str:
    """A user's text file, with its line ends made uniform."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except (FileNotFoundError, IsADirectoryError):
        raise LteamError(no_file(path)) from None
    except OSError as error:
        raise LteamError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise LteamError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8, or xlsx)."
        ) from None
    if len(text) > limit:
        raise LteamError(f"{path} is larger than the limit of {limit >> 20} MB.")
    return text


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
