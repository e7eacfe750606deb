"""The manager as a member of the board: it follows the stream, and posts what is owed."""

from lteam.orgmanager.learning import Learning
from lteam.protocol.log.records import Level
from lteam.protocol.wire.member import Follower, Member
from lteam.protocol.wire.messages import MANAGER, Advise, Entries, FromBoard, Hello, Welcome


class Manager(Member):
    def __init__(self, learning: Learning, pid: int = 0) -> None:
        super().__init__(Hello(MANAGER, pid=pid))
        self.learning = learning
        self.follower = Follower(learning.state.seq, Level.STORY)

    def receive(self, message: FromBoard) -> None:
        super().receive(message)
        if isinstance(message, Entries) and (entries := self.follower.take(message)) is not None:
            for entry in entries:
                self.learning.fold(entry)
            self._post()
        elif isinstance(message, Welcome):
            self._post()

    def tick(self, now: float) -> None:
        if self.joined and now >= self.due:  # say it all again, in case any was lost
            self._post()
        super().tick(now)

    def _post(self) -> None:
        state = self.learning.state
        self.outbox += [Advise(problem, advice) for problem, advice in state.owed.items()]
        for offers in state.offers.values():
            self.outbox += map(self.learning.rank, offers.values())
        self.outbox.append(self.follower.request())
