"""The one writer of a workspace's log."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lteam.protocol.errors import RESUME
from lteam.protocol.files import claim, write_private
from lteam.protocol.log.frames import (
    FILE_HEADER,
    FORMAT,
    LogError,
    Packer,
    Reader,
    file_of,
    first_entries,
)
from lteam.protocol.log.records import Checkpoint, Entry

log = logging.getLogger("lteam")


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file: int | None = None
        self.size = 0  # of the file that is being written
        self._unsynced = False
        self._packer = Packer()
        self.outdated = False  # whether the log that it recovered ends in an older format
        with self._reporting():
            claimed = claim(folder / "writer")
        if claimed is None:
            raise LogError(f"{folder} is being written by another blackboard.")
        self._claim = claimed

    def recover(self) -> Iterator[Entry]:
        """The entries that a board's state is rebuilt from. Appending goes on after them."""
        firsts = first_entries(self.folder)
        if not firsts:
            return
        since = firsts[0]
        for first in reversed(firsts):  # the last file's checkpoint may be the entry that was cut
            opening = next(iter(Reader(self.folder, first - 1)), None)
            if opening and isinstance(opening.record, Checkpoint):
                since = opening.record.since or first
                break
        start = max((first for first in firsts if first <= since), default=1)
        reader = Reader(self.folder, start - 1)
        yield from reader
        if reader.cut:
            log.warning("The log's last record was cut short, and is dropped.")
        with self._reporting():
            self._open(reader.path, reader.offset)
        self.outdated = reader.format < FORMAT

    @property
    def empty(self) -> bool:
        return self.size <= len(FILE_HEADER)

    def begin_file(self, checkpoint: Entry) -> None:
        self.sync()
        self._packer = Packer()
        path = file_of(self.folder, checkpoint.seq)
        opening = FILE_HEADER + self._packer.pack(checkpoint)
        with self._reporting():
            write_private(path, opening)
            self._open(path, len(opening))

    def append(self, entries: list[Entry]) -> None:
        """Hand entries to the system, where they outlive any process."""
        data = b"".join(map(self._packer.pack, entries))
        while data:
            assert self._file is not None, "a log starts with a checkpoint"
            try:  # `_reporting` would cost as much as the write
                written = os.write(self._file, data)
            except OSError as error:
                raise self._failure(error) from None
            data, self.size, self._unsynced = data[written:], self.size + written, True

    def sync(self) -> None:
        """Make all that was appended outlive a power cut."""
        if self._file is not None and self._unsynced:
            with self._reporting():
                os.fsync(self._file)
            self._unsynced = False

    def close(self) -> None:
        try:
            self.sync()
        finally:
            if self._file is not None:
                os.close(self._file)
            self._claim.close()

    def _open(self, path: Path, size: int) -> None:
        if self._file is not None:
            os.close(self._file)
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND)
        os.ftruncate(self._file, size)
        self.size = size

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._failure(error) from None

    def _failure(self, error: OSError) -> LogError:
        return LogError(
            f"The log in {self.folder} cannot be written: {error.strerror}. All that was "
            f"acknowledged is kept. {RESUME}"
        )
