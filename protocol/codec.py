"""Typed values to msgpack and back. What is decoded is plain data, validated once."""

from typing import TypeVar

import msgpack
import msgspec

T = TypeVar("T")


class Malformed(ValueError):
    """The bytes are not a value of the expected type."""


def encode(value: object) -> bytes:
    plain = msgspec.to_builtins(value, builtin_types=(bytes,))
    packed: bytes = msgpack.packb(plain, unicode_errors="replace")
    return packed


def decode(data: bytes, kind: type[T]) -> T:
    try:
        return msgspec.convert(msgpack.unpackb(data), kind, builtin_types=(bytes,))
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Malformed(str(error) or "it is not msgpack, or is nested too deep") from None
