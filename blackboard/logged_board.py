"""The board joined to its log: nothing is sent before it is written. It knows no sockets."""

import math
from collections.abc import Callable
from contextlib import suppress

from lteam.blackboard.board import Board
from lteam.blackboard.followers import Followers
from lteam.blackboard.journal import Journal
from lteam.blackboard.members.roster import Origin
from lteam.blackboard.reuse import cache_file
from lteam.blackboard.state import BoardState
from lteam.protocol.log.frames import LogError
from lteam.protocol.log.records import Entry, Finished, Started, wakes
from lteam.protocol.wire.codec import Malformed, decode
from lteam.protocol.wire.messages import (
    VERSION,
    Assignment,
    Broke,
    Follow,
    FromBoard,
    Garbled,
    Inbound,
    Refused,
    Reply,
    ToBoard,
)

_SYNC_INTERVAL = 0.5  # seconds; with a tick as long, a power cut loses at most one
FILE_BYTES = 4 * 2**20  # past this the log goes on in a new file, so that opening reads little
_FINAL_FILE_BYTES = 2**17  # the same, for a board that stops with no problem in hand


class LoggedBoard:
    def __init__(
        self, journal: Journal, send: Callable[[Origin, FromBoard], bool], now: float, launch: str
    ) -> None:
        """`send` returns False if the peer's connection is gone. For `launch`, see `Started`."""
        self.journal = journal
        self.send = send
        self.archive = cache_file.load(journal.folder)
        state = BoardState(self.archive)
        for entry in journal.recover():
            state.apply(entry)
        self.board = Board(state, now)
        self.followers = Followers(journal.folder)
        self._synced = -math.inf  # the last board may have died before it could sync a result
        if journal.empty or journal.outdated:
            self._checkpoint()
        self.board.write(Started(launch))
        self.commit()

    def deliver(self, origin: Origin, data: bytes, now: float) -> None:
        message = _read(data)
        if isinstance(message, Refused):
            self.send(origin, message)
        elif isinstance(message, Follow) and not origin.guest:
            try:
                self.followers.ask(origin, message, now)
            except LogError as error:
                self.send(origin, Refused(str(error)))
        else:
            self.board.receive(origin, message, now)

    def tick(self, now: float) -> None:
        self.board.tick(now)
        self.followers.expire(now)

    def commit(self) -> None:
        """Log what the board has decided since the last commit, and only then let it be known."""
        board, journal = self.board, self.journal
        entries, board.entries = board.entries, []
        journal.append(entries)
        now = board.roster.now
        outbox, board.outbox = board.outbox, []
        urgent = [entry.record for entry in entries if wakes(entry.record)]
        reports = Finished in map(type, urgent)
        # Another host outlives our power cut, and must not be at work on something that is lost.
        exports = any(to.guest and isinstance(message, Assignment) for to, message in outbox)
        if reports or exports or not self._synced <= now < self._synced + _SYNC_INTERVAL:
            journal.sync()
            self._synced = now
        for origin, message in outbox:
            if not self.send(origin, message):
                board.unreachable(origin)
        if urgent or self.followers.asking:
            for origin, message in self.followers.answers(urgent, board.state.seq):
                self.send(origin, message)
        final = board.stopping and not board.state.slots
        if journal.size > (_FINAL_FILE_BYTES if final else FILE_BYTES):
            self._checkpoint()

    def _checkpoint(self) -> None:
        state = self.board.state
        # It keeps the time of the entry before, so that no downtime is hidden behind it.
        entry = Entry(state.seq + 1, state.time or self.board.roster.now, state.checkpoint())
        state.apply(entry)
        self.journal.begin_file(entry)
        if entry.seq > 1:
            cache_file.save(self.archive, self.journal.folder, entry)


def _read(data: bytes) -> ToBoard | Refused:
    try:
        inbound = decode(data, Inbound)
    except Malformed as error:
        reason = f"its message is malformed: {error!s:.200}"
        # The sender would only give the same reply again, so its problem fails, and no other.
        with suppress(Malformed):
            return Reply(decode(data, tuple[int, Garbled])[1].key, Broke(reason))
        return Refused(f"{reason}.")
    if inbound.version != VERSION:
        return Refused(f"it speaks version {inbound.version} of the protocol, not {VERSION}.")
    return inbound.message
