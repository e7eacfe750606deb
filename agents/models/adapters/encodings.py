"""The encoding of a user's text: UTF-8, or what Windows programs write."""

from __future__ import annotations

from contextlib import suppress

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]


def encoding_of(data: bytes) -> str | None:
    """The encoding, or None if it is not plain text."""
    if b"\0" not in data:  # chardet takes 60 ms and 25 MB to load, and UTF-8 needs no guess
        with suppress(UnicodeDecodeError):
            return "utf-8-sig" if data.decode().startswith("\ufeff") else "utf-8"
    import chardet

    return chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) or 1)["encoding"]
