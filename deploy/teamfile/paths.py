"""Finding and opening the files that a user names."""

import os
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


def locate(folder: Path, written: str) -> Path:
    return folder / os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111 - never raises
