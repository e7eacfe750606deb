"""The end of a connection that joins the board and keeps its lease alive. It does no I/O."""

from lteam.protocol.errors import LteamError
from lteam.protocol.log.frames import Frame
from lteam.protocol.log.records import Entry, Level
from lteam.protocol.wire.messages import (
    PING_INTERVAL,
    Entries,
    Follow,
    FromBoard,
    Goodbye,
    Hello,
    Key,
    Ping,
    Refused,
    Stranger,
    ToBoard,
    Welcome,
)

_HELLO_INTERVAL = 0.25


class Peer:
    """Messages come in through `receive`, time through `tick`, and replies leave by `outbox`."""

    def __init__(self) -> None:
        self.outbox: list[ToBoard] = []
        self.due = 0.0  # when it next wants a tick

    def receive(self, message: FromBoard) -> None:
        raise NotImplementedError

    def tick(self, now: float) -> None:
        raise NotImplementedError


class Member(Peer):
    def __init__(self, hello: Hello) -> None:
        super().__init__()
        self.hello = hello
        self.joined = False
        self.dismissed = False  # the board has shut down
        self.notice = ""  # for the user

    def holding(self) -> list[Key]:
        """The assignments that it is working on."""
        return []

    def receive(self, message: FromBoard) -> None:
        match message:
            case Welcome():
                self.joined, self.dismissed = True, False
            case Stranger() if self.joined:
                self.joined, self.due = False, 0.0
            case Refused(reason):
                raise LteamError(f"The blackboard refused {self.hello.name!r}: {reason}")
            case Goodbye():
                self.joined, self.dismissed = False, True

    def tick(self, now: float) -> None:
        if now >= self.due:
            self.outbox.append(Ping(self.holding(), self.notice) if self.joined else self.hello)
            self.due = now + (PING_INTERVAL if self.joined else _HELLO_INTERVAL)


class Follower:
    """A place in the log's stream, which takes each entry once and in order."""

    def __init__(self, after: int, level: Level) -> None:
        self.after = after
        self.level = level

    def request(self) -> Follow:
        return Follow(self.after, self.level)

    def take(self, entries: Entries) -> list[Entry] | None:
        """The new entries, or None if the message is a repeat."""
        if entries.after != self.after:
            return None
        self.after = entries.upto
        return [Frame(*frame).entry() for frame in entries.frames]
