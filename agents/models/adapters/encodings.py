"""The encoding of a user's text: UTF-8, or what Windows programs write."""

from __future__ import annotations

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]


def encoding_of(data: bytes) -> str | None:
    """None if it is not plain text. Only lteam's own Python is sure to have chardet."""
    if data.isascii() and b"\0" not in data:  # chardet's tables take 60 ms and 25 MB to load
        return "utf-8"
    import chardet

    return chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) or 1)["encoding"]
