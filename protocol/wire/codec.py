"""Typed values to msgpack and back. What is decoded is plain data, validated once."""

from functools import cache
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


class Malformed(ValueError):
    """The bytes are not a value of the expected type."""


def encode(value: object) -> bytes:
    try:
        return msgspec.msgpack.encode(value)
    except UnicodeEncodeError:  # a file's name, say, holds a byte that is no character
        import msgpack

        plain = msgspec.to_builtins(value, builtin_types=(bytes,))
        return bytes(msgpack.packb(plain, unicode_errors="replace"))


def decode(data: bytes, kind: type[T]) -> T:
    try:
        value: T = decoder(kind).decode(data)  # type: ignore[arg-type]
    except RecursionError:
        raise Malformed("it is nested too deep") from None
    except (ValueError, msgspec.DecodeError) as error:
        raise Malformed(str(error)) from None
    return value


@cache
def decoder(kind: type) -> msgspec.msgpack.Decoder[Any]:
    """It checks as it reads, so bytes of the wrong shape are refused before they take memory."""
    return msgspec.msgpack.Decoder(kind)
