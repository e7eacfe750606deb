"""Reading what other versions wrote, as plain data and with none of their code."""

from typing import Any

import msgpack
from msgspec import ValidationError, convert

from lteam.protocol.log.notes import Note

_FACTS_OF_FORMAT_2 = ("move", "bound", "concession", "best")


def upgraded(payload: bytes) -> bytes:
    """An entry of format 1 or 2 as one of format 3, without its tasks and findings."""
    entry = msgpack.unpackb(payload, strict_map_key=False)
    record = entry[2]
    match record["type"]:
        case "planned":
            requests = record.pop("requests").items()
            record["budgets"] = {part: budget for part, (_, budget) in requests}
        case "answered":
            _, record["calls"] = record.pop("answer")
        case "noted":
            record["notes"] = [
                note
                if note["type"] in _FACTS_OF_FORMAT_2
                else {"type": "opaque", "author": 0, "data": msgpack.packb(note)}
                for note in record["notes"]
            ]
        case _:
            return payload
    return bytes(msgpack.packb(entry))


def without_unknown_notes(payload: bytes) -> bytes:
    """An entry without those of its notes that only a later version can read."""
    entry = msgpack.unpackb(payload, strict_map_key=False)
    record = entry[2]
    if record["type"] == "noted":
        record["notes"] = list(filter(_known, record["notes"]))
    return bytes(msgpack.packb(entry))


def _known(note: Any) -> bool:
    try:
        convert(note, Note)
    except ValidationError:
        return False
    return True
