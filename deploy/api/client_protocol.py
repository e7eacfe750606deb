"""A client's side of the protocol. It does no I/O."""

from collections import deque

from lteam.protocol.errors import LteamError
from lteam.protocol.log.records import Entry, Level
from lteam.protocol.wire.member import Follower, Peer
from lteam.protocol.wire.messages import (
    Ack,
    Change,
    Entries,
    FromBoard,
    Goodbye,
    Inquire,
    Overview,
    Refused,
    Write,
)

_RETRY = 0.25  # seconds


class ClientProtocol(Peer):
    """Gets writes through in order, follows the results, and asks how things stand."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.writes: deque[Write] = deque()  # not yet acknowledged; only the first is sent
        self.written = 0
        self.follower: Follower | None = None
        self.entries: deque[Entry] = deque()
        self.overview: Overview | None = None
        self.inquiry = Inquire(0)  # the latest; 0 stands for none
        self.dismissed = False

    def write(self, change: Change) -> None:
        self.written += 1
        self.writes.append(Write(self.name, self.written, change))
        if len(self.writes) == 1:
            self.outbox.append(self.writes[0])

    def follow(self, after: int | None) -> None:
        self.entries.clear()
        self.follower = None if after is None else Follower(after, Level.RESULTS)
        self.outbox += [self.follower.request()] if self.follower else []

    def inquire(self, detailed: bool = False) -> None:
        self.inquiry = Inquire(self.inquiry.number + 1, detailed)
        self.outbox.append(self.inquiry)

    @property
    def informed(self) -> bool:
        """Whether `overview` answers the latest inquiry."""
        return self.overview is not None and self.overview.number == self.inquiry.number

    def receive(self, message: FromBoard) -> None:
        match message:
            case Ack() if self.writes and self.writes[0].number == message.number:
                self.writes.popleft()
                if message.refusal:
                    self.writes.clear()
                    raise LteamError(message.refusal)
                self.outbox += [self.writes[0]] if self.writes else []
            case Entries() if self.follower and (new := self.follower.take(message)) is not None:
                self.entries += new
                self.outbox.append(self.follower.request())
            case Overview() if message.number == self.inquiry.number:
                self.overview = message
            case Refused(reason):
                raise LteamError(reason)
            case Goodbye():
                self.dismissed = True

    def tick(self, now: float) -> None:
        if now >= self.due:
            self.due = now + _RETRY
            self.outbox += [self.writes[0]] if self.writes else []
            self.outbox += [self.follower.request()] if self.follower else []
            self.outbox += [self.inquiry] if self.inquiry.number and not self.informed else []
