"""The log on disk: files of checksummed entries, each file named by its first entry."""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lteam.protocol.errors import LteamError
from lteam.protocol.log.compatibility import upgraded, without_unknown_notes
from lteam.protocol.log.records import Entry, Level, level_of
from lteam.protocol.wire.codec import Malformed, decode, encode

# Format 1 has no streams. It and format 2 hold a search's own types; see `compatibility`.
FORMAT = 3
_FIRST_OPAQUE = 3  # the first format that keeps working state as bytes
MAGIC = b"lteamlog"
FILE_HEADER = MAGIC + FORMAT.to_bytes(4, "little")

# Length, level, packing, and the payload's checksum. A checksum of these follows,
# so that a damaged length is never taken for a record that was cut short.
_FIELDS = struct.Struct("<IBBI")
_HEADER_SIZE = _FIELDS.size + 4
_WORTH_COMPRESSING = 512  # bytes
# How a payload is packed. Plans and answers repeat much of those before them, so in each file they
# share a zlib stream. Other entries stand alone, for the readers that skip all work.
_PLAIN, _COMPRESSED, _OPENS_STREAM, _IN_STREAM = range(4)
_UNREADABLE = (ValueError, LookupError, TypeError, zlib.error)


class LogError(LteamError):
    """The log cannot be read or written. Nothing in it has been changed."""


class Frame(NamedTuple):
    """An entry that has been checked but not yet decoded."""

    level: int
    compressed: bool
    payload: bytes

    def entry(self) -> Entry:
        try:
            data = self._data()
            try:
                return decode(data, Entry)
            except Malformed:
                return decode(without_unknown_notes(data), Entry)
        except _UNREADABLE as error:
            raise _unreadable(error) from None

    def upgraded(self) -> "Frame":
        try:
            return Frame(self.level, False, upgraded(self._data()))
        except _UNREADABLE as error:
            raise _unreadable(error) from None

    def _data(self) -> bytes:
        return zlib.decompress(self.payload) if self.compressed else self.payload


def _unreadable(error: Exception) -> LogError:
    return LogError(f"The log holds an entry that cannot be read: {error}")


class Packer:
    """Turns entries into the bytes that are appended to one file, in order and without a gap."""

    def __init__(self) -> None:
        self._stream = zlib.compressobj()
        self._opened = False

    def pack(self, entry: Entry) -> bytes:
        payload, level, packing = encode(entry), level_of(entry.record), _PLAIN
        if level == Level.WORK:
            payload = self._stream.compress(payload) + self._stream.flush(zlib.Z_SYNC_FLUSH)
            packing, self._opened = _IN_STREAM if self._opened else _OPENS_STREAM, True
        elif len(payload) > _WORTH_COMPRESSING:
            payload, packing = zlib.compress(payload), _COMPRESSED
        fields = _FIELDS.pack(len(payload), level, packing, zlib.crc32(payload))
        return fields + zlib.crc32(fields).to_bytes(4, "little") + payload


def file_of(folder: Path, first: int) -> Path:
    return folder / f"{first:012d}.log"


def first_entries(folder: Path) -> list[int]:
    """The number that each file of the log starts with, in order."""
    return sorted(int(path.stem) for path in folder.glob("*.log") if path.stem.isdecimal())


class Reader:
    """Streams the entries after a given one. Iterating again picks up what was added since."""

    def __init__(
        self, folder: Path, after: int = 0, level: Level = Level.WORK, until: int | None = None
    ) -> None:
        self.folder = folder
        self.level = level
        self.after = after
        self.until = until or math.inf
        firsts = first_entries(folder)
        if firsts and firsts[0] > after + 1:
            raise LogError(f"{folder} is damaged: the files before entry {firsts[0]} are missing.")
        first = max((n for n in firsts if n <= after + 1), default=1)
        self.path = file_of(folder, first)
        self.offset = 0  # in `path`, of the end of the last whole entry
        self.seq = first - 1  # of that entry
        self.cut = 0  # how many bytes of an unfinished entry follow it
        self.format = FORMAT  # of `path`
        self._stream = zlib.decompressobj()

    def __iter__(self) -> Iterator[Entry]:
        """Read to the end, and make sure that it is the end."""
        last_file = max(first_entries(self.folder), default=0)
        for frame in self.frames():
            yield frame.entry()
        self.expect(last_file - 1)

    def expect(self, seq: int) -> None:
        """Insist that reading got as far as an entry that is known to have been written."""
        if self.seq < min(seq, self.until):
            raise self._damage("entries are missing")

    def frames(self) -> Iterator[Frame]:
        while self.path.exists():
            with self.path.open("rb") as file:
                if not self.offset:
                    self._check_header(file.read(len(FILE_HEADER)))
                    self.offset = len(FILE_HEADER)
                file.seek(self.offset)
                while self.seq < self.until and (stored := self._read(file)):
                    level, packing, payload = stored
                    # Even before `after`, since the rest of a stream depends on it.
                    frame = self._unpack(level, packing, payload) if level >= self.level else None
                    self.offset += _HEADER_SIZE + len(payload)
                    self.seq += 1
                    if frame and self.seq > self.after:
                        old = self.format < _FIRST_OPAQUE and level < Level.RESULTS
                        yield frame.upgraded() if old else frame
            following = file_of(self.folder, self.seq + 1)
            if following == self.path or self.seq >= self.until or not following.exists():
                return
            self.path, self.offset = following, 0

    def _unpack(self, level: int, packing: int, payload: bytes) -> Frame:
        if packing < _OPENS_STREAM:
            return Frame(level, packing == _COMPRESSED, payload)
        if packing == _OPENS_STREAM:
            self._stream = zlib.decompressobj()
        try:
            return Frame(level, False, self._stream.decompress(payload))
        except zlib.error as error:
            raise self._damage(str(error)) from None

    def _read(self, file: BinaryIO) -> tuple[int, int, bytes] | None:
        """The next whole entry's level, packing and payload."""
        header = file.read(_HEADER_SIZE)
        fields, checksum = header[: _FIELDS.size], header[_FIELDS.size :]
        size, data = _HEADER_SIZE, header
        if checksum == zlib.crc32(fields).to_bytes(4, "little"):
            length, level, packing, crc = _FIELDS.unpack(fields)
            payload = file.read(length)
            if len(payload) == length and zlib.crc32(payload) == crc:
                self.cut = 0
                return level, packing, payload
            size, data = size + length, header + payload
        if len(data) == size:
            # After a power cut, a file system may fill the end of a file with zeros.
            data += file.read()
            if len(data.rstrip(b"\0")) >= size:
                raise self._damage("a checksum does not match")
        self.cut = len(data)
        return None

    def _check_header(self, header: bytes) -> None:
        if len(header) < len(FILE_HEADER) or not header.startswith(MAGIC):
            raise self._damage("it does not start as a log does")
        self.format = int.from_bytes(header[len(MAGIC) :], "little")
        if not 1 <= self.format <= FORMAT:
            raise LogError(
                f"{self.path} has format {self.format}, and this lteam reads up to {FORMAT}. "
                "Open it with a newer lteam. Nothing was changed."
            )

    def _damage(self, how: str) -> LogError:
        return LogError(
            f"{self.path} is damaged at byte {self.offset}, after entry {self.seq}: {how}. "
            f"Nothing was changed. Restore the file from a backup or use another workspace; "
            f"`lteam replay --until {self.seq}` shows the results before the damage."
        )
