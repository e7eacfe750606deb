"""Finding and opening the files that a user names."""

import io
import os
from collections.abc import Callable
from pathlib import Path

from lteam.protocol.errors import LteamError, suggest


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


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (FileNotFoundError, IsADirectoryError):
        raise LteamError(no_file(path)) from None
    except OSError as error:
        raise LteamError(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > limit:
        raise LteamError(f"{path} is larger than the limit of {limit >> 20} MB.")
    return data


def read_text(
    path: Path, limit: int, encoding_of: Callable[[bytes], str | None] = lambda _: None
) -> str:
    """A user's text file, with its line ends made uniform. It is UTF-8, unless told otherwise."""
    data = read_bytes(path, limit)
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding_of(data) or "utf-8-sig").read()
    except UnicodeError:
        raise LteamError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8, or xlsx)."
        ) from None


def locate(folder: Path, written: str) -> Path:
    return folder / os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111 - never raises
