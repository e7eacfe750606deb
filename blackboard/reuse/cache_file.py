"""The archive as of the log's last checkpoint, so that a board need not read the log before it."""

from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, msgpack

from lteam.blackboard.reuse.archive import Archive
from lteam.blackboard.state import BoardState
from lteam.protocol.files import replacing
from lteam.protocol.log.frames import LogError, Reader, first_entries
from lteam.protocol.log.records import Entry, Level

NAME = "calls.cache"


def save(archive: Archive, folder: Path, checkpoint: Entry) -> None:
    with suppress(OSError), replacing(folder / NAME, 0o600) as file:  # it can be made again
        file.write(msgpack.encode((checkpoint.seq, checkpoint.time, archive)))


def load(folder: Path) -> Archive:
    """From the file if it belongs to this log, and else from as much of the log as is sound."""
    last = max(first_entries(folder), default=1)
    state = BoardState(Archive())
    with suppress(LogError):
        opening = next(iter(Reader(folder, last - 1, Level.STORY)), None)
        with suppress(OSError, DecodeError):
            data = (folder / NAME).read_bytes()
            seq, time, archive = msgpack.decode(data, type=tuple[int, float, Archive])
            if opening and (seq, time) == (opening.seq, opening.time):
                return archive
        for entry in Reader(folder, until=last - 1) if last > 1 else ():
            state.apply(entry)
        assert state.archive is not None
        if opening and last > 1:
            save(state.archive, folder, opening)
        return state.archive
    return Archive()
