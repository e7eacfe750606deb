"""Sending the log's entries to those who follow it: the manager and the clients."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lteam.blackboard.members.roster import Origin
from lteam.protocol.log.frames import LogError, Reader
from lteam.protocol.log.records import Record, level_of
from lteam.protocol.wire.messages import Entries, Follow, Refused

_BATCH_BYTES = 2**20  # of entries in one message
_PATIENCE = 60.0  # seconds without a request, after which a follower is forgotten


@dataclass
class Subscription:
    reader: Reader
    after: int  # what the follower has
    asked: float
    repeated: bool  # it has asked twice, so it is told even of entries that it does not want
    waiting: bool = True
    answered: int | None = None  # the `after` of the last request that was answered


class Followers:
    """Each request is answered once, as soon as there is news."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._subscriptions: dict[Origin, Subscription] = {}
        self.asking: set[Origin] = set()  # since the last `answers`

    def ask(self, origin: Origin, follow: Follow, now: float) -> None:
        """Raises `LogError` if the entries that it asks for are missing."""
        known = self._subscriptions.get(origin)
        if known and (known.answered, known.reader.level) == (follow.after, follow.level):
            # It has most likely crossed its answer, and going back means reading the file anew.
            known.answered = None  # if the answer was lost, it will ask once more
            return
        if known and (known.after, known.reader.level) == (follow.after, follow.level):
            reader, repeated = known.reader, known.waiting
        else:
            reader, repeated = Reader(self._folder, max(0, follow.after), follow.level), False
        self._subscriptions[origin] = Subscription(reader, follow.after, now, repeated)
        self.asking.add(origin)

    def expire(self, now: float) -> None:
        known = self._subscriptions.items()
        self._subscriptions = {origin: one for origin, one in known if now < one.asked + _PATIENCE}

    def answers(
        self, news: Iterable[Record], last: int
    ) -> Iterator[tuple[Origin, Entries | Refused]]:
        """For those who have just asked, and those who want this news. The log ends at `last`."""
        level = max(map(level_of, news), default=-1)
        asking, self.asking = self.asking, set()
        for origin, subscription in list(self._subscriptions.items()):
            if subscription.waiting and (origin in asking or level >= subscription.reader.level):
                try:
                    if entries := _next_entries(subscription, last):
                        yield origin, entries
                except LogError as error:
                    del self._subscriptions[origin]
                    yield origin, Refused(str(error))


def _next_entries(subscription: Subscription, last: int) -> Entries | None:
    reader, after, frames, size = subscription.reader, subscription.after, [], 0
    for frame in reader.frames():
        frames.append((frame.level, frame.compressed, frame.payload))
        size += len(frame.payload)
        if size > _BATCH_BYTES:
            break
    else:
        reader.expect(last)
    if reader.seq <= after or not (frames or subscription.repeated):
        return None
    subscription.answered, subscription.after, subscription.waiting = after, reader.seq, False
    return Entries(after, reader.seq, frames)
