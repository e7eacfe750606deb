"""Calls from outside the problem in hand: from an earlier problem, or from a `history` table."""

import zlib
from collections.abc import Sequence

from msgspec import Struct, msgpack

from lteam.protocol.problem.declarations import Call


class CallBatch(Struct, frozen=True, array_like=True):
    """Calls of one model, with the names that their numbers had. Limits may have changed since."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    readings: tuple[str, ...]
    data: bytes  # packed, since most who hold a batch only pass it on

    @classmethod
    def of(
        cls,
        inputs: tuple[str, ...],
        outputs: tuple[str, ...],
        readings: tuple[str, ...],
        calls: Sequence[Call],
    ) -> "CallBatch":
        return cls(inputs, outputs, readings, zlib.compress(msgpack.encode(calls), 1))

    def calls(self) -> list[Call]:
        return msgpack.decode(zlib.decompress(self.data), type=list[Call])
